"""Checks that spilling and coalescing leave every operand the value that it had in SSA form.

Each register and spill slot holds a set of names: the SSA values that it equals on every path.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from asbru.backend.mir import ops
from asbru.backend.mir.ir import REGISTER, Block, Instr, Program, Value

if TYPE_CHECKING:
    from asbru.backend.job import Job


_State = dict[object, frozenset[object]]


class CheckError(Exception):
    """The back end has made wrong code."""


def remember_operands(program: Program, job: Job) -> None:
    job.checks[program] = AllocationCheck(program)


def check_allocation(program: Program, job: Job) -> None:
    job.checks.pop(program).verify()


def _name(value: Value) -> object:
    """A word of a uniform buffer is the same whichever load fetched it."""
    load = value.definition
    if load is not None and load.is_uniform_load():
        return _loaded(load, load.defs.index(value))
    return value


def _loaded(load: Instr, word: int) -> object:
    return load.srcs[1].constant(), load.srcs[0].constant() + 4 * word


def _copied(value: Value) -> object:
    """The name of a value, looking through the copies that are there in SSA form already."""
    while value.definition is not None and value.definition.op is ops.MOV:
        source = value.definition.srcs[0].value
        if source.is_physical:
            return value.definition, source
        value = source
    return _name(value)


class AllocationCheck:
    """Made while the program is in SSA form; `verify` it before its blocks are rearranged."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.operands: dict[Instr, list[object]] = {}
        self.results: dict[Instr, list[object]] = {}
        self.phis: dict[tuple[Block, Block], list[tuple[object, object]]] = {}
        self.entry: _State = {}
        for value in program.registers.members.values():
            self.entry[value] = frozenset([value])
        for block in program.blocks:
            for phi in block.phis:
                for pred, src in zip(phi.preds, phi.srcs, strict=True):
                    edge = self.phis.setdefault((pred, block), [])
                    edge.append((phi.defs[0], _copied(src.value)))
            for instr in block.instrs:
                if instr.op is not ops.MOV or instr.effect:
                    self.operands[instr] = [_copied(src.value) for src in instr.srcs]
                    self.results[instr] = [_name(value) for value in instr.defs]
                elif instr.srcs[0].value.is_physical:
                    arrives = instr.srcs[0].value
                    self.entry[arrives] |= {(instr, arrives)}

    def verify(self) -> None:
        blocks = self.program.blocks
        states: dict[Block, _State] = {blocks[0]: self.entry}
        changed = True
        while changed:
            changed = False
            for block in blocks:
                state = self.run(block, dict(states[block]), False)
                for successor in block.successors():
                    arriving = _through_phis(state, self.phis.get((block, successor), []))
                    old = states.get(successor)
                    if old is not None:
                        arriving = {p: n & arriving[p] for p, n in old.items() if p in arriving}
                    changed |= arriving != old
                    states[successor] = arriving
        for block in blocks:
            self.run(block, dict(states[block]), True)

    def run(self, block: Block, state: _State, is_final: bool) -> _State:
        for instr in block.instrs:
            held = [_held(state, src.value) for src in instr.srcs]
            if instr in self.operands:
                for index, name in enumerate(self.operands[instr]):
                    if is_final and name not in held[index]:
                        where = f"operand {index} of {instr.op} at {instr.position}"
                        raise CheckError(f"allocation gave the wrong value to {where}")
                names = self.results[instr]
                if block.loop_depth and not instr.is_uniform_load():
                    state = _without(state, frozenset(names))
                for index, value in enumerate(instr.defs):
                    state[value] = frozenset(names[index : index + 1])
            elif instr.writes == ops.SPILLS:
                state[instr.srcs[0].constant()] = held[2]
            elif instr.reads == ops.SPILLS:
                state[instr.defs[0]] = state.get(instr.srcs[0].constant(), frozenset())
            elif instr.op is ops.MOV:
                state[instr.defs[0]] = held[0]
            else:
                state[instr.defs[0]] = frozenset([_loaded(instr, 0)])
        return state


def _held(state: _State, value: Value) -> frozenset[object]:
    return state.get(value, frozenset()) if value.kind == REGISTER else frozenset([value])


def _without(state: _State, stale: frozenset[object]) -> _State:
    """A value that is made again is no longer in the places that held its last instance."""
    return {place: names - stale for place, names in state.items()}


def _through_phis(state: _State, phis: list[tuple[object, object]]) -> _State:
    if not phis:
        return state
    renamed = _without(state, frozenset([result for result, _ in phis]))
    for place, names in state.items():
        renamed[place] |= {result for result, source in phis if source in names}
    return renamed
