"""Lowers 64-bit integer arithmetic to pairs of 32-bit words."""

from __future__ import annotations

from asbru.nir import ops
from asbru.nir.alu import AluOp
from asbru.nir.builder import Builder
from asbru.nir.domain import Term, call
from asbru.passes.lower.division import signed_quotient


def split_words(a: Term) -> tuple[Term, Term]:
    """The lower and the upper word. The upper one is signed if `a` is."""
    return call("unpack_64_2x32_split_x", a), call("unpack_64_2x32_split_y", a).viewed(a.base)


def joined(low: Term, high: Term) -> Term:
    return call("pack_64_2x32_split", low, high)


def lower_wide(builder: Builder, op: AluOp, terms: list[Term]) -> Term | None:
    if op is ops.bcsel:
        pairs = zip(split_words(terms[1]), split_words(terms[2]), strict=True)
        return joined(*[terms[0].choose(if_true, if_false) for if_true, if_false in pairs])
    if op is ops.bit_count:
        low, high = split_words(terms[0])
        return call("bit_count", low) + call("bit_count", high)
    if op.body is not None:
        return None
    a, b = terms
    if op is ops.udiv:
        return _divide(builder, a, b)
    if op is ops.idiv:
        return signed_quotient(a, b)
    if b.bits == 32:
        return _shift_left(a, b) if op is ops.ishl else _shift_right(a, b)
    return _on_halves(op, a, b)


def _on_halves(op: AluOp, a: Term, b: Term) -> Term:
    a_low, a_high = split_words(a)
    b_low, b_high = split_words(b)
    if op is ops.iadd:
        return joined(a_low + b_low, a_high + b_high + call("uadd_carry", a_low, b_low))
    if op is ops.isub:
        return joined(a_low - b_low, a_high - b_high - call("usub_borrow", a_low, b_low))
    if op is ops.imul:
        crossed = a_low * b_high + a_high * b_low
        return joined(a_low * b_low, call("umul_high", a_low, b_low) + crossed)
    if op is ops.ieq:
        return a_low.eq(b_low) & a_high.eq(b_high)
    if op is ops.ilt or op is ops.ult:
        return (a_high < b_high) | (a_high.eq(b_high) & (a_low < b_low))
    return joined(call(op.name, a_low, b_low), call(op.name, a_high, b_high))


# A word's shift count wraps at 32. The bits that cross move by 1 and then by 31 - count, so that
# a count of 0 moves none.


def _shift_left(a: Term, count: Term) -> Term:
    low, high = split_words(a)
    far = (count & 32).ne(0)
    near_high = (high << count) | ((low >> 1) >> ~count)
    low = low << count
    return joined(far.choose(0, low), far.choose(low, near_high))


def _shift_right(a: Term, count: Term) -> Term:
    low, high = split_words(a)
    far = (count & 32).ne(0)
    near_low = (low >> count) | ((high << 1) << ~count)
    fill = high >> 31 if a.base == "int" else high.constant(0)
    high = high >> count
    return joined(far.choose(high, near_low), far.choose(fill, high))


def _divide(builder: Builder, dividend: Term, divisor: Term) -> Term:
    dividend_low, dividend_high = split_words(dividend)
    divisor_low, divisor_high = split_words(divisor)
    zero = dividend_low.constant(0)
    builder.push_if(((dividend_high | divisor_high).eq(0) | divisor.eq(0)).value)
    short = [dividend_low / divisor_low, zero]
    builder.push_else()
    long = split_words(_long_division(builder, dividend, divisor))
    builder.pop_if()
    merged = [builder.if_phi(a.value, b.value) for a, b in zip(short, long, strict=True)]
    return joined(*[Term(zero.domain, phi, "uint", 32) for phi in merged])


def _long_division(builder: Builder, dividend: Term, divisor: Term) -> Term:
    """Restoring division, in a loop that makes one bit of the quotient an iteration."""
    zero = dividend.constant(0, "uint", 32)
    initial = [*split_words(dividend), zero, zero, zero]
    builder.push_loop()
    phis = [builder.loop_phi(word.value) for word in initial]
    words = [Term(zero.domain, phi, "uint", 32) for phi in phis]
    shifting, remainder, turn = joined(words[0], words[1]), joined(words[2], words[3]), words[4]
    builder.push_if(turn.eq(64).value)
    builder.jump(ops.break_)
    builder.pop_if()
    remainder = (remainder << 1) | (shifting >> 63)
    fits = remainder >= divisor
    remainder = fits.choose(remainder - divisor, remainder)
    following = [
        *split_words((shifting << 1) | call("b2i64", fits)),
        *split_words(remainder),
        turn + 1,
    ]
    for phi, word in zip(phis, following, strict=True):
        builder.carry(phi, word.value)
    builder.pop_loop()
    return shifting
