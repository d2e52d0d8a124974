"""A program's statistics as Mesa's driver words them, which shader-db's scripts read."""

from __future__ import annotations

from asbru.isa.architecture import architecture_of
from asbru.isa.binary import Program


def statistics_lines(program: Program) -> list[str]:
    """One for each part. They use Mesa's rates and rules, not the report's cost model."""
    architecture = architecture_of(program.gpu)
    return [
        f"MESA_SHADER_{stats.part.upper()} shader: {architecture.shader_db_figures(stats)}, "
        f"{stats.loops} loops, {stats.spills}:{stats.fills} spills:fills"
        for shader in program.shaders
        for stats in shader.stats
    ]
