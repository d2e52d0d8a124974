"""Drawing with no script or scene: one quad over the window, and values given by name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import numpy as np

from asbru.execute.gl.context import Context, Device
from asbru.execute.gl.objects import RGBA8
from asbru.execute.gl.uniforms import split_index
from asbru.execute.pipeline.state import Geometry
from asbru.execute.resources.pictures import read_texture
from asbru.execute.results import Playable
from asbru.execute.scenes.names import uniform_names, unknown_name
from asbru.execute.scenes.scene import assign_units, bind_texture, exact_numbers
from asbru.source.diagnostics import SourceError
from asbru.source.interface import ProgramInterface, Uniform
from asbru.source.types import scalar_bytes

_FLAT: Final = ("2d", "external", "subpass", "ms")  # the samplers that read a 2D texture


@dataclass(frozen=True, slots=True)
class Quad:
    """Its texture coordinate runs from (0, 0) at the left of row 0 to (1, 1). It faces front."""

    size: tuple[int, int]

    def start(self, device: Device, format: str = RGBA8) -> Context:
        context = Context.create(device, *self.size, format)
        assign_units(device, context)
        if context.uniforms.find("iResolution"):  # As Shadertoy sets it.
            context.uniforms.set("iResolution", [*self.size, 1])
        return context

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32)
        corners = corners[:, ::-1] if context.is_vulkan else corners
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
        interface = device.interface or ProgramInterface()
        for name, values in self.uniforms.items():
            if found := context.uniforms.find(name):
                _check_values(name, values, *found)
                context.uniforms.set(name, exact_numbers(values))
            elif not context.uniforms.is_unused(name):
                raise unknown_name("uniform", name, uniform_names(interface))
        samplers = {each.name: each for each in interface.samplers if each.kind != "sampler_state"}
        for name, path in self.textures.items():
            texture = read_texture(path)
            if context.is_vulkan:
                texture.levels = [level[:, ::-1].copy() for level in texture.levels]
            sampler = samplers.get(name) or samplers.get(split_index(name)[0])
            if sampler and (
                sampler.dimension not in _FLAT or sampler.arrayed or sampler.base != "float"
            ):
                raise SourceError(f"'{name}' is not a sampler2D; give its texture in a scene")
            is_bound = sampler is not None and bind_texture(context, name, texture)
            if not is_bound and not context.uniforms.is_unused(name):
                raise unknown_name("sampler", name, samplers)
        return context

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        return self.inner.play(device, context, probing)


def _check_values(name: str, values: Sequence[float], uniform: Uniform, first: int) -> None:
    """Refuse numbers that the uniform would drop or change."""
    each, elements = uniform.rows * uniform.columns, uniform.count - first
    if elements < 1:
        raise SourceError(f"there is no '{name}': the last element is {uniform.count - 1}")
    if len(values) % each or not each <= len(values) <= each * elements:
        per_element = f" for each of up to {elements} elements" if elements > 1 else ""
        numbers = f"{each} numbers" if each > 1 else "1 number"
        raise SourceError(f"'{name}' takes {numbers}{per_element}, not {len(values)}")
    if "int" in uniform.base:
        bits = 8 * scalar_bytes(uniform.base)
        for value in map(float, values):
            if not (value.is_integer() and -(1 << bits - 1) <= value < 1 << bits):
                raise SourceError(f"'{name}' takes {bits}-bit integers, not {value:g}")
