"""What a search for inputs aims at: both outcomes of every decision in a program.

A decision is a comparison, a minimum, a maximum or a clamp, at one chain of calls. Blocks alone
would say too little, since most of a shader's choices are selects and clamps:

    light = max(dot(n, l), 0.0) * colour;       with n facing away, any `colour` passes
"""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Final, NamedTuple

import numpy as np

from asbru.execute.arrays import Mask
from asbru.execute.interpreter.close_calls import Witness
from asbru.execute.interpreter.values import Lanes, Vector, floats, signed
from asbru.nir.alu import AluOp
from asbru.nir.ir import Instr

_ORDERS: Final = ("flt", "fge", "fmin", "fmax", "ilt", "ige", "ult", "uge", "imin", "imax")
_OUTCOMES: Final = {
    **dict.fromkeys(_ORDERS, ("below", "not below")),
    **dict.fromkeys(("feq", "fneu", "ieq", "ine"), ("equal", "unequal")),
    "fsat": ("inside",),
}
_TESTS: Final[dict[str, Callable[[Lanes, Lanes], Mask]]] = {
    "below": np.less,
    "not below": np.greater_equal,
    "equal": np.equal,
    "unequal": np.not_equal,
    "inside": lambda value, middle: abs(value - middle) < 0.5,
}
_READERS: Final[dict[str, Callable[[Lanes], Lanes]]] = {"f": floats, "i": signed, "u": np.asarray}
_MIDDLE: Final = np.array([0.5], np.float32)


class Goal(NamedTuple):
    instr: Instr
    calls: tuple[Instr, ...]
    component: int
    outcome: str


class Miss(NamedTuple):
    """The operands in the thread that came nearest to a goal."""

    distance: float
    operands: tuple[np.generic, np.generic]


class GoalWitness(Witness):
    """Notes which goals a run reaches, and how it misses others. It ignores those in `done`."""

    def __init__(self, done: Container[object]) -> None:
        super().__init__()
        self._done = done
        self.reached: set[Goal] = set()
        self.missed: dict[Goal, Miss] = {}

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        assert isinstance(instr.op, AluOp)
        for outcome in _OUTCOMES.get(instr.op.family, ()):
            for component, operands in enumerate(zip(*sources, strict=True)):
                goal = Goal(instr, self.calls, component, outcome)
                if goal not in self._done and goal not in self.reached and operands[0].itemsize > 1:
                    self._note(goal, operands, mask)
        return super().alu(instr, sources, mask)

    def _note(self, goal: Goal, operands: tuple[Lanes, ...], mask: Mask) -> None:
        a, b = [*map(_READERS[goal.instr.op.name[0]], operands), _MIDDLE][:2]
        distances = np.where(mask, abs(a.astype(np.float64) - b), np.inf)
        counts = np.isfinite(distances)
        if (_TESTS[goal.outcome](a, b) & counts).any():
            self.reached.add(goal)
            self.missed.pop(goal, None)
        elif counts.any():
            lane = int(np.nanargmin(distances))
            if goal not in self.missed or distances[lane] < self.missed[goal].distance:
                self.missed[goal] = Miss(distances[lane], (a[lane % len(a)], b[lane % len(b)]))
