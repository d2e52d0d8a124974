"""Moves work between the three arithmetic units, which run side by side.

FMA multiplies and adds floats. CVT moves, compares, converts and adds integers. The SFU has the
special functions, but also shifts and logic, at a quarter of the rate. The busiest unit sets the
pace.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Program
from asbru.backend.mir.pool import ALL_ONES, SIGN
from asbru.backend.valhall import ops as valhall
from asbru.backend.valhall.forms import spelling_of
from asbru.isa.valhall.table import CVT, FMA

_MASKS: Final = {0xFF: (ops.U8_TO_U32, "b"), 0xFFFF: (ops.U16_TO_U32, "h")}
_EXPONENT: Final = 0x7F800000


def avoid_shifts(program: Program, job: Job) -> None:
    """Doubling is a sum, and taking a byte or a half is a conversion."""
    for instr in program.instructions():
        op = instr.op
        is_and = op is ops.LSHIFT_AND or op is ops.RSHIFT_AND
        if not (is_and or op is ops.LSHIFT_OR or op is ops.RSHIFT_OR) or instr.modifiers:
            continue
        value, other, shift = instr.srcs[0], instr.srcs[1].constant(), instr.srcs[2].constant()
        if not 0 <= shift < 32 or not (is_and or other == 0):
            continue
        mask = other if is_and else ALL_ONES >> shift
        if shift and (op is ops.LSHIFT_AND or op is ops.LSHIFT_OR):
            if shift == 1 and not is_and:
                instr.op, instr.srcs = ops.IADD, [value, value]
            elif shift == 16 and not is_and:
                instr.op, instr.srcs = ops.MKVEC, [job.pool.zero, value.with_lane("h0")]
        elif mask in _MASKS and shift % mask.bit_length() == 0:
            instr.op, prefix = _MASKS[mask]
            instr.srcs = [value.with_lane(f"{prefix}{shift // mask.bit_length()}")]


def balance_units(program: Program, job: Job) -> None:
    """Either FMA or CVT can load a float constant, or apply a float's modifiers."""
    lead = 0  # How far CVT's work is ahead of FMA's.
    for block in program.blocks:
        for instr in block.instrs:
            if instr.op.unit == ops.ARITHMETIC:
                unit = spelling_of(instr.op).form.unit
                lead += block.weight * (int(unit == CVT) - int(unit == FMA))
    for block in program.blocks:
        for instr in block.instrs:
            if lead > block.weight and instr.op is valhall.IADD_IMM:
                is_normal = 0 < instr.immediates["constant"] & _EXPONENT < _EXPONENT
                if is_normal and instr.srcs[0].constant() == 0:
                    instr.op, lead = valhall.FADD_IMM, lead - 2 * block.weight
            elif -lead > block.weight and instr.op is ops.FADD and instr.srcs[1].constant() == SIGN:
                instr.op, instr.srcs = ops.FMAX, instr.srcs[:1] * 2
                lead += 2 * block.weight
