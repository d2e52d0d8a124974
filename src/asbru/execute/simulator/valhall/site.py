"""A Valhall instruction in the shared simulator's terms, where modifiers have Bifrost's names."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from asbru.execute.simulator.alu.variant import FloatMode, Variant
from asbru.execute.simulator.catalogue import Catalogue
from asbru.execute.simulator.messages.site import Effect, Site
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import Word, constant
from asbru.isa.valhall.abi import TABLE_SHIFT, handle, table_named
from asbru.isa.valhall.instruction import Instruction

_FIELD_NAMES: Final = {"cmp": "cmpf", "lane": "lane_dest"}


@dataclass(frozen=True, slots=True)
class ProgramSite(Site):
    """`staging` is the run that is read or, if there is none, the one written.

    `part` names the program: main, position or varying.
    """

    instruction: Instruction
    part: str


ProgramEffects = Catalogue[Callable[[ProgramSite], Effect]]


def variant_of(instruction: Instruction, mode: FloatMode) -> Variant:
    modifiers = {
        _FIELD_NAMES.get(name, name): choice
        for name, choice in instruction.modifiers.items()
        if choice not in ("none", "rte")
    }
    for at, source in enumerate(instruction.sources):
        for name, is_set in (
            ("abs", source.absolute),
            ("neg", source.negate),
            ("not", source.invert),
        ):
            if is_set:
                modifiers[f"{name}{at}"] = name
        if source.swizzle and source.swizzle[0] in "hb":
            modifiers[f"swz{at}"] = source.swizzle
    return Variant(instruction.form.name, modifiers, mode)


def changed(variant: Variant, name: str = "", **modifiers: str) -> Variant:
    return Variant(name or variant.name, variant.modifiers | modifiers, variant.mode)


def immediate_handle(site: ProgramSite) -> Word:
    """The handle that the `_IMM` form of a message holds."""
    immediates = site.instruction.immediates
    return constant(handle(table_named(immediates.get("table", 0)), immediates.get("index", 0)))


def index_in(threads: Threads, handles: Word, table: int, what: str) -> Word:
    """The index of each handle, which must name the driver's table of `what`."""
    bits, causes = handles.bits(), handles.causes()
    wrong = bits >> TABLE_SHIFT != table
    if wrong.any():
        message = f"the handle does not name table {table}, which holds the {what}"
        threads.forbid(wrong, message, threads.effective(threads.defined(causes)))
    return Word(bits & (1 << TABLE_SHIFT) - 1).tainted(causes)
