"""Finds data races: threads that touch the same bytes of memory with nothing to order them.

    v = tile[id + 1];       the simulator runs every load before any store, and so gets the
    tile[id] = v;           answer that was meant; on a GPU, one warp may get ahead of another

A run only logs its accesses, which costs next to nothing. At each barrier and at the end, the
logged writes are sorted by address, and the accesses that fall among them are looked up.

Accesses are ordered if they are one warp's, or one workgroup's with a barrier between. Lanes that
store to the same bytes in one instruction are not. Stores of equal values do not conflict, nor do
atomics with each other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import Final, NamedTuple

import numpy as np

from asbru.execute.resources.memory import NOWHERE
from asbru.execute.simulator.values import Array, Mask

# A log is checked and emptied at this many addresses, which hold 16 MiB. Short arrays count as
# `_LEAST_WEIGHT`, for what they cost besides their elements.
_LOG_ADDRESSES: Final = 1 << 21
_LEAST_WEIGHT: Final = 64


class Kind(Enum):
    """A compare-and-swap is apart from other atomics, since its loop starts with a plain load."""

    LOAD = "loads"
    STORE = "stores"
    ATOMIC = "atomically updates"
    SWAP = "atomically swaps"


# What each kind of write conflicts with. In global memory `atomicCounter` is a plain load.
_GLOBAL_CONFLICTS: Final[dict[Kind, tuple[Kind, ...]]] = {Kind.STORE: tuple(Kind)}
_SHARED_CONFLICTS: Final = _GLOBAL_CONFLICTS | {Kind.ATOMIC: (Kind.LOAD,)}


class Touch(NamedTuple):
    """One message's access, in the lanes of `mask`. `offset` locates it in the code."""

    kind: Kind
    offset: int
    addresses: Array
    size: int
    mask: Mask
    stored: Sequence[Array] = ()


class Race(NamedTuple):
    """Two accesses, in the order in which the simulator made them, and a lane of each."""

    first: Touch
    first_lane: int
    second: Touch
    second_lane: int


class AccessLog:
    """The accesses of `lanes` lanes to one memory. `warp` and `workgroup` are sizes in lanes.

    `workgroup` is None for shared memory, which is one workgroup's.
    """

    def __init__(
        self, lanes: int, warp: int, workgroup: int | None, report: Callable[[Race], None]
    ) -> None:
        self._lanes, self._warp, self._workgroup, self._report = lanes, warp, workgroup, report
        self._touches: list[Touch] = []
        self._since_barrier = self._weight = 0

    def add(self, touch: Touch) -> None:
        self._touches.append(touch)
        self._weight += max(len(touch.addresses), len(touch.mask), _LEAST_WEIGHT)
        if self._weight > _LOG_ADDRESSES:
            self.finish()

    def pass_barrier(self) -> None:
        if self._workgroup is None:
            self.finish()
        else:
            self._check(self._touches[self._since_barrier :], self._warp, counts_collisions=True)
            self._since_barrier = len(self._touches)

    def finish(self) -> None:
        self._check(self._touches[self._since_barrier :], self._warp, counts_collisions=True)
        if self._since_barrier and self._workgroup and self._workgroup < self._lanes:
            self._check(self._touches, self._workgroup, counts_collisions=False)
        self._touches, self._since_barrier, self._weight = [], 0, 0

    def _check(self, touches: list[Touch], ordered_lanes: int, counts_collisions: bool) -> None:
        unit = 4 if all(touch.size % 4 == 0 for touch in touches) else 1
        conflicts = _GLOBAL_CONFLICTS if self._workgroup else _SHARED_CONFLICTS
        for kind, conflicting in conflicts.items():
            numbers = [number for number, touch in enumerate(touches) if touch.kind is kind]
            others = [number for number, touch in enumerate(touches) if touch.kind in conflicting]
            if numbers and others:
                writes = _Writes(touches, numbers, self._lanes, unit)
                for number in others:
                    for race in writes.races(number, ordered_lanes, counts_collisions):
                        self._report(race)


def _is_within(touch: Touch, write: Touch) -> bool:
    """Whether each lane touches only what it writes itself, as in `y[i] += x[i]`."""
    if touch.size > write.size or (touch.mask & ~write.mask).any():
        return False
    return bool((touch.addresses == write.addresses).all())


class _Writes:
    """Some of a log's writes, as a row for each `unit` bytes, by address and then by time."""

    def __init__(self, touches: list[Touch], numbers: list[int], lanes: int, unit: int) -> None:
        self._touches, self._lane_count, self._unit = touches, lanes, unit
        rows = [self._rows(touches[number]) for number in numbers]
        addresses, lanes_of_rows = (np.concatenate(column) for column in zip(*rows, strict=True))
        order = np.argsort(addresses, kind="stable")
        self._addresses, self._lanes = addresses[order], lanes_of_rows[order]
        self._numbers = np.repeat(numbers, [len(each) for each, _ in rows])[order]
        self._overlap = bool((self._addresses[1:] == self._addresses[:-1]).any())
        self._latest = [touches[number] for number in numbers[-4:]]
        self._values: Array | None = None
        if self._overlap and touches[numbers[0]].kind is Kind.STORE:
            self._values = np.concatenate([self._stored(touches[n]) for n in numbers])[order]

    def races(self, number: int, ordered_lanes: int, counts_collisions: bool) -> Iterator[Race]:
        """An access's conflicts with the first and the last write to each of its bytes."""
        touch = self._touches[number]
        if (touch.kind is Kind.STORE and not self._overlap) or not self._is_near(touch):
            return
        if not self._overlap and any(_is_within(touch, write) for write in self._latest):
            return
        addresses, lanes = self._rows(touch)
        first = np.searchsorted(self._addresses, addresses).clip(max=len(self._addresses) - 1)
        hit, ends = self._addresses[first] == addresses, [first]
        collided = np.zeros(1, np.bool_)
        if self._overlap:
            last = np.searchsorted(self._addresses, addresses, "right") - 1
            ends.append(last)
            if counts_collisions and self._values is not None:
                collided = (first != last) & (self._numbers[first] == self._numbers[last])
        for rows in ends:
            writers = self._lanes[rows]
            apart = (writers // ordered_lanes != lanes // ordered_lanes) | collided
            racing = hit & apart & (writers != lanes)
            if touch.kind is Kind.STORE and self._values is not None:
                racing &= self._values[rows] != self._stored(touch)
            places = np.flatnonzero(racing)
            for at in places[np.unique(self._numbers[rows[places]], return_index=True)[1]]:
                pair = [(int(self._numbers[rows[at]]), int(writers[at])), (number, int(lanes[at]))]
                (early, early_lane), (late, late_lane) = sorted(pair)
                yield Race(self._touches[early], early_lane, self._touches[late], late_lane)

    def _is_near(self, touch: Touch) -> bool:
        """A quick test, which clears the loads from buffers that nothing writes."""
        low, high = int(touch.addresses.min()), int(touch.addresses.max()) + touch.size
        start, end = self._addresses.searchsorted([min(low, NOWHERE), min(high, NOWHERE)])
        return bool(start < end)

    def _active(self, touch: Touch) -> Array:
        mask = touch.mask & (touch.addresses != NOWHERE)
        lanes = np.flatnonzero(np.broadcast_to(mask, self._lane_count))
        # Where all lanes do the very same, the two furthest apart stand for the rest.
        is_uniform = all(len(array) == 1 for array in (touch.addresses, *touch.stored))
        return lanes[[0, -1]] if is_uniform and len(lanes) > 2 else lanes

    def _rows(self, touch: Touch) -> tuple[Array, Array]:
        lanes, steps = self._active(touch), np.arange(0, touch.size, self._unit)
        starts = touch.addresses.take(lanes, mode="clip").astype(np.int64)
        return (starts[:, None] + steps).ravel(), lanes.repeat(len(steps))

    def _stored(self, touch: Touch) -> Array:
        lanes = self._active(touch)
        words = np.stack([word.take(lanes, mode="clip") for word in touch.stored], 1)
        return words.view(f"u{self._unit}")[:, : touch.size // self._unit].ravel()
