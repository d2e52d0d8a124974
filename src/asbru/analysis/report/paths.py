"""The shortest and the longest path through a program, for each pipeline."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from asbru.isa.steps import StepGraph
from asbru.isa.work import Work

_Choice = Callable[[float, float], float]


class Span(NamedTuple):
    """A loop's nodes, from the one that is branched back to, up to the last that does so."""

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


class Paths:
    """Paths through one program. The back end keeps loops whole and in source order."""

    def __init__(self, code: StepGraph) -> None:
        self._nodes = code.nodes
        self.successors = code.flow.successors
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
        ends = [index for index, node in enumerate(self._nodes) if node.may_end]
        # Inner loops come first: the cost of their iterations is added to their header.
        loops = list(zip(self.loops, iterations, strict=True))[::-1]
        counts: list[float] = []
        for column in zip(*work, strict=True):
            costs = list(column)
            for loop, runs in loops:
                iteration = _best_path(edges, costs, loop.header, [loop.latch], pick) or 0
                repeats = runs.times - (runs.tests_last or self._tests_last(loop))
                costs[loop.header] += iteration * max(repeats, 0)
            whole = _best_path(edges, costs, 0, ends, pick)
            if whole is None:
                return None
            counts.append(whole)
        return Work(*counts)

    def _forward_edges(self, iterations: Sequence[Runs]) -> list[list[int]]:
        """The edges that go forward, less those that skip a loop which is known to run."""
        edges = [[to for to in targets if to > at] for at, targets in enumerate(self.successors)]
        for loop, runs in zip(self.loops, iterations, strict=True):
            guard = loop.header - 1
            if runs.times and guard >= 0 and self._tests_last(loop) and loop.header in edges[guard]:
                exits = {*edges[loop.latch], *edges[loop.latch - 1]} - {loop.latch}
                edges[guard] = [to for to in edges[guard] if to == loop.header or to not in exits]
        return edges

    def _tests_last(self, loop: Span) -> bool:
        """Whether the last iteration runs the whole body, and not only a test at the top."""
        last = loop.latch
        node = self._nodes[last]
        is_alone = len(node.steps) == sum(not each.is_filler for each in node.operations()) == 1
        if last > loop.header and node.jumps and is_alone:
            last -= 1
        node = self._nodes[last]
        leaves = node.may_end or any(to > loop.latch for to in self.successors[last])
        return leaves and not node.jumps


def _best_path(
    edges: list[list[int]], costs: list[float], start: int, ends: list[int], pick: _Choice
) -> float | None:
    spent = {start: costs[start]}
    for index in range(start, max(ends, default=0)):
        for to in edges[index] if index in spent else ():
            cost = spent[index] + costs[to]
            spent[to] = pick(spent.get(to, cost), cost)
    best = None
    for end in ends:
        if end in spent:
            best = spent[end] if best is None else pick(best, spent[end])
    return best
