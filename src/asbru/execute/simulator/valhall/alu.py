"""The arithmetic that only Valhall has, or has with other operands than Bifrost."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

import numpy as np

from asbru.execute.simulator.alu import rounding
from asbru.execute.simulator.alu.catalogue import COMMON_OPERATIONS
from asbru.execute.simulator.alu.floats import split
from asbru.execute.simulator.alu.lanes import DTYPES, lane_input, lanewise, same_type
from asbru.execute.simulator.alu.selection import COMPARISONS, true_value
from asbru.execute.simulator.alu.special import cube_face
from asbru.execute.simulator.alu.variant import (
    Operation,
    Operations,
    UnknownBehaviourError,
    Variant,
)
from asbru.execute.simulator.valhall.site import changed
from asbru.execute.simulator.values import ZERO, Array, Half, Word, either, make_taint

OPERATIONS: Final = Operations(COMMON_OPERATIONS)


@lru_cache(maxsize=4096)
def operation_for(variant: Variant) -> Operation:
    builder = OPERATIONS.find(variant.name)
    if builder is None:
        raise UnknownBehaviourError(variant.name)
    return builder(variant)


def _common(variant: Variant, name: str = "", **modifiers: str) -> Operation:
    variant = changed(variant, name, **modifiers)
    builder = COMMON_OPERATIONS.find(variant.name)
    assert builder is not None, variant.name
    return builder(variant)


def _typed(variant: Variant, kind: str = "") -> str:
    """The end of its name, such as v2f16, for another kind of number if one is given."""
    return f"v{variant.lanes}" * (variant.lanes > 1) + f"{kind or variant.kind}{variant.bits}"


@OPERATIONS.define("FADD_IMM", "IADD_IMM")
def _add_immediate(variant: Variant) -> Operation:
    """The immediate comes as a second operand."""
    return _common(variant, variant.name.replace("_IMM", ""))


@OPERATIONS.define("FMA_RSCALE_N", "FMA_RSCALE_LEFT")
def _multiply_add_scale(variant: Variant) -> Operation:
    return _common(variant, "FMA_RSCALE.f32", special=variant.stem.rpartition("_")[2].lower())


@OPERATIONS.define("FMIN", "FMAX")
def _extreme(variant: Variant) -> Operation:
    return _common(variant, sem="nan_suppress")


@OPERATIONS.define("FREXPM", "FREXPE")
def _split(variant: Variant) -> Operation:
    if variant.has("sqrt"):
        variant.refuse("log")
    return _common(variant)


@OPERATIONS.define("FADD_LSCALE")
def _add_mantissa(variant: Variant) -> Operation:
    least = rounding.FORMATS[32].smallest_normal
    return same_type(
        variant, lambda a, b: a + np.where(np.abs(b) < least, b, split(b, "log")[0]), 2
    )


@OPERATIONS.define("FLUSH")
def _flush(variant: Variant) -> Operation:
    largest = np.float32(rounding.FORMATS[variant.bits].largest)

    def compute(x: Array) -> Array:
        x = rounding.flush(x, variant.bits) if variant.has("ftz") else x
        x = np.where(np.isinf(x), np.copysign(largest, x), x) if variant.has("flush_inf") else x
        if variant["nan_mode"] == "quiet_nan":  # A half's quiet bit widens to the same place.
            return np.where(np.isnan(x), (x.view(np.uint32) | 1 << 22).view(np.float32), x)
        return np.where(np.isnan(x), 0, x) if variant.has("nan_mode") else x

    return same_type(variant, compute, 1, rounded=True)


@OPERATIONS.define("CUBEFACE2_V9")
def _cube_face(variant: Variant) -> Operation:
    return cube_face(variant, lambda x: x < 0)


@OPERATIONS.define("FCMP_OR", "FCMP_AND", "ICMP_OR", "ICMP_AND")
def _compare_and_combine(variant: Variant) -> Operation:
    """Three shared operations, whose logic knows that `false and undefined` is false."""
    stem, _, logic = variant.stem.partition("_")
    compare = _common(variant, f"{stem}.{_typed(variant)}")
    plain = Variant(variant.name, {}, variant.mode)
    raw, result = _typed(variant, "u"), variant["result_type"]
    is_set = _common(plain, f"ICMP.{raw}", cmpf="ne", result_type=result)
    combine = _common(plain, f"LSHIFT_{logic}.{raw}")

    def operation(a: Word, b: Word, c: Word) -> Word:
        if c is ZERO and logic == "OR":
            return compare(a, b)
        return combine(compare(a, b), is_set(c, ZERO), ZERO)

    return operation


@OPERATIONS.define("ICMP_MULTI")
def _compare_word_of_many(variant: Variant) -> Operation:
    def compute(a: Array, b: Array, lower: Array) -> Array:
        order: Array = np.where(a == b, np.sign(lower), np.where(a < b, -1, 1))
        if variant["result_type"] == "u1":
            return order
        return np.where(COMPARISONS[variant["cmpf"]](order, 0), true_value(variant), 0)

    return lanewise(variant, compute, (variant.type, variant.type, "s32"), "u32")


@OPERATIONS.define("HADD")
def _halving_add(variant: Variant) -> Operation:
    return _common(variant, round="rtp" if variant.has("rhadd") else "rtn")


def _saturated(exact: Array, type_: str) -> Array:
    limits = np.iinfo(DTYPES[type_])
    return exact.clip(limits.min, limits.max)


@OPERATIONS.define("IMUL")
def _multiply(variant: Variant) -> Operation:
    if not variant.has("saturate"):
        return _common(variant)
    wide = np.int64 if variant.kind == "s" else np.uint64
    return same_type(variant, lambda a, b: _saturated(a.astype(wide) * b, variant.type), 2)


@OPERATIONS.define("IDP")
def _dot_product(variant: Variant) -> Operation:
    sign = "sext" if variant.kind == "s" else "zext"
    products = _common(variant, sign0=sign, sign1=sign)
    add = _common(variant, f"IADD.{variant.kind}32")
    return lambda a, b, c: add(products(a, b), c)


@OPERATIONS.define(*(f"{side}SHIFT_{logic}" for side in "LR" for logic in ("AND", "OR", "XOR")))
def _shift_and_combine(variant: Variant) -> Operation:
    """Bifrost has the count last."""
    if variant.has("signed") and variant.part(0, 0, variant.bits)[0] < variant.bits:
        raise UnknownBehaviourError("how an arithmetic shift extends a narrower operand")
    count = variant["swz1"]
    shift = _common(
        variant,
        f"{variant.stem}.{_typed(variant, 's' if variant.has('signed') else 'u')}",
        swz1="none",
        swz2=count + count[1:] * (len(count) == 3),
        not1=variant["not2"],
    )
    return lambda a, count, b: shift(a, b, count)


@OPERATIONS.define("MKVEC.v2i8")
def _gather_bytes(variant: Variant) -> Operation:
    first, second = (lane_input(variant, operand, 0, "u16") for operand in (0, 1))

    def operation(a: Word, b: Word, c: Word) -> Word:
        low = Half(first.read(a) | second.read(b) << 8)
        taint = make_taint(either(first.causes(a), second.causes(b)), c.half_causes(0))
        return Word(None, (low, c.halves()[0]), taint)

    return operation
