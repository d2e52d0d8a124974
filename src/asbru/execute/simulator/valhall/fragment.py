"""Valhall's colour instructions, which state the registers' type themselves."""

from __future__ import annotations

from typing import Final

from asbru.execute.simulator.messages.fragment import (
    access_tile,
    apply_coverage,
    blend,
    common_value,
)
from asbru.execute.simulator.messages.site import Effect
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.valhall.site import ProgramEffects, ProgramSite
from asbru.execute.simulator.values import Word
from asbru.isa.valhall.rules.fragments import blend_target

EFFECTS: Final = ProgramEffects()


@EFFECTS.define("BLEND")
def _blend(site: ProgramSite) -> Effect:
    """A blend shader is the driver's, so the colour is written here in that case too."""
    target, held = blend_target(site.instruction), site.variant["register_format"]

    def effect(threads: Threads, control: Word, _: Word, coverage: Word) -> None:
        apply_coverage(threads, coverage)
        blend(threads, site, common_value(threads, control, "the blend descriptor"), target, held)

    return effect


@EFFECTS.define("LD_TILE", "ST_TILE")
def _tile(site: ProgramSite) -> Effect:
    def effect(threads: Threads, selector: Word, coverage: Word, conversion: Word) -> None:
        threads.require(conversion.causes(), "the conversion descriptor")
        access_tile(threads, site, selector, coverage, site.variant["register_format"])

    return effect
