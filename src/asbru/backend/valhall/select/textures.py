"""Selects Valhall's samples. The instruction's modifiers say which words are staged."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import (
    Instr,
    Source,
)
from asbru.backend.mir.ops import Op
from asbru.backend.select.emitter import results_of
from asbru.backend.select.functions import select_function
from asbru.backend.select.textures import Sample, texture_size
from asbru.backend.valhall import ops as valhall
from asbru.isa.valhall import abi as tables

_GATHERED: Final = ("gather4_r", "gather4_g", "gather4_b", "gather4_a")


def select_sample(sample: Sample) -> Instr:
    e, tex = sample.e, sample.tex
    staged, flags = list(sample.place()), []
    if sample.layer is not None:
        staged.append(sample.layer)
        flags.append("array_enable")
    for reference in sample.operands("comparator"):
        staged.append(reference)
        flags.append("shadow")
    offsets = [*sample.offsets(), sample.lod_or_bias() if sample.is_fetch else e.pool.zero]
    offsets[2:3] = sample.operands("ms_index") or offsets[2:3]
    for word in sample.byte_word(offsets):
        staged.append(word)
        flags.append("texel_offset")
    if sample.is_fetch:
        return _message(sample, valhall.TEX_FETCH, 4, staged, flags)
    if tex.op.name == "tg4":
        message = _message(sample, valhall.TEX_GATHER, 4, staged, flags)
        message.modifiers["fetch_component"] = _GATHERED[tex.component]
        return message
    mode, lod = _level_of_detail(sample)
    message = _message(sample, valhall.TEX_SINGLE, 4, staged + lod, flags)
    message.modifiers["lod_mode"] = mode
    message.needs_helpers = sample.has_implicit_lod
    return message


def select_lod_query(sample: Sample, clamped: bool) -> Instr:
    flags = ["force_delta_enable"] + ([] if clamped else ["lod_clamp_disable"])
    return _message(sample, valhall.TEX_GRADIENT, 1, sample.place(), flags)


def _level_of_detail(sample: Sample) -> tuple[str, list[Source]]:
    if sample.tex.op.name == "txd":
        if sample.is_cube:
            return "explicit", [sample.fixed_point(_cube_lod(sample))]
        across, down = sample.gradients()
        staged = [each for axis in range(sample.axes) for each in (across[axis], down[axis])]
        # The sample itself applies the sampler's bias and limits.
        flags = ["derivative_enable", "lod_bias_disable", "lod_clamp_disable"]
        return "grdesc", results_of(_message(sample, valhall.TEX_GRADIENT, 2, staged, flags))
    if sample.has_plain_lod():
        return "computed" if sample.has_implicit_lod else "zero", []
    return "computed_bias" if sample.has_implicit_lod else "explicit", [sample.lod_word()]


def _cube_lod(sample: Sample) -> Source:
    """TEX_GRADIENT takes no derivatives of cubes. This is log2 of the longer one, in texels."""
    e = sample.e
    squares = [e.op(ops.FMA, [s, s, e.multiply(t, t)]) for s, t in sample.gradients()]
    size = e.op(ops.U32_TO_F32, texture_size(e, sample.tex, 1))
    area = e.multiply(e.op(ops.FMAX, squares), e.multiply(size, size))
    return e.multiply(select_function(e, "flog2", [area], 32), e.pool.real(0.5))


def _message(sample: Sample, op: Op, results: int, staged: list[Source], flags: list[str]) -> Instr:
    e, pool = sample.e, sample.e.pool
    texture = sample.index("texture")
    sampler = pool.zero if sample.is_fetch else sample.index("sampler")
    known = [texture.constant(), sampler.constant()]
    if min(known) >= 0 and max(known) < tables.NARROW_INDICES:
        handles = [pool.integer(tables.narrow_texture_handle(known[0], known[1])), pool.zero]
    else:
        flags = [*flags, "wide_indices"]
        handles = [
            e.add(sampler, pool.integer(tables.handle(tables.SAMPLER_TABLE, 0))),
            e.add(texture, pool.integer(tables.handle(tables.TEXTURE_TABLE, 0))),
        ]
    modifiers = {flag: flag for flag in flags}
    modifiers["dimension"] = "cube" if sample.is_cube else f"{sample.axes}d"
    return e.append(op, results, handles + staged, modifiers)
