"""Hooks for the behaviour that the language leaves to the implementation, such as rounding."""

from __future__ import annotations

import numpy as np

from asbru.execute.arrays import Addresses, Bytes, Floats, Mask
from asbru.execute.interpreter.alu import evaluate
from asbru.execute.interpreter.values import Lanes, Vector, constant
from asbru.nir.ir import Instr


class Model:
    """The plain choices: it rounds correctly, ignores `mediump`, and gives zero for the undefined.

    A subclass makes other choices, or records. With `reverses_threads` the last thread reaches
    memory first. `turns` holds the current iteration of each running loop, and `calls` the calls
    that led here.
    """

    reverses_threads = False
    turns: tuple[int, ...] = ()
    calls: tuple[Instr, ...] = ()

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

    def fetched(self, texels: Vector, outside: Mask) -> Vector:
        """Texels whose places, in the lanes `outside`, are not in their texture."""
        return texels

    def lasting(self, addresses: Addresses, mask: Mask) -> Mask:
        """The threads whose stores win a race with other threads' earlier ones."""
        return mask

    def barrier(self) -> None:
        """Called at a barrier, after which no store can race with an earlier one."""

    def fresh_memory(self, size: int) -> Bytes:
        return np.zeros(size, np.uint8)


def carries_mediump(value: Instr) -> bool:
    """Whether a value, or a part that is moved into it, may have been held in 16 bits."""
    while value.op.name == "mov" and not value.mediump:
        value = value.srcs[0]
    if value.op.name.startswith("vec"):
        return value.mediump or any(source.mediump for source in value.srcs)
    return value.mediump
