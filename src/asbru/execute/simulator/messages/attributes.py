"""Vertex inputs and outputs, and images.

Varying buffers are not in memory. Their addresses are tokens that only ST_CVT and LD_CVT
understand, and the bits of a conversion descriptor that hold a swizzle number the image instead.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import Kind
from asbru.execute.engine import VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.resources.memory import NOWHERE
from asbru.execute.resources.textures import TEXEL_BYTES, Image, axis_count
from asbru.execute.simulator.alu.form import UnknownBehaviourError
from asbru.execute.simulator.bifrost.scoreboard import start_access
from asbru.execute.simulator.group import Access
from asbru.execute.simulator.messages.memory import global_address
from asbru.execute.simulator.messages.site import (
    REGISTER_FORMATS,
    Effect,
    Site,
    does,
    from_registers,
    register_count,
    tainted,
    to_registers,
)
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.words import Array, Mask, Word, causes_of, constant

POSITION_ADDRESS: Final = 0xFFF8_5A5A_0000
_VARYING_ADDRESS: Final = 0xFFFA_A5A5_0000  # plus the index

# Format codes, bits 19:12 of a conversion descriptor. The last two are ours.
_SNAP4: Final = 0x5E
_VARYING: Final = 0x01
_IMAGE: Final = 0x02
_PLAIN: Final = {0x9D: 4, 0xBF: 4, 0xDF: 2}  # RGBA32UI, RGBA32F, RGBA16F: bytes a component
_SNAP4_DESCRIPTORS: Final = {6: 0x0105_E688, 7: 0x0105_E000}


def register_format_in(descriptor: int) -> str:
    if descriptor >> 24 & 7 >= len(REGISTER_FORMATS):
        raise UnknownBehaviourError(f"the conversion descriptor {descriptor:#010x}")
    return REGISTER_FORMATS[descriptor >> 24 & 7]


def _descriptor(site: Site, format_code: int, image: int = 0) -> Word:
    wanted = site.form["register_format"]
    number = REGISTER_FORMATS.index("u32" if wanted == "auto" else wanted)
    return constant(number << 24 | format_code << 12 | image & 0xFFF)


def _check_table(site: Site, usual: str, wanted: str) -> None:
    site.form.refuse("register_format", "f64", "i64")
    table = site.partner["table"] if site.partner else usual
    if table != wanted:
        raise UnknownBehaviourError(f"{site.form.name} on the table {table}")


def _converted(site: Site, values: list[Array], kind: Kind) -> list[Word]:
    wanted = site.form["register_format"]
    values = values[: site.components]
    if wanted[0] == "f" and kind != "f32":
        values = [v.view(np.int32 if kind == "s32" else np.uint32).astype("f4") for v in values]
    return to_registers(site, values, wanted)


def _index(threads: Threads, site: Site, operand: Word | None) -> Array:
    return threads.descriptor_index(operand or constant(int(site.form["attribute_index"])))


def _image(threads: Threads, index: int) -> Image:
    image = threads.resources.images.get(index)
    if image is None:
        raise ExecutionError(f"image {index} is not bound")
    return image


def _texel(image: Image, xy: Word, z: Word) -> list[Array]:
    bits = xy.bits().view(np.int32)
    x, y = bits & 0xFFFF, bits >> 16 & 0xFFFF
    if axis_count(image.dimension) == 1:
        x, y = bits, y * 0
    return [x, y, z.bits().view(np.int32)]


@does("LD_ATTR", "LD_ATTR_IMM")
def _load_attribute(site: Site) -> Effect:
    _check_table(site, "attribute_1", "attribute_1")
    count = register_count(site.components, site.form["register_format"])

    def effect(threads: Threads, vertex: Word, instance: Word, index: Word | None = None) -> None:
        def load(number: int, _: Mask) -> list[Word]:
            values = threads.stage(VertexBatch).attribute(number, vertex.bits(), instance.bits())
            return _converted(site, values, threads.resources.attributes[number].kind)

        words = threads.for_each(_index(threads, site, index), threads.group.mask, count, load)
        threads.deliver(site.staging, tainted(words, causes_of(vertex, instance)))

    return effect


@does("LEA_ATTR", "LEA_ATTR_IMM")
def _varying_address(site: Site) -> Effect:
    _check_table(site, "attribute_2", "attribute_2")
    high, descriptor = constant(_VARYING_ADDRESS >> 32), _descriptor(site, _VARYING)

    def effect(threads: Threads, vertex: Word, instance: Word, index: Word | None = None) -> None:
        batch = threads.stage(VertexBatch)
        threads.require(causes_of(vertex, instance), "the vertex or instance")
        for given, own in ((vertex, batch.vertex_id), (instance, batch.instance_id)):
            if given.bits() is not own:
                threads.forbid(given.bits() != own, "the output belongs to another vertex")
        low = Word(_index(threads, site, index) + (_VARYING_ADDRESS & 0xFFFF_FFFF))
        threads.deliver(site.staging, [low, high, descriptor])

    return effect


@does("LD_ATTR_TEX", "LEA_ATTR_TEX")
def _image_access(site: Site) -> Effect:
    loads = site.form.name == "LD_ATTR_TEX"
    _check_table(site, "attribute_1" if loads else "attribute_2", "attribute_1")
    count = register_count(site.components, site.form["register_format"]) if loads else 3

    def effect(threads: Threads, xy: Word, z: Word, index: Word) -> None:
        def access(number: int, lanes: Mask) -> list[Word]:
            image = _image(threads, number)
            texel = _texel(image, xy, z)
            addresses = image.addresses(*texel)
            if loads:
                start_access(threads, _texel_access(addresses, lanes, False))
                return _converted(site, image.load(*texel), image.kind)
            low, high = addresses.astype(np.uint32), (addresses >> 32).astype(np.uint32)
            return [Word(low), Word(high), _descriptor(site, _IMAGE, number)]

        words = threads.for_each(threads.descriptor_index(index), threads.group.mask, count, access)
        threads.deliver(site.staging, tainted(words, causes_of(xy, z)))

    return effect


def _texel_access(addresses: Array, lanes: Mask, writes: bool) -> Access:
    return Access("global", np.where(lanes, addresses, np.uint64(NOWHERE)), TEXEL_BYTES, writes)


def _store_output(
    threads: Threads, descriptor: int, address: int, values: list[Word], lanes: Mask
) -> None:
    batch, bits = threads.stage(VertexBatch), [value.bits() for value in values]
    index = address - _VARYING_ADDRESS
    if address == POSITION_ADDRESS and descriptor == _SNAP4_DESCRIPTORS[threads.shader.arch]:
        threads.require(causes_of(*values), "the position", lanes)
        batch.store_position(bits, lanes)
    elif 0 <= index < 256 and descriptor >> 12 & 0xFF == _VARYING:
        threads.require(causes_of(*values), f"output {index}", lanes)
        batch.store_varying(index, bits, lanes)
    else:
        raise ExecutionError(f"{address:#x} is no output with the descriptor {descriptor:#010x}")


def _plain_format(descriptor: int) -> str:
    size = _PLAIN.get(descriptor >> 12 & 0xFF)
    if size is None:
        raise UnknownBehaviourError(f"the conversion descriptor {descriptor:#010x}")
    return "f16" if size == 2 else "u32"


@does("ST_CVT")
def _store_converted(site: Site) -> Effect:
    def effect(threads: Threads, low: Word, high: Word, descriptors: Word) -> None:
        threads.require(causes_of(low, high, descriptors), "the address")
        addresses, real = global_address(low, high), threads.real()
        if not real.any():
            return
        for descriptor, lanes in threads.distinct(descriptors.bits(), real):
            held = register_format_in(descriptor)
            words = threads.staged(site.staging, register_count(site.components, held))
            values = from_registers(words, site.components, held)
            if descriptor >> 12 & 0xFF in (_SNAP4, _VARYING):
                for address, these in threads.distinct(addresses, lanes):
                    _store_output(threads, descriptor, address, values, these)
            else:
                _store_texel(threads, site, descriptor, addresses, values, lanes)

    return effect


def _store_texel(
    threads: Threads, site: Site, descriptor: int, addresses: Array, values: list[Word], lanes: Mask
) -> None:
    bits = [value.bits() for value in values]
    start_access(threads, _texel_access(addresses, lanes, True))
    if descriptor >> 12 & 0xFF == _IMAGE:
        image = _image(threads, descriptor & 0xFFF)
        threads.require(causes_of(*values[: channel_count(image.format)]), "the texel", lanes)
        image.store_at(addresses, bits, lanes)
    else:
        stored = _plain_format(descriptor)
        threads.require(causes_of(*values), "the value stored", lanes)
        packed = [word.bits() for word in to_registers(site, bits, stored)]
        threads.resources.memory.store(addresses, packed, len(bits) * int(stored[1:]) // 8, lanes)


def channel_count(format_name: str) -> int:
    return sum(letter in "rgba" for letter in format_name.partition("_")[0])


@does("LD_CVT")
def _load_converted(site: Site) -> Effect:
    def effect(threads: Threads, low: Word, high: Word, descriptors: Word) -> None:
        threads.require(causes_of(low, high, descriptors), "the address")
        addresses, memory = global_address(low, high), threads.resources.memory
        start_access(threads, _texel_access(addresses, threads.group.mask, False))

        def load(descriptor: int, lanes: Mask) -> list[Word]:
            stored = "u32" if descriptor >> 12 & 0xFF == _IMAGE else _plain_format(descriptor)
            size = site.components * int(stored[1:]) // 8
            words = [Word(bits) for bits in memory.load(addresses, size, lanes)]
            values = [word.bits() for word in from_registers(words, site.components, stored)]
            return to_registers(site, values, register_format_in(descriptor))

        words = threads.for_each(descriptors.bits(), threads.group.mask, 0, load)
        threads.deliver(site.staging, words)

    return effect
