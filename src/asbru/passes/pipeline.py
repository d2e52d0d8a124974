"""The order of the NIR passes, from a linked program to what the back end takes.

That is the *core form*: one function, no variables, scalar arithmetic, and only the opcodes and
intrinsics that the back end selects.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.nir.ir import Shader
from asbru.passes.analyses.derefs import temporaries
from asbru.passes.program import Linked
from asbru.passes.registry import PASSES, PROGRAM_PASSES
from asbru.passes.simplify.walk import simplify_with

_Observer = Callable[[str, Shader], None]


class Step:
    """Runs `passes` at the given -O `levels`, and `then` if any of them changed the shader.

    Both are repeated, up to `rounds` times, for as long as that happens.
    """

    def __init__(
        self,
        passes: str,
        levels: str = "0123",
        when: Callable[[Shader], bool] | None = None,
        then: tuple[Step, ...] = (),
        rounds: int = 1,
    ) -> None:
        self.passes = passes.split()
        self.levels = levels
        self.when = when
        self.then = then
        self.rounds = rounds


def _has_variables(shader: Shader) -> bool:
    return bool(temporaries(shader, shader.main))


def _is_fragment(shader: Shader) -> bool:
    return shader.stage == "fragment"


# `simplify` (at -O0, `scalarise`) and `dce`, unless nothing has changed since they found no work.
_TIDY: Final = Step("tidy")
# Simplifying makes array indices constant.
_PROMOTE_AGAIN: Final = Step("promote", when=_has_variables, then=(_TIDY,))
_AFTER_UNROLLING: Final = (Step("promote"), _TIDY, _PROMOTE_AGAIN)
# Every stage must have come this far before it runs.
_JOIN: Final = Step("pack_varyings", "123", then=(Step("dce"), Step("tidy", when=_is_fragment)))

PIPELINE: Final = [
    Step("drop_varyings", "123"),  # The fragment stage goes first, so what it reads is known.
    Step("split_copies promote"),
    Step("exactness"),  # Before any pass that may round differently.
    Step("widen", "123"),
    Step("matrices", "123"),  # While a column is still one value.
    _TIDY,
    _PROMOTE_AGAIN,
    Step("exits", "23", then=(_TIDY,)),
    # Each round unrolls one level of a nest of loops.
    Step("unroll_small", "1", then=_AFTER_UNROLLING, rounds=8),
    Step("unroll", "23", then=_AFTER_UNROLLING, rounds=8),
    Step("user_passes", then=(_TIDY,)),
    Step("tables indexing promote scratch", when=_has_variables, then=(_TIDY,)),
    Step("lower"),  # After unrolling, which makes divisors and exponents constant.
    _TIDY,
    # Each round flattens the `if`s that the last one made small.
    Step("if_conversion", "123", then=(_TIDY,), rounds=3),
    _JOIN,
    Step("hoist unit_vectors scales", "23", then=(_TIDY,)),
    Step("factors", "23", then=(Step("dce"),)),
    Step("sums", "23"),
    Step("tidy", "23"),
    Step("lower_user_rules", then=(Step("scalarise dce"),)),  # They may bring in any opcode.
    Step("chains", "123", then=(Step("dce"),)),  # After the rules, which would undo its order.
    Step("trim_loads sink licm dce", "123"),
]


def optimise_program(program: Linked, level: int = 2, after_pass: _Observer | None = None) -> None:
    stages = [_Stage(shader, program, level, after_pass) for shader in reversed(program.shaders)]
    join = PIPELINE.index(_JOIN)
    for stage in stages:
        stage.run_all(PIPELINE[:join])
    if str(level) in _JOIN.levels and stages[0].run_pass(_JOIN.passes[0]):
        for stage in stages:
            stage.is_tidy = False
            stage.run_all(list(_JOIN.then))
    for stage in reversed(stages):
        stage.run_all(PIPELINE[join + 1 :])


class _Stage:
    def __init__(
        self, shader: Shader, program: Linked, level: int, after_pass: _Observer | None
    ) -> None:
        self._shader = shader
        self._program = program
        self._level = str(level)
        self._after_pass = after_pass
        self.is_tidy = False

    def run_all(self, steps: list[Step]) -> None:
        for step in steps:
            if self._level in step.levels and (step.when is None or step.when(self._shader)):
                for _ in range(step.rounds):
                    if not any([self.run_pass(name) for name in step.passes]):  # noqa: C419
                        break
                    self.run_all(list(step.then))

    def run_pass(self, name: str) -> bool:
        if name == "tidy":
            return self._tidy()
        extension = self._program.extension
        if name in ("user_passes", "lower_user_rules"):
            if extension is None:
                return False
            passes = extension.passes if name == "user_passes" else [PASSES["lower"]]
            changed, seen = any([each(self._shader) for each in passes]), [self._shader]  # noqa: C419
        elif name == "simplify" and extension is not None and extension.rules is not None:
            changed, seen = simplify_with(self._shader, extension.rules), [self._shader]
        elif name in PASSES:
            changed, seen = PASSES[name](self._shader), [self._shader]
        else:
            seen = PROGRAM_PASSES[name](self._shader, self._program)
            changed = bool(seen)
        self.is_tidy = self.is_tidy and not changed
        if self._after_pass is not None:
            for shader in seen:
                self._after_pass(name, shader)
        return changed

    def _tidy(self) -> bool:
        if self.is_tidy:
            return False
        changed = self.run_pass("scalarise" if self._level == "0" else "simplify")
        self.run_pass("dce")
        self.is_tidy = not changed
        return changed
