"""Schedules each block of a program, and works out what travels on passthroughs."""

from __future__ import annotations

from typing import Final

from asbru.backend.forms import BOTH, Form
from asbru.backend.mir import REGISTER, Program
from asbru.backend.push import PushList
from asbru.backend.schedule.clauses import Issue, ScheduledBlock, Slot
from asbru.backend.schedule.dag import Dag, Datum, Node, holds
from asbru.backend.schedule.search import CLAUSE_TUPLES, Search
from asbru.backend.schedule.state import State
from asbru.backend.words import Words
from asbru.isa.bifrost.program import T0, T1, T
from asbru.isa.gpus import Gpu

# How far each attempt lets the critical path, rather than the given order, set priorities.
_CRITICAL_SHARES: Final = (0.3, 1.0, 0.0, 0.6)


class Effort:
    """`width` is the beam's. A block is tried `attempts` times, or until it cannot get shorter."""

    def __init__(self, width: int, breadth: int, attempts: int) -> None:
        self.width = width
        self.breadth = breadth
        self.attempts = attempts


class Scheduler:
    """Needs liveness. Keeps the blocks' graphs, since a register limit may be tried and missed."""

    def __init__(self, program: Program, words: Words, gpu: Gpu) -> None:
        self.dags = [Dag(block, words, gpu) for block in program.blocks]

    def schedule(
        self, push: PushList, effort: Effort, register_limit: int
    ) -> tuple[list[ScheduledBlock], PushList]:
        scheduled = [ScheduledBlock(dag.block, []) for dag in self.dags]
        # Inner loops go first, while the push list has room.
        for dag in sorted(self.dags, key=lambda each: -each.block.loop_depth):
            if dag.nodes:
                steps, push = _search(dag, push, effort, register_limit)
                scheduled[dag.block.index].clauses = _clauses(steps)
        return scheduled, push


def _search(dag: Dag, push: PushList, effort: Effort, limit: int) -> tuple[list[State], PushList]:
    fewest_clauses = max(dag.messages, -(-dag.fewest_tuples // CLAUSE_TUPLES))
    best: list[State] = []
    best_cost, best_push = 0, push
    for share in _CRITICAL_SHARES[: effort.attempts]:
        dag.set_deadlines(share)
        state = Search(dag, effort.width, effort.breadth, limit).run(push)
        steps = state.history()
        cost = 3 * len(steps) + state.clauses
        if not best or cost < best_cost:
            best, best_cost, best_push = steps, cost, state.push
        if cost <= 3 * dag.fewest_tuples + fewest_clauses:
            break
    return best, best_push


def _clauses(steps: list[State]) -> list[list[Issue]]:
    clauses: list[list[Issue]] = []
    served: dict[Datum, int] = {}  # How many readers use a passthrough.
    results: list[tuple[Slot, Datum, int]] = []
    passing: dict[Datum, int] = {}
    for step in steps:
        if step.starts_clause:
            clauses.append([])
            passing = {}
        fma, add = step.fma, step.add
        issue = Issue(None, None)
        produced: dict[Datum, int] = {}
        is_glued = add is not None and add.units == BOTH
        first = add if is_glued else fma
        if first is not None and first.fma is not None:
            issue.fma = _slot(first, first.fma, passing, served, not is_glued)
            datum = first.first_result if is_glued else first.result
            if datum is not None:
                results.append((issue.fma, datum, 0))
                passing[datum], produced[datum] = T, T0
        if add is not None and add.add is not None:
            issue.add = _slot(add, add.add, passing, served, True)
            if add.result is not None:
                results.append((issue.add, add.result, add.outputs.index(add.result)))
                produced[add.result] = T1
        clauses[-1].append(issue)
        passing = produced
    for slot, datum, place in results:
        if datum.uses > served.get(datum, 0):
            slot.result = slot.instr.defs[place]
    return clauses


def _slot(
    node: Node, form: Form, passing: dict[Datum, int], served: dict[Datum, int], counts: bool
) -> Slot:
    slot = Slot(node.instr, form)
    for index, src in enumerate(form.srcs):
        if src.value.kind == REGISTER:
            slot.passthroughs[index] = passing.get(node.datum_of(src.value), -1)
    if form.takes_t:
        slot.passthroughs[0] = T
    for datum in node.reads if counts else []:
        if datum in passing and not holds(node.staged, datum):
            served[datum] = served.get(datum, 0) + 1
    return slot
