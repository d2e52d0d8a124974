"""Instructions that see other lanes of the warp."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.simulator.messages.site import Effect, Effects, Site
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import Array, Causes, Word, constant, make_taint

EFFECTS: Final = Effects()

_INACTIVE_RESULTS: Final = {
    "none": 0,
    "zero": 0,
    "umax": 0xFFFF_FFFF,
    "i1": 1,
    "v2i1": 0x0001_0001,
    "smin": 0x8000_0000,
    "smax": 0x7FFF_FFFF,
    "v2smin": 0x8000_8000,
    "v2smax": 0x7FFF_7FFF,
    "v4smin": 0x8080_8080,
    "v4smax": 0x7F7F_7F7F,
    "f1": 0x3F80_0000,
    "v2f1": 0x3C00_3C00,
    "infn": 0xFF80_0000,
    "inf": 0x7F80_0000,
    "v2infn": 0xFC00_FC00,
    "v2inf": 0x7C00_7C00,
}


def _subgroup_size(site: Site) -> int:
    return (
        int(site.variant["subgroup"].removeprefix("subgroup"))
        if site.variant.has("subgroup")
        else 4
    )


def _moved(causes: Causes, sources: Array) -> Causes:
    return None if causes is None else causes.take(sources, mode="clip")


@EFFECTS.define("CLPER", "CLPER_OLD")
def _permute(site: Site) -> Effect:
    site.variant.refuse("lane_op", "accumulate", "shift")
    within = _subgroup_size(site) - 1
    inactive = constant(_INACTIVE_RESULTS[site.variant["inactive_result"]])

    def effect(threads: Threads, value: Word, index: Word) -> Word:
        mask, causes = threads.group.mask, index.half_causes(0)
        all_active = mask.size == 1 and threads.count & within == 0
        if all_active and value.bits().size == 1 and value.taint is None:
            return value.tainted(causes)
        start = (
            threads.lanes
            if site.variant["lane_op"] == "xor"
            else threads.lanes & ~np.uint32(within)
        )
        sources = (start ^ index.bits() & within).astype(np.intp)
        taint = make_taint(*(_moved(value.half_causes(half), sources) for half in (0, 1)))
        result = Word(value.bits().take(sources, mode="clip"), None, taint)
        if not all_active:
            active = mask.take(sources, mode="clip") & (sources < threads.count)
            result = result.where(active, inactive)
        return result.tainted(causes)

    return effect


@EFFECTS.define("WMASK")
def _ballot(site: Site) -> Effect:
    site.variant.refuse("fill", "1")

    def effect(threads: Threads, value: Word) -> Word:
        size, mask = min(_subgroup_size(site), threads.warp_size), threads.group.mask
        votes = threads.by_warp(mask & (value.bits() != 0)).reshape(-1, size)
        ballots = (votes << np.arange(size)).sum(axis=1).astype(np.uint32)
        causes = value.causes()
        if causes is not None:
            unknown = threads.by_warp(causes * mask).reshape(-1, size).max(axis=1)
            causes = unknown.repeat(size)[: threads.count]
        return Word(ballots.repeat(size)[: threads.count]).tainted(causes)

    return effect
