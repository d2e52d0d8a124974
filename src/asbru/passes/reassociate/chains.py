"""Reassociates sums of products so that every multiplication fuses into an FMA.

    (a*b + c*d) + e    ->    (e + a*b) + c*d        three instructions become two

Other sums keep their order, and with it any cancellation that their author arranged. Needs scalar
code, and must follow the last run of the rules, which would undo it.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.ir import Block, Instr, Shader
from asbru.nir.op import Op
from asbru.passes import tuning
from asbru.passes.editing import derived


def chain_products(shader: Shader) -> bool:
    changed = False
    for function in shader.functions:
        for block in walk.blocks(function.body):
            changed |= _Chainer().run(block)
    return changed


class _Chainer:
    """Knows the number of terms of each sum that is made of products alone."""

    def __init__(self) -> None:
        self._lengths: dict[Instr, int] = {}
        self._out: list[Instr] = []

    def run(self, block: Block) -> bool:
        changed = False
        for number, instr in enumerate(block.instrs):
            instr.index = number
            if instr.uses > 0 and not instr.exact:
                if instr.op is ops.fadd:
                    changed |= self._visit_sum(instr)
                elif instr.op is ops.fmul:
                    self._lengths[instr] = 1
                elif instr.op is ops.fneg:
                    self._lengths[instr] = self._length(instr.srcs[0], instr)
            self._out.append(instr)
        block.instrs = self._out
        return changed

    def _length(self, value: Instr, reader: Instr) -> int:
        if value.uses != 1 or value.mediump != reader.mediump:
            return 0
        return self._lengths.get(value, 0)

    def _visit_sum(self, total: Instr) -> bool:
        seed, chain = total.srcs[0], total.srcs[1]
        seed_length, length = self._length(seed, total), self._length(chain, total)
        if seed_length and length:
            self._lengths[total] = seed_length + length
        if seed_length == 1 or length == 1:
            return False
        if not 0 < length <= tuning.CHAIN_MOST_PRODUCTS or (
            0 < seed_length <= tuning.CHAIN_MOST_PRODUCTS and seed.index > chain.index
        ):
            seed, chain, length = chain, seed, seed_length
        if not 0 < length <= tuning.CHAIN_MOST_PRODUCTS:
            return False
        terms: list[Instr] = []
        self._collect(chain, False, terms)
        for term in terms[:-1]:
            seed = self._emit(ops.fadd, [seed, term], total)
        total.srcs = [seed, terms[-1]]
        return True

    def _collect(self, value: Instr, negated: bool, terms: list[Instr]) -> None:
        if value.op is ops.fneg:
            self._collect(value.srcs[0], not negated, terms)
        elif value.op is ops.fadd:
            self._collect(value.srcs[0], negated, terms)
            self._collect(value.srcs[1], negated, terms)
        else:
            terms.append(self._emit(ops.fneg, [value], value) if negated else value)

    def _emit(self, op: Op, srcs: list[Instr], origin: Instr) -> Instr:
        made = derived(op, srcs, 1, origin.bits, origin)
        made.uses = 1
        self._out.append(made)
        return made
