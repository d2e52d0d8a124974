"""Selects what ends a shader: the vertex stores, and the fragment's tests and blends."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import COVERAGE, Instr, Source
from asbru.backend.select.alu import choose
from asbru.backend.select.emitter import Emitter, results_of
from asbru.backend.select.functions import reciprocal
from asbru.backend.select.inputs import (
    COVERAGE_MASK,
    POSITION_ADDRESS,
    attribute_message,
    preloaded,
)
from asbru.backend.words import ONE, SystemValue
from asbru.isa.bifrost.program import FAU_BLEND
from asbru.nir import ir
from asbru.nir.floats import from_bits
from asbru.nir.op import UNDEF
from asbru.source import slots

RETURN_ADDRESS: Final = 48
_BLEND_CLOBBERS: Final = 16
_POSITION_FORMAT: Final = {6: 0x0105E688, 7: 0x0105E000}
_LARGEST_INVERSE_W: Final = 32768.0
_BLEND_TYPES: Final = {"int32": "s32", "uint32": "u32"}


def stored_components(store: ir.Instr) -> int:
    """How many components an output has, less the undefined ones at its end."""
    value = store.srcs[0]
    count = value.components
    if value.op.name.startswith("vec"):
        while count > 1 and value.srcs[count - 1].op is UNDEF:
            count -= 1
    mask = store.number("write_mask")
    return min(count, mask.bit_length()) if mask else count


def blend_type(store: ir.Instr) -> str:
    return _BLEND_TYPES.get(store.word("src_type"), "f32")


def select_vertex_outputs(e: Emitter, output_slots: list[int]) -> None:
    """`output_slots` lists the slots of the whole shader by their index."""
    for store in e.outputs:
        e.stand_at(store)
        e.mediump = False
        slot, value = store.number("base"), store.srcs[0]
        if value.bits != 32:
            raise e.unsupported(f"a {value.bits}-bit output")
        if slot == slots.POSITION:
            data = _to_window(e, e.results[value])
        elif slot == slots.POINT_SIZE:
            data = [e.op("FMAX.f32", [e.get(value), e.words.real(1.0)])]
        else:
            data = e.words_of(value)[: stored_components(store)]
        if e.program.name == "position":
            place = [preloaded(e, POSITION_ADDRESS), preloaded(e, POSITION_ADDRESS + 1)]
            place.append(e.words.integer(_POSITION_FORMAT[e.gpu.arch]))
        else:
            place = results_of(
                attribute_message(e, "LEA_ATTR", 3, output_slots.index(slot), "auto")
            )
        message = e.append("ST_CVT", 0, place + data)
        message.staged = message.components = len(data)
        message.effect = True


def _to_window(e: Emitter, clip: list[Source]) -> list[Source]:
    words = e.words
    clip = [*clip, words.zero, words.zero, words.zero][:4]
    scale = words.system(SystemValue("VIEWPORT_SCALE"), 3)
    offset = words.system(SystemValue("VIEWPORT_OFFSET"), 3)
    w = from_bits(clip[3].constant(), 32) if clip[3].constant() >= 0 else 0.0
    # An invariant position must not depend on whether w happens to be known.
    if abs(w) == 1 or (abs(w) * _LARGEST_INVERSE_W >= 1 and not e.exact):
        inverse = words.real(1 / w)
    else:
        inverse = e.op("FMAX.f32", [reciprocal(e, clip[3]), words.real(-_LARGEST_INVERSE_W)])
        inverse = e.op("FMIN.f32", [inverse, words.real(_LARGEST_INVERSE_W)])
    window: list[Source] = []
    for axis in range(3):
        if clip[axis].constant() == 0:
            window.append(offset[axis])
        elif inverse.constant() == ONE and not e.exact:
            window.append(e.op("FMA.f32", [clip[axis], scale[axis], offset[axis]]))
        else:
            # Scaling first leaves one instruction, not two, waiting for the reciprocal.
            scaled = e.multiply(clip[axis], scale[axis])
            window.append(e.op("FMA.f32", [scaled, inverse, offset[axis]]))
    return [*window, inverse]


def _fragment_operation(e: Emitter, name: str, srcs: list[Source]) -> Instr:
    instr = e.append(name, 0, srcs)
    instr.defs = [e.program.physical(COVERAGE_MASK)]
    instr.writes, instr.effect = COVERAGE, True
    return instr


def select_fragment_outputs(e: Emitter) -> None:
    words, coverage = e.words, preloaded(e, COVERAGE_MASK)
    stores = {store.number("base"): store for store in e.outputs}
    colours = [stores[slot] for slot in range(slots.RENDER_TARGETS) if slot in stores]
    if e.outputs:
        e.stand_at(e.outputs[0])
    e.mediump = False
    if slots.SAMPLE_MASK in stores:
        masked = e.logic("AND", coverage, e.word(stores[slots.SAMPLE_MASK].srcs[0]))
        multisampled = words.system(SystemValue("MULTISAMPLED"), 1)[0]
        _fragment_operation(e, "MOV.i32", [choose(e, multisampled, masked, coverage)])
    data = [_colour(e, store) for store in colours]
    second = _colour(e, stores[slots.SECOND_SOURCE]) if slots.SECOND_SOURCE in stores else []
    depth, stencil = (
        e.word(stores[slot].srcs[0]) if slot in stores else words.ignored
        for slot in (slots.DEPTH, slots.STENCIL)
    )
    _fragment_operation(e, "ATEST", [coverage, data[0][3] if data else words.zero])
    if slots.DEPTH in stores or slots.STENCIL in stores:
        written = (("z", slots.DEPTH), ("stencil", slots.STENCIL))
        emit = _fragment_operation(e, "ZS_EMIT", [depth, stencil, coverage])
        emit.modifiers = {name: name for name, slot in written if slot in stores}
    for index, store in enumerate(colours):
        e.stand_at(store)
        target = store.number("base")
        staged = data[index] + (second if target == 0 else [])
        descriptor = [words.special(FAU_BLEND + target, word) for word in (0, 1)]
        blend = _fragment_operation(e, "BLEND", [coverage, *descriptor, *staged])
        blend.staged = len(staged)
        blend.mediump &= blend_type(store) == "f32" and len(staged) == 4
        # A blend shader may run here. Only what follows the last one cannot tell.
        clobbered = range(_BLEND_CLOBBERS if store is not colours[-1] else 0)
        blend.defs = [e.program.physical(register) for register in (RETURN_ADDRESS, *clobbered)]


def _colour(e: Emitter, store: ir.Instr) -> list[Source]:
    e.stand_at(store)
    if store.srcs[0].bits != 32:
        raise e.unsupported(f"a {store.srcs[0].bits}-bit output")
    given = e.words_of(store.srcs[0])[: stored_components(store)]
    opaque = e.words.integer(ONE if blend_type(store) == "f32" else 1)
    return given + [e.words.zero, e.words.zero, e.words.zero, opaque][len(given) :]
