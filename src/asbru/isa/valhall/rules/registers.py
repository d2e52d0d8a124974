"""The rules about what registers hold: that they exist, are defined, and were not dropped."""

from __future__ import annotations

from asbru.isa.abi import lowest_register, register_range
from asbru.isa.environment import Environment
from asbru.isa.valhall.errors import Rule, ValhallError
from asbru.isa.valhall.graph import Graph
from asbru.isa.valhall.instruction import REGISTER, Instruction


def check_registers(graph: Graph, environment: Environment) -> list[ValhallError]:
    program, writes = graph.program, graph.writes
    marks = [instruction.last_used() for instruction in program]
    dropped = graph.forward(0, lambda index, state: (state | marks[index]) & ~writes[index])
    defined = graph.forward(environment.preloaded, lambda index, state: state | writes[index])
    reachable, absent = graph.reachable(), environment.absent_registers()
    errors = []
    for index, instruction in enumerate(program):
        if missing := absent & (graph.reads[index] | writes[index]):
            reason = f"r{lowest_register(missing)} does not exist with 32 registers"
            errors.append(ValhallError(reason, Rule.REGISTER_EXISTS, index))
        if dropped[index] & graph.reads[index] and (stale := dropped[index] & _used(instruction)):
            reason = (
                f"r{lowest_register(stale)} is read after it was marked as used for the last time"
            )
            errors.append(ValhallError(reason, Rule.READ_AFTER_LAST_USE, index))
        if reachable[index] and (unset := _vital_registers(instruction) & ~defined[index]):
            reason = f"r{lowest_register(unset)} is neither preloaded nor written before this"
            errors.append(ValhallError(reason, Rule.UNDEFINED_REGISTER, index))
    return errors


def _used(instruction: Instruction) -> int:
    """The registers whose value it looks at. Only a run can tell staged data from padding."""
    registers, form = 0, instruction.form
    ignores_first = instruction.modifier("sample") == "center"
    for at, (source, allowed) in enumerate(zip(instruction.sources, form.sources, strict=True)):
        if source.kind == REGISTER and not (at == 0 and ignores_first):
            first = source.index + int(source.swizzle == "w1")
            registers |= register_range(first, 1 if source.swizzle else allowed.words)
    return registers


def _vital_registers(instruction: Instruction) -> int:
    """A branch's condition or a store's address: these matter, whatever follows."""
    form = instruction.form
    if not (form.is_branch or form.writes_memory) or instruction.sources[0].kind != REGISTER:
        return 0
    return register_range(instruction.sources[0].index, form.sources[0].words)
