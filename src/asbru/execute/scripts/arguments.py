"""The words of one line of a script."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from typing import Final, TypeVar

import numpy as np

from asbru.execute.errors import Unsupported
from asbru.source.diagnostics import Position, SourceError, SourceFile

_Choice = TypeVar("_Choice")
_WORD: Final = re.compile(r"[^\s,();]+")
_COMMENT: Final = re.compile(r"#|//|/\*")


class Arguments:
    """A reader of a command's arguments. Brackets, commas and semicolons only separate them."""

    __slots__ = ("_file", "_line", "_next", "text", "words")

    def __init__(self, text: str, file: SourceFile, line: int) -> None:
        self.text = _COMMENT.split(text, maxsplit=1)[0].rstrip()
        self.words: list[str] = _WORD.findall(self.text)
        self._file, self._line, self._next = file, line, 0

    def position(self, word: int = 0) -> Position:
        starts = [found.start() for found in _WORD.finditer(self.text)]
        column = starts[word] if word < len(starts) else len(self.text)
        return Position(self._file, self._line, column + 1)

    def seek(self, word: int) -> None:
        self._next = word

    def peek(self) -> str:
        """The next word; empty at the end."""
        return self.words[self._next] if self._next < len(self.words) else ""

    def word(self, what: str = "a name") -> str:
        word = self.peek()
        if not word:
            raise SourceError(f"expected {what}", self.position(self._next))
        self._next += 1
        return word

    def choice(self, choices: Mapping[str, _Choice]) -> _Choice:
        """A keyword; one that we do not know skips the test."""
        word = self.word("one of " + ", ".join(choices))
        if word not in choices:
            raise Unsupported(" ".join(self.words[: self._next]))
        return choices[word]

    def real(self) -> float:
        """As in piglit, a hexadecimal integer gives the bits of a float."""
        word = self.word("a number")
        try:
            if word[:2] == "0x":
                return float(struct.unpack("<f", struct.pack("<I", int(word, 16)))[0])
            return float(word if word.endswith("inf") else word.removesuffix("f"))
        except (ValueError, struct.error):
            raise self.error(f"expected a number, not '{word}'") from None

    def integer(self, lowest: int = -(1 << 31), highest: int = (1 << 32) - 1) -> int:
        word = self.word("an integer")
        try:
            value = int(word, 16) if "x" in word else int(float(word.rstrip("u")))
        except (ValueError, OverflowError):
            raise self.error(f"expected an integer, not '{word}'") from None
        if not lowest <= value <= highest:
            raise self.error(f"expected an integer from {lowest} to {highest}")
        return value

    def natural(self) -> int:
        return self.integer(0)

    def reals(self, count: int) -> list[float]:
        return [self.real() for _ in range(count)]

    def naturals(self, count: int) -> list[int]:
        return [self.natural() for _ in range(count)]

    def typed(self, base: str, count: int) -> np.ndarray:
        """Numbers of a GLSL scalar type."""
        if base == "float":
            return np.array(self.reals(count), np.float32)
        numbers = np.array([self.integer() for _ in range(count)], np.int64)
        return numbers.astype(np.int32 if base == "int" else np.uint32)

    def remaining(self) -> int:
        return len(self.words) - self._next

    def error(self, message: str) -> SourceError:
        """An error at the word that was read last."""
        return SourceError(message, self.position(max(self._next - 1, 0)))
