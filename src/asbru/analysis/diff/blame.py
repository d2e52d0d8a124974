"""Names the source lines that made a shader worse."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Final, NamedTuple

from asbru.analysis.diff.compare import Change
from asbru.analysis.report import labels
from asbru.analysis.report.model import Line, Pipeline, Place

Texts = Mapping[str, list[str]]

_MOST_LINES: Final = 3
_LEAST_SHARE: Final = 0.1  # of the growth; less is the scheduler's noise
_LATE_DEPTH: Final = re.compile(
    r"\b(discard|gl_FragDepth\w*|gl_SampleMask|imageStore|\w*[aA]tomic\w+)\b"
)


class Culprit(NamedTuple):
    place: Place
    why: str
    text: str


def blame(change: Change, old: Texts, new: Texts) -> list[Culprit]:
    """Lines are matched by their text, since their numbers shift. With no old text, none is new."""
    pipeline = (change.new.cycles.bound or ["arithmetic"])[0]
    known = {line.strip() for lines in old.values() for line in lines}
    found = []
    if change.new.late_depth - change.old.late_depth:
        causes = [
            Culprit(Place(file, number), "delays the depth", line.strip())
            for file, lines in new.items()
            for number, line in enumerate(lines, 1)
            if _LATE_DEPTH.search(line.partition("//")[0])
        ]
        found += [each for each in causes if each.text not in known] or causes
    if change.new.registers > change.old.registers and change.new.lines and change.setbacks:
        peak = max(change.new.lines, key=lambda line: line.live_registers)
        why = f"{peak.live_registers} registers are live"
        is_crowded = change.new.spills or change.new.occupancy_percent < 100
        found += [Culprit(Place(peak.file, peak.line), why, _text(peak, new))] * bool(
            is_crowded and peak.line
        )
    if change.growth > 0:
        is_matched = bool(old and change.old.lines)
        before = _by_text(change.old.lines, old, pipeline) if is_matched else {}
        after = _by_text(change.new.lines, new, pipeline)
        added = [
            (cycles - before.get(key, (0.0, line))[0], line)
            for key, (cycles, line) in after.items()
        ]
        least = _LEAST_SHARE * sum(max(cycles, 0) for cycles, _ in added)
        for cycles, line in sorted(added, key=lambda each: -each[0])[:_MOST_LINES]:
            why = f"{'+' * is_matched}{cycles:.2f} {labels.in_prose(pipeline)} cycles"
            found += [Culprit(Place(line.file, line.line), why, _text(line, new))] * (
                cycles > least
            )
    return found[: 2 * _MOST_LINES]


def _text(line: Line, texts: Texts) -> str:
    lines = texts.get(line.file, [])
    return lines[line.line - 1].strip() if 0 < line.line <= len(lines) else ""


def _by_text(lines: list[Line], texts: Texts, pipeline: Pipeline) -> dict[str, tuple[float, Line]]:
    """The cycles of all lines with one text, and the last such line."""
    found: dict[str, tuple[float, Line]] = {}
    for line in (line for line in lines if line.line):
        key = _text(line, texts) or f"{line.file}:{line.line}"
        found[key] = found.get(key, (0.0, line))[0] + line.cycles.on(pipeline), line
    return found
