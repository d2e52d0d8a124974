"""Lowers ALU opcodes that are not in the core form.

An opcode with no lowering of its own is replaced by the formula in its declaration, evaluated in a
domain that builds instructions. A 64-bit value is always a `pack_64_2x32_split` of two words. Its
users read the words, so the pack becomes dead unless it is an address.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.alu import AluOp
from asbru.nir.builder import Builder
from asbru.nir.domain import Term, evaluate
from asbru.nir.ir import Instr, Phi, Shader
from asbru.nir.walk import current, instructions
from asbru.passes.analyses.ranges import Ranges
from asbru.passes.lower.conversions import lower_conversion
from asbru.passes.lower.division import lower_division
from asbru.passes.lower.floats import lower_float
from asbru.passes.lower.narrow import lower_narrow
from asbru.passes.lower.opcodes import is_core
from asbru.passes.lower.wide import lower_wide
from asbru.source.diagnostics import SourceError

_DIVISIONS: Final = (ops.idiv, ops.udiv, ops.irem, ops.imod, ops.umod)


def needs_lowering(instr: Instr) -> bool:
    op = instr.op
    if isinstance(op, AluOp):
        return not is_core(op, instr.srcs) or (instr.bits == 64 and instr.components > 1)
    return instr.bits == 64


def _pair(builder: Builder, low: Instr, high: Instr) -> Instr:
    """Packs two words, bypassing `Builder.alu`, which would fold them to a 64-bit constant."""
    return builder.insert(Instr(ops.pack_64_2x32_split, [low, high], 1, 64))


def _uses_doubles(op: AluOp, bits: int) -> bool:
    return any(
        kind.base == "float" and (kind.bits or bits) == 64 for kind in [*op.inputs, op.output]
    )


class _CoreDomain:
    def __init__(self, builder: Builder, ranges: Ranges) -> None:
        self._builder = builder
        self._ranges = ranges

    def constant(self, pattern: int, bits: int) -> Instr:
        builder = self._builder
        if bits == 64:
            return _pair(builder, builder.imm_int(pattern), builder.imm_int(pattern >> 32))
        return builder.constant((pattern,), bits)

    def apply(self, op: AluOp, sources: list[Instr], bits: int) -> Instr | None:
        builder = self._builder
        if op is ops.pack_64_2x32_split:
            return _pair(builder, sources[0], sources[1])
        if op is ops.unpack_64_2x32_split_x or op is ops.unpack_64_2x32_split_y:
            return sources[0].srcs[0 if op is ops.unpack_64_2x32_split_x else 1]
        if op is ops.bcsel and sources[0].op is ops.load_const:
            return sources[1 if sources[0].values[0] else 2]
        if is_core(op, sources):
            return builder.alu(op, sources)
        if _uses_doubles(op, bits):
            raise SourceError(f"Bifrost has no 64-bit floats ({op.name})", builder.position)
        terms = [
            Term(self, source, kind.base, source.bits)
            for kind, source in zip(op.inputs, sources, strict=True)
        ]
        lowered = self._lower(op, terms, bits)
        if lowered is None:
            return None
        result: Instr = lowered.value
        return result

    def _lower(self, op: AluOp, terms: list[Term], bits: int) -> Term | None:
        if op.family != op.name or op is ops.f2f16_rtz:
            return lower_conversion(op, terms[0])
        if op.inputs[0].base == "float":
            return lower_float(op, terms, self._builder.exact)
        if bits == 64:
            return lower_wide(self._builder, op, terms)
        if bits == 32:
            return lower_division(self._builder, self._ranges, op, terms)
        return lower_narrow(op, terms)


def _expand(builder: Builder, ranges: Ranges, instr: Instr) -> Instr:
    """Builds an ALU instruction afresh, component by component."""
    op = instr.op
    assert isinstance(op, AluOp)
    mediump = builder.mediump
    if op.inputs[0].base != "float" or op.output.base not in ("float", "bool"):
        # Any floats on the way stand for integers, and need all their bits.
        builder.mediump = False
    sources = [builder.channels(source) for source in instr.srcs]
    bits = instr.srcs[op.sizing_input].bits if op.sizing_input >= 0 else 32
    results = evaluate(_CoreDomain(builder, ranges), op, sources, bits, instr.exact)
    builder.mediump = mediump
    return builder.vec(results)


class AluLowering:
    """A visitor for `walk.rewrite`. Call `connect_phis` once the walk is over."""

    def __init__(self, shader: Shader) -> None:
        self._ranges = Ranges(shader)
        for instr in instructions(shader):  # Once a division is expanded, its range is lost.
            if instr.op in _DIVISIONS and instr.bits == 32 and instr.components == 1:
                self._ranges.of_integer(instr.srcs[0])
        self._split_phis: list[tuple[Phi, int, list[Phi]]] = []

    def visit(self, builder: Builder, instr: Instr) -> Instr | None:
        if not needs_lowering(instr):
            return None
        op, components = instr.op, range(instr.components)
        if op is ops.mov:
            return builder.vec([builder.channel(instr.srcs[0], n) for n in instr.values])
        if isinstance(op, AluOp):
            return _expand(builder, self._ranges, instr)
        if op is ops.load_const:
            domain = _CoreDomain(builder, self._ranges)
            return builder.vec([domain.constant(value, 64) for value in instr.values])
        if op is ops.undef:
            return builder.vec(
                [_pair(builder, builder.undef(), builder.undef()) for _ in components]
            )
        if isinstance(instr, Phi):
            return builder.vec([self._split_phi(builder, instr, n) for n in components])
        raise SourceError(f"{op.name} is not supported at 64 bits", instr.position)

    def _split_phi(self, builder: Builder, phi: Phi, component: int) -> Instr:
        halves = [Phi(1, 32), Phi(1, 32)]
        self._split_phis.append((phi, component, halves))
        return _pair(builder, builder.insert(halves[0]), builder.insert(halves[1]))

    def connect_phis(self) -> None:
        """Gives split phis their sources, once those on back edges are split too."""
        for phi, component, halves in self._split_phis:
            values = [current(source) for source in phi.srcs]
            pairs = [value.srcs[component] if phi.components > 1 else value for value in values]
            for place, half in enumerate(halves):
                half.srcs = [current(pair.srcs[place]) for pair in pairs]
                half.preds = list(phi.preds)
