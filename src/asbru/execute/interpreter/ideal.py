"""An ideal GPU, on which two NIR programs can be compared far more closely than on a real one.

It holds `mediump` in 32 bits and resolves coordinates finely. It also stops rounding errors where a
hash such as `fract(sin(x) * 43758.5)` would magnify them: an angle or a large result that is nearly
one of the reference run's becomes that one.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import Floats, Mask
from asbru.execute.interpreter.model import Model
from asbru.execute.interpreter.values import Lanes, Vector, floats, patterns
from asbru.nir.ir import Instr

SINES: Final = ("fsin", "fcos")

_ARITHMETIC: Final = ("fadd", "fsub", "fmul", "ffma")
_NEAR: Final = 2.0**-15  # 256 rounding errors, since the terms of an angle may cancel
_LARGE: Final = 2.0**10  # From here on, rounding reaches a fraction's first four digits.


class Recorder(Model):
    """Makes the reference run."""

    def __init__(self) -> None:
        self.angles: list[Floats] = []
        self.large: list[Floats] = []

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        result = super().alu(instr, sources, mask)
        if instr.op.name in SINES:
            self.angles += map(floats, sources[0])
        elif instr.op.name in _ARITHMETIC:
            numbers = floats(np.concatenate(result))
            if len(large := numbers[abs(numbers) >= _LARGE]):
                self.large.append(large)
        return result


class Ideal(Model):
    def __init__(self, reference: Recorder) -> None:
        self._angles, self._large = _Known(reference.angles), _Known(reference.large)

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        return self.result(instr, super().alu(instr, self.operands(instr, sources), mask))

    def operands(self, instr: Instr, sources: list[Vector]) -> list[Vector]:
        return [self._angles.snap(sources[0])] if instr.op.name in SINES else sources

    def result(self, instr: Instr, value: Vector) -> Vector:
        return self._large.snap(value) if instr.op.name in _ARITHMETIC else value


class _Known:
    """A set of magnitudes."""

    def __init__(self, numbers: list[Floats]) -> None:
        sizes = np.unique(abs(np.concatenate([np.zeros(0, np.float32), *numbers])))
        self._sizes = sizes[np.isfinite(sizes)]
        self._borders = (self._sizes[:-1].astype(np.float64) + self._sizes[1:]) / 2

    def snap(self, value: Vector) -> Vector:
        return [self._snap(lanes) for lanes in value] if len(self._sizes) else value

    def _snap(self, lanes: Lanes) -> Lanes:
        number = floats(lanes)
        nearest = np.copysign(self._sizes[np.searchsorted(self._borders, abs(number))], number)
        return patterns(np.where(abs(nearest - number) <= _NEAR * abs(nearest), nearest, number))
