"""Finds the values that are the same for every invocation of a draw."""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.ir import Function, Instr
from asbru.nir.op import ALU, LOAD_CONST, UNDEF


def uniform_values(function: Function) -> set[Instr]:
    """Constants, uniforms, and arithmetic on them alone."""
    found: set[Instr] = set()
    for block in walk.blocks(function.body):
        for instr in block.instrs:
            op = instr.op
            if op.kind == ALU or op is ops.load_ubo:
                for source in instr.srcs:
                    if source not in found:
                        break
                else:
                    found.add(instr)
            elif op is LOAD_CONST or op is UNDEF:
                found.add(instr)
    return found
