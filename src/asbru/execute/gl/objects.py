"""Textures and vertex arrays, as an application sees them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from asbru.execute.arrays import DTYPES, Kind, Words, one
from asbru.execute.errors import Unsupported
from asbru.execute.pipeline.state import Surface
from asbru.execute.resources import formats
from asbru.execute.resources.textures import Sampler, Texture
from asbru.source import limits
from asbru.source.diagnostics import SourceError

RGBA8: Final = "r8g8b8a8_unorm"
RGBA32F: Final = "r32g32b32a32_float"
DEPTH24: Final = "z24x8_unorm"

_SIZED_FORMAT: Final = re.compile(r"GL_(R|RG|RGB|RGBA)(8|16|32)(|F|I|UI|_SNORM)")
_ENCODINGS: Final = {"": "unorm", "F": "float", "I": "sint", "UI": "uint", "_SNORM": "snorm"}
_NAMED_FORMATS: Final = {
    "GL_RGBA": RGBA8,
    "GL_RGB": "r8g8b8_unorm",
    "GL_COMPRESSED_RGBA": RGBA8,  # A request that a driver may meet without compressing.
    "GL_R11F_G11F_B10F": "r11g11b10_float",
    "GL_RGB10_A2": "r10g10b10a2_unorm",
    "GL_RGB10_A2UI": "r10g10b10a2_uint",
    "GL_RGB565": "r5g6b5_unorm",
    "GL_SRGB8_ALPHA8": "r8g8b8a8_srgb",
}


def gallium_format(name: str) -> str:
    """`GL_RG16F` is `r16g16_float`."""
    if name in _NAMED_FORMATS:
        return _NAMED_FORMATS[name]
    sized = _SIZED_FORMAT.fullmatch(name)
    if not sized:
        raise Unsupported(f"format {name}")
    return "".join(c + sized[2] for c in sized[1].lower()) + "_" + _ENCODINGS[sized[3]]


def texel_shape(size: Sequence[int]) -> tuple[int, ...]:
    """The shape of a level of this width, height and depth, if it is one that we can hold."""
    if min(size) < 1 or max(size) > limits.TEXTURE_SIDE or math.prod(size) > limits.TEXTURE_TEXELS:
        raise SourceError(
            f"size {'x'.join(map(str, size))} is out of range: each side is 1 to "
            f"{limits.TEXTURE_SIDE}, with at most {limits.TEXTURE_TEXELS} texels in all"
        )
    return (*[1] * (3 - len(size)), *reversed(size), 4)


def stored_texels(format: str, values: ArrayLike, size: Sequence[int]) -> Words:
    """A level of this size and format that holds `values`, which are broadcast over it."""
    words = np.array(values, DTYPES[formats.kind(format)]).view(np.uint32)
    return np.broadcast_to(formats.convert_texels(format, words), texel_shape(size)).copy()


@dataclass(slots=True, eq=False)
class TextureObject:
    dimension: str
    format: str
    levels: list[Words]
    sampler: Sampler = field(default_factory=Sampler)
    swizzle: str = "rgba"
    depth_swizzle: str = "r001"
    base_level: int = 0
    max_level: int = 1000

    def view(self) -> Texture:
        """The texture as a shader samples it."""
        swizzle = self.swizzle
        if self.format.startswith("z"):
            swizzle = swizzle.translate(str.maketrans("rgba", self.depth_swizzle))
        first = min(self.base_level, len(self.levels) - 1)
        levels = self.levels[first : max(self.max_level, first) + 1]
        return Texture(self.dimension, self.format, levels, swizzle)

    def surface(self, level: int = 0, layer: int = 0) -> Surface:
        if not (0 <= level < len(self.levels) and 0 <= layer < len(self.levels[level])):
            raise SourceError(f"the texture has no level {level} with a layer {layer}")
        return Surface(self.format, self.levels[level][layer])

    def configure(self, **changes: object) -> None:
        self.sampler = replace(self.sampler, **changes)  # type: ignore[arg-type]


def missing_texture(dimension: str, kind: Kind) -> TextureObject:
    """What GL samples where nothing is bound: opaque black."""
    format = {"f32": RGBA8, "s32": "r8g8b8a8_sint", "u32": "r8g8b8a8_uint"}[kind]
    faces = 6 if dimension.startswith("cube") else 1
    return TextureObject(dimension, format, [stored_texels(format, (0, 0, 0, 1), (1, 1, faces))])


def vertex_rows(values: ArrayLike, kind: Kind) -> Words:
    """One row of up to four numbers a vertex, filled up with (0, 0, 0, 1)."""
    given = np.asarray(values)
    rows = np.zeros((len(given), 4), np.uint32)
    rows[:, 3] = one(kind)
    rows[:, : given.shape[1]] = given.astype(DTYPES[kind]).view(np.uint32)
    return rows
