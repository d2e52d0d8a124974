"""A model that takes, at random, the liberties that GLSL gives an implementation.

What an output does under several such runs shows how far a correct compiler could move it.
"""

from __future__ import annotations

from functools import cache
from random import Random
from typing import Final

import numpy as np

from asbru.execute.arrays import Addresses, Bytes, Floats, Mask
from asbru.execute.interpreter.alu import ArrayDomain, evaluate
from asbru.execute.interpreter.ideal import SINES, Ideal
from asbru.execute.interpreter.model import Model, carries_mediump
from asbru.execute.interpreter.values import (
    FLOATING,
    UNSIGNED,
    Lanes,
    Vector,
    floats,
    patterns,
    select,
    signed,
    width,
)
from asbru.nir.alu import AluOp
from asbru.nir.ir import Instr
from asbru.nir.opcodes import alu_op

_SINGLE_ERROR: Final = 2.0**-22
_HALF_ERROR: Final = 2.0**-10
_SINE_ERROR: Final = 2.0**-14
_POOL_SIZE: Final = 1 << 16
_LAST_BITS: Final = {2: np.array(0xF, "u2"), 4: np.array(0xFF, "u4"), 8: np.array(0xFF, "u8")}
_NO_ERROR: Final = np.zeros(1, np.float16)
_ROUNDED: Final = ("fadd", "fsub", "fmul", "ffma", "i2f", "u2f")
_APPROXIMATE: Final = ("fdiv", "fsqrt", "fexp2", "flog2", "fpow", *SINES)
_STRANGE_FLOATS: Final = (0.0, 1.0, -1.0, 0.3, -0.6, 2.7, 100.0, -1000.0, 60000.0, np.inf, np.nan)


class Noise(Model):
    """Run number `serial`. Run 0 is plain 16-bit hardware; others jitter, or mix widths.

    `strength` scales the jitter. At 1 it is about twice the error of correct rounding. With
    `ideal` it takes only the liberties that remain on that GPU.
    """

    def __init__(self, serial: int, strength: float = 1.0, ideal: Ideal | None = None) -> None:
        self.ideal = ideal
        self._random = Random(serial)
        self._strength = strength
        self._pool = _scaled_pool(strength)
        self._mixes_widths = serial % 5 == 4
        self._jitters_halves = serial > 0 and not self._mixes_widths
        self._keeps_wide = serial % 3 == 2
        self._keeps_nan = serial % 4 == 3
        self._marks_undefined = serial % 8 == 3  # As a NaN, which all that follows from it keeps.
        self._keeps_infinity = serial % 4 == 1  # So that it lives to meet a zero, and gives a NaN.
        self._domain = _NoisyDomain(self)
        self._first_writers: dict[int, int] = {}
        self.reverses_threads = serial % 2 == 1

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        if self.ideal:
            sources = self.ideal.operands(instr, sources)
        op = instr.op
        assert isinstance(op, AluOp)
        count = instr.components
        if count == 1 or op.horizontal or not (length := _common_length(sources)):
            return self._erring(instr, op, sources)
        # NumPy's cost is in its calls, so the components go through end to end.
        joined = [[_end_to_end(source, length)] for source in sources]
        return list(self._erring(instr, op, joined)[0].reshape(count, length))

    def _erring(self, instr: Instr, op: AluOp, sources: list[Vector]) -> Vector:
        for number, kind in enumerate(op.inputs):
            if kind.base == "float" and (instr.mediump or carries_mediump(instr.srcs[number])):
                sources[number] = self.narrowed(sources[number])
        self._domain.mediump = instr.mediump
        result = evaluate(op, sources, self._domain)
        if op.name in ("umod", "imod", "irem"):
            # GLSL leaves the remainder of negative numbers undefined too.
            pairs = zip(result, *sources, strict=True)
            if op.name == "umod":
                return [self._garbled(r, b == 0) for r, _, b in pairs]
            return [self._garbled(r, (signed(a) < 0) | (signed(b) <= 0)) for r, a, b in pairs]
        return result

    def rounded(self, value: Vector, mediump: bool) -> Vector:
        value = [self.jittered(lanes, _long(lanes)) for lanes in value]
        return self.narrowed(value) if mediump else value

    def narrowed(self, value: Vector) -> Vector:
        return [self.halved(lanes) for lanes in value]

    def coordinate(self, value: Floats, step: float) -> Floats:
        return value if self.ideal else value + self._draw(len(value)) * np.float32(step)

    def undefined(self, bits: int) -> Lanes:
        if bits >= 16 and self._marks_undefined:
            return patterns(np.array([np.nan], FLOATING[bits]))
        if bits >= 16 and self._random.random() < 0.7:
            number = (
                self._random.random() if self.chance() else self._random.choice(_STRANGE_FLOATS)
            )
            return patterns(np.array([number], FLOATING[bits]))
        kept = min(self._random.choice((2, 4, bits)), bits)
        return np.array([self._random.getrandbits(kept)], UNSIGNED[bits])

    def spoiled(self, value: Vector, lanes: Mask) -> Vector:
        return [self._garbled(component, lanes) for component in value]

    def fetched(self, texels: Vector, outside: Mask) -> Vector:
        return texels if self.ideal else self.spoiled(texels, outside)

    def lasting(self, addresses: Addresses, mask: Mask) -> Mask:
        """In half of the runs, a race goes to the thread that stored first."""
        if not self.reverses_threads:
            return mask
        places, lasting = np.broadcast_arrays(addresses, mask)
        lasting = lasting.copy()
        for thread in np.flatnonzero(lasting)[::-1].tolist():
            lasting[thread] = self._first_writers.setdefault(places.item(thread), thread) == thread
        return lasting

    def barrier(self) -> None:
        self._first_writers.clear()

    def fresh_memory(self, size: int) -> Bytes:
        return np.resize(self.undefined(32).view(np.uint8), size)

    def jittered(self, lanes: Lanes, scale: Lanes) -> Lanes:
        """Add a rounding error in proportion to `scale`."""
        number = floats(lanes)
        unit = _HALF_ERROR if number.itemsize == 2 else _SINGLE_ERROR
        moved = number + scale * self._draw(max(len(number), len(scale))) * unit
        return self._finite(moved.astype(number.dtype, copy=False))

    def halved(self, lanes: Lanes) -> Lanes:
        """A 32-bit float rounded to 16 bits. A compiler may keep all 32, so some runs do."""
        if self.ideal or lanes.itemsize != 4 or (self._mixes_widths and self.chance()):
            return lanes
        number = floats(lanes)
        half = number.astype(np.float16)
        # A stronger run also moves what is only just exact: reordering could make it inexact.
        inexact = (half != number) if self._strength <= 1 else lanes & 0x1FFFF != 0
        if not np.count_nonzero(inexact) and self._strength <= 1:
            return self._finite(number)
        if self._jitters_halves:
            step = np.maximum(abs(number) * np.float32(_HALF_ERROR), np.float32(2.0**-24))
            moved = number + step * inexact * self._draw(len(number))
            half = moved if self._keeps_wide else moved.astype(np.float16)
        return self._finite(half.astype(np.float32))

    def chance(self) -> bool:
        return self._random.random() < 0.5

    def _draw(self, count: int) -> Floats:
        if count > _POOL_SIZE // 2:
            return np.resize(self._draw(_POOL_SIZE // 2), count)
        start = self._random.getrandbits(15)
        return self._pool[start : start + count]

    def _garbled(self, lanes: Lanes, where: Mask) -> Lanes:
        return select(where, self.undefined(width(lanes)), lanes) if where.any() else lanes

    def _finite(self, number: Lanes) -> Lanes:
        """GLSL does not promise infinities or NaNs, so what is computed from them is undefined."""
        kept = ~np.isnan(number) if self._keeps_infinity else np.isfinite(number)
        if self._keeps_nan or np.count_nonzero(kept) == len(kept):
            return patterns(number)
        return self._garbled(patterns(number), ~kept)


def _common_length(sources: list[Vector]) -> int:
    """The number of lanes in each component of the result; 0 if they differ."""
    lengths = {max(map(len, operands)) for operands in zip(*sources, strict=True)}
    return lengths.pop() if len(lengths) == 1 else 0


def _end_to_end(value: Vector, length: int) -> Lanes:
    return np.concatenate([x if len(x) == length else x.repeat(length) for x in value])


@cache
def _scaled_pool(strength: float) -> Floats:
    return np.random.default_rng(0).uniform(-strength, strength, _POOL_SIZE).astype(np.float32)


def _long(lanes: Lanes) -> Lanes:
    """The magnitude of floats that use their low mantissa bits; 0 for others, taken as exact."""
    last_bits = lanes & _LAST_BITS[lanes.itemsize]
    return np.where(last_bits, abs(floats(lanes)), _NO_ERROR)


class _NoisyDomain(ArrayDomain):
    """Expands compound opcodes to their formulas, so that each step gets its own error."""

    def __init__(self, noise: Noise) -> None:
        self._noise = noise
        self.mediump = False

    def apply(self, op: AluOp, sources: Vector, bits: int) -> Lanes | None:
        noise, family = self._noise, op.family
        if family == "flrp" and noise.chance():
            a, b, c = ([lanes] for lanes in sources)
            change = evaluate(alu_op("fmul"), [evaluate(alu_op("fsub"), [b, a], self), c], self)
            return evaluate(alu_op("fadd"), [a, change], self)[0]
        result = super().apply(op, sources, bits)
        if result is None:
            return None
        if family in _ROUNDED or family in _APPROXIMATE:
            is_exact = noise.ideal and family in SINES
            scale = _NO_ERROR if is_exact else _error_scale(family, sources, result)
            result = noise.jittered(result, scale)
            return noise.halved(result) if self.mediump else result
        if family in ("udiv", "idiv"):
            return noise.spoiled([result], sources[1] == 0)[0]
        if family in ("f2i", "f2u"):
            number, end = floats(sources[0]).astype(np.float64), 2.0**op.output.bits
            inside = abs(number) < end / 2 if family == "f2i" else (number > -1) & (number < end)
            return noise.spoiled([result], ~inside)[0]
        return result


def _error_scale(family: str, sources: Vector, result: Lanes) -> Lanes:
    """The error that an operation may have, in units of the relative error of one rounding."""
    if family in ("fadd", "fsub", "ffma"):  # A sum may be regrouped before its terms cancel.
        return np.maximum(_long(result), _long(sources[-1]))
    if family == "fmul":  # A product that rounds to a short number by chance may still be fused.
        exact = floats(sources[0]).astype(np.float64) * floats(sources[1])
        return np.where(exact == floats(result), _long(result), abs(floats(result)))
    if family in _ROUNDED:
        return _long(result)
    size, first = abs(floats(result)), floats(sources[0])
    if family == "fdiv":  # The hardware multiplies by a reciprocal, exact for a power of two.
        return np.asarray(size * (abs(np.frexp(floats(sources[1]))[0]) != 0.5))
    if family == "fsqrt":
        return size
    if result.itemsize == 2:
        return np.asarray(size + (family in SINES))
    if family in SINES:
        return np.asarray(abs(first) + _SINE_ERROR / _SINGLE_ERROR)
    if family == "fexp2":
        return np.asarray(size * (2 + np.minimum(abs(first), 128)))
    if family == "flog2":
        return np.asarray(size + 2)
    base, exponent = first, floats(sources[1])
    growth = abs(exponent) * (np.minimum(abs(np.log2(base)), 128) + 2)
    return np.where((base == 0) & (exponent <= 0), np.nan, size * (2 + growth))
