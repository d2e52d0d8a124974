"""Lets helper lanes skip the texture samples that they do not need.

Fragments are shaded in 2x2 quads. A *helper* lane lies outside the triangle, and runs only so that
its neighbours can take derivatives. A sample gets the modifier `skip` if no derivative, branch or
address depends on its result. Needs SSA form.
"""

from __future__ import annotations

from asbru.backend.mir import ops
from asbru.backend.mir.cfg import mark_sources
from asbru.backend.mir.ir import Instr, Program


def skip_helper_lanes(program: Program) -> None:
    instrs = program.instructions()
    samples = [instr for instr in instrs if instr.op.is_texture]
    if program.name != "fragment" or not samples:
        return
    needed = object()
    mark_sources([instr for instr in instrs if _matters_to_helpers(instr)], needed)
    for sample in samples:
        if sample.mark is not needed:
            sample.modifiers = sample.modifiers | {"skip": "skip"}


def _matters_to_helpers(instr: Instr) -> bool:
    op = instr.op
    is_load = op.unit in (ops.LOAD_STORE, ops.VARYING) and not op.effect
    is_shared = instr.needs_helpers or op is ops.WMASK
    return is_load or is_shared or op.is_branch or instr.writes == ops.SCRATCH
