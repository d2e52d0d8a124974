"""Workgroups' shared memory, which remembers what is undefined and who wrote what."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from asbru.execute.errors import ExecutionError
from asbru.execute.resources.memory import Memory
from asbru.execute.simulator.undefined import Reason, cause
from asbru.execute.simulator.values import Array, Mask, Word
from asbru.source import limits

_NOBODY: Final = -1


def allocated(size: int, least: int) -> int:
    """The driver rounds a segment up to a power of two."""
    return max(least, 1 << (size - 1).bit_length()) if size > 0 else 0


class SharedMemory:
    """`workgroups` and `warps` number those of each lane."""

    def __init__(self, size: int, workgroups: Array, warps: Array) -> None:
        self._size = allocated(size, 128)
        if self._size > limits.SHARED_MEMORY_BYTES:
            raise ExecutionError(f"more than {limits.SHARED_MEMORY_BYTES} bytes of shared memory")
        self._starts = workgroups.astype(np.int64) * self._size
        self._warps = warps
        total = int(self._starts[-1]) + self._size
        self._memory = Memory()
        self._memory.map(np.zeros(total, np.uint8), 0)
        # Zeros cost nothing until touched, so both tables are kept relative to their first state.
        self._causes = np.zeros(total // 4, np.uint32)
        self._writers = np.zeros(total // 4, np.int32)
        self._stores = np.zeros(total // 4, np.int32)
        self._written: list[Array] = []
        self.races: dict[int, tuple[int, int]] = {}
        """By the cause that a racing load gives, the offsets of that load and of the store."""

    def load(self, offsets: Array, size: int, mask: Mask, offset: int) -> list[Word]:
        addresses = self._checked(offsets, size, mask)
        words = []
        for number, bits in enumerate(self._memory.load(addresses, size, mask)):
            places = (addresses >> 2) + number
            writers = self._writers.take(places) + _NOBODY
            raced = (writers != _NOBODY) & (writers != self._warps) & mask
            causes = self._causes_at(places) * mask
            if raced.any():
                race = cause(Reason.RACE, offset)
                self.races[race] = offset, int(self._stores[places[np.argmax(raced)]])
                causes = np.where(raced, np.uint32(race), causes)
            words.append(Word(bits).tainted(causes if causes.any() else None))
        return words

    def store(
        self, offsets: Array, words: Sequence[Word], size: int, mask: Mask, offset: int
    ) -> None:
        addresses = self._checked(offsets, size, mask)
        self._memory.store(addresses, [word.bits() for word in words], size, mask)
        lanes = np.flatnonzero(np.broadcast_to(mask, addresses.shape))
        for number, word in enumerate(words):
            places = (addresses[lanes] >> 2) + number
            causes = word.causes() if size - 4 * number > 2 else word.half_causes(0)
            stored = 0 if causes is None else causes.take(lanes, mode="clip")
            self._causes[places] = stored ^ np.uint32(cause(Reason.SHARED))
            self._writers[places] = self._warps[lanes].astype(np.int32) - _NOBODY
            self._stores[places] = offset
            self._written.append(places)
        if len(self._written) > 64:
            self._written = [np.unique(np.concatenate(self._written))]

    def atomic(
        self, operation: str, offsets: Array, values: Array, mask: Mask, expected: Array | None
    ) -> Word:
        addresses = self._checked(offsets, 4, mask)
        mask = np.broadcast_to(mask, addresses.shape)
        causes = self._causes_at(addresses >> 2) * mask
        old = self._memory.atomic(operation, addresses, values, mask, expected)
        if operation == "xchg":
            self._causes[addresses[mask] >> 2] = cause(Reason.SHARED)
        return Word(old).tainted(causes if causes.any() else None)

    def pass_barrier(self) -> None:
        for places in self._written:
            self._writers[places] = 0
        self._written.clear()

    def addresses(self, offsets: Array) -> Array:
        """Where each lane's offset lies, among all the workgroups' memory."""
        addresses: Array = self._starts + offsets.astype(np.int64)
        return addresses

    def _causes_at(self, places: Array) -> Array:
        causes: Array = self._causes.take(places) ^ cause(Reason.SHARED)
        return causes

    def _checked(self, offsets: Array, size: int, mask: Mask) -> Array:
        starts = offsets.astype(np.int64)
        outside = (starts + size > self._size) & mask
        if outside.any() or not self._size:
            lane = int(np.argmax(outside))
            raise ExecutionError(
                f"access of {size} bytes at {starts.take(lane, mode='clip'):#x} is out of bounds: "
                f"there are {self._size} bytes of shared memory",
                lane,
            )
        return self.addresses(starts * mask)
