"""Encodes one entry point."""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.allocate.colour import Lifetimes, register_mask
from asbru.backend.bifrost.emit.check import check_schedule
from asbru.backend.bifrost.emit.clauses import emit_clauses
from asbru.backend.bifrost.emit.scoreboard import (
    assign_scoreboard,
    fragment_order_waits,
    terminate_helpers,
)
from asbru.backend.bifrost.schedule.clauses import ScheduledBlock
from asbru.backend.job import Allocated, Encoded, Job
from asbru.backend.lower.push import PushLayout
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Program
from asbru.isa import metadata
from asbru.isa.bifrost.encoding.pack import pack_program
from asbru.isa.bifrost.statistics import part_statistics


class BifrostPart(Allocated):
    def __init__(
        self, program: Program, blocks: list[ScheduledBlock], lifetimes: Lifetimes, file_size: int
    ) -> None:
        super().__init__(program, file_size, list(lifetimes.runs))
        self.blocks = blocks
        self.lifetimes = lifetimes

    def cost(self) -> int:
        total = 0
        for scheduled in self.blocks:
            for clause in scheduled.clauses:
                size = tuning.TUPLE_COST * len(clause) + tuning.CLAUSE_COST
                total += size * scheduled.block.weight
        return total

    def encode(self, job: Job, push: PushLayout) -> Encoded:
        program, gpu = self.program, job.target.gpu
        clauses = [clause for scheduled in self.blocks for clause in scheduled.clauses]
        opening = [issue.message() for issue in clauses[0]] if clauses else []
        must_wait = any(fragment_order_waits(message) for message in opening)
        has_leading_nop = must_wait and not gpu.has_first_clause_waits
        emitted = emit_clauses(self.blocks, push, has_leading_nop)
        entry_waits = assign_scoreboard(emitted)
        if program.name == "fragment":
            terminate_helpers(emitted)
        if job.settings.validate:
            check_schedule(self.blocks, emitted)
        packed = pack_program(emitted.clauses)
        preloads = [_preload(message) for message in program.preloads]
        size, registers = len(packed.code), self.work_registers(job)
        stats = part_statistics(program.name, emitted.clauses, size, gpu, registers, preloads)
        encoded = Encoded(packed.code, register_mask(program.blocks[0].live_in), stats)
        encoded.entry_waits, encoded.message_preloads = entry_waits, preloads
        for index, returns_to in enumerate([*packed.offsets[1:], 0][: len(packed.offsets)]):
            message = emitted.message(index)
            if message is not None and message.op is ops.BLEND:
                encoded.blend_returns[message] = returns_to
        if job.settings.debug:
            live = [0] * has_leading_nop + self.lifetimes.live_counts() + [0]
            issues = [issue for clause in emitted.issues for issue in clause]
            for issue, count in zip(issues, live, strict=False):
                instrs = [slot.instr if slot else None for slot in (issue.fma, issue.add)]
                encoded.lines.append((instrs, count))
        return encoded


def _preload(message: Instr) -> metadata.MessagePreload:
    register, indices = message.defs[0].offset, message.immediates
    is_half = message.modifiers.get("register_format") == "f16"
    if message.op is ops.LD_VAR:
        return metadata.MessagePreload(register, indices["index"], is_half, message.components)
    return metadata.MessagePreload(
        register,
        indices["varying_index"],
        fp16=is_half,
        texture=True,
        texture_index=indices["texture_index"],
        skip="skip" in message.modifiers,
        zero_lod=message.modifiers["lod_mode"] == "zero_lod",
    )
