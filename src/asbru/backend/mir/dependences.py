"""Which instructions of a block must follow which, through registers and through memory."""

from __future__ import annotations

from heapq import heappop, heappush

from asbru.backend.mir.ir import REGISTER, Block, Instr, Value
from asbru.backend.mir.ops import EVERYTHING


class _Location:
    """A register or a memory space: its last writer, and the readers since."""

    __slots__ = ("readers", "walk", "writer")

    def __init__(self, walk: object) -> None:
        self.walk = walk
        self.writer = -1
        self.readers: list[int] = []

    def read(self, index: int, before: list[int]) -> None:
        _add_once(before, self.writer)
        self.readers.append(index)

    def write(self, index: int, before: list[int]) -> None:
        if self.writer != index:
            _add_once(before, self.writer)
        for reader in self.readers:
            if reader != index:
                _add_once(before, reader)
        self.writer = index
        self.readers.clear()


def _add_once(indices: list[int], index: int) -> None:
    for other in indices:
        if other == index:
            return
    if index >= 0:
        indices.append(index)


def _location_of(value: Value, walk: object) -> _Location:
    place = value.mark
    if not isinstance(place, _Location) or place.walk is not walk:
        place = value.mark = _Location(walk)
    return place


def dependences(instrs: list[Instr]) -> list[list[int]]:
    """For each instruction, the indices of the earlier ones that it must follow."""
    walk = object()
    spaces = [_Location(walk) for _ in range(EVERYTHING.bit_length())]
    found: list[list[int]] = []
    for index, instr in enumerate(instrs):
        before: list[int] = []
        for src in instr.srcs:
            if src.value.kind == REGISTER:
                _location_of(src.value, walk).read(index, before)
        for bit in range(len(spaces) if instr.reads else 0):
            if instr.reads >> bit & 1:
                spaces[bit].read(index, before)
        for value in instr.defs:
            _location_of(value, walk).write(index, before)
        for bit in range(len(spaces) if instr.writes else 0):
            if instr.writes >> bit & 1:
                spaces[bit].write(index, before)
        found.append(before)
    return found


def restore_order(block: Block) -> None:
    """Delay whatever stands ahead of the definition of an operand. Needs SSA form."""
    instrs = block.instrs
    place = {instr: index for index, instr in enumerate(instrs)}
    waiting = [0] * len(instrs)
    after: list[list[int]] = [[] for _ in instrs]
    last_ordered = -1
    for index, instr in enumerate(instrs):
        before: list[int] = []
        for src in instr.srcs:
            definition = src.value.definition
            if definition is not None and definition in place:
                before.append(place[definition])
        if not instr.is_pure:
            before += [last_ordered] if last_ordered >= 0 else []
            last_ordered = index
        waiting[index] = len(before)
        for earlier in before:
            after[earlier].append(index)
    ready = [index for index in range(len(instrs)) if not waiting[index]]
    block.instrs = []
    while ready:
        index = heappop(ready)
        block.instrs.append(instrs[index])
        for later in after[index]:
            waiting[later] -= 1
            if not waiting[later]:
                heappush(ready, later)
    assert len(block.instrs) == len(instrs)
    if block.target is not None:
        block.instrs.remove(instrs[-1])
        block.instrs.append(instrs[-1])
