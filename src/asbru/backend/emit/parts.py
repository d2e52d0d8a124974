"""Packs one entry point."""

from __future__ import annotations

from asbru.backend.allocate.colour import Lifetimes, register_mask
from asbru.backend.emit.clauses import emit_clauses
from asbru.backend.emit.scoreboard import (
    assign_scoreboard,
    fragment_order_waits,
    terminate_helpers,
)
from asbru.backend.mir import Program
from asbru.backend.push import PushLayout
from asbru.backend.schedule.clauses import ScheduledBlock
from asbru.isa.bifrost.encoding.pack import pack_program
from asbru.isa.gpus import Gpu


class Allocated:
    """A scheduled program whose values have their registers."""

    def __init__(
        self, program: Program, blocks: list[ScheduledBlock], lifetimes: Lifetimes, file_size: int
    ) -> None:
        self.program = program
        self.blocks = blocks
        self.lifetimes = lifetimes
        self.file_size = file_size


class PackedPart:
    def __init__(self, allocated: Allocated, push: PushLayout, gpu: Gpu) -> None:
        program = allocated.program
        self.program = program
        self.blocks = allocated.blocks
        self.lifetimes = allocated.lifetimes
        clauses = [clause for scheduled in allocated.blocks for clause in scheduled.clauses]
        opening = [issue.message() for issue in clauses[0]] if clauses else []
        must_wait = any(fragment_order_waits(message) for message in opening)
        self.has_leading_nop = must_wait and not gpu.has_first_clause_waits
        self.emitted = emit_clauses(allocated.blocks, push, self.has_leading_nop)
        self.entry_waits = assign_scoreboard(self.emitted)
        if program.name == "fragment":
            terminate_helpers(self.emitted)
        packed = pack_program(self.emitted.clauses)
        self.code = packed.code
        self.offsets = packed.offsets
        self.preload = register_mask(program.blocks[0].live_in)
        self.registers_used = len({value.register for value in self.lifetimes.runs})
        # The count is also how a driver learns the mode.
        least = 1 if allocated.file_size == 32 else 33
        self.work_registers = max(self.registers_used, least) if gpu.has_32_register_mode else 64
