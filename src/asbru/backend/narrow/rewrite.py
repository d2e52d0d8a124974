"""Runs mediump arithmetic in 16 bits, two operations to an instruction, where that is cheaper.

    a = FADD.f32 x0, y0           x = V2F32_TO_V2F16 x0, x1
    b = FADD.f32 x1, y1     ->    y = V2F32_TO_V2F16 y0, y1
                                  a = FADD.v2f16 x, y          (b is now a.h1)

`pairing` finds the candidates and `costs` chooses among them. This file rewrites those chosen, and
adds the conversions at their edges. Needs SSA form.
"""

from __future__ import annotations

from typing import Final

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.dependences import restore_order
from asbru.backend.mir.ir import CONSTANT, HALF, Block, Instr, Program, Source, Value
from asbru.backend.mir.ops import Op
from asbru.backend.mir.pool import SIGN
from asbru.backend.narrow import costs
from asbru.backend.narrow.costs import Widths, lane_operands, operand_block
from asbru.backend.narrow.eligible import ONE_LANE, data_operands, is_load
from asbru.backend.narrow.pairing import Pairing, Unit, shared_modifiers
from asbru.backend.optimise.dead_code import remove_dead_code
from asbru.nir.floats import from_bits, to_bits

_NEGATIVE_ZEROS: Final = 0x80008000


def narrow(program: Program, job: Job) -> None:
    if not any(instr.mediump for instr in program.instructions()):
        return
    pairing = Pairing(program, job)
    if not pairing.candidates and not pairing.given:
        return
    widths = Widths(pairing, job)
    if job.strategy.narrows_greedily:
        widths.choose_greedily()
    else:
        widths.choose(job.strategy.narrowing_rounds)
    if pairing.given or any(unit.is_narrow for unit in pairing.candidates):
        _Rewriter(program, job, widths).run()
    for unit in pairing.candidates:  # With no cycles, they are freed at once.
        unit.touches = unit.neighbours = []


class _Rewriter:
    """A register of halves takes over the value that was in its low half."""

    def __init__(self, program: Program, job: Job, widths: Widths) -> None:
        self.program = program
        self.pool = job.pool
        self.job = job
        self.target = job.target
        self.widths = widths
        self.made: dict[object, Instr] = {}
        self.ahead: dict[Instr, list[Instr]] = {}
        # A float as a half, and the float that was converted with it.
        self.converted: dict[tuple[Block, Value], tuple[Source, Value]] = {}
        self.reader: Instr = next(iter(widths.units))
        self.block = program.blocks[0]

    def run(self) -> None:
        # New operands are all worked out before any instruction changes.
        changes: list[tuple[Instr, list[Source]]] = []
        for instr in self.program.instructions():
            unit = self.widths.units[instr]
            if self.widths.packs_halves(instr):
                self.pack(instr)
            elif not unit.is_narrow or instr is unit.instrs[0]:
                self.reader = instr
                changes.append((instr, self.operands(instr, unit)))
        for instr, srcs in changes:
            instr.srcs = srcs
            if self.widths.units[instr].is_narrow:
                self.narrow(instr)
            elif instr.op in ops.FROM_HALF and srcs[0].lane:
                instr.op = ops.FROM_HALF[instr.op]
        for block in self.program.blocks:
            block.instrs = [i for old in block.instrs for i in (*self.ahead.get(old, []), old)]
        remove_dead_code(self.program)
        for block in self.program.blocks:
            restore_order(block)

    def pack(self, instr: Instr) -> None:
        low, high = instr.srcs[0].value, instr.srcs[1].value
        if self.widths.are_in_place(low, high):
            instr.op, instr.srcs = ops.MOV, [Source(self.widths.place(low)[0])]
        else:
            instr.op, instr.srcs = ops.MKVEC, [self.half(low), self.half(high)]

    def narrow(self, instr: Instr) -> None:
        if is_load(instr):
            instr.defs = instr.defs[::2]
            if instr.op.is_texture:
                self.target.narrow_sample(instr, self.pool)
            else:
                instr.modifiers = instr.modifiers | {"register_format": "f16"}
        elif instr.op is ops.MUX and any(src.lane for src in instr.srcs):
            instr.op = ops.MUX_V2I16
        elif instr.op.half is not None:
            instr.op = instr.op.half

    def operands(self, instr: Instr, unit: Unit) -> list[Source]:
        srcs = list(instr.srcs)
        narrow_operands = data_operands(instr) if unit.is_narrow else []
        for index, src in enumerate(srcs):
            if index not in narrow_operands and self.widths.narrow_unit(src.value) is not None:
                self.block = operand_block(instr, index)
                half = self.half(src.value)
                if not self.target.widens(instr, index):
                    half = self.make(ops.F16_TO_F32, [half])
                srcs[index] = Source(half.value, half.lane, src.neg, src.abs)
        if not narrow_operands:
            return srcs
        packed: list[Source] = []
        for low, high in lane_operands(unit):
            self.block = operand_block(instr, low)
            packed.append(self.pair(unit, instr.srcs[low], unit.instrs[-1].srcs[high]))
        return srcs[: narrow_operands[0]] + packed + srcs[narrow_operands[-1] + 1 :]

    def make(self, op: Op, srcs: list[Source]) -> Source:
        key = (self.block, op, *[src.key() for src in srcs])
        if key not in self.made:
            made = self.made[key] = Instr(op, [self.program.new_value()], srcs)
            made.position = self.reader.position
            is_here = self.reader.block is self.block and self.reader.op is not ops.PHI
            if is_here:
                self.ahead.setdefault(self.reader, []).append(made)
            else:
                self.block.append(made)
        return Source(self.made[key].defs[0])

    def half(self, value: Value) -> Source:
        """Any value as one half of a register."""
        if value.kind == HALF:
            if value in self.job.optional_halves:
                uniform = self.job.optional_halves[value][0]
                self.job.halved[uniform.offset] = uniform
            return self.pool.word_with(value)
        if self.widths.narrow_unit(value) is not None:
            register, lane = self.widths.place(value)
            return Source(register, "h1" if lane == costs.HIGH else "h0")
        if (self.block, value) in self.converted:
            half, partner = self.converted[self.block, value]
            if self.comes_first(partner):
                return half
        return self.floats(value, value).with_lane("h0")

    def comes_first(self, value: Value) -> bool:
        """Whether the reader can wait for the value, which then cannot depend on it."""
        definition, units = value.definition, self.widths.units
        if definition is None or definition.block is not self.block or self.reader.op is ops.PHI:
            return True
        return units[definition].level < units[self.reader].level

    def floats(self, low: Value, high: Value) -> Source:
        """Two 32-bit values as halves."""
        pool, route = self.pool, self.widths.route(low, high)
        if route == costs.CONSTANTS:
            halves = [to_bits(from_bits(value.number, 32), 16) for value in (low, high)]
            if halves[0] | halves[1] << 16 == _NEGATIVE_ZEROS:
                return pool.negative_zero
            return pool.integer(halves[0] | halves[1] << 16)
        if low.kind == HALF:
            half = self.half(low)
            return half if low is high else half.with_lane("h10" if half.lane == "h1" else "")
        if route == costs.UNIFORMS and pool.half_pair_count < tuning.MOST_HALF_PAIRS:
            return pool.half_pair(low, high)
        operands = [Source(low), Source(high)]
        reverse = (self.block, ops.V2F32_TO_V2F16, operands[1].key(), operands[0].key())
        if low is not high and reverse in self.made:
            return Source(self.made[reverse].defs[0], "h10")
        made = self.make(ops.V2F32_TO_V2F16, operands)
        self.converted.setdefault((self.block, high), (made.with_lane("h1"), low))
        self.converted.setdefault((self.block, low), (made.with_lane("h0"), high))
        return made

    def pair(self, unit: Unit, first: Source, second: Source) -> Source:
        """The operand whose lanes are the two sources."""
        op = unit.instrs[0].op
        only_copies = op.copies or op is ops.BLEND
        modifiers = shared_modifiers(first, second)
        assert modifiers is not None
        low, high = self.unsigned(first, modifiers), self.unsigned(second, modifiers)
        route = self.widths.route(low, high)
        if route == costs.MERGE:
            found = self.make(ops.MKVEC, [self.plain(self.half(v)) for v in (low, high)])
        elif route == costs.TOGETHER:
            found = self.together(unit, low, high)
        elif low is high and route == costs.CONVERT and not only_copies:
            found = self.half(low)
        else:
            found = self.floats(low, high)
        if only_copies:
            found = self.plain(found)
            is_fixed = found.lane and (op is not ops.MUX or found.lane != "h10")
            return self.make(ops.SWZ, [found]) if is_fixed else found
        lane = found.lane
        if op in ONE_LANE:
            lane = lane[:2] or "h0"
        return Source(found.value, lane, found.neg != modifiers.neg, modifiers.abs)

    def together(self, unit: Unit, low: Value, high: Value) -> Source:
        register, lane = self.widths.place(low)
        if lane == costs.BOTH or (low is not high and lane == costs.LOW):
            return Source(register)
        if low is not high:
            return Source(register, "h10")
        if unit.instrs[0].op.copies and len(unit.instrs) == 1:
            return Source(register, "h10" if lane == costs.HIGH else "")
        return Source(register, "h1" if lane == costs.HIGH else "h0")

    def unsigned(self, src: Source, modifiers: Source) -> Value:
        """The value that gives `src` under the operand's modifiers."""
        if src.value.kind != CONSTANT:
            return src.value
        return self.pool.integer(src.constant() ^ (SIGN if modifiers.neg else 0)).value

    def plain(self, src: Source) -> Source:
        return self.pool.integer(_NEGATIVE_ZEROS).with_lane(src.lane) if src.neg else src
