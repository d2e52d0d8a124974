"""Register assignment for a finished schedule.

The target numbers the points of the program, and says at which each value needs its register: its
*runs*. Values are then placed first-fit, vectors first. A value with no runs takes no register.
"""

from __future__ import annotations

from typing import Final

from asbru.backend import tuning
from asbru.backend.mir.ir import Group, Program, Value
from asbru.isa import abi

# In the order in which lone values take them, which leaves the low ones whole for vectors.
_HALF_FILE: Final[list[int]] = [*range(63, 47, -1), *range(15, -1, -1)]
_WHOLE_FILE: Final[list[int]] = list(range(63, -1, -1))
_NEVER: Final = 1 << 30


class Lifetimes:
    """`runs` has each value's first point and the point past its last, for each run, in order.

    `steps` has the point after each step of the code: a tuple, or an instruction.
    """

    def __init__(self) -> None:
        self.runs: dict[Value, list[tuple[int, int]]] = {}
        self.steps: list[int] = []
        self.size = 0

    def add_block(self, steps: int) -> int:
        """Numbers a point for the top of a block, which is returned, and one after each step."""
        top = self.size
        self.size += 1 + steps
        self.steps += range(top + 1, self.size)
        return top

    def finish(self, program: Program) -> None:
        if program.name == "fragment":  # A blend shader may read the sample id.
            self.cover(program.physical(abi.SAMPLE), 0, self.size - 1)
        for runs in self.runs.values():
            if len(runs) > 1:
                runs[:] = _joined(runs)

    def cover(self, value: Value, first: int, last: int) -> None:
        runs = self.runs.get(value)
        if runs is None:
            self.runs[value] = [(first, last + 1)]
        else:
            runs.append((first, last + 1))

    def live_counts(self) -> list[int]:
        """How many registers are in use after each step."""
        counts = [0] * (self.size + 1)
        for runs in self.runs.values():
            for first, end in runs:
                counts[first] += 1
                counts[end] -= 1
        for point in range(1, len(counts)):
            counts[point] += counts[point - 1]
        return [counts[point] for point in self.steps]


def _joined(runs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for first, end in sorted(runs):
        if joined and first <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((first, end))
    return joined


def colour(lifetimes: Lifetimes, register_count: int) -> bool:
    """Sets each value's `register`, if 32 or 64 are enough."""
    runs = lifetimes.runs
    fixed: list[Value] = []
    vectors: dict[Group | Value, list[Value]] = {}
    for value in runs:
        if value.is_physical:
            fixed.append(value)
        else:
            vectors.setdefault(value.group or value, []).append(value)
    # Long vectors first, then lives with holes, then by birth: the best order for intervals.
    order = sorted(
        vectors.values(),
        key=lambda v: runs[v[0]][0][0] - (2 * len(v) + int(len(runs[v[0]]) > 1)) * lifetimes.size,
    )
    for attempt in range(tuning.COLOURING_ATTEMPTS):
        file = _File(lifetimes, register_count, is_tight=attempt > 0)
        for value in fixed:
            file.give(value, value.offset)
        placed = 0
        while placed < len(order) and file.place(order[placed]):
            placed += 1
        if placed == len(order):
            return True
        order.insert(0, order.pop(placed))
    return False


class _File:
    """The runs in which each register is taken, as their sorted ends: the odd places are busy."""

    def __init__(self, lifetimes: Lifetimes, register_count: int, is_tight: bool) -> None:
        self.is_tight = is_tight
        self.runs = lifetimes.runs
        self.registers: list[int] = (
            _HALF_FILE if register_count == abi.HALF_REGISTERS else _WHOLE_FILE
        )
        self.edges: list[list[int]] = [[] for _ in range(abi.REGISTERS)]

    def is_free(self, register: int, runs: list[tuple[int, int]]) -> bool:
        edges = self.edges[register]
        for first, end in runs:
            place = _edges_up_to(edges, first)
            if place & 1 or (place < len(edges) and edges[place] < end):
                return False
        return True

    def give(self, value: Value, register: int) -> None:
        value.register = register
        edges = self.edges[register]
        for first, end in self.runs[value]:
            place = _edges_up_to(edges, first)
            edges.insert(place, first)
            edges.insert(place + 1, end)

    def place_alone(self, value: Value) -> bool:
        """If registers are tight, it takes the one that is needed again soonest."""
        runs = self.runs[value]
        best, soonest = -1, 0
        for register in self.registers:
            if self.is_free(register, runs):
                edges = self.edges[register]
                place = _edges_up_to(edges, runs[0][0]) if self.is_tight else len(edges)
                needed = edges[place] if place < len(edges) else _NEVER
                if best < 0 or needed < soonest:
                    best, soonest = register, needed
                if not self.is_tight:
                    break
        if best >= 0:
            self.give(value, best)
        return best >= 0

    def place(self, vector: list[Value]) -> bool:
        group = vector[0].group
        parity = -1 if group is None else group.parity
        if len(vector) == 1 and parity < 0:
            return self.place_alone(vector[0])
        low = min([value.offset for value in vector])
        span = max([value.offset for value in vector]) - low
        for base in reversed(self.registers):
            if base + span > (15 if self.registers is _HALF_FILE and base < 16 else 63):
                continue
            if parity >= 0 and (base + low + parity) & 1:
                continue
            if all(self.is_free(base + value.offset - low, self.runs[value]) for value in vector):
                for value in vector:
                    self.give(value, base + value.offset - low)
                return True
        return False


def _edges_up_to(edges: list[int], point: int) -> int:
    """As `bisect_right`, which mypyc would call through the interpreter."""
    low, high = 0, len(edges)
    while low < high:
        middle = (low + high) >> 1
        if edges[middle] <= point:
            low = middle + 1
        else:
            high = middle
    return low


def register_mask(values: list[Value]) -> int:
    mask = 0
    for value in values:
        mask |= 1 << value.register
    return mask
