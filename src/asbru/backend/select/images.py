"""Selects image loads, stores, atomics and sizes."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import Source
from asbru.backend.select.emitter import Emitter, results_of
from asbru.backend.select.memory import atomic, mark_access, mark_write, system_words
from asbru.isa.metadata import Sysval
from asbru.nir import ir

_REGISTER_FORMATS: Final = {"int32": "s32", "uint32": "u32", "float32": "f32"}
_OUTSIDE: Final = 0xFFFF


def size_dimensions(dimension: str) -> int:
    """How many sizes a texture or image has, not counting its layers."""
    return {"1d": 1, "buffer": 1, "3d": 3}.get(dimension, 2)


def select_image(e: Emitter, instr: ir.Instr, operation: str) -> list[Source]:
    dimension, arrayed = instr.word("image_dim"), bool(instr.number("image_array"))
    index = e.word(instr.srcs[0])
    if dimension == "ms" or operation == "samples":
        raise e.unsupported("a multisampled image")
    if operation == "size":
        first = Sysval("IMAGE_SIZE", 0, size_dimensions(dimension), arrayed)
        total = sum([image.count for image in e.interface.images])
        return system_words(e, first, index, total, instr.components)
    texel = _coordinates(e, e.words_of(instr.srcs[1]), dimension, arrayed)
    kind = _REGISTER_FORMATS.get(instr.word("dest_type") or instr.word("src_type"), "auto")
    message = e.target.select_image(e, index, texel, operation == "load", kind, instr.components)
    if operation == "load":
        return results_of(mark_access(message, ops.GLOBAL, instr))
    place = results_of(message)
    if operation == "store":
        data = e.words_of(instr.srcs[3])
        mark_write(e.append(ops.ST_CVT, 0, place + data), ops.GLOBAL).components = len(data)
        return []
    return atomic(e, operation.removeprefix("atomic_"), place[:2], instr.srcs[3:], ops.GLOBAL)


def _coordinates(e: Emitter, given: list[Source], dimension: str, arrayed: bool) -> list[Source]:
    """x and y in the halves of one word, then z, then the layer. A cube's faces are layers."""
    zero = e.pool.zero
    if dimension in ("1d", "buffer"):
        return [given[0], zero, _saturated(e, given[1]) if arrayed else zero]
    x, y = (_saturated(e, axis).with_lane("h0") for axis in given[:2])
    xy = e.pack_halves(x, y)
    third = _saturated(e, given[2]) if arrayed or dimension in ("3d", "cube") else zero
    return [xy, third, zero] if dimension == "3d" else [xy, zero, third]


def _saturated(e: Emitter, coordinate: Source) -> Source:
    """The hardware takes 16 bits of a coordinate, so a wild one would wrap into the image."""
    if coordinate.constant() >= 0:
        return e.pool.integer(min(coordinate.constant(), _OUTSIDE))
    srcs = [coordinate, e.pool.integer(_OUTSIDE)]
    return e.op(ops.CSEL_U32, srcs + srcs, {"cmpf": "lt"})
