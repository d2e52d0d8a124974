"""One instruction as data, and how a compiler builds it.

    fma = build("FMA.f32", 2, [register(0).negated(), uniform(8), ZERO.negated()], ["clamp_0_1"])
    load = build("LOAD.i64", 4, [register(2).last()], ["unsigned"], {"offset": -8}, slot=1)
    load.flow = wait_for(1 << 1)
    code = encode_program([fma, load, build("NOP", flow=END)])

Modifiers are the words of the assembly text. `rules.operands` says whether the operands of an
instruction go together, and `encoding` turns it into bits.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Final

from asbru.isa.abi import register_range
from asbru.isa.valhall.errors import ValhallError
from asbru.isa.valhall.fau import CONSTANT_INDEX, CONSTANTS, SPECIAL_NAMES, SPECIALS
from asbru.isa.valhall.flow import NO_FLOW
from asbru.isa.valhall.staging import staging_counts
from asbru.isa.valhall.table import UNSET, Form, form_named

# Kinds of source.
REGISTER: Final = 0
UNIFORM: Final = 1
CONSTANT: Final = 2
SPECIAL: Final = 3

# The halves of its destination that an instruction writes.
LOW_HALF: Final = 1
HIGH_HALF: Final = 2
BOTH_HALVES: Final = 3


class Source:
    """Never changed once made. A 64-bit source names its low word.

    `index` is a register, a uniform word, an entry of `CONSTANTS` or a word of `SPECIALS`.
    `swizzle` is as in the text ("h1", "h10", "b3"); "" takes the lanes as they are.
    """

    def __init__(
        self,
        kind: int,
        index: int,
        swizzle: str = "",
        absolute: bool = False,
        negate: bool = False,
        invert: bool = False,
        last_use: bool = False,
    ) -> None:
        self.kind = kind
        self.index = index
        self.swizzle = swizzle
        self.absolute = absolute
        self.negate = negate
        self.invert = invert
        self.last_use = last_use

    def modified(
        self, swizzle: str = "", absolute: bool = False, negate: bool = False, invert: bool = False
    ) -> Source:
        """The same operand with just these modifiers."""
        return Source(self.kind, self.index, swizzle, absolute, negate, invert, self.last_use)

    def swizzled(self, swizzle: str) -> Source:
        return self.modified(swizzle, self.absolute, self.negate, self.invert)

    def negated(self) -> Source:
        return self.modified(self.swizzle, self.absolute, not self.negate, self.invert)

    def last(self, last_use: bool = True) -> Source:
        """With a last-use mark, after which the register is undefined."""
        return Source(
            self.kind, self.index, self.swizzle, self.absolute, self.negate, self.invert, last_use
        )

    def is_zero(self) -> bool:
        return self.kind == CONSTANT and CONSTANTS[self.index] == 0

    def special_name(self) -> str:
        return SPECIAL_NAMES[self.index & ~1] if self.kind == SPECIAL else ""


def register(number: int) -> Source:
    return Source(REGISTER, number)


def uniform(word: int) -> Source:
    return Source(UNIFORM, word)


def constant(value: int) -> Source:
    """`value` must be in `CONSTANT_INDEX`."""
    if value not in CONSTANT_INDEX:
        raise ValhallError(
            f"0x{value:X} is not a built-in constant; load it with IADD_IMM or from a uniform"
        )
    return Source(CONSTANT, CONSTANT_INDEX[value])


def special(name: str, word: int = 0) -> Source:
    return Source(SPECIAL, SPECIALS[name] + word)


ZERO: Final = constant(0)


class Instruction:
    """`modifiers` maps the name of each of the form's fields to its choice.

    `destination` is the first of the `result_count` registers that are written, by arithmetic or
    by a message. `staging` is the first of the `staging_count` registers that a message reads.
    """

    def __init__(self, form: Form) -> None:
        self.form = form
        self.sources: list[Source] = []
        self.modifiers: dict[str, str] = {}
        self.immediates: dict[str, int] = {}
        self.destination = 0
        self.result_count = form.destination_words
        self.halves = BOTH_HALVES
        self.staging = 0
        self.staging_count = 0
        self.flow = NO_FLOW

    def modifier(self, name: str) -> str:
        """Gives "none" if the form has no such field."""
        return self.modifiers.get(name, UNSET)

    def has(self, flag: str) -> bool:
        return self.modifiers.get(flag) == flag

    @property
    def slot(self) -> int:
        """The scoreboard slot of a message. ATEST has no field for it, and uses slot 0."""
        return int(self.modifiers.get("slot", "slot0")[4])

    @slot.setter
    def slot(self, slot: int) -> None:
        if "slot" in self.form.modifiers:
            self.modifiers["slot"] = f"slot{slot}"

    def written(self) -> int:
        """This and the next three are sets of registers."""
        return register_range(self.destination, self.result_count)

    def staged(self) -> int:
        return register_range(self.staging, self.staging_count)

    def read(self) -> int:
        registers = self.staged()
        for source, form in zip(self.sources, self.form.sources, strict=True):
            if source.kind == REGISTER:
                registers |= register_range(source.index, form.words)
        return registers

    def last_used(self) -> int:
        registers = 0
        for source, form in zip(self.sources, self.form.sources, strict=True):
            if source.last_use:
                registers |= register_range(source.index, form.words)
        return registers

    def always_branches(self) -> bool:
        return self.form.is_branch and self.sources[0].is_zero() and self.has("eq")


def build(
    name: str,
    destination: int = 0,
    sources: Sequence[Source] = (),
    modifiers: Iterable[str] = (),
    immediates: Mapping[str, int] | None = None,
    *,
    staging: int = 0,
    slot: int = 0,
    flow: int = NO_FLOW,
    halves: int = BOTH_HALVES,
) -> Instruction:
    """The counts of staging registers follow from the modifiers. Immediates left out are 0."""
    form = form_named(name)
    instruction = Instruction(form)
    instruction.slot = slot
    instruction.modifiers = choose_modifiers(form, modifiers, instruction.modifiers)
    instruction.sources = list(sources)
    instruction.immediates = dict.fromkeys(form.immediates, 0)
    instruction.immediates.update(immediates or {})
    instruction.destination, instruction.staging = destination, staging
    instruction.flow, instruction.halves = flow, halves
    if form.is_message:
        counts = staging_counts(form, instruction.modifiers)
        instruction.staging_count, instruction.result_count = counts
    return instruction


def choose_modifiers(form: Form, words: Iterable[str], chosen: dict[str, str]) -> dict[str, str]:
    """Add to `chosen` the field that each word sets, then the defaults of the other fields."""
    for word in words:
        fields = [field.name for field in form.modifiers.values() if word in field.codes]
        free = [name for name in fields if name not in chosen]
        if not fields:
            raise ValhallError(f"{form.name} has no modifier '.{word}'")
        if not free:
            raise ValhallError(
                f"'.{word}' follows '.{chosen[fields[0]]}', which sets the same field"
            )
        chosen[free[0]] = word
    for field in form.modifiers.values():
        if not chosen.setdefault(field.name, field.default):
            raise ValhallError(f"{form.name} needs one of .{', .'.join(field.codes)}")
    return chosen
