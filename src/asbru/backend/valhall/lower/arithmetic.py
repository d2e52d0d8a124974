"""Rewrites the shared operations that Valhall lacks, or has only on its slow unit.

    r = MUX y, x, c       ->    r = CSEL.f32 c, c, y, x {eq}
    c = FCMP a, b         ->    c = FCMP_OR a, b, 0

A true boolean is all ones, which is a NaN and so unequal to itself. Testing that needs no constant,
and an instruction can read only two.
"""

from __future__ import annotations

from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Program
from asbru.backend.valhall import ops as valhall


def lower_arithmetic(program: Program, job: Job) -> None:
    for instr in program.instructions():
        op, srcs = instr.op, instr.srcs
        if op is ops.MUX and not instr.modifiers:
            instr.op, instr.modifiers = ops.CSEL_F32, {"cmpf": "eq"}
            instr.srcs = [srcs[2], srcs[2], srcs[0], srcs[1]]
        elif op is ops.SWZ:
            lane = srcs[0].lane
            instr.op, instr.srcs = (
                ops.MKVEC,
                [srcs[0].with_lane("h" + n) for n in (lane[1], lane[-1])],
            )
        elif op in valhall.WITH_OR:
            instr.op, instr.srcs = valhall.WITH_OR[op], [*srcs, job.pool.zero]
