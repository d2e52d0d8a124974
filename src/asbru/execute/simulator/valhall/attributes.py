"""Valhall's vertex inputs and images, which are named by handles."""

from __future__ import annotations

from typing import Final

from asbru.execute.resources.textures import Image
from asbru.execute.simulator.messages.attributes import access_image, load_attribute, store_texel
from asbru.execute.simulator.messages.site import Effect, from_registers, tainted
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.valhall.memory import offset_address, storing_lanes
from asbru.execute.simulator.valhall.site import (
    ProgramEffects,
    ProgramSite,
    immediate_handle,
    index_in,
)
from asbru.execute.simulator.values import Array, Word, causes_of
from asbru.isa.valhall import abi

EFFECTS: Final = ProgramEffects()


@EFFECTS.define("LD_ATTR", "LD_ATTR_IMM")
def _load_attribute(site: ProgramSite) -> Effect:
    load, immediate = load_attribute(site), immediate_handle(site)

    def effect(threads: Threads, vertex: Word, instance: Word, handle: Word = immediate) -> None:
        index = index_in(threads, handle, abi.ATTRIBUTE_TABLE, "vertex attributes")
        load(threads, vertex, instance, index)

    return effect


@EFFECTS.define("LD_TEX", "LD_TEX_IMM", "LEA_TEX", "LEA_TEX_IMM")
def _image_access(site: ProgramSite) -> Effect:
    descriptor = None if site.variant.name.startswith("LD_") else 0
    immediate = immediate_handle(site)

    def effect(threads: Threads, xy: Word, rest: Word, handle: Word = immediate) -> None:
        def depth_or_layer(image: Image) -> Array:
            is_layered = image.dimension.endswith(("_array", "cube"))
            return rest.halves()[is_layered].bits().astype("i4")

        index = index_in(threads, handle, abi.IMAGE_TABLE, "images")
        words = access_image(threads, site, xy, depth_or_layer, index, descriptor)
        threads.deliver(site.staging, tainted(words, causes_of(xy, rest)))

    return effect


@EFFECTS.define("ST_CVT")
def _store_converted(site: ProgramSite) -> Effect:
    def effect(threads: Threads, low: Word, high: Word, descriptors: Word) -> None:
        words = threads.staged(site.staging, site.instruction.staging_count)
        values = from_registers(words, site.components, site.variant["register_format"])
        addresses, storing = offset_address(site, low, high), storing_lanes(threads, site)
        threads.require(causes_of(low, high, descriptors), "the address", storing)
        for descriptor, lanes in threads.distinct(descriptors.bits(), storing):
            store_texel(threads, site, descriptor, addresses, values, lanes)

    return effect
