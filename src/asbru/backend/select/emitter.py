"""Appends machine instructions, giving each only the operand modifiers that it can encode.

Negation, absolute value and the choice of a half or byte cost nothing as modifiers. So selecting
`fneg` emits no instruction: it only sets a flag on the `Source` that stands for its result. An
instruction that lacks the modifier gets a plain copy first.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import (
    CONSTANT,
    NO_IMMEDIATES,
    NO_MODIFIERS,
    Block,
    Instr,
    Program,
    Source,
)
from asbru.backend.mir.ops import Op
from asbru.backend.mir.pool import ALL_ONES
from asbru.nir import ir
from asbru.source.diagnostics import NOWHERE, Position, SourceError


def mask_if(condition: str) -> dict[str, str]:
    """The modifiers of a comparison whose result is a boolean."""
    return {"cmpf": condition, "result_type": "m1"}


IS_EQUAL: Final = mask_if("eq")


class Emitter:
    """A NIR value maps to one `Source` a component. Values under 32 bits name their lane.

    Booleans are 0 or all ones.
    """

    def __init__(self, job: Job, shader: ir.Shader, program: Program) -> None:
        self.job = job
        self.shader = shader
        self.info = job.info
        self.interface = job.info.interface
        self.target = job.target
        self.gpu = job.target.gpu
        self.pool = job.pool
        self.program = program
        self.block = Block()
        self.results: dict[ir.Instr, list[Source]] = {}
        self.outputs: list[ir.Instr] = []
        self.position: Position = NOWHERE
        self.mediump = False
        self.exact = False
        self._available: dict[object, Instr] = {}
        self._scopes: list[list[object]] = [[]]

    def stand_at(self, instr: ir.Instr) -> None:
        self.position, self.mediump, self.exact = instr.position, instr.mediump, instr.exact

    def unsupported(self, what: str) -> SourceError:
        return SourceError(f"{what} is not supported on {self.gpu.name}", self.position)

    def get(self, value: ir.Instr) -> Source:
        return self.results[value][0]

    def word(self, value: ir.Instr) -> Source:
        return self.raw(self.get(value), value.bits)

    def words_of(self, value: ir.Instr) -> list[Source]:
        return [self.raw(src, value.bits) for src in self.results[value]]

    def preloaded(self, register: int, lane: str = "") -> Source:
        return Source(self.program.physical(register), lane)

    def open_scope(self) -> None:
        self._scopes.append([])

    def close_scope(self) -> None:
        """Forget the instructions since `open_scope`, which do not dominate what follows."""
        for key in self._scopes.pop():
            del self._available[key]

    def append(
        self,
        op: Op,
        results: int,
        srcs: list[Source],
        modifiers: dict[str, str] = NO_MODIFIERS,
        immediates: dict[str, int] = NO_IMMEDIATES,
    ) -> Instr:
        defs = [self.program.new_value() for _ in range(results)]
        instr = Instr(op, defs, srcs, modifiers, self.position)
        instr.immediates, instr.mediump, instr.exact = immediates, self.mediump, self.exact
        self.block.append(instr)
        return instr

    def shared(
        self,
        op: Op,
        results: int,
        srcs: list[Source],
        modifiers: dict[str, str] = NO_MODIFIERS,
        immediates: dict[str, int] = NO_IMMEDIATES,
    ) -> Instr:
        """Like `append` for a pure instruction, but reuses an equal one that dominates."""
        key: object = (op, results, tuple([src.key() for src in srcs]))
        if modifiers or immediates:
            key = (key, tuple(modifiers.items()), tuple(immediates.items()))
        instr = self._available.get(key)
        if instr is None:
            instr = self._available[key] = self.append(op, results, srcs, modifiers, immediates)
            self._scopes[-1].append(key)
        instr.mediump &= self.mediump
        instr.exact |= self.exact
        return instr

    def op(self, op: Op, srcs: list[Source], modifiers: dict[str, str] = NO_MODIFIERS) -> Source:
        """Arithmetic. A modifier that it cannot encode becomes an instruction of its own."""
        if not self.target.fits(op, srcs, modifiers):
            srcs = self._legal(op, srcs, modifiers)
        return Source(self.shared(op, 1, srcs, modifiers).defs[0])

    def unique(self, op: Op, srcs: list[Source]) -> Source:
        """As `op`, for what the optimiser has numbered already, so that no equal one is sought."""
        if not self.target.fits(op, srcs, NO_MODIFIERS):
            srcs = self._legal(op, srcs, NO_MODIFIERS)
        return Source(self.append(op, 1, srcs).defs[0])

    def _legal(self, op: Op, srcs: list[Source], modifiers: dict[str, str]) -> list[Source]:
        kept = [Source(src.value, src.lane if op.reads_halves else "") for src in srcs]
        for index, src in enumerate(srcs):
            kept[index] = src
            if not self.target.fits(op, kept, modifiers):
                kept[index] = self.plain_half(src) if op.reads_halves else self.plain(src)
        return kept

    def exact_op(
        self, op: Op, srcs: list[Source], modifiers: dict[str, str] = NO_MODIFIERS
    ) -> Source:
        """An instruction whose rounding a sequence relies on, so that nothing may merge with it."""
        exact, mediump, self.exact, self.mediump = self.exact, self.mediump, True, False
        result = self.op(op, srcs, modifiers)
        self.exact, self.mediump = exact, mediump
        return result

    def plain(self, src: Source) -> Source:
        """A 32-bit value with no modifiers left."""
        if src.is_plain:
            return src
        if src.constant() >= 0:
            return self.pool.integer(src.constant())
        if src.neg or src.abs:
            return self.op(ops.FADD, [src, self.pool.negative_zero])
        return self.op(ops.F16_TO_F32, [src])

    def plain_half(self, src: Source) -> Source:
        if not (src.neg or src.abs):
            return src
        return self.op(ops.FADD_V2F16, [src, self.pool.negative_zero]).with_lane("h0")

    def boolean(self, src: Source) -> Source:
        if not src.neg:
            return src
        if src.value.kind == CONSTANT:
            return self.pool.integer(src.value.number ^ ALL_ONES)
        return self.op(ops.ICMP, [src.negated(), self.pool.zero], IS_EQUAL)

    def raw(self, src: Source, bits: int) -> Source:
        """A whole register whose low `bits` bits are the value."""
        if bits == 32:
            return self.plain(src)
        if bits == 1:
            return self.boolean(src)
        src = self.plain_half(src)
        if src.lane in ("h0", "b0"):
            return Source(src.value)
        return self.op(ops.U16_TO_U32 if bits == 16 else ops.U8_TO_U32, [src])

    def pack_halves(self, low: Source, high: Source) -> Source:
        low, high = self.plain_half(low), self.plain_half(high)
        if low.value is high.value and low.lane == "h0" and high.lane == "h1":
            return Source(low.value)
        if low.value.kind == high.value.kind == CONSTANT and low.lane == high.lane == "h0":
            return self.pool.integer(low.value.number & 0xFFFF | high.value.number << 16)
        first, second = low.value.definition, high.value.definition
        if first and second and first.op is second.op is ops.V2F32_TO_V2F16:
            srcs = [first.srcs[int(low.lane[1])], second.srcs[int(high.lane[1])]]
            modifiers = first.modifiers
            if modifiers == second.modifiers and self.target.fits(first.op, srcs, modifiers):
                return self.op(first.op, srcs, modifiers)
        return self.op(ops.MKVEC, [low, high])

    def pack_bytes(self, parts: list[Source]) -> Source:
        """The low bytes of up to four registers."""
        return self.target.select_bytes(self, parts + [self.pool.zero] * (4 - len(parts)))

    def logic(self, op: Op, first: Source, second: Source) -> Source:
        return self.op(op, [first, second, self.pool.zero])

    def shift_left(self, value: Source, count: int) -> Source:
        return self.op(ops.LSHIFT_OR, [value, self.pool.zero, self.pool.integer(count)])

    def add(self, first: Source, second: Source) -> Source:
        if first.constant() >= 0 and second.constant() >= 0:
            return self.pool.integer(first.constant() + second.constant())
        if first.constant() == 0 or second.constant() == 0:
            return first if second.constant() == 0 else second
        return self.op(ops.IADD, [first, second])

    def multiply(self, first: Source, second: Source) -> Source:
        return self.op(ops.FMA, [first, second, self.pool.negative_zero])

    def choose(self, condition: Source, if_true: Source, if_false: Source) -> Source:
        if condition.neg:
            return self.op(ops.MUX, [if_true, if_false, condition.negated()])
        return self.op(ops.MUX, [if_false, if_true, condition])


def results_of(instr: Instr) -> list[Source]:
    return [Source(value) for value in instr.defs]


def lane_of(src: Source, bits: int) -> Source:
    """The value of `bits` bits at the bottom of a register."""
    return src.with_lane("h0" if bits == 16 else "b0") if bits in (8, 16) else src
