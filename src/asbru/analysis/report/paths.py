"""The shortest and the longest way through a program's clauses, for each pipeline."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from asbru.analysis.report.work import Work
from asbru.isa.bifrost.program import LABEL, Clause, successors

_Choice = Callable[[float, float], float]


class Span(NamedTuple):
    """A loop's clauses, from the one that is branched back to, up to the last that does so."""

    header: int
    latch: int


class LoopBounds(NamedTuple):
    """The fewest and most runs of a loop's body; `most` is None if nothing bounds it.

    `tests_last` says that the source leaves only after a whole run, as `do` does.
    """

    file: str = ""
    line: int = 0
    fewest: int = 0
    most: int | None = None
    tests_last: bool = False


class Runs(NamedTuple):
    """How often a loop's body is taken to run."""

    times: int
    tests_last: bool


class Flow:
    """Control flow between clauses. The back end keeps loops whole and in source order."""

    def __init__(self, clauses: list[Clause]) -> None:
        self.clauses = clauses
        self.successors = [successors(clauses, index) for index in range(len(clauses))]
        latches = {
            target: index
            for index, targets in enumerate(self.successors)
            for target in targets
            if target <= index
        }
        self.loops = sorted(Span(header, latch) for header, latch in latches.items())

    def longest(self, work: list[Work], iterations: Sequence[Runs]) -> Work | None:
        """`iterations` has an item for each loop. None if the program cannot end."""
        return self._extreme(work, iterations, max)

    def shortest(self, work: list[Work], iterations: Sequence[Runs]) -> Work | None:
        return self._extreme(work, iterations, min)

    def _extreme(self, work: list[Work], iterations: Sequence[Runs], pick: _Choice) -> Work | None:
        if not work:
            return Work()
        edges = self._forward_edges(iterations)
        ends = [index for index in range(len(work)) if self._may_end(index)]
        # Inner loops come first: the price of their turns is added to their first clause.
        loops = list(zip(self.loops, iterations, strict=True))[::-1]
        counts: list[float] = []
        for column in zip(*work, strict=True):
            prices = list(column)
            for loop, runs in loops:
                turn = _best_path(edges, prices, loop.header, [loop.latch], pick) or 0
                turns = runs.times - (runs.tests_last or self._tests_last(loop))
                prices[loop.header] += turn * max(turns, 0)
            whole = _best_path(edges, prices, 0, ends, pick)
            if whole is None:
                return None
            counts.append(whole)
        return Work(*counts)

    def _forward_edges(self, iterations: Sequence[Runs]) -> list[list[int]]:
        """Without the way around a loop that is known to run."""
        edges = [[to for to in targets if to > at] for at, targets in enumerate(self.successors)]
        for loop, runs in zip(self.loops, iterations, strict=True):
            guard = loop.header - 1
            if runs.times and guard >= 0 and self._tests_last(loop) and loop.header in edges[guard]:
                exits = {*edges[loop.latch], *edges[loop.latch - 1]} - {loop.latch}
                edges[guard] = [to for to in edges[guard] if to == loop.header or to not in exits]
        return edges

    def _tests_last(self, loop: Span) -> bool:
        """Whether the last turn runs the whole body, and not only a test at the top."""
        last = loop.latch
        pairs = self.clauses[last].tuples
        if last > loop.header and len(pairs) == 1 and pairs[0].fma is None and self._jumps(last):
            last -= 1
        leaves = self._may_end(last) or any(to > loop.latch for to in self.successors[last])
        return leaves and not self._jumps(last)

    def _jumps(self, index: int) -> bool:
        branch = self.clauses[index].branch()
        return branch is not None and branch.spec.name == "JUMP"

    def _may_end(self, index: int) -> bool:
        branch = self.clauses[index].branch()
        if branch is None or not self.successors[index]:
            return not self.successors[index]
        is_last = index + 1 == len(self.clauses) and not self._jumps(index)
        return is_last or branch.operands[-1].kind != LABEL


def _best_path(
    edges: list[list[int]], prices: list[float], start: int, ends: list[int], pick: _Choice
) -> float | None:
    spent = {start: prices[start]}
    for index in range(start, max(ends, default=0)):
        for to in edges[index] if index in spent else ():
            price = spent[index] + prices[to]
            spent[to] = pick(spent.get(to, price), price)
    best = None
    for end in ends:
        if end in spent:
            best = spent[end] if best is None else pick(best, spent[end])
    return best
