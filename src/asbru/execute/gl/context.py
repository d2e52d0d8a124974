"""The GL state that a script or scene sets, whichever code it is then drawn with."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from asbru.execute.arrays import Bytes, Doubles
from asbru.execute.engine import Triple
from asbru.execute.gl.objects import RGBA8, TextureObject, texel_shape
from asbru.execute.gl.uniforms import Uniforms
from asbru.execute.pipeline.state import (
    Blend,
    Framebuffer,
    Geometry,
    RasterState,
    Surface,
    Viewport,
)
from asbru.source.diagnostics import SourceError
from asbru.source.interface import ProgramInterface
from asbru.source.state import State

VertexArrays = dict[tuple[str, int], np.ndarray]
"""For an attribute's name and column, one row of numbers a vertex."""


@dataclass(slots=True)
class Attachment:
    texture: TextureObject
    level: int = 0
    layer: int = 0


class FramebufferObject:
    def __init__(self, attachments: list[Attachment], with_depth: bool = False) -> None:
        self.attachments = attachments
        surfaces = [each.texture.surface(each.level, each.layer) for each in attachments]
        height, width, _ = surfaces[0].texels.shape
        if any(surface.texels.shape != (height, width, 4) for surface in surfaces):
            raise SourceError("the textures of a framebuffer must have one size")
        depth = np.ones((height, width), np.float32) if with_depth else None
        self.buffers = Framebuffer(width, height, dict(enumerate(surfaces)), depth)


class Device(Protocol):
    """Where draws go: to code that we compiled, or to the next draw of a capture."""

    @property
    def interface(self) -> ProgramInterface | None:
        """The program's interface; None for a capture, which has its own uniforms and vertices."""

    def draw(
        self, context: Context, command: str, geometry: Geometry, arrays: VertexArrays
    ) -> None: ...

    def dispatch(self, context: Context, command: str, grid: Triple) -> None: ...


@dataclass(slots=True)
class Context:
    uniforms: Uniforms
    window: FramebufferObject
    draw_framebuffer: FramebufferObject
    read_framebuffer: FramebufferObject
    raster: RasterState
    projection: Doubles = field(default_factory=lambda: np.identity(4))
    seamless_cube_maps: bool = True
    program_point_size: bool = True
    blend: Blend = "none"
    is_vulkan: bool = False
    """Row 0 of a framebuffer or texture is then the top of the picture, not the bottom."""
    compiled_state: State = field(default_factory=dict)
    """What a program needs a variant for. An absent name has the program's own value."""
    textures: dict[tuple[int, str], TextureObject] = field(default_factory=dict)
    """By unit and dimension."""
    images: dict[int, TextureObject] = field(default_factory=dict)
    buffers: dict[tuple[str, int], Bytes] = field(default_factory=dict)
    """By target (`storage` or `atomic_counter`) and binding."""

    def set_depth_test(self, enabled: bool) -> None:
        self.raster = replace(self.raster, depth_test=enabled, depth_write=enabled)

    def draw_to(self, framebuffer: FramebufferObject) -> None:
        self.draw_framebuffer, buffers = framebuffer, framebuffer.buffers
        viewport = Viewport.whole(buffers.width, buffers.height, self.raster.clip_halfz)
        self.raster = replace(self.raster, viewport=viewport)

    def picture(self) -> Surface:
        """The first target of the read framebuffer, bottom row first."""
        target = self.read_framebuffer.buffers.targets[0]
        return Surface(target.format, target.texels[::-1]) if self.is_vulkan else target

    @classmethod
    def create(cls, device: Device, width: int, height: int, format: str = RGBA8) -> Context:
        texels = np.zeros(texel_shape((width, height)), np.uint32)
        window = FramebufferObject([Attachment(TextureObject("2d", format, [texels]))], True)
        interface = device.interface or ProgramInterface()
        is_vulkan = interface.api == "vulkan"
        raster = RasterState(
            viewport=Viewport.whole(width, height, is_vulkan),
            clip_halfz=is_vulkan,
            front_ccw=is_vulkan,
            provoking_vertex="first" if is_vulkan else "last",
            point_origin_max_y=not is_vulkan,
        )
        context = cls(Uniforms(interface), window, window, window, raster, is_vulkan=is_vulkan)
        context.compiled_state = dict(interface.state)
        return context
