"""Schedules a program and assigns its registers, giving up freedom until the registers suffice.

A result that is read only by the next tuple travels on a *passthrough*, and takes no register.
"""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.allocate.colour import Lifetimes, colour
from asbru.backend.bifrost.emit.parts import BifrostPart
from asbru.backend.bifrost.schedule.blocks import Scheduler
from asbru.backend.bifrost.schedule.clauses import ScheduledBlock
from asbru.backend.job import Job, OutOfRegisters
from asbru.backend.mir.ir import REGISTER, Program
from asbru.backend.mir.liveness import find_liveness
from asbru.isa import abi


def schedule_and_colour(program: Program, job: Job) -> None:
    find_liveness(program)
    scheduler = Scheduler(program, job)
    peak = max([dag.peak for dag in scheduler.dags])
    # In a long program, vectors are sure to fragment the registers somewhere.
    is_long = sum([len(dag.nodes) for dag in scheduler.dags]) > tuning.LONG_PROGRAM
    half = abi.HALF_REGISTERS
    highest_limit = max(peak + tuning.FRAGMENTATION, 20) if is_long else half
    for file_size, limit in _attempts(job, peak):
        if file_size == half and limit > highest_limit:
            continue
        blocks, push = scheduler.schedule(job.push, job.strategy, limit)
        lifetimes = _lifetimes(program, blocks)
        if colour(lifetimes, file_size):
            job.push = push
            job.allocated.append(BifrostPart(program, blocks, lifetimes, file_size))
            return
        # A limit near what this schedule needed would only give it again.
        needed = max(lifetimes.live_counts())
        was_fragmented = needed <= half - tuning.FRAGMENTATION
        highest_limit = needed - tuning.FRAGMENTATION if was_fragmented else half
    raise OutOfRegisters


def _attempts(job: Job, peak: int) -> list[tuple[int, int]]:
    """The size of the register file, and the most live values that the scheduler may aim for."""
    gpu, found = job.target.gpu, []
    if gpu.has_32_register_mode and peak <= tuning.HALF_FILE_REACH:
        lowest = min(peak, tuning.SCARCE_REGISTERS)
        found += [(abi.HALF_REGISTERS, n) for n in tuning.HALF_FILE_LIMITS if n >= lowest]
    if job.info.may_use_whole_file(gpu):
        return found + [(abi.REGISTERS, n) for n in tuning.WHOLE_FILE_LIMITS]
    return [*found, (abi.HALF_REGISTERS, 0)]


def _lifetimes(program: Program, blocks: list[ScheduledBlock]) -> Lifetimes:
    lifetimes = Lifetimes()
    for scheduled in blocks:
        _add_block(lifetimes, scheduled)
    lifetimes.finish(program)
    return lifetimes


def _add_block(lifetimes: Lifetimes, scheduled: ScheduledBlock) -> None:
    top = lifetimes.add_block(sum([len(clause) for clause in scheduled.clauses]))
    point = lifetimes.size - 1
    needed_until = dict.fromkeys(scheduled.block.live_out, point)
    for clause in reversed(scheduled.clauses):
        # A message may touch its staging registers at any time until the clause ends.
        clause_end = point
        for issue in reversed(clause):
            message, slots = issue.message(), issue.slots()
            for slot in reversed(slots):
                if slot.result is not None:
                    lifetimes.cover(slot.result, point, needed_until.pop(slot.result, point))
            if message is not None:
                for value in message.defs:
                    lifetimes.cover(value, point, max(needed_until.pop(value, 0), clause_end))
                for value in message.staging_inputs():
                    lifetimes.cover(value, point, clause_end)
                    needed_until.setdefault(value, point - 1)
            for slot in slots:
                for index, src in enumerate(slot.placement.srcs):
                    if src.value.kind == REGISTER and slot.passthroughs[index] < 0:
                        needed_until.setdefault(src.value, point - 1)
            point -= 1
    for value, last in needed_until.items():
        lifetimes.cover(value, top, last)
