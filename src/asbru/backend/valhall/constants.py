"""Finds a constant among the 32 words that every instruction can read.

An operand's modifiers stretch the table: an integer operand can pick any byte from it, and a float
operand any half, negated or not.

    FMA a, 0.5, b     ->    FMA a, 0x38000000.h1, b
"""

from __future__ import annotations

from functools import cache
from typing import Final

from asbru.backend.mir.ir import Source
from asbru.backend.mir.pool import ALL_ONES, SIGN, OperandPool
from asbru.isa.valhall.fau import CONSTANTS
from asbru.nir.floats import from_bits, to_bits

# What an operand makes of a word and a lane.
WORD: Final = 0  # It has no lanes.
FLOAT: Final = 1  # It converts a half to a 32-bit float.
PAIR: Final = 2  # It swizzles two halves.
HALF_WORD: Final = 3  # It reads one half.
UNSIGNED: Final = 4  # It extends a half or a byte with zeros,
SIGNED: Final = 5  # or with its sign.
BYTE: Final = 6  # It reads one byte.

_HALVES: Final = ("h0", "h1")
_BYTES: Final = ("b0", "b1", "b2", "b3")
_LANES: Final[dict[int, tuple[str, ...]]] = {
    WORD: ("",),
    FLOAT: ("", *_HALVES),
    PAIR: ("", "h10", *_HALVES),
    HALF_WORD: _HALVES,
    UNSIGNED: ("", *_HALVES, *_BYTES),
    SIGNED: ("", *_HALVES, *_BYTES),
    BYTE: _BYTES,
}
_SIGNS: Final = {PAIR: 0x80008000, HALF_WORD: 0x8000}
_HALF_EXPONENT: Final = 0x7C00


class Reading:
    """How one operand of one instruction reads a word."""

    def __init__(self, kind: int, negates: bool) -> None:
        self.kind = kind
        self.negates = negates
        self.sign = _SIGNS.get(kind, SIGN)

    def value_of(self, src: Source) -> int:
        """What the instruction sees of a constant."""
        bits = _through_lane(self.kind, src.value.number, src.lane)
        bits = bits & ~self.sign if src.abs else bits
        return bits ^ self.sign if src.neg else bits

    def in_table(self, value: int, pool: OperandPool) -> Source | None:
        found = _table(self.kind, self.sign if self.negates else 0).get(value)
        return None if found is None else Source(pool.integer(found[0]).value, found[1], found[2])

    def as_half(self, value: int) -> int:
        """The 16 bits that give the value from either half of a register, or -1."""
        if self.kind == WORD or self.kind == BYTE:
            return -1
        half = to_bits(from_bits(value, 32), 16) if self.kind == FLOAT else value & 0xFFFF
        return half if _through_lane(self.kind, half, "h0") == value else -1


PLAIN: Final = Reading(WORD, False)


def _through_lane(kind: int, word: int, lane: str) -> int:
    lane = lane or ("h0" if kind == HALF_WORD else "b0" if kind == BYTE else "")
    if not lane or lane == "h10":
        return (word >> 16 | word << 16) & ALL_ONES if lane else word
    size = 16 if lane[0] == "h" else 8
    part = word >> size * int(lane[1]) & (1 << size) - 1
    if kind == FLOAT:
        return to_bits(from_bits(part, 16), 32)
    if kind == SIGNED and part >> size - 1:
        return part - (1 << size) & ALL_ONES
    return part * 0x10001 if kind == PAIR else part


@cache
def _table(kind: int, sign: int) -> dict[int, tuple[int, str, bool]]:
    """For each value, the plainest word, lane and negation that give it."""
    found: dict[int, tuple[int, str, bool]] = {}
    for lane in _LANES[kind]:
        for flip in (0, sign):
            for word in CONSTANTS:
                half = word >> 16 if lane == "h1" else word
                if not (kind == FLOAT and lane and half & _HALF_EXPONENT == _HALF_EXPONENT):
                    value = _through_lane(kind, word, lane) ^ flip
                    found.setdefault(value, (word, lane, flip != 0))
    return found
