"""Evaluates ALU opcodes on NumPy arrays: every primitive one, and fast paths for common others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

import numpy as np

from asbru.execute.interpreter.values import (
    FLOATING,
    UNSIGNED,
    Lanes,
    Vector,
    constant,
    floats,
    patterns,
    select,
    signed,
    width,
)
from asbru.nir import domain
from asbru.nir.alu import AluOp
from asbru.nir.op import Op
from asbru.nir.opcodes import alu_op
from asbru.nir.primitives import PATTERNS


def _doubles(function: Callable[..., Lanes]) -> Callable[..., Lanes]:
    """Compute in double precision and round once, as constant folding does."""
    return lambda *xs: function(*(x.astype(np.float64) for x in xs)).astype(xs[0].dtype)


def _minimum(a: Lanes, b: Lanes) -> Lanes:
    """The minimum, in which -0 is less than +0."""
    return np.where(a == b, floats(patterns(a) | patterns(b)), np.where((b < a) | (a != a), b, a))


def _maximum(a: Lanes, b: Lanes) -> Lanes:
    return np.where(a == b, floats(patterns(a) & patterns(b)), np.where((b > a) | (a != a), b, a))


def _saturate(a: Lanes) -> Lanes:
    return np.where(a > 0, np.minimum(a, 1), 0)


def _exact_sum(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    """TwoSum: the rounded sum, and its rounding error."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _sum_to_odd(a: Lanes, b: Lanes) -> Lanes:
    """A sum of doubles rounded to odd, so that rounding it again is correct."""
    total, lost = _exact_sum(a, b)
    moves = np.isfinite(total) & (lost != 0) & (patterns(total) & 1 == 0)
    return np.where(moves, np.nextafter(total, np.copysign(np.inf, lost)), total)


def _fused(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    if a.itemsize < 8:
        return _sum_to_odd(a.astype(np.float64) * b, c.astype(np.float64)).astype(a.dtype)
    # NumPy has nothing wider than a double, so these alone go thread by thread.
    fold = np.vectorize(lambda *xs: PATTERNS.apply(alu_op("ffma"), [*map(int, xs)], 64), "Q")
    return floats(fold(patterns(a), patterns(b), patterns(c)))


def _load_exponent(a: Lanes, exponent: Lanes, bits: int) -> Lanes:
    result = np.ldexp(floats(a).astype(np.float64), signed(exponent)).astype(FLOATING[bits])
    if bits > 16:
        result = np.where(abs(result) < np.finfo(result.dtype).tiny, result * 0, result)
    return patterns(result)


def _half_towards_zero(a: Lanes) -> Lanes:
    nearest = a.astype(np.float16)
    return np.asarray(patterns(nearest) - (abs(nearest) > abs(a)))


def _truncate(a: Lanes, bits: int, is_signed: bool) -> Lanes:
    """Converts floats to integers. Out of range saturates, and NaN gives 0."""
    lowest = -(1 << bits - 1) if is_signed else 0
    highest = lowest + (1 << bits) - 1
    whole = np.trunc(floats(a).astype(np.float64))
    inside = np.where(whole < highest, np.maximum(whole, lowest), 0)
    numbers = np.where(whole >= highest, highest, inside.astype("i8" if is_signed else "u8"))
    return _resized(numbers, bits)


def _resized(numbers: Lanes, bits: int) -> Lanes:
    return (numbers.astype(np.uint8) & 1 if bits == 1 else numbers).astype(UNSIGNED[bits])


def _signed_quotient(a: Lanes, b: Lanes) -> Lanes:
    a, b = signed(a), signed(b)
    quotient = patterns(abs(a)) // patterns(abs(b))
    return np.where((a < 0) == (b < 0), quotient, -quotient)


def _count(value: Lanes, count: Lanes) -> Lanes:
    return (count & width(value) - 1).astype(value.dtype, copy=False)


_FLOAT_TO_FLOAT: Final[dict[str, Callable[..., Lanes]]] = {
    "fadd": np.add,
    "fsub": np.subtract,
    "fmul": np.multiply,
    "fdiv": np.divide,
    "ffma": _fused,
    "fsqrt": np.sqrt,
    "fneg": np.negative,
    "fabs": np.abs,
    "fmin": _minimum,
    "fmax": _maximum,
    "fsat": _saturate,
    "ffloor": np.floor,
    "fceil": np.ceil,
    "ftrunc": np.trunc,
    "fround_even": np.rint,
    "fexp2": _doubles(np.exp2),
    "flog2": _doubles(np.log2),
    "fpow": _doubles(lambda a, b: np.power(*(x.copy() for x in np.broadcast_arrays(a, b)))),
    "fsin": _doubles(np.sin),
    "fcos": _doubles(np.cos),
    "frexp_sig": lambda a: np.frexp(a)[0],
}
_ON_PATTERNS: Final[dict[str, Callable[..., Lanes]]] = {
    "iadd": np.add,
    "isub": np.subtract,
    "imul": np.multiply,
    "udiv": np.floor_divide,
    "idiv": _signed_quotient,
    "iand": np.bitwise_and,
    "ior": np.bitwise_or,
    "ixor": np.bitwise_xor,
    "inot": np.invert,
    "ishl": lambda a, count: a << _count(a, count),
    "ushr": lambda a, count: a >> _count(a, count),
    "ishr": lambda a, count: patterns(signed(a) >> signed(_count(a, count))),
    "ieq": np.equal,
    "ine": np.not_equal,
    "ult": np.less,
    "uge": np.greater_equal,
    "ilt": lambda a, b: signed(a) < signed(b),
    "ige": lambda a, b: signed(a) >= signed(b),
    "flt": lambda a, b: floats(a) < floats(b),
    "fge": lambda a, b: floats(a) >= floats(b),
    "feq": lambda a, b: floats(a) == floats(b),
    "fneu": lambda a, b: floats(a) != floats(b),
    "bcsel": select,
    "ldexp": lambda a, exponent: _load_exponent(a, exponent, width(a)),
    "frexp_exp": lambda a: np.where(np.isfinite(floats(a)), np.frexp(floats(a))[1], 0).view("u4"),
    "f2f16_rtz": lambda a: _half_towards_zero(floats(a)),
}
# NumPy's arithmetic on booleans does not wrap.
_ON_ONE_BIT: Final[dict[str, Callable[..., Lanes]]] = {
    **dict.fromkeys(("iadd", "isub"), np.bitwise_xor),
    **dict.fromkeys(("imul", "udiv", "idiv"), np.bitwise_and),
    **dict.fromkeys(("ishl", "ishr", "ushr"), lambda a, count: a),
}
_CONVERSIONS: Final[dict[str, Callable[[Lanes, int], Lanes]]] = {
    "f2f": lambda a, bits: patterns(floats(a).astype(FLOATING[bits])),
    "i2f": lambda a, bits: patterns(signed(a).astype(FLOATING[bits])),
    "u2f": lambda a, bits: patterns(a.astype(FLOATING[bits])),
    "f2i": lambda a, bits: _truncate(a, bits, is_signed=True),
    "f2u": lambda a, bits: _truncate(a, bits, is_signed=False),
    "i2i": lambda a, bits: _resized(signed(a), bits),
    "u2u": _resized,
}


class ArrayDomain:
    def constant(self, pattern: int, bits: int) -> Lanes:
        return constant(pattern, bits)

    def apply(self, op: AluOp, sources: Vector, bits: int) -> Lanes | None:
        family = op.family
        if family in _FLOAT_TO_FLOAT:
            dtype = FLOATING[bits]
            result = _FLOAT_TO_FLOAT[family](*[source.view(dtype) for source in sources])
            return result.view(UNSIGNED[bits])
        if bits == 1 and family in _ON_ONE_BIT:
            return _ON_ONE_BIT[family](*sources)
        if family in _ON_PATTERNS:
            return _ON_PATTERNS[family](*sources)
        if family in _CONVERSIONS:
            return _CONVERSIONS[family](sources[0], op.output.bits)
        return None


ARRAYS: Final = ArrayDomain()


def evaluate(op: Op, sources: list[Vector], arrays: ArrayDomain = ARRAYS) -> Vector:
    """The result of an ALU opcode. Call it with NumPy's floating-point warnings off."""
    assert isinstance(op, AluOp)
    if op.name.startswith("vec"):
        return [source[0] for source in sources]
    bits = width(sources[op.sizing_input][0]) if op.sizing_input >= 0 else 32
    return domain.evaluate(arrays, op, sources, bits)
