"""How the interpreter holds a value: bit patterns, in one array for each component.

An array has an element for each thread, or one for all. It is unsigned, or boolean for one bit,
and is never changed in place.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from asbru.execute.arrays import Floats, Integers, Mask, Words, collapsed

Lanes = NDArray[Any]
Vector = list[Lanes]

UNSIGNED: Final[dict[int, np.dtype[Any]]] = {
    1: np.dtype(np.bool_),
    **{bits: np.dtype(f"u{bits // 8}") for bits in (8, 16, 32, 64)},
}
SIGNED: Final[dict[int, np.dtype[Any]]] = {b: np.dtype(f"i{b // 8}") for b in (8, 16, 32, 64)}
FLOATING: Final[dict[int, np.dtype[Any]]] = {b: np.dtype(f"f{b // 8}") for b in (16, 32, 64)}


def constant(pattern: int, bits: int = 32) -> Lanes:
    return np.array([pattern], UNSIGNED[bits])


def width(lanes: Lanes) -> int:
    return 1 if lanes.dtype.kind == "b" else lanes.itemsize * 8


def floats(lanes: Lanes) -> Lanes:
    return lanes.view(FLOATING[lanes.itemsize * 8])


def signed(lanes: Lanes) -> Lanes:
    """The values as signed integers. A set boolean is -1."""
    if lanes.dtype.kind == "b":
        return -lanes.astype(np.int8)
    return lanes.view(SIGNED[lanes.itemsize * 8])


def patterns(numbers: Lanes) -> Lanes:
    return numbers if numbers.dtype.kind == "b" else numbers.view(UNSIGNED[numbers.itemsize * 8])


def singles(lanes: Lanes) -> Floats:
    return floats(lanes).astype(np.float32, copy=False)


def integers(lanes: Lanes) -> Integers:
    return signed(lanes).astype(np.int32, copy=False)


def to_words(vector: Vector, type_name: str) -> list[Words]:
    """Widen or narrow numbers of a type such as `float16` to 32 bits."""
    if type_name.startswith("float"):
        return [singles(lanes).view(np.uint32) for lanes in vector]
    if type_name.startswith("int"):
        return [integers(lanes).view(np.uint32) for lanes in vector]
    return [lanes.astype(np.uint32, copy=False) for lanes in vector]


def from_words(words: Sequence[Words], type_name: str, bits: int) -> Vector:
    if type_name.startswith("float"):
        return [patterns(floats(word).astype(FLOATING[bits], copy=False)) for word in words]
    return [word.astype(UNSIGNED[bits], copy=False) for word in words]


def select(mask: Mask, chosen: Lanes, other: Lanes) -> Lanes:
    if len(mask) == 1:
        return chosen if mask[0] else other
    return chosen if chosen is other else np.where(mask, chosen, other)


def distinct(values: Lanes, mask: Mask) -> Iterator[tuple[int, Mask]]:
    """Each value that occurs under `mask`, with the threads that have it."""
    values = collapsed(values)
    if len(values) == 1:
        yield int(values[0]), mask
        return
    for value in np.unique(values[mask] if len(mask) > 1 else values).tolist():
        yield value, mask & (values == value)


def by_value(values: Lanes, mask: Mask, compute: Callable[[int, Mask], Vector]) -> Vector:
    """Run `compute` once for each distinct value, and give every thread its own result."""
    result: Vector = []
    for value, threads in distinct(values, mask):
        part = compute(value, threads)
        result = [select(threads, *pair) for pair in zip(part, result or part, strict=True)]
    return result
