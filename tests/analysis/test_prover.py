import json

import pytest
from nir_vectors import load_vectors
from typer.testing import CliRunner

from asbru.analysis.prover import trials
from asbru.analysis.prover.claim import Claim
from asbru.cli.app import app
from asbru.nir.domain import evaluate
from asbru.passes.rules.catalogue import RULES
from asbru.passes.rules.vocabulary import (
    a,
    b,
    bcsel,
    c,
    fabs,
    fadd,
    fcos,
    fexp2,
    ffma,
    fge,
    flog2,
    flt,
    fmul,
    fneg,
    fpow,
    frcp,
    frsq,
    fsin,
    fsqrt,
    iadd,
    iand,
    idiv,
    ieq,
    ilt,
    imul,
    inot,
    ishl,
    ishr,
    k,
    p,
    power_of_two,
    udiv,
    ushr,
)
from asbru.source.diagnostics import SourceError
from asbru.workbench import (
    INFINITY,
    NAN,
    ROUNDING,
    SIGNED_ZERO,
    Operation,
    Outcome,
    prove,
    rule,
    variables,
)

z3 = pytest.importorskip("z3")
ieee = pytest.importorskip("asbru.analysis.prover.ieee")
solving = pytest.importorskip("asbru.analysis.prover.solving")


@pytest.mark.parametrize(
    "compound, step",
    [
        (False, 29),
        pytest.param(False, 1, marks=pytest.mark.slow),
        pytest.param(True, 11, marks=pytest.mark.slow),
    ],
)
def test_the_solvers_opcodes_agree_with_the_vectors(shared, compound, step):
    domain = ieee.IeeeDomain()
    for vectors in load_vectors(shared).values():
        op = vectors[0].op
        if op.name in ieee.UNINTERPRETED or compound != (op.body is not None):
            continue
        for vector in vectors[::step]:
            sources = [
                [domain.constant(pattern, bits) for pattern in source]
                for source, bits in zip(vector.sources, vector.source_bits, strict=True)
            ]
            terms = evaluate(domain, op, sources, vector.bits)
            assert vector.accepts([value_of(term) for term in terms]), vector


def value_of(term):
    return z3.simplify(ieee.as_bits(term)).as_long()


@pytest.mark.parametrize(
    "wrong",
    [
        rule(fadd(a, 0.0), a),
        rule(fadd(a, 0.0), a, relaxes=NAN | INFINITY),
        rule(fmul(a, 0.0), 0.0, relaxes=SIGNED_ZERO | INFINITY),
        rule(inot(flt(a, b)), fge(a, b)),
        rule(fadd(fadd(a, b), c), fadd(a, fadd(b, c)), relaxes=NAN | INFINITY, widths=(16,)),
        rule(fmul(fneg(a), b), fmul(a, b), widths=(16,)),
        rule(fsin(fneg(a)), fsin(a)),
        rule(Operation("fddx")(a), 0.0, relaxes=SIGNED_ZERO | NAN | INFINITY),
        rule(fcos(fneg(a)), fneg(fcos(a)), relaxes=ROUNDING),
        rule(fsqrt(fmul(a, a)), a, relaxes=ROUNDING),
        rule(fabs(a), fmul(fsqrt(a), fsqrt(a)), relaxes=ROUNDING),
        rule(fsqrt(a), fmul(a, frsq(a)), relaxes=ROUNDING),
        rule(fpow(a, 0.25), frsq(frsq(a)), relaxes=ROUNDING),  # NaN for -0
        rule(fexp2(fadd(a, b)), fadd(fexp2(a), fexp2(b)), relaxes=ROUNDING),
        rule(ilt(a, iadd(a, 1)), True),
        rule(ishr(a, b), ushr(a, b)),
        rule(idiv(a, k), udiv(a, k), when=power_of_two(k)),
        rule(iand(a, 255), a, widths=(8, 16)),
        rule(ieq(imul(a, 0x9E3779B1), 12345), False),
    ],
    ids=repr,
)
def test_a_wrong_rule_is_refuted(wrong):
    verdict = prove(wrong)
    assert verdict.outcome is Outcome.REFUTED
    assert "the interpreter gives" in str(verdict)


@pytest.mark.parametrize(
    ("right", "outcome"),
    [
        (rule(fmul(a, 0.0), 0.0, relaxes=SIGNED_ZERO | NAN | INFINITY), Outcome.PROVED),
        (rule(Operation("fddx")(k), 0.0, relaxes=NAN | INFINITY), Outcome.PROVED),
        (rule(imul(ishl(a, b), c), imul(a, ishl(c, b))), Outcome.PROVED),
        (
            rule(fadd(fadd(a, b), c), fadd(a, fadd(b, c)), relaxes=ROUNDING),
            Outcome.PROVED_OVER_REALS,
        ),
        (rule(fpow(a, 0.25), frsq(frsq(fabs(a))), relaxes=ROUNDING), Outcome.PROVED_OVER_REALS),
        (rule(flog2(fexp2(a)), a, relaxes=ROUNDING), Outcome.PROVED_OVER_REALS),
        (rule(fcos(fneg(a)), fcos(a), widths=(16,)), Outcome.EXHAUSTED),
        (rule(fcos(fneg(a)), fcos(a)), Outcome.SAMPLED),
    ],
    ids=str,
)
def test_a_right_rule_is_reported_as_what_was_shown(right, outcome):
    assert prove(right).outcome is outcome


def double_angle(factor, width):
    replacement = fmul(fsin(fmul(a, 2.0)), factor)
    return rule(fmul(fsin(a), fcos(a)), replacement, relaxes=ROUNDING, widths=(width,))


@pytest.mark.parametrize(
    "wrong",
    [
        double_angle(0.6, 16),
        double_angle(0.505, 16),
        double_angle(0.50001, 32),
        rule(fsin(a), fsin(Operation("fmin")(a, 5000.0)), relaxes=ROUNDING, widths=(16,)),
        rule(fsin(a), fsin(Operation("fmin")(a, 5000.0)), relaxes=ROUNDING, widths=(32,)),
        rule(fsin(a), bcsel(ieq(a, 0x4321), 0.0, fsin(a)), relaxes=ROUNDING, widths=(16,)),
        rule(fmul(fsin(a), 0.001), 0.0, relaxes=ROUNDING, widths=(16,)),
        rule(fmul(fadd(a, b), 0.01), fmul(fadd(a, b), 0.0102), relaxes=ROUNDING, widths=(16,)),
        rule(flt(fsin(a), 0.5), flt(fsin(a), 0.51), relaxes=ROUNDING, widths=(16,)),
    ],
    ids=repr,
)
def test_an_inexact_rule_is_held_to_the_error_bound(wrong):
    assert prove(wrong).outcome is Outcome.REFUTED


@pytest.mark.parametrize(
    "right",
    [
        double_angle(0.5, 16),
        rule(fmul(fmul(a, 3.0), 1 / 3), a, relaxes=ROUNDING, widths=(16,)),
        rule(fmul(fadd(fadd(a, 0.1), 0.2), 64.0), fmul(fadd(a, 0.3), 64.0), None, ROUNDING, (16,)),
        rule(fsin(fadd(a, 3.14159)), fneg(fsin(a)), relaxes=ROUNDING, widths=(16,)),
    ],
    ids=repr,
)
def test_an_inexact_rule_of_one_half_is_run_on_every_input(right):
    verdict = prove(right)
    assert verdict.outcome is Outcome.EXHAUSTED and "within 2 ulp" in str(verdict)


def test_a_sample_is_not_said_to_hold():
    verdict = prove(double_angle(0.5, 32))
    assert verdict.outcome is Outcome.SAMPLED and "holds" not in str(verdict)


def test_the_error_bound_admits_every_rule_that_is_proved_over_the_reals(monkeypatch):
    monkeypatch.setattr(trials, "_SAMPLES", 1 << 11)
    monkeypatch.setattr(trials, "_EXHAUSTIVE_BITS", 0)
    claims = [Claim(each, w) for each in RULES if each.relaxes & ROUNDING for w in each.widths]
    assert len(claims) > 100
    assert [claim.rule for claim in claims if trials.try_inputs(claim).counterexample] == []


def test_the_solver_gets_the_same_problem_whatever_it_did_before(monkeypatch):
    problems = []
    add = z3.Solver.add
    monkeypatch.setattr(z3.Solver, "add", lambda s, f: (problems.append(f.sexpr()), add(s, f)))
    rules = [rule(imul(iadd(a, b), c), imul(iadd(a, c), b)), rule(frcp(frcp(a)), a, None, ROUNDING)]
    first = [prove(each) for each in rules], list(problems)
    problems.clear()
    older = [z3.BitVec(number, 32) for number in (2, 1, 0)]
    assert ([prove(each) for each in rules], problems) == first and older


def test_running_out_of_steps_proves_nothing(monkeypatch):
    monkeypatch.setattr(solving, "_STEPS", 1000)
    assert prove(rule(ffma(a, 1.0, b), fadd(a, b), widths=(32,))).outcome is Outcome.SAMPLED


def test_a_side_that_is_not_chosen_does_not_excuse_a_division_by_zero():
    replacement = bcsel(p, frcp(a), fmul(b, fmul(a, frcp(a))))
    assert not prove(rule(bcsel(p, frcp(a), b), replacement, relaxes=ROUNDING)).proved


def test_variables_of_one_name_stay_apart():
    (other,) = variables("a")
    assert prove(rule(iand(a, other), a)).outcome is Outcome.REFUTED


@pytest.mark.parametrize(
    ("malformed", "message"),
    [
        (lambda: rule(iand(a, a), b), "does not bind b"),
        (lambda: rule(Operation("fdot2")(a, b), a), "fdot2"),
        (lambda: rule(fneg(a), a, widths=(8,)), "no 8-bit form"),
        (lambda: rule(flt(a, b), a, widths=(32,)), "differ in width"),
    ],
)
def test_a_malformed_rule_is_refused(malformed, message):
    with pytest.raises(ValueError, match=message):
        prove(malformed())


def run(*arguments):
    return CliRunner().invoke(app, ["prove", "-j", "1", *arguments])


def test_the_command_ends_with_the_counts():
    result = run("--only", "ineg(ineg(", "--require", "90")
    assert result.exit_code == 0
    assert result.output.startswith("integer and boolean rules: 1 of 1 proved")


def test_the_command_on_a_file(tmp_path):
    path = tmp_path / "my rules.py"
    path.write_text(
        "from asbru.workbench import *\n(a,) = variables('a')\n"
        "fcos, fneg = Operation('fcos'), Operation('fneg')\n"
        "RULES = [rule(fcos(fneg(a)), fcos(a), widths=(16,)), rule(fneg(a), a)]\n"
    )
    result = run(str(path), "--format", "json")
    outcomes = [json.loads(line)["outcome"] for line in result.output.splitlines()]
    assert (result.exit_code, outcomes) == (1, ["checked exhaustively", "refuted"])
    assert run(str(path), "--only", "fcos").exit_code == 0
    assert run(str(path), "--only", "fcos", "--require", "90").exit_code == 1

    name, listed = "fcos(fneg(a)) -> fcos(a)", tmp_path / "unproved.toml"
    for text, only, status in [
        (f'"{name}" = "cosine is even"', "fcos", 0),
        ("", "fcos", 1),
        (f'"{name}" = ""', "fcos", 1),
        (f'"{name}" = "even"\n"fcos(a) -> a" = "gone"', "fcos", 1),
        (f'"{name}" = "even"\n"fneg(a) -> a" = "no reason excuses a refuted rule"', "", 1),
    ]:
        listed.write_text(text)
        assert run(str(path), "--only", only, "--unproved", str(listed)).exit_code == status


def test_a_fault_in_the_file_is_located(tmp_path):
    path = tmp_path / "rules.py"
    path.write_text("\nRULES = [nothing]\n")
    error = run(str(path)).exception
    assert isinstance(error, SourceError)
    assert str(error).startswith(f"{path}:2:10: NameError")
