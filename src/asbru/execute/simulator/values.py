"""The value of one register in every thread of a batch, with its taint: where it is undefined.

An array has one element for each thread, or just one if all threads agree. Arrays are never
changed in place, so values share them freely.
"""

from __future__ import annotations

from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Causes: TypeAlias = NDArray[np.uint32] | None
"""For each thread, 0 if a value is defined, else the number of the reason; None if all are 0."""

_HALF_VALUES: Final = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
_DEFINED: Final = np.zeros(1, np.uint32)


class Taint(NamedTuple):
    """Why each half of a word is undefined."""

    low: Causes
    high: Causes


def either(first: Causes, second: Causes) -> Causes:
    if first is None or first is second:
        return second
    return first if second is None else np.maximum(first, second)


def make_taint(low: Causes, high: Causes) -> Taint | None:
    return None if low is None and high is None else Taint(low, high)


def choose_causes(condition: Mask, if_true: Causes, if_false: Causes) -> Causes:
    if if_true is if_false:
        return if_true
    causes = np.where(
        condition,
        _DEFINED if if_true is None else if_true,
        _DEFINED if if_false is None else if_false,
    )
    return causes if causes.any() else None


class Half:
    """Sixteen bits, held as an integer, as the float32 of equal value, or both.

    NumPy's float16 arithmetic is slow, so a chain of 16-bit operations stays in float32.
    """

    __slots__ = ("_bits", "_value")

    def __init__(self, bits: Array | None = None, value: Array | None = None) -> None:
        self._bits = bits
        self._value = value

    def bits(self) -> Array:
        if self._bits is None:
            self._bits = self.value().astype(np.float16).view(np.uint16)
        return self._bits

    def value(self) -> Array:
        if self._value is None:
            self._value = _HALF_VALUES.take(self.bits())
        return self._value

    def where(self, condition: Mask, otherwise: Half) -> Half:
        if self is otherwise:
            return self
        if condition.size == 1:
            return self if condition[0] else otherwise
        if self._bits is None and otherwise._bits is None:
            return Half(value=np.where(condition, self.value(), otherwise.value()))
        return Half(np.where(condition, self.bits(), otherwise.bits()))


class Word:
    """Thirty-two bits, held as a uint32, as two halves, or both."""

    __slots__ = ("_bits", "_halves", "taint")

    def __init__(
        self,
        bits: Array | None = None,
        halves: tuple[Half, Half] | None = None,
        taint: Taint | None = None,
    ) -> None:
        self._bits = bits
        self._halves = halves
        self.taint = taint

    def bits(self) -> Array:
        if self._bits is None:
            low, high = self.halves()
            self._bits = high.bits().astype(np.uint32) << 16 | low.bits()
        return self._bits

    def value(self) -> Array:
        return self.bits().view(np.float32)

    def halves(self) -> tuple[Half, Half]:
        if self._halves is None:
            bits = self.bits()
            low = Half(bits.astype(np.uint16))
            replicated = bits.size == 1 and bits.item() >> 16 == bits.item() & 0xFFFF
            self._halves = low, low if replicated else Half((bits >> 16).astype(np.uint16))
        return self._halves

    def causes(self) -> Causes:
        """Why any part of the word is undefined."""
        return None if self.taint is None else either(*self.taint)

    def half_causes(self, half: int) -> Causes:
        return None if self.taint is None else self.taint[half]

    def tainted(self, causes: Causes) -> Word:
        """The same bits, also undefined wherever `causes` says."""
        if causes is None:
            return self
        low, high = self.taint or (None, None)
        return Word(self._bits, self._halves, Taint(either(low, causes), either(high, causes)))

    def where(self, condition: Mask, otherwise: Word) -> Word:
        """This word in the threads where `condition` holds, `otherwise` in the rest."""
        if self is otherwise:
            return self
        if condition.size == 1:
            return self if condition[0] else otherwise
        taint = self.taint
        if taint is not otherwise.taint:
            ours, theirs = taint or (None, None), otherwise.taint or (None, None)
            low = high = choose_causes(condition, ours[0], theirs[0])
            if ours[0] is not ours[1] or theirs[0] is not theirs[1]:
                high = choose_causes(condition, ours[1], theirs[1])
            taint = make_taint(low, high)
        if self._bits is None and otherwise._bits is None:
            (a, b), (c, d) = self.halves(), otherwise.halves()
            return Word(None, (a.where(condition, c), b.where(condition, d)), taint)
        return Word(np.where(condition, self.bits(), otherwise.bits()), None, taint)


def constant(bits: int) -> Word:
    return Word(np.array([bits], np.uint32))


def undefined(cause: int) -> Word:
    causes = np.array([cause], np.uint32)
    return Word(_DEFINED, None, Taint(causes, causes))


def causes_of(*words: Word) -> Causes:
    causes: Causes = None
    for word in words:
        if word.taint is not None:
            causes = either(causes, word.causes())
    return causes


ZERO: Final = constant(0)
