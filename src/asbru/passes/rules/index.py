"""Compiles patterns to flat lists of tests, indexed by the opcodes of an instruction and its
sources.
"""

from __future__ import annotations

from itertools import product

from asbru.nir.ir import Instr
from asbru.nir.op import LOAD_CONST, NUMBER_BITS, Op
from asbru.passes.rules.pattern import Expression, Literal, Rule, Term, Variable


class Step:
    """One term of a pattern: source `slot` of what step `parent` matched. Step 0 is the root.

    The value must have the opcode `op`, if there is one, and be that of step `same`, if that is
    not negative.
    """

    def __init__(self, term: Term, parent: int, slot: int) -> None:
        self.parent = parent
        self.slot = slot
        self.bits = term.bits
        self.op: Op | None = LOAD_CONST if _is_constant(term) else None
        self.literal = term if isinstance(term, Literal) else None
        self.same = -1
        self.computes = False
        self.single_use = False
        if isinstance(term, Expression):
            self.op, self.computes, self.single_use = term.op, True, term.single_use


class FlatPattern:
    """A rule's search pattern, with each pair of commutative operands in one fixed order."""

    def __init__(self, rule: Rule, search: Expression) -> None:
        self.rule = rule
        self.steps: list[Step] = []
        self.places: dict[Variable, int] = {}
        self._flatten(search, 0, 0)

    def _flatten(self, term: Term, parent: int, slot: int) -> None:
        number, step = len(self.steps), Step(term, parent, slot)
        self.steps.append(step)
        if isinstance(term, Expression):
            for place, operand in enumerate(term.operands):
                self._flatten(operand, number, place)
        elif isinstance(term, Variable) and self.places.setdefault(term, number) != number:
            step.same = self.places[term]

    def suits(self, srcs: list[Instr]) -> bool:
        """Whether the opcodes of the root's sources are the right ones."""
        for step in self.steps[1:]:
            if step.parent == 0 and step.op is not None and step.op is not srcs[step.slot].op:
                return False
        return True


class RuleSet:
    """Rules with their index, which is built on demand since a shader has few of the opcodes."""

    def __init__(self, rules: list[Rule]) -> None:
        self._rules: dict[Op, list[Rule]] = {}
        for rule in rules:
            self._rules.setdefault(rule.search.op, []).append(rule)
        self._patterns: dict[Op, list[FlatPattern]] = {}
        self._candidates: dict[int, list[FlatPattern]] = {}

    def candidates(self, instr: Instr) -> list[FlatPattern]:
        key = 0
        for source in instr.srcs:
            key = key << NUMBER_BITS | source.op.number
        key = key << NUMBER_BITS | instr.op.number
        found = self._candidates.get(key)
        if found is not None:
            return found
        suitable = [flat for flat in self._patterns_of(instr.op) if flat.suits(instr.srcs)]
        self._candidates[key] = suitable
        return suitable

    def _patterns_of(self, op: Op) -> list[FlatPattern]:
        if op not in self._patterns:
            rules = self._rules.get(op, [])
            self._patterns[op] = [
                FlatPattern(rule, flat) for rule in rules for flat in _orders(rule.search)
            ]
        return self._patterns[op]


def _is_constant(term: Term) -> bool:
    return isinstance(term, Literal) or (isinstance(term, Variable) and term.constant)


def _orders(term: Expression) -> list[Expression]:
    """The commuted variants of a pattern. Constants are canonically second, so they stay there."""
    choices = [
        list[Term](_orders(operand)) if isinstance(operand, Expression) else [operand]
        for operand in term.operands
    ]
    orders = [list(chosen) for chosen in product(*choices)]
    if term.op.commutative and term.operands[0] is not term.operands[1]:
        orders += [[order[1], order[0], *order[2:]] for order in orders]
        orders = [order for order in orders if _is_constant(order[1]) or not _is_constant(order[0])]
    return [Expression(term.op, order, term.bits, term.single_use) for order in orders]
