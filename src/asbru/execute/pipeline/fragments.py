"""What a fragment shader reads from a batch of quads, and what becomes of its results."""

from __future__ import annotations

import numpy as np

from asbru.execute.arrays import COMPARISONS, ZERO, Floats, Mask, Words, widened_half
from asbru.execute.engine import FragmentBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.pipeline.raster import Offset, Quads
from asbru.execute.pipeline.state import Blend, Draw, Surface
from asbru.execute.resources import formats

_DEPTH_FORMAT = "z24_unorm"


class QuadInputs:
    """The pipeline's `Fragments`. A varying that no vertex shader wrote reads as zero."""

    def __init__(self, draw: Draw, quads: Quads, varyings: dict[int, list[Words]]) -> None:
        self._draw, self._quads, self._varyings = draw, quads, varyings
        self._centres: dict[tuple[int, int, int | None], Floats] = {}
        self.x, self.y, self.covered = quads.x, quads.y, quads.covered

    @property
    def front_facing(self) -> Mask:
        return self._quads.per_thread(self._quads.primitives.front_facing)

    @property
    def primitive_id(self) -> Words:
        return self._quads.per_thread(self._quads.primitives.number.astype(np.uint32))

    def varying(
        self,
        index: int,
        component: int,
        offset: Offset | None = None,
        perspective: bool = True,
        half: int | None = None,
    ) -> Floats:
        key, is_centre = (index, component, half), offset is None and perspective
        if is_centre and key in self._centres:
            return self._centres[key]
        values = widened_half(self._vertex_values(index, component), half)
        result = self._interpolate(values, offset, perspective)
        if is_centre:
            self._centres[key] = result
        return result

    def flat_varying(self, index: int, component: int) -> Words:
        values = self._vertex_values(index, component)
        if len(values) == 1:
            return values
        return self._quads.per_thread(values[self._quads.primitives.provoking])

    def frag_z(self) -> Floats:
        return self._quads.z

    def frag_w(self, offset: Offset | None = None) -> Floats:
        return self._quads.linear(self._quads.primitives.q, offset).astype(np.float32)

    def point_coord(self) -> list[Floats]:
        if self._draw.geometry.mode != "points":
            return [ZERO.view(np.float32)] * 2
        return [axis.astype(np.float32) for axis in self._quads.barycentrics()]

    def read_color(self, target: int) -> list[Words]:
        surface = self._draw.framebuffer.targets.get(target)
        if surface is None:
            raise ExecutionError(f"render target {target} is read but not bound")
        texels = _under(surface, self._quads)
        return list(np.ascontiguousarray(texels.T))

    def _vertex_values(self, index: int, component: int) -> Words:
        return self._varyings[index][component] if index in self._varyings else ZERO

    def _interpolate(self, values: Words, offset: Offset | None, perspective: bool) -> Floats:
        quads = self._quads
        if len(values) == 1:
            return values.view(np.float32)
        corners = values[quads.primitives.vertices]
        if (corners == corners[:, :1]).all():
            return quads.per_thread(corners[:, 0]).view(np.float32)
        centre = offset is None and perspective
        weights = quads.centre_weights if centre else quads.weights(offset, perspective)
        return quads.blend(corners.view(np.float32).astype(np.float64), weights).astype(np.float32)


def test_depth(draw: Draw, quads: Quads, depth: Floats, alive: Mask) -> Mask:
    """The lanes that pass, whose depth is then stored. No pixel may occur twice."""
    if not draw.raster.depth_test or draw.framebuffer.depth is None:
        return alive
    stored = draw.framebuffer.depth.reshape(-1)
    depth = quantise_depth(depth)
    passed = COMPARISONS[draw.raster.depth_func](depth, stored.take(quads.pixel, mode="clip"))
    alive = alive & passed
    if draw.raster.depth_write:
        stored[quads.pixel[alive]] = np.broadcast_to(depth, len(alive))[alive]
    return alive


def quantise_depth(depth: Floats) -> Floats:
    return formats.convert(_DEPTH_FORMAT, [depth.view(np.uint32)])[0].view(np.float32)


def store_colors(draw: Draw, quads: Quads, batch: FragmentBatch, alive: Mask) -> None:
    """Where a pixel occurs twice the later thread wins, as NumPy assigns in order."""
    for target, values in batch.colors.items():
        surface = draw.framebuffer.targets.get(target)
        if surface is None:
            continue
        mask = batch.color_masks[target]
        lanes = alive if mask.all() else alive & mask
        pixels = quads.covered_pixels if lanes is quads.covered else quads.pixel[lanes]
        blends = draw.blend != "none" and formats.kind(surface.format) == "f32"
        color = _blended(draw.blend, values, surface, quads) if blends else values
        channels = formats.convert(surface.format, color)
        texels = np.stack(np.broadcast_arrays(*channels), 1)
        written = draw.color_masks.get(target, 15) >> np.arange(4) & 1
        if not written.all():
            texels = np.where(written, texels, _under(surface, quads))
        colors = texels.reshape(-1).view("V16")
        surface.pixels()[pixels] = colors if len(colors) == 1 else colors[lanes]


def _under(surface: Surface, quads: Quads) -> Words:
    return surface.texels.reshape(-1, 4).take(quads.pixel, axis=0, mode="clip")


def _blended(blend: Blend, values: list[Words], surface: Surface, quads: Quads) -> list[Words]:
    new = [word.view(np.float32) for word in values]
    if surface.format.endswith("unorm"):
        new = [np.fmin(np.fmax(channel, 0), 1) for channel in new]
    alpha = new[3] if len(new) == 4 else np.ones(1, np.float32)
    gain, kept = alpha if blend == "alpha" else 1, 1 if blend == "additive" else 1 - alpha
    pairs = zip(new, _under(surface, quads).view(np.float32).T, strict=False)
    return [(over * gain + under * kept).view(np.uint32) for over, under in pairs]
