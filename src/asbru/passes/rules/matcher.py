"""Finds the rule that applies to an instruction."""

from __future__ import annotations

from asbru.nir import ops
from asbru.nir.folding import fold_scalar
from asbru.nir.ir import Instr
from asbru.nir.op import LOAD_CONST
from asbru.passes.analyses.intervals import (
    Range,
    decide,
    float_constant,
    integer_constant,
    is_float_test,
)
from asbru.passes.analyses.ranges import Ranges
from asbru.passes.rules.index import FlatPattern, RuleSet, Step
from asbru.passes.rules.pattern import EXACT, NAN, Expression, Literal, Rule, Term, Variable


class Match:
    """The state of one match. `mediump` says that no matched instruction is highp."""

    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._matched: list[Instr] = []
        self._places: dict[Variable, int] = {}
        self.width = 0
        self.mediump = True
        self.exact = False

    def find(self, rules: RuleSet, instr: Instr) -> Rule | None:
        for flat in rules.candidates(instr):
            if self._has_shape(flat.steps, instr) and self._is_allowed(flat):
                return flat.rule
        return None

    def values(self) -> dict[Variable, Instr]:
        """What the variables of the rule that was found stand for."""
        return {variable: self._matched[place] for variable, place in self._places.items()}

    def _has_shape(self, steps: list[Step], root: Instr) -> bool:
        matched = self._matched
        while len(matched) < len(steps):
            matched.append(root)
        matched[0] = root
        for number in range(1, len(steps)):
            step = steps[number]
            value = matched[step.parent].srcs[step.slot]
            if step.op is not None:
                if value.op is not step.op or (step.single_use and value.uses != 1):
                    return False
                literal = step.literal
                if literal is not None and value.values[0] != literal.pattern(value.bits):
                    return False
            if step.same >= 0 and value is not matched[step.same]:
                return False
            matched[number] = value
        return root.uses == 1 or not steps[0].single_use

    def _is_allowed(self, flat: FlatPattern) -> bool:
        """Checks widths, exactness and the rule's condition, once the pattern has matched."""
        width, mediump, exact = 0, True, False
        for number, step in enumerate(flat.steps):
            value = self._matched[number]
            if not step.bits and not width:
                width = value.bits
            if value.bits != (step.bits or width):
                return False
            if step.computes:
                exact = exact or value.exact
                mediump = mediump and (value.mediump or value.srcs[-1].bits == 1)
        rule = flat.rule
        if (width and width not in rule.widths) or (exact and rule.relaxes != EXACT):
            return False
        self._places, self.width, self.mediump, self.exact = flat.places, width, mediump, exact
        return rule.when is None or self._holds(rule.when, rule.relaxes & NAN != 0)

    def _holds(self, condition: Term, ignore_nan: bool) -> bool:
        folded = self._fold(condition)
        if folded >= 0:
            return folded == 1
        assert isinstance(condition, Expression)
        test, operands = condition.op, condition.operands
        if test is ops.iand:
            return self._holds(operands[0], ignore_nan) and self._holds(operands[1], ignore_nan)
        floats = is_float_test(test)
        left, right = self._range(operands[0], floats), self._range(operands[1], floats)
        if test is ops.feq:
            return right is not None and right.whole and _is_floor_of(operands[0], operands[1])
        if left is None or right is None or (floats and self.exact):
            return False
        return decide(test, left, right, ignore_nan) is True

    def _range(self, term: Term, floats: bool) -> Range | None:
        if isinstance(term, Variable):
            value = self._matched[self._places[term]]
            return self._ranges.of_float(value) if floats else self._ranges.of_integer(value)
        folded = self._fold(term)
        if folded < 0:
            return None
        return float_constant(folded, self._bits(term)) if floats else integer_constant(folded)

    def _bits(self, term: Term) -> int:
        return term.bits or self.width

    def _fold(self, term: Term) -> int:
        """The bit pattern of a term; -1 unless it is constant."""
        if isinstance(term, Variable):
            value = self._matched[self._places[term]]
            return value.values[0] if value.op is LOAD_CONST else -1
        if isinstance(term, Literal):
            return term.pattern(self._bits(term))
        assert isinstance(term, Expression)
        op, operands = term.op, term.operands
        first = self._fold(operands[0])
        if first < 0:
            return -1
        patterns = [first]
        for number in range(1, len(operands)):
            patterns.append(self._fold(operands[number]))
            if patterns[-1] < 0:
                return -1
        bits = self._bits(operands[op.sizing_input]) if op.sizing_input >= 0 else 32
        return fold_scalar(op, patterns, bits)


def _is_floor_of(term: Term, operand: Term) -> bool:
    return isinstance(term, Expression) and term.op is ops.ffloor and term.operands[0] is operand
