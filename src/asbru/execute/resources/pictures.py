"""Render targets and textures as picture files."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np

from asbru.execute.arrays import DTYPES, Bytes, Floats
from asbru.execute.gl.objects import RGBA8, TextureObject, stored_texels, texel_shape
from asbru.execute.pipeline.state import Surface
from asbru.execute.resources import formats
from asbru.execute.resources.textures import Sampler
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.files import read_bytes, write_atomically


def to_floats(surface: Surface) -> Floats:
    """(height, width, 4), bottom row first."""
    return surface.texels.view(DTYPES[formats.kind(surface.format)]).astype(np.float32)


def to_bytes(surface: Surface) -> Bytes:
    scale = 255 if formats.kind(surface.format) == "f32" else 1
    return np.asarray(
        np.rint(np.nan_to_num(to_floats(surface).clip(0, 255 / scale)) * scale), np.uint8
    )


def write_png(path: Path, pixels: Bytes) -> None:
    """`pixels` has the bottom row first."""
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(pixels[::-1]).save(stream, "PNG")
    write_atomically(path, stream.getvalue())


def read_texture(path: Path) -> TextureObject:
    """A picture as a repeating, linearly filtered texture, whose bottom row is at t = 0."""
    from PIL import Image

    try:
        picture = Image.open(io.BytesIO(read_bytes(path)))
        texel_shape(picture.size)
        pixels = np.asarray(picture.convert("RGBA"))[::-1]
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise SourceError("not a picture that can be read", whole_file(str(path))) from None
    texels = stored_texels(RGBA8, pixels / np.float32(255), picture.size)
    return TextureObject("2d", RGBA8, [texels], Sampler("linear", "linear", wrap=("repeat",) * 3))
