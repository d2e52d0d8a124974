"""Matches old programs to new ones by name, when the two sides are in different folders."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import product
from pathlib import PureWindowsPath
from typing import Final, NamedTuple

_PROGRAM_OF_FILE: Final = re.compile(r"( #\d+)?( \[.*\])?$")


class _Name(NamedTuple):
    """Each linked file as its folders and name; then a dump's number or a variant."""

    paths: tuple[tuple[str, ...], ...]
    suffix: str

    def below(self, depth: int) -> _Name:
        return _Name(tuple(path[depth:] for path in self.paths), self.suffix)


def match_names(old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """For each new name that has one, its old name.

    Each side drops the leading folders that make most names agree. One file matches any other.
    """
    sides = [{name: _parse(name) for name in side} for side in (old, new)]
    if all(len({name.paths for name in side.values()}) == 1 for side in sides):
        sides = [{text: _Name((), name.suffix) for text, name in side.items()} for side in sides]
    olds, news = (
        [{name.below(depth): text for text, name in side.items()} for depth in _depths(side)]
        for side in sides
    )
    return max(
        (
            {after[key]: before[key] for key in after if key in before}
            for before, after in product(olds, news)
        ),
        key=len,
    )


def program_paths(name: str) -> tuple[list[str], str]:
    """The files in a program's name, and what follows them: a dump's number, or a variant."""
    suffix = _PROGRAM_OF_FILE.search(name)
    assert suffix is not None
    return name[: suffix.start()].split(" + "), suffix[0]


def _parse(text: str) -> _Name:
    paths, suffix = program_paths(text)
    # A Windows path splits at either kind of slash, so reports from any system match.
    return _Name(tuple(PureWindowsPath(path).parts for path in paths), suffix)


def _depths(side: dict[str, _Name]) -> range:
    """How many leading folders may be dropped: from none to all that every file shares."""
    folders = [path[:-1] for name in side.values() for path in name.paths]
    shared = [len(set(level)) == 1 for level in zip(*folders, strict=False)]
    return range([*shared, False].index(False) + 1)
