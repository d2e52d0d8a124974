"""The capture format. A *blob* is an index into `Capture.blobs`, which are in hexadecimal."""

from __future__ import annotations

from typing import Annotated, Final, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from asbru.execute.arrays import Kind
from asbru.isa.metadata import Shader

VERSION: Final = 1

Count = Annotated[int, Meta(ge=0, lt=1 << 32)]
Address = Annotated[int, Meta(ge=0, lt=1 << 48)]
Positive = Annotated[int, Meta(ge=1, lt=1 << 32)]
Comparison = Literal[
    "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always"
]


class Attribute(Struct):
    format: str
    kind: Kind
    values: Count
    per_instance: bool = False


class Level(Struct):
    size: tuple[Positive, Positive, Positive]
    texels: Count


class Texture(Struct):
    resource: int
    dimension: str
    format: str
    kind: Kind
    swizzle: Annotated[str, Meta(pattern="^[rgba01]{4}$")]
    levels: Annotated[list[Level], Meta(min_length=1)]
    samples: int = 1
    first_level: Count = 0
    gpu_written: bool = False


class Sampler(Struct):
    min_filter: str
    mag_filter: str
    mip_filter: str
    wrap: tuple[str, str, str]
    compare: Comparison | None
    min_lod: float
    max_lod: float
    lod_bias: float
    normalized: bool
    seamless_cube_map: bool
    border: Annotated[str, Meta(pattern="^[0-9a-fA-F]{32}$")]
    max_anisotropy: float = 0


class StorageBuffer(Struct):
    index: int
    resource: int
    offset: Count
    address: Address
    data: Count
    gl_target: str | None = None
    gl_binding: int | None = None


class Image(Struct):
    index: int
    resource: int
    dimension: str
    format: str
    kind: Kind
    size: tuple[Positive, Positive, Positive]
    texels: Count
    gl_binding: int | None = None
    samples: int = 1
    level: Count = 0
    first_layer: Count = 0


class Table(Struct):
    address: Address
    data: Count


class Stage(Struct):
    shader: int
    code_address: Address
    fau: str
    ubos: list[Count | None]
    attributes: list[Attribute | None] = []
    textures: list[Texture | None] = []
    samplers: list[Sampler | None] = []
    ssbos: list[StorageBuffer] = []
    images: list[Image] = []
    sample_positions: Table | UnsetType = UNSET


class Varying(Struct):
    output: int
    input: int
    format: str
    offset: int | UnsetType | None = UNSET


class Target(Struct):
    resource: int
    level: int
    layer: int
    format: str
    kind: Kind
    blend_descriptor: Annotated[str, Meta(pattern="^[0-9a-fA-F]{16}$")]
    color_mask: Annotated[int, Meta(ge=0, le=15)] = 15
    blend: bool = False


class Framebuffer(Struct):
    width: int
    height: int
    targets: list[Target | None]
    samples: int = 1
    depth_format: str = "none"
    top_down: bool = False  # Row 0 is the top of the picture.


class Viewport(Struct):
    scale: tuple[float, float, float]
    offset: tuple[float, float, float]


class CpuWrite(Struct):
    resource: int
    offset: int
    size: int


class Draw(Struct, tag="draw", tag_field="type"):
    command: str
    cpu_writes: list[CpuWrite]
    mode: str
    first_vertex: Count
    vertex_count: Count
    instance_count: Count
    indices: list[Count | None] | None
    vertex: Stage
    fragment: Stage | None
    varyings: list[Varying]
    framebuffer: Framebuffer
    viewport: Viewport
    scissor: tuple[Count, Count, Count, Count] | None = None
    cull: str = "none"
    front_ccw: bool = False
    rasterizer_discard: bool = False
    provoking_vertex: str = "last"
    depth_clip: bool = True
    clip_halfz: bool = False
    point_size: float = 1
    point_origin_max_y: bool = True
    line_width: float = 1
    depth_test: bool = False
    depth_func: Comparison = "less"
    depth_write: bool = False
    stencil_test: bool = False
    varying_stride: int | UnsetType = UNSET


class Dispatch(Struct, tag="dispatch", tag_field="type"):
    command: str
    cpu_writes: list[CpuWrite]
    grid: tuple[Count, Count, Count]
    local_size: tuple[Positive, Positive, Positive]
    compute: Stage


class Capture(Struct):
    shaders: list[Shader]
    draws: list[Draw | Dispatch]
    blobs: list[str]
    gpu: str = "g52"
    overrides: bool = False
    version: int = VERSION


RASTER_FIELDS: Final = (
    "scissor",
    "cull",
    "front_ccw",
    "rasterizer_discard",
    "provoking_vertex",
    "depth_clip",
    "clip_halfz",
    "point_size",
    "point_origin_max_y",
    "line_width",
    "depth_test",
    "depth_func",
    "depth_write",
)
"""What `Draw` and the pipeline's `RasterState` have in common."""

SAMPLER_FIELDS: Final = Sampler.__struct_fields__[: Sampler.__struct_fields__.index("border")]
"""What `Sampler` and the pipeline's sampler have in common."""
