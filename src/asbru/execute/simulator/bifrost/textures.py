"""Bifrost's texture instructions: their operands, descriptors and staging registers."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.engine import FragmentBatch
from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.bifrost.site import ClauseEffects, ClauseSite
from asbru.execute.simulator.messages.fragment import common_value
from asbru.execute.simulator.messages.site import (
    Effect,
    tainted,
    to_registers,
)
from asbru.execute.simulator.messages.textures import CUBE, Request, run_texture
from asbru.execute.simulator.messages.varyings import interpolation_point
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import (
    ZERO,
    Array,
    Causes,
    Word,
    constant,
    either,
    make_taint,
)
from asbru.isa.bifrost import texture_descriptor as texc
from asbru.isa.bifrost.texture_descriptor import TexelResult

EFFECTS: Final = ClauseEffects()

_CLAMPS: Final = {1: (0.0, np.inf), 2: (-1.0, 1.0), 3: (0.0, 1.0)}
_KINDS: Final = {
    (texc.LOD_FROM_DERIVATIVES, 0): "lod_from_derivatives",
    (texc.LOD_FROM_COORDINATES, 0): "lod_from_coordinates",
    (texc.FETCH, texc.TEXEL): "fetch",
    (texc.SAMPLE, texc.GRADIENT): "explicit",
    (texc.SAMPLE, texc.EXPLICIT_LOD): "explicit",
    (texc.SAMPLE, texc.BIASED_LOD): "bias",
    (texc.SAMPLE, texc.ZERO_LOD): "zero",
    (texc.SAMPLE, texc.COMPUTED_LOD): "computed",
}


def _deliver(
    threads: Threads,
    site: ClauseSite,
    first: int,
    result: TexelResult,
    texels: list[Array],
    causes: Causes,
) -> None:
    if result.clamp:
        low, high = _CLAMPS[result.clamp]
        texels = [np.minimum(np.fmax(texel.view(np.float32), low), high) for texel in texels]
    words = tainted(to_registers(site, texels, result.format), causes)
    if result.channels == 15:
        threads.deliver(first, words)
        return
    each = 4 // len(words)
    for number, word in enumerate(words):
        written = result.channels >> each * number & (1 << each) - 1
        if each == 2:
            gaps = [None if written >> half & 1 else site.padding() for half in (0, 1)]
            causes_by_half = (either(word.half_causes(half), gaps[half]) for half in (0, 1))
            word = Word(None, word.halves(), make_taint(*causes_by_half))
        if written:
            threads.deliver(first + number, [word])


def _sample(
    threads: Threads, site: ClauseSite, sample: texc.PlainSample, *coordinates: Word
) -> None:
    """A plain sample at s and t, or for a cube at s, t and a face."""
    kind = "zero" if site.variant["lod_mode"] == "zero_lod" else "computed"
    inputs = dict(zip(("s", "t", "face"), coordinates, strict=False))
    request = Request(kind, CUBE if "face" in inputs else 2)
    indices = constant(sample.texture), constant(sample.sampler)
    texels, _, causes = run_texture(threads, site, request, inputs, *indices)
    _deliver(threads, site, sample.register, sample.result, texels, causes)


@EFFECTS.define("TEXS_2D", "TEXS_CUBE")
def _sample_immediate(site: ClauseSite) -> Effect:
    texture, sampler = int(site.variant["texture_index"]), int(site.variant["sampler_index"])
    sample = texc.PlainSample(texture, sampler, TexelResult(site.variant.type), site.staging)
    return lambda threads, *coordinates: _sample(threads, site, sample, *coordinates)


@EFFECTS.define("VAR_TEX")
def _sample_at_varying(site: ClauseSite) -> Effect:
    varying, index = int(site.variant["varying_index"]), int(site.variant["texture_index"])
    sample = texc.PlainSample(index, index, TexelResult(site.variant.type), site.staging)

    def effect(threads: Threads) -> None:
        inputs = threads.stage(FragmentBatch).inputs
        point, causes = interpolation_point(threads, site)
        axes = [
            Word(inputs.varying(varying, axis, point.offset).view(np.uint32)) for axis in (0, 1)
        ]
        _sample(threads, site, sample, *tainted(axes, causes))

    return effect


def _run_single(
    threads: Threads, site: ClauseSite, descriptor: texc.TextureDescriptor, s: Word, t: Word
) -> None:
    names = ["r" if name == "z" else name for name in descriptor.staging_inputs()]
    inputs = dict(zip(names, threads.staged(site.staging, len(names)), strict=True), s=s, t=t)
    inputs.pop("opaque", None)
    textures = inputs.pop("texture", None) or constant(descriptor.texture)
    samplers = inputs.pop("sampler", None) or constant(descriptor.sampler)
    request = Request(
        _KINDS.get((descriptor.operation, descriptor.mode), "gather"),
        descriptor.dimension,
        descriptor.mode - texc.GATHER,
        descriptor.ignores_bias,
        descriptor.unclamped,
    )
    texels, _, causes = run_texture(threads, site, request, inputs, textures, samplers)
    if descriptor.gives_lod():
        lod = Word(texels[0], None, make_taint(causes, site.padding()))
        rest = [ZERO.tainted(site.padding())] * (descriptor.result.registers(0).bit_length() - 1)
        threads.deliver(site.staging, [lod, *rest])
    else:
        _deliver(threads, site, site.staging, descriptor.result, texels, causes)


@EFFECTS.define("TEXC")
def _general(site: ClauseSite) -> Effect:
    def effect(threads: Threads, s: Word, t: Word, descriptors: Word) -> None:
        threads.require(descriptors.causes(), "the texture descriptor")
        bits = common_value(threads, Word(descriptors.bits()), "the texture descriptor")
        if descriptor := texc.decode_descriptor(bits):
            _run_single(threads, site, descriptor, s, t)
        elif dual := texc.decode_dual(bits, site.staging):
            for sample in dual:
                _sample(threads, site, sample, s, t)
        else:
            raise UnknownBehaviourError(f"TEXC with the descriptor {bits:#010x}")

    return effect
