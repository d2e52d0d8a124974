"""Straight-line machine code, translated once into closures that the scheduler runs.

A block is a Bifrost clause, or a run of Valhall instructions that ends as a clause would: it sends
at most one message, and it waits, branches or reconverges only at its end.

The closures work on a list of values: the 64 registers, then a *place* for each constant, uniform
and temporary of the block. An operand is an index into that list, so running decodes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import TypeAlias

from asbru.execute.engine import Counts
from asbru.execute.simulator.alu.variant import Operation, UnknownBehaviourError
from asbru.execute.simulator.messages.site import Effect
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.undefined import Reason, cause
from asbru.execute.simulator.values import ZERO, Word, constant, make_taint, undefined
from asbru.isa.abi import CLOBBERED_BY_BLEND, REGISTERS, registers_in

Action: TypeAlias = Callable[[list[Word], Threads], None]


@dataclass(slots=True)
class Step:
    """What a warp issues at once. `location` is for faults, and `label` and `text` for traces."""

    offset: int
    index: int
    location: str
    label: str
    text: Callable[[], str]
    actions: list[Action] = field(default_factory=list)
    passthroughs: tuple[int | None, int | None] = None, None
    """The places of results that the next step can read without a register."""


@dataclass(slots=True)
class Block:
    """`following` is the offset of the block that runs next, unless a branch is taken."""

    offset: int
    following: int = 0
    steps: list[Step] = field(default_factory=list)
    issued: Counts = field(default_factory=Counts)
    """What one warp of one thread adds to the counts."""
    places: list[Word] = field(default_factory=list)
    constants: dict[int, int] = field(default_factory=dict)
    inputs: dict[tuple[int, int], int] = field(default_factory=dict)
    """The places that depend on the draw, by the kind and value of their operand."""
    reads: int = 0
    writes: int = 0
    slot: int | None = None
    """The scoreboard slot of its message, if it sends one."""
    waits: int = 0
    frees_staging_inputs: bool = False
    ends_helpers_before: bool = False
    ends_helpers_after: bool = False
    branches: bool = False
    reconverges: bool = False
    stays_converged: bool = False
    """The code claims that no warp divides here, or meets lanes that it left behind."""
    synchronises: bool = False
    ends: bool = False

    def new_place(self, initial: Word = ZERO) -> int:
        self.places.append(initial)
        return REGISTERS + len(self.places) - 1

    def constant_place(self, bits: int) -> int:
        if bits not in self.constants:
            self.constants[bits] = self.new_place(constant(bits) if bits else ZERO)
        return self.constants[bits]

    def input_place(self, kind: int, value: int) -> int:
        if (kind, value) not in self.inputs:
            self.inputs[kind, value] = self.new_place()
        return self.inputs[kind, value]


def compute(operation: Operation, operands: Sequence[int], result: int) -> Action:
    first, fetch = operands[0], itemgetter(*operands)

    def unary(values: list[Word], _: Threads) -> None:
        values[result] = operation(values[first])

    def general(values: list[Word], _: Threads) -> None:
        values[result] = operation(*fetch(values))

    return unary if len(operands) == 1 else general


def perform(effect: Effect, operands: Sequence[int], result: int) -> Action:
    def action(values: list[Word], threads: Threads) -> None:
        word = effect(threads, *[values[place] for place in operands])
        if word is not None:
            values[result] = word

    return action


def copy(source: int, register: int) -> Action:
    def action(values: list[Word], _: Threads) -> None:
        values[register] = values[source]

    return action


def copy_half(source: int, register: int, half: int) -> Action:
    low, high = (register, source) if half else (source, register)

    def action(values: list[Word], _: Threads) -> None:
        a, b = values[low], values[high]
        taint = make_taint(a.half_causes(0), b.half_causes(1))
        values[register] = Word(None, (a.halves()[0], b.halves()[1]), taint)

    return action


def destroy(registers: int, reason: Reason, offset: int) -> Action:
    lost = [
        (number, undefined(cause(reason, offset, number))) for number in registers_in(registers)
    ]

    def action(values: list[Word], _: Threads) -> None:
        for register, word in lost:
            values[register] = word

    return action


def call_blend_shader(offset: int) -> Action:
    """The driver may turn any BLEND into a call, so code must not count on its registers."""
    return destroy(CLOBBERED_BY_BLEND, Reason.BLENDED, offset)


def fail(error: UnknownBehaviourError) -> Action:
    def action(values: list[Word], _: Threads) -> None:
        raise error

    return action
