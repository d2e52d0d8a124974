"""Selects Bifrost's samples: a short form where one fits, else TEXC and its descriptor."""

from __future__ import annotations

from typing import Final

from asbru.backend.bifrost import ops as bifrost
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Source
from asbru.backend.mir.pool import OperandPool
from asbru.backend.select.textures import Sample
from asbru.isa.bifrost import texture_descriptor as texc
from asbru.isa.bifrost.texture_descriptor import TexelResult, TextureDescriptor

_FORMATS: Final = {"float": "f32", "uint": "u32", "int": "s32"}
# How many textures and samplers the short forms can name.
_SHORT_2D_INDICES: Final = 8
_SHORT_CUBE_INDICES: Final = 4


def select_sample(sample: Sample) -> Instr:
    e, tex = sample.e, sample.tex
    operation, mode, staged = _level_of_detail(sample)
    descriptor = _descriptor(sample, operation, mode, _FORMATS[tex.sampler.inner.base])
    for reference in sample.operands("comparator"):
        descriptor.has_reference, staged["reference"] = True, reference
    sample_index = sample.operands("ms_index") or [e.pool.zero]
    for offsets in sample.byte_word(sample.offsets() + sample_index):
        descriptor.has_offsets, staged["offsets"] = True, offsets
    if sample.layer is not None:
        descriptor.has_layer = True
        staged["layer"] = sample.layer if sample.is_fetch else e.op(ops.F32_TO_U32, [sample.layer])
    message = None if staged else _short_form(sample, mode == texc.COMPUTED_LOD)
    if message is None:
        message = _general(sample, descriptor, sample.place(), staged)
    message.needs_helpers = descriptor.needs_helpers()
    return message


def select_lod_query(sample: Sample, clamped: bool) -> Instr:
    descriptor = _descriptor(sample, texc.LOD_FROM_COORDINATES, 0, "u32")
    descriptor.unclamped = not clamped
    return _general(sample, descriptor, sample.place(), {})


def narrow_sample(sample: Instr, pool: OperandPool) -> None:
    if sample.op is not bifrost.TEXC:
        sample.modifiers = sample.modifiers | {"register_format": "f16"}
        return
    descriptor = texc.decode_descriptor(sample.operand("descriptor").constant())
    assert descriptor is not None
    descriptor.result = TexelResult("f16")
    sample.srcs[2] = pool.integer(descriptor.encode())


def _descriptor(sample: Sample, operation: int, mode: int, format: str) -> TextureDescriptor:
    dimension = texc.CUBE if sample.is_cube else sample.axes
    return TextureDescriptor(operation, mode, dimension, TexelResult(format))


def _level_of_detail(sample: Sample) -> tuple[int, int, dict[str, Source]]:
    """The descriptor's operation and mode, and the staging word that goes with them."""
    e, name, lod = sample.e, sample.tex.op.name, sample.lod_or_bias()
    known = lod.constant()
    if sample.is_fetch:
        level = e.pool.integer(known << 8) if known >= 0 else e.shift_left(lod, 8)
        return texc.FETCH, texc.TEXEL, {"lod": level}
    if name == "tg4":
        return texc.FETCH, texc.GATHER + sample.tex.component, {"lod": e.pool.zero}
    if name == "txd":
        return texc.SAMPLE, texc.EXPLICIT_LOD, {"lod": _lod_from_gradients(sample)}
    if sample.has_plain_lod():
        return texc.SAMPLE, texc.COMPUTED_LOD if sample.has_implicit_lod else texc.ZERO_LOD, {}
    mode = texc.BIASED_LOD if sample.has_implicit_lod else texc.EXPLICIT_LOD
    return texc.SAMPLE, mode, {"lod": sample.lod_word()}


def _lod_from_gradients(sample: Sample) -> Source:
    across, down = sample.gradients()
    descriptor = _descriptor(sample, texc.LOD_FROM_DERIVATIVES, 0, "u32")
    descriptor.ignores_bias = descriptor.unclamped = True  # The sample itself applies both.
    staged = {f"dy{axis}": value for axis, value in enumerate(down)}
    return Source(_general(sample, descriptor, across, staged).defs[0])


def _short_form(sample: Sample, computes_lod: bool) -> Instr | None:
    e, tex = sample.e, sample.tex
    is_indexed = "texture_offset" in tex.roles or "sampler_offset" in tex.roles
    if tex.sampler.inner.base != "float" or is_indexed:
        return None
    highest = max(tex.texture_index, tex.sampler_index)
    indices = {"texture_index": tex.texture_index, "sampler_index": tex.sampler_index}
    if sample.is_cube:
        if computes_lod and highest < _SHORT_CUBE_INDICES:
            return e.append(bifrost.TEXS_CUBE, 4, sample.cube_face(), {}, indices)
    elif sample.axes == 2 and highest < _SHORT_2D_INDICES:
        mode = {"lod_mode": "computed_lod" if computes_lod else "zero_lod"}
        return e.append(bifrost.TEXS_2D, 4, sample.place(), mode, indices)
    return None


def _general(
    sample: Sample, descriptor: TextureDescriptor, place: list[Source], staged: dict[str, Source]
) -> Instr:
    """The descriptor says which of the named words go in staging registers, and in what order."""
    e = sample.e
    s, t, staged["z"] = [*place, e.pool.zero, e.pool.zero][:3]
    staged["sampler"], staged["texture"] = sample.index("sampler"), sample.index("texture")
    texture, sampler = staged["texture"].constant(), staged["sampler"].constant()
    if texc.indices_fit(texture, sampler):
        descriptor.texture, descriptor.sampler = texture, sampler
    words = [staged[name] for name in descriptor.staging_inputs()]
    return e.append(bifrost.TEXC, 4, [s, t, e.pool.integer(descriptor.encode()), *words])
