"""Image loads, stores, atomics and queries."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import Integers, Mask
from asbru.execute.errors import ExecutionError
from asbru.execute.interpreter.intrinsics.buffers import ATOMICS, atomic, thread_order
from asbru.execute.interpreter.intrinsics.stages import loaded
from asbru.execute.interpreter.threads import Threads, handles
from asbru.execute.interpreter.values import Vector, by_value, constant, integers, to_words
from asbru.execute.resources.memory import NOWHERE
from asbru.execute.resources.textures import Image, axis_count
from asbru.nir.ir import Instr

_ORIGIN: Final = np.zeros(1, np.int32)
_TYPE_NAMES: Final = {"f32": "float", "s32": "int", "u32": "uint"}


def _image(threads: Threads, index: int) -> Image:
    if index not in threads.resources.images:
        raise ExecutionError(f"image {index} is not bound")
    return threads.resources.images[index]


def _texel(instr: Instr, coordinates: Vector) -> list[Integers]:
    dimension = instr.word("image_dim") or "2d"
    axes = 3 if dimension == "cube" else axis_count(dimension)
    place = [integers(axis) for axis in coordinates[:axes]] + [_ORIGIN] * (3 - axes)
    if instr.number("image_array") and axes < 3:
        place[2] = integers(coordinates[axes])
    return place


@handles("image_load")
def _load(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    def load(index: int, mask: Mask) -> Vector:
        image = _image(threads, index)
        place = _texel(instr, sources[1])
        value = loaded(threads, instr, image.load(*place), _TYPE_NAMES[image.kind])
        return threads.model.fetched(value[: instr.components], image.addresses(*place) == NOWHERE)

    return by_value(sources[0][0], threads.mask, load)


@handles("image_store")
def _store(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    def store(index: int, mask: Mask) -> Vector:
        image, order, value = _image(threads, index), thread_order(threads), sources[3]
        if image.kind == "f32":
            value = threads.model.rounded(value, instr.mediump)
        words = [word[order] for word in to_words(value, _TYPE_NAMES[image.kind])]
        addresses = image.addresses(*_texel(instr, sources[1]))
        image.store_at(addresses[order], words, (mask & threads.writers)[order])
        return []

    return by_value(sources[0][0], threads.mask, store)


@handles(*(f"image_atomic_{name}" for name in ATOMICS))
def _atomic(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    place = _texel(instr, sources[1])
    (addresses,) = by_value(
        sources[0][0], threads.mask, lambda index, _: [_image(threads, index).addresses(*place)]
    )
    name = instr.op.name.removeprefix("image_atomic_")
    return atomic(threads, name, threads.resources.memory, addresses, sources[3:])


@handles("image_size")
def _size(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    def size(index: int, mask: Mask) -> Vector:
        extents = [*_image(threads, index).size(), 1, 1][: instr.components]
        return [constant(extent, instr.bits) for extent in extents]

    return by_value(sources[0][0], threads.mask, size)


@handles("image_samples", "texture_samples")
def _samples(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    return [constant(1, instr.bits)]
