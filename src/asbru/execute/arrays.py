"""The array types that engines and the pipeline exchange; `engine` has the conventions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint32]
Floats = NDArray[np.float32]
Integers = NDArray[np.int32]
Addresses = NDArray[np.uint64]
Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Kind = Literal["f32", "s32", "u32"]
_Element = TypeVar("_Element", bound=np.generic)

DTYPES: Final[dict[Kind, str]] = {"f32": "<f4", "s32": "<i4", "u32": "<u4"}
EVERY: Final[Mask] = np.ones(1, np.bool_)
ZERO: Final[Words] = np.zeros(1, np.uint32)
FLOAT_ONE: Final = 0x3F800000
COMPARISONS: Final[dict[str, Callable[[Floats, Floats], Mask]]] = {
    "never": lambda left, right: np.zeros(np.broadcast(left, right).shape, np.bool_),
    "less": np.less,
    "equal": np.equal,
    "less_equal": np.less_equal,
    "greater": np.greater,
    "not_equal": np.not_equal,
    "greater_equal": np.greater_equal,
    "always": lambda left, right: np.ones(np.broadcast(left, right).shape, np.bool_),
}


def one(kind: Kind) -> int:
    """The bit pattern of 1 as a float or as an integer."""
    return FLOAT_ONE if kind == "f32" else 1


def merge(old: Words | None, new: Words, mask: Mask) -> Words:
    """`new` where `mask` is set; elsewhere `old`, or zero if there is none."""
    if mask.all():
        return new
    return np.where(mask, new, ZERO if old is None else old)


def collapsed(values: NDArray[_Element]) -> NDArray[_Element]:
    """One element if all are equal, so that what is computed from it is computed once."""
    return values[:1] if len(values) > 1 and (values == values[0]).all() else values


def float_words(*values: float) -> Words:
    return np.array(values, np.float32).view(np.uint32)


def widened_half(words: Words, half: int | None) -> Words:
    """The f16 in one half of each word, as an f32; with no `half`, the words themselves."""
    if half is None:
        return words
    halves = (words >> 16 * half).astype(np.uint16).view(np.float16)
    return halves.astype(np.float32).view(np.uint32)
