"""One seed is one test: a program, its inputs, and the GPU and level to compile it for."""

from __future__ import annotations

from dataclasses import replace
from random import Random
from typing import Final

from asbru.analysis.verify.verifier import Settings, Verdict, verify
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.isa.gpus import GPUS
from random_programs.invariance import position_moves
from random_programs.programs import INVARIANT, generate_program, is_small

_LEVEL_WEIGHTS: Final = (4, 7, 8, 1)
_VALIDATED_SHARE: Final = 0.1
_PILOT_SHARE: Final = 0.2
TRIALS: Final = 1


def target_for(seed: int) -> Options:
    random = Random(f"target {seed}")
    level = random.choices(range(4), _LEVEL_WEIGHTS)[0]
    return Options(
        core=GPUS[seed % len(GPUS)].short_name,
        level=level if is_small(seed) else min(level, 2),  # -O3 takes ten times as long.
        pilot=random.random() < _PILOT_SHARE,
        validate=random.random() < _VALIDATED_SHARE,
    )


def fuzz_one(seed: int, nir_only: bool = False) -> Verdict:
    text, options = generate_program(seed), target_for(seed)
    program = text_input(f"{seed}.shader_test", text)
    (verdict,) = verify([options], Settings(seed, TRIALS, nir_only), program)
    if verdict.result == "pass" and INVARIANT in text and position_moves(program, options, seed):
        return replace(verdict, result="differs", message="the varyings move an invariant position")
    return verdict
