"""Turns phis and staging vectors into plain copies, most of which `coalesce` then removes.

    STORE low, high, x, y     ->    a = MOV x;  b = MOV y;  STORE low, high, a, b

where a and b form a `Group`, which colouring keeps in consecutive registers.
"""

from __future__ import annotations

from asbru.backend.mir import ops
from asbru.backend.mir.ir import (
    REGISTER,
    Group,
    Instr,
    Program,
    Source,
    Value,
    move,
)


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


def gather_vectors(program: Program) -> None:
    """Puts the staging registers of each message in a group, and copies its inputs there."""
    writes = [0] * program.value_count
    for instr in program.instructions():
        for value in instr.defs:
            writes[value.number] += 1
    for block in program.blocks:
        instrs, block.instrs = block.instrs, []
        for instr in instrs:
            if instr.staged or len(instr.staging_outputs()) > 1:
                departures = _own_results(program, instr, writes)
                _gather(program, instr, block.instrs)
                block.instrs += [instr, *departures]
            else:
                block.instrs.append(instr)


def _own_results(program: Program, message: Instr, writes: list[int]) -> list[Instr]:
    """A register that others write too may be in their groups, or hold one of the inputs."""
    copies: list[Instr] = []
    for index, value in enumerate(message.defs):
        if writes[value.number] > 1 and not value.is_physical:
            message.defs[index] = program.new_value()
            copies.append(move(value, Source(message.defs[index]), message.position))
    return copies


def _group(values: list[Value]) -> None:
    if len(values) > 1:
        group = Group()
        for offset, value in enumerate(values):
            group.place(value, offset)


def _gather(program: Program, message: Instr, earlier: list[Instr]) -> None:
    first = len(message.srcs) - message.staged
    if message.op is ops.BLEND:
        vector = [program.physical(register) for register in range(message.staged)]
    elif message.second_vector:
        _group(message.defs[message.second_vector :])
        vector = message.defs[: message.second_vector]
    elif message.defs:
        # The results replace the inputs, and the longer of the two decides how many registers.
        message.defs += [program.new_value() for _ in range(message.staged - len(message.defs))]
        vector = message.defs
    elif message.staged == 1 and message.srcs[first].value.kind == REGISTER:
        return
    else:
        vector = [program.new_value() for _ in range(message.staged)]
    if message.op is not ops.BLEND:
        _group(vector)
    for offset in range(message.staged):
        earlier.append(move(vector[offset], message.srcs[first + offset], message.position))
        message.srcs[first + offset] = Source(vector[offset])
