"""Texture operations."""

from __future__ import annotations

from functools import reduce
from typing import Final

import numpy as np

from asbru.execute.arrays import Floats, Mask, Words
from asbru.execute.engine import FragmentBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.interpreter.intrinsics.stages import loaded
from asbru.execute.interpreter.model import carries_mediump
from asbru.execute.interpreter.threads import Threads, handles
from asbru.execute.interpreter.values import Vector, by_value, constant, integers, patterns, singles
from asbru.execute.resources import sampling
from asbru.execute.resources.textures import Sampler, Texture, axis_count
from asbru.nir.ir import Instr, Tex

_LOD_STEP: Final = 1 / 128
_AXIS_STEP: Final = 2.0**-21
_NO_OFFSET: Final = [constant(0)]
_BASE_LOD: Final = np.zeros(1, np.float32)


@handles("tex", "txb", "txl", "txd", "tg4", "lod", "txf", "txf_ms", "txs", "query_levels")
def _texture(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    assert isinstance(instr, Tex)
    given = dict(zip(instr.roles, sources, strict=True))
    if "texture_deref" in given:
        raise ExecutionError("cannot be interpreted: link the shader first")
    resources = threads.resources

    def with_texture(offset: int, mask: Mask) -> Vector:
        texture = resources.textures.get(instr.texture_index + offset)
        if texture is None:
            raise ExecutionError(f"texture {instr.texture_index + offset} is not bound")

        def with_sampler(offset: int, mask: Mask) -> Vector:
            sampler = resources.samplers.get(instr.sampler_index + offset, Sampler())
            return _Lookup(threads, instr, given, texture, sampler).run()[: instr.components]

        return by_value(given.get("sampler_offset", _NO_OFFSET)[0], mask, with_sampler)

    return by_value(given.get("texture_offset", _NO_OFFSET)[0], threads.mask, with_texture)


class _Lookup:
    def __init__(
        self,
        threads: Threads,
        instr: Tex,
        given: dict[str, Vector],
        texture: Texture,
        sampler: Sampler,
    ) -> None:
        self._threads, self._instr, self._given = threads, instr, given
        self._texture, self._sampler = texture, sampler
        self._cube = instr.sampler.dimension == "cube"
        self._axes = 3 if self._cube else axis_count(instr.sampler.dimension)

    def run(self) -> Vector:
        name = self._instr.op.name
        if name == "query_levels":
            return [constant(len(self._texture.levels))]
        if name == "txs":
            return self._size()
        if name.startswith("txf"):
            return self._fetch()
        direction = self._floats("coord", _AXIS_STEP)[: self._axes]
        at = self._coordinates(direction)
        if name == "tg4":
            component = self._instr.component
            return self._result(sampling.gather(self._texture, self._sampler, at, component))
        if name == "lod":
            return self._query_lod(at)
        lod = self._lod(direction, at)
        bias = self._floats("bias", _LOD_STEP)[0] if "bias" in self._given else None
        if bias is not None and "min_lod" in self._given:
            lod, bias = np.fmax(lod + bias, self._floats("min_lod", _LOD_STEP)[0]), None
        texels = self._result(sampling.sample(self._texture, self._sampler, at, lod, bias))
        return self._threads.model.spoiled(texels, np.isnan(reduce(np.add, direction, lod)))

    def _result(self, words: list[Words]) -> Vector:
        type_name = "float" if self._texture.kind == "f32" else "uint"
        return loaded(self._threads, self._instr, words, type_name)

    def _floats(self, role: str, step: float) -> list[Floats]:
        model = self._threads.model
        source = self._instr.srcs[self._instr.roles.index(role)]
        value = model.rounded(self._given[role], carries_mediump(source))
        return [model.coordinate(singles(lanes), step) for lanes in value]

    def _coordinates(self, direction: list[Floats]) -> sampling.Coordinates:
        given = self._given
        axes, face = sampling.project_cube(direction) if self._cube else (direction, None)
        layer = None
        if self._instr.sampler.arrayed and len(given["coord"]) > self._axes:
            rounded = np.rint(self._floats("coord", 0)[self._axes])
            layer = np.fmin(np.fmax(rounded, 0), 0xFFFF).astype(np.int32)
        offset = [integers(lanes) for lanes in given["offset"]] if "offset" in given else None
        reference = self._floats("comparator", 0)[0] if "comparator" in given else None
        return sampling.Coordinates(axes, layer, face, offset, reference)

    def _lod(self, direction: list[Floats], at: sampling.Coordinates) -> Floats:
        if "lod" in self._given:
            return self._floats("lod", _LOD_STEP)[0]
        if "ddx" in self._given:
            changes = [self._floats("ddx", 0), self._floats("ddy", 0)]
            if self._cube:
                changes = [sampling.cube_gradient(direction, change) for change in changes]
            lod = sampling.gradient_lod(self._texture, self._sampler, *changes)
            return self._threads.model.coordinate(lod, _LOD_STEP)
        sampler = self._sampler
        matters = sampler.min_filter != sampler.mag_filter or len(self._texture.levels) > 1
        fragment = isinstance(self._threads.batch, FragmentBatch)
        return self._implicit_lod(at) if fragment and matters else _BASE_LOD

    def _implicit_lod(self, at: sampling.Coordinates) -> Floats:
        lod = sampling.quad_lod(self._texture, self._sampler, at)
        return singles(self._threads.model.spoiled([patterns(lod)], self._threads.broken_quads)[0])

    def _query_lod(self, at: sampling.Coordinates) -> Vector:
        sampler = self._sampler
        lod = self._implicit_lod(at) + np.float32(sampler.lod_bias)
        lod = self._threads.model.coordinate(lod, _LOD_STEP)
        last = 0 if sampler.mip_filter == "none" else len(self._texture.levels) - 1
        level = lod.clip(sampler.min_lod, sampler.max_lod).clip(0, last)
        if sampler.mip_filter == "nearest":
            level = np.ceil(level + np.float32(0.5)) - 1
        return loaded(self._threads, self._instr, [patterns(level), patterns(lod)], "float")

    def _extents(self) -> tuple[Vector, Mask]:
        """The size of each thread's level, and the threads that name no level."""
        level = self._given.get("lod", _NO_OFFSET)[0].astype(np.uint32)
        size, halved = self._texture.size(), axis_count(self._texture.dimension)
        extents = [np.maximum(np.uint32(extent) >> level, 1) for extent in size[:halved]]
        return extents + [constant(n) for n in size[halved:]], level >= len(self._texture.levels)

    def _size(self) -> Vector:
        extents, missing = self._extents()
        return self._threads.model.spoiled([*extents, constant(1), constant(1)], missing)

    def _fetch(self) -> Vector:
        place = [integers(lanes) for lanes in self._given["coord"]]
        for axis, offset in enumerate(self._given.get("offset", [])):
            place[axis] = place[axis] + integers(offset)
        level = integers(self._given.get("lod", _NO_OFFSET)[0])
        layer = place[self._axes] if self._instr.sampler.arrayed else None
        value = self._result(sampling.fetch(self._texture, place[: self._axes], level, layer))
        extents, outside = self._extents()
        for axis_place, extent in zip(place, extents, strict=False):
            outside = outside | (patterns(axis_place) >= extent)
        return self._threads.model.fetched(value, outside)
