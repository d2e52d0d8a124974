"""Aligned columns and a little colour, without the start-up time of a library."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import Final

from asbru.source.diagnostics import printable

_CODES: Final = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_LONGEST_SOURCE: Final = 140
_STYLE: Final = re.compile(r"\x1b\[\d+m")


def styled(text: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and text else text


def unstyled(text: str) -> str:
    return _STYLE.sub("", text)


def harmless(text: str) -> str:
    """A user's text, with nothing in it that a terminal would obey."""
    return printable(text.expandtabs(4))


def shortened(source: str) -> str:
    """A line of a user's source, harmless and cut off if it is very long."""
    return harmless(source[:_LONGEST_SOURCE]) + "..." * (len(source) > _LONGEST_SOURCE)


def columns(rows: Sequence[Sequence[str]], alignment: str, indent: str = "  ") -> list[str]:
    """`alignment` has a < or a > for each column. Rows may stop short."""
    widths = [
        max((_width(row[column]) for row in rows if column < len(row)), default=0)
        for column in range(len(alignment))
    ]
    lines = []
    for row in rows:
        cells = []
        for cell, width, side in zip(row, widths, alignment, strict=False):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if side == "<" else padding + cell)
        lines.append((indent + "  ".join(cells)).rstrip())
    return lines


def heading(*names: str) -> list[str]:
    return [styled(name, "dim") for name in names]


def _width(cell: str) -> int:
    text = unstyled(cell)
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(unicodedata.combining(each) > 0 for each in text)
