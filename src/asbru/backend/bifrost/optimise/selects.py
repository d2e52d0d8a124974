"""Merges a comparison and the select that reads it into CSEL, while the FMA unit has room.

    c = FCMP a, b {lt}
    r = MUX y, x, c         ->    r = CSEL a, b, x, y {lt}

Apart they are two instructions that either unit can run; together, one that only FMA can. A
test against zero is the exception: MUX has those built in, so they always merge.
"""

from __future__ import annotations

from asbru.backend.bifrost.placements import FMA_ONLY, unit_loads, zero_test
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import find_users
from asbru.backend.mir.ir import REGISTER, Instr, Program
from asbru.backend.optimise.dead_code import remove_dead_code


def fuse_selects(program: Program, job: Job) -> None:
    """Fuses until FMA-only work would outnumber the rest by a tenth of the block."""
    if not any(instr.op is ops.MUX for instr in program.instructions()):
        return
    users = find_users(program)
    for block in program.blocks:
        compares = [i for i in block.instrs if _is_fusable(i, users)]
        if not compares:
            continue
        loads = unit_loads(block.instrs, job)
        room = len(block.instrs) * 11 // 10 - 2 * loads[FMA_ONLY]
        for compare in sorted(compares, key=lambda each: each.defs[0].uses):
            selects = users[compare.defs[0].number]
            if not zero_test(compare):
                room -= 2 * len(selects) + 1
                if room < 0:
                    continue
            for select in selects:
                select.op = ops.SELECT_ON[compare.op]
                select.srcs = [*compare.srcs, select.srcs[1], select.srcs[0]]
                select.modifiers = {"cmpf": compare.modifiers["cmpf"]}
    remove_dead_code(program)


def _is_fusable(compare: Instr, users: list[list[Instr]]) -> bool:
    if compare.op not in ops.SELECT_ON:
        return False
    mask = compare.defs[0]
    if compare.modifiers.get("result_type") != "m1" or (mask.uses > 3 and not zero_test(compare)):
        return False
    if not all(src.is_plain for src in compare.srcs):
        return False
    for select in users[mask.number]:
        if select.op is not ops.MUX or select.modifiers or select.block is not compare.block:
            return False
        values = {src.value for src in compare.srcs + select.srcs[:2]}
        registers = sum([value.kind == REGISTER for value in values])
        words = sum([value.kind != REGISTER and value.number != 0 for value in values])
        # A tuple has three read ports and two FAU words.
        if mask in values or registers > 3 or words > 2:
            return False
    return True
