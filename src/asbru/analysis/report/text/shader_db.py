"""The lines that shader-db's report.py reads."""

from __future__ import annotations

from asbru.analysis.report.machine_code import stored_program
from asbru.driver.cache import compile_cached
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.isa.shader_db import statistics_lines
from asbru.source.diagnostics import printable


def shader_db_lines(source: Input, options: Options, use_cache: bool) -> list[str]:
    program = stored_program(source, options.gpu) or compile_cached(source, options, use_cache)
    return [f"{printable(source.name)} - {line}" for line in statistics_lines(program)]
