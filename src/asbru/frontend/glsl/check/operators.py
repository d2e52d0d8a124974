"""The types of operators, implicit conversions, and what may be assigned to."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.versions import Language
from asbru.frontend.glsl.tree import (
    NO_PRECISION,
    Assign,
    Constant,
    Construct,
    Expression,
    Operator,
    Part,
    Swizzle,
    qualifier_of,
    root_symbol,
)
from asbru.frontend.shapes import INTEGERS, OPAQUE, contains, is_basic, is_unsized, same
from asbru.nir.floats import to_bits
from asbru.source.types import BOOL, VOID, Type, numeric

_NUMBERS: Final = ("float", "int", "uint")
_READ_ONLY_REASONS: Final = {"uniform": "a uniform", "ubo": "a uniform", "in": "an input"}


def _base_converts(source: str, target: str, language: Language) -> bool:
    if target == "float":
        return source in INTEGERS and language.has("implicit conversions")
    return target == "uint" and source == "int" and language.has("conversions from int to uint")


def converts(source: Type, target: Type, language: Language) -> bool:
    """Whether there is an implicit conversion between two different types."""
    if source.rows != target.rows or source.columns != target.columns:
        return False
    return _base_converts(source.base, target.base, language)


def convert(value: Expression, type: Type, language: Language, role: str) -> Expression:
    """Converts implicitly, or raises an error that calls the value `role`."""
    if same(value.type, type):
        return value
    if not converts(value.type, type, language):
        raise Rejected(f"{role} must be {type.name}, not {value.type.name}", value.place)
    return Construct(type, [value], value.place)


def _to_base(value: Expression, other: Type, language: Language) -> Expression:
    if not _base_converts(value.type.base, other.base, language):
        return value
    return Construct(numeric(other.base, value.type.rows), [value], value.place)


def _componentwise_type(left: Type, right: Type) -> Type | None:
    if left is right or right.rows == 1:
        return left
    return right if left.rows == 1 else None


def _binary_type(operator: str, left: Type, right: Type) -> Type | None:
    if operator == "<<" or operator == ">>":
        fits = left.base in INTEGERS and right.base in INTEGERS and right.rows in (1, left.rows)
        return left if fits else None
    if left.base != right.base:
        return None
    if operator == "*" and left.rows > 1 and right.rows > 1 and left.columns + right.columns > 2:
        if left.columns == 1:
            return numeric("float", right.columns) if left.rows == right.rows else None
        return numeric("float", left.rows, right.columns) if left.columns == right.rows else None
    if operator in ("*", "+", "-", "/"):
        return _componentwise_type(left, right) if left.base in _NUMBERS else None
    if operator in ("%", "&", "|", "^"):
        return _componentwise_type(left, right) if left.base in INTEGERS else None
    if operator in ("&&", "||", "^^"):
        return BOOL if left is BOOL and right is BOOL else None
    if operator == "==" or operator == "!=":
        return BOOL if left is not VOID and same(left, right) else None
    return BOOL if left.base in _NUMBERS and left.rows == 1 and right.rows == 1 else None


def _check_whole_value(type: Type, verb: str, language: Language, place: int) -> None:
    if is_basic(type):
        return
    if type is VOID or contains(type, OPAQUE) or is_unsized(type):
        raise Rejected(f"a value of type {type.name} cannot be {verb}", place)
    if type.base == "array" or (language.es and contains(type, ("array",))):
        language.require("arrays as values", place)


def binary(
    operator: str, left: Expression, right: Expression, language: Language, place: int
) -> Operator:
    first, second = left.type, right.type
    if first.base != second.base and operator != "<<" and operator != ">>":
        right = _to_base(right, left.type, language)
        left = _to_base(left, right.type, language)
    if operator in ("%", "&", "|", "^", "<<", ">>"):
        language.require("integer operators", place)
    type = _binary_type(operator, left.type, right.type)
    if type is None:
        raise Rejected(f"'{operator}' cannot take {first.name} and {second.name}", place)
    _check_whole_value(left.type, "compared", language, place)
    result = Operator(operator, type, [left, right], place)
    if operator == "<<" or operator == ">>":
        result.precision = result.working_precision = left.precision
    return result


def unary(operator: str, operand: Expression, language: Language, place: int) -> Expression:
    type = operand.type
    if operator == "~":
        language.require("integer operators", place)
        fits = type.base in INTEGERS
    else:
        fits = type is BOOL if operator == "!" else type.base in _NUMBERS
    if not fits:
        raise Rejected(f"'{operator}' cannot take {type.name}", place)
    return Operator(operator, type, [operand], place)


def select(
    condition: Expression, chosen: Expression, other: Expression, language: Language, place: int
) -> Expression:
    convert(condition, BOOL, language, "the condition")
    other = _to_base(other, chosen.type, language)
    chosen = _to_base(chosen, other.type, language)
    if not same(chosen.type, other.type):
        raise Rejected(f"'?:' cannot choose from {chosen.type.name} and {other.type.name}", place)
    if chosen.type is not VOID:
        _check_whole_value(chosen.type, "chosen by '?:'", language, place)
    return Operator("?", chosen.type, [condition, chosen, other], place)


def sequence(operands: list[Expression], language: Language, place: int) -> Expression:
    last = operands[-1]
    if contains(last.type, OPAQUE):
        raise Rejected(f"',' cannot give a value of type {last.type.name}", place)
    result = Operator(",", last.type, operands, place)
    result.precision = result.working_precision = last.precision
    if language.since(120, 300):
        result.constant = False
    return result


def mark_written(target: Expression) -> None:
    """Records a write to the expression. Raises unless it is a writable l-value."""
    symbol = root_symbol(target)
    if symbol is None:
        what = "a constant" if target.constant else "this expression"
        raise Rejected(f"cannot assign to {what}", target.place)
    if symbol.read_only or (symbol.storage == "ssbo" and qualifier_of(target, "readonly")):
        reason = _READ_ONLY_REASONS.get(symbol.storage, "read-only")
        name = symbol.name or symbol.type.name
        raise Rejected(f"cannot assign to '{name}', which is {reason}", target.place)
    part = target
    while isinstance(part, Part):
        if isinstance(part, Swizzle) and len(set(part.components)) < len(part.components):
            raise Rejected("cannot assign to a swizzle that repeats a component", part.place)
        part = part.base
    symbol.written = True


def assign(
    operator: str, target: Expression, value: Expression, language: Language, place: int
) -> Assign:
    """`operator` is that of a compound assignment, without its `=`; or empty."""
    mark_written(target)
    _check_whole_value(target.type, "assigned", language, place)
    if not operator:
        return Assign("", target, convert(value, target.type, language, "the value"), place)
    combined = binary(operator, target, value, language, place)
    if combined.type is not target.type:
        raise Rejected(f"'{operator}=' cannot store {combined.type} in {target.type}", place)
    result = Assign(operator, target, combined.operands[1], place)
    result.working_precision = combined.working_precision
    return result


def increment(operator: str, target: Expression, language: Language, place: int) -> Assign:
    base = target.type.base
    if base not in _NUMBERS:
        raise Rejected(f"'{operator}' cannot take {target.type.name}", place)
    one = Constant(
        numeric(base), (to_bits(1.0, 32) if base == "float" else 1,), place, NO_PRECISION
    )
    return assign(operator[0], target, one, language, place)
