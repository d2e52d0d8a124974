"""Selects reciprocals, transcendentals and derivatives, most of which take a short sequence."""

from __future__ import annotations

import math
from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import Source
from asbru.backend.mir.pool import LANE_ID
from asbru.backend.select.emitter import Emitter

SIXTEENTHS: Final = 786432.0  # Adding this leaves round(16 * x) in the low bits of the float.
UNIT_RANGE: Final = {"clamp": "clamp_m1_1"}
LOG_MODE: Final = {"log": "log"}  # Splits a float so that its mantissa lies around 1.
EXP2_SCALE: Final = float(1 << 24)  # FEXP takes 8.24 fixed point.


def select_function(e: Emitter, name: str, srcs: list[Source], bits: int) -> Source:
    x = srcs[0]
    if bits == 16 and name in ("frcp", "frsq", "fsqrt"):
        result = e.op(ops.FRCP_F16 if name == "frcp" else ops.FRSQ_F16, [x]).with_lane("h0")
        return e.op(ops.FRCP_F16, [result]).with_lane("h0") if name == "fsqrt" else result
    if name == "frcp":
        result = reciprocal(e, x)
    elif name == "frsq":
        result = _reciprocal_root(e, x)
    elif name == "fsqrt":
        result = reciprocal(e, _reciprocal_root(e, x))
    else:
        e.mediump = False  # The steps of a sequence need all 32 bits.
        result = _sequence(e, name, srcs)
    return e.op(ops.V2F32_TO_V2F16, [result, result]).with_lane("h0") if bits == 16 else result


def _sequence(e: Emitter, name: str, srcs: list[Source]) -> Source:
    x = srcs[0]
    if name == "fexp2":
        return _exp2(e, x)
    if name == "flog2":
        return _log2(e, x)
    if name == "fpow":
        return _exp2(e, e.multiply(_log2(e, x), srcs[1]))
    if name in ("fsin", "fcos"):
        return _sine(e, x, name == "fcos")
    if name.startswith(("fddx", "fddy")):
        return _derivative(e, x, 1 if name[3] == "x" else 2, name.endswith("_fine"))
    raise e.unsupported(f"the opcode {name}")


def reciprocal(e: Emitter, x: Source) -> Source:
    return e.target.select_approximation(e, "frcp", x) or e.op(ops.FRCP, [x])


def _reciprocal_root(e: Emitter, x: Source) -> Source:
    return e.target.select_approximation(e, "frsq", x) or e.op(ops.FRSQ, [x])


def _exp2(e: Emitter, x: Source) -> Source:
    approximated = e.target.select_approximation(e, "fexp2", x)
    if approximated is not None:
        return approximated
    fixed_point = e.multiply(x, e.pool.real(EXP2_SCALE))
    return e.op(ops.FEXP, [e.op(ops.F32_TO_S32, [fixed_point]), fixed_point])


def _log2(e: Emitter, x: Source) -> Source:
    """With x = m * 2^n, FLOGD gives log2(m) / (m - 1) and FADD_LSCALE gives m - 1."""
    x = e.plain(x)
    approximated = e.target.select_approximation(e, "flog2", x)
    if approximated is not None:
        return approximated
    exponent = e.op(ops.S32_TO_F32, [e.op(ops.FREXPE, [x], LOG_MODE)])
    reduced = e.op(ops.FADD_LSCALE, [e.pool.real(-1.0), x])
    return e.op(ops.FMA, [e.op(ops.FLOGD, [x]), reduced, exponent])


def _sine(e: Emitter, x: Source, cosine: bool) -> Source:
    """The tables give the nearest 64th of a turn; a second-order series does the rest."""
    pool = e.pool
    # Adding this leaves 32nds of a half turn in the low bits. Valhall has pi and 1/pi built in.
    offset = pool.real(SIXTEENTHS / 2)
    index = e.exact_op(ops.FMA, [x, pool.real(1 / math.pi), offset])
    half_turns = e.exact_op(ops.FADD, [index, offset.negated()])
    rest = e.exact_op(ops.FMA, [half_turns, pool.real(-math.pi), x])
    half_rest = e.exact_op(ops.FMA, [rest, pool.real(0.5), pool.negative_zero])
    sin, cos = e.op(ops.FSIN_TABLE, [index]), e.op(ops.FCOS_TABLE, [index])
    value, slope = (cos, sin.negated()) if cosine else (sin, cos)
    mean_slope = e.exact_op(ops.FMA, [half_rest.negated(), value, slope])
    return e.exact_op(ops.FMA, [rest, mean_slope, value], UNIT_RANGE)


def _derivative(e: Emitter, x: Source, axis: int, fine: bool) -> Source:
    """A difference within a 2x2 quad. `axis` is the bit of the lane index that moves along it."""
    x, pool = e.plain(x), e.pool
    near, far = pool.zero, pool.integer(axis)
    if fine:
        near = e.logic(ops.LSHIFT_AND, pool.special(LANE_ID), pool.integer(3 - axis))
        far = e.logic(ops.LSHIFT_OR, near, far)
    return e.exact_op(ops.FADD, [read_lane(e, x, far, 4), read_lane(e, x, near, 4).negated()])


def read_lane(e: Emitter, value: Source, lane: Source, group_size: int) -> Source:
    """`value` as another lane of the aligned group holds it."""
    modifiers = {"subgroup": f"subgroup{group_size}", "inactive_result": "zero"}
    instr = e.shared(ops.CLPER, 1, [value, lane], modifiers)
    instr.needs_helpers = True
    return Source(instr.defs[0])
