"""The Z3 domain: bit vectors, and floats as IEEE 754 has them.

A value stays a float term for as long as it can, since a NaN's bits are then no concern.
Exponentials, logarithms and sines are functions of which the solver knows nothing.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Final, TypeAlias

import z3  # type: ignore[import-untyped]

from asbru.nir.alu import AluOp
from asbru.nir.floats import FRACTION_BITS, to_bits

Symbol: TypeAlias = Any  # A Z3 term; its library has no type annotations.

UNINTERPRETED: Final = ("fexp2", "flog2", "fpow", "fsin", "fcos")
_NEAREST: Final = z3.RNE()
# Holds every narrower float as a normal number, even when scaled by any useful power of two.
_ROOMY: Final = z3.FPSort(15, 53)
_ROOMY_BIAS: Final = (1 << 14) - 1
_LARGEST_SCALE: Final = 4096


def _sort(bits: int) -> Symbol:
    return z3.FPSort(bits - 1 - FRACTION_BITS[bits], FRACTION_BITS[bits] + 1)


def as_float(value: Symbol) -> Symbol:
    return value if z3.is_fp(value) else z3.fpBVToFP(value, _sort(value.size()))


def as_bits(value: Symbol) -> Symbol:
    if not z3.is_fp(value):
        return value
    pattern = z3.fpToIEEEBV(value)
    return z3.If(z3.fpIsNaN(value), to_bits(math.nan, pattern.size()), pattern)


def truth(condition: Symbol) -> Symbol:
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _resized(value: Symbol, bits: int, extend: Callable[[int, Symbol], Symbol]) -> Symbol:
    return (
        extend(bits - value.size(), value)
        if bits > value.size()
        else z3.Extract(bits - 1, 0, value)
    )


def _count(value: Symbol, count: Symbol) -> Symbol:
    return _resized(count & (value.size() - 1), value.size(), z3.ZeroExt)


def _unsigned_quotient(a: Symbol, b: Symbol) -> Symbol:
    return z3.If(b == 0, b, z3.UDiv(a, b))


def _signed_quotient(a: Symbol, b: Symbol) -> Symbol:
    """By signs and magnitudes, so that knowing the signs leaves an unsigned division."""
    a_negative, b_negative = (z3.Extract(x.size() - 1, x.size() - 1, x) == 1 for x in (a, b))
    magnitude = _unsigned_quotient(z3.If(a_negative, -a, a), z3.If(b_negative, -b, b))
    return z3.If(a_negative == b_negative, magnitude, -magnitude)


def _minimum(a: Symbol, b: Symbol) -> Symbol:
    negative_tie = z3.And(z3.fpIsZero(a), z3.fpIsZero(b), z3.fpIsNegative(b))
    return z3.If(z3.Or(z3.fpIsNaN(a), z3.fpLT(b, a), negative_tie), b, a)


def _maximum(a: Symbol, b: Symbol) -> Symbol:
    positive_tie = z3.And(z3.fpIsZero(a), z3.fpIsZero(b), z3.fpIsPositive(b))
    return z3.If(z3.Or(z3.fpIsNaN(a), z3.fpLT(a, b), positive_tie), b, a)


def _truncate(a: Symbol, bits: int, is_signed: bool) -> Symbol:
    """Converts a float to an integer, saturating as constant folding does."""
    limit = 1 << (bits - is_signed)
    lowest = -limit if is_signed else 0
    roomy = z3.fpFPToFP(_NEAREST, a, _ROOMY)
    inside = (z3.fpToSBV if is_signed else z3.fpToUBV)(z3.RTZ(), a, z3.BitVecSort(bits))
    inside = z3.If(z3.fpLEQ(roomy, z3.FPVal(lowest, _ROOMY)), lowest, inside)
    inside = z3.If(z3.fpGEQ(roomy, z3.FPVal(limit, _ROOMY)), limit - 1, inside)
    return z3.If(z3.fpIsNaN(a), 0, inside)


def _scaled(a: Symbol, exponent: Symbol) -> Symbol:
    exponent = z3.If(exponent > _LARGEST_SCALE, _LARGEST_SCALE, exponent)
    exponent = z3.If(exponent < -_LARGEST_SCALE, -_LARGEST_SCALE, exponent)
    field = z3.Extract(14, 0, exponent + _ROOMY_BIAS)
    power = z3.fpFP(z3.BitVecVal(0, 1), field, z3.BitVecVal(0, 52))
    product = z3.fpMul(_NEAREST, z3.fpFPToFP(_NEAREST, a, _ROOMY), power)
    return z3.fpFPToFP(_NEAREST, product, a.sort())


def _load_exponent(a: Symbol, exponent: Symbol, bits: int) -> Symbol:
    scaled = _scaled(a, exponent)
    if bits == 16:
        return scaled
    zero = z3.If(z3.fpIsNegative(a), z3.fpMinusZero(a.sort()), z3.fpPlusZero(a.sort()))
    return z3.If(z3.fpIsSubnormal(scaled), zero, scaled)


def _exponent(a: Symbol) -> Symbol:
    field = z3.Extract(66, 52, z3.fpToIEEEBV(z3.fpFPToFP(_NEAREST, a, _ROOMY)))
    has_none = z3.Or(z3.fpIsZero(a), z3.fpIsInf(a), z3.fpIsNaN(a))
    return z3.If(has_none, 0, z3.ZeroExt(17, field) - (_ROOMY_BIAS - 1))


_ON_FLOATS: Final[dict[str, Callable[..., Symbol]]] = {
    "fadd": lambda a, b: z3.fpAdd(_NEAREST, a, b),
    "fmul": lambda a, b: z3.fpMul(_NEAREST, a, b),
    "fdiv": lambda a, b: z3.fpDiv(_NEAREST, a, b),
    "ffma": lambda a, b, c: z3.fpFMA(_NEAREST, a, b, c),
    "fsqrt": lambda a: z3.fpSqrt(_NEAREST, a),
    "fneg": z3.fpNeg,
    "fabs": z3.fpAbs,
    "fmin": _minimum,
    "fmax": _maximum,
    "ffloor": lambda a: z3.fpRoundToIntegral(z3.RTN(), a),
    "fceil": lambda a: z3.fpRoundToIntegral(z3.RTP(), a),
    "ftrunc": lambda a: z3.fpRoundToIntegral(z3.RTZ(), a),
    "fround_even": lambda a: z3.fpRoundToIntegral(_NEAREST, a),
    "frexp_sig": lambda a: _scaled(a, -_exponent(a)),
    "frexp_exp": _exponent,
    "flt": lambda a, b: truth(z3.fpLT(a, b)),
    "fge": lambda a, b: truth(z3.fpGEQ(a, b)),
    "feq": lambda a, b: truth(z3.fpEQ(a, b)),
    "f2f16_rtz": lambda a: z3.fpFPToFP(z3.RTZ(), a, _sort(16)),
}
_ON_BITS: Final[dict[str, Callable[..., Symbol]]] = {
    "iadd": lambda a, b: a + b,
    "isub": lambda a, b: a - b,
    "imul": lambda a, b: a * b,
    "udiv": _unsigned_quotient,
    "idiv": _signed_quotient,
    "iand": lambda a, b: a & b,
    "ior": lambda a, b: a | b,
    "ixor": lambda a, b: a ^ b,
    "ishl": lambda a, b: a << _count(a, b),
    "ishr": lambda a, b: a >> _count(a, b),
    "ushr": lambda a, b: z3.LShR(a, _count(a, b)),
    "ilt": lambda a, b: truth(a < b),
    "ult": lambda a, b: truth(z3.ULT(a, b)),
}
_CONVERSIONS: Final[dict[str, Callable[[Symbol, int], Symbol]]] = {
    "f2f": lambda a, bits: z3.fpFPToFP(_NEAREST, as_float(a), _sort(bits)),
    "f2i": lambda a, bits: _truncate(as_float(a), bits, True),
    "f2u": lambda a, bits: _truncate(as_float(a), bits, False),
    "i2f": lambda a, bits: z3.fpSignedToFP(_NEAREST, as_bits(a), _sort(bits)),
    "u2f": lambda a, bits: z3.fpUnsignedToFP(_NEAREST, as_bits(a), _sort(bits)),
    "i2i": lambda a, bits: _resized(as_bits(a), bits, z3.SignExt),
    "u2u": lambda a, bits: _resized(as_bits(a), bits, z3.ZeroExt),
}


def _alike(a: Symbol, b: Symbol) -> tuple[Symbol, Symbol]:
    return (as_float(a), as_float(b)) if z3.is_fp(a) or z3.is_fp(b) else (a, b)


class IeeeDomain:
    def constant(self, pattern: int, bits: int) -> Symbol:
        return z3.BitVecVal(pattern, bits)

    def apply(self, op: AluOp, sources: list[Symbol], bits: int) -> Symbol | None:
        name = op.family
        if op.body is not None:
            return None
        if name in _CONVERSIONS:
            return _CONVERSIONS[name](sources[0], op.output.bits)
        if name in _ON_BITS:
            return _ON_BITS[name](*map(as_bits, sources))
        if name == "bcsel":
            return z3.If(sources[0] == 1, *_alike(sources[1], sources[2]))
        if name == "ieq":
            a, b = _alike(sources[0], sources[1])
            return truth(a == b)
        if name == "ldexp":
            return _load_exponent(as_float(sources[0]), as_bits(sources[1]), bits)
        if name in UNINTERPRETED:
            function = z3.Function(f"{name}{bits}", *[_sort(bits)] * (len(sources) + 1))
            return function(*map(as_float, sources))
        return _ON_FLOATS[name](*map(as_float, sources))
