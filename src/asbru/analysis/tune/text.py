"""What `asbru tune` found, in words."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator

from asbru.analysis.report import labels
from asbru.analysis.report.advice.gain import comparable_cycles
from asbru.analysis.report.model import Report
from asbru.analysis.report.text.terminal import columns, harmless
from asbru.analysis.tune.bench import Change, cost_of
from asbru.analysis.tune.search import Tuning


def tuning_text(tuning: Tuning, tolerance: float) -> Iterator[str]:
    yield f"{harmless(tuning.original.name)}: fragment shader, on {tuning.before.core}"
    yield ""
    if tuning.applied:
        yield from columns(_table(tuning), "<>>")
    else:
        yield from _wrapped(f"No change gains within {steps(tolerance)}. {tuning.problem}", "  ")
    for title, is_applied in (("Changes", True), ("Advice, for what is beyond these files", False)):
        changes = [change for change in tuning.changes if bool(change.source) == is_applied]
        yield from ["", f"  {title}"] * bool(changes)
        for change in changes:
            yield from _wrapped(
                f"{change.message} ({gain_text(change.before, change.after)})", "  - "
            )
            if is_applied:
                yield from _wrapped(checked_text(change), "    ")


def steps(error: float) -> str:
    return f"{error * 255:.2f}".rstrip("0").rstrip(".") + "/255"


def gain_text(before: Report, after: Report) -> str:
    old, new = cost_of(before), cost_of(after)
    was, now = comparable_cycles(old, new)
    text = f"{was.most:.2f} -> {now.most:.2f} cycles"
    if old.occupancy_percent != new.occupancy_percent:
        text += f", occupancy {old.occupancy_percent}% -> {new.occupancy_percent}%"
    return text


def checked_text(change: Change) -> str:
    kinds, stresses = Counter[str](), []
    for description, count in change.tried.items():
        kind, _, stress = description.partition(" with large ")
        kinds[kind] += count
        stresses += [stress] * bool(stress)
    tried = [
        kind if kind.startswith("the ") else f"{count} {kind}" for kind, count in kinds.items()
    ]
    some = f", some with large {labels.listed(sorted(set(stresses)))}" if stresses else ""
    return f"Drawn on {labels.listed(tried)}{some}; the worst error is {steps(change.error)}."


def _table(tuning: Tuning) -> list[list[str]]:
    costs = [cost_of(tuning.before), cost_of(tuning.after)]
    cycles = comparable_cycles(*costs)
    rows = [
        ["", "Before", "After"],
        ["Cycles", *(f"{each.most:.2f}" for each in cycles)],
        ["Bound", *(labels.bound_names(each) for each in cycles)],
        ["Work registers", *(str(each.work_registers) for each in costs)],
        ["Occupancy", *(f"{each.occupancy_percent}%" for each in costs)],
    ]
    if any(each.spills for each in costs):
        rows.append(["Spills", *(str(each.spills) for each in costs)])
    vertex = [
        f"{sum(part.cost.worst.most for part in shader.parts):.2f}"
        for report in (tuning.before, tuning.after)
        for shader in report.shaders[:-1]
    ]
    rows += [["Cycles for each vertex", *vertex]] * (len(set(vertex)) > 1)
    return [*rows, ["Worst pixel error", "0/255", steps(tuning.error)]]


def _wrapped(text: str, start: str) -> list[str]:
    return textwrap.wrap(
        harmless(text),
        96,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_on_hyphens=False,
    )
