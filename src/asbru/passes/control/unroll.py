"""Fully unrolls loops whose trip count has a known bound, innermost first.

    for (i = 0; i < 3; i++) s += a[i];    ->    s += a[0]; s += a[1]; s += a[2];

Needs the counter in SSA form. A loop that may end early leaves values in variables, so `promote`
and `simplify` must follow; an outer loop may then be ready in its turn.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.ir import Block, Deref, Function, If, Instr, Loop, Node, Phi, Shader
from asbru.nir.op import ALU, BREAK, CONTINUE, LOAD_CONST, Op
from asbru.nir.structure import first_block, last_block
from asbru.passes import tuning
from asbru.passes.analyses.costs import cost
from asbru.passes.analyses.dependence import backward_slice
from asbru.passes.analyses.derefs import is_dynamic
from asbru.passes.analyses.ranges import Ranges
from asbru.passes.analyses.trip_count import trace_loop
from asbru.passes.control.iterations import Iteration, has_known_jumps, unroll_in_ssa
from asbru.passes.control.jumps import JumpRemover
from asbru.passes.editing import append_node, block_at, bodies, contains_jump, falls_through, phis
from asbru.passes.variables.demote import demote_values

_APPROXIMATED: Final[tuple[Op, ...]] = (
    *(ops.frcp, ops.frsq, ops.fsqrt, ops.fdiv, ops.fmod, ops.frem),
    *(ops.fexp2, ops.flog2, ops.fpow, ops.fsin, ops.fcos),
)


_Budget = tuple[int, int]


def unroll_loops(shader: Shader) -> bool:
    return _unroll(shader, tuning.UNROLL_BUDGETS, tuning.UNROLL_INDEXING_BUDGET)


def unroll_small_loops(shader: Shader) -> bool:
    """For a quick compile, whose time grows with the code."""
    return _unroll(shader, tuning.QUICK_UNROLL_BUDGETS, tuning.QUICK_UNROLL_INDEXING_BUDGET)


def _unroll(shader: Shader, budgets: tuple[_Budget, ...], indexing: _Budget) -> bool:
    changed = False
    for function in shader.functions:
        if any(isinstance(node, Loop) for node in walk.nodes(function.body)):
            changed |= _Unroller(shader, function, budgets, indexing).run()
    return changed


class _Contents:
    """A summary of a loop's body. `waits` says that an inner loop is about to be unrolled."""

    def __init__(self) -> None:
        self.size = 0
        self.indexes = False
        self.loops = False
        self.waits = False

    def include(self, other: _Contents) -> None:
        self.size += other.size
        self.indexes |= other.indexes
        self.loops |= other.loops
        self.waits |= other.waits


class _Unroller:
    def __init__(
        self, shader: Shader, function: Function, budgets: tuple[_Budget, ...], indexing: _Budget
    ) -> None:
        self._function = function
        self._budgets = list(budgets)
        self._indexing_budget = indexing
        self._ranges = Ranges(shader)
        self._plans: dict[Node, list[dict[If, bool]]] = {}
        self._room = tuning.UNROLL_FUNCTION_SIZE - sum(
            len(block.instrs) for block in walk.blocks(function.body)
        )
        self._split_scopes = False
        self._kept_variable = _feeding_approximations(shader)

    def run(self) -> bool:
        self._plan(self._function.body)
        if not self._plans:
            return False
        self._replace_loops(self._function.body, True)
        walk.resolve(self._function)
        if self._plans:
            demote_values(self._function)
            self._replace_loops(self._function.body, False)
        if self._split_scopes:
            demote_values(self._function)
        return True

    def _plan(self, body: list[Node]) -> _Contents:
        contents = _Contents()
        for position, node in enumerate(body):
            if isinstance(node, Block):
                for instr in node.instrs:
                    contents.size += min(cost(instr), 1)
                    contents.indexes |= isinstance(instr, Deref) and is_dynamic(instr)
            for nested in bodies(node):
                inner = self._plan(nested)
                if isinstance(node, Loop):
                    if not inner.waits:
                        inner.waits = self._plan_loop(node, block_at(body, position - 1), inner)
                    inner.loops = True
                contents.include(inner)
        return contents

    def _plan_loop(self, loop: Loop, before: Block, contents: _Contents) -> bool:
        if any(phi in self._kept_variable for phi in phis(first_block(loop.body))):
            return False
        budgets = self._budgets
        if contents.loops and not _steers_inner_loop(loop):
            budgets = [tuning.UNROLL_OUTER_BUDGET]
        if contents.indexes:
            budgets = [*budgets, self._indexing_budget]
        size = max(contents.size, 1)
        iterations = max(min(count, min(total, self._room) // size) for count, total in budgets)
        # The pass that only tests the exit is not an iteration.
        passes = trace_loop(loop, before, self._ranges, max(iterations, 1) + 1)
        if passes:
            self._plans[loop] = passes
            self._room -= size * (len(passes) - 1)
        return bool(passes)

    def _replace_loops(self, body: list[Node], in_ssa: bool) -> None:
        nodes = body[:]
        body.clear()
        for position, node in enumerate(nodes):
            made = [node]
            if not isinstance(node, Loop) or node not in self._plans:
                for nested in bodies(node):
                    self._replace_loops(nested, in_ssa)
            elif not in_ssa:
                made = self._unrolled(node)
            elif all(has_known_jumps(node.body, decided) for decided in self._plans[node]):
                before, after = block_at(nodes, position - 1), block_at(nodes, position + 1)
                made = unroll_in_ssa(node, before, after, self._plans.pop(node))
            for each in made:
                append_node(body, each)

    def _unrolled(self, loop: Loop) -> list[Node]:
        out: list[Node] = [Block()]
        for decided in self._plans[loop]:
            copy: list[Node] = [Block()]
            Iteration(decided).copy(loop.body, copy)
            self._remove_jumps(copy, CONTINUE)
            for node in copy:
                append_node(out, node)
            if not falls_through(out):
                break
        self._remove_jumps(out, BREAK)
        return out

    def _remove_jumps(self, body: list[Node], jump: Op) -> None:
        if last_block(body).jump() is jump:
            last_block(body).instrs.pop()
        if contains_jump(body, jump):
            remover = JumpRemover(self._function, jump)
            remover.remove(body)
            self._split_scopes |= remover.split_scopes


def _feeding_approximations(shader: Shader) -> set[Instr]:
    """The values that reach an exact instruction which the hardware only approximates.

    Unrolling could make them constant, and a folded sine differs from the hardware's in its last
    bits. Whether a loop is unrolled depends on all else in it, and an invariant result must not.
    """
    roots = [i for i in walk.instructions(shader) if i.exact and i.op in _APPROXIMATED]
    return set(backward_slice(shader, roots)) if roots else set()


def _steers_inner_loop(loop: Loop) -> bool:
    """Whether an inner loop's trip count may depend on this loop's counters."""
    counters: set[Instr] = set(phis(first_block(loop.body)))
    for block in walk.blocks(loop.body):
        for instr in block.instrs:
            if instr.op.kind == ALU and all(
                source in counters or source.op is LOAD_CONST for source in instr.srcs
            ):
                counters.add(instr)
    for inner in walk.nodes(loop.body):
        if isinstance(inner, Loop):
            tests = [node.condition for node in inner.body if isinstance(node, If)]
            operands = [source for test in tests for source in test.srcs]
            starts = [src for phi in operands if isinstance(phi, Phi) for src in phi.srcs]
            if any(value in counters for value in operands + starts):
                return True
    return False
