"""What storing a value in a Gallium format, such as `r8g8b8a8_unorm`, does to it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from asbru.execute.arrays import ZERO, Floats, Kind, Words, one
from asbru.execute.errors import Unsupported

_CHANNEL = re.compile(r"([rgbaxzsl])(\d+)")
_ENCODINGS = ("unorm", "snorm", "srgb", "float", "uint", "sint")


@cache
def _layout(format: str) -> tuple[str, tuple[int, ...]]:
    """The encoding, and the bits of red, green, blue and alpha; 0 where a channel is missing."""
    channels, _, rest = format.partition("_")
    encoding = rest.partition("_")[0]
    bits = {name: int(width) for name, width in _CHANNEL.findall(channels)}
    if encoding not in _ENCODINGS or not bits:
        raise Unsupported(f"format {format}")
    grey = bits.get("z", bits.get("l", 0))
    return encoding, (*(bits.get(name, grey) for name in "rgb"), bits.get("a", 0))


def channel_count(format: str) -> int:
    return sum(map(bool, _layout(format)[1]))


def kind(format: str) -> Kind:
    if format.endswith(("_uint", "_sint")) and not format.startswith("z"):
        return "u32" if format.endswith("_uint") else "s32"
    return "f32"


def convert(format: str, values: Sequence[Words]) -> list[Words]:
    """The four words that come back when `values` are stored and loaded again."""
    encoding, widths = _layout(format)
    result = [ZERO, ZERO, ZERO, np.array([one(kind(format))], np.uint32)]
    for channel, (value, bits) in enumerate(zip(values, widths, strict=False)):
        if bits:
            linear = encoding == "srgb" and channel == 3
            result[channel] = _convert_channel(value, "unorm" if linear else encoding, bits)
    return result


def convert_texels(format: str, texels: Words) -> Words:
    """`convert` for an array whose last axis is the four channels."""
    channels = convert(format, list(texels.reshape(-1, 4).T))
    rows = texels.size // 4
    return np.stack([np.broadcast_to(c, rows) for c in channels], 1).reshape(texels.shape)


def _convert_channel(value: Words, encoding: str, bits: int) -> Words:
    if bits == 32 and encoding != "unorm":
        return value
    if encoding == "uint":
        return np.minimum(value, np.uint32((1 << bits) - 1))
    if encoding == "sint":
        limit = 1 << bits - 1
        return value.view(np.int32).clip(-limit, limit - 1).view(np.uint32)
    number = value.view(np.float32)
    if encoding == "float":
        result = _small_float(number, bits)
    elif encoding == "snorm":
        result = _normalised(np.where(np.isnan(number), np.float32(0), number), -1, bits - 1)
    elif encoding == "srgb":
        result = _from_srgb(_normalised(_to_srgb(np.fmax(number, np.float32(0))), 0, bits))
    else:
        result = _normalised(number, 0, bits)
    return result.view(np.uint32)


def _normalised(number: Floats, lowest: int, bits: int) -> Floats:
    steps = np.float32((1 << bits) - 1)
    result: Floats = np.fmin(np.fmax(number, np.float32(lowest)), np.float32(1))
    result *= steps
    np.rint(result, out=result)
    result /= steps
    return result


def _small_float(number: Floats, bits: int) -> Floats:
    half = number.astype(np.float16)
    if bits < 16:  # No sign, and the leading bits of a half's mantissa.
        kept = np.uint16(0x7FFF >> 15 - bits << 15 - bits)
        half = (np.maximum(half, np.float16(0)).view(np.uint16) & kept).view(np.float16)
    return half.astype(np.float32)


def _to_srgb(linear: Floats) -> Floats:
    return np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def _from_srgb(coded: Floats) -> Floats:
    return np.where(coded < 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
