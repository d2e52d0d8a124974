"""Rewrites 16-bit float arithmetic as 32-bit arithmetic that is tagged `mediump`.

The back end pairs `mediump` operations into two-lane instructions, and weighs that against the
conversions. Operations that arrive with 16 bits would each take an instruction of their own:

    a = f2f16 x  mediump
    b = fmul a, a               ->     b = fmul x, x  mediump
    c = f2f32 b  mediump

A conversion that is tagged `mediump` need not round, and goes. Any other stays, so a `float16_t`
is rounded where it is made from a `float`, where it becomes one again, and where it is compared.
Exact operations stay as they are, so this must follow `exactness`.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.alu import AluOp
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr, Phi, Shader

_COPIES: Final = (ops.mov, ops.vec2, ops.vec3, ops.vec4, ops.bcsel, ops.phi)
_FROM_INTEGERS: Final = {ops.i2f16: ops.i2f32, ops.u2f16: ops.u2f32, ops.b2f16: ops.b2f32}


def widen_halves(shader: Shader) -> bool:
    instrs = walk.instructions(shader)
    if not any(instr.bits == 16 for instr in instrs):
        return False
    copies = _copies_of_floats(instrs)
    changed = _widen_phis(shader, copies)

    def visit(b: Builder, instr: Instr) -> Instr | None:
        op = instr.op
        if instr.exact or not isinstance(op, AluOp):
            return None
        if instr in copies or _is_arithmetic(instr, op):
            b.mediump = True
            rounds = op.output.base == "bool" and not instr.mediump
            srcs = [_wide(b, src, rounds) if src.bits == 16 else src for src in instr.srcs]
            result = b.swizzle(srcs[0], instr.values) if op is ops.mov else b.alu(op, srcs)
            return b.f2f16(result) if instr.bits == 16 else result
        if op in _FROM_INTEGERS and (instr.mediump or op is ops.b2f16):
            b.mediump = True
            return b.f2f16(b.alu(_FROM_INTEGERS[op], instr.srcs))
        if instr.mediump and op.family in ("f2f", "f2i", "f2u") and _is_optional(instr.srcs[0]):
            source = instr.srcs[0].srcs[0]
            return source if op is ops.f2f32 else b.alu(op, [source])
        return None

    return walk.rewrite(shader, visit) or changed


def _is_optional(value: Instr) -> bool:
    if value.op is not ops.f2f16 or value.exact:
        return False
    return value.mediump and value.srcs[0].bits == 32


def _wide(b: Builder, half: Instr, rounds: bool) -> Instr:
    return half.srcs[0] if _is_optional(half) and not rounds else b.f2f32(half)


def _is_arithmetic(instr: Instr, op: AluOp) -> bool:
    if op.sizing_input < 0 or instr.srcs[op.sizing_input].bits != 16:
        return False
    # A conversion does no arithmetic, and the parts of a float depend on its format.
    is_plain = op.family == op.name and not op.name.startswith(("frexp", "ldexp", "pack"))
    return is_plain and op.inputs[op.sizing_input].base == "float"


def _copies_of_floats(instrs: list[Instr]) -> dict[Instr, None]:
    """The 16-bit moves, selects and phis that carry floats.

    They have no type, so each connected group takes it from the arithmetic around it.
    """
    neighbours: dict[Instr, list[Instr]] = {
        instr: [] for instr in instrs if instr.bits == 16 and instr.op in _COPIES
    }
    floats: list[Instr] = []
    others: list[Instr] = [copy for copy in neighbours if copy.exact]
    for instr in instrs:
        op = instr.op
        for place, src in enumerate(instr.srcs):
            if instr in neighbours and src in neighbours:
                neighbours[instr].append(src)
                neighbours[src].append(instr)
            elif instr in neighbours and src.bits == 16 and isinstance(src.op, AluOp):
                (floats if src.op.output.base == "float" else others).append(instr)
            elif src in neighbours and isinstance(op, AluOp):
                (floats if op.inputs[place].base == "float" else others).append(src)
    excluded = _connected(others, neighbours)
    return {copy: None for copy in _connected(floats, neighbours) if copy not in excluded}


def _connected(work: list[Instr], neighbours: dict[Instr, list[Instr]]) -> dict[Instr, None]:
    found: dict[Instr, None] = {}
    while work:
        instr = work.pop()
        if instr not in found:
            found[instr] = None
            work += neighbours[instr]
    return found


def _widen_phis(shader: Shader, copies: dict[Instr, None]) -> bool:
    """Puts conversions on both sides of each phi. Most meet another conversion, and go."""
    changed = False
    for function in shader.functions:
        b = Builder(shader, function)
        b.mediump = True
        for block in walk.blocks(function.body):
            phis = [instr for instr in block.instrs if isinstance(instr, Phi)]
            for place, phi in enumerate(phis):
                if phi not in copies:
                    continue
                changed, b.position = True, phi.position
                wide = block.instrs[place] = Phi(phi.components, 32)
                wide.position, wide.mediump, wide.preds = phi.position, True, phi.preds
                for pred, src in zip(phi.preds, phi.srcs, strict=True):
                    b.place([pred], pred, len(pred.instrs) - (pred.jump() is not None))
                    wide.srcs.append(b.f2f32(src))
                b.place([block], block, len(phis))
                phi.forward = b.f2f16(wide)
    return changed
