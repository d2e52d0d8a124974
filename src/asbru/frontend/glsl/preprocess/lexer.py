"""The lexer.

A token is a string and a *place*: one integer that `SourceMap` turns into a position.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import Final

from asbru.source.diagnostics import Position, SourceFile

_SPACES: Final = " \t\n\r\f\v"
# A match takes the spaces after its token too, so the lengths of the matches add up to places.
_TOKEN: Final = re.compile(
    r"(?:[A-Za-z_]\w*|[(),;]|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*"
    r"|<<=?|>>=?|[-+*/%<>=!&|^]=|\+\+|--|&&|\|\||\^\^|##|\S)\s*",
    re.ASCII,
)
_CONTINUATION: Final = re.compile(r"\\\n(?:\\\n|\S)*")
_COMMENT: Final = re.compile(r"/(?:/[^\n]*|\*(?:.*?\*/|(.*)))", re.DOTALL)
UNCLOSED_COMMENT: Final = "\x01"


def _splice(match: re.Match[str]) -> str:
    text = match.group()
    return text.replace("\\\n", "").ljust(len(text))


def _blank(match: re.Match[str]) -> str:
    first = " " if match.lastindex is None else UNCLOSED_COMMENT
    return first.ljust(match.end() - match.start())


def clean(text: str) -> str:
    """Joins continued lines and blanks comments. Every other token keeps its offset."""
    if "\\\n" in text:
        text = _CONTINUATION.sub(_splice, text)
    return _COMMENT.sub(_blank, text)


def words(text: str) -> list[str]:
    pieces: list[str] = _TOKEN.findall(text)
    return [piece.rstrip(_SPACES) for piece in pieces]


def is_name(token: str) -> bool:
    return token.isidentifier() and token.isascii()


class Tokens:
    __slots__ = ("places", "texts")

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.places: list[int] = []

    def add(self, text: str, place: int) -> None:
        self.texts.append(text)
        self.places.append(place)

    def extend(self, other: Tokens) -> None:
        self.texts.extend(other.texts)
        self.places.extend(other.places)

    def scan(self, text: str, place: int) -> None:
        """Appends the tokens of cleaned text that starts at `place`."""
        code = text.lstrip(_SPACES)
        place += len(text) - len(code)
        pieces: list[str] = _TOKEN.findall(code)
        for piece in pieces:
            self.texts.append(piece.rstrip(_SPACES))
            self.places.append(place)
            place += len(piece)


class _Span:
    __slots__ = ("file", "first_line", "line_starts", "start")

    def __init__(self, file: SourceFile, text: str, first_line: int, start: int) -> None:
        self.file = file
        self.first_line = first_line
        self.start = start
        self.line_starts = [start]
        for line in text.split("\n"):
            start += len(line) + 1
            self.line_starts.append(start)


class SourceMap:
    """Lays the texts of a stage end to end, so that a place names a file as well as an offset."""

    def __init__(self) -> None:
        self._spans: list[_Span] = []
        self._starts: list[int] = []
        self.size = 0

    def add(self, file: SourceFile, text: str, first_line: int) -> int:
        """Returns the place of the text's first character."""
        start = self.size
        self._spans.append(_Span(file, text, first_line, start))
        self._starts.append(start)
        self.size += len(text) + 1
        return start

    def _span(self, place: int) -> _Span:
        if len(self._spans) == 1:
            return self._spans[0]
        return self._spans[bisect_right(self._starts, place) - 1]

    def line_in_text(self, place: int) -> int:
        """The line that GLSL counts, which starts at 1 in each section of a file."""
        return bisect_right(self._span(place).line_starts, place)

    def position(self, place: int) -> Position:
        span = self._span(place)
        line = bisect_right(span.line_starts, place) - 1
        return Position(span.file, span.first_line + line, place - span.line_starts[line] + 1)
