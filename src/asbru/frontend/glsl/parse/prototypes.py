"""Parses function prototypes, and checks them against earlier declarations."""

from __future__ import annotations

from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.parse.expressions import array_suffixes
from asbru.frontend.glsl.parse.qualifiers import MEMORY, Qualifiers, parse_qualifiers
from asbru.frontend.glsl.parse.specifiers import parse_type, precision_of
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.parse.variables import check_size
from asbru.frontend.glsl.tree import Function, Symbol
from asbru.frontend.shapes import OPAQUE, contains, innermost, is_basic, is_unsized, same
from asbru.source import limits
from asbru.source.types import VOID, Type


def parse_prototype(unit: Unit, qualifiers: Qualifiers, type: Type) -> Function:
    """From the name to the `)`. A function that was declared before stays the same object."""
    place = unit.place()
    name = unit.new_name()
    unit.expect("(")
    if unit.token == "void" and unit.peek() == ")":
        unit.advance()
    parameters: list[Symbol] = []
    while not unit.accept(")"):
        if parameters and not unit.accept(","):
            raise unit.unexpected("',' or ')'")
        parameters.append(_parameter(unit))

    qualifiers.allow_words(("precision", "precise"), "a function")
    qualifiers.allow_layout((), "a function")
    if type.base == "array" or (unit.language.es and contains(type, ("array",))):
        unit.language.require("arrays as values", place)
    if is_unsized(type) or contains(type, OPAQUE):
        raise Rejected(f"a function cannot return {type.name}", place)
    result = Symbol(name, type, "local", precision_of(unit, qualifiers, type, place), place)
    result.qualifiers = qualifiers.for_nir()
    check_size(unit, result)
    return _register(unit, Function(name, result, parameters, place))


def _parameter(unit: Unit) -> Symbol:
    qualifiers = parse_qualifiers(unit)
    place = unit.place()
    type = parse_type(unit)
    name = ""
    if unit.token != "," and unit.token != ")":
        place = unit.place()
        name = unit.new_name()
        type = array_suffixes(unit, type)
    symbol = Symbol(name, type, "local", precision_of(unit, qualifiers, type, place), place)
    symbol.direction = qualifiers.storage or "in"
    symbol.read_only = "const" in qualifiers.words
    symbol.qualifiers = qualifiers.for_nir()
    memory = MEMORY if innermost(type).base == "image" else ()
    qualifiers.allow_words(("const", "storage", "precision", "precise", *memory), "a parameter")
    qualifiers.allow_layout((), "a parameter")
    if symbol.direction != "in":
        is_result = symbol.direction in ("out", "inout")
        if not is_result or symbol.read_only or contains(type, OPAQUE):
            raise Rejected(f"this parameter cannot be '{symbol.direction}'", place)
        if type.base == "array" and not unit.language.es:
            unit.language.require("arrays as values", place)
    if not is_basic(type):
        if type is VOID or is_unsized(type):
            raise Rejected(f"a parameter cannot be {type.name}", place)
        check_size(unit, symbol)
    return symbol


def _same_types(first: list[Type], second: list[Symbol]) -> bool:
    return len(first) == len(second) and all(
        same(type, parameter.type) for type, parameter in zip(first, second, strict=True)
    )


def _register(unit: Unit, function: Function) -> Function:
    name, place, language = function.name, function.place, unit.language
    if name.startswith("gl_"):
        raise Rejected(f"'{name}': names that start with gl_ are reserved", place)
    if name == "main" and (function.parameters or function.result.type is not VOID):
        raise Rejected("main must be 'void main()'", place)
    meaning = unit.scopes.visible.get(name)
    is_type = isinstance(meaning, Type) or name in unit.block_names
    if is_type or (meaning is not None and language.version != 110):
        raise Rejected(f"'{name}' is already declared, and not as a function", place)
    if language.es:
        for builtin in unit.builtin_overloads(name):
            if language.version >= 300 or _same_types(builtin.parameters, function.parameters):
                raise Rejected(f"{language} cannot redefine the built-in '{name}'", place)
    overloads = unit.functions.setdefault(name, [])
    for earlier in overloads:
        if _same_types([parameter.type for parameter in earlier.parameters], function.parameters):
            _check_agreement(unit, earlier, function)
            if unit.token == "{":
                earlier.parameters, earlier.place = function.parameters, place
            return earlier
    if len(overloads) == limits.OVERLOADS:
        raise Rejected(f"'{name}' has more than {limits.OVERLOADS} overloads", place)
    overloads.append(function)
    return function


def _check_agreement(unit: Unit, earlier: Function, later: Function) -> None:
    if earlier.body is not None and unit.token == "{":
        raise Rejected(f"{later.signature} is already defined", later.place)
    if unit.language.version == 100 and unit.token != "{" and earlier.body is None:
        raise Rejected(f"{later.signature} is already declared", later.place)
    pairs = zip(
        [earlier.result, *earlier.parameters], [later.result, *later.parameters], strict=True
    )
    for first, second in pairs:
        if (
            not same(first.type, second.type)
            or first.direction != second.direction
            or first.read_only != second.read_only
            or first.qualifiers != second.qualifiers
            or first.precision != second.precision
        ):
            message = f"{later.signature} was declared with another result or other qualifiers"
            raise Rejected(message, later.place)
