"""Global memory: byte buffers at 64-bit addresses, accessed by many threads at once.

Lanes outside `mask` touch nothing and read zero. An access that is not wholly inside one mapped
buffer raises `ExecutionError`. An engine can make a `Memory` of its own for shared memory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Final

import numpy as np

from asbru.execute.arrays import EVERY, Addresses, Bytes, Indices, Mask, Words
from asbru.execute.errors import ExecutionError

NOWHERE: Final = 0xFFFF_0000_0000
"""The address of a texel outside its image: loads give zero and stores vanish."""

_FIRST_ADDRESS: Final = 0x70_0000_0000
_GAP: Final = 1 << 20

Combine = Callable[[Words, Words], Words]


def _signed(function: np.ufunc) -> Combine:
    return lambda old, new: function(old.view(np.int32), new.view(np.int32)).view(np.uint32)


_ASSOCIATIVE: Final[dict[str, Combine]] = {
    "iadd": np.add,
    "imin": _signed(np.minimum),
    "imax": _signed(np.maximum),
    "umin": np.minimum,
    "umax": np.maximum,
    "iand": np.bitwise_and,
    "ior": np.bitwise_or,
    "ixor": np.bitwise_xor,
    "xchg": lambda old, new: new,
}


class Memory:
    def __init__(self) -> None:
        self._buffers: dict[int, Bytes] = {}
        self._next_address = _FIRST_ADDRESS

    def map(self, data: Bytes, address: int | None = None) -> int:
        """Make `data` itself, not a copy, visible at `address` or at a fresh one."""
        address = self._next_address if address is None else address
        self._next_address = max(self._next_address, ((address + len(data)) // _GAP + 2) * _GAP)
        if len(data) >= len(self._buffers.get(address, ())):
            self._buffers[address] = data
        return address

    def load(self, addresses: Addresses, size: int, mask: Mask = EVERY) -> list[Words]:
        """Read `size` bytes a thread, as words; the last is padded with zeros."""
        if len(addresses) == 1 and mask.any():
            mask = EVERY
        count = max(len(addresses), len(mask))
        result = np.zeros((count, -size % 4 + size), np.uint8)
        for data, threads, offsets in self._locate(addresses, size, mask, count):
            units, places = _units(data, offsets, size)
            result.view(units.dtype)[threads, : places.shape[1]] = units[places]
        return list(np.ascontiguousarray(result.view(np.uint32).T))

    def store(
        self, addresses: Addresses, values: Sequence[Words], size: int, mask: Mask = EVERY
    ) -> None:
        """Write the low `size` bytes of `values`. Where threads collide, the last wins."""
        count = max(len(addresses), len(mask), *map(len, values))
        rows = np.stack([np.broadcast_to(value, count) for value in values], 1).view(np.uint8)
        for data, threads, offsets in self._locate(addresses, size, mask, count):
            units, places = _units(data, offsets, size)
            units[places] = rows.view(units.dtype)[threads, : places.shape[1]]

    def atomic(
        self,
        operation: str,
        addresses: Addresses,
        values: Words,
        mask: Mask,
        expected: Words | None = None,
    ) -> Words:
        """Update a word for each thread in turn, and return the old values.

        `mask` must have an element for **every** thread. The operations are NIR's: iadd, imin,
        imax, umin, umax, iand, ior, ixor, xchg, and cmpxchg, which also takes `expected`.
        """
        count = len(mask)
        result = np.zeros(count, np.uint32)
        values = np.broadcast_to(values, count)
        for data, threads, offsets in self._locate(addresses, 4, mask, count):
            if (offsets & 3).any():
                raise ExecutionError("misaligned atomic", int(threads[np.argmax(offsets & 3)]))
            words = data[: len(data) & ~3].view(np.uint32)
            if expected is not None:
                wanted = np.broadcast_to(expected, count)[threads]
                result[threads] = _compare_exchange(words, offsets >> 2, values[threads], wanted)
            else:
                order = np.argsort(offsets, kind="stable")
                threads, places = threads[order], offsets[order] >> 2
                result[threads] = _scan(words, places, values[threads], _ASSOCIATIVE[operation])
        return result

    def _locate(
        self, addresses: Addresses, size: int, mask: Mask, count: int
    ) -> list[tuple[Bytes, Indices, Indices]]:
        """Each buffer that is hit, with the threads that hit it and their offsets."""
        addresses = np.broadcast_to(addresses.astype(np.uint64, copy=False), count)
        return list(self._hits(addresses, size, np.flatnonzero(mask & (addresses != NOWHERE))))

    def _hits(
        self, addresses: Addresses, size: int, threads: Indices
    ) -> Iterator[tuple[Bytes, Indices, Indices]]:
        while len(threads):
            first = int(addresses[threads[0]])
            for base, data in self._buffers.items():
                if base <= first <= base + len(data) - size:
                    break
            else:
                message = f"access of {size} bytes at {first:#x} is out of bounds"
                raise ExecutionError(message, int(threads[0]))
            offsets = addresses[threads] - np.uint64(base)
            inside = offsets <= len(data) - size
            yield data, threads[inside], offsets[inside].astype(np.intp)
            threads = threads[~inside]


def _units(data: Bytes, offsets: Indices, size: int) -> tuple[np.ndarray, Indices]:
    """A buffer as words, or failing that as bytes, and a row of places in it for each access."""
    if size % 4 or (offsets & 3).any():
        return data, offsets[:, None] + np.arange(size)
    return data[: len(data) & ~3].view(np.uint32), (offsets >> 2)[:, None] + np.arange(size // 4)


def load_uniform(data: Bytes, offsets: Words, size: int) -> list[Words]:
    """Read `size` bytes a thread from a uniform buffer, as words. Out of range reads zero."""
    padded = np.zeros((len(data) + 7) & ~3, np.uint8)
    padded[: len(data)] = data
    starts = offsets.astype(np.intp)
    if size % 4 == 0 and not (starts & 3).any():
        words = padded.view(np.uint32)
        return [words.take((starts >> 2) + word, mode="clip") for word in range(size // 4)]
    rows = np.zeros((len(starts), -size % 4 + size), np.uint8)
    rows[:, :size] = padded.take(starts[:, None] + np.arange(size), mode="clip")
    return list(np.ascontiguousarray(rows.view(np.uint32).T))


def _scan(words: Words, places: Indices, values: Words, combine: Combine) -> Words:
    """Apply `values` at sorted `places` with a prefix scan in each run of equal places."""
    running = values.copy()
    step = 1
    while step < len(places) and (same := places[step:] == places[:-step]).any():
        running[step:] = np.where(same, combine(running[:-step], running[step:]), running[step:])
        step *= 2
    old = words[places]
    new = combine(old, running)
    follows = places[1:] == places[:-1]
    old[1:][follows] = new[:-1][follows]
    last = np.append(~follows, True)
    words[places[last]] = new[last]
    return old


def _compare_exchange(words: Words, places: Indices, values: Words, expected: Words) -> Words:
    """Goes thread by thread, since each outcome depends on the one before."""
    old = []
    for place, value, wanted in zip(
        places.tolist(), values.tolist(), expected.tolist(), strict=True
    ):
        old.append(words.item(place))
        if old[-1] == wanted:
            words[place] = value
    return np.array(old, np.uint32)
