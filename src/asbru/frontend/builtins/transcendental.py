"""Angles, trigonometry and exponentials."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Final, TypeAlias

from asbru.frontend.builtins.bodies import opcode
from asbru.frontend.builtins.declaration import MODERN, builtin, declare
from asbru.frontend.builtins.precision import full_precision
from asbru.nir.builder import Builder
from asbru.nir.floats import from_bits, to_bits
from asbru.nir.ir import Instr
from asbru.nir.op import LOAD_CONST

_Body: TypeAlias = Callable[..., Instr]

_LOG2_E: Final = 1 / math.log(2)

# Minimax fits for x in [0, 1], lowest power first, each with its largest relative error.
# atan(x) / x as a polynomial in x * x: 3.0e-5.
_ARCTANGENT: Final = [0.99997003, -0.33170072, 0.18521487, -0.091925008, 0.023862487]
# asin(x) / x in sqrt(1 - x): 1.6e-4. Unlike pi/2 - acos(x), this does not cancel near zero.
_ARCSINE: Final = [1.5705377, -1.3988906, 1.4155744, -0.91894786, 0.33189105]
# acos(x) / sqrt(1 - x) in x: 4.5e-5.
_ARCCOSINE: Final = [1.5707255, -0.21205305, 0.074093963, -0.018616616]

declare("genF sin(genF)", opcode("fsin"))
declare("genF cos(genF)", opcode("fcos"))
declare("genF exp2(genF)", opcode("fexp2"))
declare("genF log2(genF)", opcode("flog2"))
declare("genF sqrt(genF)", opcode("fsqrt"))
declare("genF inversesqrt(genF)", opcode("frsq"))


def _folds_as(function: Callable[..., float]) -> Callable[[_Body], _Body]:
    """Folds constant arguments to the correctly rounded result, as `4.0 * atan(1.0)` needs."""

    def decorate(approximation: _Body) -> _Body:
        def body(b: Builder, *arguments: Instr) -> Instr:
            if all(argument.op is LOAD_CONST for argument in arguments):
                bits = arguments[0].bits
                columns = [[from_bits(value, bits) for value in x.values] for x in arguments]
                with suppress(ValueError, OverflowError):
                    results = [function(*row) for row in zip(*columns, strict=True)]
                    return b.constant([to_bits(result, bits) for result in results], bits)
            return approximation(b, *arguments)

        return body

    return decorate


def _polynomial(b: Builder, x: Instr, coefficients: list[float]) -> Instr:
    result = b.fadd(b.fmul(x, coefficients[-1]), coefficients[-2])
    for coefficient in reversed(coefficients[:-2]):
        result = b.fadd(b.fmul(result, x), coefficient)
    return result


def _reflected(b: Builder, condition: Instr, angle: Instr, total: float) -> Instr:
    """`total - angle` where `condition` holds, and `angle` elsewhere."""
    return b.bcsel(condition, b.fadd(b.fneg(angle), total), angle)


def _signed_as(b: Builder, magnitude: Instr, x: Instr) -> Instr:
    return b.bcsel(b.flt(x, 0.0), b.fneg(magnitude), magnitude)


@builtin("genF radians(genF)")
@_folds_as(math.radians)
def _radians(b: Builder, x: Instr) -> Instr:
    return b.fmul(x, math.pi / 180)


@builtin("genF degrees(genF)")
@_folds_as(math.degrees)
def _degrees(b: Builder, x: Instr) -> Instr:
    return b.fmul(x, 180 / math.pi)


@builtin("genF tan(genF)")
@_folds_as(math.tan)
def _tan(b: Builder, x: Instr) -> Instr:
    return b.fdiv(b.fsin(x), b.fcos(x))


def _root_of_remainder(b: Builder, x: Instr) -> Instr:
    # Saturating is free, and forgives a dot product of unit vectors that rounds to above one.
    return b.fsqrt(b.fsat(b.fadd(b.fneg(b.fabs(x)), 1.0)))


@builtin("genF asin(genF)")
@_folds_as(math.asin)
def _asin(b: Builder, x: Instr) -> Instr:
    return b.fmul(x, _polynomial(b, _root_of_remainder(b, x), _ARCSINE))


@builtin("genF acos(genF)")
@_folds_as(math.acos)
def _acos(b: Builder, x: Instr) -> Instr:
    angle = b.fmul(_root_of_remainder(b, x), _polynomial(b, b.fabs(x), _ARCCOSINE))
    return _reflected(b, b.flt(x, 0.0), angle, math.pi)


def _first_octant(b: Builder, slope: Instr) -> Instr:
    return b.fmul(slope, _polynomial(b, b.fmul(slope, slope), _ARCTANGENT))


@builtin("genF atan(genF)")
@_folds_as(math.atan)
def _atan(b: Builder, x: Instr) -> Instr:
    size = b.fabs(x)
    angle = _first_octant(b, b.fmin(size, b.frcp(size)))
    return _signed_as(b, _reflected(b, b.flt(1.0, size), angle, math.pi / 2), x)


@builtin("genF atan(genF, genF)")
@_folds_as(math.atan2)
def _atan2(b: Builder, y: Instr, x: Instr) -> Instr:
    width, height = b.fabs(x), b.fabs(y)
    shorter, longer = b.fmin(width, height), b.fmax(width, height)
    with full_precision(b):
        # Saturating turns the NaN of 0 / 0 into zero.
        slope = b.fsat(b.fdiv(shorter, longer))
    angle = _reflected(b, b.flt(width, height), _first_octant(b, slope), math.pi / 2)
    return _signed_as(b, _reflected(b, b.flt(x, 0.0), angle, math.pi), y)


@builtin("genF pow(genF, genF)")
def _pow(b: Builder, x: Instr, y: Instr) -> Instr:
    # GLSL leaves pow(0, 0) undefined, but an exponent that is zero by default counts on getting 1.
    if y.op is LOAD_CONST and not any(from_bits(value, y.bits) for value in y.values):
        return b.constant([to_bits(1.0, y.bits)] * y.components, y.bits)
    return b.fpow(x, y)


@builtin("genF exp(genF)")
@_folds_as(math.exp)
def _exp(b: Builder, x: Instr) -> Instr:
    return b.fexp2(b.fmul(x, _LOG2_E))


@builtin("genF log(genF)")
@_folds_as(math.log)
def _log(b: Builder, x: Instr) -> Instr:
    return b.fmul(b.flog2(x), math.log(2))


@builtin("genF sinh(genF)", MODERN)
@_folds_as(math.sinh)
def _sinh(b: Builder, x: Instr) -> Instr:
    with full_precision(b):
        power = b.fmul(x, _LOG2_E)
        return b.fmul(b.fadd(b.fexp2(power), b.fneg(b.fexp2(b.fneg(power)))), 0.5)


@builtin("genF cosh(genF)", MODERN)
@_folds_as(math.cosh)
def _cosh(b: Builder, x: Instr) -> Instr:
    with full_precision(b):
        power = b.fmul(x, _LOG2_E)
        return b.fmul(b.fadd(b.fexp2(power), b.fexp2(b.fneg(power))), 0.5)


@builtin("genF tanh(genF)", MODERN)
@_folds_as(math.tanh)
def _tanh(b: Builder, x: Instr) -> Instr:
    # In this form an exponential that overflows still gives one.
    with full_precision(b):
        share = b.frcp(b.fadd(b.fexp2(b.fmul(x, 2 * _LOG2_E)), 1.0))
        return b.fadd(b.fmul(share, -2.0), 1.0)


@builtin("genF asinh(genF)", MODERN)
@_folds_as(math.asinh)
def _asinh(b: Builder, x: Instr) -> Instr:
    with full_precision(b):
        size = _log(b, b.fadd(b.fabs(x), b.fsqrt(b.fadd(b.fmul(x, x), 1.0))))
    return _signed_as(b, size, x)


@builtin("genF acosh(genF)", MODERN)
@_folds_as(math.acosh)
def _acosh(b: Builder, x: Instr) -> Instr:
    with full_precision(b):
        return _log(b, b.fadd(x, b.fsqrt(b.fadd(b.fmul(x, x), -1.0))))


@builtin("genF atanh(genF)", MODERN)
@_folds_as(math.atanh)
def _atanh(b: Builder, x: Instr) -> Instr:
    with full_precision(b):
        ratio = b.fdiv(b.fadd(x, 1.0), b.fadd(b.fneg(x), 1.0))
        return b.fmul(b.flog2(ratio), math.log(2) / 2)
