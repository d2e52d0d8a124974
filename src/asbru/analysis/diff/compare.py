"""What changed between two sets of reports, shader by shader and in all."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, Literal, NamedTuple

from asbru.analysis.diff.budget import Budget
from asbru.analysis.diff.figures import Figures, Subject, figures_of
from asbru.analysis.diff.sides import Side, pair_programs
from asbru.analysis.report import labels
from asbru.analysis.report.model import PIPELINES, UNITS, Report, ShaderReport

Verdict = Literal["helped", "hurt", "unchanged"]

_ROUNDING: Final = 1e-9


class Change(NamedTuple):
    """One shader's old and new figures.

    With `by_total`, one side has a loop of unknown length, so loops are counted once on both.
    """

    subject: Subject
    old: Figures
    new: Figures
    by_total: bool

    @property
    def growth(self) -> float:
        """The growth of the bound pipeline's cycles, in percent."""
        return growth(self.old.cycles.most, self.new.cycles.most)

    @property
    def setbacks(self) -> list[str]:
        """The regressions that fail a check however few cycles they add."""
        more_spills = self.new.spills > self.old.spills
        fewer_threads = self.new.occupancy_percent < self.old.occupancy_percent
        late = sorted(self.new.late_depth - self.old.late_depth)
        return ["new spills"] * more_spills + ["lost occupancy"] * fewer_threads + late

    @property
    def verdict(self) -> Verdict:
        """Better, worse or unchanged. Pipelines other than the bound one only break ties."""
        if self.setbacks or self.growth > 0:
            return "hurt"
        if self.growth < 0 or self._replace(old=self.new, new=self.old).setbacks:
            return "helped"
        added = sum(
            self.new.cycles.on(name) - self.old.cycles.on(name) for name in PIPELINES + UNITS
        )
        return "unchanged" if abs(added) < _ROUNDING else "hurt" if added > 0 else "helped"


class Addition(NamedTuple):
    """A shader that only the new side has figures for."""

    subject: Subject
    figures: Figures
    reason: str


class Absence(NamedTuple):
    """Something that has no new figures, or that fails a check."""

    name: str
    reason: str


class Total(NamedTuple):
    """`mean_growth` is geometric, in percent, over the shaders where neither side is zero."""

    measure: str
    old: float
    new: float
    mean_growth: float | None
    helped: int
    hurt: int


_MEASURES: Final[dict[str, Callable[[Figures], float]]] = {
    "Bound cycles": lambda figures: figures.cycles.most,
    "Arithmetic cycles": lambda figures: figures.cycles.arithmetic,
    "FMA cycles": lambda figures: figures.cycles.on("fma"),
    "CVT cycles": lambda figures: figures.cycles.on("cvt"),
    "SFU cycles": lambda figures: figures.cycles.on("sfu"),
    "Load/store cycles": lambda figures: figures.cycles.load_store,
    "Varying cycles": lambda figures: figures.cycles.varying,
    "Texture cycles": lambda figures: figures.cycles.texture,
    "Tuples": lambda figures: figures.tuples,
    "Instructions": lambda figures: figures.instructions,
    "Work registers": lambda figures: figures.registers,
    "Spills": lambda figures: figures.spills,
    "At half occupancy": lambda figures: int(figures.occupancy_percent < 100),
}


@dataclass
class Comparison:
    """`broken` has the new programs that do not compile, whether or not they did before."""

    changes: list[Change] = field(default_factory=list)
    gained: list[Addition] = field(default_factory=list)
    renamed: list[tuple[str, str]] = field(default_factory=list)
    lost: list[Absence] = field(default_factory=list)
    broken: list[Absence] = field(default_factory=list)

    @cached_property
    def cores(self) -> set[str]:
        return {change.subject.core for change in self.changes}

    def with_verdict(self, verdict: Verdict) -> list[Change]:
        """The changes with this verdict, the largest first."""
        found = [change for change in self.changes if change.verdict == verdict]
        return sorted(found, key=lambda change: (not change.setbacks, -abs(change.growth)))

    def totals(self) -> dict[str, list[Total]]:
        """For each GPU, since their cycles do not add up."""
        by_core: dict[str, list[Change]] = {}
        for change in self.changes:
            by_core.setdefault(change.subject.core, []).append(change)
        return {
            core: [_total(name, measure, changes) for name, measure in _MEASURES.items()]
            for core, changes in by_core.items()
        }

    def failures(self, limit: float | None, budget: Budget | None) -> list[Absence]:
        """The shaders that `--fail-above` or the budget objects to."""
        found = []
        for change in self.changes:
            reasons = budget.breaches(change.subject, change.new, change.old) if budget else []
            if limit is not None:
                is_over = change.growth > limit + _ROUNDING
                reasons += [f"bound cycles {percent(change.growth)}"] * is_over + change.setbacks
            found.append(Absence(change.subject.name, ", ".join(reasons)))
        for subject, figures, _ in self.gained:
            reasons = budget.breaches(subject, figures, None) if budget else []
            found.append(Absence(subject.name, ", ".join(reasons)))
        return [each for each in found if each.reason]


def growth(old: float, new: float) -> float:
    return 0.0 if old == new else 100 * (new / old - 1) if old else math.inf


def percent(value: float) -> str:
    return "up from 0" if math.isinf(value) else f"{value:+.1f}%" if value else "0.0%"


def compare(old: Side, new: Side, same_names: bool = False) -> Comparison:
    """Only figures for the same GPU are compared. `same_names` says the sides are one folder."""
    names, renamed = pair_programs(old, new, same_names)
    waiting = {(report.file, report.core): report for report in old.reports}
    several_cores = len({report.core for report in old.reports + new.reports}) > 1
    comparison = Comparison(renamed=[(old.relative(names[x]), new.relative(x)) for x in renamed])

    def title(side: Side, report: Report) -> str:
        return side.relative(report.file) + f" on {report.core}" * several_cores

    for after in {(report.file, report.core): report for report in new.reports}.values():
        before = waiting.pop((names.get(after.file, ""), after.core), None)
        name = title(new, after)
        if after.error is not None:
            comparison.broken.append(Absence(name, after.error.partition("\n")[0]))
            comparison.lost += [Absence(name, "no longer compiles")] * bool(
                before and before.shaders
            )
        else:
            subject = Subject(name, after.file, before.file if before else "", "", after.core)
            _compare_stages(comparison, subject, before, after)
    comparison.lost += [
        Absence(title(old, each), "removed") for each in waiting.values() if each.shaders
    ]
    return comparison


def _compare_stages(
    comparison: Comparison, program: Subject, before: Report | None, after: Report
) -> None:
    """A capture may hold several shaders of one stage. They pair up in order."""
    waiting = list(before.shaders if before else [])
    for shader in after.shaders:
        stages, subject = [each.stage for each in waiting], program._replace(stage=shader.stage)
        if shader.stage in stages:
            comparison.changes += _changes(subject, waiting.pop(stages.index(shader.stage)), shader)
            continue
        reason = "compiles now" if before and before.error else "new"
        for part in shader.parts:
            figures = figures_of([part], shader.properties, by_total=False)
            comparison.gained.append(Addition(_of_part(subject, part.name), figures, reason))
    comparison.lost += [Absence(f"{program.name}, {each.stage}", "removed") for each in waiting]


def _of_part(subject: Subject, part: str) -> Subject:
    return subject._replace(name=f"{subject.name}, {labels.part_label(subject.stage, part)}")


def _changes(subject: Subject, before: ShaderReport, after: ShaderReport) -> Iterator[Change]:
    """Pairs up two shaders' parts. A vertex shader that now splits differently is one change."""
    pairs = [("main", before.parts, after.parts)]
    if [part.name for part in before.parts] == [part.name for part in after.parts]:
        pairs = [
            (new.name, [old], [new]) for old, new in zip(before.parts, after.parts, strict=True)
        ]
    for name, olds, news in pairs:
        by_total = any(part.cost.longest_path is None for part in olds + news)
        old, new = (
            figures_of(olds, before.properties, by_total),
            figures_of(news, after.properties, by_total),
        )
        yield Change(_of_part(subject, name), old, new, by_total)


def _total(name: str, measure: Callable[[Figures], float], changes: list[Change]) -> Total:
    pairs = [(measure(change.old), measure(change.new)) for change in changes]
    logs = [math.log(new) - math.log(old) for old, new in pairs if old > 0 and new > 0]
    return Total(
        name,
        sum(old for old, _ in pairs),
        sum(new for _, new in pairs),
        100 * math.expm1(math.fsum(logs) / len(logs)) if logs else None,
        sum(new < old for old, new in pairs),
        sum(new > old for old, new in pairs),
    )
