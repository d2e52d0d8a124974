"""Bifrost's colour instructions, which take the registers' type from a descriptor."""

from __future__ import annotations

from typing import Final

from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.bifrost.site import ClauseEffects, ClauseSite, register_format_in
from asbru.execute.simulator.messages.fragment import (
    access_tile,
    apply_coverage,
    blend,
    common_value,
)
from asbru.execute.simulator.messages.site import (
    Effect,
)
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.undefined import Reason, cause
from asbru.execute.simulator.values import Word, undefined
from asbru.isa.abi import BLEND_RETURN, BLEND_SHADER
from asbru.isa.bifrost.program import FAU_BLEND

EFFECTS: Final = ClauseEffects()


@EFFECTS.define("BLEND")
def _blend(site: ClauseSite) -> Effect:
    return_address = undefined(cause(Reason.BLENDED, site.offset, BLEND_RETURN))

    def effect(threads: Threads, coverage: Word, *descriptor: Word) -> Word:
        apply_coverage(threads, coverage)
        control, conversion = (common_value(threads, w, "the blend descriptor") for w in descriptor)
        target, info = site.fau - FAU_BLEND, threads.shader.fs
        if control & 3 == BLEND_SHADER:
            # The blend shader is the driver's. It takes the type that the metadata reports.
            types = [each.type for each in (info.blend if info else []) if each.target == target]
            if not types:
                raise ExecutionError("the blend descriptor is of no render target")
            blend(threads, site, control, target, types[0])
        else:
            blend(threads, site, control, target, register_format_in(conversion))
        return return_address

    return effect


@EFFECTS.define("LD_TILE", "ST_TILE")
def _tile(site: ClauseSite) -> Effect:
    def effect(threads: Threads, selector: Word, coverage: Word, conversion: Word) -> None:
        held = register_format_in(common_value(threads, conversion, "the conversion descriptor"))
        access_tile(threads, site, selector, coverage, held)

    return effect
