"""Lowers the float opcodes that have no formula in NIR, or a cheaper one than that."""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.alu import AluOp
from asbru.nir.domain import Term, call
from asbru.nir.floats import from_bits
from asbru.nir.ir import Instr

# In a + t * (b - a), an `a` much larger than this would swallow b.
_LARGEST_BLEND_START: Final = 1024.0


def _known(term: Term) -> float | None:
    instr: Instr = term.value
    return from_bits(instr.values[0], instr.bits) if instr.op is ops.load_const else None


def lower_float(op: AluOp, terms: list[Term], exact: bool) -> Term | None:
    a = terms[0]
    if op is ops.fdiv:
        inverse = call("frcp", terms[1])
        return inverse if _known(a) == 1.0 else a * inverse
    if op is ops.ldexp:
        return call("ldexp", a.resized(32), terms[1]).resized(16)
    if op is ops.frexp_sig:
        return call("frexp_sig", a.resized(32)).resized(16)
    if op is ops.frexp_exp:
        return call("frexp_exp", a.resized(32))
    if exact:
        return None
    if op is ops.fsign:
        return (a > 0).choose(1.0, (a < 0).choose(a.constant(-1), 0.0))
    if op is ops.flrp and _known(terms[2]) is None:
        start = _known(a)
        if start is None or abs(start) <= _LARGEST_BLEND_START:
            return a + terms[2] * (terms[1] - a)
    return None
