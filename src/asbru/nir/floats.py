"""Converts between Python floats and IEEE 754 bit patterns of 16, 32 and 64 bits."""

from __future__ import annotations

import math
import struct
from typing import Final

_FLOATS: Final = {16: struct.Struct("<e"), 32: struct.Struct("<f"), 64: struct.Struct("<d")}
_WORDS: Final = {16: struct.Struct("<H"), 32: struct.Struct("<I"), 64: struct.Struct("<Q")}
FRACTION_BITS: Final = {16: 10, 32: 23, 64: 52}


def to_bits(value: float, bits: int) -> int:
    """Rounds to nearest even; what is too large becomes infinity."""
    try:
        packed = _FLOATS[bits].pack(value)
    except OverflowError:
        packed = _FLOATS[bits].pack(math.copysign(math.inf, value))
    pattern: int = _WORDS[bits].unpack(packed)[0]
    return pattern


def from_bits(pattern: int, bits: int) -> float:
    value: float = _FLOATS[bits].unpack(_WORDS[bits].pack(pattern))[0]
    return value


def signed(pattern: int, bits: int) -> int:
    """The two's complement integer that a pattern stands for."""
    return pattern - ((pattern >> (bits - 1)) << bits)


def number_to_bits(number: int | float, base: str, bits: int) -> int:
    """A Python number as an operand of type `base`. A float is a float even in an untyped place."""
    if isinstance(number, int) and base != "float":
        return number & ((1 << bits) - 1)
    return to_bits(float(number), bits)


def round_ratio(numerator: int, denominator: int, bits: int) -> int:
    """The float nearest to an exact ratio, rounded once. The denominator is a power of two."""
    if bits == 64:
        try:
            return to_bits(numerator / denominator, 64)
        except OverflowError:
            return to_bits(math.inf if numerator > 0 else -math.inf, 64)
    # Rounding to odd on the way keeps the second rounding, to a narrower format, correct.
    magnitude = abs(numerator)
    excess = max(magnitude.bit_length() - 53, 0)
    kept = magnitude >> excess
    if kept << excess != magnitude:
        kept |= 1
    value = math.ldexp(float(kept), excess + 1 - denominator.bit_length())
    return to_bits(-value if numerator < 0 else value, bits)
