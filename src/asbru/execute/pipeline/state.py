"""The hardware state of one draw: what a capture holds, and what GL state is turned into."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from asbru.execute.arrays import Floats, Words
from asbru.execute.engine import Program, Resources, Triple
from asbru.execute.resources import formats

Vector = tuple[float, float, float]
Mode = Literal[
    "points",
    "lines",
    "line_strip",
    "line_loop",
    "triangles",
    "triangle_strip",
    "triangle_fan",
    "quads",
]
Blend = Literal["none", "alpha", "premultiplied", "additive"]


@dataclass(slots=True)
class Surface:
    """A render target: a (height, width, 4) view of one layer of a texture."""

    format: str
    texels: Words

    def clear(self, color: Words) -> None:
        stored = np.concatenate(formats.convert(self.format, list(color[:, None])))
        self.pixels()[:] = stored.view("V16")

    def pixels(self) -> np.ndarray:
        """A flat view with one element a pixel, which NumPy moves several times faster."""
        return self.texels.reshape(-1).view("V16")


@dataclass(slots=True)
class Framebuffer:
    width: int
    height: int
    targets: dict[int, Surface]
    depth: Floats | None = None


@dataclass(frozen=True, slots=True)
class Viewport:
    scale: Vector
    offset: Vector

    @classmethod
    def whole(cls, width: int, height: int, clip_halfz: bool = False) -> Viewport:
        """Maps the clip volume to the framebuffer, and to depths from 0 to 1."""
        x, y = width / 2, height / 2
        return cls((x, y, 1), (x, y, 0)) if clip_halfz else cls((x, y, 0.5), (x, y, 0.5))


@dataclass(frozen=True, slots=True, kw_only=True)
class RasterState:
    """The fields mean what they do in a capture."""

    viewport: Viewport
    scissor: tuple[int, int, int, int] | None = None
    cull: str = "none"
    front_ccw: bool = False
    rasterizer_discard: bool = False
    provoking_vertex: str = "last"
    depth_clip: bool = True
    clip_halfz: bool = False  # Clip space has z from 0 to w, not from -w to w.
    point_size: float = 1.0
    point_origin_max_y: bool = True
    line_width: float = 1.0
    depth_test: bool = False
    depth_func: str = "less"
    depth_write: bool = False


@dataclass(frozen=True, slots=True)
class Link:
    """A vertex shader's `output` index feeds the fragment shader's `input` index."""

    output: int
    input: int
    format: str


@dataclass(slots=True)
class Stage:
    """A program with what it reads, and the few facts about it that the pipeline acts on."""

    program: Program
    resources: Resources
    position_output: int | None = None
    point_size_output: int | None = None
    reads_framebuffer: bool = False
    early_fragment_tests: bool = False
    record_bytes: int | None = None
    """Two stages that share a record pass their varyings as they are, whatever the links say."""


@dataclass(frozen=True, slots=True)
class Geometry:
    """`indices` are vertex ids, with None for a restart."""

    mode: str
    vertex_count: int
    first_vertex: int = 0
    instance_count: int = 1
    indices: tuple[int | None, ...] | None = None


@dataclass(slots=True)
class Draw:
    """With no `links`, each output feeds the input of the same index, unconverted."""

    geometry: Geometry
    vertex: Stage
    fragment: Stage
    links: list[Link] | None
    framebuffer: Framebuffer
    raster: RasterState
    color_masks: dict[int, int] = field(default_factory=dict)
    program_point_size: bool = True
    blend: Blend = "none"


@dataclass(slots=True)
class Dispatch:
    compute: Stage
    grid: Triple
    local_size: Triple


@dataclass(frozen=True, slots=True)
class Target:
    """Which thread to trace: a `pixel` (x, y), `vertex` (id, instance) or `invocation`."""

    kind: str
    place: Triple
