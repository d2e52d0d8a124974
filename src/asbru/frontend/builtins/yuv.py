"""EXT_YUV_target's conversions between RGB and YUV."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins.declaration import NEVER, Since, builtin
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr

# By `yuvCscStandardEXT`: the weights of red and of blue in luma, and whether the range is full.
STANDARDS: Final = {
    "itu_601": (0.299, 0.114, False),
    "itu_601_full_range": (0.299, 0.114, True),
    "itu_709": (0.2126, 0.0722, False),
}
_SINCE: Final = Since(NEVER, NEVER, "EXT_YUV_target")
_NO_CHROMA: Final = 128 / 255


def _ranges(is_full: bool) -> tuple[float, float, float]:
    """The luma of black, and the spans of luma and of chroma."""
    return (0.0, 1.0, 1.0) if is_full else (16 / 255, 219 / 255, 224 / 255)


def _to_yuv(red: float, blue: float, is_full: bool) -> list[list[float]]:
    """The rows of a 3x4 matrix, whose last column is added."""
    black, luma, chroma = _ranges(is_full)
    green, u, v = 1 - red - blue, chroma / (2 - 2 * blue), chroma / (2 - 2 * red)
    return [
        [luma * red, luma * green, luma * blue, black],
        [-u * red, -u * green, u * (1 - blue), _NO_CHROMA],
        [v * (1 - red), -v * green, -v * blue, _NO_CHROMA],
    ]


def _to_rgb(red: float, blue: float, is_full: bool) -> list[list[float]]:
    black, luma, chroma = _ranges(is_full)
    green, u, v = 1 - red - blue, (2 - 2 * blue) / chroma, (2 - 2 * red) / chroma
    weights = [(0.0, v), (-u * blue / green, -v * red / green), (u, 0.0)]
    return [[1 / luma, x, y, -black / luma - (x + y) * _NO_CHROMA] for x, y in weights]


def _convert(b: Builder, colour: Instr, standard: Instr, rows: list[list[list[float]]]) -> Instr:
    """`rows` has a matrix for each standard. One is chosen, at no cost if that is a constant."""
    channels = []
    for row in range(3):
        weights = [b.imm_float(weight) for weight in rows[0][row]]
        for number in range(1, len(rows)):
            chosen = b.ieq(standard, number)
            weights = [
                b.bcsel(chosen, b.imm_float(weight), other)
                for weight, other in zip(rows[number][row], weights, strict=True)
            ]
        total = weights[3]
        for column in range(3):
            total = b.fadd(b.fmul(b.channel(colour, column), weights[column]), total)
        channels.append(total)
    return b.vec(channels)


@builtin("vec3 rgb_2_yuv(vec3, int~)", _SINCE)
def _rgb_to_yuv(b: Builder, colour: Instr, standard: Instr) -> Instr:
    return _convert(b, colour, standard, [_to_yuv(*each) for each in STANDARDS.values()])


@builtin("vec3 yuv_2_rgb(vec3, int~)", _SINCE)
def _yuv_to_rgb(b: Builder, colour: Instr, standard: Instr) -> Instr:
    return _convert(b, colour, standard, [_to_rgb(*each) for each in STANDARDS.values()])
