"""Integer arithmetic, shifts and logic."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.simulator.alu.lanes import DTYPES, Function, lane_input, lanewise, same_type
from asbru.execute.simulator.alu.variant import Operation, Operations, Variant
from asbru.execute.simulator.values import Array, Causes, Taint, Word, causes_of, make_taint

OPERATIONS: Final = Operations()

LOGIC: Final[dict[str, Function]] = {
    "AND": np.bitwise_and,
    "OR": np.bitwise_or,
    "XOR": np.bitwise_xor,
}
_REVERSED_BYTES: Final = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


@OPERATIONS.define("IADD", "ISUB")
def _add(variant: Variant) -> Operation:
    function: Function = np.add if variant.stem == "IADD" else np.subtract
    if not variant.has("saturate"):
        return same_type(variant, function, 2)
    limits = np.iinfo(DTYPES[variant.type])
    return same_type(
        variant, lambda a, b: function(a, b, dtype=np.int64).clip(limits.min, limits.max), 2
    )


@OPERATIONS.define("HADD")
def _halving_add(variant: Variant) -> Operation:
    if variant["round"] == "rtp":
        return same_type(variant, lambda a, b: (a | b) - ((a ^ b) >> 1), 2)
    return same_type(variant, lambda a, b: (a & b) + ((a ^ b) >> 1), 2)


@OPERATIONS.define("IABS")
def _absolute(variant: Variant) -> Operation:
    return same_type(variant, np.abs, 1)


@OPERATIONS.define("IMUL")
def _multiply(variant: Variant) -> Operation:
    type_ = "s32" if variant["extend"] == "sext" else variant.type
    return lanewise(variant, np.multiply, (type_, type_), type_)


@OPERATIONS.define("IDP")
def _dot_product(variant: Variant) -> Operation:
    types = ["s8" if variant[f"sign{operand}"] == "sext" else "u8" for operand in (0, 1)]
    lanes = [[lane_input(variant, at, lane, types[at]).read for at in (0, 1)] for lane in range(4)]

    def operation(a: Word, b: Word) -> Word:
        total = np.zeros(1, np.int32)
        for left, right in lanes:
            total = total + left(a).astype(np.int32) * right(b)
        return Word(total.view(np.uint32)).tainted(causes_of(a, b))

    return operation


@OPERATIONS.define("CLZ")
def _leading_zeros(variant: Variant) -> Operation:
    of_zero = -1 if variant.has("mask") else variant.bits
    return same_type(
        variant,
        lambda x: np.where(x == 0, of_zero, variant.bits - np.frexp(x.astype(np.float64))[1]),
        1,
    )


@OPERATIONS.define("POPCOUNT")
def _count_bits(variant: Variant) -> Operation:
    return same_type(variant, np.bitwise_count, 1)


@OPERATIONS.define("BITREV")
def _reverse_bits(variant: Variant) -> Operation:
    return same_type(
        variant, lambda x: _REVERSED_BYTES.take(x.byteswap().view(np.uint8)).view(np.uint32), 1
    )


def undefined_bits(word: Word) -> Word:
    """Ones in the halves of `word` that are undefined."""
    bits = np.zeros(1, np.uint32)
    for causes, ones in zip(word.taint or (), (0xFFFF, 0xFFFF_0000), strict=False):
        if causes is not None:
            bits = bits | (causes != 0) * np.uint32(ones)
    return Word(bits)


def taint_of_bits(bits: Array, causes: Causes) -> Taint | None:
    """Blame `causes` for the halves in which `bits` has a one."""
    if causes is None:
        return None
    low, high = (causes * (bits & ones != 0) for ones in (0xFFFF, 0xFFFF_0000))
    return make_taint(low if low.any() else None, high if high.any() else None)


def shifter(variant: Variant) -> Function:
    shift: Function = np.left_shift if variant.stem.startswith("L") else np.right_shift
    limit = variant.bits - 1

    def shifted(a: Array, count: Array) -> Array:
        if count.size > 1:
            return shift(a, (count & limit).astype(a.dtype))
        distance = count.item() & limit
        return shift(a, distance) if distance else a

    return shifted


@OPERATIONS.define(*(f"{side}SHIFT_{logic}" for side in "LR" for logic in LOGIC))
def _shift_and_combine(variant: Variant) -> Operation:
    logic = variant.stem.partition("_")[2]
    shifted, combine = shifter(variant), LOGIC[logic]
    invert_second, invert_result = variant.has("not1"), variant.has("not_result")
    types = (variant.type, variant.type, "u8")

    def compute(a: Array, b: Array, count: Array) -> Array:
        result = combine(shifted(a, count), ~b if invert_second else b)
        return ~result if invert_result else result

    whole = lanewise(variant, compute, types, variant.type)
    shift = lanewise(variant, lambda a, _, count: shifted(a, count), types, variant.type)

    def operation(a: Word, b: Word, count: Word) -> Word:
        result = whole(a, b, count)
        if result.taint is None or count.taint is not None:
            return result
        # Undefined bits that are shifted out or masked off do no harm.
        left, left_unknown = shift(a, b, count).bits(), shift(undefined_bits(a), b, count).bits()
        right, right_unknown = ~b.bits() if invert_second else b.bits(), undefined_bits(b).bits()
        unknown = left_unknown | right_unknown
        if logic == "AND":
            unknown = unknown & (left | left_unknown) & (right | right_unknown)
        elif logic == "OR":
            unknown = unknown & (~left | left_unknown) & (~right | right_unknown)
        result.taint = taint_of_bits(unknown, causes_of(a, b))
        return result

    return operation
