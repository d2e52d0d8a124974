"""Texture operations, from their inputs in registers to texels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final, NamedTuple

import numpy as np

from asbru.execute.arrays import Floats, Kind
from asbru.execute.engine import FragmentBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.resources import sampling
from asbru.execute.resources.sampling import Coordinates
from asbru.execute.resources.textures import Sampler, Texture, axis_count
from asbru.execute.simulator.messages.site import (
    Site,
    fixed_point,
)
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import (
    Array,
    Causes,
    Mask,
    Word,
    causes_of,
    either,
)

CUBE: Final = 0  # Other dimensions are the number of axes.

_LEVEL_ZERO: Final = np.zeros(1, np.float32)
_WHOLE_QUAD: Final = 0x0101_0101


class Request(NamedTuple):
    """`kind` is zero, computed, explicit or bias for a sample; fetch; gather; or for a level of
    detail (LOD) alone, lod_from_coordinates or lod_from_derivatives.

    The inputs that go with it have names: s, t and r, or for derivatives those along x, with dy0 to
    dy2; face; layer; reference; offsets; lod.
    """

    kind: str
    dimension: int
    channel: int = 0
    ignores_bias: bool = False
    unclamped: bool = False


@dataclass(frozen=True, slots=True)
class _TextureUnit:
    """A texture with its sampler, for the running lanes."""

    threads: Threads
    texture: Texture
    sampler: Sampler

    @classmethod
    def bound(cls, threads: Threads, texture: int, sampler: int, request: Request) -> _TextureUnit:
        resources = threads.resources
        if texture not in resources.textures:
            raise ExecutionError(f"texture {texture} is not bound")
        if sampler not in resources.samplers:
            raise ExecutionError(f"sampler {sampler} is not bound")
        found, dimension = resources.textures[texture], request.dimension
        is_cube = "cube" in found.dimension and request.kind != "fetch"  # Its faces are layers.
        if dimension != (CUBE if is_cube else axis_count(found.dimension)):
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
    def depends_on_lod(self) -> bool:
        mipmapped = len(self.texture.levels) > 1 and self.sampler.mip_filter != "none"
        return mipmapped or self.sampler.min_filter != self.sampler.mag_filter

    def sample(self, at: Coordinates, lod: Floats | None) -> list[Array]:
        if lod is None:
            lod = self.computed_lod(at) if self.depends_on_lod else _LEVEL_ZERO
        return sampling.sample(self.texture, self.sampler, at, lod)


def _across_quads(threads: Threads, causes: Causes) -> Causes:
    """A computed LOD is undefined in a whole quad if the coordinates are in one of its lanes."""
    if causes is None or causes.size == 1 or not isinstance(threads.batch, FragmentBatch):
        return causes
    spread: Array = (causes * threads.group.mask).reshape(-1, 4).max(axis=1).repeat(4)
    return spread


def _coordinates(request: Request, inputs: dict[str, Word]) -> Coordinates:
    axes = [inputs[name].value() for name in "str"[: request.dimension or 2]]
    face = layer = offset = reference = None
    if request.dimension == CUBE:
        face = np.minimum(inputs.get("face", inputs["s"]).bits() >> 29, 5).view(np.int32)
        if "face" not in inputs:  # It has taken the top three bits of s, which lies in [0, 1].
            axes[0] = (inputs["s"].bits() & 0x1FFF_FFFF | 0x2000_0000).view(np.float32)
    if "layer" in inputs:
        layer = np.minimum(inputs["layer"].bits(), 0x7FFF_FFFF).view(np.int32)
    if "offsets" in inputs:
        packed = inputs["offsets"].bits().view(np.int32)
        offset = [packed << 24 - 8 * axis >> 24 for axis in range(len(axes))]
    if "reference" in inputs:
        reference = inputs["reference"].value()
    return Coordinates(axes, layer, face, offset, reference)


def _lod(unit: _TextureUnit, request: Request, at: Coordinates, inputs: dict[str, Word]) -> Array:
    """In signed 8.8."""
    if request.kind == "lod_from_coordinates":
        lod = unit.computed_lod(at)
    else:
        along_y = [inputs[f"dy{axis}"].value() for axis in range(len(at.axes))]
        lod = sampling.gradient_lod(unit.texture, unit.sampler, at.axes, along_y)
    if not request.ignores_bias:
        lod = lod + np.float32(unit.sampler.lod_bias)
    if not request.unclamped:
        lod = lod.clip(unit.sampler.min_lod, unit.sampler.max_lod)
    fixed: Array = np.fmin(np.fmax(np.rint(lod * 256), -0x8000), 0x7FFF)
    return fixed.astype(np.int16).view(np.uint16).astype(np.uint32)


def _texels(
    unit: _TextureUnit, request: Request, at: Coordinates, inputs: dict[str, Word]
) -> list[Array]:
    if request.kind.startswith("lod"):
        return [_lod(unit, request, at, inputs)]
    if request.kind == "fetch":
        axes = [axis.view(np.int32) for axis in at.axes]
        if at.offset is not None:
            axes = [axis + offset for axis, offset in zip(axes, at.offset, strict=True)]
        level = np.floor(fixed_point(inputs["lod"])).astype(np.int32)
        return sampling.fetch(unit.texture, axes, level, at.layer)
    if request.kind == "gather":
        gathered = sampling.gather(unit.texture, unit.sampler, at, request.channel)
        return [gathered[index] for index in (3, 2, 0, 1)]
    if request.kind in ("computed", "zero"):
        return unit.sample(at, None if request.kind == "computed" else _LEVEL_ZERO)
    lod = fixed_point(inputs["lod"])
    if request.kind == "bias":
        lod = np.fmax(unit.computed_lod(at) + lod, fixed_point(inputs["lod"], 1))
    return unit.sample(at, lod)


def _input_causes(unit: _TextureUnit, request: Request, inputs: dict[str, Word]) -> Causes:
    """An undefined LOD does no harm to a texture that looks the same at every LOD."""
    causes = causes_of(*(inputs[name] for name in "str"[: request.dimension or 2]))
    matters = unit.depends_on_lod or request.kind not in ("computed", "explicit", "bias")
    if matters and request.kind in ("lod_from_coordinates", "computed", "bias"):
        causes = _across_quads(unit.threads, causes)
    if matters and "lod" in inputs:
        lod = inputs["lod"]
        causes = either(causes, lod.causes() if request.kind == "bias" else lod.half_causes(0))
    others = (word for name, word in inputs.items() if name not in ("s", "t", "r", "lod"))
    return either(causes, causes_of(*others))


def run_texture(
    threads: Threads,
    site: Site,
    request: Request,
    inputs: dict[str, Word],
    textures: Word,
    samplers: Word,
) -> tuple[list[Array], Kind, Causes]:
    """Four channels, or a LOD; the type of the texture's texels; and where they are undefined."""
    at, kinds = _coordinates(request, inputs), list[Kind](["f32"])

    def run(indices: int, _: Mask) -> Sequence[Word]:
        unit = _TextureUnit.bound(threads, indices >> 32, indices & 0xFFFF_FFFF, request)
        is_layered = unit.texture.dimension.endswith(("_array", "cube"))
        first, *rest = _texels(unit, request, at if is_layered else replace(at, layer=None), inputs)
        kinds.append(unit.texture.kind)
        return [Word(first).tainted(_input_causes(unit, request, inputs)), *map(Word, rest)]

    indices = textures.bits().astype(np.uint64) << 32 | samplers.bits()
    causes = causes_of(textures, samplers)
    words = threads.for_each(indices, threads.defined(causes), 4, run)
    causes = either(causes, words[0].causes())
    if site.variant.has("skip"):
        causes = either(causes, threads.skipped())
    return [word.bits() for word in words], kinds[-1], causes
