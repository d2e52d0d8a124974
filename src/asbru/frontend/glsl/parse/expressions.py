"""Parsing expressions. Each is checked as soon as it is read."""

from __future__ import annotations

import re
from typing import Final

from asbru.frontend.glsl.check import operators, selection
from asbru.frontend.glsl.check.calls import call
from asbru.frontend.glsl.check.constants import fold_integer
from asbru.frontend.glsl.check.constructors import construct
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.predeclared import builtin_variable
from asbru.frontend.glsl.language.syntax import ASSIGNMENTS, BINARY_PRECEDENCE, integer_value
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.preprocess.lexer import is_name
from asbru.frontend.glsl.tree import (
    HIGH,
    MEDIUM,
    NO_PRECISION,
    Constant,
    Construct,
    Expression,
    Name,
    Symbol,
    qualifier_of,
)
from asbru.frontend.shapes import INTEGERS, scalar_count
from asbru.nir.floats import to_bits
from asbru.source import limits, types
from asbru.source.types import BOOL, FLOAT, INT, UINT, VOID, Type

_FLOAT: Final = re.compile(r"((?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)([fF]?|lf|LF)")


def expression(unit: Unit) -> Expression:
    first = assignment(unit)
    if unit.token != ",":
        return first
    operands = [first]
    while unit.accept(","):
        operands.append(assignment(unit))
    return operators.sequence(operands, unit.language, first.place)


def assignment(unit: Unit) -> Expression:
    unit.enter()
    result = _binary(unit, 1)
    place = unit.place()
    if unit.accept("?"):
        chosen = expression(unit)
        unit.expect(":")
        result = operators.select(result, chosen, assignment(unit), unit.language, place)
    elif unit.token in ASSIGNMENTS:
        operator = unit.advance()[:-1]
        result = operators.assign(operator, result, assignment(unit), unit.language, place)
    unit.nesting -= 1
    return result


def array_suffixes(unit: Unit, element: Type) -> Type:
    """Reads any number of `[size]`; the first is the outermost."""
    if unit.token != "[":
        return element
    place = unit.place()
    nesting = unit.nesting
    sizes: list[int] = []
    while unit.accept("["):
        unit.enter()
        size = 0
        if unit.token != "]":
            written = assignment(unit)
            size = fold_integer(unit, written, "an array's size")
            if size <= 0:
                raise Rejected("an array's size must be greater than 0", written.place)
        sizes.append(size)
        unit.expect("]")
    unit.nesting = nesting
    if element is VOID:
        raise Rejected("there are no arrays of void", place)
    if len(sizes) > 1 or element.base == "array":
        unit.language.require("arrays of arrays", place)
    for size in reversed(sizes):
        element = types.array(element, size)
    if scalar_count(element) > limits.BUFFER_SCALARS:
        raise Rejected(f"the array has more than {limits.BUFFER_SCALARS} scalars", place)
    return element


def _binary(unit: Unit, lowest: int) -> Expression:
    left = _unary(unit)
    while True:
        precedence = BINARY_PRECEDENCE.get(unit.token, 0)
        if precedence < lowest:
            return left
        place = unit.place()
        operator = unit.advance()
        unit.enter()
        right = _binary(unit, precedence + 1)
        unit.nesting -= 1
        left = operators.binary(operator, left, right, unit.language, place)


def _unary(unit: Unit) -> Expression:
    token, place = unit.token, unit.place()
    if token not in ("-", "!", "++", "--", "+", "~"):
        return _postfix(unit, _primary(unit))
    unit.advance()
    unit.enter()
    operand = _unary(unit)
    unit.nesting -= 1
    if len(token) == 2:
        return operators.increment(token, operand, unit.language, place)
    return operators.unary(token, operand, unit.language, place)


def _postfix(unit: Unit, value: Expression) -> Expression:
    nesting = unit.nesting
    while True:
        token, place = unit.token, unit.place()
        if token == ".":
            unit.advance()
            if not is_name(unit.token):
                raise unit.unexpected("a member's name")
            name = unit.advance()
            if name == "length" and unit.accept("("):
                unit.expect(")")
                value = selection.length(unit, value, place)
            else:
                value = selection.member(unit, value, name, place)
        elif token == "[":
            unit.advance()
            base = selection.folded_if_constant(unit, value)
            value = selection.index(unit, base, expression(unit), place)
            unit.expect("]")
        elif token == "++" or token == "--":
            unit.advance()
            stepped = operators.increment(token, value, unit.language, place)
            stepped.yields_old = True
            value = stepped
        else:
            break
        unit.enter()
    unit.nesting = nesting
    # Before a comma or a bracket it may be an argument that is only written.
    if not value.eager and token not in ("=", ",", ")") and qualifier_of(value, "writeonly"):
        raise Rejected("cannot read what is writeonly", value.place)
    return value


def _primary(unit: Unit) -> Expression:
    token, place = unit.token, unit.place()
    meaning = unit.scopes.visible.get(token)
    if isinstance(meaning, Symbol) and unit.peek() != "(":
        unit.advance()
        return _reference(meaning, place)
    if token == "(":
        unit.advance()
        inner = expression(unit)
        unit.expect(")")
        return inner
    if "0" <= token < ":" or (token.startswith(".") and len(token) > 1):
        unit.advance()
        return _number(unit, token, place)
    if token == "true" or token == "false":
        unit.advance()
        return Constant(BOOL, (int(token == "true"),), place, NO_PRECISION)
    type = unit.named_type(token)
    if type is not None:
        unit.advance()
        type = array_suffixes(unit, type)
        return _keep_integers_whole(unit, construct(type, _arguments(unit), unit.language, place))
    if not is_name(token) or token in unit.keywords.reserved:
        raise unit.unexpected("an expression")
    unit.advance()
    if unit.token == "(":
        return call(unit, token, _arguments(unit), place)
    symbol = builtin_variable(unit, token, place)
    if symbol is not None:
        return _reference(symbol, place)
    if token in unit.functions:
        raise Rejected(f"'{token}' is a function, not a variable", place)
    raise unit.undeclared(token, place)


def _keep_integers_whole(unit: Unit, constructor: Construct) -> Construct:
    """Where floats default to highp, so does `float(i)`, although integers default to mediump."""
    if (
        constructor.precision == MEDIUM
        and constructor.type.base == "float"
        and unit.scopes.precisions.get("float") == HIGH
        and any(o.type.base in INTEGERS and o.precision for o in constructor.operands)
    ):
        constructor.precision = constructor.working_precision = HIGH
    return constructor


def _arguments(unit: Unit) -> list[Expression]:
    unit.expect("(")
    if unit.token == "void" and unit.peek() == ")":
        unit.advance()
    arguments: list[Expression] = []
    if unit.token != ")":
        arguments.append(assignment(unit))
        while unit.accept(","):
            arguments.append(assignment(unit))
    unit.expect(")")
    return arguments


def _reference(symbol: Symbol, place: int) -> Expression:
    symbol.used = True
    if symbol.value is not None:
        return Constant(symbol.type, symbol.value, place, symbol.precision)
    if symbol.block is not None:
        symbol.block.used = True
        return selection.field_of(Name(symbol.block, place), symbol.field, place)
    return Name(symbol, place)


def _number(unit: Unit, token: str, place: int) -> Constant:
    match = _FLOAT.fullmatch(token)
    if match is not None:
        suffix: str = match.group(2)
        if len(suffix) == 2:
            raise Rejected("double precision is not supported: Bifrost has no 64-bit floats", place)
        # Desktop drivers take the suffix in GLSL 1.10, and real shaders rely on that.
        if suffix and unit.language.es:
            unit.language.require("float suffixes", place)
        return Constant(FLOAT, (to_bits(float(match.group(1)), 32),), place, NO_PRECISION)
    unsigned = token[-1] in "uU"
    value = integer_value(token[:-1] if unsigned else token)
    if value < 0:
        raise Rejected(f"'{token}' is not a number", place)
    if unsigned:
        unit.language.require("unsigned integers", place)
    if value >> 32 and unit.language.since(130, 300):
        raise Rejected(f"{token} does not fit in 32 bits", place)
    return Constant(UINT if unsigned else INT, (value & 0xFFFFFFFF,), place, NO_PRECISION)
