"""The Z3 domain for rules that relax rounding: floats are real numbers.

Of exponentials, logarithms and sines the solver knows only the identities that `_function` states.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Final

import z3  # type: ignore[import-untyped]

from asbru.analysis.prover.ieee import IeeeDomain, Symbol, truth
from asbru.nir.alu import AluOp
from asbru.nir.floats import from_bits

_LARGEST_POWER: Final = 64


class NoRealMeaningError(Exception):
    """The rule looks at a float's bits, or at an infinity."""


@dataclass(frozen=True)
class Partial:
    """A real or a bit vector, and the condition under which it is defined."""

    value: Symbol
    defined: Symbol


def as_real(value: Symbol) -> Symbol:
    if z3.is_real(value):
        return value
    if z3.is_app_of(value, z3.Z3_OP_ITE):
        return z3.If(value.arg(0), as_real(value.arg(1)), as_real(value.arg(2)))
    if z3.is_bv_value(value) and math.isfinite(number := from_bits(value.as_long(), value.size())):
        return z3.Q(*number.as_integer_ratio())
    raise NoRealMeaningError


def _floor(a: Symbol) -> Symbol:
    return z3.ToReal(z3.ToInt(a))


def _product(a: Symbol, count: int) -> Symbol:
    return z3.Product(z3.RealVal(1), *[a] * count)


_TOTAL: Final[dict[str, Callable[..., Symbol]]] = {
    "fadd": lambda a, b: a + b,
    "fmul": lambda a, b: a * b,
    "ffma": lambda a, b, c: a * b + c,
    "fneg": lambda a: -a,
    "fabs": lambda a: z3.If(a < 0, -a, a),
    "fmin": lambda a, b: z3.If(a < b, a, b),
    "fmax": lambda a, b: z3.If(a < b, b, a),
    "ffloor": _floor,
    "fceil": lambda a: -_floor(-a),
    "ftrunc": lambda a: z3.If(a < 0, -_floor(-a), _floor(a)),
    "flt": lambda a, b: truth(a < b),
    "fge": lambda a, b: truth(a >= b),
    "feq": lambda a, b: truth(a == b),
    "f2f": lambda a: a,
}


class RealDomain:
    """`facts` gathers what the solver must assume about the terms that were made."""

    def __init__(self) -> None:
        self.facts: list[Symbol] = []
        self._arguments: dict[str, list[Symbol]] = {}
        self._bits = IeeeDomain()

    def constant(self, pattern: int, bits: int) -> Partial:
        return Partial(z3.BitVecVal(pattern, bits), z3.BoolVal(True))

    def apply(self, op: AluOp, sources: list[Partial], bits: int) -> Partial | None:
        if op.body is not None:
            return None
        if op.name == "bcsel":
            return self._select(*sources)
        values = [source.value for source in sources]
        if all(kind.base == "float" for kind in op.inputs):
            result = self._on_reals(op.family, *map(as_real, values))
        elif any(z3.is_real(value) for value in values) or op.name == "ldexp":
            raise NoRealMeaningError
        elif op.output.base == "float":
            result = Partial(z3.ToReal(z3.BV2Int(values[0], op.family == "i2f")), True)
        else:
            result = Partial(self._bits.apply(op, values, bits), True)
        return Partial(result.value, z3.And(result.defined, *[one.defined for one in sources]))

    def _select(self, condition: Partial, a: Partial, b: Partial) -> Partial:
        choice, values = condition.value == 1, [a.value, b.value]
        if any(z3.is_real(value) for value in values):
            values = [as_real(value) for value in values]
        defined = z3.And(condition.defined, z3.If(choice, a.defined, b.defined))
        return Partial(z3.If(choice, *values), defined)

    def _on_reals(self, name: str, *values: Symbol) -> Partial:
        a = values[0]
        if name in _TOTAL:
            return Partial(_TOTAL[name](*values), True)
        if name == "fdiv":
            return self._quotient(a, values[1])
        if name == "fsqrt":
            return Partial(self._root(a, 2), a >= 0)
        if name == "fpow":
            return self._power(a, z3.simplify(values[1]))
        if name in ("fexp2", "flog2", "fsin", "fcos"):
            return Partial(self._function(name, a), a > 0 if name == "flog2" else True)
        raise NoRealMeaningError

    def _new_unknown(self) -> Symbol:
        """A fresh real. Z3's own fresh names would depend on the rules proved earlier."""
        return z3.Real(f"unknown{len(self.facts)}")

    def _quotient(self, a: Symbol, b: Symbol) -> Partial:
        quotient = self._new_unknown()
        self.facts.append(z3.Implies(b != 0, quotient * b == a))
        return Partial(quotient, b != 0)

    def _root(self, a: Symbol, degree: int) -> Symbol:
        root = self._new_unknown()
        self.facts.append(z3.Implies(a >= 0, z3.And(root >= 0, _product(root, degree) == a)))
        return root

    def _power(self, a: Symbol, exponent: Symbol) -> Partial:
        ratio = exponent.as_fraction() if z3.is_rational_value(exponent) else Fraction(1, 1000)
        if max(abs(ratio.numerator), ratio.denominator) > _LARGEST_POWER:
            power = self._function("fexp2", exponent * self._function("flog2", a))
            return Partial(z3.If(a == 0, 0, power), z3.Or(a > 0, z3.And(a == 0, exponent > 0)))
        whole = ratio.denominator == 1
        power = _product(a if whole else self._root(a, ratio.denominator), abs(ratio.numerator))
        result = self._quotient(z3.RealVal(1), power) if ratio < 0 else Partial(power, True)
        return Partial(result.value, z3.And(result.defined, z3.Or(whole, a >= 0)))

    def _function(self, name: str, x: Symbol) -> Symbol:
        exp2, log2, sin, cos = (
            z3.Function(known, z3.RealSort(), z3.RealSort())
            for known in ("fexp2", "flog2", "fsin", "fcos")
        )
        earlier = self._arguments.setdefault(name, [])
        earlier.append(x)
        if name == "fexp2":
            self.facts += [exp2(x) > 0, log2(exp2(x)) == x, exp2(0) == 1]
            self.facts += [exp2(x + y) == exp2(x) * exp2(y) for y in earlier]
            return exp2(x)
        if name == "flog2":
            self.facts += [z3.Implies(x > 0, exp2(log2(x)) == x), log2(1) == 0]
            self.facts += [
                z3.Implies(z3.And(x > 0, y > 0), log2(x * y) == log2(x) + log2(y)) for y in earlier
            ]
            return log2(x)
        self.facts += [
            sin(-x) == -sin(x),
            cos(-x) == cos(x),
            sin(x) * sin(x) + cos(x) * cos(x) == 1,
        ]
        return sin(x) if name == "fsin" else cos(x)
