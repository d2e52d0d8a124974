"""A program's clauses as a control-flow graph."""

from __future__ import annotations

from asbru.isa.bifrost.effects import Staging, clause_staging, port_reads, port_writes
from asbru.isa.bifrost.program import Clause, successors
from asbru.isa.dataflow import FlowGraph


class Graph(FlowGraph):
    def __init__(self, clauses: list[Clause]) -> None:
        self.clauses = clauses
        self.staging: list[Staging] = [clause_staging(clause) for clause in clauses]
        uses: list[int] = []
        definitions: list[int] = []
        for clause, staging in zip(clauses, self.staging, strict=True):
            used = defined = 0
            for index, pair in enumerate(clause.tuples):
                staged = staging.reads if index == staging.tuple_index else 0
                used |= (port_reads(pair) | staged) & ~defined
                defined |= port_writes(pair)
            uses.append(used)
            definitions.append(defined | staging.may_write)
        edges = [successors(clauses, index) for index in range(len(clauses))]
        super().__init__(edges, uses, definitions)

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
