"""Fixed-function stages, for a program that has only a vertex or only a fragment shader."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from asbru.execute.arrays import Doubles, Words, float_words
from asbru.execute.engine import ComputeBatch, FragmentBatch, Fragments, VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.gl.context import VertexArrays
from asbru.execute.gl.objects import vertex_rows
from asbru.source import state
from asbru.source.interface import CLIP_TEST, CULL_TEST, ProgramInterface
from asbru.source.state import State

_WHITE: Final = float_words(1, 1, 1, 1)[:, None]
_BLACK: Final = float_words(0, 0, 0, 1)[:, None]


class _StandIn:
    def run_vertex(self, batch: VertexBatch) -> None:
        raise ExecutionError("not a vertex stage")

    def run_fragment(self, batch: FragmentBatch) -> None:
        raise ExecutionError("not a fragment stage")

    def run_compute(self, batch: ComputeBatch) -> None:
        raise ExecutionError("not a compute stage")


@dataclass
class FixedVertex(_StandIn):
    """Projects the position. A varying is the array of its name, if there is one.

    Otherwise gl_Color is white, and the others are the texture coordinate.
    """

    interface: ProgramInterface
    projection: Doubles
    arrays: VertexArrays

    def run_vertex(self, batch: VertexBatch) -> None:
        position = self._array(batch, "piglit_vertex", "gl_Vertex").view(np.float32)
        batch.store_clip_position(list((self.projection @ position).astype("f4").view(np.uint32)))
        coordinate = self._array(batch, "piglit_texcoord", "gl_MultiTexCoord0")
        colors = dict.fromkeys(("gl_Color", "gl_BackColor"), _WHITE)
        colors |= dict.fromkeys(("gl_SecondaryColor", "gl_BackSecondaryColor"), _BLACK)
        for varying in self.interface.varyings:
            if varying.base == "float":
                values = colors.get(varying.name, coordinate)
                if (varying.name, 0) in self.arrays:
                    values = self._array(batch, varying.name)
                values = values[: varying.rows]
                batch.store_varying(varying.slot, list(values), component=varying.component)

    def _array(self, batch: VertexBatch, *names: str) -> Words:
        for name in names:
            if (name, 0) in self.arrays:
                rows = vertex_rows(self.arrays[name, 0], "f32")
                return rows.T.take(batch.vertex_id - batch.first_vertex, axis=1)
        return _BLACK


@dataclass
class FixedFragment(_StandIn):
    """Clips and culls as the linker's code would, and writes gl_Color: white if there is none."""

    interface: ProgramInterface
    compiled_state: State

    def run_fragment(self, batch: FragmentBatch) -> None:
        inputs = batch.inputs
        for varying in self.interface.varyings:
            if varying.name == CLIP_TEST:
                batch.discard(inputs.varying(varying.slot, 0) < 0)
            elif varying.name == CULL_TEST:
                values = np.broadcast_to(inputs.varying(varying.slot, 0), batch.count)
                batch.discard((values.reshape(-1, 4) == 0).all(1).repeat(4))
        color = self._color(inputs, "gl_FrontColor") or list(_WHITE)
        if self.compiled_state.get(state.TWO_SIDED) and (
            back := self._color(inputs, "gl_BackColor")
        ):
            color = [np.where(inputs.front_facing, *pair) for pair in zip(color, back, strict=True)]
        batch.write_color(0, color)

    def _color(self, inputs: Fragments, name: str) -> list[Words]:
        is_flat = self.compiled_state.get(state.FLAT_SHADING)
        read = inputs.flat_varying if is_flat else inputs.varying
        found = [varying.slot for varying in self.interface.varyings if varying.name == name]
        return [read(slot, n).view(np.uint32) for slot in found for n in range(4)]
