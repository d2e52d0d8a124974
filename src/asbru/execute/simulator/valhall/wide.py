"""Arithmetic on 64-bit integers, each of which is a pair of words."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

import numpy as np

from asbru.execute.simulator.alu.integers import LOGIC
from asbru.execute.simulator.alu.lanes import Function, lane_input
from asbru.execute.simulator.alu.variant import UnknownBehaviourError, Variant
from asbru.execute.simulator.messages.memory import address_words, global_address
from asbru.execute.simulator.messages.site import tainted
from asbru.execute.simulator.values import Array, Causes, Word, causes_of, either
from asbru.isa.valhall.instruction import Instruction

_Reader = Callable[..., tuple[Array, Causes]]
"""Takes the words of one source."""

_ARITHMETIC: Final[dict[str, Function]] = {
    "IADD": np.add,
    "ISUB": np.subtract,
    "IMULD": np.multiply,
}


def wide_operation(instruction: Instruction, variant: Variant) -> Callable[..., list[Word]]:
    """Takes the words of all sources, low before high, and gives those of the result."""
    function = _function(instruction, variant)
    readers = [_reader(variant, at, each.swizzle) for at, each in enumerate(instruction.sources)]
    sizes = [source.words for source in instruction.form.sources]

    def operation(*words: Word) -> list[Word]:
        values, causes, rest = [], None, list(words)
        for read, size in zip(readers, sizes, strict=True):
            value, unknown = read(*rest[:size])
            values.append(value)
            causes, rest = either(causes, unknown), rest[size:]
        return tainted(address_words(function(*values)), causes)

    return operation


def _reader(variant: Variant, operand: int, swizzle: str) -> _Reader:
    if not swizzle:
        return lambda low, high: (global_address(low, high), causes_of(low, high))
    part, word = lane_input(variant, operand, 0, f"{variant.kind}32"), int(swizzle == "w1")
    return lambda *pair: (
        part.read(pair[word]).astype(np.int64).view(np.uint64),
        part.causes(pair[word]),
    )


def _function(instruction: Instruction, variant: Variant) -> Function:
    swizzles = [source.swizzle for source in instruction.sources]
    if variant.stem == "SHADDX":
        return lambda a, b: a + (b << instruction.immediates["shift"])
    if variant.stem == "IMULD" and ("" in swizzles or variant.has("saturate")):
        raise UnknownBehaviourError("IMULD that saturates, or has a source wider than 32 bits")
    if variant.stem in _ARITHMETIC:
        return _ARITHMETIC[variant.stem]
    if variant.has("signed") and swizzles[0]:
        raise UnknownBehaviourError("how an arithmetic shift extends a narrower operand")
    side, _, logic = variant.stem.partition("SHIFT_")
    shift: Function = np.left_shift if side == "L" else np.right_shift
    dtype = np.int64 if variant.has("signed") else np.uint64

    def shift_and_combine(a: Array, count: Array, b: Array) -> Array:
        shifted = shift(a.view(dtype), (count & 63).astype(dtype)).view(np.uint64)
        result = LOGIC[logic](shifted, ~b if variant.has("not2") else b)
        return ~result if variant.has("not_result") else result

    return shift_and_combine
