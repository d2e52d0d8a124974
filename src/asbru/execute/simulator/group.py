"""Threads that are at the same place in a program, and their state.

A group has its own registers, which mean something only in its lanes. So a write is never masked,
and a value that is the same throughout one side of a branch stays a single number. The cost of
divergence is paid once, when two groups meet.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Final, NamedTuple

import numpy as np

from asbru.execute.arrays import EVERY, Floats
from asbru.execute.simulator.undefined import Reason, cause
from asbru.execute.simulator.values import Array, Mask, Word, undefined
from asbru.isa.abi import REGISTERS, registers_in

UNSET: Final = [undefined(cause(Reason.UNSET, 0, register)) for register in range(REGISTERS)]
NEVER_STORED: Final = undefined(cause(Reason.PRIVATE))


class Access(NamedTuple):
    """The bytes that a message touches in each thread."""

    space: str
    addresses: Array
    size: int
    writes: bool


@dataclass(slots=True, eq=False)
class PendingMessage:
    """A message that has not been waited for. `reads` and `writes` are sets of registers."""

    offset: int
    slot: int
    lanes: Mask
    reads: int = 0
    writes: int = 0
    access: Access | None = None


class Barycentrics(NamedTuple):
    """Where in the pixel a varying is interpolated; None is the centre."""

    offset: tuple[Floats, Floats] | None = None


@dataclass(slots=True)
class Group:
    """`private` is thread-local memory, by word number."""

    mask: Mask
    registers: list[Word]
    private: dict[int, Word]
    pending: list[PendingMessage]
    barycentrics: Barycentrics | None = None
    warps: int = 0
    """How many warps have a lane here; 0 until counted."""
    threads: int = 0
    cleared_of: Mask | None = None
    """The helper lanes, as they were when last taken out of `mask`."""

    def taint_early_reads(self, values: list[Word], registers: int) -> None:
        """Make undefined those of a set of registers that a message may still be writing."""
        for sent in self.pending:
            for register in registers_in(sent.writes & registers):
                number = np.uint32(cause(Reason.NOT_WAITED, sent.offset, register))
                values[register] = values[register].tainted(sent.lanes * number)

    def subset(self, mask: Mask) -> Group:
        return Group(
            mask, self.registers.copy(), self.private.copy(), self.pending.copy(), self.barycentrics
        )

    def joined(self, other: Group) -> Group:
        mask = self.mask
        pairs = zip(self.registers, other.registers, strict=True)
        registers = [ours if ours is theirs else ours.where(mask, theirs) for ours, theirs in pairs]
        private = {
            at: self.private.get(at, NEVER_STORED).where(mask, other.private.get(at, NEVER_STORED))
            for at in self.private | other.private
        }
        pending: dict[tuple[int, int], PendingMessage] = {}
        for group in (self, other):
            for sent in group.pending:
                key, lanes = (sent.offset, id(sent.access)), sent.lanes & group.mask
                if key in pending:
                    lanes = lanes | pending[key].lanes
                pending[key] = replace(sent, lanes=lanes)
        barycentrics = self.barycentrics if self.barycentrics is other.barycentrics else None
        both = mask | other.mask
        return Group(
            EVERY if both.all() else both, registers, private, list(pending.values()), barycentrics
        )
