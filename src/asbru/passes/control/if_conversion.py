"""If-conversion: runs both branches of a small `if` and selects between their results.

    if (c) x = a + 1; else x = b;    ->    x = c ? a + 1 : b;
    if (c) discard;                  ->    discard_if(c);

A branch costs several instructions and splits the scheduler's blocks. Needs scalar SSA code with
accurate use counts, as `simplify` and `dce` leave it.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.ir import Block, Function, If, Instr, Node, Shader, Tex
from asbru.nir.op import INTRINSIC, LOAD_CONST
from asbru.nir.structure import last_block
from asbru.passes import tuning
from asbru.passes.analyses.costs import cost
from asbru.passes.analyses.uniformity import uniform_values
from asbru.passes.editing import append_node, block_at, bodies, derived, falls_through, phis

_NEVER: Final = 1 << 20


def convert_ifs(shader: Shader) -> bool:
    changed = False
    for function in shader.functions:
        if len(function.body) > 1:
            changed |= _Converter(function).run()
    return changed


def can_speculate(instr: Instr) -> bool:
    """Whether it is safe to run in invocations that would have skipped it."""
    if isinstance(instr, Tex):
        return "texture_offset" not in instr.roles and "sampler_offset" not in instr.roles
    if instr.op.kind == INTRINSIC and not all(src.op is LOAD_CONST for src in instr.srcs):
        return instr.op is ops.load_interpolated_input
    return instr.op.can_reorder


class _Converter:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._uniform = uniform_values(function)
        self._changed = False

    def run(self) -> bool:
        self._convert(self._function.body)
        if self._changed:
            walk.resolve(self._function)
        return self._changed

    def _convert(self, body: list[Node]) -> None:
        nodes = body[:]
        body.clear()
        for position, node in enumerate(nodes):
            for nested in bodies(node):
                self._convert(nested)
            if isinstance(node, If) and self._flatten(node, block_at(nodes, position + 1), body):
                self._changed = True
            else:
                append_node(body, node)

    def _flatten(self, node: If, after: Block, out: list[Node]) -> bool:
        uniform = node.condition in self._uniform
        budget = tuning.FLATTEN_UNIFORM_COST if uniform else tuning.FLATTEN_DIVERGENT_COST
        then_cost, else_cost = _price(node.then_body, uniform), _price(node.else_body, uniform)
        if min(then_cost, else_cost) == 0 and all(_only_chooses(side) for side in bodies(node)):
            budget *= tuning.FLATTEN_CHAIN_FACTOR
        if then_cost + else_cost + len(phis(after)) <= budget:
            # Rules must see that the selects share the test: a negated copy treats NaN otherwise.
            node.condition.uses += max(len(phis(after)) - 1, 0)
            _speculate(node, True, out)
            _speculate(node, False, out)
            self._select(node, after, last_block(out).instrs)
            return True
        for side, price in ((True, then_cost), (False, else_cost)):
            survivor = _side(node, not side)
            if price <= budget and _discards(_side(node, side)) and falls_through(survivor):
                _speculate(node, side, out)
                for phi in phis(after):
                    phi.forward = phi.srcs[phi.preds.index(last_block(survivor))]
                for kept in survivor:
                    append_node(out, kept)
                return True
        return False

    def _select(self, node: If, after: Block, out: list[Instr]) -> None:
        merged = phis(after)
        for phi in merged:
            taken = phi.preds.index(last_block(node.then_body))
            condition = node.condition
            if phi.components > 1:
                condition = derived(ops.mov, [condition], phi.components, 1, phi)
                condition.values = (0,) * phi.components
                out.append(condition)
            sources = [condition, phi.srcs[taken], phi.srcs[1 - taken]]
            select = derived(ops.bcsel, sources, phi.components, phi.bits, phi)
            select.position, select.uses = node.position, phi.uses
            out.append(select)
            phi.forward = select
            if all(walk.current(source) in self._uniform for source in sources):
                self._uniform.update((phi, select))
        del after.instrs[: len(merged)]


def _side(node: If, holds: bool) -> list[Node]:
    return node.then_body if holds else node.else_body


def _only_chooses(body: list[Node]) -> bool:
    return all(instr.op is ops.bcsel or instr.bits == 1 for instr in last_block(body).instrs)


def _discards(body: list[Node]) -> bool:
    return any(instr.op is ops.discard for instr in last_block(body).instrs)


def _price(body: list[Node], uniform: bool) -> int:
    if len(body) > 1:
        return _NEVER
    total = 0
    for instr in last_block(body).instrs:
        if instr.op is not ops.discard and instr.op is not ops.discard_if:
            # A texture behind a uniform condition is often one that is not bound.
            if not can_speculate(instr) or (uniform and isinstance(instr, Tex)):
                return _NEVER
            total += cost(instr)
    return total


def _speculate(node: If, holds: bool, out: list[Node]) -> None:
    instrs = last_block(out).instrs
    for instr in last_block(_side(node, holds)).instrs:
        if instr.op is ops.discard or instr.op is ops.discard_if:
            condition = node.condition
            if not holds:
                condition = derived(ops.inot, [condition], 1, 1, instr)
                instrs.append(condition)
            if instr.srcs:
                condition = derived(ops.iand, [condition, instr.srcs[0]], 1, 1, instr)
                instrs.append(condition)
            instr.op, instr.srcs = ops.discard_if, [condition]
        instrs.append(instr)
