"""What to do with a NIR shader: run it, transform it, compile it; and how to add a rule.

See docs/nir.md.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from asbru import nir
from asbru.analysis.prover.verdicts import Outcome, Verdict
from asbru.driver.api import Source, program_input
from asbru.driver.compile import Compilation, finish_compiling, run_steps
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.driver.passes import run_passes
from asbru.execute.interpreter.standalone import assert_same_behaviour, interpret
from asbru.isa.binary import Program
from asbru.passes.program import Extension
from asbru.passes.rules.catalogue import RULES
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
    "read_shaders",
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


def read_shaders(source: Source, options: Options | None = None) -> list[nir.Shader]:
    """The stages of a program, given as for `asbru.compile`, vertex first.

    Calls are inlined. Uniforms, inputs and outputs are still variables, with their names.
    """
    state = Compilation(
        program_input(source), options or Options(), None, [], ProgramInterface(), []
    )
    return run_steps(state, ("read", "inline")).shaders


def compile_shaders(
    *shaders: nir.Shader,
    core: str = "g52",
    level: int = 2,
    driver: str = "panfrost",
    rules: Iterable[Rule] = (),
    passes: Iterable[Callable[[nir.Shader], bool]] = (),
) -> Program:
    """Compiles one shader, or a vertex and a fragment shader. They are not changed.

    `rules` join the optimiser's, and come before them. `passes` run once on each stage, when it
    is scalar and unrolled but not yet lowered.
    """
    for shader in shaders:
        nir.validate(shader)
    own = list(rules)
    if own and level == 0:
        raise ValueError("level 0 applies no rules")
    checked: list[Callable[[nir.Shader], bool]] = [
        partial(run_passes, passes=[each]) for each in passes
    ]
    extension = (
        Extension(checked, RuleSet([*own, *RULES]) if own else None) if own or checked else None
    )
    copies = [nir.clone_shader(shader) for shader in shaders]
    options = Options(core=core, level=level, driver=driver, validate=True, debug=True)
    state = Compilation(
        Input("<nir>", ()), options, None, copies, ProgramInterface(), [], extension
    )
    return finish_compiling(run_steps(state, ("inline", "link")))
