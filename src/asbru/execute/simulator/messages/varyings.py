"""A fragment's inputs."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.engine import FragmentBatch
from asbru.execute.simulator.group import Barycentrics
from asbru.execute.simulator.messages.site import (
    Effect,
    Effects,
    Site,
    fixed_point,
    register_count,
    tainted,
    to_registers,
)
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.undefined import Reason, cause
from asbru.execute.simulator.values import Array, Causes, Mask, Word, constant

EFFECTS: Final = Effects()

_CENTRE: Final = Barycentrics()


def interpolation_point(
    threads: Threads, site: Site, operand: Word | None = None
) -> tuple[Barycentrics, Causes]:
    """Where `sample` and `update` say to interpolate. A pixel's one sample is at its centre."""
    variant, group = site.variant, threads.group
    variant.refuse("update", "conditional")
    if variant["update"] == "retrieve":
        missing = np.array([cause(Reason.BARYCENTRICS, site.offset)], np.uint32)
        return group.barycentrics or _CENTRE, None if group.barycentrics else missing
    point, causes = _CENTRE, None
    if operand is not None and variant["sample"] == "explicit":
        x, y = (fixed_point(operand, half) - np.float32(0.5) for half in (0, 1))
        point, causes = Barycentrics((x, y)), operand.causes()
    elif operand is not None and variant["sample"] in ("centroid", "sample"):
        causes = operand.half_causes(int(variant["sample"] == "sample"))
    group.barycentrics = point if variant["update"] == "store" else None
    return point, causes


def _index(threads: Threads, site: Site, operand: Word | None) -> Array:
    return threads.descriptor_index(operand or constant(int(site.variant["index"])))


@EFFECTS.define("LD_VAR", "LD_VAR_IMM")
def _interpolate(site: Site) -> Effect:
    held = site.variant["register_format"]
    count = register_count(site.components, held)

    def effect(threads: Threads, where: Word, index: Word | None = None) -> None:
        inputs = threads.stage(FragmentBatch).inputs
        point, causes = interpolation_point(threads, site, where)

        def load(number: int, _: Mask) -> list[Word]:
            values = [inputs.varying(number, at, point.offset) for at in range(site.components)]
            return to_registers(site, values, held)

        words = threads.for_each(_index(threads, site, index), threads.group.mask, count, load)
        threads.deliver(site.staging, tainted(words, causes))

    return effect


@EFFECTS.define("LD_VAR_FLAT", "LD_VAR_FLAT_IMM")
def _load_flat(site: Site) -> Effect:
    site.variant.refuse("function")
    held = site.variant["register_format"]
    count = register_count(site.components, held)

    def effect(threads: Threads, index: Word | None = None) -> None:
        inputs = threads.stage(FragmentBatch).inputs

        def load(number: int, _: Mask) -> list[Word]:
            values = [inputs.flat_varying(number, at) for at in range(site.components)]
            return to_registers(site, values, held)

        words = threads.for_each(_index(threads, site, index), threads.group.mask, count, load)
        threads.deliver(site.staging, words)

    return effect


@EFFECTS.define("LD_VAR_SPECIAL")
def _load_special(site: Site) -> Effect:
    name = site.variant["varying_name"]

    def effect(threads: Threads, where: Word) -> None:
        inputs = threads.stage(FragmentBatch).inputs
        point, causes = interpolation_point(threads, site, where)
        if name == "point":
            values = inputs.point_coord()
        else:
            values = [inputs.frag_z() if name == "frag_z" else inputs.frag_w(point.offset)]
        words = to_registers(site, values, site.variant["register_format"])
        threads.deliver(site.staging, tainted(words, causes))

    return effect
