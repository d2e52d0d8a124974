"""Texture instructions: from operands, descriptors and staging registers to the sampler."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from asbru.execute.arrays import Floats
from asbru.execute.engine import FragmentBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.resources import sampling
from asbru.execute.resources.sampling import Coordinates
from asbru.execute.resources.textures import Sampler, Texture, axis_count
from asbru.execute.simulator.alu.form import UnknownBehaviourError
from asbru.execute.simulator.messages.site import (
    Effect,
    Site,
    does,
    fixed_point,
    tainted,
    to_registers,
)
from asbru.execute.simulator.messages.varyings import interpolation_point
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.words import (
    ZERO,
    Array,
    Causes,
    Mask,
    Word,
    causes_of,
    constant,
    either,
    make_taint,
)
from asbru.isa.bifrost.texture_descriptor import (
    BIASED_LOD,
    COMPUTED_LOD,
    CUBE,
    FETCH,
    GATHER,
    LOD_FROM_COORDINATES,
    SAMPLE,
    TEXEL,
    ZERO_LOD,
    TexelResult,
    TextureDescriptor,
    decode_descriptor,
    decode_dual,
)

_LEVEL_ZERO: Final = np.zeros(1, np.float32)
_CLAMPS: Final = {1: (0.0, np.inf), 2: (-1.0, 1.0), 3: (0.0, 1.0)}
_WHOLE_QUAD: Final = 0x0101_0101


@dataclass(frozen=True, slots=True)
class _Unit:
    """A texture with its sampler, for the running lanes."""

    threads: Threads
    texture: Texture
    sampler: Sampler

    @classmethod
    def bound(cls, threads: Threads, texture: int, sampler: int, dimension: int) -> _Unit:
        resources = threads.resources
        if texture not in resources.textures:
            raise ExecutionError(f"texture {texture} is not bound")
        if sampler not in resources.samplers:
            raise ExecutionError(f"sampler {sampler} is not bound")
        found = resources.textures[texture]
        if dimension != (CUBE if "cube" in found.dimension else axis_count(found.dimension)):
            wanted = "cube" if dimension == CUBE else f"{dimension}d"
            raise ExecutionError(f"texture {texture} is {found.dimension}, not {wanted}")
        return cls(threads, found, resources.samplers[sampler])

    def computed_lod(self, at: Coordinates) -> Floats:
        """Zero outside fragment shaders, and in a quad that is not all running."""
        if not isinstance(self.threads.batch, FragmentBatch):
            return _LEVEL_ZERO
        lod = sampling.quad_lod(self.texture, self.sampler, at)
        mask = self.threads.group.mask
        if mask.size == 1:
            return lod
        return np.where((mask.view(np.uint32) == _WHOLE_QUAD).repeat(4), lod, _LEVEL_ZERO)

    @property
    def minds_lod(self) -> bool:
        mipmapped = len(self.texture.levels) > 1 and self.sampler.mip_filter != "none"
        return mipmapped or self.sampler.min_filter != self.sampler.mag_filter

    def sample(self, at: Coordinates, lod: Floats | None) -> list[Array]:
        if lod is None:
            lod = self.computed_lod(at) if self.minds_lod else _LEVEL_ZERO
        return sampling.sample(self.texture, self.sampler, at, lod)


def _across_quads(threads: Threads, causes: Causes) -> Causes:
    """A computed LOD is undefined in a whole quad if the coordinates are in one of its lanes."""
    if causes is None or causes.size == 1 or not isinstance(threads.batch, FragmentBatch):
        return causes
    spread: Array = (causes * threads.group.mask).reshape(-1, 4).max(axis=1).repeat(4)
    return spread


def _deliver(
    threads: Threads,
    site: Site,
    first: int,
    result: TexelResult,
    texels: list[Array],
    causes: Causes,
) -> None:
    if result.clamp:
        low, high = _CLAMPS[result.clamp]
        texels = [np.minimum(np.fmax(texel.view(np.float32), low), high) for texel in texels]
    if site.form.has("skip"):
        causes = either(causes, threads.skipped())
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


def _sample_simply(
    threads: Threads,
    site: Site,
    first: int,
    indices: tuple[int, int],
    result: TexelResult,
    at: Coordinates,
    causes: Causes,
) -> None:
    unit = _Unit.bound(threads, *indices, 2 if at.face is None else CUBE)
    if site.form["lod_mode"] == "zero_lod" or not unit.minds_lod:
        texels = unit.sample(at, _LEVEL_ZERO)
    else:
        texels, causes = unit.sample(at, None), _across_quads(threads, causes)
    _deliver(threads, site, first, result, texels, causes)


@does("TEXS_2D", "TEXS_CUBE")
def _sample_immediate(site: Site) -> Effect:
    indices = int(site.form["texture_index"]), int(site.form["sampler_index"])
    result = TexelResult(site.form.type)

    def effect(threads: Threads, s: Word, t: Word, face: Word | None = None) -> None:
        at = Coordinates([s.value(), t.value()], face=None if face is None else _face(face))
        _sample_simply(threads, site, site.staging, indices, result, at, causes_of(s, t, face or s))

    return effect


@does("VAR_TEX")
def _sample_at_varying(site: Site) -> Effect:
    varying, index = int(site.form["varying_index"]), int(site.form["texture_index"])
    result = TexelResult(site.form.type)

    def effect(threads: Threads) -> None:
        inputs = threads.stage(FragmentBatch).inputs
        point, causes = interpolation_point(threads, site)
        at = Coordinates([inputs.varying(varying, axis, point.offset) for axis in (0, 1)])
        _sample_simply(threads, site, site.staging, (index, index), result, at, causes)

    return effect


def _face(word: Word) -> Array:
    face: Array = np.minimum(word.bits() >> 29, 5).view(np.int32)
    return face


def _coordinates(
    descriptor: TextureDescriptor, a: Word, b: Word, inputs: dict[str, Word]
) -> Coordinates:
    axes = [word.value() for word in (a, b, inputs.get("z", ZERO))][: descriptor.dimension or 2]
    face = layer = offset = reference = None
    if descriptor.dimension == CUBE:
        face, axes[0] = _face(a), (a.bits() & 0x1FFF_FFFF | 0x2000_0000).view(np.float32)
    if "layer" in inputs:
        layer = np.minimum(inputs["layer"].bits(), 0x7FFF_FFFF).view(np.int32)
    if "offsets" in inputs:
        packed = inputs["offsets"].bits().view(np.int32)
        offset = [packed << 24 - 8 * axis >> 24 for axis in range(len(axes))]
    if "reference" in inputs:
        reference = inputs["reference"].value()
    return Coordinates(axes, layer, face, offset, reference)


def _gradient_descriptor(
    unit: _Unit, descriptor: TextureDescriptor, at: Coordinates, inputs: dict[str, Word]
) -> list[Array]:
    if descriptor.operation == LOD_FROM_COORDINATES:
        lod = unit.computed_lod(at)
    else:
        along_y = [inputs[f"dy{axis}"].value() for axis in range(len(at.axes))]
        lod = sampling.gradient_lod(unit.texture, unit.sampler, at.axes, along_y)
    if not descriptor.ignores_bias:
        lod = lod + np.float32(unit.sampler.lod_bias)
    if not descriptor.unclamped:
        lod = lod.clip(unit.sampler.min_lod, unit.sampler.max_lod)
    fixed = np.fmin(np.fmax(np.rint(lod * 256), -0x8000), 0x7FFF)
    return [fixed.astype(np.int16).view(np.uint16).astype(np.uint32)]


def _texels(
    unit: _Unit, descriptor: TextureDescriptor, at: Coordinates, inputs: dict[str, Word]
) -> list[Array]:
    if descriptor.gives_lod():
        return _gradient_descriptor(unit, descriptor, at, inputs)
    if descriptor.operation == FETCH and descriptor.mode == TEXEL:
        axes = [axis.view(np.int32) for axis in at.axes]
        if at.offset is not None:
            axes = [axis + offset for axis, offset in zip(axes, at.offset, strict=True)]
        level = np.floor(fixed_point(inputs["lod"])).astype(np.int32)
        return sampling.fetch(unit.texture, axes, level, at.layer)
    if descriptor.operation == FETCH:
        gathered = sampling.gather(unit.texture, unit.sampler, at, descriptor.mode - GATHER)
        return [gathered[index] for index in (3, 2, 0, 1)]
    if descriptor.mode in (COMPUTED_LOD, ZERO_LOD):
        return unit.sample(at, None if descriptor.mode == COMPUTED_LOD else _LEVEL_ZERO)
    lod = fixed_point(inputs["lod"])
    if descriptor.mode == BIASED_LOD:
        lod = np.fmax(unit.computed_lod(at) + lod, fixed_point(inputs["lod"], 1))
    return unit.sample(at, lod)


def _input_causes(
    unit: _Unit, descriptor: TextureDescriptor, a: Word, b: Word, inputs: dict[str, Word]
) -> Causes:
    """An undefined LOD does no harm to a texture that looks the same at every LOD."""
    causes = causes_of(a, a if descriptor.dimension == 1 else b, inputs.get("z", a))
    mode = descriptor.mode if descriptor.operation == SAMPLE else None
    minds_lod = mode is None or unit.minds_lod
    if minds_lod and (
        descriptor.operation == LOD_FROM_COORDINATES or mode in (COMPUTED_LOD, BIASED_LOD)
    ):
        causes = _across_quads(unit.threads, causes)
    if minds_lod and "lod" in inputs:
        lod = inputs["lod"]
        causes = either(causes, lod.causes() if mode == BIASED_LOD else lod.half_causes(0))
    others = (word for name, word in inputs.items() if name not in ("lod", "opaque"))
    return either(causes, causes_of(*others))


def _run_single(
    threads: Threads, site: Site, descriptor: TextureDescriptor, a: Word, b: Word
) -> None:
    names = descriptor.staging_inputs()
    inputs = dict(zip(names, threads.staged(site.staging, len(names)), strict=True))
    at = _coordinates(descriptor, a, b, inputs)
    textures = inputs.get("texture") or constant(descriptor.texture)
    samplers = inputs.get("sampler") or constant(descriptor.sampler)

    def run(indices: int, _: Mask) -> Sequence[Word]:
        unit = _Unit.bound(threads, indices >> 32, indices & 0xFFFF_FFFF, descriptor.dimension)
        is_array = unit.texture.dimension.endswith("_array")
        first, *rest = _texels(
            unit, descriptor, at if is_array else replace(at, layer=None), inputs
        )
        return [
            Word(first).tainted(_input_causes(unit, descriptor, a, b, inputs)),
            *map(Word, rest),
        ]

    indices = textures.bits().astype(np.uint64) << 32 | samplers.bits()
    causes = causes_of(textures, samplers)
    words = threads.for_each(indices, threads.defined(causes), 4, run)
    causes = either(causes, words[0].causes())
    if descriptor.gives_lod():
        if site.form.has("skip"):
            causes = either(causes, threads.skipped())
        lod = Word(words[0].bits(), None, make_taint(causes, site.padding()))
        rest = [ZERO.tainted(site.padding())] * (descriptor.result.registers(0).bit_length() - 1)
        threads.deliver(site.staging, [lod, *rest])
    else:
        texels = [word.bits() for word in words]
        _deliver(threads, site, site.staging, descriptor.result, texels, causes)


@does("TEXC")
def _general(site: Site) -> Effect:
    def effect(threads: Threads, a: Word, b: Word, descriptors: Word) -> None:
        threads.require(descriptors.causes(), "the texture descriptor")
        bits, *others = (v for v, _ in threads.distinct(descriptors.bits(), threads.group.mask))
        if others:
            raise ExecutionError("the texture descriptor differs between threads")
        if descriptor := decode_descriptor(bits):
            _run_single(threads, site, descriptor, a, b)
            return
        dual = decode_dual(bits, site.staging)
        if not dual:
            raise UnknownBehaviourError(f"TEXC with the descriptor {bits:#010x}")
        at = Coordinates([a.value(), b.value()])
        for each in dual:
            indices = each.texture, each.sampler
            _sample_simply(threads, site, each.register, indices, each.result, at, causes_of(a, b))

    return effect
