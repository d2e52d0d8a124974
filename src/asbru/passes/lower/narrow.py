"""Lowers arithmetic on integers of 1, 8 and 16 bits: extend to 32, compute, truncate."""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.alu import AluOp
from asbru.nir.domain import Term, call
from asbru.nir.opcodes import alu_op


def _opcodes(names: str) -> list[AluOp]:
    return [alu_op(name) for name in names.split()]


# The low bits of these results depend only on the low bits of the sources.
_MODULAR: Final = _opcodes("iadd isub imul ineg inot iand ior ixor ieq ine ishl")
# These are right once each source is extended as its type says.
_EXTENDED: Final = _opcodes(
    "iabs imin imax umin umax ilt ige ult uge ishr ushr idiv udiv irem imod umod "
    "ihadd uhadd irhadd urhadd usub_sat bit_count"
)


def lower_narrow(op: AluOp, terms: list[Term]) -> Term | None:
    bits = terms[0].bits
    if bits == 1 and (op is ops.ieq or op is ops.ine):
        return terms[0] ^ terms[1] if op is ops.ine else ~(terms[0] ^ terms[1])
    if op in _MODULAR:
        words = [term.viewed("uint").resized(32) for term in terms]
    elif op in _EXTENDED:
        words = [term.resized(32) for term in terms]
    else:
        return None
    if op is ops.ishl or op is ops.ishr or op is ops.ushr:
        words[1] = words[1] & (bits - 1)
    result = call(op.name, *words)
    return result if op.output.bits else result.viewed("uint").resized(bits)
