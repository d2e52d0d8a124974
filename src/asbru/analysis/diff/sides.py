"""One side of a comparison, and which of the other side's programs each of its own is."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PureWindowsPath
from typing import Final

from asbru.analysis.diff.matching import match_names, program_paths
from asbru.analysis.report.model import Report
from asbru.driver.inputs import Input
from asbru.isa.binary import Program

_LEAST_SIMILARITY: Final = 0.5  # as for git


@dataclass
class Side:
    """All but `reports` go by program, and are empty for a stored report."""

    reports: list[Report]
    inputs: dict[str, Input] = field(default_factory=dict)
    texts: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    binaries: dict[str, Program] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.by_name = {report.file: report for report in self.reports}
        paths = [PureWindowsPath(path) for name in self.by_name for path in program_paths(name)[0]]
        folders = [path.parts[:-1] for path in paths if path.anchor]
        is_shared = [len(set(level)) == 1 for level in zip(*folders, strict=False)]
        self._depth = max([*is_shared, False].index(False) - 1, 1)

    def relative(self, name: str) -> str:
        """A path from the current folder if it is below that, or else from the side's own."""
        paths, suffix = program_paths(name)

        def shortened(path: str) -> str:
            if PurePath(path).is_relative_to(Path.cwd()):
                return PurePath(path).relative_to(Path.cwd()).as_posix()
            parsed = PureWindowsPath(path)
            if parsed.anchor:
                return "/".join(parsed.parts[self._depth :] or [parsed.name])
            return PurePath(path).as_posix()

        return " + ".join(map(shortened, paths)) + suffix


def pair_programs(old: Side, new: Side, same_names: bool) -> tuple[dict[str, str], list[str]]:
    """The old name of each new program that has one, and which of them were renamed."""
    names = {name: name for name in new.by_name if name in old.by_name}
    if old.by_name and not same_names:
        names = match_names(old.by_name, new.by_name)
    taken = set(names.values())
    befores = {name: _lines(old, name) for name in old.by_name if name not in taken}
    afters = {name: _lines(new, name) for name in new.by_name if name not in names}
    scored = [
        (
            _similarity(old.by_name[before], new.by_name[after], befores[before], afters[after]),
            before,
            after,
        )
        for before in befores
        for after in afters
    ]
    renamed = []
    for score, before, after in sorted(scored, key=lambda each: -each[0]):
        if score >= _LEAST_SIMILARITY and before not in taken and after not in names:
            names[after] = before
            taken.add(before)
            renamed.append(after)
    return names, renamed


def _lines(side: Side, name: str) -> Counter[str]:
    """Those of the program's own files: a shared include would make all programs alike."""
    texts = side.texts.get(name, {})
    lines = (line.strip() for path in program_paths(name)[0] for line in texts.get(path, []))
    return Counter(line for line in lines if len(line) > 1)


def _similarity(old: Report, new: Report, before: Counter[str], after: Counter[str]) -> float:
    """By their text; with none, a program must have kept its figures or its file's name."""
    (old_paths, old_suffix), (new_paths, new_suffix) = (
        program_paths(old.file),
        program_paths(new.file),
    )
    if old_suffix != new_suffix or [x.stage for x in old.shaders] != [x.stage for x in new.shaders]:
        return 0
    is_moved = PureWindowsPath(old_paths[0]).name == PureWindowsPath(new_paths[0]).name
    if before and after:
        return (before & after).total() / max(before.total(), after.total()) + is_moved
    figures = [
        [
            (part.cost.total, part.cost.instructions)
            for shader in each.shaders
            for part in shader.parts
        ]
        for each in (old, new)
    ]
    return (figures[0] == figures[1]) + is_moved
