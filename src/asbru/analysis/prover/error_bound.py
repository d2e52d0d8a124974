"""Holds a rule that relaxes rounding to a stated error, on given inputs.

Both sides are computed in double precision, so their own rounding hides nothing. They may differ by
as much as the searched form moves when each of its constants and results is off by `ULPS` units in
the last place, at the rule's width. That admits `a * 3.0 * (1.0 / 3.0) -> a`, and cancellation.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

import numpy as np

from asbru.analysis.prover.claim import Claim, subterms
from asbru.execute.interpreter.alu import ARRAYS
from asbru.execute.interpreter.values import FLOATING, Lanes, floats, patterns
from asbru.nir import ops
from asbru.nir.alu import AluOp
from asbru.nir.floats import FRACTION_BITS
from asbru.passes.rules.pattern import Term, Variable

# Half a unit is one rounding. The rest is for constants that the replacement rounds.
ULPS: Final = 2
# What doubles may lose, as a share of the largest operand of a sum: some thousands of roundings.
_DOUBLE_NOISE: Final = 2.0**-40


def _double(value: Lanes) -> Lanes:
    return floats(value).astype(np.float64, copy=False)


class _Doubles:
    """The domain in which a computed float is a double. All else is a bit pattern."""

    def __init__(self) -> None:
        self.largest_addend: Lanes = np.zeros(1)

    def constant(self, pattern: int, bits: int) -> Lanes:
        return ARRAYS.constant(pattern, bits)

    def apply(self, op: AluOp, sources: list[Lanes], bits: int) -> Lanes | None:
        if op.body is not None:
            return None
        if op is ops.bcsel and any(source.dtype.kind == "f" for source in sources):
            return np.where(sources[0], _double(sources[1]), _double(sources[2]))
        if op is ops.fadd or op is ops.ffma:
            addend = _finite_size(_double(sources[-1]))
            self.largest_addend = np.maximum(self.largest_addend, addend)
        if op is ops.ffma:  # The interpreter's is exact but slow at 64 bits.
            return np.asarray(_double(sources[0]) * _double(sources[1]) + _double(sources[2]))
        if op.family.startswith("f2f"):
            return _double(sources[0])
        operands = []
        for kind, source in zip(op.inputs, sources, strict=True):
            if kind.base == "float":
                source = _double(source)
            elif source.dtype.kind == "f":  # Its bits are read, so it has to be rounded.
                source = source.astype(FLOATING[kind.bits or bits])
            operands.append(patterns(source))
        if op.family in ("i2f", "u2f"):
            op = ops.i2f64 if op.family == "i2f" else ops.u2f64
        result = ARRAYS.apply(op, operands, 64 if op.inputs[0].base == "float" else bits)
        return floats(result) if result is not None and op.output.base == "float" else result


def exceeds_bound(claim: Claim, inputs: Mapping[Term, Lanes]) -> Lanes:
    """For each input, whether the sides are further apart than rounding explains."""
    domain, search = _Doubles(), claim.rule.search

    def side(term: Term, known: dict[Term, Lanes]) -> Lanes:
        value = claim.value(term, domain, known)
        return _double(value) if claim.gives_float else value

    known = dict(inputs)
    before, after = side(search, known), side(claim.rule.replace, known)
    bound = _DOUBLE_NOISE * domain.largest_addend
    moved = []
    for term in dict.fromkeys(subterms(search)):
        if claim.is_float(term) and not isinstance(term, Variable):
            step = ULPS * 2.0 ** -FRACTION_BITS[claim.bits(term)]
            nudged = [_double(known[term]) * (1 + each) for each in (-step, step)]
            moved.append([side(search, {**inputs, term: value}) for value in nudged])
    differs = before != after
    if not claim.gives_float:  # Rounding may tip a comparison or a conversion either way.
        for result in (result for pair in moved for result in pair):
            differs = differs & (result == before)
        return np.asarray(differs)
    for low, high in moved:
        bound = bound + np.maximum(_finite_size(low - before), _finite_size(high - before))
    return np.asarray(differs & np.isfinite(before) & ~(abs(before - after) <= bound))


def _finite_size(values: Lanes) -> Lanes:
    return np.where(np.isfinite(values), abs(values), 0)
