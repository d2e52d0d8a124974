"""Exact 32-bit integer division, from float reciprocals.

Bifrost has no multiply-high, so this beats the usual magic numbers even for a constant divisor.
It holds for any reciprocal that is good to 3 units in the last place.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.alu import AluOp
from asbru.nir.builder import Builder
from asbru.nir.domain import Term, call
from asbru.nir.floats import signed
from asbru.nir.ir import Instr
from asbru.passes.analyses.ranges import Ranges

_WORD: Final = (1 << 32) - 1
# (n + 0.5) / d is at least 0.5 / d from a whole number. Below this n, rounding moves it less.
_SMALL: Final = 1 << 20
# Outweighs all rounding, so that an estimate is never too high.
_SHRINK: Final = 1.0 - 2.0**-20
# Lifts an exact quotient clear of rounding, but no other small one to the next whole number.
_STRETCH: Final = 1.0 + 2.0**-21


def _known(term: Term) -> int:
    """The value of a constant; otherwise 0."""
    instr: Instr = term.value
    return instr.values[0] if instr.op is ops.load_const else 0


def _bounds(ranges: Ranges, term: Term) -> tuple[int, int]:
    """The least and the greatest value, as the term's type reads it."""
    value: Instr = term.value
    if value.op is ops.u2u32:  # Of 8 or 16 bits, by now.
        return 0, 0xFFFF
    found = ranges.of_integer(value)
    return (
        (0, _WORD) if term.base == "uint" and found.low < 0 else (int(found.low), int(found.high))
    )


def lower_division(builder: Builder, ranges: Ranges, op: AluOp, terms: list[Term]) -> Term | None:
    if op not in (ops.udiv, ops.idiv, ops.umod, ops.imod):
        return None
    dividend, divisor = terms
    known = _known(divisor)
    shift = known.bit_length() - 1
    if known and known == 1 << shift and (dividend.base == "uint" or shift < 31):
        if op is ops.umod or op is ops.imod:
            return dividend & (known - 1)
        if op is ops.idiv:
            # A shift rounds down, so a negative dividend is first raised. For 2, by its sign bit.
            if shift == 1:
                dividend = dividend + ((dividend >> 31) & 1)
            else:
                dividend = (dividend < 0).choose(dividend + (known - 1), dividend)
        return dividend >> shift
    if op is ops.umod or op is ops.imod:
        return None
    is_small_constant = 0 < abs(signed(known, 32)) < _SMALL // 2
    if op is ops.idiv and not is_small_constant:
        return signed_quotient(dividend, divisor)
    low, high = _bounds(ranges, dividend)
    was_exact = builder.exact
    builder.exact = True
    if op is ops.idiv:
        quotient = _by_constant(dividend, signed(known, 32), max(-low, high) < _SMALL)
    else:
        least, greatest = _bounds(ranges, divisor)
        quotient = _quotient(dividend, divisor, high < _SMALL, greatest < _SMALL // 2)
        if not least:
            quotient = divisor.eq(0).choose(0, quotient)
    builder.exact = was_exact
    return quotient


def _by_constant(dividend: Term, divisor: int, is_small: bool) -> Term:
    """Divides by a constant. Conversion truncates, as signed division does, so signs are right."""

    def estimate(value: Term, bias: float) -> Term:
        return call("f2i32", call("i2f32", value) * (bias / divisor))

    if is_small:
        return estimate(dividend, _STRETCH)
    first = estimate(dividend, _SHRINK)
    return first + estimate(dividend - first * divisor, _STRETCH)


def signed_quotient(dividend: Term, divisor: Term) -> Term:
    magnitude = call("udiv", abs(dividend), abs(divisor))
    return ((dividend ^ divisor) < 0).choose(-magnitude, magnitude)


def _quotient(dividend: Term, divisor: Term, small_dividend: bool, small_divisor: bool) -> Term:
    inverse = call("frcp", call("u2f32", divisor))
    if small_dividend:
        return _small_quotient(dividend, inverse)
    low_inverse = inverse * _SHRINK
    first = call("f2u32", call("u2f32", dividend) * low_inverse)
    rest = dividend - first * divisor  # At most 2^13 + divisor.
    if small_divisor:
        return first + _small_quotient(rest, inverse)
    second = call("f2u32", call("u2f32", rest) * low_inverse)
    return first + second + call("b2i32", rest - second * divisor >= divisor)


def _small_quotient(dividend: Term, inverse: Term) -> Term:
    return call("f2u32", call("ffma", call("u2f32", dividend), inverse, inverse * 0.5))
