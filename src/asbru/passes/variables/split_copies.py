"""Turns each `copy_deref` of an aggregate into loads and stores of its scalars and vectors.

    a = b;    ->    a.x = b.x;  a.y[0] = b.y[0];  a.y[1] = b.y[1];

It takes any NIR. The other passes on variables rely on it.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr, Shader
from asbru.nir.op import BREAK
from asbru.passes import tuning
from asbru.passes.analyses.derefs import ScalarCounts, as_deref, is_leaf
from asbru.source import limits
from asbru.source.diagnostics import SourceError


def split_copies(shader: Shader) -> bool:
    for function in shader.functions:
        for block in walk.blocks(function.body):
            for instr in block.instrs:
                if instr.op is ops.copy_deref:
                    return walk.rewrite(shader, _visit)
    return False


def _visit(builder: Builder, instr: Instr) -> Instr | None:
    if instr.op is not ops.copy_deref:
        return None
    target, source = as_deref(instr.srcs[0]), as_deref(instr.srcs[1])
    if 4 * ScalarCounts().of(target.type) > limits.SCRATCH_BYTES:
        raise SourceError(f"cannot copy over {limits.SCRATCH_BYTES} bytes", instr.position)
    _copy(builder, target, source)
    return walk.REMOVE


def _copy(builder: Builder, target: Deref, source: Deref) -> None:
    type = target.type
    if is_leaf(type):
        builder.store_deref(target, builder.load_deref(source))
        return
    if type.base == "array" and type.length > tuning.COPY_MOST_ELEMENTS:
        _copy_in_loop(builder, target, source)
        return
    for number in range(type.length):
        if type.base == "struct":
            _copy(
                builder, builder.deref_struct(target, number), builder.deref_struct(source, number)
            )
        else:
            index = builder.imm_int(number)
            _copy(builder, builder.deref_array(target, index), builder.deref_array(source, index))


def _copy_in_loop(builder: Builder, target: Deref, source: Deref) -> None:
    mediump, builder.mediump = builder.mediump, False
    first = builder.imm_int(0)
    with builder.loop():
        index = builder.loop_phi(first)
        with builder.if_(builder.ige(index, target.type.length)):
            builder.jump(BREAK)
        following = builder.iadd(index, 1)
        builder.mediump = mediump
        _copy(builder, builder.deref_array(target, index), builder.deref_array(source, index))
        builder.carry(index, following)
