"""Random textures, samplers and images for what a program declares."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.gl.objects import DEPTH24, RGBA8, gallium_format, stored_texels
from asbru.execute.interpreter.trial.usage import kind_of
from asbru.execute.resources.textures import Sampler, Texture
from asbru.source.interface import Opaque

Span = tuple[float, float]
COLOURS: Final[Span] = (0, 1)

# No two sides are equal, so that mixing them up shows.
_SIZES: Final = {"1d": (16, 1, 1), "buffer": (256, 1, 1), "3d": (16, 8, 4), "cube": (8, 8, 6)}
_PLANE: Final = (16, 8, 1)
_LARGE_PLANE: Final = (64, 32, 1)
_LAYERS: Final = 3
_THIN_SHARE: Final = 0.06  # Most trilinear samples, of eight texels, are then black.
_SAMPLED_FORMATS: Final = {"f32": RGBA8, "s32": "r8g8b8a8_sint", "u32": "r8g8b8a8_uint"}
_IMAGE_FORMATS: Final = {"f32": "rgba32f", "s32": "rgba32i", "u32": "rgba32ui"}
_WRAPS: Final = ("repeat", "repeat", "mirror_repeat", "clamp_to_edge")


def random_texture(
    opaque: Opaque, random: np.random.Generator, span: Span = COLOURS, is_large: bool = False
) -> Texture:
    """`span` is the range of float texels."""
    kind = kind_of(opaque.base)
    dimension = opaque.dimension if opaque.dimension in (*_SIZES, "rect") else "2d"
    width, height, depth = _SIZES.get(dimension, _PLANE)
    if is_large and dimension == "2d":
        width, height, depth = _LARGE_PLANE
    depth *= _LAYERS if opaque.arrayed else 1
    format = DEPTH24 if opaque.shadow else _SAMPLED_FORMATS[kind]
    if format == RGBA8 and span != COLOURS:
        format = gallium_format("GL_RGBA32F")
    has_levels = opaque.dimension in ("1d", "2d", "3d", "cube")
    if opaque.kind == "image":
        format = gallium_format("GL_" + (opaque.format or _IMAGE_FORMATS[kind]).upper())
        has_levels = False
    levels = []
    for level in range(width.bit_length() if has_levels else 1):
        size = [max(width >> level, 1), max(height >> level, 1), depth]
        if dimension == "3d":
            size[2] = max(depth >> level, 1)
        shape = (*reversed(size), 4)
        values = random.uniform(*span, shape) if kind == "f32" else random.integers(8, size=shape)
        levels.append(stored_texels(format, values, size))
    return Texture(dimension + "_array" * opaque.arrayed, format, levels)


def thinned(texture: Texture, random: np.random.Generator) -> Texture:
    """Mostly black, so that a small term of a sum is not lost in the rounding of the large ones."""
    kept = [random.random((*level.shape[:-1], 1)) < _THIN_SHARE for level in texture.levels]
    levels = [level * mask for level, mask in zip(texture.levels, kept, strict=True)]
    return Texture(texture.dimension, texture.format, levels)


def random_sampler(opaque: Opaque, random: np.random.Generator, mipmaps: bool = True) -> Sampler:
    """Filters are linear, so that a rounding error in a coordinate stays small in the result."""
    rectangle = opaque.dimension == "rect"
    wrap = "clamp_to_edge" if rectangle else _WRAPS[random.integers(len(_WRAPS))]
    return Sampler(
        "linear",
        "linear",
        "linear" if mipmaps else "none",
        wrap=(wrap,) * 3,
        compare="less_equal" if opaque.shadow else None,
        normalized=not rectangle,
    )
