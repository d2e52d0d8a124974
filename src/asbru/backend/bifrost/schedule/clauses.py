"""A schedule: instructions in tuples and clauses, still on virtual registers."""

from __future__ import annotations

from asbru.backend.bifrost.placements import Placement
from asbru.backend.mir.ir import Block, Instr, Value


class Slot:
    """One instruction on one unit.

    `passthroughs[i]` is T, T0 or T1 if operand i arrives that way, else -1. `result` is the
    register that it writes, or None if its readers all use passthroughs.
    """

    def __init__(self, instr: Instr, placement: Placement) -> None:
        self.instr = instr
        self.placement = placement
        self.passthroughs = [-1] * len(placement.srcs)
        self.result: Value | None = None


class ScheduledTuple:
    def __init__(self, fma: Slot | None, add: Slot | None) -> None:
        self.fma = fma
        self.add = add

    def slots(self) -> list[Slot]:
        if self.fma is None:
            return [] if self.add is None else [self.add]
        return [self.fma] if self.add is None else [self.fma, self.add]

    def message(self) -> Instr | None:
        return self.add.instr if self.add is not None and self.add.placement.spec.message else None


class ScheduledBlock:
    def __init__(self, block: Block, clauses: list[list[ScheduledTuple]]) -> None:
        self.block = block
        self.clauses = clauses
