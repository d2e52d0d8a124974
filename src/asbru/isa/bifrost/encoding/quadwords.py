"""The layout of a clause in 128-bit quadwords: its header, tuples and constants as plain bits."""

from __future__ import annotations

from typing import Final

from asbru.isa.bifrost.errors import BifrostError, Rule

MAX_TUPLES: Final = 8
QUADWORD: Final = 16
_FETCH_BYTES: Final = 128

# Each of these is indexed by the number of tuples.
TUPLE_QUADWORDS: Final = (0, 1, 2, 3, 3, 4, 5, 5, 6)
INLINE_CONSTANTS: Final = (0, 0, 0, 1, 0, 1, 1, 0, 1)
_POSITIONS: Final[tuple[tuple[int, ...], ...]] = (
    (),
    (0,),
    (1,),
    (3,),
    (2, 5),
    (4, 8),
    (7, 11, 14),
    (6, 10, 13),
    (9, 12),
)

_LAST: Final = 0x40  # in a tag: the clause ends here
_MASK_30: Final = (1 << 30) - 1
_MASK_45: Final = (1 << 45) - 1
_MASK_60: Final = (1 << 60) - 1
_MASK_75: Final = (1 << 75) - 1


class ClauseBits:
    """`constants` are 64 bits with the low four clear: the inline one if any, then pairs.

    `inline_mode` is the M field, which clauses of three and six tuples have for their inline one.
    """

    __slots__ = ("constants", "header", "inline_mode", "tuples")

    def __init__(
        self, header: int, tuples: list[int], constants: list[int], inline_mode: int = 0
    ) -> None:
        self.header = header
        self.tuples = tuples
        self.constants = constants
        self.inline_mode = inline_mode


def has_inline_mode(tuple_count: int) -> bool:
    return tuple_count in (3, 6)


def clause_size(tuple_count: int, constant_count: int) -> int:
    """In bytes."""
    outside = max(0, constant_count - INLINE_CONSTANTS[tuple_count])
    return QUADWORD * (TUPLE_QUADWORDS[tuple_count] + (outside + 1) // 2)


def _quadword(tag: int, first: int, rest: int) -> int:
    return tag | (first & _MASK_75) << 8 | rest << 83


def _triple(bits: ClauseBits, first: int, last: int) -> list[int]:
    """The quadwords of tuples `first` onwards, up to the next tuple that starts a quadword.

    Tuples 1-3 and 4-6 are laid out alike: the second of the three is split over two quadwords.
    """
    tuples = bits.tuples
    early = first == 1
    remaining = len(tuples) - first
    split = tuples[first + 1]
    split_top = split >> 75
    split_rest = split >> 45 & _MASK_30
    words = [
        _quadword((0x20 if early else 0x60) | tuples[first] >> 75, tuples[first], split & _MASK_45)
    ]
    if remaining == 2:
        constant = bits.constants[0] >> 4 | bits.inline_mode << 60
        words.append(_quadword(last | (4 if early else 6), constant, split_rest | split_top << 42))
        return words
    third = tuples[first + 2]
    if remaining == 4:
        fourth = tuples[first + 3]
        inline = bits.constants[0] >> 4
        tag = (0x80 if early else 0xC0) | third >> 75 << 3 | split_top
        words.append(_quadword(tag, third, split_rest | (inline & 0x7FFF) << 30))
        tag = last | (0x10 if early else 0x18) | fourth >> 75
        words.append(_quadword(tag, fourth, inline >> 15))
    else:
        tag = 1 if remaining > 4 else last | (5 if early else 7)
        words.append(_quadword(tag, third, split_rest | third >> 75 << 39 | split_top << 42))
    return words


def padding_after(last_clause_size: int) -> int:
    """The hardware fetches 128 bytes from the start of every clause, so they must exist."""
    return _FETCH_BYTES - last_clause_size


def pack_clause(bits: ClauseBits) -> bytes:
    tuples = bits.tuples
    count = len(tuples)
    inline = INLINE_CONSTANTS[count]
    pairs, odd = divmod(len(bits.constants) - inline, 2)
    if odd or not 0 <= pairs <= len(_POSITIONS[count]):
        raise BifrostError(
            f"{count} tuples cannot have {len(bits.constants)} stored constants",
            Rule.CONSTANT_SPACE,
        )
    last = 0 if pairs else _LAST
    tag = (last | 0x08 if count == 1 else 0x28) | tuples[0] >> 75
    words = [_quadword(tag, tuples[0], bits.header)]
    if count == 2:
        words.append(_quadword(last | 3, tuples[1], tuples[1] >> 75 << 42))
    if count > 2:
        words += _triple(bits, 1, last)
    if count > 5:
        words += _triple(bits, 4, last)
    for pair in range(pairs):
        tag = 0x30 | _POSITIONS[count][pair] | (_LAST if pair == pairs - 1 else 0)
        first = bits.constants[inline + 2 * pair] >> 4
        second = bits.constants[inline + 2 * pair + 1] >> 4
        words.append(tag | first << 8 | second << 68)
    return b"".join([word.to_bytes(QUADWORD, "little") for word in words])


def unpack_clause(code: bytes, offset: int) -> ClauseBits:
    """The clause at a byte offset. Every bit of it is checked, so it packs to the same bytes."""
    bits = ClauseBits(0, [], [])
    position = offset
    ended = False
    while not ended:
        if position + QUADWORD > len(code) or position - offset >= _FETCH_BYTES:
            raise BifrostError("the clause has no last quadword")
        ended = _read_quadword(int.from_bytes(code[position : position + QUADWORD], "little"), bits)
        position += QUADWORD
    count = len(bits.tuples)
    if (
        not 1 <= count <= MAX_TUPLES
        or len(bits.constants) < INLINE_CONSTANTS[count]
        or pack_clause(bits) != code[offset:position]
    ):
        raise BifrostError("the quadwords do not form a clause")
    return bits


def _read_quadword(word: int, bits: ClauseBits) -> bool:
    """Add what one quadword holds to `bits`; True if it ends the clause."""
    tag = word & 0xFF
    first = word >> 8 & _MASK_75
    rest = word >> 83
    kind = tag >> 3 & 7
    tuples = bits.tuples
    ends = bool(tag & _LAST)
    if not tuples:
        if tag & 0x80 or kind not in (1, 5):
            raise BifrostError(f"a clause cannot start with the tag {tag:#04x}")
        bits.header = rest
        tuples.append(first | (tag & 7) << 75)
    elif tag & 0x80:
        tuples[-1] |= (rest & _MASK_30) << 45 | (tag & 7) << 75
        tuples.append(first | kind << 75)
        bits.constants.append(rest >> 30 << 4)
        return False
    elif kind >= 6:
        bits.constants += [(word >> 8 & _MASK_60) << 4, word >> 68 << 4]
    elif kind == 4:
        tuples += [first | (tag & 7) << 75, rest]
        return False
    elif kind in (2, 3) and bits.constants:
        tuples.append(first | (tag & 7) << 75)
        bits.constants[0] |= rest << 19
    elif kind != 0 or tag & 7 in (0, 2):
        raise BifrostError(f"the tag {tag:#04x} is out of place")
    elif tag & 7 == 3:
        tuples.append(first | rest >> 42 << 75)
    else:
        tuples[-1] |= (rest & _MASK_30) << 45 | rest >> 42 << 75
        if tag & 1:
            tuples.append(first | (rest >> 39 & 7) << 75)
        else:
            bits.constants.append((first & _MASK_60) << 4)
            bits.inline_mode = first >> 60 & 0xFF
    return ends
