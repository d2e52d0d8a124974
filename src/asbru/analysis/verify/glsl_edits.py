"""Edits that shrink GLSL text, for `reduce`, from the largest to the finest.

Most do not compile.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

Edit = tuple[int, int, str]
"""Replace the text from a start to an end."""

_COMMENT: Final = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_NAME_BEFORE: Final = re.compile(r"\w*$")
_SWIZZLE: Final = re.compile(r"\.[xyzwrgba]{1,4}\b")
_OPERATOR: Final = re.compile(r"<<|>>|&&|\|\||\^\^|[<>=!]=|[-+*/%&|^<>?:,]")
_ASSIGNED: Final = re.compile(r"(?:\breturn\b|(?<![<>=!])=(?!=))([^;{}\n]+);")


def tidy(text: str) -> str:
    """The text without comments and blank lines."""
    lines = (line.rstrip() for line in _COMMENT.sub(" ", text).split("\n"))
    return "".join(f"{line}\n" for line in lines if line)


def _pairs(text: str, opening: str, closing: str) -> list[tuple[int, int]]:
    """The positions of matching brackets, outermost first."""
    pairs, open_at = [], []
    for bracket in re.finditer(f"[\\{opening}\\{closing}]", text):
        if bracket[0] == opening:
            open_at.append(bracket.start())
        elif open_at:
            pairs.append((open_at.pop(), bracket.start()))
    return sorted(pairs)


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _drop_blocks(text: str) -> list[Edit]:
    """Drops a function or statement with its body; the body alone; or all but the body."""
    edits = []
    for start, end in _pairs(text, "{", "}"):
        head, tail = _line_start(text, start), text.find("\n", end) + 1
        if head and not text[head:start].strip():
            head = _line_start(text, head - 1)
        body = text[start + 1 : end]
        edits += [(head, tail, ""), (start + 1, end, ""), (head, tail, body.strip("\n ") + "\n")]
    return edits


def _drop_lines(text: str) -> list[Edit]:
    """Drops runs of lines, from the end, so that uses go before their declarations."""
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    edits, length = [], len(starts) // 4
    while length := length // 2 or (0 if length == 1 else 1):
        for end in range(len(starts) - 1, 0, -length):
            piece = text[starts[max(end - length, 0)] : starts[end]]
            if piece.count("{") == piece.count("}"):
                edits.append((starts[end] - len(piece), starts[end], ""))
    return edits


def _operands(expression: str) -> list[str]:
    """The pieces between the operators and commas that no bracket encloses."""
    pieces, start = [], 0
    for operator in _OPERATOR.finditer(expression):
        piece = expression[start : operator.start()]
        if piece.count("(") + piece.count("[") == piece.count(")") + piece.count("]"):
            pieces.append(piece)
            start = operator.end()
    return [piece.strip() for piece in (*pieces, expression[start:]) if piece.strip()]


def _hoist_operands(text: str) -> list[Edit]:
    """A call or a bracketed expression becomes one of its operands."""
    edits = []
    for found in _ASSIGNED.finditer(text):
        edits += [(*found.span(1), f" {piece}") for piece in _operands(found[1])]
    for start, end in _pairs(text, "(", ")"):
        name = _NAME_BEFORE.search(text, _line_start(text, start), start)
        first = name.start() if name else start
        edits += [(first, end + 1, piece) for piece in _operands(text[start + 1 : end])]
        if first < start:
            edits.append((start + 1, end, "1"))
    return edits


def _drop_words(text: str) -> list[Edit]:
    words = re.finditer(r"\b(?:mediump|lowp|highp|const|flat) ", text)
    return [(*found.span(), "") for found in (*words, *_SWIZZLE.finditer(text))]


STRATEGIES: Final[tuple[Callable[[str], list[Edit]], ...]] = (
    _drop_blocks,
    _drop_lines,
    _hoist_operands,
    _drop_words,
)
