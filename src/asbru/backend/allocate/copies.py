"""Turns phis and staging vectors into plain copies, most of which `coalesce` then removes.

    STORE low, high, x, y     ->    a = MOV x;  b = MOV y;  STORE low, high, a, b

where a and b form a `Group`, which colouring keeps in consecutive registers.
"""

from __future__ import annotations

from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import REGISTER, Instr, Program, Source, Value, group_values, move
from asbru.isa import abi


def eliminate_phis(program: Program) -> None:
    """Each phi gets a register of its own, so its copies may stand ahead of a branch."""
    program.is_ssa = False
    for block in program.blocks:
        arrivals: list[Instr] = []
        for phi in block.phis:
            carrier = program.new_value()
            for pred, src in zip(phi.preds, phi.srcs, strict=True):
                pred.append(move(carrier, src, phi.position))
            arrivals.append(move(phi.defs[0], Source(carrier), phi.position))
        block.phis = []
        block.instrs[:0] = arrivals


def gather_vectors(program: Program, job: Job) -> None:
    """Puts the staging registers of each message in a group, and copies its inputs there."""
    writes = [0] * len(program.values)
    for instr in program.instructions():
        for value in instr.defs:
            writes[value.number] += 1
    target = job.target
    for block in program.blocks:
        instrs, block.instrs = block.instrs, []
        for instr in instrs:
            departures: list[Instr] = []
            if instr.op is ops.BLEND:
                vector = [program.physical(abi.BLEND_COLOUR + n) for n in range(instr.staged)]
                _copy_operands(instr, len(instr.op.operands), vector, block.instrs)
            elif target.aligns_vectors:
                if len(instr.defs) > 1:
                    departures = _own_results(program, instr, writes)
                    group_values(instr.defs, is_aligned=True)
                if instr.op.is_message and target.reads_pair(instr):
                    _gather(program, instr, 0, 2, True, block.instrs)
                _gather(program, instr, len(instr.op.operands), instr.staged, True, block.instrs)
            elif instr.staged or len(instr.staging_outputs()) > 1:
                departures = _own_results(program, instr, writes)
                _gather_in_place(program, instr, block.instrs)
            block.instrs += [instr, *departures]


def _own_results(program: Program, message: Instr, writes: list[int]) -> list[Instr]:
    """A register that others write too may be in their groups, or hold one of the inputs."""
    copies: list[Instr] = []
    for index, value in enumerate(message.defs):
        if writes[value.number] > 1 and not value.is_physical:
            message.defs[index] = program.new_value()
            copies.append(move(value, Source(message.defs[index]), message.position))
    return copies


def _gather_in_place(program: Program, message: Instr, earlier: list[Instr]) -> None:
    """For a target on which a message's results replace its inputs."""
    first = len(message.op.operands)
    if not message.defs:
        _gather(program, message, first, message.staged, False, earlier)
        return
    message.defs += [program.new_value() for _ in range(message.staged - len(message.defs))]
    split = message.second_vector or len(message.defs)
    group_values(message.defs[split:], is_aligned=False)
    group_values(message.defs[:split], is_aligned=False)
    _copy_operands(message, first, message.defs[: message.staged], earlier)


def _gather(
    program: Program, message: Instr, first: int, count: int, is_aligned: bool, earlier: list[Instr]
) -> None:
    if count > 1 or (count == 1 and message.srcs[first].value.kind != REGISTER):
        vector = [program.new_value() for _ in range(count)]
        group_values(vector, is_aligned)
        _copy_operands(message, first, vector, earlier)


def _copy_operands(message: Instr, first: int, vector: list[Value], earlier: list[Instr]) -> None:
    for index, value in enumerate(vector, first):
        earlier.append(move(value, message.srcs[index], message.position))
        message.srcs[index] = Source(value)
