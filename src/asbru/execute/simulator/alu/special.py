"""Table-driven functions and cube maps.

The tables are unpublished, so each gives the exact function rounded to nearest.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.simulator.alu.floats import split
from asbru.execute.simulator.alu.lanes import Function, lanewise, same_type
from asbru.execute.simulator.alu.rounding import FORMATS, flush
from asbru.execute.simulator.alu.variant import Operation, Operations, Variant
from asbru.execute.simulator.values import Array

OPERATIONS: Final = Operations()

# Rounding makes the zeros at multiples of pi exact.
_SINES: Final = np.sin(np.arange(64) * np.pi / 32).round(15).astype(np.float32) + 0
_POWERS: Final = np.exp2(np.arange(16) / 16).astype(np.float32)
_TOP_17_BITS: Final = 0xFFFF_FFC0


def _reciprocal_root(x: Array) -> Array:
    result: Array = 1 / np.sqrt(x, dtype=np.float64)
    return result


@OPERATIONS.define("FRCP", "FRSQ")
def _reciprocal(variant: Variant) -> Operation:
    variant.refuse("divzero")
    function: Function = (lambda x: 1 / x) if variant.stem == "FRCP" else _reciprocal_root
    if variant.bits == 16:
        return same_type(variant, function, 1)
    return same_type(variant, lambda x: flush(function(flush(x, 32)), 32), 1)


@OPERATIONS.define("FRCP_APPROX", "FRSQ_APPROX")
def _approximate_reciprocal(variant: Variant) -> Operation:
    variant.refuse("divzero")
    if variant.stem == "FRSQ_APPROX":
        return same_type(variant, lambda x: _reciprocal_root(split(x, "sqrt")[0]), 1)
    return same_type(
        variant, lambda x: 1 / (split(x)[0].view(np.uint32) & _TOP_17_BITS).view(np.float32), 1
    )


@OPERATIONS.define("FEXP")
def _power_of_two(variant: Variant) -> Operation:
    def compute(fixed: Array, original: Array) -> Array:
        power = np.exp2(fixed * 2.0**-24)
        power[fixed == 0x7FFF_FFFF] = np.inf
        power[fixed == -0x8000_0000] = 0
        return np.where(np.isnan(original), np.nan, power)

    return lanewise(variant, compute, ("s32", "f32"), "f32")


@OPERATIONS.define("FEXP_TABLE")
def _power_table(variant: Variant) -> Operation:
    variant.refuse("adj")
    return lanewise(variant, lambda x: _POWERS.take(x & 15), ["u32"], "f32")


@OPERATIONS.define("FLOGD")
def _logarithm_slope(variant: Variant) -> Operation:
    def compute(x: Array) -> Array:
        mantissa = split(x, "log")[0].astype(np.float64)
        slope: Array = np.log2(mantissa) / (mantissa - 1)
        slope[mantissa == 1] = 1 / np.log(2)
        slope[x == np.inf] = np.inf
        return slope

    return same_type(variant, compute, 1)


@OPERATIONS.define("FADD_LSCALE")
def _add_mantissa(variant: Variant) -> Operation:
    return same_type(variant, lambda a, b: a + split(b, "log")[0], 2)


@OPERATIONS.define("FSIN_TABLE", "FCOS_TABLE")
def _sine_table(variant: Variant) -> Operation:
    variant.refuse("offset")
    table = np.roll(_SINES, -16) if variant.stem == "FCOS_TABLE" else _SINES
    return lanewise(variant, lambda x: table.take(x & 63), ["u32"], "f32")


def _major_axis(x: Array, y: Array, z: Array) -> Array:
    major: Array = np.maximum(np.maximum(np.abs(x), np.abs(y)), np.abs(z))
    return major


@OPERATIONS.define("CUBEFACE1")
def _cube_major_axis(variant: Variant) -> Operation:
    def compute(x: Array, y: Array, z: Array) -> Array:
        major = _major_axis(x, y, z)
        return np.where(major == np.inf, 1, np.where(major < FORMATS[32].smallest_normal, 2, major))

    return lanewise(variant, compute, ["f32"] * 3, "f32")


def cube_face(variant: Variant, is_negative: Function = np.signbit) -> Operation:
    """CUBEFACE2, from x, y and z."""

    def compute(x: Array, y: Array, z: Array) -> Array:
        major = _major_axis(x, y, z)
        face = np.where(np.abs(y) == major, 2 + is_negative(y), is_negative(x))
        face = np.where(np.abs(z) == major, 4 + is_negative(z), face)
        word: Array = np.where(np.isnan(major), 4, face) << 29 | (major == np.inf) * (1 << 16)
        return word

    return lanewise(variant, compute, ["f32"] * 3, "u32")


@OPERATIONS.define("CUBE_SSEL")
def _cube_s(variant: Variant) -> Operation:
    def compute(z: Array, x: Array, word: Array) -> Array:
        face = word >> 29
        chosen = np.where(face < 2, z, x)
        return np.where((face == 0) | (face == 5), -chosen, chosen)

    return lanewise(variant, compute, ("f32", "f32", "u32"), "f32")


@OPERATIONS.define("CUBE_TSEL")
def _cube_t(variant: Variant) -> Operation:
    def compute(y: Array, z: Array, word: Array) -> Array:
        face = word >> 29
        return np.where(face == 2, z, np.where(face == 3, -z, -y))

    return lanewise(variant, compute, ("f32", "f32", "u32"), "f32")
