"""Recovers the clip-space position from the window-space one that Panfrost's NIR stores.

The driver has already applied the viewport, and asbru's back end applies it itself:

    q = clamp(1 / w, -32768, 32768)
    store (x * q * scale.x + offset.x, ..., q)     ->     store (x, y, z, w)

The reader has put 1 for the scale and 0 for the offset, so what is left is a division by q. That
is always right; matching Mesa's pattern only saves doing it.
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.mesa.syntax import constant_of
from asbru.nir import ops
from asbru.nir.builder import Builder
from asbru.nir.floats import to_bits
from asbru.nir.ir import Instr
from asbru.nir.op import Op

_ONE: Final = to_bits(1.0, 32)
_LARGEST_Q: Final = 32768.0


def clip_position(b: Builder, window: list[Instr]) -> list[Instr]:
    q = window[3]
    unclamped = _other(_other(q, ops.fmin, _LARGEST_Q), ops.fmax, -_LARGEST_Q)
    w = unclamped.srcs[0] if unclamped.op is ops.frcp else b.frcp(q)
    return [*[_divided(b, _without_viewport(axis), q) for axis in window[:3]], w]


def unclamped_point_size(size: Instr) -> Instr:
    """The back end raises the size to 1 too."""
    return _other(size, ops.fmax, 1.0)


def _other(value: Instr, op: Op, constant: float) -> Instr:
    """`a` if the value is `op(a, constant)`, and otherwise the value."""
    if value.op is op and value.components == 1:
        for place in (1, 0):
            if constant_of(value.srcs[place]) == to_bits(constant, 32):
                return value.srcs[1 - place]
    return value


def _without_viewport(axis: Instr) -> Instr:
    if axis.op is ops.ffma and constant_of(axis.srcs[2]) == 0:
        for place in (1, 0):
            if constant_of(axis.srcs[place]) == _ONE:
                return axis.srcs[1 - place]
    return _other(_other(axis, ops.fadd, 0.0), ops.fmul, 1.0)


def _divided(b: Builder, product: Instr, q: Instr) -> Instr:
    if product.op is ops.fmul and q in product.srcs:
        return product.srcs[0] if product.srcs[1] is q else product.srcs[1]
    if product is q:
        return b.imm_float(1.0)
    if constant_of(q) == _ONE or constant_of(product) == 0:
        return product
    return b.fdiv(product, q)
