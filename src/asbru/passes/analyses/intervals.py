"""Arithmetic on intervals."""

from __future__ import annotations

import math
from typing import Final

from asbru.nir import ops
from asbru.nir.floats import from_bits, signed
from asbru.nir.op import Op

INFINITY: Final = math.inf
INT_MIN: Final = -2147483648.0
INT_MAX: Final = 2147483647.0


class Range:
    """A closed interval, or NaN if `nan`. `whole` says that the value has no fraction."""

    __slots__ = ("high", "low", "nan", "whole")

    def __init__(self, low: float, high: float, whole: bool = False, nan: bool = False) -> None:
        self.low = low
        self.high = high
        self.whole = whole
        self.nan = nan

    def is_bounded(self) -> bool:
        return self.low > -INFINITY and self.high < INFINITY


ANY_FLOAT: Final = Range(-INFINITY, INFINITY, nan=True)
ANY_INT: Final = Range(INT_MIN, INT_MAX, True)

INTEGER_TESTS: Final[list[Op]] = [ops.ilt, ops.ige, ops.ieq, ops.ine, ops.ult, ops.uge]
ROUNDINGS: Final[list[Op]] = [ops.ffloor, ops.fceil, ops.ftrunc, ops.fround_even]


def is_float_test(op: Op) -> bool:
    return op is ops.flt or op is ops.fge or op is ops.feq or op is ops.fneu


def float_constant(pattern: int, bits: int) -> Range:
    value = from_bits(pattern, bits)
    return Range(value, value, value.is_integer()) if value == value else ANY_FLOAT


def integer_constant(pattern: int) -> Range:
    value = float(signed(pattern, 32))
    return Range(value, value, True)


def decide(test: Op, left: Range, right: Range, ignore_nan: bool = False) -> bool | None:
    """The result of a comparison, if the bounds settle it."""
    if (test is ops.ult or test is ops.uge) and (left.low < 0 or right.low < 0):
        return None
    if test is ops.feq or test is ops.ieq or test is ops.fneu or test is ops.ine:
        apart = left.high < right.low or right.high < left.low
        return (test is ops.fneu or test is ops.ine) if apart else None
    if left.high >= right.low and left.low < right.high:
        return None
    result = (left.high < right.low) == (test is ops.flt or test is ops.ilt or test is ops.ult)
    return None if result and (left.nan or right.nan) and not ignore_nan else result


def floor(value: float) -> float:
    return float(math.floor(value)) if math.isfinite(value) else value


def negated(value: Range) -> Range:
    return value if value is ANY_FLOAT else Range(-value.high, -value.low, value.whole, value.nan)


def magnitude(value: Range) -> Range:
    low, high = max(value.low, -value.high, 0.0), max(-value.low, value.high)
    return Range(low, high, value.whole, value.nan)


def union(left: Range, right: Range) -> Range:
    low, high = min(left.low, right.low), max(left.high, right.high)
    return Range(low, high, left.whole and right.whole, left.nan or right.nan)


def greatest(left: Range, right: Range) -> Range:
    """The range of a maximum, in which a NaN loses to the other operand."""
    low = max(left.low, right.low)
    if left.nan:
        low = right.low
    if right.nan:
        low = min(low, left.low)
    whole = left.whole and right.whole
    return Range(low, max(left.high, right.high), whole, left.nan and right.nan)


def least(left: Range, right: Range) -> Range:
    return negated(greatest(negated(left), negated(right)))


def added(left: Range, right: Range) -> Range:
    low, high = left.low + right.low, left.high + right.high
    if not low <= high:
        return ANY_FLOAT
    nan = left.nan or right.nan or not (left.is_bounded() or right.is_bounded())
    return Range(low, high, left.whole and right.whole, nan)


def multiplied(left: Range, right: Range) -> Range:
    a, b = _product(left.low, right.low), _product(left.low, right.high)
    c, d = _product(left.high, right.low), _product(left.high, right.high)
    nan = left.nan or right.nan or not (left.is_bounded() and right.is_bounded())
    low, high = min(min(a, b), min(c, d)), max(max(a, b), max(c, d))
    return Range(low, high, left.whole and right.whole, nan)


def _product(x: float, y: float) -> float:
    return x * y if x and y else 0.0


def of_float_function(op: Op, value: Range) -> Range:
    """The range of a function's result.

    It is unknown where finite operands can give NaN, since shaders clamp such results on purpose.
    """
    if op is ops.fneg:
        return negated(value)
    if op is ops.fabs:
        return magnitude(value)
    if op is ops.fsat:
        return least(greatest(value, Range(0.0, 0.0, True)), Range(1.0, 1.0, True))
    if op in ROUNDINGS:
        return Range(floor(value.low), -floor(-value.high), True, value.nan)
    if op is ops.fexp2:
        small = value.high <= 0
    elif op is ops.fsqrt and value.low >= 0:
        small = value.high <= 1
    elif value.low > 0:
        small = value.low >= 1
    else:
        return ANY_FLOAT
    return Range(0.0, 1.0 if small else INFINITY, False, value.nan)


def of_integer_operation(op: Op, left: Range, right: Range) -> Range:
    """The range of the result without overflow, which the caller must check for."""
    if op is ops.iadd or op is ops.isub:
        return added(left, right if op is ops.iadd else negated(right))
    if op is ops.imul:
        return multiplied(left, right)
    if op is ops.imin or op is ops.imax:
        return least(left, right) if op is ops.imin else greatest(left, right)
    if op is ops.iand or op is ops.umin:
        highs = [side.high for side in (left, right) if side.low >= 0]
        return Range(0.0, min(highs), True) if highs else ANY_INT
    if op is ops.umod:
        return Range(0.0, right.high - 1, True) if right.low > 0 else ANY_INT
    if op is ops.idiv:
        if right.low <= 0:
            return ANY_INT
        low, high = -floor(max(-left.low, 0.0) / right.low), floor(max(left.high, 0.0) / right.low)
        return Range(low, high, True)
    if op is ops.udiv:
        return _quotient(left, right.low) if right.low > 0 else ANY_INT
    if op is ops.ior or op is ops.ixor:
        if left.low < 0 or right.low < 0:
            return ANY_INT
        return Range(0.0, float((1 << int(max(left.high, right.high)).bit_length()) - 1), True)
    if right.low != right.high:
        return Range(0.0, left.high, True) if op is not ops.ishl and left.low >= 0 else ANY_INT
    scale = float(1 << (int(right.low) & 31))
    if op is ops.ushr:
        return _quotient(left, scale)
    if op is ops.ishl:
        return Range(left.low * scale, left.high * scale, True)
    return Range(floor(left.low / scale), floor(left.high / scale), True)


def _quotient(unsigned: Range, divisor: float) -> Range:
    high = unsigned.high if unsigned.low >= 0 else 4294967295.0
    return Range(0.0, floor(high / divisor), True)
