"""Declarations of variables, with their initialisers."""

from __future__ import annotations

from asbru.frontend.glsl.check.constants import fold
from asbru.frontend.glsl.check.constructors import construct_from_parts, sized_like
from asbru.frontend.glsl.check.interface_rules import check_interface_variable, storage_mode
from asbru.frontend.glsl.check.operators import convert
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.parse.expressions import array_suffixes, assignment
from asbru.frontend.glsl.parse.qualifiers import Qualifiers
from asbru.frontend.glsl.parse.redeclarations import give_size, redeclare_builtin
from asbru.frontend.glsl.parse.specifiers import precision_of
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import NO_PRECISION, Declare, Expression, Statement, Symbol
from asbru.frontend.shapes import OPAQUE, contains, is_basic, is_unsized, scalar_count
from asbru.source import limits
from asbru.source.types import VOID, Type


def parse_declarators(
    unit: Unit, qualifiers: Qualifiers, type: Type, body: list[Statement]
) -> None:
    """What follows the type, up to the `;`."""
    if unit.accept(";"):
        _declare_nothing(unit, qualifiers, type)
        return
    parse_declarator(unit, qualifiers, type, body)
    while unit.accept(","):
        parse_declarator(unit, qualifiers, type, body)
    unit.expect(";")


def _declare_nothing(unit: Unit, qualifiers: Qualifiers, type: Type) -> None:
    if type.base == "atomic_uint" and "offset" in qualifiers.layout:
        unit.counter_offsets[qualifiers.number("binding")] = qualifiers.number("offset")
    if unit.language.es and is_unsized(type):
        raise Rejected("the array must have a size", qualifiers.place)
    if qualifiers.precision:
        precision_of(unit, qualifiers, type, qualifiers.place)


def parse_declarator(
    unit: Unit, qualifiers: Qualifiers, element: Type, body: list[Statement]
) -> Symbol:
    place = unit.place()
    name = unit.new_name()
    type = array_suffixes(unit, element)
    is_local = unit.scopes.depth() > 0
    storage = "local" if is_local else storage_mode(unit, qualifiers)
    symbol = Symbol(name, type, storage, NO_PRECISION, place)
    symbol.precision = precision_of(unit, qualifiers, type, place)
    if qualifiers.words or qualifiers.layout:
        symbol.qualifiers = qualifiers.for_nir()
        symbol.read_only = storage in ("uniform", "in") or "const" in qualifiers.words
    if name.startswith("gl_"):
        redeclare_builtin(unit, symbol, qualifiers)
        return symbol
    earlier = unit.scopes.visible.get(name)
    if isinstance(earlier, Symbol) and unit.scopes.declared_here(name) and is_unsized(earlier.type):
        if unit.accept("="):
            _initialise(unit, symbol, False)
        if earlier.storage != storage or is_unsized(symbol.type):
            raise Rejected(f"'{name}' is already declared in this scope", place)
        give_size(earlier, symbol.type, place)
        earlier.initialiser, earlier.written = symbol.initialiser, True
        if is_local:
            body[:] = [s for s in body if not (isinstance(s, Declare) and s.symbol is earlier)]
            body.append(Declare(earlier))
        return earlier

    try:
        _check_qualifiers(unit, symbol, qualifiers)
        if unit.accept("="):
            _initialise(unit, symbol, "const" in qualifiers.words)
        elif "const" in qualifiers.words:
            raise Rejected(f"the constant '{name}' needs a value", place)
        if not is_basic(symbol.type):
            check_size(unit, symbol)
    except Rejected:
        # Later uses are still worth checking, if they do not need what is missing.
        if earlier is None and "const" not in qualifiers.words and not is_unsized(symbol.type):
            unit.declare(name, symbol, place)
        raise
    unit.declare(name, symbol, place)
    if symbol.value is None:
        if is_local:
            body.append(Declare(symbol))
            if is_unsized(symbol.type):
                unit.unsized_locals.append(symbol)
        else:
            unit.globals.append(symbol)
    return symbol


def _check_qualifiers(unit: Unit, symbol: Symbol, qualifiers: Qualifiers) -> None:
    if symbol.type is VOID:
        raise Rejected(f"'{symbol.name}' cannot be void", symbol.place)
    if symbol.storage != "uniform" and contains(symbol.type, OPAQUE):
        raise Rejected(f"a {symbol.type.name} must be a uniform or a parameter", symbol.place)
    if symbol.storage == "local" or symbol.storage == "global":
        subject = "a local variable" if symbol.storage == "local" else "a private variable"
        qualifiers.allow_words(("const", "precision", "precise"), subject)
        qualifiers.allow_layout((), subject)
    else:
        check_interface_variable(unit, symbol, qualifiers)


def check_size(unit: Unit, symbol: Symbol) -> None:
    type = symbol.type
    if is_unsized(type) and (unit.language.es or is_unsized(type.inner)):
        raise Rejected(f"the array '{symbol.name}' must have a size", symbol.place)
    if scalar_count(type) > limits.VARIABLE_SCALARS:
        message = f"'{symbol.name}' has more than {limits.VARIABLE_SCALARS} scalars"
        raise Rejected(message, symbol.place)


def _initialise(unit: Unit, symbol: Symbol, is_const: bool) -> None:
    language, storage, place = unit.language, symbol.storage, symbol.place
    if storage == "uniform" and not contains(symbol.type, OPAQUE):
        language.require("uniform initialisers", place)
    elif storage != "local" and storage != "global":
        raise Rejected(f"'{symbol.name}' cannot have an initialiser", place)
    if symbol.type.base == "array":
        language.require("arrays as values", place)
    value = _initialiser(unit, symbol.type)
    symbol.type = sized_like(symbol.type, value.type)
    if is_unsized(symbol.type):
        raise Rejected(f"the initialiser does not give '{symbol.name}' a size", place)
    value = convert(value, symbol.type, language, f"the value of '{symbol.name}'")
    if not value.constant:
        if storage == "local":
            needs_constant = is_const and not language.has("run-time constants")
        else:
            needs_constant = is_const or storage == "uniform"
            if not needs_constant:
                language.require("global initialisers that are not constant", value.place)
        if needs_constant:
            raise Rejected(f"the value of '{symbol.name}' must be constant", value.place)
    elif is_const:
        symbol.value = fold(unit, value).patterns
    elif storage != "local" or symbol.type.base == "array":
        value = fold(unit, value)
    symbol.initialiser = value


def _initialiser(unit: Unit, type: Type) -> Expression:
    if unit.token != "{":
        return assignment(unit)
    place = unit.place()
    unit.language.require("initialiser lists", place)
    if type.length == 0 and type.base != "array":
        raise Rejected(f"{type.name} cannot be initialised by a list", place)
    unit.advance()
    unit.enter()
    values: list[Expression] = []
    while not values or unit.token != "}":
        if len(values) == type.length > 0:
            raise Rejected(f"too many values for {type.name}", unit.place())
        part = type.fields[len(values)].type if type.base == "struct" else type.inner
        values.append(_initialiser(unit, part))
        if not unit.accept(","):
            break
    unit.expect("}")
    unit.nesting -= 1
    return construct_from_parts(type, values, unit.language, place)
