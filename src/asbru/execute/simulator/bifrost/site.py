"""A message in its clause."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from asbru.execute.simulator.alu.variant import UnknownBehaviourError, Variant
from asbru.execute.simulator.catalogue import Catalogue
from asbru.execute.simulator.messages.site import Effect, Site
from asbru.isa.abi import register_format_of


@dataclass(frozen=True, slots=True)
class ClauseSite(Site):
    """`fau` is the tuple's FAU index, and `partner` its FMA instruction if that steers this one."""

    fau: int = 0
    partner: Variant | None = None


ClauseEffects = Catalogue[Callable[[ClauseSite], Effect]]


def register_format_in(descriptor: int) -> str:
    if not register_format_of(descriptor):
        raise UnknownBehaviourError(f"the conversion descriptor {descriptor:#010x}")
    return register_format_of(descriptor)
