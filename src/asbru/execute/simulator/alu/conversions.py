"""Moves, swizzles and conversions between types."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.simulator.alu.lanes import (
    DTYPES,
    half_maker,
    lane_input,
    lanewise,
)
from asbru.execute.simulator.alu.rounding import TO_INTEGRAL
from asbru.execute.simulator.alu.variant import Operation, Operations, Variant, parse_type
from asbru.execute.simulator.values import Array, Word, make_taint

OPERATIONS: Final = Operations()


def _types(variant: Variant) -> tuple[int, str, str]:
    """The lanes, source type and result type in a name such as V2S16_TO_V2F16."""
    (lanes, source), (_, result) = map(parse_type, variant.name.split("_TO_"))
    return lanes, source, result


@OPERATIONS.define("MOV")
def move(_: Variant) -> Operation:
    return lambda word: word


@OPERATIONS.define("MKVEC.v2i16", "SWZ.v2i16")
def _gather_halves(variant: Variant) -> Operation:
    low = variant.part(0, 0, 16)[1]
    high = (variant.part(0, 1, 16) if variant.stem == "SWZ" else variant.part(1, 0, 16))[1]

    def operation(*words: Word) -> Word:
        a, b = words[0], words[-1]
        taint = make_taint(a.half_causes(low), b.half_causes(high))
        return Word(None, (a.halves()[low], b.halves()[high]), taint)

    return operation


@OPERATIONS.define("V2F32_TO_V2F16")
def _narrow(variant: Variant) -> Operation:
    first, second = (lane_input(variant, operand, 0, "f32").read for operand in (0, 1))
    make = half_maker(variant, "f16")
    alike = all(variant[f"{name}0"] == variant[f"{name}1"] for name in ("abs", "neg"))

    def operation(a: Word, b: Word) -> Word:
        low = make(first(a))
        high = low if a is b and alike else make(second(b))
        return Word(None, (low, high), make_taint(a.causes(), b.causes()))

    return operation


@OPERATIONS.define(
    "S8_TO_S32", "S16_TO_S32", "U8_TO_U32", "U16_TO_U32", "V2S8_TO_V2S16", "V2U8_TO_V2U16"
)
@OPERATIONS.define("F16_TO_F32")
def _widen(variant: Variant) -> Operation:
    lanes, source, result = _types(variant)
    return lanewise(variant, lambda x: x, [source], result, lanes=lanes)


@OPERATIONS.define(*(f"{sign}{bits}_TO_F32" for sign in "SU" for bits in (8, 16, 32)))
@OPERATIONS.define(*(f"V2{sign}{bits}_TO_V2F16" for sign in "SU" for bits in (8, 16)))
def _to_float(variant: Variant) -> Operation:
    lanes, source, result = _types(variant)
    exact = np.float64 if source[1:] == "32" else np.float32
    return lanewise(variant, lambda x: x.astype(exact), [source], result, lanes=lanes)


@OPERATIONS.define(
    "F32_TO_S32", "F32_TO_U32", "F16_TO_S32", "F16_TO_U32", "V2F16_TO_V2S16", "V2F16_TO_V2U16"
)
def _to_integer(variant: Variant) -> Operation:
    lanes, source, result = _types(variant)
    to_integral, dtype = TO_INTEGRAL[variant["round"]], DTYPES[result]
    least, most = float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)

    def compute(x: Array) -> Array:
        whole = to_integral(x).astype(np.float64).clip(least, most)
        whole[np.isnan(x)] = 0
        return whole.astype(dtype)

    return lanewise(variant, compute, [source], result, lanes=lanes)
