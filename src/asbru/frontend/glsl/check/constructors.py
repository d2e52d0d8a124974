"""Checking constructors."""

from __future__ import annotations

from asbru.frontend.glsl.check.operators import convert
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.versions import Language
from asbru.frontend.glsl.tree import Construct, Expression
from asbru.frontend.shapes import OPAQUE, contains, is_basic, is_unsized, parts
from asbru.source import types
from asbru.source.types import VOID, Type


def sized_like(type: Type, model: Type) -> Type:
    """Fills in the array sizes that `type` leaves out."""
    if not is_unsized(type) or model.base != "array":
        return type
    return types.array(sized_like(type.inner, model.inner), type.length or model.length)


def construct(type: Type, arguments: list[Expression], language: Language, place: int) -> Construct:
    if not arguments:
        raise Rejected(f"the constructor of {type.name} has no arguments", place)
    if is_basic(type):
        _check_components(type, arguments, language, place)
        return Construct(type, arguments, place)
    if type is VOID or contains(type, OPAQUE):
        raise Rejected(f"{type.name} has no constructor", place)
    if type.base == "array":
        language.require("arrays as values", place)
    return construct_from_parts(type, arguments, language, place)


def construct_from_parts(
    type: Type, arguments: list[Expression], language: Language, place: int
) -> Construct:
    """Checks a constructor with one argument for each member, element, column or component."""
    type = sized_like(type, types.array(arguments[0].type, len(arguments)))
    if len(arguments) != type.length or is_unsized(type):
        raise Rejected(f"{type.name} is made of {type.length} values, not {len(arguments)}", place)
    role = f"this part of {type.name}"
    converted = [
        convert(argument, part, language, role)
        for argument, part in zip(arguments, parts(type), strict=True)
    ]
    return Construct(type, converted, place)


def _check_components(
    type: Type, arguments: list[Expression], language: Language, place: int
) -> None:
    wanted = type.rows * type.columns
    given = 0
    for argument in arguments:
        if not is_basic(argument.type):
            raise Rejected(f"cannot make {type.name} from {argument.type.name}", argument.place)
        if given >= wanted:
            raise Rejected(f"too many arguments for {type.name}", argument.place)
        if type.columns > 1 and argument.type.columns > 1:
            language.require("matrices made from matrices", place)
            if len(arguments) > 1:
                raise Rejected("a matrix made from a matrix takes no other argument", place)
            return
        given += argument.type.rows * argument.type.columns
    if 1 < given < wanted:
        raise Rejected(f"{type.name} needs {wanted} components, not {given}", place)
