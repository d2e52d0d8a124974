"""Tests a claim in the interpreter: on one counterexample, on every input, or on samples."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

import numpy as np

from asbru.analysis.prover.claim import Claim
from asbru.analysis.prover.error_bound import exceeds_bound
from asbru.execute.interpreter.alu import ARRAYS
from asbru.execute.interpreter.values import FLOATING, UNSIGNED, Lanes
from asbru.passes.rules.pattern import Literal, Term, Variable

Inputs = dict[Term, int]

_EXHAUSTIVE_BITS: Final = 20
_SAMPLES: Final = 1 << 18
_HALF_ONE: Final = 0x3C00


@dataclass(frozen=True)
class Trial:
    """`count` inputs met the rule's conditions. They were all there are if `exhaustive`."""

    count: int
    exhaustive: bool
    counterexample: Inputs | None


def _lanes(claim: Claim, inputs: Inputs) -> dict[Term, Lanes]:
    return {name: ARRAYS.constant(value, claim.bits(name)) for name, value in inputs.items()}


def _judge(claim: Claim, inputs: Mapping[Term, Lanes]) -> tuple[Lanes, Lanes]:
    """Where the rule applies, and where it is broken."""
    with np.errstate(all="ignore"):
        applies, agree, *_ = np.broadcast_arrays(*claim.judge(ARRAYS, inputs), *inputs.values())
        broken = applies & ~agree
        return applies, broken & exceeds_bound(claim, inputs) if claim.over_reals else broken


def refutes(claim: Claim, inputs: Inputs) -> bool:
    return bool(_judge(claim, _lanes(claim, inputs))[1].any())


def replay(claim: Claim, inputs: Inputs) -> tuple[int, int]:
    """What the interpreter computes for each side."""
    known = _lanes(claim, inputs)
    with np.errstate(all="ignore"):
        before = claim.value(claim.rule.search, ARRAYS, known)
        return int(before[0]), int(claim.value(claim.rule.replace, ARRAYS, known)[0])


def try_inputs(claim: Claim) -> Trial:
    widths = [claim.bits(variable) for variable in claim.variables]
    exhaustive = sum(widths) <= _EXHAUSTIVE_BITS
    if exhaustive:
        every = np.indices([1 << bits for bits in widths])
        # Floats start from 1.0, so that the first counterexample is an ordinary number.
        starts = [_HALF_ONE * claim.is_float(variable) for variable in claim.variables]
        columns = [axis.ravel() + start for axis, start in zip(every, starts, strict=True)]
    else:
        random = np.random.default_rng(0)
        columns = [_samples(claim, variable, random) for variable in claim.variables]
    inputs: dict[Term, Lanes] = {
        variable: column.astype(UNSIGNED[bits])
        for variable, column, bits in zip(claim.variables, columns, widths, strict=True)
    }
    applies, broken = _judge(claim, inputs)
    first = int(np.argmax(broken))
    found = {name: int(lanes[first]) for name, lanes in inputs.items()} if broken.any() else None
    return Trial(int(applies.sum()), exhaustive, found)


def _samples(claim: Claim, variable: Variable, random: np.random.Generator) -> Lanes:
    bits = claim.bits(variable)
    if bits == 1:
        return random.integers(0, 2, _SAMPLES)
    kind = UNSIGNED[bits]
    if claim.is_float(variable):
        # Sixteenths meet each other and the constants exactly; the rest fill the range between.
        sixteenths = random.integers(-64, 65, _SAMPLES) / 16
        between = random.standard_normal(_SAMPLES) * 2.0 ** random.integers(-12, 13, _SAMPLES)
        either = np.where(random.integers(0, 2, _SAMPLES), sixteenths, between)
        plain = either.astype(FLOATING[bits]).view(kind)
        edges = np.array([0.0, np.inf, np.nan, 1.0], FLOATING[bits]).view(kind)
    else:
        plain = random.integers(-40, 41, _SAMPLES).astype(kind)
        edges = np.array([0, *(1 << place for place in range(bits))], kind)
    literals = [
        t.pattern(bits) for t in claim.terms if isinstance(t, Literal) and claim.bits(t) == bits
    ]
    edges = random.choice(np.concatenate([edges, np.array(literals, kind)]), _SAMPLES)
    edges += random.integers(-1, 2, _SAMPLES).astype(kind)
    edges ^= random.integers(0, 2, _SAMPLES).astype(kind) << (bits - 1)
    anything = random.integers(0, 1 << bits, _SAMPLES, np.uint64).astype(kind)
    return np.asarray(np.choose(random.integers(0, 3, _SAMPLES), [plain, edges, anything]))
