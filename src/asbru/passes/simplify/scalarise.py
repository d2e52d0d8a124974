"""Splits instructions into scalars on their way into a `ValueTable`."""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.folding import fold
from asbru.nir.ir import Deref, Instr, Tex
from asbru.nir.op import LOAD_CONST, UNDEF, Op
from asbru.nir.opcodes import AluOp
from asbru.nir.values import is_vec
from asbru.nir.walk import current
from asbru.passes.analyses.aliasing import MemoryVersions
from asbru.passes.editing import VECTOR_OPS, derived
from asbru.passes.simplify.numbering import ValueTable, value_key
from asbru.passes.simplify.textures import drop_idle_sources

_DOT_PRODUCTS: Final[list[Op]] = [ops.fdot2, ops.fdot3, ops.fdot4]


class Scalariser:
    """A scalar that is replaced gets a `forward`. A vector is known by its `channels`."""

    def __init__(self, table: ValueTable) -> None:
        self._table = table
        self.channels: dict[Instr, list[Instr]] = {}
        self.memory = MemoryVersions()

    def channel(self, value: Instr, number: int) -> Instr:
        scalar = value if value.components == 1 else self.channels[value][number]
        if scalar.forward is not None:
            scalar = current(scalar)
        return scalar

    def operand(self, value: Instr, number: int) -> Instr:
        scalar = self.channel(value, number)
        return self._table.assumed(scalar) if scalar.bits == 1 else scalar

    def define(self, instr: Instr, scalars: list[Instr]) -> None:
        if instr.components > 1:
            self.channels[instr] = scalars
        elif scalars[0] is not instr:
            instr.forward = scalars[0]

    def visit(self, instr: Instr) -> None:
        op, table = instr.op, self._table
        if op is LOAD_CONST and instr.components == 1:
            instr.forward = table.constant(instr.values[0], instr.bits)
        elif op is ops.mov and instr.components == 1:
            instr.forward = self.channel(instr.srcs[0], instr.values[0])
        elif op is LOAD_CONST:
            self.define(instr, [table.constant(pattern, instr.bits) for pattern in instr.values])
        elif op is ops.mov:
            self.define(instr, [self.channel(instr.srcs[0], number) for number in instr.values])
        elif isinstance(op, AluOp):
            if op.horizontal or op.output.size:
                self._visit_horizontal(instr, op)
            else:
                self._visit_alu(instr)
        elif op is UNDEF:
            self.define(instr, [table.undefined(instr.bits)] * instr.components)
        else:
            self._visit_other(instr)

    def _visit_alu(self, instr: Instr) -> None:
        table, srcs = self._table, instr.srcs
        if instr.components == 1:
            for number in range(len(srcs)):
                srcs[number] = self.operand(srcs[number], 0)
            result = table.alu(instr)
            if result is not instr:
                instr.forward = result
            return
        table.changed = True
        self.channels[instr] = [
            table.alu(
                derived(instr.op, [self.operand(src, number) for src in srcs], 1, instr.bits, instr)
            )
            for number in range(instr.components)
        ]

    def _visit_horizontal(self, instr: Instr, op: AluOp) -> None:
        table = self._table
        if is_vec(instr):
            self.channels[instr] = [self.channel(source, 0) for source in instr.srcs]
            return
        sources = [
            [self.channel(source, number) for number in range(source.components)]
            for source in instr.srcs
        ]
        if op in _DOT_PRODUCTS and not (instr.exact and instr.bits == 16):
            # From the last component to the first, as the opcode is defined.
            left, right = sources[0], sources[1]
            total = table.make(ops.fmul, [left[-1], right[-1]], instr)
            for number in range(len(left) - 2, -1, -1):
                term = table.make(ops.fmul, [left[number], right[number]], instr)
                total = table.make(ops.fadd, [total, term], instr)
            instr.forward = total
            table.changed = True
        elif all(scalar.op is LOAD_CONST for source in sources for scalar in source):
            patterns = [tuple([scalar.values[0] for scalar in source]) for source in sources]
            folded = fold(op, patterns, [source.bits for source in instr.srcs])
            self.define(instr, [table.constant(pattern, instr.bits) for pattern in folded])
            table.changed = True
        else:
            self._visit_other(instr)

    def _visit_other(self, instr: Instr) -> None:
        op, srcs, table = instr.op, instr.srcs, self._table
        for number in range(len(srcs)):
            if op is ops.load_interpolated_input and number == 0:
                srcs[0] = current(srcs[0])
            else:
                srcs[number] = self._whole(srcs[number], instr)
        if isinstance(instr, Tex):
            drop_idle_sources(instr)
        if op is ops.load_ubo and instr.bits == 32 and srcs[1].op is LOAD_CONST:
            self._split_uniform_load(instr)
        elif op is ops.discard_if and srcs[0].op is LOAD_CONST:
            table.changed = True
            if srcs[0].values[0]:
                table.append(derived(ops.discard, [], 0, 0, instr))
        elif op.can_reorder and not isinstance(instr, Deref):
            self._define_result(instr, table.keyed(value_key(instr), instr))
        elif op.can_eliminate:
            key = self.memory.load_key(instr)
            self._define_result(instr, table.keyed(key, instr) if key else table.append(instr))
        elif self._stores_what_is_there(instr):
            table.changed = True
        else:
            self._define_result(instr, table.append(instr))
            self.memory.note_effect(instr)
            key = self.memory.stored_key(instr)
            if key:
                table.remember(key, srcs[0])

    def _stores_what_is_there(self, instr: Instr) -> bool:
        key = self.memory.stored_key(instr)
        there = self._table.recall(key) if key else None
        if there is None:
            return False
        value = instr.srcs[0]
        return there is value or (is_vec(value) and self.channels.get(there) == value.srcs)

    def _whole(self, value: Instr, reader: Instr) -> Instr:
        if value.components == 1:
            return self.operand(value, 0)
        scalars = [self.operand(value, number) for number in range(value.components)]
        vector = derived(VECTOR_OPS[len(scalars)], scalars, len(scalars), value.bits, value)
        vector.position = reader.position
        return self._table.keyed(tuple(scalars), vector)

    def _define_result(self, instr: Instr, result: Instr) -> None:
        """Extracts a vector's components right after it, where they dominate every use."""
        if result is not instr:
            instr.forward = result
            if is_vec(result):
                self.channels[instr] = result.srcs
            elif instr.components > 1:
                self.channels[instr] = self.channels[result]
                for move in self.channels[result]:
                    move.mediump = result.mediump
        elif instr.components > 1:
            moves = self.channels[instr] = []
            for number in range(instr.components):
                moves.append(self._table.append(derived(ops.mov, [instr], 1, instr.bits, instr)))
                moves[-1].values = (number,)

    def _split_uniform_load(self, load: Instr) -> None:
        """Loads uniforms a word at a time. The back end preloads or merges them."""
        table = self._table
        block, offset = load.srcs[0], load.srcs[1].values[0]
        words: list[Instr] = []
        for number in range(load.components):
            place = table.constant(offset + 4 * number, 32)
            word = load
            if load.components > 1:
                word = derived(ops.load_ubo, [block, place], 1, 32, load)
            words.append(table.keyed((ops.load_ubo, block, place), word))
        self.define(load, words)
