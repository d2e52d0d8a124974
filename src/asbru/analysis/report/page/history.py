"""The NIR of one shader through every pass, as one list of rows.

Each row records the pass that added it and the one that removed it, so the page can show any
pass as a diff, and a row that dozens of passes leave alone is stored once. A value keeps its
number for as long as it lives.
"""

from __future__ import annotations

import bisect
import json
import re
from collections import Counter
from typing import Final

from msgspec import Struct

from asbru.analysis.report.page.places import Places
from asbru.nir.ir import Shader
from asbru.nir.text.printer import Numbering, Printer

_POSITION: Final = re.compile(r' at ("(?:[^"\\]|\\.)*"):(\d+):\d+(?=( \{)?$)')

# A line's text, that of the line which a closing brace belongs to, and which repeat of those it is.
_Key = tuple[str, str, int]


class Row(Struct, array_like=True):
    """`added` and `removed` are indices of passes; `removed` is 0 if the row stays."""

    place: int
    text: str
    added: int
    removed: int = 0


class History:
    def __init__(self, places: Places) -> None:
        self.passes: list[str] = []
        self.rows: list[Row] = []
        self._places = places
        self._numbering = Numbering()
        self._text = ""
        self._live: dict[_Key, int] = {}  # where each line of `_text` is in `rows`

    def record(self, name: str, shader: Shader) -> None:
        text = Printer(shader, True, self._numbering).text()
        if text != self._text:
            self._merge(_keys(text.splitlines()), len(self.passes))
        self._text = text
        self.passes.append(name)

    def _merge(self, keys: list[_Key], now: int) -> None:
        kept = _longest_increasing([self._live[key] for key in keys if key in self._live])
        for index in set(self._live.values()) - set(kept):
            self.rows[index].removed = now
        ends = iter([*kept, len(self.rows)])
        rows: list[Row] = []
        live: dict[_Key, int] = {}
        # Old rows that are not kept go before the new rows that take their place.
        next_kept = next(ends)
        rows += self.rows[:next_kept]
        for key in keys:
            live[key] = len(rows)
            if self._live.get(key) == next_kept:
                start, next_kept = next_kept, next(ends)
                rows += self.rows[start:next_kept]
            else:
                rows.append(self._row(key[0], now))
        self.rows, self._live = rows, live

    def _row(self, line: str, now: int) -> Row:
        found = _POSITION.search(line)
        if found is None:
            return Row(0, line, now)
        place = self._places.number(json.loads(found[1]), int(found[2]))
        return Row(place, line[: found.start()] + line[found.end() :], now)


def _keys(lines: list[str]) -> list[_Key]:
    keys: list[_Key] = []
    seen = Counter[tuple[str, str]]()
    opened: dict[int, str] = {}
    for line in lines:
        code = line.lstrip()
        indent = len(line) - len(code)
        opener = opened.get(indent, "") if code.startswith("}") else ""
        if code.endswith("{") and not opener:
            opened[indent] = line
        seen[line, opener] += 1
        keys.append((line, opener, seen[line, opener]))
    return keys


def _longest_increasing(numbers: list[int]) -> list[int]:
    """By patience sorting, which unlike difflib takes O(n log n) steps."""
    tails: list[int] = []
    before: dict[int, int] = {}
    for number in numbers:
        length = bisect.bisect_left(tails, number)
        tails[length : length + 1] = [number]
        before[number] = tails[length - 1] if length else -1
    found = tails[-1:]
    while found and before[found[-1]] >= 0:
        found.append(before[found[-1]])
    return found[::-1]
