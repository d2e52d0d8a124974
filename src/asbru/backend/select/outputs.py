"""Selects what ends a shader: the vertex stores, and the fragment's tests and blends."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Source, move
from asbru.backend.mir.ops import Op
from asbru.backend.mir.pool import BLEND_DESCRIPTOR, ONE
from asbru.backend.select.emitter import Emitter
from asbru.backend.select.functions import reciprocal
from asbru.isa import abi
from asbru.isa.metadata import Sysval
from asbru.nir import ir
from asbru.nir.floats import from_bits, to_bits
from asbru.nir.op import LOAD_CONST, UNDEF
from asbru.nir.values import is_vec
from asbru.source import slots

_LARGEST_INVERSE_W: Final = 32768.0  # The rasteriser needs 1/w to be finite.
_TYPE_LETTERS: Final = {"i": "s", "u": "u"}


def stored_components(store: ir.Instr) -> int:
    """How many components an output has, less the undefined ones at its end."""
    value = store.srcs[0]
    count = value.components
    if value.op.name.startswith("vec"):
        while count > 1 and value.srcs[count - 1].op is UNDEF:
            count -= 1
    mask = store.number("write_mask")
    return min(count, mask.bit_length()) if mask else count


def register_format(nir_type: str, bits: int) -> str:
    return f"{_TYPE_LETTERS.get(nir_type[:1], 'f')}{bits}"


def blend_type(store: ir.Instr) -> str:
    return register_format(store.word("src_type"), 32)


def select_vertex_outputs(e: Emitter) -> None:
    for store in e.outputs:
        e.stand_at(store)
        e.mediump = False
        slot, value = store.number("base"), store.srcs[0]
        if value.bits != 32:
            raise e.unsupported(f"a {value.bits}-bit output")
        if slot == slots.POSITION:
            data = _to_window(e, e.results[value])
        elif slot == slots.POINT_SIZE:
            data = [e.op(ops.FMAX, [e.get(value), e.pool.real(1.0)])]
        else:
            data = e.words_of(value)[: stored_components(store)]
        e.target.select_vertex_output(e, slot, data)


def _to_window(e: Emitter, clip: list[Source]) -> list[Source]:
    """The viewport transform, which Mali leaves to the shader. It stores 1/w in place of w."""
    pool = e.pool
    clip = [*clip, pool.zero, pool.zero, pool.zero][:4]
    scale = pool.system(Sysval("VIEWPORT_SCALE"), 3)
    offset = pool.system(Sysval("VIEWPORT_OFFSET"), 3)
    w = from_bits(clip[3].constant(), 32) if clip[3].constant() >= 0 else 0.0
    # An invariant position must not depend on whether w happens to be known.
    if abs(w) == 1 or (abs(w) * _LARGEST_INVERSE_W >= 1 and not e.exact):
        inverse = pool.real(1 / w)
    else:
        # The limit waits in a register, since the tuples here are busy with uniforms.
        limit = Source(e.program.new_value())
        fill = move(limit.value, pool.real(_LARGEST_INVERSE_W), e.position)
        e.program.blocks[0].instrs.insert(0, fill)
        inverse = e.op(ops.FMAX, [reciprocal(e, clip[3]), limit.negated()])
        inverse = e.op(ops.FMIN, [inverse, limit])
    window: list[Source] = []
    for axis in range(3):
        if clip[axis].constant() == 0:
            window.append(offset[axis])
        elif inverse.constant() == ONE and not e.exact:
            window.append(e.op(ops.FMA, [clip[axis], scale[axis], offset[axis]]))
        else:
            # Scaling first leaves one instruction, not two, waiting for the reciprocal.
            scaled = e.multiply(clip[axis], scale[axis])
            window.append(e.op(ops.FMA, [scaled, inverse, offset[axis]]))
    return [*window, inverse]


def _update_coverage(e: Emitter, op: Op, srcs: list[Source]) -> Instr:
    instr = e.append(op, 0, srcs)
    instr.defs = [e.program.physical(abi.COVERAGE)]
    instr.writes, instr.effect = ops.COVERAGE, True
    return instr


def select_fragment_outputs(e: Emitter) -> None:
    pool, coverage = e.pool, e.preloaded(abi.COVERAGE)
    stores = {store.number("base"): store for store in e.outputs}
    colours = [stores[slot] for slot in range(slots.RENDER_TARGETS) if slot in stores]
    if e.outputs:
        e.stand_at(e.outputs[0])
    e.mediump = False
    if slots.SAMPLE_MASK in stores:
        masked = e.logic(ops.LSHIFT_AND, coverage, e.word(stores[slots.SAMPLE_MASK].srcs[0]))
        multisampled = pool.system(Sysval("MULTISAMPLED"), 1)[0]
        _update_coverage(e, ops.MOV, [e.choose(multisampled, masked, coverage)])
    data = [_colour(e, store) for store in colours]
    second = _colour(e, stores[slots.SECOND_SOURCE]) if slots.SECOND_SOURCE in stores else []
    depth, stencil = (
        e.word(stores[slot].srcs[0]) if slot in stores else pool.ignored
        for slot in (slots.DEPTH, slots.STENCIL)
    )
    _update_coverage(e, ops.ATEST, [coverage, data[0][3] if data else pool.zero])
    if slots.DEPTH in stores or slots.STENCIL in stores:
        written = (("z", slots.DEPTH), ("stencil", slots.STENCIL))
        emit = _update_coverage(e, ops.ZS_EMIT, [depth, stencil, coverage])
        emit.modifiers = {name: name for name, slot in written if slot in stores}
    for index, store in enumerate(colours):
        e.stand_at(store)
        target = store.number("base")
        staged = data[index] + (second if target == 0 else [])
        descriptor = [pool.special(BLEND_DESCRIPTOR + target, word) for word in (0, 1)]
        blend = _update_coverage(e, ops.BLEND, [coverage, *descriptor, *staged])
        blend.mediump |= _fits_halves(store.srcs[0])
        blend.mediump &= blend_type(store) == "f32" and len(staged) == 4
        # A blend shader may run here. Only what follows the last one cannot tell.
        clobbered = [abi.BLEND_RETURN]
        if store is not colours[-1]:
            clobbered += abi.registers_in(abi.CLOBBERED_BY_BLEND & ~(1 << abi.BLEND_RETURN))
        blend.defs = [e.program.physical(register) for register in clobbered]


def _fits_halves(colour: ir.Instr) -> bool:
    """Whether 16 bits lose nothing of it, so that even a highp output may be blended in them."""
    if is_vec(colour):
        return all(_fits_halves(part) for part in colour.srcs)
    if colour.op is LOAD_CONST:
        numbers = [from_bits(pattern, 32) for pattern in colour.values]
        return all(from_bits(to_bits(number, 16), 16) == number for number in numbers)
    return colour.mediump and not colour.exact


def _colour(e: Emitter, store: ir.Instr) -> list[Source]:
    e.stand_at(store)
    if store.srcs[0].bits != 32:
        raise e.unsupported(f"a {store.srcs[0].bits}-bit output")
    given = e.words_of(store.srcs[0])[: stored_components(store)]
    opaque = e.pool.integer(ONE if blend_type(store) == "f32" else 1)
    return given + [e.pool.zero, e.pool.zero, e.pool.zero, opaque][len(given) :]
