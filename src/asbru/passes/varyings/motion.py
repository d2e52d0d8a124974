"""Moves arithmetic on a varying to the vertex stage, where it runs far less often.

    vertex:    v = x;                          v = x * scale - 0.5;
    fragment:  use(v * scale - 0.5);     ->    use(v);

Interpolation is linear, so it commutes with adding a uniform and with multiplying by one. Only a
varying's sole reader moves, so there are no more varyings than before. A mediump one stays as it
is: a vertex far off the screen could overflow its 16 bits. Needs scalar code with accurate use
counts.
"""

from __future__ import annotations

from asbru.nir import ops
from asbru.nir.ir import Instr, Shader
from asbru.nir.op import ALU, LOAD_CONST
from asbru.nir.structure import last_block
from asbru.passes import tuning
from asbru.passes.analyses.costs import cost, is_pushed
from asbru.passes.editing import derived, needs_neighbours
from asbru.passes.varyings.packing import Varying


def move_to_vertex(varyings: list[Varying], fragment: list[Instr], vertex: Shader) -> None:
    """Gives each varying its new value and read. The instructions that they replace become dead."""
    ends = {v.reads[0]: v for v in varyings if len(v.reads) == 1 and not v.mediump}
    mover = _Mover(last_block(vertex.main.body).instrs)
    for instr in fragment:
        if instr.exact or instr.bits != 32 or instr.op not in (ops.fadd, ops.fmul, ops.fneg):
            continue
        for place, source in enumerate(instr.srcs):
            if source not in ends or source.uses != 1:
                continue
            others = instr.srcs[:place] + instr.srcs[place + 1 :]
            if all(_uniform_cost(each) <= tuning.MOVED_UNIFORM_COST for each in others):
                varying = ends[instr] = ends.pop(source)
                operands = [varying.value, *[mover.copy(each) for each in others]]
                varying.value, varying.reads = mover.emit(instr, operands), [instr]
                break


def _uniform_cost(value: Instr, depth: int = tuning.MOVED_UNIFORM_COST) -> int:
    """What it takes to compute from uniforms and constants, or too much if more is needed."""
    if value.op is LOAD_CONST or is_pushed(value):
        return 0
    if value.op.kind != ALU or needs_neighbours(value) or value.components > 1 or depth == 0:
        return tuning.MOVED_UNIFORM_COST + 1
    return cost(value) + sum([_uniform_cost(source, depth - 1) for source in value.srcs])


class _Mover:
    """Appends to the vertex stage, in highp."""

    def __init__(self, out: list[Instr]) -> None:
        self._out = out

    def copy(self, value: Instr) -> Instr:
        return self.emit(value, [self.copy(source) for source in value.srcs])

    def emit(self, like: Instr, srcs: list[Instr]) -> Instr:
        made = derived(like.op, srcs, like.components, like.bits, like)
        made.values, made.indices, made.mediump = like.values, like.indices, False
        self._out.append(made)
        return made
