"""Schedules each block of a program, and works out which results travel on passthroughs.

Bifrost runs *clauses*: up to eight tuples that issue back to back, with at most one message. Within
a clause, an instruction can read the results of the last tuple (T0, T1), and the ADD unit that of
its own tuple's FMA (T), without a register.
"""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.bifrost.placements import BOTH, Placement
from asbru.backend.bifrost.schedule.clauses import ScheduledBlock, ScheduledTuple, Slot
from asbru.backend.bifrost.schedule.dag import Dag, Node, Version, holds
from asbru.backend.bifrost.schedule.search import Search
from asbru.backend.bifrost.schedule.state import State
from asbru.backend.job import Job
from asbru.backend.lower.push import PushList
from asbru.backend.mir.ir import Program
from asbru.backend.strategy import Strategy
from asbru.isa.bifrost.encoding.quadwords import MAX_TUPLES
from asbru.isa.bifrost.program import T0, T1, T


class Scheduler:
    """Needs liveness. Keeps the blocks' graphs, since a register limit may be tried and missed."""

    def __init__(self, program: Program, job: Job) -> None:
        self.dags = [Dag(block, job) for block in program.blocks]

    def schedule(
        self, push: PushList, strategy: Strategy, register_limit: int
    ) -> tuple[list[ScheduledBlock], PushList]:
        scheduled = [ScheduledBlock(dag.block, []) for dag in self.dags]
        # Inner loops go first, while the push list has room.
        for dag in sorted(self.dags, key=lambda each: -each.block.loop_depth):
            if dag.nodes:
                steps, push = _search(dag, push, strategy, register_limit)
                scheduled[dag.block.index].clauses = _clauses(steps)
        return scheduled, push


def _search(
    dag: Dag, push: PushList, strategy: Strategy, limit: int
) -> tuple[list[State], PushList]:
    fewest_clauses = max(dag.messages, -(-dag.fewest_tuples // MAX_TUPLES))
    best: list[State] = []
    best_cost, best_push = 0, push
    for share in tuning.CRITICAL_SHARES[: strategy.schedules_tried]:
        dag.set_deadlines(share)
        state = Search(dag, strategy.beam_width, strategy.breadth, limit).run(push)
        steps = state.history()
        cost = 3 * len(steps) + state.clauses
        if not best or cost < best_cost:
            best, best_cost, best_push = steps, cost, state.push
        if cost <= 3 * dag.fewest_tuples + fewest_clauses:
            break
    return best, best_push


class _Passing:
    """The versions on the three passthroughs."""

    def __init__(self) -> None:
        self.t: Version | None = None
        self.t0: Version | None = None
        self.t1: Version | None = None

    def selector(self, version: Version) -> int:
        if version is self.t:
            return T
        if version is self.t0:
            return T0
        return T1 if version is self.t1 else -1


def _clauses(steps: list[State]) -> list[list[ScheduledTuple]]:
    clauses: list[list[ScheduledTuple]] = []
    results: list[tuple[Slot, Version, int]] = []
    passing = _Passing()
    for step in steps:
        if step.starts_clause:
            clauses.append([])
            passing.t0 = passing.t1 = None
        fma, add = step.fma, step.add
        issue = ScheduledTuple(None, None)
        is_glued = add is not None and add.units == BOTH
        first = add if is_glued else fma
        if first is not None and first.fma is not None:
            issue.fma = _slot(first, first.fma, passing, not is_glued)
            passing.t = first.first_result if is_glued else first.result
            if passing.t is not None:
                results.append((issue.fma, passing.t, 0))
        if add is not None and add.add is not None:
            issue.add = _slot(add, add.add, passing, True)
            if add.result is not None:
                results.append((issue.add, add.result, add.outputs.index(add.result)))
        clauses[-1].append(issue)
        passing.t0, passing.t1, passing.t = passing.t, None if add is None else add.result, None
    for slot, version, place in results:
        if version.uses > version.served:
            slot.result = slot.instr.defs[place]
        version.served = 0
    return clauses


def _slot(node: Node, placement: Placement, passing: _Passing, counts: bool) -> Slot:
    slot = Slot(node.instr, placement)
    for version in node.reads:
        selector = passing.selector(version)
        if selector >= 0:
            version.served += int(counts and not holds(node.staged, version))
            for index, src in enumerate(placement.srcs):
                if src.value is version.register:
                    slot.passthroughs[index] = selector
    if placement.takes_t:
        slot.passthroughs[0] = T
    return slot
