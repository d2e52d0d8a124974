"""Checks that clauses on real registers compute what each block's list of instructions does.

Both are run on symbols: a value is named by the instruction that made it, or by being live on
entry. The clauses are run as the hardware would, with late writes and passthroughs.
"""

from __future__ import annotations

from asbru.backend.allocate.check import CheckError
from asbru.backend.bifrost.emit.clauses import Emitted
from asbru.backend.bifrost.schedule.clauses import ScheduledBlock, ScheduledTuple, Slot
from asbru.backend.mir import ops
from asbru.backend.mir.ir import REGISTER, Block, Instr, Value
from asbru.isa.bifrost import program as isa


def check_schedule(blocks: list[ScheduledBlock], emitted: Emitted) -> None:
    clauses = dict(zip(map(id, emitted.issues), emitted.clauses, strict=True))
    for scheduled in blocks:
        run = _BlockRun(scheduled.block)
        for issues in scheduled.clauses:
            run.clause(issues, clauses[id(issues)])
        run.finish()


class _BlockRun:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.values: dict[Value, object] = {value: value for value in block.live_in}
        self.registers: dict[int, object] = {value.register: value for value in block.live_in}
        self.expected: dict[Instr, dict[Value, object]] = {}
        self.order = {instr: index for index, instr in enumerate(block.instrs)}
        self.ran: list[Instr] = []
        for instr in block.instrs:
            reads = [src.value for src in instr.srcs if src.value.kind == REGISTER]
            self.expected[instr] = {value: self.values[value] for value in reads}
            for index, value in enumerate(instr.defs):
                self.values[value] = (instr, index)

    def clause(self, issues: list[ScheduledTuple], clause: isa.Clause) -> None:
        passing: dict[int, object] = {}
        pending: dict[int, object] = {}
        replies: dict[int, object] = {}
        for issue, pair in zip(issues, clause.tuples, strict=True):
            # A register that is about to be written holds nothing that can be relied on.
            ports = {r: v for r, v in self.registers.items() if r not in pending}
            self.registers.update(pending)
            pending = {}
            produced: dict[int, object] = {}
            for slot, instruction, unit in ((issue.fma, pair.fma, 0), (issue.add, pair.add, 1)):
                if slot is None or instruction is None:
                    continue
                self.read(slot, instruction, ports, passing)
                is_second_half = unit == 1 and slot.instr.op.is_glued
                self.ran += [] if is_second_half else [slot.instr]
                result = (slot.instr, int(is_second_half))
                if instruction.destination >= 0:
                    pending[instruction.destination] = result
                produced[isa.T1 if unit else isa.T0] = passing[isa.T] = result
            passing = produced
            message = issue.message()
            if message is not None:
                replies = self.send(message, clause.header.staging_register)
        self.registers.update(pending)
        self.registers.update(replies)

    def read(
        self,
        slot: Slot,
        instruction: isa.Instruction,
        ports: dict[int, object],
        passing: dict[int, object],
    ) -> None:
        if slot.placement.clears:
            return
        for src, operand in zip(slot.placement.srcs, instruction.operands, strict=True):
            if src.value.kind == REGISTER:
                found = (ports if operand.kind == isa.REGISTER else passing).get(operand.value)
                self.expect(slot.instr, src.value, found)

    def send(self, message: Instr, base: int) -> dict[int, object]:
        for offset in range(message.staged):
            value = message.srcs[len(message.srcs) - message.staged + offset].value
            self.expect(message, value, self.registers.get(base + offset))
        replies: dict[int, object] = {}
        for index, value in enumerate(message.defs):
            first = message.second_vector if index >= message.second_vector else 0
            start = message.defs[first].register if first else base
            register = value.register if message.op is ops.BLEND else start + index - first
            replies[register] = (message, index)
            self.registers.pop(register, None)
        return replies

    def expect(self, instr: Instr, value: Value, found: object) -> None:
        if found != self.expected[instr][value]:
            raise CheckError(f"{instr.op} at {instr.position} reads the wrong value")

    def finish(self) -> None:
        if sorted([self.order[instr] for instr in self.ran]) != list(range(len(self.order))):
            raise CheckError("the schedule drops or repeats an instruction")
        ordered = [instr for instr in self.ran if instr.reads or instr.writes]
        for index, instr in enumerate(ordered):
            for other in ordered[:index]:
                conflict = instr.writes & (other.reads | other.writes) or instr.reads & other.writes
                if conflict and self.order[other] > self.order[instr]:
                    raise CheckError(f"{other.op} at {other.position} overtakes {instr.op}")
        for value in self.block.live_out:
            if self.registers.get(value.register) != self.values[value]:
                raise CheckError(f"r{value.register} is wrong at the end of a block")
