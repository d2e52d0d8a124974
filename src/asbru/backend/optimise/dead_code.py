"""Removes unused instructions, and shortens loads whose last components nobody reads."""

from __future__ import annotations

from asbru.backend.mir import ops
from asbru.backend.mir.cfg import count_uses, mark_sources
from asbru.backend.mir.ir import Instr, Program


def remove_dead_code(program: Program) -> None:
    """Leaves `count_uses` done."""
    roots = [instr for block in program.blocks for instr in block.instrs if instr.effect]
    live = object()
    for instr in roots:
        instr.mark = live
    mark_sources(roots, live)
    for block in program.blocks:
        block.phis = [phi for phi in block.phis if phi.mark is live]
        block.instrs = [instr for instr in block.instrs if instr.mark is live]
    count_uses(program)
    for block in program.blocks:
        for instr in block.instrs:
            if len(instr.defs) > 1 and not instr.defs[-1].uses and not instr.effect:
                _trim(instr)


def _trim(load: Instr) -> None:
    loads_words = load.op is ops.LOAD and load.bits % 32 == 0
    if load.op is ops.LD_VAR_SPECIAL or not (load.components or loads_words):
        return
    while not load.defs[-1].uses:
        load.defs.pop()
    if load.components:
        is_half = load.modifiers.get("register_format") == "f16"
        load.components = min(load.components, len(load.defs) * (2 if is_half else 1))
    else:
        load.bits = 32 * len(load.defs)
