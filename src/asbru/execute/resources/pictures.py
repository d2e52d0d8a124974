"""Render targets and textures as picture files."""

from __future__ import annotations

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Final

import numpy as np

from asbru.execute.arrays import DTYPES, Bytes, Floats
from asbru.execute.gl.objects import RGBA8, RGBA32F, TextureObject, stored_texels, texel_shape
from asbru.execute.pipeline.state import Surface
from asbru.execute.resources import formats
from asbru.execute.resources.textures import Sampler
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.files import read_bytes, write_file

if TYPE_CHECKING:
    from PIL.Image import Image

_PNG_BIT_DEPTH: Final = 24  # the byte of the header that holds it
_TGA_DESCRIPTOR: Final = 17  # the byte whose low four bits count the bits of alpha
_DIFFERENCE_GAIN: Final = 16  # so that a difference of a few steps can be seen


def displayed(picture: Floats) -> Floats:
    """Colours as a display shows them: clamped, with NaN as black."""
    return np.fmin(np.fmax(picture, np.float32(0)), np.float32(1))


def comparison_pictures(first: Floats, second: Floats) -> list[Bytes]:
    """Both as displayed, and their difference."""
    first, second = displayed(first), displayed(second)
    change = abs(second - first) * _DIFFERENCE_GAIN
    difference = np.maximum(change, change[..., 3:])  # A change of alpha shows as grey.
    difference[..., 3] = 1
    return [np.rint(each * 255).astype(np.uint8) for each in (first, second, displayed(difference))]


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
    write_file(path, stream.getvalue())


def read_texture(path: Path) -> TextureObject:
    """A picture as a repeating, linearly filtered texture, whose bottom row is at t = 0."""
    from PIL import Image, ImageOps

    data, where = read_bytes(path), whole_file(str(path))
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's are about sizes and metadata.
            picture = Image.open(io.BytesIO(data))
            texel_shape(picture.size)
            ImageOps.exif_transpose(picture, in_place=True)
            format, colours = _colours(picture, data)
    except SourceError as error:
        raise SourceError(str(error), where) from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise SourceError("not a picture that can be read; use PNG, JPEG or TGA", where) from None
    texels = stored_texels(format, colours[::-1], picture.size)
    return TextureObject("2d", format, [texels], Sampler("linear", "linear", wrap=("repeat",) * 3))


def _colours(picture: Image, data: bytes) -> tuple[str, Floats]:
    """A texture format that holds the picture, and its RGBA values, top row first."""
    key = picture.info.get("transparency")
    if picture.mode.startswith(("I", "F")):  # Converting these to RGBA would clip them at 255.
        grey = np.asarray(picture)
        format, scale = (RGBA32F, 1) if picture.mode == "F" else ("r16g16b16a16_unorm", 0xFFFF)
        alpha = np.where(grey == key, 0, scale)
        return format, np.stack([grey, grey, grey, alpha], 2).astype(np.float32) / np.float32(scale)
    if picture.format == "PNG" and picture.mode in ("L", "RGB") and key is not None:
        # Pillow scales the samples to 8 bits, but not the colour that stands for transparent.
        largest = (1 << data[_PNG_BIT_DEPTH]) - 1
        if picture.mode == "L":
            picture.info["transparency"] = (key & largest) * 255 // largest
        elif largest > 255:
            picture.info["transparency"] = tuple(sample >> 8 for sample in key)
    colours = np.asarray(picture.convert("RGBA"), np.float32) / np.float32(255)
    # Some TGA writers declare no alpha and pad with zeros. Others declare none and store it anyway.
    if picture.format == "TGA" and not data[_TGA_DESCRIPTOR] & 15 and not colours[..., 3].any():
        colours[..., 3] = 1
    return RGBA8, colours
