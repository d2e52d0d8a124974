"""Reciprocals, transcendentals and derivatives: sequences built on table instructions."""

from __future__ import annotations

import math
from typing import Final

from asbru.backend.mir import NO_MODIFIERS, Source
from asbru.backend.select.emitter import Emitter
from asbru.isa.bifrost.program import FAU_LANE_ID

# Adding this leaves round(16 * x) in the low bits of the float.
_SIXTEENTHS: Final = 786432.0
_UNIT_RANGE: Final = {"clamp": "clamp_m1_1"}
_ZERO_WINS: Final = {"special": "n"}
_LOG_MODE: Final = {"log": "log"}
_LN2: Final = math.log(2.0)


def select_function(e: Emitter, name: str, srcs: list[Source], bits: int) -> Source:
    x = srcs[0]
    if bits == 16 and name in ("frcp", "frsq", "fsqrt"):
        result = e.op("FRCP.f16" if name == "frcp" else "FRSQ.f16", [x]).with_lane("h0")
        return e.op("FRCP.f16", [result]).with_lane("h0") if name == "fsqrt" else result
    if name == "frcp":
        result = reciprocal(e, x)
    elif name == "frsq":
        result = _reciprocal_root(e, x)
    elif name == "fsqrt":
        result = reciprocal(e, _reciprocal_root(e, x))
    else:
        e.mediump = False  # The steps of a sequence need all 32 bits.
        result = _sequence(e, name, srcs)
    return e.op("V2F32_TO_V2F16", [result, result]).with_lane("h0") if bits == 16 else result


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


def _step(
    e: Emitter, name: str, srcs: list[Source], modifiers: dict[str, str] = NO_MODIFIERS
) -> Source:
    """An instruction whose rounding the sequence relies on, so that nothing may merge with it."""
    exact, mediump, e.exact, e.mediump = e.exact, e.mediump, True, False
    result = e.op(name, srcs, modifiers)
    e.exact, e.mediump = exact, mediump
    return result


def reciprocal(e: Emitter, x: Source) -> Source:
    if e.gpu.has_fast_functions:
        return e.op("FRCP.f32", [x])
    x, words = e.plain(x), e.words
    guess = _step(e, "FRCP_APPROX.f32", [x])
    mantissa = _step(e, "FREXPM.f32", [x])
    exponent = _step(e, "FREXPE.f32", [x], {"neg0": "neg"})
    operands = [mantissa, guess.negated(), words.real(1.0), words.zero]
    error = _step(e, "FMA_RSCALE.f32", operands, _ZERO_WINS)
    return _step(e, "FMA_RSCALE.f32", [error, guess, guess, exponent])


def _reciprocal_root(e: Emitter, x: Source) -> Source:
    if e.gpu.has_fast_functions:
        return e.op("FRSQ.f32", [x])
    x, words = e.plain(x), e.words
    guess = _step(e, "FRSQ_APPROX.f32", [x])
    mantissa = _step(e, "FREXPM.f32", [x], {"sqrt": "sqrt"})
    exponent = _step(e, "FREXPE.f32", [x], {"sqrt": "sqrt", "neg0": "neg"})
    square = _step(e, "FMA.f32", [guess, guess, words.negative_zero])
    operands = [mantissa, square.negated(), words.real(1.0), words.integer(-1)]
    error = _step(e, "FMA_RSCALE.f32", operands, _ZERO_WINS)
    return _step(e, "FMA_RSCALE.f32", [error, guess, guess, exponent], _ZERO_WINS)


def _exp2(e: Emitter, x: Source) -> Source:
    words = e.words
    if e.gpu.has_fast_functions:
        fixed_point = e.multiply(x, words.real(float(1 << 24)))
        return e.op("FEXP.f32", [e.op("F32_TO_S32", [fixed_point]), fixed_point])
    x, offset = e.plain(x), words.real(_SIXTEENTHS)
    rounded = _step(e, "FADD.f32", [x, offset], {"clamp": "clamp_0_inf"})
    sixteenths = _step(e, "FADD.f32", [rounded, offset.negated()])
    rest = _step(e, "FADD.f32", [x, sixteenths.negated()], _UNIT_RANGE)
    count = e.op("ISUB.s32", [rounded, offset])
    whole = e.op("ARSHIFT.i32", [count, words.zero, words.integer(4)])
    table = e.op("FEXP_TABLE.u4", [rounded])
    series = _step(e, "FMA.f32", [rest, words.real(_LN2**3 / 6), words.real(_LN2**2 / 2)])
    series = _step(e, "FMA.f32", [rest, series, words.real(_LN2)])
    series = _step(e, "FMA.f32", [rest, series, words.negative_zero])
    power = _step(e, "FMA_RSCALE.f32", [series, table, table, whole])
    return _step(e, "FMAX.f32", [power, x], {"sem": "nan_propagate"})


def _log2(e: Emitter, x: Source) -> Source:
    x, words = e.plain(x), e.words
    exponent = e.op("S32_TO_F32", [e.op("FREXPE.f32", [x], _LOG_MODE)])
    if e.gpu.has_fast_functions:
        reduced = e.op("FADD_LSCALE.f32", [words.real(-1.0), x])
        return e.op("FMA.f32", [e.op("FLOGD.f32", [x]), reduced, exponent])
    mantissa = e.op("FREXPM.f32", [x], _LOG_MODE)
    scale = e.op("FLOG_TABLE.f32", [x], {"mode": "red"})
    coarse = _step(e, "FADD.f32", [exponent, e.op("FLOG_TABLE.f32", [x], {"mode": "base2"})])
    # The clamp keeps the series finite, so that log2(inf) stays inf.
    rest = _step(e, "FMA.f32", [mantissa, scale, words.real(-1.0)], _UNIT_RANGE)
    series = _step(e, "FMA.f32", [rest, words.real(-0.25 / _LN2), words.real(1 / 3 / _LN2)])
    series = _step(e, "FMA.f32", [rest, series, words.real(-0.5 / _LN2)])
    series = _step(e, "FMA.f32", [rest, series, words.real(1 / _LN2)])
    return _step(e, "FMA.f32", [rest, series, coarse])


def _sine(e: Emitter, x: Source, cosine: bool) -> Source:
    """The tables give the nearest 64th of a turn; a second-order series does the rest."""
    words = e.words
    offset = words.real(_SIXTEENTHS)
    index = _step(e, "FMA.f32", [x, words.real(2 / math.pi), offset])
    quarters = _step(e, "FADD.f32", [index, offset.negated()])
    rest = _step(e, "FMA.f32", [quarters, words.real(-math.pi / 2), x])
    half_rest = _step(e, "FMA.f32", [rest, words.real(0.5), words.negative_zero])
    sin, cos = e.op("FSIN_TABLE.u6", [index]), e.op("FCOS_TABLE.u6", [index])
    value, slope = (cos, sin.negated()) if cosine else (sin, cos)
    mean_slope = _step(e, "FMA.f32", [half_rest.negated(), value, slope])
    return _step(e, "FMA.f32", [rest, mean_slope, value], _UNIT_RANGE)


def _derivative(e: Emitter, x: Source, axis: int, fine: bool) -> Source:
    """`axis` is the bit of the lane index that moves along it."""
    x, words = e.plain(x), e.words
    near, far = words.zero, words.integer(axis)
    if fine:
        lane = words.special(FAU_LANE_ID)
        near = e.logic("AND", lane, words.integer(3 - axis))
        far = e.logic("OR", near, far)
    difference = [read_lane(e, x, far, 4), read_lane(e, x, near, 4).negated()]
    return _step(e, "FADD.f32", difference)


def read_lane(e: Emitter, value: Source, lane: Source, group_size: int) -> Source:
    """`value` as another lane of the aligned group holds it."""
    if e.gpu.has_clper:
        modifiers = {"subgroup": f"subgroup{group_size}", "inactive_result": "zero"}
        instr = e.shared("CLPER.i32", 1, [value, lane], modifiers)
    else:
        instr = e.shared("CLPER_OLD.i32", 1, [value, lane])
    instr.needs_helpers = True
    return Source(instr.defs[0])
