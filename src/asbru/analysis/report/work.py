"""The cost model: what each clause asks of the four pipelines, and how fast a GPU does it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from asbru.analysis.report.model import Cycles
from asbru.isa.bifrost.effects import clause_staging
from asbru.isa.bifrost.encoding.header import MESSAGE_TYPES
from asbru.isa.bifrost.encoding.pack import message_type
from asbru.isa.bifrost.program import Clause
from asbru.isa.bifrost.statistics import arithmetic_tuples, varying_halves
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import MessagePreload

_VARYING_HALVES_PER_CYCLE: Final = 16
_COORDINATE_HALVES: Final = 4
_LOAD_STORE: Final = ("attribute", "load", "store", "atomic")


class Work(NamedTuple):
    """Counts in the order of `PIPELINES`. `halves` are the 16-bit channels interpolated."""

    tuples: float = 0
    accesses: float = 0
    halves: float = 0
    samples: float = 0

    def cycles(self, gpu: Gpu) -> Cycles:
        return Cycles.of(
            [
                self.tuples / gpu.tuples_per_clock,
                float(self.accesses),
                self.halves / _VARYING_HALVES_PER_CYCLE,
                self.samples / gpu.texels_per_clock,
            ]
        )


def total_work(pieces: Iterable[Work]) -> Work:
    return Work(*map(sum, zip(*pieces, strict=True)))


def clause_work(clause: Clause) -> Work:
    return message_work(clause)._replace(tuples=arithmetic_tuples(clause))


def message_work(clause: Clause) -> Work:
    message = clause.message()
    if message is None:
        return Work()
    kind = MESSAGE_TYPES[message_type(clause)]
    return Work(
        accesses=int(kind in _LOAD_STORE),
        halves=varying_halves(message) if kind in ("varying", "vartex") else 0,
        samples=clause_staging(clause).samples if kind in ("tex", "vartex") else 0,
    )


def preload_work(preload: MessagePreload) -> Work:
    """A preload saves a clause, but its unit still does the work."""
    if preload.texture:
        return Work(halves=_COORDINATE_HALVES, samples=1)
    return Work(halves=preload.num_components * (1 if preload.fp16 else 2))


def fp16_percent(clauses: list[Clause]) -> int:
    """The share of floating-point instructions, conversions apart, that work on 16 bits."""
    names = [
        instruction.spec.name
        for clause in clauses
        for pair in clause.tuples
        for instruction in pair.instructions()
        if instruction.spec.name.startswith("F") and "_TO_" not in instruction.spec.name
    ]
    return round(100 * sum(name.endswith("16") for name in names) / max(len(names), 1))
