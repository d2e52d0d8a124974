"""Scenes: the inputs of one draw by name, and perhaps the picture that it must give."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated, Final, Literal

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import ArrayLike

from asbru.driver import formats
from asbru.driver.inputs import InputFile
from asbru.execute.gl.context import Context, Device, VertexArrays
from asbru.execute.gl.objects import DEPTH24, RGBA8, TextureObject, stored_texels, texel_shape
from asbru.execute.gl.uniforms import split_index
from asbru.execute.pipeline.state import Blend, Geometry, Mode
from asbru.execute.resources.pictures import to_bytes
from asbru.execute.resources.textures import Sampler
from asbru.source import limits
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.documents import decode_document
from asbru.source.files import read_bytes

VERSION: Final = 1
SUFFIXES: Final = (".scene.json", ".scene.json.gz")

_ALLOWED_SHARE: Final = 0.02
_FORMATS: Final = {
    "unorm": RGBA8,
    "int": "r8g8b8a8_sint",
    "uint": "r8g8b8a8_uint",
    "shadow": DEPTH24,
}

_Side = Annotated[int, Meta(ge=1, le=limits.TEXTURE_SIDE)]


class SceneTexture(Struct):
    """`texels` is four bytes each, in hexadecimal, x fastest."""

    size: tuple[_Side, _Side, _Side]
    texels: str
    target: Literal["2d", "3d", "2d_array", "cube"] = "2d"
    format: Literal["unorm", "int", "uint", "shadow"] = "unorm"
    filter: Literal["nearest", "linear"] = "linear"
    wrap: Literal["repeat", "clamp"] = "repeat"

    def __post_init__(self) -> None:
        _check_hex("texels", self.texels, 4 * math.prod(self.size))
        if self.target == "cube" and self.size != (self.size[0], self.size[0], 6):
            raise ValueError("a cube map has six square faces")


class Scene(Struct):
    """One draw; docs/running.md describes each key."""

    size: tuple[_Side, _Side]
    vertices: Annotated[int, Meta(ge=0, le=limits.DRAW_VERTICES)]
    version: int = VERSION
    attributes: dict[str, list[list[float]]] = {}
    uniforms: dict[str, list[float]] = {}
    textures: dict[str, SceneTexture] = {}
    expected: str | None = None
    check: str | None = None
    tolerance: float = 2
    depth_test: bool = False
    mode: Mode = "triangles"
    blend: Blend = "none"
    unknown_keys: list[str] = []  # filled in by `read_scene`

    def __post_init__(self) -> None:
        pixels = math.prod(self.size)
        if self.expected is not None:
            _check_hex("expected", self.expected, 4 * pixels)
        if self.check is not None and (len(self.check) != pixels or self.check.strip("01")):
            raise ValueError(f"`check` must be {pixels} characters, each 0 or 1")
        for name, rows in self.attributes.items():
            if len(rows) < self.vertices or len(set(map(len, rows))) > 1:
                raise ValueError(f"attribute `{name}` needs {self.vertices} rows of one length")

    def start(self, device: Device, format: str = RGBA8) -> Context:
        """The state just before the draw."""
        context = Context.create(device, *self.size, format)
        context.set_depth_test(self.depth_test)
        context.blend = self.blend
        for name, values in self.uniforms.items():
            context.uniforms.set(name, exact_numbers(values))
        assign_units(device, context)
        for name, texture in self.textures.items():
            bind_texture(context, name, _texture_object(texture))
        return context

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        """Draw. Returns how the picture differs from the expected one, or None."""
        device.draw(context, "scene", Geometry(self.mode, self.vertices), self._arrays(device))
        return self._compare(context) if probing else None

    def _arrays(self, device: Device) -> VertexArrays:
        arrays: VertexArrays = {}
        inputs = (
            {each.name: each for each in device.interface.attributes} if device.interface else {}
        )
        for key, rows in self.attributes.items():
            name, element = split_index(key)
            if name in inputs and self.vertices:
                attribute, values = inputs[name], exact_numbers(rows[: self.vertices])
                height = attribute.rows if len(attribute.indices) > 1 else 4
                for column, start in enumerate(range(0, values.shape[1], height)):
                    place = element * attribute.columns + column
                    arrays[name, place] = values[:, start : start + height]
        return arrays

    def _compare(self, context: Context) -> str | None:
        if self.expected is None:
            return None
        found = to_bytes(context.window.buffers.targets[0]).reshape(-1, 4).astype(np.int16)
        expected = np.frombuffer(bytes.fromhex(self.expected), np.uint8).reshape(-1, 4)
        checked = np.frombuffer((self.check or "1" * len(found)).encode(), np.uint8) == ord("1")
        wrong = np.flatnonzero(checked & (abs(found - expected) > self.tolerance).any(1))
        if len(wrong) <= _ALLOWED_SHARE * checked.sum():
            return None
        y, x = divmod(int(wrong[0]), self.size[0])
        return (
            f"{len(wrong)} of {checked.sum()} checked pixels differ; at ({x}, {y}): "
            f"expected {tuple(expected[wrong[0]].tolist())}, got {tuple(found[wrong[0]].tolist())}"
        )


def read_scene(path: Path) -> Scene:
    data = read_bytes(path)
    with formats.expecting(InputFile(str(path), data), formats.SCENE, formats.JSON):
        scene = decode_document(data, str(path), Scene, VERSION)
    keys = decode_document(data, str(path), dict[str, object], VERSION)
    scene.unknown_keys = [key for key in keys if key not in Scene.__struct_fields__]
    try:
        texel_shape(scene.size)
    except SourceError as error:
        raise SourceError(str(error), whole_file(str(path))) from None
    return scene


def assign_units(device: Device, context: Context) -> None:
    """Give every sampler a unit of its own, so that textures can be bound by name."""
    unit = 0
    for sampler in device.interface.samplers if device.interface else []:
        context.uniforms.set(sampler.name, range(unit, unit + sampler.count))
        unit += sampler.count


def bind_texture(context: Context, name: str, texture: TextureObject) -> bool:
    """Binds a texture to a sampler by name. False if the program has no such sampler."""
    units = context.uniforms.units
    name, element = (name, 0) if name in units else split_index(name)
    found = element < len(units.get(name, ()))
    if found:
        context.textures[units[name][element], texture.dimension] = texture
    return found


def _texture_object(texture: SceneTexture) -> TextureObject:
    signed = texture.format == "int"
    data = np.frombuffer(bytes.fromhex(texture.texels), np.int8 if signed else np.uint8)
    values = data.reshape(*reversed(texture.size), 4) / (1 if "int" in texture.format else 255)
    if texture.format == "shadow":
        values = values[..., :1].repeat(4, 3)
    sampler = Sampler(
        texture.filter,
        texture.filter,
        wrap=("repeat" if texture.wrap == "repeat" else "clamp_to_edge",) * 3,
        compare="less_equal" if texture.format == "shadow" else None,
    )
    format = _FORMATS[texture.format]
    texels = stored_texels(format, values, texture.size)
    return TextureObject(texture.target, format, [texels], sampler)


def exact_numbers(values: ArrayLike) -> np.ndarray:
    """Whole numbers become integers, so that they wrap when stored as another integer type."""
    numbers = np.array(values, np.float64)
    whole = ((numbers == np.trunc(numbers)) & (abs(numbers) < 1 << 32)).all()
    return numbers.astype(np.int64) if whole else numbers


def _check_hex(key: str, text: str, size: int) -> None:
    if len(bytes.fromhex(text)) != size:
        raise ValueError(f"`{key}` must hold {size} bytes")
