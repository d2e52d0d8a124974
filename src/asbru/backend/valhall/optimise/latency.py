"""Sends each load and sample early, so that arithmetic runs while it is in flight.

    a = FMA x, y, z               t = LD_VAR 1
    t = LD_VAR 1          ->      a = FMA x, y, z
    b = FADD a, t                 b = FADD a, t

A message moves up only while registers are to spare, and never past another message.
"""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir.ir import (
    Instr,
    Program,
)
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


def _can_swap(earlier: Instr, message: Instr) -> bool:
    if earlier.op.is_message or not earlier.is_pure:
        return False
    if any(src.value in earlier.defs for src in message.srcs):
        return False
    touched = earlier.defs + [src.value for src in earlier.srcs]
    return not any(value in message.defs for value in touched)
