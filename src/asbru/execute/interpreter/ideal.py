"""An ideal GPU, on which two NIR programs can be compared far more closely than on a real one.

It holds `mediump` in 32 bits, resolves coordinates finely, and has one answer for a texel outside
its texture. Its sine is exact, and an angle that is nearly one of the reference run's counts as
that one. So `fract(sin(x) * 43758.5)` gives one answer however `x` was rounded.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import Floats, Mask
from asbru.execute.interpreter.model import Model
from asbru.execute.interpreter.values import Lanes, Vector, floats, patterns
from asbru.nir.ir import Instr

SINES: Final = ("fsin", "fcos")

_NEAR: Final = 2.0**-15  # 256 rounding errors, since the terms of an angle may cancel


class AngleRecorder(Model):
    def __init__(self) -> None:
        self.angles: list[Floats] = [np.zeros(1, np.float32)]

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        if instr.op.name in SINES:
            self.angles += map(floats, sources[0])
        return super().alu(instr, sources, mask)


class Ideal(Model):
    def __init__(self, angles: list[Floats]) -> None:
        sizes = np.unique(abs(np.concatenate(angles)))
        self._sizes = sizes[np.isfinite(sizes)]
        self._borders = (self._sizes[:-1].astype(np.float64) + self._sizes[1:]) / 2

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        return super().alu(instr, self.operands(instr, sources), mask)

    def operands(self, instr: Instr, sources: list[Vector]) -> list[Vector]:
        return [list(map(self._known, sources[0]))] if instr.op.name in SINES else sources

    def _known(self, lanes: Lanes) -> Lanes:
        angle = floats(lanes)
        nearest = np.copysign(self._sizes[np.searchsorted(self._borders, abs(angle))], angle)
        return patterns(np.where(abs(nearest - angle) <= _NEAR * abs(nearest), nearest, angle))
