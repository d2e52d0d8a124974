"""Runs a draw or a dispatch, for either engine and for scripts, scenes and captures alike."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final

import numpy as np

from asbru.execute.arrays import Floats, Mask, Words, collapsed
from asbru.execute.engine import ComputeBatch, Counts, FragmentBatch, Races, VertexBatch, Watch
from asbru.execute.errors import ExecutionError
from asbru.execute.pipeline import fragments
from asbru.execute.pipeline.raster import BATCH_QUADS, Quads, rasterise
from asbru.execute.pipeline.state import Dispatch, Draw, Target, Viewport
from asbru.execute.resources import formats
from asbru.source import limits

_LARGEST_Q: Final = np.float32(32768)


@dataclass(slots=True)
class Trace:
    """`report` gets a heading whenever `target` starts to run, and then the engine's steps."""

    target: Target
    report: Callable[[object], None]
    hits: int = 0


@dataclass(slots=True)
class Gpu:
    trace: Trace | None = None
    counts: Counts = field(default_factory=Counts)
    pilot_counts: Counts = field(default_factory=Counts)
    races: Races = field(default_factory=dict)
    submitted: int = 0
    blank_draws: dict[int, bool] = field(default_factory=dict)
    """By number, each draw that changed no pixel, and whether it covered any."""

    def submit(self, work: Draw | Dispatch) -> None:
        self.submitted += 1
        with np.errstate(all="ignore"):
            if isinstance(work, Draw):
                self.blank_draws[self.submitted] = False
                self._draw(work)
            else:
                self._dispatch(work)

    def _dispatch(self, dispatch: Dispatch) -> None:
        size, groups = math.prod(dispatch.local_size), math.prod(dispatch.grid)
        _check_threads(size * groups, limits.DISPATCH_THREADS, "invocations")
        step = max(BATCH_QUADS * 4 // size, 1)
        for first in range(0, groups, step):
            batch = ComputeBatch(
                count=min(step, groups - first) * size,
                resources=dispatch.compute.resources,
                counts=self.counts,
                races=self.races,
                grid=dispatch.grid,
                local_size=dispatch.local_size,
                first_group=first,
            )
            if self.trace:
                batch.watch = self._watch("invocation", batch.global_id())
            dispatch.compute.program.run_compute(batch)

    def _draw(self, draw: Draw) -> None:
        geometry = draw.geometry
        if not geometry.vertex_count * geometry.instance_count:
            return
        vertices = self._shade_vertices(draw)
        position = _position(draw, vertices)
        if position is None or draw.raster.rasterizer_discard:
            return
        varyings = _varyings(draw, vertices)
        size = (draw.framebuffer.width, draw.framebuffer.height)
        in_turn = draw.raster.depth_test or draw.fragment.reads_framebuffer or draw.blend != "none"
        for quads in rasterise(geometry, position, _point_size(draw, vertices), draw.raster, size):
            for layer in quads.layers if in_turn else [quads]:
                self._shade_fragments(draw, layer, varyings)

    def _shade_vertices(self, draw: Draw) -> VertexBatch:
        geometry = draw.geometry
        count = geometry.vertex_count * geometry.instance_count
        _check_threads(count, limits.DRAW_VERTICES, "vertices")
        instance, vertex = np.divmod(np.arange(count, dtype=np.uint32), geometry.vertex_count)
        batch = VertexBatch(
            count=count,
            resources=draw.vertex.resources,
            counts=self.counts,
            races=self.races,
            vertex_id=vertex + np.uint32(geometry.first_vertex),
            instance_id=collapsed(instance),
            first_vertex=geometry.first_vertex,
            draws_points=geometry.mode == "points",
        )
        batch.watch = self._watch("vertex", [batch.vertex_id, instance])
        draw.vertex.program.run_vertex(batch)
        return batch

    def _shade_fragments(self, draw: Draw, quads: Quads, varyings: dict[int, list[Words]]) -> None:
        stage = draw.fragment
        inputs = fragments.QuadInputs(draw, quads, varyings)
        if stage.early_fragment_tests:
            inputs.covered = fragments.test_depth(draw, quads, quads.z, inputs.covered)
        batch = FragmentBatch(
            count=len(quads.covered),
            resources=stage.resources,
            counts=self.counts,
            races=self.races,
            inputs=inputs,
        )
        batch.watch = self._watch("pixel", [quads.x, quads.y], inputs.covered)
        stage.program.run_fragment(batch)
        alive = inputs.covered
        if batch.discarded is not None and batch.discarded.any():
            alive = alive & ~batch.discarded
        if draw.raster.depth_test and not stage.early_fragment_tests:
            depth = quads.z if batch.depth is None else batch.depth.view(np.float32)
            alive = fragments.test_depth(draw, quads, depth, alive)
        fragments.store_colors(draw, quads, batch, alive)
        if self.submitted in self.blank_draws:
            self.blank_draws[self.submitted] |= bool(quads.covered.any())
            if alive.any():
                del self.blank_draws[self.submitted]

    def _watch(self, kind: str, axes: list[Words], among: Mask | None = None) -> Watch | None:
        """Picks the thread to trace. Of a pixel's fragments that is the last, the one on top."""
        if self.trace is None or self.trace.target.kind != kind:
            return None
        place = self.trace.target.place[: len(axes)]
        matches = np.all([axis == wanted for axis, wanted in zip(axes, place, strict=True)], 0)
        threads = np.flatnonzero(matches if among is None else matches & among)
        if not len(threads):
            return None
        self.trace.hits += 1
        self.trace.report(f"draw {self.submitted}, {kind} {place}:")
        return Watch(int(threads[-1]), self.trace.report)


def _check_threads(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ExecutionError(f"more than {limit} {what} in one draw")


def _position(draw: Draw, batch: VertexBatch) -> Floats | None:
    """Rows of x, y, z and 1/w in the window; None if the shader wrote no position."""
    words = batch.clip_position or batch.position
    if words is None and draw.vertex.position_output is not None:
        words = batch.varyings.get(draw.vertex.position_output)
    if words is None:
        return None
    rows = np.empty((4, batch.count), np.float32)
    for row, word in zip(rows, words, strict=True):
        row[:] = word.view(np.float32)
    return _to_window(rows, draw.raster.viewport) if batch.clip_position else rows


def _to_window(clip: Floats, viewport: Viewport) -> Floats:
    q = (1 / clip[3]).clip(-_LARGEST_Q, _LARGEST_Q)
    scale, offset = np.array([viewport.scale, viewport.offset], np.float32)[..., None]
    return np.vstack([clip[:3] * q * scale + offset, q])


def _point_size(draw: Draw, batch: VertexBatch) -> Floats | None:
    size = batch.point_size
    if draw.vertex.point_size_output in batch.varyings:
        size = batch.varyings[draw.vertex.point_size_output][0]
    if size is None or draw.geometry.mode != "points" or not draw.program_point_size:
        return None
    return np.broadcast_to(size.view(np.float32), batch.count)


def _varyings(draw: Draw, batch: VertexBatch) -> dict[int, list[Words]]:
    if draw.links is None or None not in (draw.vertex.record_bytes, draw.fragment.record_bytes):
        return batch.varyings
    return {
        link.input: formats.convert(link.format, batch.varyings[link.output])
        for link in draw.links
        if link.output in batch.varyings
    }
