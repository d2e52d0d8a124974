"""The lines that shader-db's report.py reads."""

from __future__ import annotations

from asbru.isa.binary import Program


def shader_db_lines(name: str, program: Program) -> list[str]:
    """One for each part. They use Mesa's rates and rules, not the report's cost model."""
    return [
        f"{name} - MESA_SHADER_{stats.part.upper()} shader: {stats.instructions} inst, "
        f"{stats.tuples} tuples, {stats.clauses} clauses, {stats.cycles:f} cycles, "
        f"{stats.arith:f} arith, {stats.texture:f} texture, {stats.vary:f} vary, "
        f"{stats.ldst:f} ldst, {stats.quadwords} quadwords, {stats.threads} threads, "
        + f"{stats.preloads} preloads, " * program.gpu.has_message_preload
        + f"{stats.loops} loops, {stats.spills}:{stats.fills} spills:fills"
        for shader in program.shaders
        for stats in shader.stats
    ]
