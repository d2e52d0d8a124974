"""Finds a loop's trip count by abstract interpretation: it runs the part of the loop that is
constant.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.alu import AluOp
from asbru.nir.folding import fold_scalar, operand_bits
from asbru.nir.ir import Block, If, Instr, Loop, Node, Phi
from asbru.nir.op import BREAK, LOAD_CONST
from asbru.nir.structure import first_block, last_block
from asbru.passes import tuning
from asbru.passes.analyses.intervals import INTEGER_TESTS, Range, decide, integer_constant
from asbru.passes.analyses.ranges import Ranges
from asbru.passes.editing import block_at, bodies, contains_jump, phis

_FALLS: Final = 1
_BREAKS: Final = 2
_CONTINUES: Final = 4

_UNKNOWN: Final = -1


def trace_loop(loop: Loop, before: Block, ranges: Ranges, limit: int) -> list[dict[If, bool]]:
    """For each iteration, the outcomes of the `if`s that are known in it.

    The last iteration is sure to break, and others may. Empty if that takes over `limit`
    iterations.
    """
    carried = phis(first_block(loop.body))
    trip = _Trip({}, ranges)
    values = {
        phi: trip.value(phi.srcs[phi.preds.index(before)], tuning.TRIP_COUNT_DEPTH)
        for phi in carried
    }
    passes: list[dict[If, bool]] = []
    while len(passes) < limit:
        trip = _Trip(values, ranges)
        passes.append(trip.decided)
        if trip.run(loop.body) == _BREAKS:
            return passes
        if not trip.counting and len(passes) > 1:
            break
        values = {
            phi: trip.common(
                [src for src, pred in _edges(phi) if pred is not before], tuning.TRIP_COUNT_DEPTH
            )
            for phi in carried
        }
    return []


def _edges(phi: Phi) -> list[tuple[Instr, Block]]:
    return list(zip(phi.srcs, phi.preds, strict=True))


class _Trip:
    """One iteration. `counting` says that an exit's condition read a known value."""

    def __init__(self, carried: dict[Phi, int], ranges: Ranges) -> None:
        self.decided: dict[If, bool] = {}
        self.counting = False
        self._values: dict[Instr, int] = {}
        for phi, value in carried.items():
            self._values[phi] = value
        self._choices: dict[Instr, list[Instr]] = {}
        self._ranges = ranges

    def run(self, body: list[Node]) -> int:
        """Evaluates the nodes. Returns a mask of the ways in which control may leave them."""
        exits = 0
        for position, node in enumerate(body):
            if isinstance(node, If):
                outcomes = self._run_if(node, block_at(body, position + 1))
                exits |= outcomes & ~_FALLS
                if not outcomes & _FALLS:
                    return exits
        jump = last_block(body).jump()
        return exits | (_FALLS if jump is None else _BREAKS if jump is BREAK else _CONTINUES)

    def _run_if(self, node: If, after: Block) -> int:
        condition = self.value(node.condition, tuning.TRIP_COUNT_DEPTH)
        sides = bodies(node)
        if not self.counting and (condition != _UNKNOWN or self._reads_counter(node.condition, 2)):
            self.counting = any(contains_jump(side, BREAK) for side in sides)
        if condition != _UNKNOWN:
            self.decided[node] = condition == 1
            sides = [node.then_body if condition else node.else_body]
        ends = [last_block(side) for side in sides]
        for phi in phis(after):
            self._choices[phi] = [src for src, pred in _edges(phi) if pred in ends]
        outcomes = 0
        for side in sides:
            outcomes |= self.run(side)
        return outcomes

    def _reads_counter(self, test: Instr, depth: int) -> bool:
        """Whether a condition that is unknown now may be known in a later iteration."""
        if (test.op is ops.iand or test.op is ops.ior) and depth:
            return any(
                self.value(side, tuning.TRIP_COUNT_DEPTH) != _UNKNOWN
                or self._reads_counter(side, depth - 1)
                for side in test.srcs
            )
        if test.op not in INTEGER_TESTS or test.srcs[0].bits != 32:
            return False
        sides = [self._range(side) for side in test.srcs]
        return all(side.high <= tuning.UNROLL_UNKNOWN_BOUND for side in sides)

    def _range(self, instr: Instr) -> Range:
        value = self.value(instr, tuning.TRIP_COUNT_DEPTH)
        return self._ranges.of_integer(instr) if value == _UNKNOWN else integer_constant(value)

    def common(self, sources: list[Instr], depth: int) -> int:
        values = {self.value(source, depth) for source in sources}
        return values.pop() if len(values) == 1 else _UNKNOWN

    def value(self, instr: Instr, depth: int) -> int:
        if instr.op is LOAD_CONST and instr.components == 1:
            return instr.values[0]
        found = self._values.get(instr)
        if found is None:
            found = self._values[instr] = self._compute(instr, depth - 1) if depth else _UNKNOWN
        return found

    def _compute(self, instr: Instr, depth: int) -> int:
        if instr.components != 1:
            return _UNKNOWN
        if instr in self._choices:
            return self.common(self._choices[instr], depth)
        op = instr.op
        if not isinstance(op, AluOp) or instr.srcs[0].components != 1:
            return _UNKNOWN
        values = [self.value(source, depth) for source in instr.srcs]
        if _UNKNOWN not in values:
            return fold_scalar(op, values, operand_bits(op, instr.srcs))
        return self._compute_partly(instr, values)

    def _compute_partly(self, instr: Instr, values: list[int]) -> int:
        """Evaluates a test with an unknown operand: `i < 4 && x`, `i < min(n, 4)`."""
        if instr.bits != 1 or max(values) == _UNKNOWN:
            return _UNKNOWN
        if instr.op is ops.iand or instr.op is ops.ior:
            return max(values) if max(values) == int(instr.op is ops.ior) else _UNKNOWN
        if instr.op not in INTEGER_TESTS or instr.srcs[0].bits != 32:
            return _UNKNOWN
        result = decide(instr.op, self._range(instr.srcs[0]), self._range(instr.srcs[1]))
        return _UNKNOWN if result is None else int(result)
