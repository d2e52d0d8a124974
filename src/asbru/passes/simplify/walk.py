"""The `simplify` pass: scalarisation, copy propagation, folding, the rules and value numbering in
one walk.

    v = vec2(a, a) * 1.0 + b.xx;        ->    t = a + b.x;  v = vec2(t, t);
    if (c) { break; } else { a; }       ->    if (c) { break; } a;

Definitions come before their uses, so each instruction is simplified with its operands already in
their final form. A loop's phis are finished when the loop ends. Branches that are never taken are
dropped. It takes any NIR in SSA form, and leaves dead code for `dce`.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.ir import Block, Function, If, Instr, Loop, Node, Phi, Shader
from asbru.nir.op import CONTINUE, LOAD_CONST, UNDEF
from asbru.nir.structure import first_block, last_block
from asbru.passes.analyses.induction import counter_range
from asbru.passes.editing import append_node, falls_through, inherit
from asbru.passes.rules.catalogue import RULES
from asbru.passes.rules.index import RuleSet
from asbru.passes.simplify.numbering import ValueTable
from asbru.passes.simplify.scalarise import Scalariser

_RULES: Final = RuleSet(RULES)
_NO_RULES: Final = RuleSet([])


def simplify(shader: Shader) -> bool:
    return simplify_with(shader, _RULES)


def scalarise(shader: Shader) -> bool:
    """The same walk with no rules."""
    return simplify_with(shader, _NO_RULES)


def simplify_with(shader: Shader, rules: RuleSet) -> bool:
    changed = False
    for function in shader.functions:
        changed |= _Simplifier(shader, rules).run(function)
    return changed


class _Simplifier:
    def __init__(self, shader: Shader, rules: RuleSet) -> None:
        self._table = ValueTable(shader, rules)
        self._scalars = Scalariser(self._table)
        self._reached: set[Block] = set()
        self._loops: list[list[tuple[Phi, list[Phi]]]] = []
        self._entered: Loop | None = None
        self._header: Block | None = None
        # Values up to this index were made before the `if` or loop that has just ended.
        self._dominating = 0
        self._stale_readers = False

    def run(self, function: Function) -> bool:
        body: list[Node] = []
        self._walk(function.body, body)
        function.body = body
        first_block(body).instrs[:0] = self._table.prologue
        if self._stale_readers:
            walk.resolve(function)
        return self._table.changed

    def _walk(self, body: list[Node], out: list[Node]) -> None:
        for node in body:
            if isinstance(node, Block):
                self._visit_block(node, out)
                continue
            before = self._table.count
            if isinstance(node, If):
                self._visit_if(node, out)
                if isinstance(out[-1], Block) and not falls_through(out):
                    return
            elif isinstance(node, Loop):
                self._visit_loop(node, out)
            self._dominating = before

    def _visit_block(self, block: Block, out: list[Node]) -> None:
        instrs, block.instrs = block.instrs, []
        append_node(out, block)
        self._table.out = block.instrs
        self._reached.add(block)
        scalars = self._scalars
        for instr in instrs:
            if not isinstance(instr, Phi):
                scalars.visit(instr)
            elif block is self._header:
                self._open_loop_phi(instr)
            else:
                self._visit_phi(instr, block)

    def _visit_if(self, node: If, out: list[Node]) -> None:
        table = self._table
        condition = self._scalars.operand(node.condition, 0)
        then_body, else_body = node.then_body, node.else_body
        if condition.op is ops.inot:
            condition = table.assumed(condition.srcs[0])
            then_body, else_body = else_body, then_body
        if condition.op is LOAD_CONST or condition.op is UNDEF:
            table.changed = True
            self._walk(then_body if condition.values == (1,) else else_body, out)
            return
        node.condition = condition
        out.append(node)
        if falls_through(then_body) and not falls_through(else_body):
            node.else_body = self._branch(else_body, condition, False)
            node.then_body = [Block()]
            table.assume(condition, True)
            self._walk(then_body, out)
            return
        node.then_body = self._branch(then_body, condition, True)
        if not falls_through(node.then_body):
            node.else_body = [Block()]
            table.assume(condition, False)
            self._walk(else_body, out)
            return
        node.else_body = self._branch(else_body, condition, False)
        if not falls_through(node.else_body):
            out += node.then_body
            node.then_body = [Block()]

    def _branch(self, body: list[Node], condition: Instr, holds: bool) -> list[Node]:
        out: list[Node] = []
        mark = self._table.open_scope()
        self._table.assume(condition, holds)
        self._walk(body, out)
        self._table.close_scope(mark)
        return out

    def _visit_loop(self, loop: Loop, out: list[Node]) -> None:
        before = self._table.count
        mark = self._table.open_scope()
        self._loops.append([])
        self._scalars.memory.forget_all()
        self._entered, self._header = loop, first_block(loop.body)
        body: list[Node] = []
        self._walk(loop.body, body)
        self._table.close_scope(mark)
        if last_block(body).jump() is CONTINUE:
            last_block(body).instrs.pop()
        loop.body = body
        out.append(loop)
        for original, parts in self._loops.pop():
            for number, phi in enumerate(parts):
                self._take_sources(phi, original, number)
                only = self._only_source(phi, before)
                if only is not None:
                    phi.forward = only
                    self._stale_readers = self._table.changed = True

    def _open_loop_phi(self, original: Phi) -> None:
        parts = [_scalar_phi(original) for _ in range(original.components)]
        self._scalars.define(original, [self._table.append(phi) for phi in parts])
        self._loops[-1].append((original, parts))
        assert self._entered is not None
        bounds = counter_range(self._entered, original)
        if bounds is not None:
            self._table.ranges.narrow(parts[0], bounds)

    def _visit_phi(self, original: Phi, block: Block) -> None:
        values: list[Instr] = []
        for number in range(original.components):
            phi = _scalar_phi(original)
            self._take_sources(phi, original, number)
            only = self._only_source(phi, self._dominating)
            if only is None:
                values.append(self._table.keyed((block, phi.bits, *phi.srcs, *phi.preds), phi))
            else:
                values.append(only)
                self._table.changed = True
        self._scalars.define(original, values)

    def _take_sources(self, phi: Phi, original: Phi, number: int) -> None:
        for source, pred in zip(original.srcs, original.preds, strict=True):
            if pred in self._reached:
                phi.srcs.append(self._scalars.channel(source, number))
                phi.preds.append(pred)

    def _only_source(self, phi: Phi, dominating: int) -> Instr | None:
        """The one value that a phi merges, if any.

        Undefined sources count as that value where it dominates.
        """
        only: Instr | None = None
        undefined = False
        for source in phi.srcs:
            if source.op is UNDEF:
                undefined = True
            elif source is not phi and source is not only:
                if only is not None:
                    return None
                only = source
        if only is None:
            return self._table.undefined(phi.bits)
        return None if undefined and only.index > dominating else only


def _scalar_phi(original: Phi) -> Phi:
    phi = Phi(1, original.bits)
    inherit(phi, original)
    phi.uses = original.uses
    return phi
