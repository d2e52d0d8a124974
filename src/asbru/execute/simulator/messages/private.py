"""Thread-local memory. Its words are kept like registers, so a spill costs next to nothing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.alu.lanes import lanes_taint, pack_bytes
from asbru.execute.simulator.group import NEVER_STORED
from asbru.execute.simulator.shared_memory import allocated
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import ZERO, Array, Mask, Word

_Byte = tuple[Word, int]


def _check_bounds(threads: Threads, offset: int, size: int) -> None:
    limit = allocated(threads.shader.tls_size, 16)
    if offset + size > limit:
        raise ExecutionError(
            f"access of {size} bytes at {offset:#x} is out of bounds: "
            f"there are {limit} bytes of thread-local memory"
        )


def _word_of(parts: Sequence[_Byte]) -> Word:
    word = pack_bytes([(source.bits() >> 8 * byte).astype(np.uint8) for source, byte in parts])
    word.taint = lanes_taint([source.half_causes(byte // 2) for source, byte in parts])
    return word


def load_private(threads: Threads, offsets: Array, size: int, mask: Mask) -> list[Word]:
    memory, count = threads.group.private, (size + 3) // 4

    def load_at(offset: int, _: Mask) -> list[Word]:
        _check_bounds(threads, offset, size)
        if (offset | size) % 4 == 0:
            return [memory.get(offset // 4 + number, NEVER_STORED) for number in range(count)]
        parts = [(memory.get(at // 4, NEVER_STORED), at % 4) for at in range(offset, offset + size)]
        parts += [(ZERO, 0)] * 3
        return [_word_of(parts[start : start + 4]) for start in range(0, size, 4)]

    return threads.for_each(offsets, mask, count, load_at)


def store_private(
    threads: Threads, offsets: Array, words: Sequence[Word], size: int, mask: Mask
) -> None:
    memory = threads.group.private

    def store_at(offset: int, lanes: Mask) -> list[Word]:
        _check_bounds(threads, offset, size)
        for place in range(offset // 4, (offset + size + 3) // 4):
            old, start = memory.get(place, NEVER_STORED), 4 * place - offset
            if (offset | size) % 4 == 0:
                new = words[start // 4]
            else:
                new = _word_of(
                    [
                        (words[at // 4], at % 4) if 0 <= at < size else (old, at - start)
                        for at in range(start, start + 4)
                    ]
                )
            memory[place] = new if lanes is threads.group.mask else new.where(lanes, old)
        return []

    threads.for_each(offsets, mask, 0, store_at)
