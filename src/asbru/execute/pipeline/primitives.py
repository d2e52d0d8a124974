"""Assembles vertices into triangles, lines or points, and sets up their edge equations."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from asbru.execute.arrays import Doubles, Floats, Indices, Mask
from asbru.execute.errors import Unsupported
from asbru.execute.pipeline.state import Geometry, RasterState

_SUBPIXELS = 256


@dataclass(slots=True)
class Primitives:
    """One row a primitive. A plane (a, b, c) has the value a x + b y + c.

    A point has its vertex three times, and its `barycentric` planes give gl_PointCoord. A line
    has its second vertex twice.
    """

    vertices: Indices
    provoking: Indices
    number: Indices
    edges: Doubles
    barycentric: Doubles
    bounds: Doubles
    z: Doubles
    q: Doubles
    front_facing: Mask


def set_up(
    geometry: Geometry, position: Floats, point_size: Floats | None, raster: RasterState
) -> Primitives:
    """Triangle set-up. `position` has the rows x, y, z and 1/w. Invisible primitives are culled."""
    corners, provoking = _assemble(geometry, raster.provoking_vertex == "last")
    number = np.tile(np.arange(len(corners)), geometry.instance_count)
    starts = np.arange(geometry.instance_count) * geometry.vertex_count
    corners = (starts[:, None, None] + corners).reshape(-1, 3)
    provoking = (starts[:, None] + provoking).reshape(-1)
    x, y, z, q = position.astype(np.float64)[:, corners]
    x, y = (np.rint(axis * _SUBPIXELS) / _SUBPIXELS for axis in (x, y))
    if geometry.mode == "points":
        size = np.full(len(corners), raster.point_size)
        if point_size is not None:
            size = np.fmax(point_size, 1).astype(np.float64)[provoking]
        edges, barycentric, bounds = _squares(x[:, 0], y[:, 0], size, raster.point_origin_max_y)
        front, keep = np.ones(len(corners), np.bool_), q[:, 0] > 0
    elif geometry.mode.startswith("line"):
        if (q[:, 0] * q[:, 1] < 0).any():
            raise Unsupported("a line that passes behind the eye")
        edges, barycentric, bounds = _bands(x[:, :2], y[:, :2], raster.line_width)
        front = np.ones(len(corners), np.bool_)
        keep = (q[:, 0] > 0) & np.isfinite(barycentric).all((1, 2))
    else:
        edges, barycentric, bounds, winding = _triangles(x, y, q)
        front = (winding > 0) != raster.front_ccw
        keep = (winding != 0) & (q > 0).any(1)
        if raster.cull != "none":
            keep &= {"back": front, "front": ~front}.get(raster.cull, False)
    keep &= np.isfinite(edges).all((1, 2))
    rows = (corners, provoking, number, edges, barycentric, bounds, z, q, front)
    return Primitives(*(row[keep] for row in rows))


def _assemble(geometry: Geometry, last_provokes: bool) -> tuple[Indices, Indices]:
    """The corners of one instance's primitives, and the vertex that gives flat values."""
    runs = [np.arange(geometry.vertex_count)]
    if geometry.indices is not None:
        groups = itertools.groupby(geometry.indices, lambda index: index is None)
        runs = [np.array([*run]) - geometry.first_vertex for cut, run in groups if not cut]
    rows = np.concatenate(
        [np.zeros((0, 5), np.intp), *(run[_pattern(geometry.mode, len(run))] for run in runs)]
    )
    return rows[:, :3], rows[:, 4 if last_provokes else 3]


def _pattern(mode: str, count: int) -> Indices:
    """For each primitive: three corners, then its first and its last vertex."""
    n = np.arange(max(count - 2, 0))
    if mode == "points":
        return np.arange(count)[:, None].repeat(5, 1)
    if mode in ("lines", "line_strip", "line_loop"):
        closed = mode == "line_loop" and count > 1
        starts = np.arange(0, count - 1 + closed, 2 if mode == "lines" else 1)
        return np.asarray(np.add.outer(starts, [0, 1, 1, 0, 1]) % max(count, 1))
    if mode == "triangles":
        return np.add.outer(n[::3], [0, 1, 2, 0, 2])
    if mode == "triangle_strip":
        return np.stack([n + n % 2, n + 1 - n % 2, n + 2, n, n + 2], 1)
    if mode == "triangle_fan":
        return np.stack([n * 0, n + 1, n + 2, n + 1, n + 2], 1)
    if mode == "quads":
        halves = np.array([[0, 1, 3, 0, 3], [1, 2, 3, 0, 3]])
        return np.reshape(np.add.outer(np.arange(count // 4) * 4, halves), (-1, 5))
    raise Unsupported(f"primitive mode {mode}")


def _triangles(x: Doubles, y: Doubles, q: Doubles) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    after, before = [1, 2, 0], [2, 0, 1]
    constant = x[:, after] * y[:, before] - x[:, before] * y[:, after]
    edges = np.stack([y[:, after] - y[:, before], x[:, before] - x[:, after], constant], 2)
    area = edges[:, 0, 0] * (x[:, 0] - x[:, 1]) + edges[:, 0, 1] * (y[:, 0] - y[:, 1])
    signs = np.sign(area)[:, None] * np.sign(q)
    bounds = np.stack([x.min(1), y.min(1), x.max(1), y.max(1)], 1)
    # A vertex behind the eye turns the triangle inside out, so that it reaches to infinity.
    bounds[(q < 0).any(1)] = [-np.inf, -np.inf, np.inf, np.inf]
    barycentric = edges[:, 1:] / area[:, None, None]
    return edges * signs[..., None], barycentric, bounds, np.sign(area) * np.sign(q).prod(1)


def _bands(x: Doubles, y: Doubles, width: float) -> tuple[Doubles, Doubles, Doubles]:
    """GL's aliased line: `width` pixels in each column that it spans, or each row if steep."""
    dx, dy = x[:, 1] - x[:, 0], y[:, 1] - y[:, 0]
    steep, zero = abs(dy) > abs(dx), np.zeros(len(x))
    reach, constant = max(round(width), 1) / 2, np.array([0, 0, 1])

    def plane(a: Doubles, b: Doubles) -> Doubles:
        return np.stack([a, b, -a * x[:, 0] - b * y[:, 0]], 1)

    length = np.maximum(abs(dx), abs(dy))[:, None]
    along, across = plane(np.sign(dx) * ~steep, np.sign(dy) * steep), plane(-dy, dx)
    # A pixel centre at the start is drawn and one at the end is not, so a strip has no doubles.
    along += constant * 0.5 / _SUBPIXELS
    side = constant * reach * length
    edges = np.stack([along, constant * length - along, side + across, side - across], 1)
    weight = plane(dx, dy) / (dx * dx + dy * dy)[:, None]
    bounds = np.stack([x.min(1) - reach, y.min(1) - reach, x.max(1) + reach, y.max(1) + reach], 1)
    return edges, np.stack([weight, plane(zero, zero)], 1), bounds


def _squares(
    x: Doubles, y: Doubles, size: Doubles, origin_max_y: bool
) -> tuple[Doubles, Doubles, Doubles]:
    bounds = np.stack([x - size / 2, y - size / 2, x + size / 2, y + size / 2], 1)
    edges = np.empty((len(x), 4, 3))
    edges[..., :2] = [[1, 0], [0, 1], [-1, 0], [0, -1]]
    edges[..., 2] = bounds * [-1, -1, 1, 1]
    return edges, edges[:, [0, 3 if origin_max_y else 1]] / size[:, None, None], bounds
