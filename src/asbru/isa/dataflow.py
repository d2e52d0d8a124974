"""Data flow over bit sets, on the control-flow graph of decoded machine code."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush

Transfer = Callable[[int, int], int]
"""From a node's index and the bit set on one side of it, the set on its other side."""


class FlowGraph:
    """Node 0 is the entry. `uses` are the registers that a node reads before it writes them."""

    def __init__(
        self, successors: list[list[int]], uses: list[int], definitions: list[int]
    ) -> None:
        self.successors = successors
        self.uses = uses
        self.definitions = definitions
        self.predecessors: list[list[int]] = [[] for _ in successors]
        for index, following in enumerate(successors):
            for successor in following:
                self.predecessors[successor].append(index)

    def forward(self, entry: int, transfer: Transfer) -> list[int]:
        """The set before each node: the union over all paths from `entry` at the start."""
        sets = [0] * len(self.successors)
        if sets:
            sets[0] = entry
        return _solve(sets, self.successors, transfer, 1)

    def backward(self, transfer: Transfer) -> list[int]:
        """The set after each node: the union over all paths to the end."""
        return _solve([0] * len(self.successors), self.predecessors, transfer, -1)

    def reachable(self) -> list[bool]:
        return [bits != 0 for bits in self.forward(1, lambda _, before: before)]

    def reaches(self, marked: list[bool]) -> list[bool]:
        """For each node, whether it is marked or can be followed by one that is."""
        after = self.backward(lambda index, bits: bits | int(marked[index]))
        return [mark or bits != 0 for mark, bits in zip(marked, after, strict=True)]

    def defined_before(self, preloaded: int) -> list[int]:
        """For each node, the registers that some path to it has set."""
        return self.forward(preloaded, lambda index, defined: defined | self.definitions[index])

    def live_before(self, index: int, live_after: int) -> int:
        return live_after & ~self.definitions[index] | self.uses[index]

    def live_at_entry(self) -> int:
        return self.live_before(0, self.backward(self.live_before)[0]) if self.successors else 0


def _solve(sets: list[int], edges: list[list[int]], transfer: Transfer, order: int) -> list[int]:
    pending = sorted([order * index for index in range(len(sets))])
    queued = [True] * len(sets)
    while pending:
        index = order * heappop(pending)
        queued[index] = False
        result = transfer(index, sets[index])
        for other in edges[index]:
            if result & ~sets[other]:
                sets[other] |= result
                if not queued[other]:
                    queued[other] = True
                    heappush(pending, order * other)
    return sets
