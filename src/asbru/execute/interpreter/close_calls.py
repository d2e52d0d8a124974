"""Models that flip close calls: comparisons, roundings and clamps whose operands are near the
threshold.

Random rounding errors seldom flip one, and almost never several at once. `verify` uses these to
explain the last few differences.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import Bytes, Mask
from asbru.execute.interpreter.ideal import Ideal
from asbru.execute.interpreter.model import Model
from asbru.execute.interpreter.noise import Noise
from asbru.execute.interpreter.values import Lanes, Vector, floats, patterns
from asbru.nir.alu import AluOp
from asbru.nir.ir import Instr

_ROUNDINGS: Final = ("ffloor", "fceil", "ftrunc", "fround_even", "f2i", "f2u")
_DECISIONS: Final = ("flt", "fge", "fsign", "fmin", "fmax", "fsat", *_ROUNDINGS)
_STRETCH: Final = 3.0

_Occasion = tuple[Instr, tuple[int, ...]]


class Witness(Model):
    """A run with no noise that records the operands, result and threads of each decision.

    Uninitialised memory reads as the byte `filler`.
    """

    def __init__(self, filler: int = 0) -> None:
        self._filler = filler
        self.has_fresh_memory = False
        self.decisions: dict[_Occasion, tuple[list[Vector], Vector, Mask]] = {}

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        result = super().alu(instr, sources, mask)
        if isinstance(instr.op, AluOp) and instr.op.family in _DECISIONS:
            self.decisions[instr, self.turns] = sources, result, mask
        return result

    def fresh_memory(self, size: int) -> Bytes:
        self.has_fresh_memory = True
        return np.full(size, self._filler, np.uint8)


class Stretched(Noise):
    """A noisy run in which a decision that did not flip is retried with up to three times the
    error.
    """

    def __init__(self, serial: int, strength: float, ideal: Ideal | None, witness: Witness) -> None:
        super().__init__(serial, strength, ideal)
        self._witness = witness
        self._factors = np.random.default_rng(serial)

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        seen = self._witness.decisions.get((instr, self.turns))
        if seen is None:
            return super().alu(instr, sources, mask)
        operands, outcome, threads = seen
        stretched = [
            [self._stretched(*pair, threads) for pair in zip(before, now, strict=True)]
            for before, now in zip(operands, sources, strict=True)
        ]
        first, second = super().alu(instr, sources, mask), super().alu(instr, stretched, mask)
        return [
            np.where(noisy == plain, again, noisy)
            for plain, noisy, again in zip(outcome, first, second, strict=True)
        ]

    def _stretched(self, plain: Lanes, noisy: Lanes, threads: Mask) -> Lanes:
        start, end = floats(plain), floats(noisy)
        factors = self._factors.uniform(-_STRETCH, _STRETCH, max(len(start), len(end)))
        moved = (start + (end - start) * factors).astype(end.dtype)
        return patterns(np.where(threads & np.isfinite(moved), moved, end))
