"""Rounding once to binary32 or binary16, in every mode.

Results of either width are float32 arrays. Where float64 cannot hold a sum, it is rounded to odd:
that keeps enough to make any later, narrower rounding come out as if done on the exact value.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NamedTuple

import numpy as np

from asbru.execute.simulator.values import Array


class Format(NamedTuple):
    precision: int
    smallest_normal: float
    largest: float


FORMATS: Final = {
    16: Format(11, 2.0**-14, 65504.0),
    32: Format(24, 2.0**-126, float(np.finfo(np.float32).max)),
}
# Below this many threads, two slow conversions beat eight quick passes.
_FEW: Final = 1024


def _ties_away(x: Array) -> Array:
    whole: Array = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _to_odd(x: Array) -> Array:
    whole: Array = np.trunc(x)
    return np.where((whole != x) & (whole % 2 == 0), whole + np.sign(x), whole)


TO_INTEGRAL: Final[dict[str, Callable[[Array], Array]]] = {
    "none": np.rint,
    "rtp": np.ceil,
    "rtn": np.floor,
    "rtz": np.trunc,
    "rtna": _ties_away,
    "rto": _to_odd,
}


def nearest_half(x: Array) -> Array:
    """Round float32 or float64 to the nearest binary16 value."""
    if x.size < _FEW:
        return x.astype(np.float16).astype(np.float32)
    # Adding a number whose last place is that of the result makes the processor round for us.
    spare = np.finfo(x.dtype).nmant - 10
    integer = np.dtype(f"u{x.itemsize}")
    power = (x.view(integer) & np.array(np.inf, x.dtype).view(integer)).view(x.dtype)
    power.clip(2.0**-14, 2.0**16, out=power)
    power *= 1.5 * 2.0**spare
    rounded = x + power
    rounded -= power
    result: Array = np.copysign(rounded, x, out=rounded).astype(np.float32, copy=False)
    result *= 2.0**112  # Exactly those too large for binary16 overflow.
    result *= 2.0**-112
    return result


def nearest_single(x: Array) -> Array:
    return x.astype(np.float32, copy=False)


def rounder(bits: int, mode: str) -> Callable[[Array], Array]:
    """The function that rounds to a float of `bits` bits as the `round` modifier says."""
    if mode == "none":
        return nearest_single if bits == 32 else nearest_half
    precision, smallest_normal, largest = FORMATS[bits]
    to_integral = TO_INTEGRAL[mode]
    above = np.inf if mode in ("rtp", "rtna") else largest
    below = -np.inf if mode in ("rtn", "rtna") else -largest

    def directed(x: Array) -> Array:
        x = x.astype(np.float64, copy=False)
        last_place = np.frexp(np.maximum(np.abs(x), smallest_normal))[1] - precision
        rounded = np.ldexp(to_integral(np.ldexp(x, -last_place)), last_place)
        rounded = np.where(rounded > largest, above, np.where(rounded < -largest, below, rounded))
        return np.where(np.isfinite(x), rounded, x).astype(np.float32)

    return directed


def odd_sum(a: Array, b: Array, mode: str = "none") -> Array:
    """a + b in float64, rounded to odd. `mode` settles the sign of an exact zero."""
    a, b = a.astype(np.float64, copy=False), b.astype(np.float64, copy=False)
    total: Array = -(-a - b) if mode == "rtn" else a + b
    from_b = total - a
    error = (a - (total - from_b)) + (b - from_b)
    inexact = np.abs(error) > 0
    if not inexact.any():
        return total
    overshot = inexact & (np.signbit(error) != np.signbit(total))
    odd: Array = (total.view(np.int64) - overshot) | inexact
    return odd.view(np.float64)


def exact_product(a: Array, b: Array) -> Array:
    product: Array = np.multiply(a, b, dtype=np.float64)
    return product


def is_negative_zero(x: Array) -> bool:
    return x.size == 1 and x.view(np.uint32).item() == 0x8000_0000


def fused_single(a: Array, b: Array, c: Array) -> Array:
    """a * b + c rounded once to the nearest binary32 value."""
    result: Array
    if is_negative_zero(c):
        result = a * b
        return result
    product = exact_product(a, b)
    total = product + c
    result = total.astype(np.float32)
    # Rounding twice goes wrong only if the first lands on a tie of the second. The 29 bits that
    # are dropped show that, except in denormals, which drop more.
    ties = total.view(np.uint64).astype(np.uint32) << 3 == 0x8000_0000
    denormals = (result.view(np.uint32) << 1) - 1 < 1 << 24
    at = (ties | denormals).nonzero()[0]
    if at.size:
        result[at] = odd_sum(product.take(at, mode="clip"), c.take(at, mode="clip"))
    return result


def fused_half(a: Array, b: Array, c: Array) -> Array:
    """A value whose nearest binary16 is that of a * b + c, for binary16 operands."""
    product: Array = a * b
    return product if is_negative_zero(c) else np.add(product, c, dtype=np.float64)


def flush(x: Array, bits: int) -> Array:
    """Turn denormals into zeros of the same sign."""
    return np.where(np.abs(x) < FORMATS[bits].smallest_normal, x * 0, x)
