"""Float arithmetic that IEEE 754 defines exactly."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.simulator.alu import rounding
from asbru.execute.simulator.alu.lanes import Function, lanewise, same_type
from asbru.execute.simulator.alu.variant import Operation, Operations, Variant
from asbru.execute.simulator.values import Array

OPERATIONS: Final = Operations()

# Far enough to take any float32 product out of range, but not out of float64's.
_SCALE_LIMIT: Final = 600


def scaled(x: Array, exponent: Array) -> Array:
    limited = np.minimum(np.maximum(exponent, -_SCALE_LIMIT), _SCALE_LIMIT)
    result: Array = np.ldexp(x.astype(np.float64, copy=False), limited)
    return result


@OPERATIONS.define("FADD")
def _add(variant: Variant) -> Operation:
    mode = variant["round"]
    # Two roundings to nearest are as good as one when the first has over twice the precision.
    return same_type(
        variant, np.add if mode == "none" else lambda a, b: rounding.odd_sum(a, b, mode), 2
    )


@OPERATIONS.define("FMA")
def _multiply_add(variant: Variant) -> Operation:
    mode = variant["round"]
    if mode == "none":
        return same_type(
            variant, rounding.fused_single if variant.bits == 32 else rounding.fused_half, 3
        )
    return same_type(
        variant, lambda a, b, c: rounding.odd_sum(rounding.exact_product(a, b), c, mode), 3
    )


@OPERATIONS.define("FMA_RSCALE")
def _multiply_add_scale(variant: Variant) -> Operation:
    special = variant["special"]

    def compute(a: Array, b: Array, c: Array, exponent: Array) -> Array:
        total = rounding.exact_product(a, b)
        if special in ("n", "left"):
            zero = a if special == "left" else np.copysign(0, a) * np.copysign(0, b)
            total = np.where((a == 0) | (b == 0), zero, total)
        if not rounding.is_negative_zero(c):
            total = rounding.odd_sum(total, c)
        return scaled(total, exponent)

    scale = "s16" if special == "scale16" else f"s{variant.bits}"
    return lanewise(variant, compute, [variant.type] * 3 + [scale], variant.type)


@OPERATIONS.define("LDEXP")
def _load_exponent(variant: Variant) -> Operation:
    variant.refuse("round", "inf", "inf0")
    return lanewise(variant, scaled, (variant.type, f"s{variant.bits}"), variant.type)


@OPERATIONS.define("FMIN", "FMAX")
def _extreme(variant: Variant) -> Operation:
    least = variant.stem == "FMIN"
    beats: Function = np.less if least else np.greater
    pick: Function = np.minimum if least else np.maximum
    merge_signs: Function = np.bitwise_or if least else np.bitwise_and
    suppress = variant["sem"] == "nan_suppress"

    def ordered(a: Array, b: Array) -> Array:
        result = pick(a, b)
        if (np.abs(result) > 0).all():
            return result
        signed = merge_signs(a.view(np.uint32), b.view(np.uint32)).view(np.float32)
        result = np.where(a == b, signed, result)
        if suppress and np.isnan(result).any():
            return np.where(np.isnan(a), b, np.where(np.isnan(b), a, result))
        return result

    def as_in_c(a: Array, b: Array) -> Array:
        return np.where(beats(a, b), a, b)

    like_c: dict[str, Function] = {"c": as_in_c, "inverse_c": lambda a, b: as_in_c(b, a)}
    return same_type(variant, like_c.get(variant["sem"], ordered), 2, rounded=True)


@OPERATIONS.define("FROUND")
def _round(variant: Variant) -> Operation:
    return same_type(variant, rounding.TO_INTEGRAL[variant["round"]], 1, rounded=True)


def split(x: Array, mode: str = "plain") -> tuple[Array, Array]:
    """The mantissa and exponent of FREXPM and FREXPE; `mode` is plain, sqrt or log."""
    mantissa, exponent = np.frexp(x)
    if mode == "sqrt":
        odd = exponent & 1
        mantissa, exponent = np.ldexp(mantissa, -odd), (exponent + odd) >> 1
    elif mode == "log":
        small = (np.abs(mantissa) < 0.75).astype(np.int32)
        mantissa, exponent = np.ldexp(mantissa, small), exponent - small
    return mantissa, exponent * (np.isfinite(x) & (x != 0))


@OPERATIONS.define("FREXPM", "FREXPE")
def _split(variant: Variant) -> Operation:
    mode = "sqrt" if variant.has("sqrt") else "log" if variant.has("log") else "plain"
    if variant.stem == "FREXPM":
        return same_type(variant, lambda x: split(x, mode)[0], 1, rounded=True)
    sign = -1 if variant.has("neg0") else 1
    return lanewise(variant, lambda x: sign * split(x, mode)[1], [variant.type], f"s{variant.bits}")
