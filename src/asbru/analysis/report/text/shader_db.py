"""The lines that shader-db's report.py reads."""

from __future__ import annotations

from asbru.isa.binary import Program
from asbru.isa.shader_db import statistics_lines


def shader_db_lines(name: str, program: Program) -> list[str]:
    return [f"{name} - {line}" for line in statistics_lines(program)]
