"""Comparisons, and the instructions that choose by them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

import numpy as np

from asbru.execute.simulator.alu.integers import taint_of_bits, undefined_bits
from asbru.execute.simulator.alu.lanes import (
    DTYPES,
    Function,
    input_causes,
    lane_input,
    lanes_taint,
    lanewise,
    pack_bytes,
)
from asbru.execute.simulator.alu.variant import Operation, Operations, Variant
from asbru.execute.simulator.values import (
    Array,
    Causes,
    Mask,
    Word,
    causes_of,
    choose_causes,
    either,
)

OPERATIONS: Final = Operations()

Test = Callable[..., tuple[Mask, Causes]]
"""Takes words; gives the threads in which a condition holds, and where that is undefined."""


def _total_order(x: Array) -> Array:
    bits = x.view(np.int32)
    key: Array = bits ^ (bits >> 31 & 0x7FFF_FFFF)
    return key


COMPARISONS: Final[dict[str, Function]] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gtlt": lambda a, b: (a < b) | (a > b),
    "total": lambda a, b: _total_order(a) <= _total_order(b),
}
_FLOAT_ONE: Final = {16: 0x3C00, 32: 0x3F80_0000}


def true_value(variant: Variant) -> np.unsignedinteger:
    truths = {"i1": 1, "m1": (1 << variant.bits) - 1, "f1": _FLOAT_ONE.get(variant.bits, 0)}
    true: np.unsignedinteger = DTYPES[f"u{variant.bits}"].type(truths[variant["result_type"]])
    return true


@OPERATIONS.define("FCMP", "ICMP")
def _compare(variant: Variant) -> Operation:
    holds, raw, true = COMPARISONS[variant["cmpf"]], f"u{variant.bits}", true_value(variant)
    return lanewise(variant, lambda a, b: holds(a, b) * true, [variant.type] * 2, raw)


def comparison(variant: Variant, lane: int = 0) -> Test:
    """Operand 0 `cmpf` operand 1, as CSEL, DISCARD and the branches test it."""
    holds = COMPARISONS[variant["cmpf"]]
    inputs = left, right = [lane_input(variant, operand, lane, variant.type) for operand in (0, 1)]
    return lambda *words: (
        holds(left.read(words[0]), right.read(words[1])),
        input_causes(inputs, words),
    )


def _selection(variant: Variant, tests: Sequence[Test], if_true: int, if_false: int) -> Operation:
    """Each lane takes the bits of one of two operands, and is undefined only if that one is."""
    choices = [
        [lane_input(variant, operand, lane, f"u{variant.bits}") for operand in (if_true, if_false)]
        for lane in range(variant.lanes)
    ]

    def whole(*words: Word) -> Word:
        condition, causes = tests[0](*words)
        return words[if_true].where(condition, words[if_false]).tainted(causes)

    def by_lanes(*words: Word) -> Word:
        a, b = words[if_true], words[if_false]
        conditions, causes = [], []
        for test, (first, second) in zip(tests, choices, strict=True):
            condition, unknown = test(*words)
            conditions.append((condition, first, second))
            causes.append(
                either(unknown, choose_causes(condition, first.causes(a), second.causes(b)))
            )
        if variant.lanes == 2:
            low, high = (a.halves()[x.part].where(c, b.halves()[y.part]) for c, x, y in conditions)
            result = Word(None, (low, high))
        else:
            result = pack_bytes([np.where(c, x.read(a), y.read(b)) for c, x, y in conditions])
        result.taint = lanes_taint(causes)
        return result

    return whole if variant.lanes == 1 else by_lanes


@OPERATIONS.define("CSEL")
def _compare_and_select(variant: Variant) -> Operation:
    return _selection(variant, [comparison(variant, lane) for lane in range(variant.lanes)], 2, 3)


def _multiplexer_test(variant: Variant, lane: int) -> Test:
    sign = 1 << variant.bits - 1
    tests: dict[str, Function] = {
        "int_zero": lambda x: x == 0,
        "fp_zero": lambda x: x & sign - 1 == 0,
        "neg": lambda x: x >= sign,
    }
    holds, source = tests[variant["mux"]], lane_input(variant, 2, lane, variant.type)
    return lambda *words: (holds(source.read(words[2])), source.causes(words[2]))


@OPERATIONS.define("MUX")
def _multiplex(variant: Variant) -> Operation:
    if variant["mux"] != "bit":
        return _selection(
            variant, [_multiplexer_test(variant, lane) for lane in range(variant.lanes)], 0, 1
        )
    blend = lanewise(variant, lambda a, b, c: a & c | b & ~c, [variant.type] * 3, variant.type)

    def operation(a: Word, b: Word, c: Word) -> Word:
        result = blend(a, b, c)
        if result.taint is not None and c.taint is None:
            unknown = blend(undefined_bits(a), undefined_bits(b), c)
            result.taint = taint_of_bits(unknown.bits(), causes_of(a, b))
        return result

    return operation
