"""Lowers numeric conversions to those from and to 32 bits."""

from __future__ import annotations

from asbru.nir.alu import AluOp
from asbru.nir.domain import Term, call
from asbru.passes.lower.wide import joined, split_words


def lower_conversion(op: AluOp, a: Term) -> Term:
    base, bits = op.output.base, op.output.bits
    if a.base == base and a.bits == bits:
        return a
    if a.base == "float":
        if bits == 64:
            return _float_to_wide(a.resized(32), base)
        return call(f"{op.family}32", a).resized(bits)
    if base == "float":
        single = _wide_to_float(a) if a.bits == 64 else call(f"{op.family}32", a.resized(32))
        return single.resized(bits)  # Whatever the first step rounds is too large for a half.
    return _from_word(_to_word(a), bits)


def _to_word(a: Term) -> Term:
    if a.bits == 64:
        return split_words(a)[0]
    if a.bits == 1:
        return -call("b2i32", a) if a.base == "int" else call("b2i32", a).viewed("uint")
    return a.resized(32)


def _from_word(word: Term, bits: int) -> Term:
    if bits == 64:
        return joined(word, word >> 31 if word.base == "int" else word.constant(0))
    if bits == 1:
        return (word & 1).ne(0)
    return word.viewed("uint").resized(bits)


def _float_to_wide(a: Term, base: str) -> Term:
    magnitude = abs(a)
    high = call("ftrunc", magnitude * 2.0**-32)
    low = call("ffma", high, -(2.0**32), magnitude)
    whole = joined(call("f2u32", low), call("f2u32", high))
    return (a < 0).choose(-whole, whole) if base == "int" else whole


def _wide_to_float(a: Term) -> Term:
    magnitude = abs(a).viewed("uint")
    shift = call("uclz", split_words(magnitude)[1])
    dropped, kept = split_words(magnitude << shift)
    # One sticky bit stands for all that is dropped, so that the value rounds only once.
    rounded = call("u2f32", kept | dropped.min(1))
    result = call("ldexp", rounded, shift.constant(32) - shift)
    return (a < 0).choose(-result, result) if a.base == "int" else result
