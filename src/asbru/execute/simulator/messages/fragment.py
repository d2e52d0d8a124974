"""What becomes of a fragment: discard, coverage, depth and colour. There is one sample a pixel."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.engine import FragmentBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.alu.form import UnknownBehaviourError
from asbru.execute.simulator.alu.selection import comparison
from asbru.execute.simulator.causes import Reason, cause
from asbru.execute.simulator.messages.attributes import register_format_in
from asbru.execute.simulator.messages.site import (
    Effect,
    Site,
    does,
    from_registers,
    kind_of,
    register_count,
    to_registers,
)
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.words import Mask, Word, causes_of, undefined
from asbru.isa.bifrost.program import FAU_BLEND

BLEND_OFF: Final = 3
_BLEND_SHADER: Final = 0
_THIS_PIXEL: Final = 0xFF


def _drop(threads: Threads, lanes: Mask) -> None:
    dropped = threads.real() & lanes
    if dropped.any():
        threads.stage(FragmentBatch).discard(dropped)
        threads.helpers = dropped if threads.helpers is None else threads.helpers | dropped


def _apply_coverage(threads: Threads, coverage: Word) -> FragmentBatch:
    threads.require(coverage.half_causes(0), "the coverage mask")
    _drop(threads, coverage.bits() & 1 == 0)
    return threads.stage(FragmentBatch)


@does("DISCARD")
def _discard(site: Site) -> Effect:
    test = comparison(site.form)

    def effect(threads: Threads, a: Word, b: Word) -> None:
        holds, causes = test(a, b)
        threads.require(causes, "the condition of the discard")
        _drop(threads, holds)

    return effect


@does("ATEST")
def _alpha_test(site: Site) -> Effect:
    def effect(threads: Threads, coverage: Word, _alpha: Word) -> Word:
        _apply_coverage(threads, coverage)
        threads.deliver(site.staging, [coverage])
        return coverage

    return effect


@does("ZS_EMIT")
def _emit_depth(site: Site) -> Effect:
    def effect(threads: Threads, depth: Word, stencil: Word, coverage: Word) -> None:
        batch = _apply_coverage(threads, coverage)
        if site.form.has("stencil"):
            threads.require(stencil.half_causes(0), "the stencil value")
        if site.form.has("z"):
            threads.require(depth.causes(), "the depth")
            batch.write_depth(depth.bits(), threads.group.mask)
        threads.deliver(site.staging, [coverage])

    return effect


def _write_colour(threads: Threads, site: Site, target: int, count: int, held: str) -> None:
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


def _uniform(threads: Threads, word: Word, what: str) -> int:
    threads.require(word.causes(), what, threads.group.mask)
    value, *others = (value for value, _ in threads.distinct(word.bits(), threads.group.mask))
    if others:
        raise ExecutionError(f"{what} differs between threads")
    return value


@does("BLEND")
def _blend(site: Site) -> Effect:
    return_address = undefined(cause(Reason.BLENDED, site.clause, 48))

    def effect(threads: Threads, coverage: Word, low: Word, high: Word) -> Word:
        _apply_coverage(threads, coverage)
        control, conversion = (_uniform(threads, w, "the blend descriptor") for w in (low, high))
        if control & 3 == _BLEND_SHADER:
            # The blend shader is the driver's. It takes the type that the metadata reports.
            target, info = site.fau - FAU_BLEND, threads.shader.fs
            types = [blend.type for blend in (info.blend if info else []) if blend.target == target]
            if not types:
                raise ExecutionError("the blend descriptor is of no render target")
            _write_colour(threads, site, target, 4, types[0])
        elif control & 3 != BLEND_OFF:
            _write_colour(threads, site, control >> 16 & 15, 4, register_format_in(conversion))
        return return_address

    return effect


@does("LD_TILE", "ST_TILE")
def _tile(site: Site) -> Effect:
    def effect(threads: Threads, selector: Word, coverage: Word, conversion: Word) -> None:
        threads.require(causes_of(selector, coverage), "the pixel selector or coverage mask")
        place = _uniform(threads, Word(selector.bits() >> 8), "the pixel selector")
        if place >> 16 != _THIS_PIXEL:
            raise UnknownBehaviourError(f"{site.form.name} of another pixel")
        held = register_format_in(_uniform(threads, conversion, "the conversion descriptor"))
        if site.form.name == "ST_TILE":
            _apply_coverage(threads, coverage)
            _write_colour(threads, site, place & 0xFF, site.components, held)
        else:
            colour = threads.stage(FragmentBatch).inputs.read_color(place & 0xFF)
            threads.deliver(site.staging, to_registers(site, colour[: site.components], held))

    return effect
