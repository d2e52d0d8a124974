"""The functions with which the other modules here declare their opcodes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.nir.alu import ALU_OPS, AluOp
from asbru.nir.domain import Term

COMMUTATIVE: Final = 1
ASSOCIATIVE: Final = 2
WIDENS: Final = 4
DERIVATIVE: Final = 8


def opcode(
    name: str,
    signature: str,
    summary: str,
    body: Callable[..., object] | None = None,
    traits: int = 0,
) -> AluOp:
    """`body` takes a `Term` for each source (a list for a vector) and returns the same."""
    op = ALU_OPS[name] = AluOp(name, signature, summary, body)
    op.commutative = bool(traits & COMMUTATIVE)
    op.associative = bool(traits & ASSOCIATIVE)
    op.widens = bool(traits & WIDENS)
    op.derivative = bool(traits & DERIVATIVE)
    return op


def truth_as_float(condition: Term, bits: int = 32) -> Term:
    return condition.choose(condition.constant(1.0, "float", bits), 0.0)


def truth_as_mask(condition: Term, bits: int = 32) -> Term:
    """A wide boolean: all ones, or zero."""
    return condition if bits == 1 else condition.choose(condition.constant(-1, "int", bits), 0)
