"""Drawing with no script or scene: one quad over the window, and values given by name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asbru.execute.gl.context import Context, Device
from asbru.execute.gl.objects import RGBA8
from asbru.execute.pipeline.state import Geometry
from asbru.execute.resources.pictures import read_texture
from asbru.execute.results import Playable
from asbru.execute.scenes.scene import assign_units, bind_texture, exact_numbers
from asbru.source.diagnostics import SourceError


@dataclass(frozen=True, slots=True)
class Quad:
    """Its texture coordinate runs from (0, 0) at the bottom left to (1, 1)."""

    size: tuple[int, int]

    def start(self, device: Device, format: str = RGBA8) -> Context:
        context = Context.create(device, *self.size, format)
        assign_units(device, context)
        return context

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32)
        arrays = {("piglit_vertex", 0): corners * 2 - 1, ("piglit_texcoord", 0): corners}
        device.draw(
            context, "draw rect tex -1 -1 2 2 0 0 1 1", Geometry("triangle_strip", 4), arrays
        )
        return None


@dataclass(frozen=True, slots=True)
class WithValues:
    """Sets uniforms and textures before `inner` plays. An unknown name is an error."""

    inner: Playable
    uniforms: Mapping[str, Sequence[float]]
    textures: Mapping[str, Path]

    def start(self, device: Device, format: str = RGBA8) -> Context:
        context = self.inner.start(device, format)
        for name, values in self.uniforms.items():
            if context.uniforms.is_unused(name):
                continue
            components = context.uniforms.components(name)
            if components is None:
                raise SourceError(f"the program has no uniform '{name}'")
            if len(values) % components:
                raise SourceError(f"'{name}' takes {components} numbers, not {len(values)}")
            context.uniforms.set(name, exact_numbers(values))
        for name, path in self.textures.items():
            bound = bind_texture(context, name, read_texture(path))
            if not bound and not context.uniforms.is_unused(name):
                raise SourceError(f"the program has no sampler '{name}'")
        return context

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        return self.inner.play(device, context, probing)
