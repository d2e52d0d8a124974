"""A program's clauses as a control-flow graph, with the data flow that rules and tools need."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush

from asbru.isa.bifrost.effects import Staging, clause_staging, port_reads, port_writes
from asbru.isa.bifrost.program import Clause, successors

Transfer = Callable[[int, int], int]
"""From a clause's index and the bit set on one side of it, the set on its other side."""


class Graph:
    def __init__(self, clauses: list[Clause]) -> None:
        self.clauses = clauses
        self.staging: list[Staging] = [clause_staging(clause) for clause in clauses]
        self.successors = [successors(clauses, index) for index in range(len(clauses))]
        self.predecessors: list[list[int]] = [[] for _ in clauses]
        for index, following in enumerate(self.successors):
            for successor in following:
                self.predecessors[successor].append(index)
        # For each clause: the registers read before it writes them, and those that it writes.
        self.uses: list[int] = []
        self.definitions: list[int] = []
        for clause, staging in zip(clauses, self.staging, strict=True):
            used = defined = 0
            for index, pair in enumerate(clause.tuples):
                staged = staging.reads if index == staging.tuple_index else 0
                used |= (port_reads(pair) | staged) & ~defined
                defined |= port_writes(pair)
            self.uses.append(used)
            self.definitions.append(defined | staging.may_write)

    def forward(self, entry: int, transfer: Transfer) -> list[int]:
        """The set before each clause: the union over all paths from `entry` at the start."""
        sets = [0] * len(self.clauses)
        if sets:
            sets[0] = entry
        return _solve(sets, self.successors, transfer, 1)

    def backward(self, transfer: Transfer) -> list[int]:
        """The set after each clause: the union over all paths to the end."""
        return _solve([0] * len(self.clauses), self.predecessors, transfer, -1)

    def reachable(self) -> list[bool]:
        return [bits != 0 for bits in self.forward(1, lambda _, before: before)]

    def reaches(self, marked: list[bool]) -> list[bool]:
        """For each clause, whether it is marked or can be followed by one that is."""
        after = self.backward(lambda index, bits: bits | int(marked[index]))
        return [mark or bits != 0 for mark, bits in zip(marked, after, strict=True)]

    def live_before(self, index: int, live_after: int) -> int:
        return live_after & ~self.definitions[index] | self.uses[index]

    def live_at_entry(self) -> int:
        return self.live_before(0, self.backward(self.live_before)[0]) if self.clauses else 0

    def needs_helpers(self, index: int) -> bool:
        """Whether the clause certainly looks at the other lanes of its quad."""
        return self.staging[index].implicit_lod or any(
            pair.add is not None and pair.add.spec.name.startswith("CLPER")
            for pair in self.clauses[index].tuples
        )

    def may_need_helpers(self, index: int) -> bool:
        message = self.clauses[index].message()
        samples = message is not None and message.spec.message in ("tex", "vartex")
        return samples or self.needs_helpers(index)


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
