"""What a comparison knows of one shader, on one side."""

from __future__ import annotations

from typing import NamedTuple

from asbru.analysis.diff.matching import program_paths
from asbru.analysis.report.model import Cycles, Line, Part, Properties


class Subject(NamedTuple):
    """`name` is for people. `program` and `old_program` are the names in the reports."""

    name: str
    program: str
    old_program: str
    stage: str
    core: str

    @property
    def paths(self) -> list[str]:
        return program_paths(self.program)[0]


class Figures(NamedTuple):
    cycles: Cycles
    registers: int
    occupancy_percent: int
    spills: int
    tuples: int
    instructions: int  # only of code that has no tuples
    late_depth: frozenset[str]  # each as the regression that gaining it would be
    lines: list[Line]


def figures_of(parts: list[Part], properties: Properties, by_total: bool) -> Figures:
    costs = [part.cost for part in parts]
    paths = [cost.total if by_total else cost.worst for cost in costs]
    with_units = any(path.units for path in paths)
    late_depth = {
        "lost early depth test": properties.uses_late_zs_test,
        "lost early depth write": properties.uses_late_zs_update,
        "new discard or sample mask": properties.modifies_coverage,
    }
    return Figures(
        Cycles.of(lambda name: sum(path.on(name) for path in paths), with_units),
        max((cost.work_registers for cost in costs), default=0),
        min((cost.occupancy_percent for cost in costs), default=100),
        sum(cost.spills for cost in costs),
        sum(cost.tuples for cost in costs),
        sum(cost.instructions for cost in costs if not cost.tuples),
        frozenset(name for name, holds in late_depth.items() if holds),
        [line for part in parts for line in part.lines],
    )
