"""What changed between two sets of reports, shader by shader and in all."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple

from asbru.analysis.diff.matching import match_names
from asbru.analysis.report import labels
from asbru.analysis.report.model import PIPELINES, UNITS, Cost, Cycles, Report, ShaderReport

Verdict = Literal["helped", "hurt", "unchanged"]

_ROUNDING: Final = 1e-9


class Figures(NamedTuple):
    """One side of a change."""

    cycles: Cycles
    registers: int
    occupancy_percent: int
    spills: int
    tuples: int
    instructions: int  # only of code that has no tuples


class Change(NamedTuple):
    """One shader's old and new figures.

    With `by_total`, one side has a loop of unknown length, so loops are counted once on both.
    """

    name: str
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
        return ["new spills"] * more_spills + ["lost occupancy"] * fewer_threads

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


class Absence(NamedTuple):
    """Something that only one side has figures for."""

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
    gained: list[Absence] = field(default_factory=list)
    lost: list[Absence] = field(default_factory=list)
    broken: list[Absence] = field(default_factory=list)

    def with_verdict(self, verdict: Verdict) -> list[Change]:
        """The changes with this verdict, the largest first."""
        found = [change for change in self.changes if change.verdict == verdict]
        return sorted(found, key=lambda change: (not change.setbacks, -abs(change.growth)))

    def totals(self) -> list[Total]:
        return [_total(name, measure, self.changes) for name, measure in _MEASURES.items()]

    def failures(self, limit: float) -> list[Absence]:
        """The shaders that `--fail-above` objects to."""
        found = []
        for change in self.with_verdict("hurt"):
            over = [f"bound cycles {percent(change.growth)}"] * (change.growth > limit + _ROUNDING)
            if reasons := over + change.setbacks:
                found.append(Absence(change.name, ", ".join(reasons)))
        return found


def growth(old: float, new: float) -> float:
    return 0.0 if old == new else 100 * (new / old - 1) if old else math.inf


def percent(value: float) -> str:
    return "up from 0" if math.isinf(value) else f"{value:+.1f}%" if value else "0.0%"


def compare(old: list[Report], new: list[Report]) -> Comparison:
    """Only figures for the same GPU are compared."""
    names = match_names({report.file for report in old}, {report.file for report in new})
    waiting = {(report.file, report.core): report for report in old}
    several_cores = len({report.core for report in old + new}) > 1
    comparison = Comparison()

    def title(report: Report) -> str:
        return report.file + f" on {report.core}" * several_cores

    for after in {(report.file, report.core): report for report in new}.values():
        before = waiting.pop((names.get(after.file, ""), after.core), None)
        had_figures = before is not None and before.error is None
        if after.error is not None:
            comparison.broken.append(Absence(title(after), after.error.partition("\n")[0]))
            comparison.lost += [Absence(title(after), "no longer compiles")] * had_figures
        elif before is not None and had_figures:
            _compare_stages(comparison, title(after), before, after)
        else:
            comparison.gained.append(Absence(title(after), "compiles now" if before else "new"))
    comparison.lost += [
        Absence(title(report), "removed") for report in waiting.values() if report.error is None
    ]
    return comparison


def _compare_stages(comparison: Comparison, title: str, before: Report, after: Report) -> None:
    """A capture may hold several shaders of one stage. They pair up in order."""
    waiting = list(before.shaders)
    for shader in after.shaders:
        stages = [each.stage for each in waiting]
        if shader.stage in stages:
            comparison.changes += _changes(title, waiting.pop(stages.index(shader.stage)), shader)
        else:
            comparison.gained.append(Absence(f"{title}, {shader.stage}", "new"))
    comparison.lost += [Absence(f"{title}, {each.stage}", "removed") for each in waiting]


def _changes(title: str, before: ShaderReport, after: ShaderReport) -> Iterator[Change]:
    """Pairs up two shaders' parts. A vertex shader that now splits differently is one change."""
    if [part.name for part in before.parts] == [part.name for part in after.parts]:
        for old, new in zip(before.parts, after.parts, strict=True):
            label = labels.part_label(after.stage, new.name)
            yield _change(f"{title}, {label}", [old.cost], [new.cost])
    else:
        olds, news = ([part.cost for part in shader.parts] for shader in (before, after))
        yield _change(f"{title}, {after.stage}", olds, news)


def _change(name: str, old: list[Cost], new: list[Cost]) -> Change:
    by_total = any(cost.longest_path is None for cost in old + new)
    return Change(name, _figures(old, by_total), _figures(new, by_total), by_total)


def _figures(costs: list[Cost], by_total: bool) -> Figures:
    paths = [cost.total if by_total else cost.worst for cost in costs]
    with_units = any(path.units for path in paths)
    return Figures(
        Cycles.of(lambda name: sum(path.on(name) for path in paths), with_units),
        max((cost.work_registers for cost in costs), default=0),
        min((cost.occupancy_percent for cost in costs), default=100),
        sum(cost.spills for cost in costs),
        sum(cost.tuples for cost in costs),
        sum(cost.instructions for cost in costs if not cost.tuples),
    )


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
