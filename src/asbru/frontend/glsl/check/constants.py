"""The values of constant expressions."""

from __future__ import annotations

from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import Constant, Expression
from asbru.frontend.shapes import is_integer_scalar
from asbru.nir.floats import signed


def fold(unit: Unit, expression: Expression) -> Constant:
    if isinstance(expression, Constant):
        return expression
    patterns = unit.folder.patterns(expression)
    return Constant(expression.type, patterns, expression.place, expression.precision)


def fold_integer(unit: Unit, expression: Expression, role: str) -> int:
    if not expression.constant or not is_integer_scalar(expression.type):
        raise Rejected(f"{role} must be a constant integer expression", expression.place)
    pattern = fold(unit, expression).patterns[0]
    return signed(pattern, 32) if expression.type.base == "int" else pattern
