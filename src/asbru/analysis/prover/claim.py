"""The proof obligation of a rule at one width, shared by the solver and the interpreter."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import TypeVar

from asbru.nir import ops
from asbru.nir.domain import Domain, apply_scalar
from asbru.nir.domain import Term as Value
from asbru.passes.rules import pattern
from asbru.passes.rules.pattern import Expression, Literal, Rule, Term, Variable

V = TypeVar("V")


def subterms(term: Term | None) -> Iterator[Term]:
    if term is not None:
        yield term
        if isinstance(term, Expression):
            for operand in term.operands:
                yield from subterms(operand)


def _float_terms(root: Term | None) -> list[Term]:
    """The terms that an opcode reads or writes as floats."""
    found: list[Term] = []
    for term in subterms(root):
        if isinstance(term, Expression):
            typed = [*zip(term.operands, term.op.inputs, strict=True), (term, term.op.output)]
            found += [part for part, kind in typed if kind.base == "float"]
        elif isinstance(term, Literal) and isinstance(term.value, float):
            found.append(term)
    return found


def is_float_rule(rule: Rule) -> bool:
    return any(_float_terms(side) for side in (rule.search, rule.replace, rule.when))


class Claim:
    """That both sides of `rule` agree at `width`, less what the rule relaxes.

    Raises `ValueError` if the rule is malformed.
    """

    def __init__(self, rule: Rule, width: int) -> None:
        self.rule = rule
        self.width = width
        self.terms = [
            term for side in (rule.search, rule.replace, rule.when) for term in subterms(side)
        ]
        self.variables = list(dict.fromkeys(t for t in self.terms if isinstance(t, Variable)))
        self._floats = {
            term for side in (rule.search, rule.replace, rule.when) for term in _float_terms(side)
        }
        self.gives_float = self.is_float(rule.search) or self.is_float(rule.replace)
        self.over_reals = bool(rule.relaxes & pattern.ROUNDING)
        self._check_form()

    def _check_form(self) -> None:
        rule = self.rule
        bound = set(subterms(rule.search))
        faults = [
            f"the search does not bind {name}" for name in self.variables if name not in bound
        ]
        if self.bits(rule.search) != self.bits(rule.replace):
            faults.append("its sides differ in width")
        if rule.when is not None and self.bits(rule.when) != 1:
            faults.append("its condition is not a boolean")
        for term in self.terms:
            if isinstance(term, Expression):
                faults += self._expression_faults(term)
        if faults:
            raise ValueError(f"{rule!r}, at {self.width} bits: {faults[0]}")

    def _expression_faults(self, term: Expression) -> list[str]:
        op, bits = term.op, self._operand_bits(term)
        if op.horizontal:
            return [f"{op.name} is not a function of scalars"]
        if bits not in op.bit_sizes:
            return [f"{op.name} has no {bits}-bit form"]
        return [
            f"{operand!r} should have {kind.bits or bits} bits"
            for operand, kind in zip(term.operands, op.inputs, strict=True)
            if self.bits(operand) != (kind.bits or bits)
        ]

    def _operand_bits(self, term: Expression) -> int:
        sizing = term.op.sizing_input
        return self.bits(term.operands[sizing]) if sizing >= 0 else 32

    def bits(self, term: Term) -> int:
        return term.bits or self.width

    def is_float(self, term: Term) -> bool:
        if isinstance(term, Expression) and term.op is ops.bcsel and term not in self._floats:
            return any(self.is_float(operand) for operand in term.operands[1:])
        return term in self._floats

    def value(self, term: Term, domain: Domain[V], known: dict[Term, V]) -> V:
        """Evaluates a term. `known` starts with the variables, and gains every subterm."""
        if term not in known:
            if isinstance(term, Literal):
                known[term] = domain.constant(term.pattern(self.bits(term)), self.bits(term))
            else:
                assert isinstance(term, Expression)
                sources = [self.value(operand, domain, known) for operand in term.operands]
                known[term] = apply_scalar(domain, term.op, sources, self._operand_bits(term))
        return known[term]

    def judge(self, domain: Domain[V], inputs: Mapping[Term, V]) -> tuple[V, V]:
        """Two booleans: whether the rule applies to the inputs, and whether its sides are equal."""
        known = dict(inputs)

        def typed(term: Term, base: str) -> Value:
            return Value(domain, self.value(term, domain, known), base, self.bits(term))

        rule = self.rule
        before, after = typed(rule.search, "uint"), typed(rule.replace, "uint")
        applies = typed(rule.when, "bool") if rule.when else before.constant(1, "bool", 1)
        for term in dict.fromkeys(_float_terms(rule.search)):
            met = typed(term, "float")
            if rule.relaxes & (pattern.NAN | pattern.ROUNDING):
                applies = applies & met.eq(met)
            if rule.relaxes & (pattern.INFINITY | pattern.ROUNDING):
                applies = applies & abs(met).ne(math.inf)
        agree = before.eq(after)
        if self.gives_float:
            agree = agree | self._agree_as_floats(before.viewed("float"), after.viewed("float"))
        return applies.value, agree.value

    def _agree_as_floats(self, before: Value, after: Value) -> Value:
        agree = before.ne(before) & after.ne(after)
        if self.rule.relaxes & (pattern.SIGNED_ZERO | pattern.ROUNDING):
            return agree | (before.eq(0) & after.eq(0))
        return agree
