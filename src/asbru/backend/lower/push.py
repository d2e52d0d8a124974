"""The push list: the uniform words that the driver copies to the FAU, in order.

An instruction (on Bifrost, a tuple) can read only one aligned pair of pushed words. The list may
hold a word twice, so while it has room any two words can be made to meet. It is built a pair at a
time.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.mir.ir import CONSTANT, HALF_PAIR, LATE, PUSHED_CONSTANT, SPECIAL, UNIFORM, Value
from asbru.isa.abi import PUSH_WORDS

IMPOSSIBLE: Final = PUSH_WORDS + 1


def is_pushed(word: Value) -> bool:
    return word.kind == UNIFORM or word.kind == HALF_PAIR or word.kind == PUSHED_CONSTANT


def pair_key(first: Value, second: Value) -> int:
    low, high = -first.identity, -second.identity
    return low << 28 | high if low < high else high << 28 | low


class PushList:
    """Never changed once made, so that the states of a search can share one."""

    def __init__(
        self,
        pairs: dict[int, tuple[Value, Value]],
        unpaired: dict[Value, None],
        constants: bool = False,
    ) -> None:
        self.constants = constants  # Whether it may hold any.
        self.pairs = pairs
        self.unpaired = unpaired
        self.room = PUSH_WORDS - 2 * len(pairs) - len(unpaired)

    def price(self, first: Value, second: Value) -> int:
        """How many more words it takes for a tuple to read both: -1 if they can meet already."""
        if first.kind == SPECIAL or second.kind == SPECIAL:
            is_whole = first.kind == second.kind and first.number >> 1 == second.number >> 1
            return -1 if is_whole else IMPOSSIBLE
        if not (is_pushed(first) or is_pushed(second)):
            return -1
        if first.kind == LATE or second.kind == LATE:
            return IMPOSSIBLE
        if not self.constants and (first.kind == CONSTANT or second.kind == CONSTANT):
            return IMPOSSIBLE
        if pair_key(first, second) in self.pairs:
            return -1
        first_is_free, second_is_free = first in self.unpaired, second in self.unpaired
        if (first.is_patched and not first_is_free) or (second.is_patched and not second_is_free):
            return IMPOSSIBLE
        return 2 - int(first_is_free) - int(second_is_free)

    def holds(self, word: Value) -> bool:
        return word in self.unpaired or any(word in pair for pair in self.pairs.values())

    def with_word(self, word: Value) -> PushList:
        if self.holds(word):
            return self
        return PushList(self.pairs, self.unpaired | {word: None}, self.constants)

    def with_pair(self, first: Value, second: Value) -> PushList:
        if self.price(first, second) < 0:
            return self
        pairs, unpaired = dict(self.pairs), dict(self.unpaired)
        pairs[pair_key(first, second)] = (first, second)
        unpaired.pop(first, None)
        unpaired.pop(second, None)
        return PushList(pairs, unpaired, self.constants)


class PushLayout:
    """The finished list, and where in it a tuple finds its words."""

    def __init__(self, push: PushList) -> None:
        self.words = [word for pair in push.pairs.values() for word in pair] + list(push.unpaired)
        self._pairs = {key: 2 * index for index, key in enumerate(push.pairs)}
        self._singles = {word: index for index, word in enumerate(self.words)}

    def indices(self, words: list[Value]) -> dict[Value, int]:
        """Empty if the words are all embedded constants or special values."""
        if not any(is_pushed(word) for word in words):
            return {}
        if len(words) == 1:
            return {words[0]: self._singles[words[0]]}
        assert all(word.kind == CONSTANT or is_pushed(word) for word in words)
        first = self._pairs[pair_key(words[0], words[1])]
        return {self.words[first]: first, self.words[first + 1]: first + 1}
