"""Bodies for the built-in functions that are a single operation."""

from __future__ import annotations

from collections.abc import Callable

from asbru.nir.builder import Builder
from asbru.nir.ir import Instr
from asbru.nir.opcodes import alu_op


def opcode(name: str, swapped: bool = False) -> Callable[..., Instr]:
    def body(b: Builder, *arguments: Instr) -> Instr:
        return b.alu(alu_op(name), list(reversed(arguments) if swapped else arguments))

    return body


def effect(name: str) -> Callable[[Builder], None]:
    """A body that is one intrinsic with no sources and no result."""

    def body(b: Builder) -> None:
        b.intrinsic(name, [])

    return body


def query(name: str, components: int = 1, bits: int = 32) -> Callable[..., Instr]:
    """A body that is one intrinsic whose result has a fixed size."""

    def body(b: Builder, *arguments: Instr) -> Instr:
        return b.intrinsic(name, list(arguments), components, bits)

    return body
