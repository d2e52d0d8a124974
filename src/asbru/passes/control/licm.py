"""Loop-invariant code motion: computes before a loop what is the same in every iteration.

    loop { x += a*b*y; }    ->    t = a*b;  loop { x += t*y; }

Only what can be speculated moves, and the costliest first, since each value holds a register
throughout the loop. Needs SSA form.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.ir import Block, If, Instr, Loop, Node, Shader
from asbru.nir.op import TEXTURE
from asbru.nir.values import is_vec
from asbru.passes import tuning
from asbru.passes.analyses.costs import cost
from asbru.passes.control.if_conversion import can_speculate
from asbru.passes.editing import block_at, change_loops


def hoist_invariants(shader: Shader) -> bool:
    return change_loops(shader, _hoist)


def _hoist(loop: Loop, body: list[Node], position: int) -> bool:
    before = block_at(body, position - 1)
    blocks = walk.blocks(loop.body)
    varying: set[Instr] = set()
    invariant: dict[Instr, int] = {}
    for block in blocks:
        for instr in block.instrs:
            movable = can_speculate(instr) and instr.op.kind != TEXTURE
            if not movable or any(source in varying for source in instr.srcs):
                varying.add(instr)
            else:
                invariant[instr] = cost(instr) + max(
                    [invariant.get(source, 0) for source in instr.srcs], default=0
                )
    read = _read_by_loop(loop, varying, invariant)
    read.sort(key=lambda value: -invariant[value])
    hoisted: set[Instr] = set()
    pending = read[: tuning.HOISTED_VALUES]
    while pending:
        value = pending.pop()
        if value in invariant and value not in hoisted:
            hoisted.add(value)
            pending += value.srcs
    for block in blocks:
        before.instrs += [instr for instr in block.instrs if instr in hoisted]
        block.instrs = [instr for instr in block.instrs if instr not in hoisted]
    return bool(hoisted)


def _read_by_loop(loop: Loop, varying: set[Instr], invariant: dict[Instr, int]) -> list[Instr]:
    """The invariant values that the loop reads, looking through free operand modifiers."""
    pending: list[Instr] = []
    for node in walk.nodes(loop.body):
        if isinstance(node, If):
            pending.append(node.condition)
        elif isinstance(node, Block):
            for instr in node.instrs:
                if instr in varying:
                    pending += instr.srcs
    found: dict[Instr, None] = {}
    while pending:
        value = pending.pop()
        if not invariant.get(value):
            continue
        if value.op is ops.fneg or value.op is ops.fabs or is_vec(value):
            pending += value.srcs
        else:
            found[value] = None
    return list(found)
