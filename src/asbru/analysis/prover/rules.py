"""Proving a rule at every width that it matches."""

from __future__ import annotations

from asbru.analysis.prover.claim import Claim, is_float_rule
from asbru.analysis.prover.derivatives import without_derivatives
from asbru.analysis.prover.error_bound import ULPS
from asbru.analysis.prover.solving import solve
from asbru.analysis.prover.trials import Inputs, replay, try_inputs
from asbru.analysis.prover.verdicts import Outcome, Verdict
from asbru.nir.floats import from_bits, signed
from asbru.passes.rules.pattern import RELAXATION_NAMES, Rule


def prove(rule: Rule, effort: int = 1) -> Verdict:
    """`effort` multiplies the steps that the solver may take."""
    plain = without_derivatives(rule)
    results = [_settle(Claim(plain, width), effort) for width in rule.widths]
    worst = max((outcome for outcome, _ in results), key=list(Outcome).index)
    details = tuple(detail for _, detail in results if detail)
    relaxed = [name for flag, name in RELAXATION_NAMES.items() if rule.relaxes & flag]
    text = f"{rule!r} (relaxes {', '.join(relaxed)})" if relaxed else repr(rule)
    return Verdict(text, is_float_rule(rule), rule.widths, worst, details)


def _settle(claim: Claim, effort: int) -> tuple[Outcome, str]:
    answer = solve(claim, effort)
    if answer == "proved" and not claim.over_reals:
        return Outcome.PROVED, ""
    if isinstance(answer, dict):
        return Outcome.REFUTED, _describe(claim, answer)
    trial = try_inputs(claim)  # Also after a proof over the reals, which have no -0 or infinity.
    if trial.counterexample is not None:
        return Outcome.REFUTED, _describe(claim, trial.counterexample)
    if answer == "proved":
        return Outcome.PROVED_OVER_REALS, ""
    gave_up = f"at {claim.width} bits the solver gave up"
    if not trial.exhaustive:
        return Outcome.SAMPLED, f"{gave_up}; no counterexample in {trial.count:,} samples"
    bound = f", to within {ULPS} ulp a step" if claim.over_reals else ""
    return Outcome.EXHAUSTED, f"{gave_up}; it holds for all {trial.count:,} inputs{bound}"


def _show(pattern: int, bits: int, is_float: bool) -> str:
    if bits == 1:
        return "true" if pattern else "false"
    number = f"{from_bits(pattern, bits):.9g}" if is_float else signed(pattern, bits)
    return f"{number} (0x{pattern:0{bits // 4}x})"


def _describe(claim: Claim, inputs: Inputs) -> str:
    given = ", ".join(
        f"{name} = {_show(value, claim.bits(name), claim.is_float(name))}"
        for name, value in inputs.items()
    )
    bits = claim.bits(claim.rule.search)
    before, after = (_show(side, bits, claim.gives_float) for side in replay(claim, inputs))
    return f"at {claim.width} bits, {given}: the interpreter gives {before} before, {after} after"
