"""Lowers `is_helper_invocation` to a flag that `demote` sets.

The hardware tells only whether an invocation began as a helper.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr, Shader
from asbru.passes.variables.promote import promote_variables
from asbru.source import types


def track_demotion(shader: Shader) -> None:
    start = Builder(shader)
    is_helper = start.local("is_helper", types.BOOL)

    def visit(b: Builder, instr: Instr) -> Instr | None:
        if instr.op is ops.demote:
            b.store_var(is_helper, b.imm_bool(True))
        elif instr.op is ops.demote_if:
            b.store_var(is_helper, b.ior(b.load_var(is_helper), instr.srcs[0]))
        return b.load_var(is_helper) if instr.op is ops.is_helper_invocation else None

    walk.rewrite(shader, visit)
    start.place(shader.main.body, walk.first_block(shader.main.body), 0)
    start.store_var(is_helper, start.intrinsic(ops.load_helper_invocation))
    promote_variables(shader)
