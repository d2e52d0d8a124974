"""Finds loads, and stores, of one block that lie side by side in memory and can be one message.

a = load_ssbo 0, i + 4
b = load_ssbo 0, i + 8    ->    a, b = LOAD i + 4
"""

from __future__ import annotations

from typing import Final

from asbru.backend import tuning
from asbru.nir import ir, op
from asbru.nir.access import is_volatile

_MESSAGE_BYTES: Final = 16
_LOADS: Final = ("load_ubo", "load_ssbo", "load_shared", "load_scratch")
_STORES: Final = ("store_ssbo", "store_shared", "store_scratch")


class Access:
    """The bytes from `start` to `end`, counted from `root`: the part of the offset that varies."""

    def __init__(self, instr: ir.Instr, order: int) -> None:
        self.instr = instr
        self.order = order
        self.is_store = instr.op.name in _STORES
        root, self.start = instr.srcs[-1], instr.number("base")
        while root.op.name == "iadd":
            first, second = root.srcs
            if first.op.kind == op.CONSTANT:
                first, second = second, first
            if second.op.kind != op.CONSTANT:
                break
            root, self.start = first, self.start + _signed(second)
        self.root = None if root.op.kind == op.CONSTANT else root
        self.start += _signed(root) if self.root is None else 0
        self.end = self.start + 4 * (instr.srcs[0] if self.is_store else instr).components
        self.buffer = instr.srcs[int(self.is_store) : -1]

    def overlaps(self, other: Access) -> bool:
        return self.start < other.end and other.start < self.end


def _signed(constant: ir.Instr) -> int:
    return (constant.values[0] ^ 1 << 31) - (1 << 31)


class Run:
    """`accesses` go up in memory. The message stands in the place of `leader`."""

    def __init__(self, accesses: list[Access]) -> None:
        self.accesses = accesses
        self.start = accesses[0].start
        self.words = (max([access.end for access in accesses]) - self.start) // 4
        in_order = sorted(accesses, key=lambda access: access.order)
        self.leader = in_order[-1] if accesses[0].is_store else in_order[0]


def find_runs(block: ir.Block) -> dict[ir.Instr, Run]:
    """The run of each access that is in one."""
    finder = _Finder()
    for order, instr in enumerate(block.instrs):
        if instr.op.kind != op.INTRINSIC:
            continue
        name = instr.op.name
        value = instr.srcs[0] if name in _STORES else instr
        if (name in _LOADS or name in _STORES) and value.bits == 32 and not is_volatile(instr):
            if name != "load_ubo" or instr.srcs[1].op.kind != op.CONSTANT:
                finder.add(Access(instr, order))
        elif not instr.op.can_reorder:
            for space in list(finder.open):
                finder.close(space)
    for space in list(finder.open):
        finder.close(space)
    return finder.runs


class _Finder:
    """For each memory space, loads from any number of roots are open, or stores to just one."""

    def __init__(self) -> None:
        self.open: dict[str, dict[object, list[Access]]] = {}
        self.latest: dict[str, Access] = {}
        self.runs: dict[ir.Instr, Run] = {}

    def add(self, access: Access) -> None:
        space = access.instr.op.name.partition("_")[2]
        key = (access.is_store, access.root, access.start % 4, *access.buffer)
        group = self.open.get(space, {}).get(key, [])
        if access.is_store:
            if not group or any(access.overlaps(other) for other in group):
                self.close(space)
        elif space in self.open and self.latest[space].is_store:
            self.close(space)
        group = self.open.setdefault(space, {}).setdefault(key, [])
        if group and access.order - group[0].order > tuning.ACCESS_MERGE_DISTANCE:
            self.split(group)
            group.clear()
        group.append(access)
        self.latest[space] = access

    def close(self, space: str) -> None:
        for group in self.open.pop(space, {}).values():
            self.split(group)

    def split(self, group: list[Access]) -> None:
        """A load may span words that nobody wants; a store may not."""
        rows: list[list[Access]] = []
        for access in sorted(group, key=lambda each: each.start):
            is_near = bool(rows) and access.end - rows[-1][0].start <= _MESSAGE_BYTES
            if is_near and (not access.is_store or access.start == rows[-1][-1].end):
                rows[-1].append(access)
            else:
                rows.append([access])
        for row in rows:
            if len(row) > 1:
                self.runs.update(dict.fromkeys([access.instr for access in row], Run(row)))
