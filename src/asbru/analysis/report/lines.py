"""Shares a part's total cycles among the source lines that its instructions came from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Final, NamedTuple

from asbru.analysis.report.model import Line, Place
from asbru.analysis.report.work import Work, message_work, preload_work, total_work
from asbru.isa.bifrost.program import Clause, Tuple
from asbru.isa.bifrost.statistics import arithmetic_tuples
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import DebugInfo, Shader

NO_PLACE: Final = Place("", 0)


class TupleOrigin(NamedTuple):
    """Where a tuple's two instructions came from, and the registers in use after it."""

    fma: Place
    add: Place
    live_registers: int


def tuple_origins(shader: Shader, index: int) -> list[TupleOrigin]:
    """For one part of a shader that was compiled with `debug`."""
    debug = shader.debug
    assert debug is not None
    start = sum(stats.tuples for stats in shader.stats[:index])
    return [
        TupleOrigin(
            _place(debug, entry.fma_file, entry.fma_line),
            _place(debug, entry.add_file, entry.add_line),
            entry.live_registers,
        )
        for entry in debug.tuples[start : start + shader.stats[index].tuples]
    ]


def line_costs(shader: Shader, index: int, clauses: list[Clause], gpu: Gpu) -> list[Line]:
    shares: dict[Place, list[Work]] = defaultdict(list)
    live: dict[Place, int] = defaultdict(int)
    origins = iter(tuple_origins(shader, index))
    for clause in clauses:
        of_clause = [next(origins) for _ in clause.tuples]
        for place, work in _clause_shares(clause, of_clause):
            shares[place].append(work)
        for pair, origin in zip(clause.tuples, of_clause, strict=True):
            for place in _places(pair, origin):
                live[place] = max(live[place], origin.live_registers)
    assert shader.debug is not None
    for preload, (file, line) in zip(shader.message_preloads, shader.debug.preloads, strict=True):
        shares[_place(shader.debug, file, line)].append(preload_work(preload))
    return [
        Line(place.file, place.line, total_work(shares[place]).cycles(gpu), live[place])
        for place in sorted({*shares, *live})
    ]


def _place(debug: DebugInfo, file: int, line: int) -> Place:
    return Place(debug.files[file], line) if line else NO_PLACE


def _places(pair: Tuple, origin: TupleOrigin) -> list[Place]:
    return [origin.fma] * (pair.fma is not None) + [origin.add] * (pair.add is not None)


def _clause_shares(clause: Clause, origins: list[TupleOrigin]) -> Iterator[tuple[Place, Work]]:
    """A tuple is split evenly between its arithmetic instructions; padding is the message's."""
    message, sender = clause.message(), NO_PLACE
    unshared = arithmetic_tuples(clause)
    for pair, origin in zip(clause.tuples, origins, strict=True):
        places = _places(pair, origin)
        if pair.add is not None and (pair.add is message or pair.add.spec.mnemonic == "DISCARD"):
            sender = places.pop()
        if message is not None and pair.add is message:
            yield sender, message_work(clause)
        unshared -= bool(places)
        yield from ((place, Work(tuples=1 / len(places))) for place in places)
    if unshared:
        yield sender, Work(tuples=unshared)
