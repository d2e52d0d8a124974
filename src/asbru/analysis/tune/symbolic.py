"""Runs GLSL statements symbolically, to find what they add up.

Loops with constant bounds are unrolled, and constants are folded. Each scalar becomes a polynomial
whose unknowns are the variables from before the statements, and the results of texture samples.
"""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, NamedTuple

from asbru.frontend.glsl import tree
from asbru.frontend.shapes import innermost, is_vector, scalar_count
from asbru.nir.floats import from_bits, signed

_MOST_STEPS: Final = 20_000  # A 15x15 blur takes about half of these.
_MOST_TERMS: Final = 256
_SAMPLING: Final = ("texture", "texture2D")
_FUNCTIONS: Final[dict[str, Callable[..., float]]] = {
    **{name: getattr(math, name) for name in ("exp", "exp2", "sqrt", "pow", "sin", "cos", "floor")},
    **{"abs": abs, "min": min, "max": max},
}
_TESTS: Final[dict[str, Callable[[float, float], object]]] = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne, "&&": min, "||": max},
}


class Unknown(NamedTuple):
    """A component of a variable, or of sample number `tap`. `size` is the variable's."""

    name: str
    component: int
    size: int = 4
    tap: int = -1


Monomial = tuple[tuple[Unknown, int], ...]  # each unknown with its power
Polynomial = dict[Monomial, float]
Vector = list[Polynomial]


class TooComplex(Exception):
    """The statements do something that no polynomial describes."""


@dataclass
class Tap:
    function: str
    sampler: tree.Symbol
    coordinate: Vector


def constant(value: float) -> Polynomial:
    return {(): float(value)} if value else {}


def unknown(each: Unknown) -> Polynomial:
    return {((each, 1),): 1.0}


def add(a: Polynomial, b: Polynomial, sign: float = 1) -> Polynomial:
    total = dict(a)
    for monomial, factor in b.items():
        total[monomial] = total.get(monomial, 0) + sign * factor
    return {monomial: factor for monomial, factor in total.items() if factor}


def multiply(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(a) * len(b) > _MOST_TERMS:
        raise TooComplex
    product: Polynomial = defaultdict(float)
    for first, x in a.items():
        for second, y in b.items():
            powers = dict(first)
            for each, power in second:
                powers[each] = powers.get(each, 0) + power
            product[tuple(sorted(item for item in powers.items() if item[1]))] += x * y
    return dict(product)


def _inverse(a: Polynomial) -> Polynomial:
    if len(a) != 1:
        raise TooComplex
    ((monomial, factor),) = a.items()
    return {tuple((each, -power) for each, power in monomial): 1 / factor}


def _number(a: Polynomial) -> float:
    if a.keys() - {()}:
        raise TooComplex
    return a.get((), 0.0)


class Evaluator:
    """`values` has what the statements assigned, and `read` the variables that they only read."""

    def __init__(self) -> None:
        self.values: dict[tree.Symbol, Vector] = {}
        self.read: dict[str, tree.Symbol] = {}
        self.taps: list[Tap] = []
        self._result: Vector = []
        self._steps = 0

    def run(self, body: list[tree.Statement]) -> str:
        """Returns the keyword of the jump that ended the statements, if one did."""
        for statement in body:
            jump = ""
            if isinstance(statement, tree.Evaluate):
                self.value(statement.expression)
            elif isinstance(statement, tree.Declare):
                symbol = statement.symbol
                blank: Vector = [{}] * scalar_count(symbol.type)
                self.values[symbol] = (
                    self.value(symbol.initialiser) if symbol.initialiser else blank
                )
            elif isinstance(statement, tree.Branch):
                holds = _number(self.value(statement.condition)[0])
                jump = self.run(statement.then_body if holds else statement.else_body)
            elif isinstance(statement, tree.Loop):
                while (jump := self.run(statement.body)) in ("", "continue"):
                    self._count()
                    if jump := self.run(statement.step):
                        break
                jump = "" if jump == "break" else jump
            elif isinstance(statement, tree.Jump) and statement.keyword != "discard":
                self._result = self.value(statement.value) if statement.value else []
                jump = statement.keyword
            else:
                raise TooComplex
            if jump:
                return jump
        return ""

    def _count(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooComplex

    def value(self, expression: tree.Expression) -> Vector:
        self._count()
        if isinstance(expression, tree.Constant):
            is_float = innermost(expression.type).base == "float"
            return [
                constant(from_bits(x, 32) if is_float else signed(x, 32))
                for x in expression.patterns
            ]
        if isinstance(expression, tree.Name):
            return self.variable(expression.symbol)
        if isinstance(expression, tree.Swizzle | tree.Index):
            whole = self.value(expression.base)
            return [whole[index] for index in self._selected(expression, len(whole))]
        if isinstance(expression, tree.Assign):
            return self._assign(expression)
        if isinstance(expression, tree.Call):
            return self._call(expression)
        if isinstance(expression, tree.BuiltinCall):
            return self._builtin(expression)
        if isinstance(expression, tree.Construct) and expression.type.columns < 2:
            scalars = [each for operand in expression.operands for each in self.value(operand)]
            if expression.type.base in ("int", "uint"):
                scalars = [constant(int(_number(each))) for each in scalars]
            size = scalar_count(expression.type)
            return scalars * size if len(scalars) == 1 else scalars[:size]
        if isinstance(expression, tree.Operator):
            return self._operate(expression.operator, expression.operands)
        raise TooComplex

    def variable(self, symbol: tree.Symbol) -> Vector:
        if symbol in self.values:
            return self.values[symbol]
        if not symbol.written and symbol.initialiser and symbol.initialiser.constant:
            return self.value(symbol.initialiser)
        if not is_vector(symbol.type) or self.read.setdefault(symbol.name, symbol) is not symbol:
            raise TooComplex
        size = scalar_count(symbol.type)
        return [unknown(Unknown(symbol.name, index, size)) for index in range(size)]

    def _selected(self, part: tree.Swizzle | tree.Index, total: int) -> list[int]:
        if isinstance(part, tree.Swizzle):
            return part.components
        size = scalar_count(part.type)
        start = int(_number(self.value(part.index)[0])) * size
        if not 0 <= start < total:
            raise TooComplex
        return list(range(start, start + size))

    def _assign(self, assignment: tree.Assign) -> Vector:
        target = assignment.operands[0]
        old = self.value(target)
        new = self._operate(assignment.operator or ",", assignment.operands)
        whole = target.base if isinstance(target, tree.Swizzle | tree.Index) else target
        if not isinstance(whole, tree.Name):
            raise TooComplex
        scalars = list(self.variable(whole.symbol))
        places = (
            self._selected(target, len(scalars))
            if isinstance(target, tree.Swizzle | tree.Index)
            else range(len(scalars))
        )
        for index, each in zip(places, new, strict=True):
            scalars[index] = each
        self.values[whole.symbol] = scalars
        return old if assignment.yields_old else new

    def _call(self, call: tree.Call) -> Vector:
        parameters = call.function.parameters
        if any(each.direction != "in" for each in parameters):
            raise TooComplex
        outer = set(self.values)
        self.values.update(zip(parameters, list(map(self.value, call.operands)), strict=True))
        self.run(call.function.body or [])
        self.values = {x: v for x, v in self.values.items() if x in outer or x.storage != "local"}
        return self._result

    def _builtin(self, call: tree.BuiltinCall) -> Vector:
        name, first = call.overload.name, call.operands[0] if call.operands else None
        if isinstance(first, tree.Name) and first.type.name == "sampler2D":
            if name == "textureSize":
                level = _number(self.value(call.operands[1])[0])
                size = f"vec2(textureSize({first.symbol.name}, {level:.0f}))"
                return [unknown(Unknown(size, axis, 2)) for axis in range(2)]
            if name in _SAMPLING and len(call.operands) == 2:
                self.taps.append(Tap(name, first.symbol, self.value(call.operands[1])))
                return [unknown(Unknown("", index, 4, len(self.taps) - 1)) for index in range(4)]
        arguments = [[_number(each) for each in self.value(operand)] for operand in call.operands]
        if name in ("dot", "length"):
            total = math.fsum(map(operator.mul, arguments[0], arguments[-1]))
            return [constant(total if name == "dot" else math.sqrt(total))]
        try:
            rows = (
                [each[n % len(each)] for each in arguments] for n in range(scalar_count(call.type))
            )
            return [constant(_FUNCTIONS[name](*row)) for row in rows]
        except (KeyError, ValueError, OverflowError):
            raise TooComplex from None

    def _operate(self, sign: str, operands: list[tree.Expression]) -> Vector:
        if sign == "?":
            return self.value(operands[1 if _number(self.value(operands[0])[0]) else 2])
        values = [self.value(each) for each in operands]
        if sign == "," or (sign == "+" and len(values) == 1):
            return values[-1]
        if any(not is_vector(each.type) for each in operands):
            raise TooComplex
        if sign == "!":
            return [constant(not _number(values[0][0]))]
        left, right = values[0] if len(values) > 1 else [constant(0)], values[-1]
        size = max(len(left), len(right))
        pairs = [(left[n % len(left)], right[n % len(right)]) for n in range(size)]
        if sign in _TESTS and size == 1:
            return [constant(bool(_TESTS[sign](*map(_number, pairs[0]))))]
        if sign in ("+", "-"):
            return [add(a, b, -1 if sign == "-" else 1) for a, b in pairs]
        if sign == "*":
            return [multiply(a, b) for a, b in pairs]
        if sign == "/":
            quotients = [multiply(a, _inverse(b)) for a, b in pairs]
            is_float = operands[0].type.base == "float"
            return (
                quotients if is_float else [constant(int(round(_number(q), 6))) for q in quotients]
            )
        raise TooComplex
