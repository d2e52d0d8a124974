"""Where a piece of advice applies and what it was measured to save, in words."""

from __future__ import annotations

from typing import Final

from asbru.analysis.report.advice.gain import comparable_cycles
from asbru.analysis.report.labels import bound_names, in_prose, listed, place_names
from asbru.analysis.report.model import PIPELINES, Advice, Cost, Pipeline, Properties

NO_ADVICE: Final = "No advice: nothing that was tried saved enough to matter."

_PLACES_NAMED: Final = 8


def location(advice: Advice) -> str:
    where, *others = place_names(advice.places)
    return where + (f", also {listed(others, _PLACES_NAMED)}" if others else "")


def saving(advice: Advice) -> str:
    """Leaves out what the trial removed but a real fix would keep."""
    before, after = advice.before, advice.after
    if advice.kind == "depth":
        trial, phrases = "with that change", [_depth_timing(advice.properties_after)]
    elif advice.kind == "registers":
        trial, phrases = (
            "with none of them held, which is the most to gain",
            _resources(before, after),
        )
    elif advice.kind == "indexing":
        trial, phrases = "with constant indices", _cycles(before, after, ("load_store",))
        phrases += _stack(before, after)
    else:
        trial, phrases = "with that change", _cycles(before, after, PIPELINES)
        phrases += _resources(before, after) * (_limits(before) != _limits(after))
        phrases.append(_bound(before, after))
    half = f", in the {advice.part} half" * (advice.part != "main")
    return f"Measured {trial}{half}: {'; '.join(phrases)}."


def _cycles(before: Cost, after: Cost, pipelines: tuple[Pipeline, ...]) -> list[str]:
    old, new = comparable_cycles(before, after)
    if all(old.on(name) == new.on(name) for name in pipelines):
        old, new = before.total, after.total  # The change is off the longest path.
    return [
        f"{in_prose(name)} {old.on(name):.2f} -> {new.on(name):.2f} cycles"
        for name in pipelines
        if old.on(name) != new.on(name)
    ]


def _bound(before: Cost, after: Cost) -> str:
    old, new = comparable_cycles(before, after)
    percent = round(100 * (new.most / old.most - 1)) if old.most else 0
    if percent:
        return f"the bound {'rises' if percent > 0 else 'falls'} by {abs(percent)}%"
    return f"the bound ({bound_names(new)}) stays"


def _limits(cost: Cost) -> tuple[int, int]:
    return cost.occupancy_percent, cost.spills


def _resources(before: Cost, after: Cost) -> list[str]:
    changes = [
        ("registers", before.work_registers, after.work_registers),
        ("occupancy", f"{before.occupancy_percent}%", f"{after.occupancy_percent}%"),
        ("spills", before.spills, after.spills),
    ]
    return [f"{name} {old} -> {new}" for name, old, new in changes if old != new]


def _stack(before: Cost, after: Cost) -> list[str]:
    changed = before.stack_bytes != after.stack_bytes
    return [f"stack {before.stack_bytes} -> {after.stack_bytes} bytes"] * changed


def _depth_timing(properties: Properties) -> str:
    if properties.uses_late_zs_test:
        return "the depth test is still late, for another reason"
    if properties.uses_late_zs_update:
        return "the depth test is early; the write is still late, for another reason"
    return "depth is tested and written early"
