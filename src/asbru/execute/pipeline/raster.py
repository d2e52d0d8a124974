"""Finds the 2x2 quads that primitives cover, in primitive order and then row by row."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Final

import numpy as np

from asbru.execute.arrays import Doubles, Floats, Indices, Mask, Words, collapsed
from asbru.execute.errors import ExecutionError
from asbru.execute.pipeline.primitives import Primitives, set_up
from asbru.execute.pipeline.state import Geometry, RasterState
from asbru.source import limits

Offset = tuple[Floats, Floats]

BATCH_QUADS: Final = 1 << 14
_CANDIDATE_QUADS: Final = 1 << 15
_CACHED_VERTICES: Final = 6
_CACHED_PIXELS: Final = 1 << 16
_LANE_X: Final = np.array([0, 1, 0, 1])
_LANE_Y: Final = np.array([0, 0, 1, 1])


@dataclass
class Quads:
    """A batch of quads. What depends on geometry alone is computed on demand, and kept."""

    primitives: Primitives
    width: int
    primitive: Indices
    left: Indices
    bottom: Indices
    covered: Mask

    @cached_property
    def x(self) -> Words:
        return np.asarray(self.left[:, None] + _LANE_X, np.uint32).ravel()

    @cached_property
    def y(self) -> Words:
        return np.asarray(self.bottom[:, None] + _LANE_Y, np.uint32).ravel()

    @cached_property
    def pixel(self) -> Indices:
        """Each thread's place in a flat framebuffer; helpers may lie outside it."""
        return self.y.astype(np.intp) * self.width + self.x

    @cached_property
    def covered_pixels(self) -> Indices:
        return self.pixel[self.covered]

    @cached_property
    def z(self) -> Floats:
        return self.depth().astype(np.float32)

    @cached_property
    def centre_weights(self) -> list[Doubles]:
        return self.weights(None, perspective=True)

    def per_thread(self, values: np.ndarray) -> np.ndarray:
        """Spread one value for each primitive over the threads."""
        values = collapsed(values)
        return values if len(values) == 1 else values[self.primitive].repeat(4)

    def barycentrics(self, offset: Offset | None = None) -> list[Doubles]:
        """The screen-space weights of the second and third vertex."""
        x, y = self.x + 0.5, self.y + 0.5
        if offset is not None:
            x, y = x + offset[0], y + offset[1]
        planes = self.primitives.barycentric.transpose(1, 2, 0)
        spread = self.per_thread
        return [spread(a) * x + spread(b) * y + spread(c) for a, b, c in planes]

    def weights(self, offset: Offset | None, perspective: bool) -> list[Doubles]:
        weights = self.barycentrics(offset)
        q = self.primitives.q
        if not perspective or (q == q[:, :1]).all():
            return weights
        total = self.blend(q, weights)
        return [weight * self.per_thread(q[:, n]) / total for n, weight in enumerate(weights, 1)]

    def blend(self, corners: Doubles, weights: list[Doubles]) -> Doubles:
        """Interpolate values that are given at the three corners of each primitive."""
        total: Doubles = self.per_thread(corners[:, 0])
        for number, weight in enumerate(weights, 1):
            rise = corners[:, number] - corners[:, 0]
            total = total + weight * self.per_thread(rise)
        return total

    def linear(self, corners: Doubles, offset: Offset | None = None) -> Doubles:
        if (corners == corners[:, :1]).all():
            return self.per_thread(corners[:, 0])
        return self.blend(corners, self.barycentrics(offset))

    def depth(self) -> Doubles:
        return self.linear(self.primitives.z)

    def select(self, chosen: Mask | Indices | slice) -> Quads:
        rows = (self.primitive[chosen], self.left[chosen], self.bottom[chosen])
        return Quads(
            self.primitives, self.width, *rows, self.covered.reshape(-1, 4)[chosen].ravel()
        )

    @cached_property
    def layers(self) -> list[Quads]:
        """These quads in batches that can be drawn in turn, none holding a pixel twice."""
        place = self.bottom * self.width + self.left
        order = np.argsort(place, kind="stable")
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order)) - np.searchsorted(place[order], place[order])
        ends = np.cumsum(np.bincount(rank))[:-1]
        return [self.select(layer) for layer in np.split(np.argsort(rank, kind="stable"), ends)]


def rasterise(
    geometry: Geometry,
    position: Floats,
    point_size: Floats | None,
    raster: RasterState,
    size: tuple[int, int],
) -> Iterator[Quads]:
    """The covered quads, in batches. Small draws are cached, since tests repeat the same few."""
    small = position.shape[1] <= _CACHED_VERTICES and size[0] * size[1] <= _CACHED_PIXELS
    if small and point_size is None:
        return iter(_remembered(geometry, position.tobytes(), raster, size))
    return _batches(set_up(geometry, position, point_size, raster), raster, size)


@lru_cache(maxsize=64)
def _remembered(
    geometry: Geometry, position: bytes, raster: RasterState, size: tuple[int, int]
) -> list[Quads]:
    rows = np.frombuffer(position, np.float32).reshape(4, -1)
    return list(_batches(set_up(geometry, rows, None, raster), raster, size))


def _batches(primitives: Primitives, raster: RasterState, size: tuple[int, int]) -> Iterator[Quads]:
    window = np.array(raster.scissor or (0, 0, *size)).clip(0, [*size, *size])
    low = np.ceil(primitives.bounds[:, :2] - 0.5).clip(window[:2], window[2:]).astype(np.intp)
    high = np.floor(primitives.bounds[:, 2:] + 0.5).clip(window[:2], window[2:]).astype(np.intp)
    corner = low & ~1
    extent = np.where(high > low, high - corner + 1 >> 1, 0)
    ends = np.cumsum(extent.prod(1))
    starts = ends - extent.prod(1)
    total = int(ends[-1]) if len(ends) else 0
    if 4 * total > limits.DRAW_PIXELS:
        raise ExecutionError(f"the primitives' boxes hold more than {limits.DRAW_PIXELS} pixels")
    for first in range(0, total, _CANDIDATE_QUADS):
        numbers = np.arange(first, min(first + _CANDIDATE_QUADS, total))
        primitive = np.searchsorted(ends, numbers, side="right")
        row, column = np.divmod(numbers - starts[primitive], extent[primitive, 0])
        left, bottom = corner[primitive, 0] + 2 * column, corner[primitive, 1] + 2 * row
        covered = _coverage(primitives, primitive, left, bottom, window)
        quads = Quads(primitives, size[0], primitive, left, bottom, covered)
        if raster.depth_clip:
            _clip_depth(quads, raster)
        quads = quads.select(quads.covered.view(np.uint32) != 0)
        for start in range(0, len(quads.primitive), BATCH_QUADS):
            yield quads.select(slice(start, start + BATCH_QUADS))


def _coverage(
    primitives: Primitives, primitive: Indices, left: Indices, bottom: Indices, window: Indices
) -> Mask:
    x, y = left + _LANE_X[:, None] + 0.5, bottom + _LANE_Y[:, None] + 0.5
    inside = (x > window[0]) & (y > window[1]) & (x < window[2]) & (y < window[3])
    for a, b, c in primitives.edges.transpose(1, 2, 0):
        # A centre that lies on an edge belongs to the primitive to its right, or else above it.
        least = np.where((a > 0) | (a == 0) & (b > 0), 0, np.finfo(np.float64).tiny)
        inside &= a[primitive] * x + b[primitive] * y + c[primitive] >= least[primitive]
    covered: Mask = inside.T.ravel()
    return covered


def _clip_depth(quads: Quads, raster: RasterState) -> None:
    scale, offset = raster.viewport.scale[2], raster.viewport.offset[2]
    middle, reach = (
        (offset + scale / 2, abs(scale) / 2) if raster.clip_halfz else (offset, abs(scale))
    )
    primitives = quads.primitives
    if not ((abs(primitives.z - middle) <= reach) & (primitives.q > 0)).all():
        quads.covered &= abs(quads.depth() - middle) <= reach
