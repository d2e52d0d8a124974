"""Reciprocals, exponentials and logarithms on the G71, which has only tables of first guesses."""

from __future__ import annotations

import math
from typing import Final

from asbru.backend.bifrost import ops as bifrost
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Source
from asbru.backend.select.emitter import Emitter
from asbru.backend.select.functions import LOG_MODE, SIXTEENTHS, UNIT_RANGE

_ZERO_WINS: Final = {"special": "n"}  # Zero times infinity is zero.
_LN2: Final = math.log(2.0)


def _reciprocal(e: Emitter, x: Source) -> Source:
    """One Newton-Raphson step on the mantissa."""
    guess = e.exact_op(bifrost.FRCP_APPROX, [x])
    mantissa = e.exact_op(ops.FREXPM, [x])
    exponent = e.exact_op(ops.FREXPE, [x], {"neg0": "neg"})
    operands = [mantissa, guess.negated(), e.pool.real(1.0), e.pool.zero]
    error = e.exact_op(ops.FMA_RSCALE, operands, _ZERO_WINS)
    return e.exact_op(ops.FMA_RSCALE, [error, guess, guess, exponent])


def _reciprocal_root(e: Emitter, x: Source) -> Source:
    guess = e.exact_op(bifrost.FRSQ_APPROX, [x])
    mantissa = e.exact_op(ops.FREXPM, [x], {"sqrt": "sqrt"})
    exponent = e.exact_op(ops.FREXPE, [x], {"sqrt": "sqrt", "neg0": "neg"})
    square = e.exact_op(ops.FMA, [guess, guess, e.pool.negative_zero])
    operands = [mantissa, square.negated(), e.pool.real(1.0), e.pool.integer(-1)]
    error = e.exact_op(ops.FMA_RSCALE, operands, _ZERO_WINS)
    return e.exact_op(ops.FMA_RSCALE, [error, guess, guess, exponent], _ZERO_WINS)


def _exp2(e: Emitter, x: Source) -> Source:
    """The table gives the nearest sixteenth, and a cubic does the rest."""
    pool = e.pool
    offset = pool.real(SIXTEENTHS)
    rounded = e.exact_op(ops.FADD, [x, offset], {"clamp": "clamp_0_inf"})
    sixteenths = e.exact_op(ops.FADD, [rounded, offset.negated()])
    rest = e.exact_op(ops.FADD, [x, sixteenths.negated()], UNIT_RANGE)
    count = e.op(ops.ISUB, [rounded, offset])
    whole = e.op(ops.ARSHIFT, [count, pool.zero, pool.integer(4)])
    table = e.op(bifrost.FEXP_TABLE, [rounded])
    series = e.exact_op(ops.FMA, [rest, pool.real(_LN2**3 / 6), pool.real(_LN2**2 / 2)])
    series = e.exact_op(ops.FMA, [rest, series, pool.real(_LN2)])
    series = e.exact_op(ops.FMA, [rest, series, pool.negative_zero])
    power = e.exact_op(ops.FMA_RSCALE, [series, table, table, whole])
    return e.exact_op(ops.FMAX, [power, x], {"sem": "nan_propagate"})


def _log2(e: Emitter, x: Source) -> Source:
    """The table gives a factor that brings the mantissa near 1, and that factor's logarithm."""
    pool = e.pool
    exponent = e.op(ops.S32_TO_F32, [e.op(ops.FREXPE, [x], LOG_MODE)])
    mantissa = e.op(ops.FREXPM, [x], LOG_MODE)
    scale = e.op(bifrost.FLOG_TABLE, [x], {"mode": "red"})
    coarse = e.exact_op(ops.FADD, [exponent, e.op(bifrost.FLOG_TABLE, [x], {"mode": "base2"})])
    # The clamp keeps the series finite, so that log2(inf) stays inf.
    rest = e.exact_op(ops.FMA, [mantissa, scale, pool.real(-1.0)], UNIT_RANGE)
    series = e.exact_op(ops.FMA, [rest, pool.real(-0.25 / _LN2), pool.real(1 / 3 / _LN2)])
    series = e.exact_op(ops.FMA, [rest, series, pool.real(-0.5 / _LN2)])
    series = e.exact_op(ops.FMA, [rest, series, pool.real(1 / _LN2)])
    return e.exact_op(ops.FMA, [rest, series, coarse])


APPROXIMATIONS: Final = {
    "frcp": _reciprocal,
    "frsq": _reciprocal_root,
    "fexp2": _exp2,
    "flog2": _log2,
}
