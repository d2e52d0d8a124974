"""The points at which the language leaves an implementation free."""

from __future__ import annotations

import numpy as np

from asbru.execute.arrays import Addresses, Bytes, Floats, Mask
from asbru.execute.interpreter.alu import evaluate
from asbru.execute.interpreter.values import Lanes, Vector, constant
from asbru.nir.ir import Instr


class Model:
    """Rounds correctly, ignores `mediump`, and gives zero for whatever is undefined.

    A subclass makes other choices, or watches. `reverses_threads` lets the last thread reach
    memory first. `turns` is kept up to date with the turn that each running loop is on.
    """

    reverses_threads = False
    turns: tuple[int, ...] = ()

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        return evaluate(instr.op, sources)

    def rounded(self, value: Vector, mediump: bool) -> Vector:
        """Floats that pass through fixed-function hardware, which rounds in its own way."""
        return value

    def narrowed(self, value: Vector) -> Vector:
        """Floats that are held at mediump."""
        return value

    def coordinate(self, value: Floats, step: float) -> Floats:
        """An input of fixed-function hardware, which may resolve it no finer than `step`."""
        return value

    def undefined(self, bits: int) -> Lanes:
        return constant(0, bits)

    def spoiled(self, value: Vector, lanes: Mask) -> Vector:
        """A result that is undefined in `lanes`."""
        return value

    def lasting(self, addresses: Addresses, mask: Mask) -> Mask:
        """The threads whose stores to a buffer outlast other threads' earlier ones."""
        return mask

    def barrier(self) -> None:
        """No later store can race with an earlier one."""

    def fresh_memory(self, size: int) -> Bytes:
        return np.zeros(size, np.uint8)


def carries_mediump(value: Instr) -> bool:
    """Whether a value, or a part that is moved into it, may have been held in 16 bits."""
    while value.op.name == "mov" and not value.mediump:
        value = value.srcs[0]
    if value.op.name.startswith("vec"):
        return value.mediump or any(source.mediump for source in value.srcs)
    return value.mediump
