"""Vertex inputs, images, and stores that convert to a format.

In a conversion descriptor for an image, the bits that would hold a swizzle number the image.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Final

import numpy as np

from asbru.execute.arrays import Kind
from asbru.execute.engine import VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.resources.memory import NOWHERE
from asbru.execute.resources.textures import TEXEL_BYTES, Image, axis_count
from asbru.execute.simulator import races
from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.group import Access
from asbru.execute.simulator.messages.memory import address_words
from asbru.execute.simulator.messages.site import (
    Effect,
    Site,
    register_count,
    tainted,
    to_registers,
)
from asbru.execute.simulator.scoreboard import start_access
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import Array, Mask, Word, causes_of, constant

# Format codes, bits 19:12 of a conversion descriptor. The first is ours.
IMAGE_FORMAT: Final = 0x02
_PLAIN: Final = {0x9D: 4, 0xBF: 4, 0xDF: 2}  # RGBA32UI, RGBA32F, RGBA16F: bytes a component


def _converted(site: Site, values: list[Array], kind: Kind) -> list[Word]:
    wanted = site.variant["register_format"]
    values = values[: site.components]
    if wanted[0] == "f" and kind != "f32":
        values = [v.view(np.int32 if kind == "s32" else np.uint32).astype("f4") for v in values]
    return to_registers(site, values, wanted)


def _image(threads: Threads, index: int) -> Image:
    image = threads.resources.images.get(index)
    if image is None:
        raise ExecutionError(f"image {index} is not bound")
    return image


def load_attribute(site: Site) -> Effect:
    count = register_count(site.components, site.variant["register_format"])

    def effect(threads: Threads, vertex: Word, instance: Word, index: Word | None = None) -> None:
        def load(number: int, _: Mask) -> list[Word]:
            values = threads.stage(VertexBatch).attribute(number, vertex.bits(), instance.bits())
            return _converted(site, values, threads.resources.attributes[number].kind)

        indices = threads.descriptor_index(index or constant(int(site.variant["attribute_index"])))
        words = threads.for_each(indices, threads.group.mask, count, load)
        threads.deliver(site.staging, tainted(words, causes_of(vertex, instance)))

    return effect


def access_image(
    threads: Threads,
    site: Site,
    xy: Word,
    z: Callable[[Image], Array],
    index: Word,
    descriptor: int | None,
) -> list[Word]:
    """Load a texel or, given the start of a conversion descriptor, find its address."""

    def access(number: int, lanes: Mask) -> list[Word]:
        image, bits = _image(threads, number), xy.bits().view(np.int32)
        x, y = bits & 0xFFFF, bits >> 16 & 0xFFFF
        texel = [bits, y * 0] if axis_count(image.dimension) == 1 else [x, y]
        texel.append(z(image))
        addresses = image.addresses(*texel)
        if descriptor is None:
            start_access(threads, texels := texel_access(addresses, lanes, False))
            threads.log(races.Kind.LOAD, texels._replace(size=4), lanes)
            return _converted(site, image.load(*texel), image.kind)
        return [
            *address_words(addresses),
            constant(descriptor | IMAGE_FORMAT << 12 | number & 0xFFF),
        ]

    loaded = register_count(site.components, site.variant["register_format"])
    count = loaded if descriptor is None else 3
    return threads.for_each(threads.descriptor_index(index), threads.group.mask, count, access)


def texel_access(addresses: Array, lanes: Mask, writes: bool) -> Access:
    return Access("global", np.where(lanes, addresses, np.uint64(NOWHERE)), TEXEL_BYTES, writes)


def plain_format(descriptor: int) -> str:
    size = _PLAIN.get(descriptor >> 12 & 0xFF)
    if size is None:
        raise UnknownBehaviourError(f"the conversion descriptor {descriptor:#010x}")
    return "f16" if size == 2 else "u32"


def store_texel(
    threads: Threads, site: Site, descriptor: int, addresses: Array, values: list[Word], lanes: Mask
) -> None:
    bits = [value.bits() for value in values]
    start_access(threads, texels := texel_access(addresses, lanes, True))
    if descriptor >> 12 & 0xFF == IMAGE_FORMAT:
        image = _image(threads, descriptor & 0xFFF)
        threads.require(causes_of(*values[: channel_count(image.format)]), "the texel", lanes)
        image.store_at(addresses, bits, lanes)
        # Texels are touched whole, so one word with a digest of the channels stands for each.
        digest = reduce(lambda a, b: a * np.uint32(31) + b, bits[: channel_count(image.format)])
        threads.log(races.Kind.STORE, texels._replace(size=4), lanes, [digest])
    else:
        stored = plain_format(descriptor)
        threads.require(causes_of(*values), "the value stored", lanes)
        packed = [word.bits() for word in to_registers(site, bits, stored)]
        threads.resources.memory.store(addresses, packed, len(bits) * int(stored[1:]) // 8, lanes)


def channel_count(format_name: str) -> int:
    return sum(letter in "rgba" for letter in format_name.partition("_")[0])
