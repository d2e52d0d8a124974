"""The arithmetic that only Bifrost has."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

import numpy as np

from asbru.execute.simulator.alu import rounding
from asbru.execute.simulator.alu.catalogue import COMMON_OPERATIONS
from asbru.execute.simulator.alu.conversions import move
from asbru.execute.simulator.alu.floats import scaled, split
from asbru.execute.simulator.alu.integers import LOGIC, shifter, taint_of_bits, undefined_bits
from asbru.execute.simulator.alu.lanes import (
    Function,
    lane_input,
    lanes_taint,
    lanewise,
    pack_bytes,
    same_type,
)
from asbru.execute.simulator.alu.special import cube_face
from asbru.execute.simulator.alu.variant import (
    Builder,
    FloatMode,
    Operation,
    Operations,
    UnknownBehaviourError,
    Variant,
)
from asbru.execute.simulator.values import Array, Word
from asbru.isa.bifrost.program import Instruction

OPERATIONS: Final = Operations(COMMON_OPERATIONS, DTSEL_IMM=move)

# The global addresses of shared and thread-local memory. Each starts just
# below a carry, so that code which forgets the high word goes wrong.
SEGMENT_BASES: Final = {"wls": 0xFFF0_FFFF_FFF8, "tl": 0xFFF4_FFFF_FFF8}


def _moved(variant: Variant, address: Array) -> Array:
    base = np.uint64(SEGMENT_BASES[variant["seg"]])
    moved: Array = address + base if variant.name == "SEG_ADD" else address - base
    return np.where(address == 0, address, moved) if variant.has("preserve_null") else moved


@OPERATIONS.define("SEG_ADD", "SEG_SUB")
def _low_word(variant: Variant) -> Operation:
    return lanewise(variant, lambda low: _moved(variant, low.astype(np.uint64)), ["u32"], "u32")


def _segment_high_word(variant: Variant) -> Operation:
    """The ADD half of SEG_ADD or SEG_SUB. It takes the operand of the FMA half, then its own."""
    return lanewise(
        variant,
        lambda low, high: _moved(variant, high.astype(np.uint64) << 32 | low) >> 32,
        ("u32", "u32"),
        "u32",
    )


@OPERATIONS.define("SWZ.v4i8")
def _swizzle_bytes(variant: Variant) -> Operation:
    return same_type(variant, lambda x: x, 1)


@OPERATIONS.define("MKVEC.v4i8")
def _gather_bytes(variant: Variant) -> Operation:
    inputs = [lane_input(variant, operand, 0, "u8") for operand in range(4)]

    def operation(*words: Word) -> Word:
        pairs = list(zip(inputs, words, strict=True))
        result = pack_bytes([source.read(word) for source, word in pairs])
        result.taint = lanes_taint([source.causes(word) for source, word in pairs])
        return result

    return operation


@OPERATIONS.define("FADD_RSCALE")
def _add_scale(variant: Variant) -> Operation:
    variant.refuse("special")
    mode = variant["round"]
    return lanewise(
        variant,
        lambda a, b, c: scaled(rounding.odd_sum(a, b, mode), c),
        ("f32", "f32", "s32"),
        "f32",
    )


@OPERATIONS.define("LOGB", "ILOGB")
def _exponent(variant: Variant) -> Operation:
    if variant.stem == "ILOGB":
        return lanewise(variant, lambda x: split(x)[1] - 1, [variant.type], f"s{variant.bits}")
    return same_type(variant, lambda x: (split(x)[1] - 1).astype(np.float32), 1)


@OPERATIONS.define("QUIET")
def _quiet(variant: Variant) -> Operation:
    magnitude = (1 << variant.bits - 1) - 1
    quiet = 1 << rounding.FORMATS[variant.bits].precision - 2
    infinity = magnitude & -2 * quiet
    raw = f"u{variant.bits}"
    return lanewise(variant, lambda x: np.where(x & magnitude > infinity, x | quiet, x), [raw], raw)


@OPERATIONS.define("IADDC")
def _add_with_carry(variant: Variant) -> Operation:
    return same_type(variant, lambda a, b, carry: a + (b + (carry & 1)), 3)


@OPERATIONS.define("ISUBB")
def _subtract_with_borrow(variant: Variant) -> Operation:
    return same_type(variant, lambda a, b, borrow: a - (b + (borrow & 1)), 3)


def _shifted_addend(variant: Variant, b: Array) -> Array:
    return (b.astype(np.int64) << int(variant["shift"])).view(np.uint64)


@OPERATIONS.define("SHADDXL")
def _shift_add_low(variant: Variant) -> Operation:
    sources = ("u32", f"{variant.kind}32")
    return lanewise(variant, lambda a, b: a + _shifted_addend(variant, b), sources, "u32")


def _shift_add_high(variant: Variant) -> Operation:
    """SHADDXH. It takes the variant and the two operands of its tuple's SHADDXL, then its own."""

    def compute(a: Array, b: Array, a_high: Array, b_high: Array | None = None) -> Array:
        high: Array = a_high + ((a + _shifted_addend(variant, b)) >> 32)
        return high if b_high is None else high + (b_high << int(variant["shift"]))

    sources = ["u32", f"{variant.kind}32", "u32"] + ["u32"] * (variant.bits == 64)
    return lanewise(variant, compute, sources, "u32")


@OPERATIONS.define("ARSHIFT")
def _shift_signed(variant: Variant) -> Operation:
    shifted, signed = shifter(variant), f"s{variant.bits}"
    shift = lanewise(variant, lambda a, _, count: shifted(a, count), (signed, signed, "u8"), signed)

    def operation(a: Word, b: Word, count: Word) -> Word:
        result = shift(a, b, count)
        if result.taint is not None and count.taint is None:
            result.taint = taint_of_bits(shift(undefined_bits(a), b, count).bits(), a.causes())
        return result

    return operation


@OPERATIONS.define("ATOM_POST.i32")
def _finish_atomic(variant: Variant) -> Operation:
    option = variant["atom_opc"]
    functions: dict[str, Function] = {"add": np.add, "min": np.minimum, "max": np.maximum}
    function = functions.get(option[-3:]) or LOGIC[option[1:].upper()]
    type_ = "s32" if option in ("asmin", "asmax") else "u32"
    return lanewise(variant, function, (type_, type_), type_)


@OPERATIONS.define("FLOG_TABLE")
def _logarithm_table(variant: Variant) -> Operation:
    variant.refuse("precision")
    variant.refuse("divzero")
    logarithm: Function = np.log2 if variant["mode"] == "base2" else np.log

    def compute(x: Array) -> Array:
        ordinary = np.isfinite(x) & (x != 0)
        fraction, exponent = np.frexp(1 / split(x, "log")[0].astype(np.float64))
        reduction = np.ldexp(np.rint(fraction * 32) / 32, exponent)
        if variant["mode"] == "red":
            return np.where(ordinary, reduction, 1)
        return np.where(ordinary, 0 - logarithm(reduction), logarithm(x))

    return same_type(variant, compute, 1)


SECOND_HALVES: Final[dict[str, tuple[str, Builder]]] = {
    "+CUBEFACE2": ("CUBEFACE1", cube_face),
    "+SHADDXH.i32": ("SHADDXL", _shift_add_high),
    "+SEG_ADD": ("SEG_ADD", _segment_high_word),
    "+SEG_SUB": ("SEG_SUB", _segment_high_word),
}
"""ADD instructions that continue their tuple's FMA instruction, and are built from its variant."""


def variant_of(instruction: Instruction, mode: FloatMode) -> Variant:
    modifiers = {name: instruction.modifier(name) for name in instruction.spec.modifiers}
    modifiers.update((name, str(value)) for name, value in instruction.immediates.items())
    return Variant(instruction.spec.name, modifiers, mode)


def operation_for(instruction: Instruction, mode: FloatMode) -> Operation:
    return _operation(variant_of(instruction, mode), instruction.spec.key)


@lru_cache(maxsize=4096)
def _operation(variant: Variant, key: str) -> Operation:
    builder = OPERATIONS.find(variant.name)
    if builder is None:
        raise UnknownBehaviourError(key)
    return builder(variant)
