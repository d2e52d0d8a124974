"""Embedded constants: sharing them between tuples, and their PC-relative modes.

A stored constant lacks its low four bits, which come from the FAU index of the tuple that reads
it. So its low word serves sixteen values, and its high word one.
"""

from __future__ import annotations

from typing import Final

from asbru.isa.bifrost.encoding.quadwords import INLINE_CONSTANTS, MAX_TUPLES, has_inline_mode
from asbru.isa.bifrost.errors import BifrostError, Rule

PLAIN: Final = 0
PC_64: Final = 1  # the whole constant is relative to the clause's address
PC_HIGH: Final = 2  # only the high word is
PC_BOTH: Final = 3  # each word is, separately

FAU_CONSTANT_SLOTS: Final = (0x40, 0x50, 0x60, 0x70, 0x20, 0x30)

# By tuple count. Six tuples could hold a sixth constant, but Arm's compiler never uses it.
MAX_CONSTANTS: Final = (0, 2, 2, 3, 4, 5, 5, 6, 5)

FREE: Final = -1
TARGET: Final = -2  # a high word that holds the branch offset

_PC_HIGH_MODE: Final = 4
_OFFSET_MASK: Final = (1 << 28) - 1
_MODES: Final = {
    1: (PC_64, PLAIN),
    2: (PC_64, PC_64),
    4: (PC_HIGH, PLAIN),
    5: (PC_HIGH, PC_HIGH),
    6: (PC_64, PLAIN),
}


class Shared:
    """A 64-bit constant that tuples share. A word that none has claimed yet is FREE."""

    __slots__ = ("high", "low", "serves_several", "slot")

    def __init__(self, low: int, high: int) -> None:
        self.low = low
        self.high = high
        self.serves_several = False  # `low` also stands for words with other low bits
        self.slot = 0

    def serves_low(self, word: int) -> bool:
        return self.low >> 4 == word >> 4

    def bits(self) -> int:
        return max(self.high, 0) << 32 | max(self.low, 0) & ~15


def sign_extend(value: int, width: int) -> int:
    sign = 1 << width - 1
    return (value & sign - 1) - (value & sign)


def constants_fit(per_tuple_constants: list[tuple[int, ...]], ends_in_branch: bool) -> bool:
    """Whether a clause has room for its constants, exactly as the packer decides it.

    Give, for each tuple in order, the distinct 32-bit words that it reads through the FAU, in
    any order. A zero counts unless it is the FMA unit's free one. `ends_in_branch` says that the
    last tuple also reads a label other than END.
    """
    count = len(per_tuple_constants)
    if not 1 <= count <= MAX_TUPLES or (ends_in_branch and len(per_tuple_constants[-1]) > 1):
        return False
    readers = int(ends_in_branch)
    for words in per_tuple_constants:
        if len(words) > 2:
            return False
        if words:
            readers += 1
    if readers <= MAX_CONSTANTS[count]:
        return True
    return len(share_constants(per_tuple_constants, ends_in_branch)[0]) <= MAX_CONSTANTS[count]


def share_constants(
    per_tuple_constants: list[tuple[int, ...]], ends_in_branch: bool
) -> tuple[list[Shared], list[Shared | None]]:
    """The constants to store, and the one that each tuple reads. A lone zero needs none."""
    pool: list[Shared] = []
    chosen: list[Shared | None] = [None] * len(per_tuple_constants)
    if ends_in_branch:
        words = per_tuple_constants[-1]
        pool.append(Shared(words[0] if words else FREE, TARGET))
        chosen[-1] = pool[0]
    for index, words in enumerate(per_tuple_constants):
        if len(words) == 2:
            chosen[index] = _place_pair(pool, min(words[0], words[1]), max(words[0], words[1]))
    for index, words in enumerate(per_tuple_constants):
        if len(words) == 1 and words[0] != 0 and chosen[index] is None:
            chosen[index] = _place_word(pool, words[0])
    return pool, chosen


def _place_pair(pool: list[Shared], low: int, high: int) -> Shared:
    for shared in pool:
        if (shared.serves_low(low) and shared.high == high) or (
            shared.serves_low(high) and shared.high == low
        ):
            return shared
    pool.append(Shared(low, high))
    return pool[-1]


def _place_word(pool: list[Shared], word: int) -> Shared:
    for shared in pool:
        if shared.high == word:
            return shared
        if shared.serves_low(word):
            shared.serves_several |= shared.low != word
            return shared
    for shared in pool:
        if shared.low == FREE:
            shared.low = word
            return shared
        if shared.high == FREE:
            shared.high = word
            return shared
    pool.append(Shared(word, FREE))
    return pool[-1]


def arrange_constants(pool: list[Shared], tuple_count: int) -> list[Shared]:
    """Put the pool in stored order, with fillers, so that each constant gets its mode.

    A pair's mode is the difference of its top four bits. A branch offset has those bits to
    spare; two plain constants are exchanged if their difference would name a mode.
    """
    if len(pool) > MAX_CONSTANTS[tuple_count]:
        limit = MAX_CONSTANTS[tuple_count]
        raise BifrostError(
            f"{len(pool)} constants, but {tuple_count} tuples can hold {limit}", Rule.CONSTANT_SPACE
        )
    for shared in pool:
        # Mesa keeps a lone word high. Doing the same spares its code an annotation in listings.
        if shared.high == FREE and not shared.serves_several:
            shared.low, shared.high = FREE, shared.low
    stored = list(pool)
    inline = INLINE_CONSTANTS[tuple_count]
    if inline and (not stored or (stored[0].high == TARGET and not has_inline_mode(tuple_count))):
        stored.insert(0, stored.pop() if len(stored) > 1 else Shared(FREE, FREE))
    if (len(stored) - inline) % 2:
        stored.append(Shared(FREE, FREE))
    for index in range(inline, len(stored), 2):
        first, second = stored[index], stored[index + 1]
        if first.high != TARGET and 0 < (first.bits() >> 60) - (second.bits() >> 60) & 15 < 8:
            if second.high == FREE:
                second.high = first.high & 0xF0000000
            else:
                stored[index], stored[index + 1] = second, first
    for slot, shared in enumerate(stored):
        shared.slot = slot
    return stored


def store_constants(stored: list[Shared], tuple_count: int, offset: int) -> tuple[list[int], int]:
    """The bits of arranged constants, given the branch's byte offset, and the inline M field."""
    constants = [shared.bits() for shared in stored]
    inline_mode = 0
    for index, shared in enumerate(stored):
        if shared.high == TARGET:
            constants[index] = with_branch_offset(constants[index], offset)
            if index < INLINE_CONSTANTS[tuple_count]:
                inline_mode = _PC_HIGH_MODE
            else:
                constants[index] |= ((constants[index + 1] >> 60) + _PC_HIGH_MODE & 15) << 60
    return constants, inline_mode


def with_branch_offset(constant: int, offset: int) -> int:
    return constant & ~(_OFFSET_MASK << 32) | (offset & _OFFSET_MASK) << 32


def constant_modes(tuple_count: int, constants: list[int], inline_mode: int) -> list[int]:
    modes: list[int] = []
    inline = INLINE_CONSTANTS[tuple_count]
    if inline:
        modes.append(_pair_modes(inline_mode & 15, inline_mode >> 4)[0])
    for index in range(inline, len(constants) - 1, 2):
        first, second = constants[index], constants[index + 1]
        modes += _pair_modes(
            (first >> 60) - (second >> 60) & 15, (first >> 28) - (second >> 28) & 15
        )
    return modes


def _pair_modes(primary: int, secondary: int) -> tuple[int, int]:
    if primary == 3 or (primary == 7 and secondary > 3):
        raise BifrostError("the constants have an invalid mode", Rule.CONSTANT_MODE)
    if primary == 7:
        return PC_BOTH, (PLAIN, PC_HIGH, PC_BOTH, PC_HIGH)[secondary]
    return _MODES.get(primary, (PLAIN, PLAIN))
