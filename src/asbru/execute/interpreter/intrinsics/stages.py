"""Inputs, outputs and discard."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import Kind, Words
from asbru.execute.engine import VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.interpreter.model import carries_mediump
from asbru.execute.interpreter.threads import Threads, handles
from asbru.execute.interpreter.values import (
    Vector,
    constant,
    from_words,
    patterns,
    singles,
    to_words,
)
from asbru.nir.ir import Instr
from asbru.source import slots

_KINDS: Final[dict[str, Kind]] = {"f": "f32", "i": "s32", "u": "u32", "b": "u32"}
_CENTRE: Final = [constant(0), constant(0)]


def _slot(instr: Instr, offset: Vector) -> int:
    if len(offset[0]) > 1:
        raise ExecutionError("the offset must be constant")
    return instr.number("base") + int(offset[0][0])


def _components(instr: Instr) -> range:
    return range(instr.number("component"), instr.number("component") + instr.components)


def loaded(threads: Threads, instr: Instr, words: list[Words], type_name: str) -> Vector:
    """The result of `instr`, from 32-bit numbers."""
    value = from_words(words, type_name, instr.bits)
    return threads.model.rounded(value, instr.mediump) if type_name.startswith("float") else value


@handles("load_input")
def _load_input(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    slot = _slot(instr, sources[0])
    if isinstance(threads.batch, VertexBatch):
        attribute = threads.batch.attribute(slot)
        words = [attribute[component] for component in _components(instr)]
    else:
        words = [threads.fragments.inputs.flat_varying(slot, c) for c in _components(instr)]
    return loaded(threads, instr, words, instr.word("dest_type") or "float")


@handles(*(f"load_barycentric_{place}" for place in ("pixel", "centroid", "sample", "at_sample")))
def _barycentric_centre(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    """A barycentric is held as an offset from the centre, where a pixel's one sample lies."""
    return _CENTRE


@handles("load_barycentric_at_offset")
def _barycentric_at_offset(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    return [patterns(threads.model.coordinate(singles(axis), 1 / 16)) for axis in sources[0]]


@handles("load_interpolated_input")
def _load_interpolated(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    x, y = sources[0]
    offset = (singles(x), singles(y)) if x.any() or y.any() else None
    slot, inputs = _slot(instr, sources[1]), threads.fragments.inputs
    perspective = instr.srcs[0].word("interp_mode") != "noperspective"
    values = [inputs.varying(slot, c, offset, perspective) for c in _components(instr)]
    return loaded(threads, instr, [value.view(np.uint32) for value in values], "float")


@handles("load_output")
def _load_output(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    color = threads.fragments.inputs.read_color(_slot(instr, sources[0]))
    words = [color[component] for component in _components(instr)]
    return loaded(threads, instr, words, instr.word("dest_type") or "float")


@handles("store_output")
def _store_output(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    value, type_name = sources[0], instr.word("src_type") or "float"
    if type_name.startswith("float"):
        value = threads.model.rounded(value, instr.mediump or carries_mediump(instr.srcs[0]))
    slot, first = _slot(instr, sources[1]), instr.number("component")
    written = instr.number("write_mask") or -1
    for place, word in enumerate(to_words(value, type_name)):
        if written >> place & 1:
            _store_component(threads, slot, first + place, word, _KINDS[type_name[0]])
    return []


def _store_component(threads: Threads, slot: int, component: int, word: Words, kind: Kind) -> None:
    mask = threads.mask
    if isinstance(threads.batch, VertexBatch):
        if slot == slots.POSITION:
            threads.batch.store_clip_position([word], mask, component)
        elif slot == slots.POINT_SIZE:
            threads.batch.store_point_size(word, mask)
        else:
            threads.batch.store_varying(slot, [word], mask, component)
    elif slot < slots.RENDER_TARGETS:
        threads.fragments.write_color(slot, [word], kind, mask, component)
    elif slot == slots.DEPTH:
        threads.fragments.write_depth(word, mask)
    elif slot == slots.SAMPLE_MASK and threads.is_vulkan:  # OpenGL needs several samples for it.
        threads.fragments.discard(mask & (word & 1 == 0))
    # The pipeline has no stencil buffer and does not blend, so the other slots go nowhere.


@handles("discard", "discard_if", "terminate", "terminate_if", "demote", "demote_if")
def _discard(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    lanes = threads.mask & sources[0][0] if sources else threads.mask
    if lanes.any():
        threads.fragments.discard(lanes)
        if not instr.op.name.startswith("demote"):
            threads.terminated = lanes if threads.terminated is None else lanes | threads.terminated
    return []
