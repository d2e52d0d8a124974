"""Textures, samplers and images. Texels are held decoded, as four 32-bit words each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asbru.execute.arrays import EVERY, Addresses, Integers, Kind, Mask, Words
from asbru.execute.resources import formats
from asbru.execute.resources.memory import NOWHERE, Memory

TEXEL_BYTES = 16


@dataclass(slots=True)
class Texture:
    """Each level has the shape (depth or layers or faces, height, width, 4).

    `dimension` is as in captures: 1d, 2d, 3d, rect, cube, buffer, or one of those with `_array`.
    """

    dimension: str
    format: str
    levels: list[Words]
    swizzle: str = "rgba"

    @property
    def kind(self) -> Kind:
        return formats.kind(self.format)

    def size(self) -> list[int]:
        """What textureSize gives for level 0: the extent of each axis, then any layers."""
        return _size(self.dimension, self.levels[0])


@dataclass(frozen=True, slots=True)
class Sampler:
    """The fields and their values are those of captures. `border` is four words."""

    min_filter: str = "nearest"
    mag_filter: str = "nearest"
    mip_filter: str = "none"
    wrap: tuple[str, ...] = ("clamp_to_edge",) * 3
    compare: str | None = None
    min_lod: float = -1000.0
    max_lod: float = 1000.0
    lod_bias: float = 0.0
    normalized: bool = True
    seamless_cube_map: bool = True
    border: tuple[int, ...] = (0, 0, 0, 0)


@dataclass(slots=True)
class Image:
    """One level of a texture, mapped into memory at `address` so that atomics can reach it.

    Coordinates are always (x, y, z or layer): a 1D array has y = 0. Outside the image loads give
    zero, and stores and atomics do nothing.
    """

    dimension: str
    format: str
    texels: Words
    address: int

    @classmethod
    def mapped(cls, memory: Memory, dimension: str, format: str, texels: Words) -> Image:
        return cls(dimension, format, texels, memory.map(texels.reshape(-1).view(np.uint8)))

    @property
    def kind(self) -> Kind:
        return formats.kind(self.format)

    def size(self) -> list[int]:
        """What imageSize gives."""
        return _size(self.dimension, self.texels)

    def addresses(self, x: Integers, y: Integers, z: Integers) -> Addresses:
        """Each texel's address, for `store_at` and for `Memory.atomic`."""
        depth, height, width, _ = self.texels.shape
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height) & (z >= 0) & (z < depth)
        number = (z.astype(np.int64) * height + y) * width + x
        return np.where(inside, self.address + number * TEXEL_BYTES, NOWHERE).astype(np.uint64)

    def load(self, x: Integers, y: Integers, z: Integers) -> list[Words]:
        numbers, inside = self._numbers(self.addresses(x, y, z))
        texels = self.texels.reshape(-1, 4).take(numbers, axis=0, mode="clip")
        return list(np.ascontiguousarray((texels * inside[:, None]).T))

    def store_at(self, addresses: Addresses, values: Sequence[Words], mask: Mask = EVERY) -> None:
        """Convert up to four components of the image's kind to its format, and store them."""
        numbers, inside = self._numbers(addresses)
        texels = formats.convert(self.format, values)
        numbers, mask, *texels = np.broadcast_arrays(numbers, mask & inside, *texels)
        self.texels.reshape(-1, 4)[numbers[mask]] = np.stack(texels, 1)[mask]

    def _numbers(self, addresses: Addresses) -> tuple[np.ndarray, Mask]:
        numbers = (addresses.astype(np.int64) - self.address) // TEXEL_BYTES
        return numbers, (numbers >= 0) & (numbers < self.texels.size // 4)


def axis_count(dimension: str) -> int:
    """How many axes are filtered; a cube's face has two."""
    return 1 if dimension.startswith(("1d", "buffer")) else 3 if dimension == "3d" else 2


def _size(dimension: str, level: Words) -> list[int]:
    depth, height, width, _ = level.shape
    size = [width, height, depth][: axis_count(dimension)]
    if dimension.endswith("_array"):
        size.append(depth // 6 if dimension == "cube_array" else depth)
    return size
