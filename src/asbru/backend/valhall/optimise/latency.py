"""Sends each load and sample early, so that arithmetic runs while it is in flight.

    a = FMA x, y, z               t = LD_VAR 1
    t = LD_VAR 1          ->      a = FMA x, y, z
    b = FADD a, t                 b = FADD a, t

A message moves up only while registers are to spare, and never past another message. ATEST, which
waits for older fragments, moves down instead.
"""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Program
from asbru.backend.mir.liveness import find_liveness, pressures
from asbru.backend.valhall.lower.registers import spare_limit


def hoist_messages(program: Program, job: Job) -> None:
    find_liveness(program)
    profiles = [pressures(block.instrs, block.live_out) for block in program.blocks]
    # Constants have yet to take their registers, and gain more from them.
    limit = spare_limit(max([max(each, default=0) for each in profiles])) - tuning.HOIST_MARGIN
    for block, pressure in zip(program.blocks, profiles, strict=True):
        instrs = block.instrs
        for start in range(len(instrs)):
            message, place = instrs[start], start
            if not message.op.is_message or message.effect:
                continue
            count = len(message.defs)
            while start - place < tuning.HOIST_DISTANCE and place > 0:
                if pressure[place - 1] + count > limit or not _can_swap(instrs[place - 1], message):
                    break
                instrs[place - 1], instrs[place] = message, instrs[place - 1]
                pressure[place] = pressure[place - 1] = pressure[place - 1] + count
                place -= 1
    if program.name == "fragment":
        _sink_coverage_test(program.blocks[-1].instrs)


def _sink_coverage_test(instrs: list[Instr]) -> None:
    for place in range(len(instrs) - 1):
        test, later = instrs[place], instrs[place + 1]
        if test.op is ops.ATEST and later.is_pure and _are_independent(later, test):
            instrs[place], instrs[place + 1] = later, test


def _can_swap(earlier: Instr, message: Instr) -> bool:
    return earlier.is_pure and not earlier.op.is_message and _are_independent(earlier, message)


def _are_independent(other: Instr, message: Instr) -> bool:
    if any(src.value in other.defs for src in message.srcs):
        return False
    touched = other.defs + [src.value for src in other.srcs]
    return not any(value in message.defs for value in touched)
