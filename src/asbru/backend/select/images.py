"""Selects image loads, stores, atomics and sizes. Images are entries of the attribute table."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import GLOBAL, Source
from asbru.backend.select.emitter import Emitter, results_of
from asbru.backend.select.memory import atomic, mark_write, system_words
from asbru.backend.words import SystemValue
from asbru.nir import ir

_REGISTER_FORMATS: Final = {"int32": "s32", "uint32": "u32", "float32": "f32"}
_OUTSIDE: Final = 0xFFFF


def size_dimensions(dimension: str) -> int:
    """How many sizes a texture or image has, not counting its layers."""
    return {"1d": 1, "buffer": 1, "3d": 3}.get(dimension, 2)


def select_image(e: Emitter, instr: ir.Instr, operation: str, first_index: int) -> list[Source]:
    """`first_index` is the attribute that image 0 has."""
    dimension, arrayed = instr.word("image_dim"), bool(instr.number("image_array"))
    index = e.word(instr.srcs[0])
    if dimension == "ms" or operation == "samples":
        raise e.unsupported("a multisampled image")
    if operation == "size":
        first = SystemValue("IMAGE_SIZE", 0, size_dimensions(dimension), arrayed)
        total = sum([image.count for image in e.interface.images])
        return system_words(e, first, index, total, instr.components)
    operands = _coordinates(e, e.words_of(instr.srcs[1]), dimension, arrayed)
    operands.append(e.add(index, e.words.integer(first_index)))
    kind = instr.word("dest_type") or instr.word("src_type")
    modifiers = {"register_format": _REGISTER_FORMATS.get(kind, "auto")}
    if operation == "load":
        load = e.append("LD_ATTR_TEX", instr.components, operands, modifiers)
        load.components, load.reads = instr.components, GLOBAL
        return results_of(load)
    place = results_of(e.shared("DTSEL_IMM+LEA_ATTR_TEX", 3, operands, modifiers))
    if operation == "store":
        texel = e.words_of(instr.srcs[3])
        mark_write(e.append("ST_CVT", 0, place + texel), GLOBAL, len(texel)).components = len(texel)
        return []
    return atomic(e, operation.removeprefix("atomic_"), place[:2], instr.srcs[3:], GLOBAL)


def _coordinates(e: Emitter, given: list[Source], dimension: str, arrayed: bool) -> list[Source]:
    if dimension in ("1d", "buffer"):
        return [given[0], _saturated(e, given[1]) if arrayed else e.words.zero]
    x, y = (_saturated(e, axis).with_lane("h0") for axis in given[:2])
    has_depth = arrayed or dimension in ("3d", "cube")
    return [e.pack_halves(x, y), _saturated(e, given[2]) if has_depth else e.words.zero]


def _saturated(e: Emitter, coordinate: Source) -> Source:
    """The hardware takes 16 bits of a coordinate, so a wild one would wrap into the image."""
    if coordinate.constant() >= 0:
        return e.words.integer(min(coordinate.constant(), _OUTSIDE))
    srcs = [coordinate, e.words.integer(_OUTSIDE)]
    return e.op("CSEL.u32", srcs + srcs, {"cmpf": "lt"})
