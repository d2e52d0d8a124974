"""What becomes of a fragment: discard, coverage, depth and colour. There is one sample a pixel."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.engine import FragmentBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.alu.selection import comparison
from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.messages.site import (
    Effect,
    Effects,
    Site,
    from_registers,
    kind_of,
    register_count,
    to_registers,
)
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.undefined import Reason
from asbru.execute.simulator.values import Mask, Word, causes_of
from asbru.isa.abi import BLEND_OFF, BLEND_SHADER

EFFECTS: Final = Effects()

_THIS_PIXEL: Final = 0xFF


def _drop(threads: Threads, lanes: Mask) -> None:
    dropped = threads.effective() & lanes
    if dropped.any():
        threads.stage(FragmentBatch).discard(dropped)
        threads.helpers = dropped if threads.helpers is None else threads.helpers | dropped


def apply_coverage(threads: Threads, coverage: Word) -> FragmentBatch:
    threads.require(coverage.half_causes(0), "the coverage mask")
    _drop(threads, coverage.bits() & 1 == 0)
    return threads.stage(FragmentBatch)


@EFFECTS.define("DISCARD")
def _discard(site: Site) -> Effect:
    test = comparison(site.variant)

    def effect(threads: Threads, a: Word, b: Word) -> None:
        holds, causes = test(a, b)
        threads.require(causes, "the condition of the discard")
        _drop(threads, holds)

    return effect


@EFFECTS.define("ATEST")
def _alpha_test(site: Site) -> Effect:
    def effect(threads: Threads, coverage: Word, *_: Word) -> Word:
        apply_coverage(threads, coverage)
        threads.deliver(site.staging, [coverage])
        return coverage

    return effect


@EFFECTS.define("ZS_EMIT")
def _emit_depth(site: Site) -> Effect:
    def effect(threads: Threads, depth: Word, stencil: Word, coverage: Word) -> None:
        batch = apply_coverage(threads, coverage)
        if site.variant.has("stencil"):
            threads.require(stencil.half_causes(0), "the stencil value")
        if site.variant.has("z"):
            threads.require(depth.causes(), "the depth")
            batch.write_depth(depth.bits(), threads.group.mask)
        threads.deliver(site.staging, [coverage])

    return effect


def write_colour(threads: Threads, site: Site, target: int, count: int, held: str) -> None:
    words = threads.staged(site.staging, register_count(count, held))
    components = from_registers(words, count, held)
    for index, component in enumerate(components):
        causes = component.causes()
        if causes is not None and index:
            # The binary does not say how many components the shader writes. So all but the first
            # may be left as they were: in a register that was never set, or in padding.
            reasons, register = causes >> 28, site.staging + index * len(words) // count
            unset = np.isin(reasons, (Reason.UNSET, Reason.BLENDED)) & (causes & 63 == register)
            causes = causes * ~(unset | (reasons <= Reason.FAU))
        threads.require(causes, f"component {index} of colour {target}")
    values = [component.bits() for component in components]
    threads.stage(FragmentBatch).write_color(target, values, kind_of(held), threads.group.mask)


def common_value(threads: Threads, word: Word, what: str) -> int:
    threads.require(word.causes(), what, threads.group.mask)
    value, *others = (value for value, _ in threads.distinct(word.bits(), threads.group.mask))
    if others:
        raise ExecutionError(f"{what} differs between threads")
    return value


def blend(threads: Threads, site: Site, control: int, target: int, held: str) -> None:
    """`control` is the low word of the descriptor. `target` is for a blend shader."""
    if control & 3 != BLEND_OFF:
        target = target if control & 3 == BLEND_SHADER else control >> 16 & 15
        write_colour(threads, site, target, 4, held)


def access_tile(threads: Threads, site: Site, selector: Word, coverage: Word, held: str) -> None:
    """LD_TILE or ST_TILE, with registers of the type `held`."""
    threads.require(causes_of(selector, coverage), "the pixel selector or coverage mask")
    place = common_value(threads, Word(selector.bits() >> 8), "the pixel selector")
    if place >> 16 != _THIS_PIXEL:
        raise UnknownBehaviourError(f"{site.variant.name} of another pixel")
    if site.variant.name == "ST_TILE":
        apply_coverage(threads, coverage)
        write_colour(threads, site, place & 0xFF, site.components, held)
    else:
        colour = threads.stage(FragmentBatch).inputs.read_color(place & 0xFF)
        threads.deliver(site.staging, to_registers(site, colour[: site.components], held))
