"""Gives each message a scoreboard slot, and makes each clause wait for the messages that it needs.

The hardware does not track a message's registers. A clause's header names the slots that must be
done before the next clause starts.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.allocate.colour import register_mask
from asbru.backend.bifrost.emit.clauses import Emitted
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr
from asbru.isa import abi
from asbru.isa.bifrost import program as isa

_GENERAL_SLOTS: Final = 6
_DEPTH_ORDER: Final = 1 << abi.DEPTH_SLOT
_COLOUR_ORDER: Final = 1 << abi.COLOUR_SLOT
_FRAGMENT_ORDER: Final = {
    ops.ATEST: _DEPTH_ORDER,
    ops.BLEND: _DEPTH_ORDER | _COLOUR_ORDER,
    ops.LD_TILE: _COLOUR_ORDER,
}

# A footprint is a bit set: registers, then memory spaces, then these two.
_MEMORY_SHIFT: Final = abi.REGISTERS
_INTERPOLATOR: Final = 1 << 72
_ANY_MESSAGE: Final = 1 << 73


def fragment_order_waits(message: Instr | None) -> int:
    """The slots that track older fragments, which a message must wait for."""
    return 0 if message is None else _FRAGMENT_ORDER.get(message.op, 0)


class _Footprint:
    """What a clause reads and writes in all, and the part of that which its message does later."""

    def __init__(self, clause: isa.Clause, message: Instr | None) -> None:
        self.late_reads = self.late_writes = self.reads = self.writes = 0
        sent = clause.message()
        if message is not None and sent is not None:
            self.late_reads = register_mask(message.staging_inputs()) | _memory(message.reads)
            self.late_writes = register_mask(message.staging_outputs()) | _memory(message.writes)
            if sent.spec.message in ("varying", "vartex"):
                self.late_writes |= _INTERPOLATOR
            self.reads, self.writes = self.late_reads, self.late_writes
            self.late_writes |= _ANY_MESSAGE
            if message.writes == ops.EVERYTHING:
                self.reads |= _ANY_MESSAGE
            if message.op is ops.BLEND:
                self.writes |= abi.CLOBBERED_BY_BLEND & ~(1 << abi.BLEND_RETURN)
        for pair in clause.tuples:
            for instruction in pair.instructions():
                if instruction.destination >= 0:
                    self.writes |= 1 << instruction.destination
                for operand in instruction.operands:
                    if operand.kind == isa.REGISTER:
                        self.reads |= 1 << operand.value


def _memory(spaces: int) -> int:
    return (spaces & ~ops.COVERAGE) << _MEMORY_SHIFT


def assign_scoreboard(emitted: Emitted) -> int:
    """Returns the slots that the first clause must wait for, which no header can say."""
    clauses = emitted.clauses
    messages = [emitted.message(index) for index in range(len(clauses))]
    footprints = [_Footprint(clause, messages[index]) for index, clause in enumerate(clauses)]
    _assign_slots(clauses, messages)
    successors = [isa.successors(clauses, index) for index in range(len(clauses))]
    # What each slot may still read and write as a clause starts.
    reads = [[0] * 8 for _ in clauses]
    writes = [[0] * 8 for _ in clauses]
    changed = True
    while changed:
        changed = False
        for index, clause in enumerate(clauses):
            header = clause.header
            reading, writing = reads[index][:], writes[index][:]
            reading[header.slot] |= footprints[index].late_reads
            writing[header.slot] |= footprints[index].late_writes
            for later in successors[index]:
                header.wait |= fragment_order_waits(messages[later])
                _guard(clause, reading, writing, footprints[later])
            kept = ~abi.ALL_REGISTERS if header.staging_barrier else -1
            for later in successors[index]:
                for slot in range(8):
                    if not header.wait >> slot & 1 and writing[slot]:
                        merged = reads[later][slot] | reading[slot] & kept
                        grew = merged != reads[later][slot] or writing[slot] & ~writes[later][slot]
                        changed |= bool(grew) and later <= index
                        reads[later][slot] = merged
                        writes[later][slot] |= writing[slot]
    return fragment_order_waits(messages[0]) if clauses else 0


def _guard(clause: isa.Clause, reading: list[int], writing: list[int], later: _Footprint) -> None:
    for slot in range(8):
        overwritten = reading[slot] & later.writes
        if writing[slot] & (later.reads | later.writes) or overwritten > abi.ALL_REGISTERS:
            clause.header.wait |= 1 << slot
        elif overwritten:
            clause.header.staging_barrier = True


def _assign_slots(clauses: list[isa.Clause], messages: list[Instr | None]) -> None:
    """Taking slots in turn lets neighbouring messages overlap."""
    turn = 0
    for clause, message in zip(clauses, messages, strict=True):
        if message is None or message.op in (ops.ATEST, ops.ZS_EMIT):
            continue
        if message.op is ops.BARRIER:
            clause.header.slot = abi.BARRIER_SLOT
            clause.header.wait |= 1 << abi.BARRIER_SLOT
        else:
            clause.header.slot = 1 + turn % (_GENERAL_SLOTS - 1)
            turn += 1


def terminate_helpers(emitted: Emitted) -> None:
    """Ends helper lanes in every clause from which nothing that needs them can be reached."""
    clauses = emitted.clauses
    needed = [
        any(slot.instr.needs_helpers for issue in issues for slot in issue.slots())
        for issues in emitted.issues
    ]
    changed = True
    while changed:
        changed = False
        for index in range(len(clauses) - 1, -1, -1):
            if not needed[index] and any(needed[i] for i in isa.successors(clauses, index)):
                needed[index] = changed = True
    for clause, has_need in zip(clauses, needed, strict=True):
        clause.header.terminate = not has_need
