"""Asks Z3 to prove a claim. Work is bounded in steps, so verdicts do not vary with load."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Final, Literal

import z3  # type: ignore[import-untyped]

from asbru.analysis.prover.claim import Claim
from asbru.analysis.prover.ieee import IeeeDomain, Symbol
from asbru.analysis.prover.reals import NoRealMeaningError, Partial, RealDomain, as_real
from asbru.analysis.prover.trials import Inputs, refutes
from asbru.nir import ops
from asbru.nir.floats import to_bits
from asbru.passes.rules.pattern import Expression, Term, Variable

Answer = Inputs | Literal["proved", "unknown"]

_STEPS: Final = 20_000_000
_FIRST_TRY_STEPS: Final = 300_000
_REAL_STEPS: Final = 1_000_000
_MOST_CASES: Final = 256
_MOST_EXCEPTIONS: Final = 4
_SHIFTS: Final = (ops.ishl, ops.ishr, ops.ushr)


def solve(claim: Claim, effort: int) -> Answer:
    """A counterexample, confirmed by running it; else whether the claim was proved."""
    if claim.over_reals:
        try:
            return _solve_over_reals(claim, _REAL_STEPS * effort)
        except NoRealMeaningError:
            return "unknown"
    answer = _solve_cases(claim, _cases(claim, False), _FIRST_TRY_STEPS)
    if answer == "unknown":
        answer = _solve_cases(claim, _cases(claim, True), _STEPS * effort)
    return answer


def _check(formula: Symbol, steps: int, bit_blast: bool) -> tuple[Symbol, Symbol]:
    """Z3's answer, and a model if there is one.

    Z3 orders terms by when they were made, and the steps that it needs depend on that order. So all
    its work, simplifying too, is done in a fresh context, where earlier rules leave no trace.
    """
    context = z3.Context()
    formula = formula.translate(context)
    if bit_blast:
        formula = z3.simplify(formula, som=True, bv_sort_ac=True)
        if z3.is_false(formula):
            return z3.unsat, None
    solver = z3.SolverFor("QF_FPBV", context) if bit_blast else z3.Solver(ctx=context)
    solver.set("rlimit", steps)
    solver.add(formula)
    answer = solver.check()
    return answer, solver.model().translate(z3.main_ctx()) if answer == z3.sat else None


def _solve_cases(claim: Claim, cases: Iterator[dict[Term, Symbol]], steps: int) -> Answer:
    for inputs in cases:
        applies, agree = claim.judge(IeeeDomain(), inputs)
        answer, model = _check(z3.And(applies == 1, agree == 0), steps, True)
        if answer == z3.sat:
            found = {name: model.eval(term, True).as_long() for name, term in inputs.items()}
            # The solver may have made up a sine or a logarithm that does not exist.
            return found if refutes(claim, found) else "unknown"
        if answer != z3.unsat:
            return "unknown"
    return "proved"


def _cases(claim: Claim, finely: bool) -> Iterator[dict[Term, Symbol]]:
    """A case split that covers every input."""
    choices: list[list[Symbol]] = []
    count = 1
    for variable in claim.variables:
        whole = z3.BitVec(len(choices), claim.bits(variable))
        parts = _split(claim, variable, whole) if finely or whole.size() == 1 else [whole]
        choices.append(parts if count * len(parts) <= _MOST_CASES else [whole])
        count *= len(choices[-1])
    for case in itertools.product(*choices):
        yield dict(zip(claim.variables, case, strict=True))


def _split(claim: Claim, variable: Variable, whole: Symbol) -> list[Symbol]:
    """Splits on the few bits that keep the solver from seeing two circuits as equal."""
    bits = whole.size()
    if bits == 1:
        return [z3.BitVecVal(value, 1) for value in (0, 1)]
    readers = [t for t in claim.terms if isinstance(t, Expression) and variable in t.operands]
    if any(reader.op in _SHIFTS and reader.operands[1] is variable for reader in readers):
        return [z3.Concat(z3.Extract(bits - 1, 5, whole), z3.BitVecVal(n, 5)) for n in range(32)]
    if any(reader.op is ops.bit_count for reader in readers):
        lowest_one = [z3.BitVecVal(1 << place, bits) for place in range(bits)]
        # Every other value: the last case maps the powers of two to 0.
        return [*lowest_one, z3.If(whole & (whole - 1) == 0, 0, whole)]
    if any(reader.op in (ops.idiv, ops.irem, ops.imod) for reader in readers):
        return [z3.Concat(z3.BitVecVal(sign, 1), z3.Extract(bits - 2, 0, whole)) for sign in (0, 1)]
    return [whole]


def _unknown_real(claim: Claim, variable: Variable) -> Symbol:
    name, bits = claim.variables.index(variable), claim.bits(variable)
    is_integer = bits == 1 or any(
        isinstance(term, Expression) and term.op is not ops.bcsel and variable in term.operands
        for term in claim.terms
        if not claim.is_float(variable)
    )
    return z3.BitVec(name, bits) if is_integer else z3.Real(name)


def _pattern(value: Symbol, bits: int) -> int:
    if z3.is_bv(value):
        return int(value.as_long())
    return to_bits(
        float((value.approx() if z3.is_algebraic_value(value) else value).as_fraction()), bits
    )


def _solve_over_reals(claim: Claim, steps: int) -> Answer:
    domain, rule = RealDomain(), claim.rule
    unknowns: dict[Term, Symbol] = {
        variable: _unknown_real(claim, variable) for variable in claim.variables
    }
    known: dict[Term, Partial] = {
        variable: Partial(unknown, z3.BoolVal(True)) for variable, unknown in unknowns.items()
    }
    before, after = (claim.value(side, domain, known) for side in (rule.search, rule.replace))
    sides = [before.value, after.value]
    if claim.gives_float or any(z3.is_real(side) for side in sides):
        sides = [as_real(side) for side in sides]
    assumed = [before.defined, z3.Or(sides[0] != sides[1], z3.Not(after.defined))]
    if rule.when is not None:
        assumed.append(claim.value(rule.when, domain, known).value == 1)
    for _ in range(_MOST_EXCEPTIONS):
        answer, model = _check(z3.And(*domain.facts, *assumed), steps, False)
        if answer != z3.sat:
            return "proved" if answer == z3.unsat else "unknown"
        point = {variable: model.eval(unknown, True) for variable, unknown in unknowns.items()}
        found = {name: _pattern(value, claim.bits(name)) for name, value in point.items()}
        if refutes(claim, found):
            return found
        if z3.is_true(model.eval(after.defined, True)):
            break
        # The replacement passes through an infinity at this one point, and still comes out right.
        assumed.append(z3.Or([unknowns[name] != value for name, value in point.items()]))
    return "unknown"
