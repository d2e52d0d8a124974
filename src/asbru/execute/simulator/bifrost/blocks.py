"""Translates a decoded clause, once, into closures.

They work on a list of values: the 64 registers, then a place for each result and FAU word of the
clause. Ports and passthroughs become places in that list, so running a tuple decodes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Final, TypeAlias

from asbru.execute.arrays import EVERY
from asbru.execute.simulator.alu.catalogue import SECOND_HALVES, form_of, operation_for
from asbru.execute.simulator.alu.form import FloatMode, Operation, UnknownBehaviourError
from asbru.execute.simulator.alu.selection import comparison
from asbru.execute.simulator.causes import Reason, cause
from asbru.execute.simulator.group import REGISTERS
from asbru.execute.simulator.messages.catalogue import effect_builder
from asbru.execute.simulator.messages.site import Effect, Site
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.words import ZERO, Word, constant, make_taint, undefined
from asbru.isa.bifrost import program
from asbru.isa.bifrost.encoding.header import FLUSH_ALWAYS
from asbru.isa.bifrost.program import Clause, Instruction, Operand, Tuple

Step: TypeAlias = Callable[[list[Word], Threads], None]

_BLEND_SHADER_REGISTERS: Final = 16
_RETURN_ADDRESS: Final = 48
_STEERING: Final = ("DTSEL_IMM", "ATOM_C", "ATOM_C1", "ATOM_C_RETURN", "ATOM_C1_RETURN")
_ELIDING_FLOWS: Final = (6, 7)


@dataclass(slots=True)
class Issue:
    """One tuple. `fma` and `add` are the places of its results."""

    steps: list[Step] = field(default_factory=list)
    fma: int | None = None
    add: int | None = None


@dataclass(slots=True)
class Block:
    """`reads` and `writes` are the sets of registers that go through ports.

    `places` follows the registers in the list of values. `inputs` names those that depend on the
    draw, with the kind and value of their operand.
    """

    clause: Clause
    issues: list[Issue] = field(default_factory=list)
    places: list[Word] = field(default_factory=list)
    inputs: dict[tuple[int, int], int] = field(default_factory=dict)
    reads: int = 0
    writes: int = 0
    instructions: int = 0
    sends: bool = False
    branches: bool = False
    synchronises: bool = False


def translate(clause: Clause, labelled: Sequence[Clause]) -> Block:
    """`labelled` is the program, whose clauses the labels number."""
    return _Translator(clause, labelled).block


class _Translator:
    def __init__(self, clause: Clause, labelled: Sequence[Clause]) -> None:
        self.block = Block(clause)
        self._labelled = labelled
        self._header, self._offset = clause.header, clause.offset
        header = clause.header
        self._mode = FloatMode(
            header.flush_to_zero == FLUSH_ALWAYS, header.suppress_inf, header.suppress_nan
        )
        self._constants: dict[int, int] = {}
        self._passthroughs: dict[int, int | None] = {}
        self._just_written: list[int] = []
        for pair in clause.tuples:
            issue = Issue()
            try:
                self._translate(pair, issue)
            except UnknownBehaviourError as error:
                issue.steps = [_failure(error)]
            self.block.issues.append(issue)

    def _translate(self, pair: Tuple, issue: Issue) -> None:
        if self._header.flush_to_zero not in (0, FLUSH_ALWAYS):
            raise UnknownBehaviourError(f"flush-to-zero mode {self._header.flush_to_zero}")
        if self._header.flow in _ELIDING_FLOWS:
            raise UnknownBehaviourError(f"flow control value {self._header.flow}")
        fma, add = pair.fma, pair.add
        fma_places: list[int] = []
        if fma is not None:
            fma_places = [self._place_of(operand) for operand in fma.operands]
            issue.fma = self._first_half(fma, fma_places, issue)
        self._passthroughs[program.T] = issue.fma
        if add is not None:
            places = [self._place_of(operand) for operand in add.operands]
            issue.add = self._second_half(pair, add, places, fma_places, issue)

        self._passthroughs = {program.T0: issue.fma, program.T1: issue.add}
        self._just_written = []
        for instruction, result in ((fma, issue.fma), (add, issue.add)):
            if instruction is not None:
                self.block.instructions += instruction.spec.name != "NOP"
                if instruction.destination >= 0:
                    self._commit(instruction, result, issue)
        if add is not None and add.spec.name == "BLEND":
            issue.steps.append(_blend_shader_call(self._offset))

    def _first_half(self, fma: Instruction, places: list[int], issue: Issue) -> int | None:
        if fma.spec.name == "NOP" or (fma.spec.mnemonic in _STEERING and not fma.spec.has_result):
            return None
        return self._compute(operation_for(fma, self._mode), places, issue)

    def _second_half(
        self, pair: Tuple, add: Instruction, places: list[int], fma_places: list[int], issue: Issue
    ) -> int | None:
        spec, fma = add.spec, pair.fma
        self.block.sends |= bool(spec.message)
        if spec.name in ("NOP", "BARRIER"):
            self.block.synchronises |= spec.name == "BARRIER"
            return None
        if spec.is_branch:
            self.block.branches = True
            issue.steps.append(self._branch(add, places))
            return None
        if spec.key in SECOND_HALVES:
            first, build = SECOND_HALVES[spec.key]
            if fma is None or fma.spec.mnemonic != first:
                raise UnknownBehaviourError(f"{spec.key} without {first} in its tuple")
            return self._compute(build(form_of(fma, self._mode)), fma_places + places, issue)
        builder = effect_builder(spec.name)
        if builder is None:
            return self._compute(operation_for(add, self._mode), places, issue)
        partner = form_of(fma, self._mode) if fma and fma.spec.mnemonic in _STEERING else None
        form = form_of(add, self._mode)
        site = Site(form, self._offset, self._header.staging_register, pair.fau, partner)
        operands = places + fma_places if spec.name == "ATOM_CX" else places
        result = self._new_place(undefined(cause(Reason.PASSTHROUGH, self._offset)))
        issue.steps.append(_effect_step(builder(site), operands, result))
        return result if spec.has_result else None

    def _compute(self, operation: Operation, operands: list[int], issue: Issue) -> int:
        result = self._new_place(ZERO)
        issue.steps.append(_operation_step(operation, operands, result))
        return result

    def _branch(self, branch: Instruction, places: list[int]) -> Step:
        mnemonic, target = branch.spec.mnemonic, places[-1]
        if mnemonic not in ("JUMP", "BRANCH", "BRANCHZ"):
            raise UnknownBehaviourError(branch.spec.key)
        test = None if mnemonic == "JUMP" else comparison(form_of(branch, self._mode))

        def step(values: list[Word], threads: Threads) -> None:
            taken = EVERY
            if test is not None:
                other = values[places[1]] if mnemonic == "BRANCH" else ZERO
                taken, causes = test(values[places[0]], other)
                threads.require(causes, "the condition of the branch", threads.group.mask)
            threads.branch = taken, values[target]

        return step

    def _commit(self, instruction: Instruction, result: int | None, issue: Issue) -> None:
        register = instruction.destination
        source = self._undefined(Reason.PASSTHROUGH) if result is None else result
        self.block.writes |= 1 << register
        self._just_written.append(register)
        if instruction.write_mask == program.WHOLE:
            issue.steps.append(_write(register, source))
        else:
            issue.steps.append(_half_write(register, source, instruction.write_mask))

    def _place_of(self, operand: Operand) -> int:
        kind, value = operand.kind, operand.value
        if kind == program.REGISTER:
            if value in self._just_written:
                return self._undefined(Reason.LATENCY, value)
            self.block.reads |= 1 << value
            return value
        if kind == program.PASSTHROUGH:
            place = self._passthroughs.get(value)
            return self._undefined(Reason.PASSTHROUGH) if place is None else place
        if kind == program.CONSTANT:
            if value not in self._constants:
                self._constants[value] = self._new_place(constant(value) if value else ZERO)
            return self._constants[value]
        if kind == program.LABEL:
            kind, value = program.ADDRESS, self._labelled[value].offset
        if (kind, value) not in self.block.inputs:
            self.block.inputs[kind, value] = self._new_place(ZERO)
        return self.block.inputs[kind, value]

    def _undefined(self, reason: Reason, register: int = 0) -> int:
        return self._new_place(undefined(cause(reason, self._offset, register)))

    def _new_place(self, initial: Word) -> int:
        self.block.places.append(initial)
        return REGISTERS + len(self.block.places) - 1


def _operation_step(operation: Operation, operands: Sequence[int], result: int) -> Step:
    first, fetch = operands[0], itemgetter(*operands)

    def unary(values: list[Word], _: Threads) -> None:
        values[result] = operation(values[first])

    def general(values: list[Word], _: Threads) -> None:
        values[result] = operation(*fetch(values))

    return unary if len(operands) == 1 else general


def _effect_step(effect: Effect, operands: Sequence[int], result: int) -> Step:
    def step(values: list[Word], threads: Threads) -> None:
        word = effect(threads, *[values[place] for place in operands])
        if word is not None:
            values[result] = word

    return step


def _write(register: int, source: int) -> Step:
    def step(values: list[Word], _: Threads) -> None:
        values[register] = values[source]

    return step


def _half_write(register: int, source: int, write_mask: int) -> Step:
    low, high = (source, register) if write_mask == program.LOW_HALF else (register, source)

    def step(values: list[Word], _: Threads) -> None:
        a, b = values[low], values[high]
        taint = make_taint(a.half_causes(0), b.half_causes(1))
        values[register] = Word(None, (a.halves()[0], b.halves()[1]), taint)

    return step


def _blend_shader_call(offset: int) -> Step:
    """The driver may turn any BLEND into a call, so code must not count on these registers."""
    registers = (*range(_BLEND_SHADER_REGISTERS), _RETURN_ADDRESS)
    destroyed = [(number, undefined(cause(Reason.BLENDED, offset, number))) for number in registers]

    def step(values: list[Word], _: Threads) -> None:
        for register, word in destroyed:
            values[register] = word

    return step


def _failure(error: UnknownBehaviourError) -> Step:
    def step(values: list[Word], _: Threads) -> None:
        raise error

    return step
