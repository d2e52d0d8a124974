"""Folds the length of a normalised vector to 1.

    normalize(normalize(v))    ->    normalize(v) * 1

It matches the expansion of `normalize` in scalar, value-numbered code. `simplify` must follow.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.floats import to_bits
from asbru.nir.ir import Instr, Shader
from asbru.nir.op import LOAD_CONST


def fold_unit_lengths(shader: Shader) -> bool:
    changed = False
    for instr in walk.instructions(shader):
        if (instr.op is ops.frsq or instr.op is ops.fsqrt) and _is_one(instr.srcs[0]):
            instr.op, instr.srcs, instr.values = LOAD_CONST, [], (to_bits(1.0, instr.bits),)
            changed = True
    return changed


def _squared(total: Instr, depth: int = 3) -> list[Instr]:
    """The components, if the value is a sum of their squares; else empty."""
    if total.exact or total.components > 1:
        return []
    if total.op is ops.fmul:
        return total.srcs[:1] if total.srcs[0] is total.srcs[1] else []
    if total.op is not ops.fadd or depth == 0:
        return []
    left, right = _squared(total.srcs[0], depth - 1), _squared(total.srcs[1], depth - 1)
    return left + right if left and right else []


def _unsigned(value: Instr) -> Instr:
    return value.srcs[0] if value.op is ops.fneg else value


def _is_one(square: Instr) -> bool:
    components = _squared(square)
    if not components or any(component.op is not ops.fmul for component in components):
        return False
    scale = components[0].srcs[1]
    if scale.op is not ops.frsq or any(component.srcs[1] is not scale for component in components):
        return False
    return _squared(scale.srcs[0]) == [_unsigned(component.srcs[0]) for component in components]
