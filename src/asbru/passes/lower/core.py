"""The `lower` pass: replaces each opcode and intrinsic that the back end does not select.

    x = fdiv a, b    ->    r = frcp b;  x = fmul a, r

It runs the other modules of this folder. It is best after unrolling, which makes divisors and
exponents constant, and `simplify` must follow.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.ir import Shader
from asbru.passes.lower.alu import AluLowering, needs_lowering
from asbru.passes.lower.discards import leave_loops_on_discard
from asbru.passes.lower.helpers import track_demotion
from asbru.passes.lower.intrinsics import lower_intrinsic, needs_intrinsic_lowering
from asbru.passes.simplify.dead_code import remove_dead_code


def lower_to_core(shader: Shader) -> bool:
    """Raises `SourceError` for 64-bit floats."""
    instrs = walk.instructions(shader)
    changed = any(instr.op is ops.is_helper_invocation for instr in instrs)
    if changed:
        track_demotion(shader)
    if leave_loops_on_discard(shader):
        changed, instrs = True, walk.instructions(shader)
    # Intrinsics go first, because their lowerings use any opcode.
    if any(needs_intrinsic_lowering(instr) for instr in instrs):
        changed = walk.rewrite(shader, lower_intrinsic) or changed
        instrs = walk.instructions(shader)
    if any(needs_lowering(instr) for instr in instrs):
        lowering = AluLowering(shader)
        changed = walk.rewrite(shader, lowering.visit) or changed
        lowering.connect_phis()
        if any(instr.bits == 64 for instr in walk.instructions(shader)):
            remove_dead_code(shader)
    return changed
