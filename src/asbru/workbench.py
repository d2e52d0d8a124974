"""What to do with a NIR shader: run it, transform it, compile it; and how to add a rule.

See docs/nir.md.
"""

from __future__ import annotations

from collections.abc import Iterable

from asbru import nir
from asbru.analysis.prover.verdicts import Outcome, Verdict
from asbru.driver.compile import Compilation, finish_compiling, run_steps
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.driver.passes import run_passes
from asbru.execute.interpreter.standalone import assert_same_behaviour, interpret
from asbru.isa.binary import Program
from asbru.passes.rules.index import RuleSet
from asbru.passes.rules.pattern import (
    INFINITY,
    NAN,
    ROUNDING,
    SIGNED_ZERO,
    Operation,
    Rule,
    once,
    rule,
    variables,
)
from asbru.passes.simplify.walk import simplify_with
from asbru.source import types
from asbru.source.interface import ProgramInterface

__all__ = [
    "INFINITY",
    "NAN",
    "ROUNDING",
    "SIGNED_ZERO",
    "Operation",
    "Outcome",
    "Rule",
    "Verdict",
    "apply_rules",
    "assert_same_behaviour",
    "compile_shaders",
    "interpret",
    "once",
    "prove",
    "rule",
    "run_passes",
    "types",
    "variables",
]


def apply_rules(shader: nir.Shader, rules: Iterable[Rule]) -> bool:
    """Scalarises the shader, applies these rules and no others, and removes dead code."""
    rule_set = RuleSet(list(rules))
    return run_passes(shader, [lambda shader: simplify_with(shader, rule_set), "dce"])


def prove(rule: Rule, effort: int = 1) -> Verdict:
    """Needs the `prove` extra. `effort` multiplies the steps that the solver may take."""
    from asbru.analysis.prover import rules

    return rules.prove(rule, effort)


def compile_shaders(*shaders: nir.Shader, core: str = "g52", level: int = 2) -> Program:
    """Compiles one shader, or a vertex and a fragment shader. They are not changed."""
    for shader in shaders:
        nir.validate(shader)
    copies = [nir.clone_shader(shader) for shader in shaders]
    options = Options(core=core, level=level, validate=True)
    state = Compilation(Input("<nir>", ()), options, None, copies, ProgramInterface(), [])
    return finish_compiling(run_steps(state, ("inline", "link")))
