"""Bifrost's attribute instructions, which also reach varyings and images.

Varying buffers are not in memory here. Their addresses are tokens that only ST_CVT understands.
"""

from __future__ import annotations

from typing import Final

from asbru.execute.engine import VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.bifrost.site import ClauseEffects, ClauseSite, register_format_in
from asbru.execute.simulator.messages.attributes import (
    IMAGE_FORMAT,
    access_image,
    load_attribute,
    plain_format,
    store_texel,
    texel_access,
)
from asbru.execute.simulator.messages.memory import global_address
from asbru.execute.simulator.messages.site import (
    Effect,
    from_registers,
    register_count,
    tainted,
    to_registers,
)
from asbru.execute.simulator.scoreboard import start_access
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import Mask, Word, causes_of, constant
from asbru.isa.abi import POSITION_FORMAT, conversion_descriptor

EFFECTS: Final = ClauseEffects()

POSITION_ADDRESS: Final = 0xFFF8_5A5A_0000
_VARYING_ADDRESS: Final = 0xFFFA_A5A5_0000  # plus the index
_VARYING_FORMAT: Final = 0x01  # A format code of our own.


def _descriptor(site: ClauseSite, memory_format: int) -> int:
    wanted = site.variant["register_format"]
    return conversion_descriptor("u32" if wanted == "auto" else wanted, memory_format, 7)


def _check_table(site: ClauseSite, usual: str, wanted: str) -> None:
    site.variant.refuse("register_format", "f64", "i64")
    table = site.partner["table"] if site.partner else usual
    if table != wanted:
        raise UnknownBehaviourError(f"{site.variant.name} on the table {table}")


@EFFECTS.define("LD_ATTR", "LD_ATTR_IMM")
def _load_attribute(site: ClauseSite) -> Effect:
    _check_table(site, "attribute_1", "attribute_1")
    return load_attribute(site)


@EFFECTS.define("LD_ATTR_TEX", "LEA_ATTR_TEX")
def _image_access(site: ClauseSite) -> Effect:
    loads = site.variant.name == "LD_ATTR_TEX"
    _check_table(site, "attribute_1" if loads else "attribute_2", "attribute_1")
    descriptor = None if loads else _descriptor(site, 0)

    def effect(threads: Threads, xy: Word, z: Word, index: Word) -> None:
        words = access_image(threads, site, xy, lambda _: z.bits().view("i4"), index, descriptor)
        threads.deliver(site.staging, tainted(words, causes_of(xy, z)))

    return effect


@EFFECTS.define("LEA_ATTR", "LEA_ATTR_IMM")
def _varying_address(site: ClauseSite) -> Effect:
    _check_table(site, "attribute_2", "attribute_2")
    high, descriptor = (
        constant(_VARYING_ADDRESS >> 32),
        constant(_descriptor(site, _VARYING_FORMAT)),
    )

    def effect(threads: Threads, vertex: Word, instance: Word, index: Word | None = None) -> None:
        batch = threads.stage(VertexBatch)
        threads.require(causes_of(vertex, instance), "the vertex or instance")
        for given, own in ((vertex, batch.vertex_id), (instance, batch.instance_id)):
            threads.forbid(given.bits() != own, "the output belongs to another vertex")
        indices = threads.descriptor_index(index or constant(int(site.variant["attribute_index"])))
        low = Word(indices + (_VARYING_ADDRESS & 0xFFFF_FFFF))
        threads.deliver(site.staging, [low, high, descriptor])

    return effect


def _store_output(
    threads: Threads, descriptor: int, address: int, values: list[Word], lanes: Mask
) -> None:
    batch, bits = threads.stage(VertexBatch), [value.bits() for value in values]
    index = address - _VARYING_ADDRESS
    position = conversion_descriptor("f32", POSITION_FORMAT, threads.shader.arch)
    if address == POSITION_ADDRESS and descriptor == position:
        threads.require(causes_of(*values), "the position", lanes)
        batch.store_position(bits, lanes)
    elif 0 <= index < 256 and descriptor >> 12 & 0xFF == _VARYING_FORMAT:
        threads.require(causes_of(*values), f"output {index}", lanes)
        batch.store_varying(index, bits, lanes)
    else:
        raise ExecutionError(f"{address:#x} is no output with the descriptor {descriptor:#010x}")


@EFFECTS.define("ST_CVT")
def _store_converted(site: ClauseSite) -> Effect:
    def effect(threads: Threads, low: Word, high: Word, descriptors: Word) -> None:
        threads.require(causes_of(low, high, descriptors), "the address")
        addresses, real = global_address(low, high), threads.effective()
        if not real.any():
            return
        for descriptor, lanes in threads.distinct(descriptors.bits(), real):
            held = register_format_in(descriptor)
            words = threads.staged(site.staging, register_count(site.components, held))
            values = from_registers(words, site.components, held)
            if descriptor >> 12 & 0xFF in (POSITION_FORMAT, _VARYING_FORMAT):
                for address, these in threads.distinct(addresses, lanes):
                    _store_output(threads, descriptor, address, values, these)
            else:
                store_texel(threads, site, descriptor, addresses, values, lanes)

    return effect


@EFFECTS.define("LD_CVT")
def _load_converted(site: ClauseSite) -> Effect:
    def effect(threads: Threads, low: Word, high: Word, descriptors: Word) -> None:
        threads.require(causes_of(low, high, descriptors), "the address")
        addresses, memory = global_address(low, high), threads.resources.memory
        start_access(threads, texel_access(addresses, threads.group.mask, False))

        def load(descriptor: int, lanes: Mask) -> list[Word]:
            stored = "u32" if descriptor >> 12 & 0xFF == IMAGE_FORMAT else plain_format(descriptor)
            size = site.components * int(stored[1:]) // 8
            words = [Word(bits) for bits in memory.load(addresses, size, lanes)]
            values = [word.bits() for word in from_registers(words, site.components, stored)]
            return to_registers(site, values, register_format_in(descriptor))

        words = threads.for_each(descriptors.bits(), threads.group.mask, 0, load)
        threads.deliver(site.staging, words)

    return effect
