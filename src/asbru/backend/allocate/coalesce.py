"""Coalescing: removes copies by giving both ends one register.

    a = FADD x, y
    b = MOV a           ->    b = FADD x, y

Two registers interfere if one is written while the other is live. Where only the order within a
block causes that, the write is moved down past the last read. Needs a program without phis.
"""

from __future__ import annotations

from typing import Final

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import REGISTER, Block, Group, Instr, Program, Value
from asbru.backend.mir.liveness import find_liveness

_LOW_REGISTERS: Final = 16  # A group that is fixed to a register must lie within r0-r15.


def coalesce_copies(program: Program, job: Job) -> None:
    if job.live_limit > tuning.LAST_RESORT:
        coalesce(program, physical=True)


class _Web:
    """Everything that has been merged into one register."""

    def __init__(self, value: Value) -> None:
        self.value = value
        self.defs: dict[Block, list[Instr]] = {}
        self.refs: dict[Block, list[Instr]] = {}
        self.live_out: dict[Block, None] = {}

    @property
    def size(self) -> int:
        return len(self.refs) + len(self.live_out)

    def writes_near(self, other: _Web) -> list[Instr]:
        """Its writes, or at least those in the blocks where the other may be live."""
        if len(self.defs) <= other.size:
            return [instr for instrs in self.defs.values() for instr in instrs]
        blocks = [block for block in [*other.refs, *other.live_out] if block in self.defs]
        return [instr for block in blocks for instr in self.defs[block]]


def _is_copy(instr: Instr) -> bool:
    return instr.op is ops.MOV and instr.srcs[0].value.kind == REGISTER


def _is_idle(instr: Instr) -> bool:
    return _is_copy(instr) and instr.defs[0] is instr.srcs[0].value


def _reads(instr: Instr, value: Value) -> bool:
    return any(src.value is value for src in instr.srcs)


def coalesce(program: Program, physical: bool) -> None:
    """With `physical`, registers may also merge with those that the ABI fixes."""
    copies = [(b, instr) for b in program.blocks for instr in b.instrs if _is_copy(instr)]
    if not copies:
        return
    coalescer = _Coalescer(program, [instr for _, instr in copies])
    copies.sort(key=lambda each: -each[0].weight)
    for _, copy in copies:
        first, second = copy.defs[0], copy.srcs[0].value
        if first is not second and (physical or not (first.is_physical or second.is_physical)):
            coalescer.merge(first, second)
    for block in program.blocks:
        block.instrs = [instr for instr in block.instrs if not _is_idle(instr)]


class _Coalescer:
    def __init__(self, program: Program, copies: list[Instr]) -> None:
        find_liveness(program)
        self.webs: dict[Value, _Web] = {}
        for copy in copies:
            for value in (copy.defs[0], copy.srcs[0].value):
                for member in _members(value).values():
                    if member not in self.webs:
                        self.webs[member] = _Web(member)
        for block in program.blocks:
            for value in block.live_out:
                if value in self.webs:
                    self.webs[value].live_out[block] = None
            for order, instr in enumerate(block.instrs):
                instr.block, instr.order = block, order
                for value in instr.defs + [src.value for src in instr.srcs]:
                    if value in self.webs:
                        self.webs[value].refs.setdefault(block, []).append(instr)
                for value in instr.defs:
                    if value in self.webs:
                        self.webs[value].defs.setdefault(block, []).append(instr)

    def merge(self, kept: Value, other: Value) -> None:
        """Unites the two values' groups so that they coincide, if nothing interferes."""
        if kept.group is not None and kept.group is other.group:
            return
        if other.is_physical or (kept.group is None and other.group is not None):
            kept, other = other, kept
        elif other.group is None and self.webs[other].size > self.webs[kept].size:
            kept, other = (other, kept) if kept.group is None else (kept, other)
        places, shift = _members(kept), kept.offset - other.offset
        arriving = {offset + shift: value for offset, value in _members(other).items()}
        if kept.is_physical:
            if min(arriving) < 0 or max(arriving) >= _LOW_REGISTERS:
                return
        elif max(*places, *arriving) - min(*places, *arriving) >= tuning.LONGEST_GROUP:
            return
        parity = (
            -1 if other.group is None or other.group.parity < 0 else other.group.parity + shift & 1
        )
        if kept.group is not None and kept.group.parity + parity == 1:
            return  # One of the two vectors would start at an odd register.
        meeting = [(places[at], value) for at, value in arriving.items() if at in places]
        if not self.can_share(meeting):
            return
        if kept.group is not None and parity >= 0:
            kept.group.parity = parity
        for at, value in arriving.items():
            if at in places:
                self.rename(value, places[at])
            else:
                assert kept.group is not None
                kept.group.place(value, at)

    def can_share(self, meeting: list[tuple[Value, Value]]) -> bool:
        for _ in range(tuning.DELAYS_PER_MERGE):
            conflict = self.find_interference(meeting)
            if conflict is None:
                return True
            if not self.delay(conflict[0], conflict[1]):
                return False
        return False

    def find_interference(self, meeting: list[tuple[Value, Value]]) -> tuple[Instr, _Web] | None:
        for first, second in meeting:
            for written, other in ((first, second), (second, first)):
                web = self.webs[other]
                for instr in self.webs[written].writes_near(web):
                    if _is_copy(instr) and instr.srcs[0].value is other:
                        continue
                    if other in instr.defs or _last_read(web, instr) > instr.order:
                        return instr, web
        return None

    def delay(self, write: Instr, web: _Web) -> bool:
        """Moves `write`, and what depends on it, below the last read of the web's old value."""
        block = write.block
        assert block is not None
        start, end = write.order, _last_read(web, write)
        limit = min(start + tuning.LONGEST_DELAY, len(block.instrs) - int(block.target is not None))
        if not start < end < limit:
            return False
        delayed, passed = [write], []
        written = set(write.defs)
        read = {src.value for src in write.srcs}
        reads, writes = write.reads, write.writes
        for instr in block.instrs[start + 1 : end + 1]:
            follows = bool(instr.writes & (reads | writes) or instr.reads & writes)
            follows = follows or any(src.value in written for src in instr.srcs)
            follows = follows or any(value in written or value in read for value in instr.defs)
            if instr.op is ops.BLEND or (follows and _reads(instr, web.value)):
                return False
            if follows and instr.staged and instr.writes:
                return False  # A delayed store keeps its whole vector live, and such delays add up.
            if follows:
                delayed.append(instr)
                written.update(instr.defs)
                read.update([src.value for src in instr.srcs])
                reads, writes = reads | instr.reads, writes | instr.writes
            else:
                passed.append(instr)
        block.instrs[start : end + 1] = passed + delayed
        for order in range(start, end + 1):
            block.instrs[order].order = order
        return True

    def rename(self, old: Value, new: Value) -> None:
        gone, web = self.webs.pop(old), self.webs[new]
        for block, instrs in gone.refs.items():
            for instr in instrs:
                instr.defs = [new if value is old else value for value in instr.defs]
                instr.srcs = [s.with_value(new) if s.value is old else s for s in instr.srcs]
            # A copy from the register to itself is as good as gone.
            refs = web.refs.get(block, []) + instrs
            web.refs[block] = [instr for instr in refs if not _is_idle(instr)]
            defs = web.defs.get(block, []) + gone.defs.get(block, [])
            if defs:
                web.defs[block] = [instr for instr in defs if not _is_idle(instr)]
        web.live_out.update(gone.live_out)


def _members(value: Value) -> dict[int, Value]:
    group: Group | None = value.group
    return {0: value} if group is None else group.members


def _last_read(web: _Web, after: Instr) -> int:
    """Where the web's value at `after` is last read: past the block's end if it lives on."""
    block = after.block
    assert block is not None
    refs = web.refs.get(block, [])
    end, last = len(block.instrs), -1
    for ref in refs:
        if after.order < ref.order < end and web.value in ref.defs:
            end = ref.order
    if end == len(block.instrs) and block in web.live_out:
        return end
    for ref in refs:
        if max(after.order, last) < ref.order <= end and _reads(ref, web.value):
            last = ref.order
    return last
