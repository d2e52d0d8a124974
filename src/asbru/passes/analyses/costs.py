"""The optimiser's cost model: roughly how many machine instructions an operation becomes."""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.ir import Instr
from asbru.nir.op import ALU, INTRINSIC, LOAD_CONST, TEXTURE, Op
from asbru.passes import tuning
from asbru.passes.editing import is_constant

_ALU_COSTS: Final[dict[Op, int]] = {
    **dict.fromkeys([ops.mov, ops.vec2, ops.vec3, ops.vec4], 0),
    **dict.fromkeys([ops.fneg, ops.fabs, ops.fsat, ops.inot], 0),
    **dict.fromkeys([ops.fddx, ops.fddy, ops.fddx_coarse, ops.fddy_coarse], 4),
    **dict.fromkeys([ops.fddx_fine, ops.fddy_fine], 4),
    ops.fsqrt: 2,
    ops.fexp2: 3,
    ops.flog2: 5,
    ops.fpow: 7,
    ops.fsin: 8,
    ops.fcos: 8,
}


def is_pushed(instr: Instr) -> bool:
    """Whether it reads a uniform that the driver can preload, which then costs no load."""
    if instr.op is not ops.load_ubo:
        return False
    return is_constant(instr.srcs[0], 0) and instr.srcs[1].op is LOAD_CONST


def cost(instr: Instr) -> int:
    kind = instr.op.kind
    if kind == ALU:
        fused = instr.op is ops.fadd and any(_fuses(source) for source in instr.srcs)
        return 0 if fused else _ALU_COSTS.get(instr.op, 1)
    if kind == INTRINSIC and instr.srcs and not is_pushed(instr):
        merges = instr.op is ops.load_ubo and instr.srcs[1].op is LOAD_CONST
        return 1 if merges or instr.op is ops.discard_if else tuning.MEMORY_ACCESS_COST
    return tuning.TEXTURE_COST if kind == TEXTURE else 0


def _fuses(operand: Instr) -> bool:
    product = operand.srcs[0] if operand.op is ops.fneg else operand
    return product.op is ops.fmul and product.uses <= 1
