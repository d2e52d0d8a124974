"""A part's machine code for the page: its clauses as text, and its basic blocks."""

from __future__ import annotations

from itertools import pairwise

from msgspec import Struct

from asbru.analysis.report.lines import TupleOrigin
from asbru.analysis.report.model import Place
from asbru.analysis.report.page.places import Places
from asbru.isa.bifrost.encoding.table import ADD, FMA
from asbru.isa.bifrost.program import Clause, Instruction, successors
from asbru.isa.bifrost.text.syntax import clause_label, format_header, format_slot


class TupleData(Struct, array_like=True):
    fma_place: int
    fma: str
    add_place: int
    add: str
    live: int


class ClauseData(Struct, array_like=True):
    label: str
    header: str
    tuples: list[TupleData]


class BlockData(Struct):
    """The clauses from `start` up to `end`; `successors` are blocks."""

    start: int
    end: int
    successors: list[int]


def clause_data(
    clauses: list[Clause], origins: list[TupleOrigin], places: Places
) -> list[ClauseData]:
    remaining = iter(origins)

    def number(instruction: Instruction | None, place: Place) -> int:
        return 0 if instruction is None else places.number(place.file, place.line)

    return [
        ClauseData(
            clause_label(clause),
            format_header(clause.header),
            [
                TupleData(
                    number(pair.fma, origin.fma),
                    format_slot(FMA, pair.fma, clause, clauses),
                    number(pair.add, origin.add),
                    format_slot(ADD, pair.add, clause, clauses),
                    origin.live_registers,
                )
                for pair, origin in zip(clause.tuples, remaining, strict=False)
            ],
        )
        for clause in clauses
    ]


def block_data(clauses: list[Clause]) -> list[BlockData]:
    edges = [successors(clauses, index) for index in range(len(clauses))]
    borders = {0, len(clauses)}
    for index, targets in enumerate(edges):
        if targets != [index + 1]:
            borders.update(targets, [index + 1])
    numbers = {start: number for number, start in enumerate(sorted(borders))}
    return [
        BlockData(start, end, [numbers[target] for target in edges[end - 1]])
        for start, end in pairwise(numbers)
    ]
