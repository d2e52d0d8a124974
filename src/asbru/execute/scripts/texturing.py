"""Commands that make textures, set their parameters, and render to them."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import Words, float_words
from asbru.execute.errors import Unsupported
from asbru.execute.gl.context import Attachment, FramebufferObject
from asbru.execute.gl.objects import (
    DEPTH24,
    RGBA8,
    TextureObject,
    gallium_format,
    stored_texels,
    texel_shape,
)
from asbru.execute.resources import formats, sampling
from asbru.execute.resources.textures import Sampler, Texture, axis_count
from asbru.execute.scripts.arguments import Arguments
from asbru.execute.scripts.session import Commands, Session
from asbru.source.diagnostics import SourceError

COMMANDS: Final = Commands()

_RGBW: Final = np.array([(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)])
_YMCK: Final = np.array([(1, 1, 0, 1), (1, 0, 1, 1), (0, 1, 1, 1), (0, 0, 0, 1)])
_DIMENSIONS: Final = {
    "1D": "1d",
    "2D": "2d",
    "3D": "3d",
    "Rect": "rect",
    "Cube": "cube",
    "1DArray": "1d_array",
    "2DArray": "2d_array",
    "CubeArray": "cube_array",
}
_FILTERS: Final = {name: name for name in ("nearest", "linear")}
_MIN_FILTERS: Final = {name: (name, "none") for name in _FILTERS} | {
    f"{name}_mipmap_{mip}": (name, mip) for name in _FILTERS for mip in _FILTERS
}
_WRAPS: Final = {name: name for name in ("repeat", "clamp_to_edge", "clamp_to_border")} | {
    "mirrored_repeat": "mirror_repeat"
}
_COMPARISONS: Final = {name: name for name in ("never", "less", "equal", "greater", "always")} | {
    "lequal": "less_equal",
    "gequal": "greater_equal",
    "notequal": "not_equal",
}
_DEPTH_MODES: Final = {"luminance": "rrr1", "intensity": "rrrr", "alpha": "000r", "red": "r001"}
_CHANNELS: Final = {"red": "r", "green": "g", "blue": "b", "alpha": "a", "zero": "0", "one": "1"}


def _bind(session: Session, unit: int, texture: TextureObject) -> None:
    version, es = session.language
    texture.depth_swizzle = _DEPTH_MODES["red" if version >= (300 if es else 140) else "luminance"]
    session.context.textures[unit, texture.dimension] = session.latest_textures[unit] = texture
    session.active_unit = unit


def _on_unit(session: Session, unit: int) -> TextureObject:
    if unit not in session.latest_textures:
        raise SourceError(f"there is no texture on unit {unit}")
    return session.latest_textures[unit]


def _size(arguments: Arguments, dimension: str) -> list[int]:
    """Width, height and depth, layers or faces, from the numbers that this dimension takes."""
    size = arguments.naturals(axis_count(dimension))
    size += [1] * (3 - len(size))
    if dimension.endswith("_array"):
        size[2] = arguments.natural()
    elif dimension == "cube":
        size[2] = 6
    texel_shape(size)
    return size


def _quadrants(format: str, colors: np.ndarray, size: list[int]) -> Words:
    """The colours go bottom left, bottom right, top left, top right."""
    right, top = (np.arange(extent) >= extent // 2 for extent in size[:2])
    return stored_texels(format, colors[right + 2 * top[:, None]], size)


@COMMANDS.add("texture rgbw")
def _rgbw(session: Session, arguments: Arguments) -> None:
    unit, size = arguments.natural(), _size(arguments, "2d")
    format = gallium_format(arguments.word()) if arguments.remaining() else RGBA8
    texels = _quadrants(format, _RGBW, size)
    _bind(session, unit, TextureObject("2d", format, [texels]))


@COMMANDS.add("texture rgbw 1DArray", "texture rgbw 2DArray", "texture junk 2DArray")
def _rgbw_layers(session: Session, arguments: Arguments) -> None:
    dimension = _DIMENSIONS[arguments.words[2]]
    unit, size = arguments.natural(), _size(arguments, dimension)
    colors = _RGBW[np.arange(size[2]) % 4, None, None] * (arguments.words[1] == "rgbw")
    _bind(session, unit, TextureObject(dimension, RGBA8, [stored_texels(RGBA8, colors, size)]))


@COMMANDS.add("texture rgbw 3D")
def _rgbw_volume(session: Session, arguments: Arguments) -> None:
    texels = stored_texels(RGBA8, np.reshape([_RGBW, _YMCK], (2, 2, 2, 4)), (2, 2, 2))
    _bind(session, arguments.natural(), TextureObject("3d", RGBA8, [texels]))


@COMMANDS.add("texture miptree")
def _miptree(session: Session, arguments: Arguments) -> None:
    levels = [stored_texels(RGBA8, color, (8 >> n, 8 >> n)) for n, color in enumerate(_RGBW)]
    texture = TextureObject("2d", RGBA8, levels, Sampler(mip_filter="nearest"))
    _bind(session, arguments.natural(), texture)


@COMMANDS.add("texture checkerboard", "texture quads")
def _pattern(session: Session, arguments: Arguments) -> None:
    unit, _, size = arguments.natural(), arguments.integer(0, 0), _size(arguments, "2d")
    if arguments.words[1] == "quads":
        right, top = (np.arange(extent) // arguments.integer(1) % 2 for extent in size[:2])
        colors = np.reshape(arguments.reals(16), (2, 2, 4))
        texels = stored_texels(RGBA8, colors[top[:, None], right], size)
    else:
        texels = _quadrants(RGBA8, np.reshape(arguments.reals(8), (2, 4))[[0, 1, 1, 0]], size)
    sampler = Sampler(wrap=("clamp_to_border",) * 3, border=tuple(float_words(1, 0, 0, 1).tolist()))
    _bind(session, unit, TextureObject("2d", RGBA8, [texels], sampler))


@COMMANDS.add("texture integer")
def _integer(session: Session, arguments: Arguments) -> None:
    """With the given b and a, a texel is (x, y, b, a), or x + b y + a if it has one channel."""
    unit, size = arguments.natural(), _size(arguments, "2d")
    blue, alpha = arguments.typed("int", 2)
    format = gallium_format(arguments.word("a format"))
    y, x = np.indices((size[1], size[0]))
    red = x + blue * y + alpha if formats.channel_count(format) == 1 else x
    channels = np.broadcast_arrays(red, y, blue, alpha)
    texels = stored_texels(format, np.stack(channels, 2), size)
    _bind(session, unit, TextureObject("2d", format, [texels]))


@COMMANDS.add(*(f"texture shadow{name}" for name in ("1D", "2D", "Rect", "1DArray", "2DArray")))
def _shadow(session: Session, arguments: Arguments) -> None:
    """Depth rises from 0 at the left to 1 at the right."""
    dimension = _DIMENSIONS[arguments.words[1].removeprefix("shadow")]
    unit, size = arguments.natural(), _size(arguments, dimension)
    texels = stored_texels(DEPTH24, np.linspace(0, 1, size[0])[:, None].repeat(4, 1), size)
    sampler = Sampler(compare="greater", normalized=dimension != "rect")
    _bind(session, unit, TextureObject(dimension, DEPTH24, [texels], sampler))


@COMMANDS.add("texture storage")
def _storage(session: Session, arguments: Arguments) -> None:
    unit, dimension = arguments.natural(), arguments.choice(_DIMENSIONS)
    format, count = gallium_format(arguments.word("a format")), arguments.integer(1, 15)
    size = _size(arguments, dimension)
    levels = []
    for level in range(count):
        halved = [max(extent >> level, 1) for extent in size[: axis_count(dimension)]]
        levels.append(stored_texels(format, (0, 0, 0, 0), halved + size[len(halved) :]))
    sampler = Sampler(
        "nearest", "linear", "linear", ("repeat",) * 3, normalized=dimension != "rect"
    )
    _bind(session, unit, TextureObject(dimension, format, levels, sampler))


@COMMANDS.add("texparameter")
def _parameter(session: Session, arguments: Arguments) -> None:
    texture = session.context.textures.get((session.active_unit, arguments.choice(_DIMENSIONS)))
    if texture is None:
        raise arguments.error(f"there is no such texture on unit {session.active_unit}")
    name = arguments.word("a parameter")
    if name == "min":
        within, between = arguments.choice(_MIN_FILTERS)
        texture.configure(min_filter=within, mip_filter=between)
    elif name == "mag":
        texture.configure(mag_filter=arguments.choice(_FILTERS))
    elif name == "compare_func":
        texture.configure(compare=arguments.choice(_COMPARISONS))
    elif name == "depth_mode":
        # From GLSL 1.30 a shadow lookup returns red alone, so alpha is taken as intensity.
        newer = {"alpha": "rrrr"} if session.language[0] >= 130 else {}
        texture.depth_swizzle = arguments.choice(_DEPTH_MODES | newer)
    elif name == "border_color":
        texture.configure(border=tuple(float_words(*arguments.reals(4)).tolist()))
    elif name in ("base_level", "max_level"):
        setattr(texture, name, arguments.natural())
    elif name in ("wrap_s", "wrap_t", "wrap_r"):
        wrap = list(texture.sampler.wrap)
        wrap["str".index(name[-1])] = arguments.choice(_WRAPS)
        texture.configure(wrap=tuple(wrap))
    elif name in ("swizzle_r", "swizzle_g", "swizzle_b", "swizzle_a"):
        swizzle = list(texture.swizzle)
        swizzle["rgba".index(name[-1])] = arguments.choice(_CHANNELS)
        texture.swizzle = "".join(swizzle)
    elif name in ("lod_bias", "min_lod", "max_lod"):
        texture.configure(**{name: arguments.real()})
    else:
        raise Unsupported(f"texparameter {name}")


@COMMANDS.add("image texture")
def _image(session: Session, arguments: Arguments) -> None:
    unit = arguments.natural()
    texture = _on_unit(session, unit)
    format = gallium_format(arguments.word("a format"))
    if format != texture.format:
        raise Unsupported(f"an image of {format} on a texture of {texture.format}")
    session.context.images[unit] = texture
    session.active_unit = unit


_SIDES: Final = ("fb", "fb draw", "fb read")


@COMMANDS.add(*(f"{side} winsys" for side in _SIDES))
def _window(session: Session, arguments: Arguments) -> None:
    _bind_framebuffer(session, arguments, session.context.window)


@COMMANDS.add(*(f"{side} tex 2d" for side in _SIDES))
def _framebuffer(session: Session, arguments: Arguments) -> None:
    count = max(arguments.remaining(), 1)
    attachments = [Attachment(_on_unit(session, arguments.natural())) for _ in range(count)]
    _bind_framebuffer(session, arguments, FramebufferObject(attachments))


@COMMANDS.add(*(f"{side} tex slice" for side in _SIDES))
def _slice(session: Session, arguments: Arguments) -> None:
    arguments.choice(_DIMENSIONS)
    attachment = Attachment(_on_unit(session, arguments.natural()), *arguments.naturals(2))
    _bind_framebuffer(session, arguments, FramebufferObject([attachment]))


def _bind_framebuffer(session: Session, arguments: Arguments, chosen: FramebufferObject) -> None:
    context = session.context
    if arguments.words[1] != "draw":
        context.read_framebuffer = chosen
    if arguments.words[1] != "read":
        context.draw_to(chosen)


@COMMANDS.add("blit color")
def _blit(session: Session, arguments: Arguments) -> None:
    name = arguments.choice(_FILTERS)
    source = session.context.read_framebuffer.buffers.targets[0]
    buffers = session.context.draw_framebuffer.buffers
    y, x = np.indices((buffers.height, buffers.width), np.float32).reshape(2, -1) + np.float32(0.5)
    at = sampling.Coordinates([x / buffers.width, y / buffers.height])
    texture = Texture("2d", source.format, [source.texels[None]])
    channels = sampling.sample(texture, Sampler(name, name), at)
    for surface in buffers.targets.values():
        stored = np.broadcast_arrays(*formats.convert(surface.format, channels))
        surface.texels.reshape(-1, 4)[:] = np.stack(stored, 1)
