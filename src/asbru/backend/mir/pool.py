"""The operands that are not registers: constants, uniforms and the hardware's special values.

Mali reads all of them through one port, to its fast-access uniform memory (FAU). Each target limits
how many an instruction may read, and the driver must *push* a uniform there before it can be read.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.contract import PATCHED_SYSVAL
from asbru.backend.mir.ir import (
    CONSTANT,
    HALF,
    HALF_PAIR,
    IGNORED,
    LATE,
    PUSHED_CONSTANT,
    SPECIAL,
    UNIFORM,
    Source,
    Value,
)
from asbru.isa.metadata import Sysval
from asbru.nir.floats import to_bits

ONE: Final = 0x3F800000
ONE_IN_EACH_HALF: Final = 0x3C003C00
SIGN: Final = 0x80000000
ALL_ONES: Final = 0xFFFFFFFF

# Each has two words. A render target's number is added to BLEND_DESCRIPTOR.
SPECIALS: Final = ("lane_id", "atest_datum", *[f"blend_descriptor_{n}" for n in range(8)])
LANE_ID: Final = 0
ATEST_DATUM: Final = 1
BLEND_DESCRIPTOR: Final = 2


class OperandPool:
    """Interns them, so that `is` compares them. The parts of a shader share one.

    Buffers after the program's uniform blocks hold the system values, then a pilot's results.
    """

    def __init__(self, block_count: int) -> None:
        self.system_buffer = max(block_count, 1)
        self.pilot_buffer = self.system_buffer + 1
        self.system_values: list[Sysval] = []
        self.half_pair_count = 0
        self.has_halves = False
        self._system_rows: dict[tuple[str, int, int, bool, int], int] = {}
        self._interned: dict[tuple[int, int, int], Value] = {}
        self.zero = self.integer(0)
        self.negative_zero = self.zero.negated()
        self.ignored = Source(self._intern(IGNORED, 0))

    def _intern(self, kind: int, number: int, buffer: int = 0) -> Value:
        value = self._interned.get((kind, number, buffer))
        if value is None:
            value = Value(kind, number, -1 - len(self._interned))
            value.buffer = buffer
            self._interned[kind, number, buffer] = value
        return value

    def integer(self, number: int) -> Source:
        return Source(self._intern(CONSTANT, number & ALL_ONES))

    def real(self, number: float) -> Source:
        return self.integer(to_bits(number, 32))

    def uniform(self, buffer: int, offset: int) -> Source:
        return Source(self._intern(UNIFORM, offset, buffer))

    def pushed_constant(self, bits: int) -> Source:
        return Source(self._intern(PUSHED_CONSTANT, bits))

    def half(self, buffer: int, offset: int) -> Source:
        self.has_halves = True
        return Source(self._intern(HALF, offset, buffer))

    def word_with(self, half: Value) -> Source:
        """A HALF as a lane of the word that holds it."""
        return self.uniform(half.buffer, half.number & ~3).with_lane(f"h{half.number >> 1 & 1}")

    def special(self, number: int, word: int = 0) -> Source:
        return Source(self._intern(SPECIAL, 2 * number + word))

    def late(self, number: int = -1) -> Source:
        """A constant that still lacks a register's number, or by default a label."""
        return Source(self._intern(LATE, number))

    def half_pair(self, low: Value, high: Value) -> Source:
        swapped = self._interned.get((HALF_PAIR, high.identity, low.identity))
        if swapped is not None and low is not high:
            return Source(swapped, "h10")
        value = self._intern(HALF_PAIR, low.identity, high.identity)
        if value.parts is None:
            value.parts = (low, high)
            self.half_pair_count += 1
        return Source(value)

    def system_offset(self, first: Sysval, count: int = 1) -> int:
        """The byte offset of `count` system values in a row, whose indices go up from `first`."""
        key = (first.name, first.index, first.dimensions, first.array, count)
        if key not in self._system_rows:
            self._system_rows[key] = 16 * len(self.system_values)
            for index in range(first.index, first.index + count):
                self.system_values.append(Sysval(first.name, index, first.dimensions, first.array))
        return self._system_rows[key]

    def system(self, wanted: Sysval, count: int) -> list[Source]:
        """The first words of a system value."""
        offset = self.system_offset(wanted)
        words = [self.uniform(self.system_buffer, offset + 4 * word) for word in range(count)]
        for word in words:
            word.value.is_patched = wanted.name == PATCHED_SYSVAL
        return words

    def can_push(self, value: Value) -> bool:
        """The driver pushes only from the default block and from buffers of its own."""
        return value.buffer == 0 or value.buffer >= self.system_buffer
