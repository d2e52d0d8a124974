"""Valhall's texture instructions: their handles, staging registers and packed results."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from asbru.execute.simulator.alu.variant import UnknownBehaviourError, Variant
from asbru.execute.simulator.messages.site import Effect, tainted, to_registers
from asbru.execute.simulator.messages.textures import CUBE, Request, run_texture
from asbru.execute.simulator.messages.varyings import interpolation_point
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.valhall.site import ProgramEffects, ProgramSite, changed, index_in
from asbru.execute.simulator.valhall.varyings import read_component
from asbru.execute.simulator.values import ZERO, Array, Word, constant, make_taint
from asbru.isa.valhall import abi
from asbru.isa.valhall.staging import COORDINATES

EFFECTS: Final = ProgramEffects()

_SAMPLES: Final = {
    "zero": "zero",
    "computed": "computed",
    "explicit": "explicit",
    "computed_bias": "bias",
    "grdesc": "explicit",
}
# The second word of a gradient descriptor is opaque. Ours is a token that must come back.
_GRADIENT_TOKEN: Final = 0x6BAD_1E57


def _request(variant: Variant) -> Request:
    dimension = CUBE if variant["dimension"] == "cube" else COORDINATES[variant["dimension"]]
    if variant.name == "TEX_GATHER":
        variant.refuse("integer_coordinates")
        return Request("gather", dimension, "rgba".index(variant["fetch_component"][-1]))
    if variant.name == "TEX_FETCH" or variant.has("derivative_enable"):
        variant.refuse("dimension", "cube")
    if variant.name == "TEX_FETCH":
        return Request("fetch", dimension)
    if variant.name == "TEX_GRADIENT":
        kind = "lod_from_" + ("derivatives" if variant.has("derivative_enable") else "coordinates")
        limits = variant.has("lod_bias_disable"), variant.has("lod_clamp_disable")
        return Request(kind, dimension, 0, *limits)
    if variant["lod_mode"] not in _SAMPLES:
        variant.refuse("lod_mode")
    return Request(_SAMPLES[variant["lod_mode"]], dimension)


def _input_names(variant: Variant) -> list[str]:
    axes = list("str"[: COORDINATES[variant["dimension"]]])
    if variant.has("derivative_enable"):
        return [name for at, axis in enumerate(axes) for name in (axis, f"dy{at}")]
    optional = {"layer": "array_enable", "reference": "shadow", "offsets": "texel_offset"}
    names = axes + [name for name, flag in optional.items() if variant.has(flag)]
    names += ["lod"] * (variant["lod_mode"] in ("explicit", "computed_bias", "grdesc"))
    return names + ["token"] * (variant["lod_mode"] == "grdesc")


def _derived(word: Word, bits: Array) -> Word:
    return Word(bits.astype(np.uint32)).tainted(word.causes())


def _indices(threads: Threads, site: ProgramSite, low: Word, high: Word) -> tuple[Word, Word]:
    """Of the texture and of the sampler."""
    if not site.variant.has("wide_indices"):
        halves = [low.bits() & 0xFFFF, low.bits() >> 16]
        low, high = (_derived(low, x >> 11 << abi.TABLE_SHIFT | x & 0x7FF) for x in halves)
    return (
        index_in(threads, high, abi.TEXTURE_TABLE, "textures"),
        index_in(threads, low, abi.SAMPLER_TABLE, "samplers"),
    )


def _add_narrow_offsets(threads: Threads, inputs: dict[str, Word], high: Word) -> None:
    """A narrow handle's high word holds offsets of four bits, and the level of a fetch."""
    bits = high.bits()
    if high.taint is None and not bits.any():
        return
    threads.forbid(bits >> 16 != 0, "bits 63:48 of a narrow texture handle are not zero")
    if "offsets" not in inputs:
        x, y, z = (((bits >> shift & 15 ^ 8) - 8) & 0xFF for shift in (0, 4, 8))
        inputs["offsets"] = _derived(high, x | y << 8 | z << 16 | bits >> 12 << 24)


def _run(
    threads: Threads, site: ProgramSite, request: Request, inputs: dict[str, Word], *handle: Word
) -> list[Word]:
    """The registers of the result."""
    if not site.variant.has("wide_indices"):
        _add_narrow_offsets(threads, inputs, handle[1])
    if request.kind == "fetch":
        offsets = inputs.get("offsets", ZERO)
        inputs["lod"] = _derived(offsets, offsets.bits() >> 24 << 8)
    elif "layer" in inputs:
        rounded = np.fmin(np.fmax(np.rint(inputs["layer"].value()), 0), 1 << 24)
        inputs["layer"] = _derived(inputs["layer"], rounded)
    if "token" in inputs:
        token, message = inputs["token"], "the gradient descriptor is not from TEX_GRADIENT"
        defined = threads.effective(threads.defined(token.causes()))
        threads.forbid(token.bits() != _GRADIENT_TOKEN, message, defined)
    texels, kind, causes = run_texture(
        threads, site, request, inputs, *_indices(threads, site, *handle)
    )
    mask, width = site.variant.modifiers.get("write_mask", "rgba"), site.variant["register_width"]
    if not request.kind.startswith("lod"):
        channels = [texels["rgba".index(channel)] for channel in mask]
        return tainted(to_registers(site, channels, kind[0] + width), causes)
    if width != "32" or mask not in ("r", "rg"):
        raise UnknownBehaviourError(f"channels {mask} of a gradient descriptor, in {width} bits")
    lod = Word(texels[0], None, make_taint(None, site.padding()))
    return tainted([lod, constant(_GRADIENT_TOKEN)][: len(mask)], causes)


@EFFECTS.define("TEX_SINGLE", "TEX_FETCH", "TEX_GATHER", "TEX_GRADIENT")
def _texture(site: ProgramSite) -> Effect:
    request, names = _request(site.variant), _input_names(site.variant)

    def effect(threads: Threads, low: Word, high: Word) -> None:
        inputs = dict(zip(names, threads.staged(site.staging, len(names)), strict=True))
        threads.deliver(
            site.instruction.destination, _run(threads, site, request, inputs, low, high)
        )

    return effect


@EFFECTS.define("VAR_TEX_BUF_SINGLE")
def _sample_at_varying(site: ProgramSite) -> Effect:
    variant = site.variant
    for flag in ("array_enable", "shadow", "f16_coordinates"):
        variant.refuse(flag)
    variant.refuse("dimension", "cube")
    variant.refuse("register_width", "16.32", "32.32")
    variant.refuse("lod_mode", "explicit", "computed_bias", "grdesc")
    sample, _, update = variant["sample_and_update"].rpartition("_")
    if sample not in ("center", ""):
        variant.refuse("sample_and_update")
    site = replace(site, variant=changed(variant, update=update))
    request, names = _request(variant), _input_names(variant)

    def effect(threads: Threads, low: Word, high: Word, offsets: Word) -> None:
        point, causes = interpolation_point(threads, site)
        axes = threads.for_each(
            threads.descriptor_index(offsets),
            threads.group.mask,
            len(names),
            lambda start, _: [
                read_component(threads, start + 4 * at, 4, point) for at in range(len(names))
            ],
        )
        inputs = dict(zip(names, tainted(axes, causes), strict=True))
        words = _run(threads, site, request, inputs, low, high)
        threads.deliver(site.staging, words[: site.instruction.result_count])

    return effect
