"""Runs each mediump float operation in 16 bits, to show what precision it loses.

    c = fadd a, b (mediump)    ->    c = f2f32(fadd(f2f16(a), f2f16(b)))

It serves `asbru precision`. A compile does not run it: the back end chooses what to narrow.
"""

from __future__ import annotations

from asbru.nir import walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr, Shader
from asbru.nir.opcodes import AluOp


def narrow_mediump(shader: Shader) -> bool:
    return walk.rewrite(shader, _visit)


def _visit(builder: Builder, instr: Instr) -> Instr | None:
    op = instr.op
    if not instr.mediump or not isinstance(op, AluOp) or op.sizing_input < 0:
        return None
    if op.inputs[op.sizing_input].base != "float" or instr.srcs[op.sizing_input].bits != 32:
        return None
    # A conversion does no arithmetic, and the parts of a float depend on its format.
    if op.family != op.name or op.name.startswith(("frexp", "ldexp", "pack")):
        return None
    sources = [
        source if wanted.bits else builder.f2f16(source)
        for source, wanted in zip(instr.srcs, op.inputs, strict=True)
    ]
    result = builder.alu(op, sources)
    return result if op.output.bits else builder.f2f32(result)
