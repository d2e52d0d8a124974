"""Texture operations over many threads. Results are four swizzled words of the texture's kind.

Filter weights are exact, where hardware keeps a few bits.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from asbru.execute.arrays import COMPARISONS, ZERO, Floats, Indices, Integers, Words, collapsed, one
from asbru.execute.errors import Unsupported
from asbru.execute.resources import cubes
from asbru.execute.resources.cubes import cube_gradient, project_cube
from asbru.execute.resources.textures import Sampler, Texture, axis_count

__all__ = [
    "Coordinates",
    "cube_gradient",
    "fetch",
    "gather",
    "gradient_lod",
    "project_cube",
    "quad_lod",
    "sample",
]

_BASE_LEVEL: Final[Indices] = np.zeros(1, np.intp)
_NEIGHBOURS: Final[Indices] = np.array([[0], [1]], np.intp)
_FAR: Final = np.float32(1 << 30)


@dataclass(frozen=True, slots=True)
class Coordinates:
    """`axes` are s, t, r; those that the texture lacks are ignored. A cube has s, t and `face`.

    `layer` is already rounded and is clamped here. `offset` is in texels. `reference` asks for a
    depth comparison, whose result takes the place of every channel before the swizzle.
    """

    axes: Sequence[Floats]
    layer: Integers | None = None
    face: Integers | None = None
    offset: Sequence[Integers] | None = None
    reference: Floats | None = None


def gradient_lod(
    texture: Texture, sampler: Sampler, along_x: Sequence[Floats], along_y: Sequence[Floats]
) -> Floats:
    """The level of detail for derivatives of the axes, before any bias or clamp."""
    count = axis_count(texture.dimension)
    size = texture.size()[:count] if sampler.normalized else [1] * count
    x, y = (
        sum(np.square(change * extent) for change, extent in zip(along, size, strict=False))
        for along in (along_x, along_y)
    )
    lod: Floats = np.log2(np.maximum(x, y)) * np.float32(0.5)
    return lod.clip(-127, 127)


def quad_lod(texture: Texture, sampler: Sampler, at: Coordinates) -> Floats:
    """`gradient_lod` of the differences across each quad."""
    axes = list(at.axes[: axis_count(texture.dimension)])
    if at.face is not None and len(at.face) > 1:
        face = at.face.clip(0, 5)
        axes = cubes.on_face(axes[0], axes[1], face, face[::4].repeat(4)[: len(face)])
    if all(len(axis) == 1 or len(axis) % 4 for axis in axes):
        return np.full(1, -127, np.float32)
    quads = [axis.reshape(-1, 4) for axis in np.broadcast_arrays(*axes)]
    along_x, along_y = ([quad[:, lane] - quad[:, 0] for quad in quads] for lane in (1, 2))
    return gradient_lod(texture, sampler, along_x, along_y).repeat(4)


def sample(
    texture: Texture,
    sampler: Sampler,
    at: Coordinates,
    lod: Floats | None = None,
    bias: Floats | None = None,
) -> list[Words]:
    """Filter. With no `lod` the threads are quads, and `quad_lod` is used only if it matters."""
    last = 0 if sampler.mip_filter == "none" else len(texture.levels) - 1
    if not last and sampler.min_filter == sampler.mag_filter:
        texels = _Level(texture, sampler, at, _BASE_LEVEL).filter(sampler.mag_filter)
        return _swizzled(texture, texels)
    lod = quad_lod(texture, sampler, at) if lod is None else lod
    lod = (lod if bias is None else lod + bias) + np.float32(sampler.lod_bias)
    lod = np.fmin(np.fmax(lod, np.float32(sampler.min_lod)), np.float32(sampler.max_lod))
    magnified = lod <= 0
    if sampler.min_filter == sampler.mag_filter or not magnified.any():
        return _swizzled(texture, _minified(texture, sampler, at, lod.clip(0, last)))
    texels = _Level(texture, sampler, at, _BASE_LEVEL).filter(sampler.mag_filter)
    if not magnified.all():
        texels = np.where(magnified, texels, _minified(texture, sampler, at, lod.clip(0, last)))
    return _swizzled(texture, texels)


def gather(texture: Texture, sampler: Sampler, at: Coordinates, component: int) -> list[Words]:
    """One component of four texels, in GLSL's order: (i0,j1), (i1,j1), (i1,j0), (i0,j0)."""
    level = _Level(texture, sampler, at, _BASE_LEVEL)
    taps = [_swizzled(texture, texels)[component] for texels, _ in level.footprint()]
    return [taps[index % len(taps)] for index in (1, 3, 2, 0)]


def fetch(
    texture: Texture, axes: Sequence[Integers], level: Integers, layer: Integers | None = None
) -> list[Words]:
    """texelFetch, with any offset already added. Outside the texture it gives zero."""
    number = collapsed(level).astype(np.intp)
    store = _Store(texture, number.clip(0, len(texture.levels) - 1))
    place = [axis.astype(np.intp) for axis in axes[: axis_count(texture.dimension)]]
    place += [_BASE_LEVEL] * (3 - len(place))
    if layer is not None:
        place[2] = layer.astype(np.intp)
    inside = (number >= 0) & (number < len(texture.levels))
    for axis, extent in zip(place, store.size, strict=True):
        inside = inside & (axis >= 0) & (axis < extent)
    return _swizzled(texture, store.read(*place) * inside)


def _minified(texture: Texture, sampler: Sampler, at: Coordinates, lod: Floats) -> Words:
    def filtered(level: Floats) -> Words:
        numbers = collapsed(level).astype(np.intp)
        return _Level(texture, sampler, at, numbers).filter(sampler.min_filter)

    if sampler.mip_filter != "linear" or texture.kind != "f32":
        return filtered(np.ceil(lod - np.float32(0.5)))
    fraction = lod - np.floor(lod)
    near = filtered(np.floor(lod)).view(np.float32)
    if fraction.any():
        near = near + (filtered(np.ceil(lod)).view(np.float32) - near) * fraction
    return near.view(np.uint32)


def _swizzled(texture: Texture, texels: Words) -> list[Words]:
    channels = [*texels, ZERO, np.array([one(texture.kind)], np.uint32)]
    return [channels["rgba01".index(name)] for name in texture.swizzle]


class _Store:
    """The texels of each thread's level."""

    def __init__(self, texture: Texture, numbers: Indices) -> None:
        first, last = (numbers[0],) * 2 if len(numbers) == 1 else (numbers.min(), numbers.max())
        rows, layouts, start = [], [], 0
        for level in texture.levels[first : last + 1]:
            rows.append(level.reshape(-1, 4))
            layouts.append((start, *level.shape[2::-1]))
            start += len(rows[-1])
        self._rows = rows[0] if len(rows) == 1 else np.concatenate(rows)
        self._start, *sizes = np.array(layouts, np.intp).T.take(numbers - first, axis=1)
        self.size: list[Indices] = sizes

    def read(self, x: Indices, y: Indices, z: Indices) -> Words:
        """The four channels, as rows."""
        width, height, _ = self.size
        numbers = (z * height + y) * width + x + self._start
        return np.ascontiguousarray(self._rows.take(numbers, axis=0, mode="clip").T)


class _Level:
    """Wrapping, comparison and filtering within each thread's level."""

    def __init__(self, texture: Texture, sampler: Sampler, at: Coordinates, numbers: Indices):
        self._texture, self._sampler, self._at = texture, sampler, at
        self._store = _Store(texture, numbers)
        self._seamless = at.face is not None and sampler.seamless_cube_map
        self._wraps = ("clamp_to_edge",) * 3 if self._seamless else sampler.wrap
        faces = 1 if at.face is None else 6
        self._layer = _BASE_LEVEL
        if at.layer is not None:
            self._layer = at.layer.clip(0, self._store.size[2] // faces - 1) * faces

    def filter(self, name: str) -> Words:
        if name == "nearest" or self._texture.kind != "f32":
            return self._texels([self._whole(n, axis) for n, axis in enumerate(self._scaled())])
        total = np.zeros((4, 1), np.float32)
        for texels, weight in self.footprint():
            total = total + texels.view(np.float32) * weight
        return total.view(np.uint32)

    def footprint(self) -> Iterator[tuple[Words, Floats]]:
        """The texels of a linear filter with their weights, the last axis changing fastest."""
        choices = []
        for number, axis in enumerate(self._scaled()):
            centred = axis - np.float32(0.5)
            low, fraction = self._whole(number, centred), centred - np.floor(centred)
            pair = low + _NEIGHBOURS
            pair = pair if self._seamless else self._wrapped(number, pair)
            choices.append([(pair[0], 1 - fraction), (pair[1], fraction)])
        corners = list(itertools.product(*choices))
        places = [[texel for texel, _ in corner] for corner in corners]
        taps = self._seamless_texels(places) if self._seamless else map(self._read, places)
        for texels, corner in zip(taps, corners, strict=True):
            weight = corner[0][1]
            for _, factor in corner[1:]:
                weight = weight * factor
            yield texels, weight

    def _scaled(self) -> list[Floats]:
        axes = self._at.axes[: axis_count(self._texture.dimension)]
        if self._sampler.normalized:
            sizes = self._store.size
            axes = [axis * size.astype(np.float32) for axis, size in zip(axes, sizes, strict=False)]
        return [np.fmin(np.fmax(axis, -_FAR), _FAR) for axis in axes]

    def _whole(self, number: int, axis: Floats) -> Indices:
        texel = np.floor(axis).astype(np.intp)
        offset = self._at.offset
        return texel + offset[number] if offset and number < len(offset) else texel

    def _texels(self, place: list[Indices], face: Indices | None = None) -> Words:
        return self._read([self._wrapped(n, texel) for n, texel in enumerate(place)], face)

    def _wrapped(self, number: int, texel: Indices) -> Indices:
        return _wrap(self._wraps[number], texel, self._store.size[number])

    def _read(self, place: list[Indices], face: Indices | None = None) -> Words:
        outside = None
        wrapped = [_BASE_LEVEL, _BASE_LEVEL, self._layer]
        for number, texel in enumerate(place):
            wrapped[number] = texel
            if self._wraps[number].endswith("border"):
                off = (texel < 0) | (texel >= self._store.size[number])
                outside = off if outside is None else outside | off
        if self._at.face is not None:
            wrapped[2] = self._layer + (self._at.face if face is None else face)
        texels = self._store.read(*wrapped)
        if outside is not None and outside.any():
            texels = np.where(outside, np.array(self._sampler.border, np.uint32)[:, None], texels)
        return self._compared(texels)

    def _compared(self, texels: Words) -> Words:
        reference = self._at.reference
        if reference is None or self._sampler.compare is None:
            return texels
        if "float" not in self._texture.format:
            reference = reference.clip(0, 1)
        passed = COMPARISONS[self._sampler.compare](reference, texels[0].view(np.float32))
        return np.broadcast_to(passed.astype(np.float32).view(np.uint32), (4, len(passed)))

    def _seamless_texels(self, places: list[list[Indices]]) -> list[Words]:
        """Three faces meet at a corner, so the fourth texel there is the mean of the others."""
        assert self._at.face is not None
        size, face = self._store.size[0], self._at.face.clip(0, 5)
        taps, missing = [], []
        for i, j in places:
            *place, new_face = cubes.across_edges(i, j, face, size)
            taps.append(self._texels(place, new_face))
            missing.append(((i < 0) | (i >= size)) & ((j < 0) | (j >= size)))
        if self._texture.kind != "f32":
            return taps
        pairs = list(zip(taps, missing, strict=True))
        total = sum(np.where(gone, ZERO, tap).view(np.float32) for tap, gone in pairs)
        mean = np.asarray(total / 3, np.float32).view(np.uint32)
        return [np.where(gone, mean, tap) for tap, gone in pairs]


def _wrap(mode: str, texel: Indices, size: Indices) -> Indices:
    """A texel stays outside the level only where it means the border."""
    if mode == "repeat":
        return texel % size if np.count_nonzero(size & size - 1) else texel & size - 1
    if mode == "mirror_repeat":
        folded = texel % (2 * size)
        return np.where(folded < size, folded, 2 * size - 1 - folded)
    if mode.startswith("mirror_"):
        mode, texel = mode.removeprefix("mirror_"), np.where(texel < 0, ~texel, texel)
    if mode == "clamp_to_edge":
        return np.minimum(np.maximum(texel, 0), size - 1)
    if mode == "clamp_to_border":
        return texel
    raise Unsupported(f"wrap mode {mode}")
