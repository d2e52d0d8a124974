"""Parsing types, struct definitions and precision statements."""

from __future__ import annotations

from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.predeclared import builtin_struct
from asbru.frontend.glsl.parse.expressions import array_suffixes
from asbru.frontend.glsl.parse.qualifiers import MEMORY, PRECISIONS, Qualifiers, parse_qualifiers
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.preprocess.lexer import is_name
from asbru.frontend.glsl.tree import HIGH, MEDIUM, NO_PRECISION
from asbru.frontend.shapes import OPAQUE, innermost, is_unsized, scalar_count
from asbru.source import limits, types
from asbru.source.types import FLOAT, INT, VOID, Field, Type


class DeclaredMember:
    __slots__ = ("field", "place", "qualifiers")

    def __init__(self, field: Field, qualifiers: Qualifiers, place: int) -> None:
        self.field = field
        self.qualifiers = qualifiers
        self.place = place


def parse_type(unit: Unit) -> Type:
    type = unit.named_type(unit.token) or builtin_struct(unit.token, unit.language)
    if type is not None:
        unit.advance()
    elif unit.token == "struct":
        type = _struct(unit)
    elif unit.token in unit.doubtful_names and is_name(unit.token):
        raise Rejected("", unit.place())
    else:
        raise unit.unexpected("a type")
    if unit.token == "[" and not unit.language.es:
        unit.language.require("arrays as values", unit.place())
    return array_suffixes(unit, type)


def precision_of(unit: Unit, qualifiers: Qualifiers, type: Type, place: int) -> int:
    """The declared or default precision. In desktop GLSL all is high, whatever it says."""
    element = innermost(type)
    if element.base in ("bool", "struct", "void"):
        if qualifiers.precision:
            raise Rejected(f"{element.name} cannot have a precision", qualifiers.place)
        return NO_PRECISION
    if not unit.language.es:
        return HIGH
    name = element.name if element.base in OPAQUE else element.base.removeprefix("u")
    precision = qualifiers.precision or unit.scopes.precisions.get(name, NO_PRECISION)
    if precision == NO_PRECISION:
        unit.log.add(f"no default precision for {name}: add 'precision mediump {name};'", place)
        unit.scopes.set_precision(name, HIGH)
    if name == "atomic_uint" and precision != HIGH:
        raise Rejected("atomic counters are always highp", place)
    return precision


def parse_precision_statement(unit: Unit) -> None:
    unit.language.require("precision qualifiers", unit.place())
    unit.expect("precision")
    if unit.token not in PRECISIONS:
        raise unit.unexpected("lowp, mediump or highp")
    precision = PRECISIONS[unit.advance()]
    place = unit.place()
    type = parse_type(unit)
    if type is not FLOAT and type is not INT and type.base not in OPAQUE:
        raise Rejected("only float, int and opaque types have default precisions", place)
    if type.base == "atomic_uint" and precision != HIGH and unit.language.es:
        raise Rejected("atomic counters are always highp", place)
    unit.expect(";")
    unit.scopes.set_precision(type.name, precision)


def parse_members(unit: Unit, in_block: bool) -> list[DeclaredMember]:
    """From `{` to `}`."""
    start = unit.place()
    unit.expect("{")
    unit.enter()
    members: dict[str, DeclaredMember] = {}
    size = 0
    while not members or not unit.accept("}"):
        qualifiers = parse_qualifiers(unit)
        if unit.token == "struct" and (in_block or unit.language.version != 110):
            raise Rejected("a struct cannot be defined inside another type", unit.place())
        element = parse_type(unit)
        while True:
            place = unit.place()
            name = unit.new_name()
            type = array_suffixes(unit, element)
            if type is VOID:
                raise Rejected(f"'{name}' cannot be void", place)
            if name in members:
                raise Rejected(f"there is already a member '{name}'", place)
            size += _member_count(type, 1, place)
            if size > limits.STRUCT_MEMBERS:
                raise Rejected(f"more than {limits.STRUCT_MEMBERS} members in all", start)
            mediump = precision_of(unit, qualifiers, type, place) == MEDIUM
            field = Field(name, type, mediump, qualifiers=qualifiers.for_nir())
            members[name] = DeclaredMember(field, qualifiers, place)
            if not unit.accept(","):
                break
        unit.expect(";")
    unit.nesting -= 1
    return list(members.values())


def _member_count(type: Type, depth: int, place: int) -> int:
    if depth > limits.GLSL_NESTING:
        raise Rejected(f"types nest more than {limits.GLSL_NESTING} deep", place)
    if type.base == "array":
        return _member_count(type.inner, depth + 1, place)
    return 1 + sum([_member_count(field.type, depth + 1, place) for field in type.fields])


def _struct(unit: Unit) -> Type:
    unit.expect("struct")
    place = unit.place()
    name = "" if unit.token == "{" else unit.new_name()
    members = parse_members(unit, False)
    for member in members:
        is_image = innermost(member.field.type).base == "image"
        words = ("precision", "precise", *MEMORY) if is_image else ("precision", "precise")
        member.qualifiers.allow_words(words, "a struct's member")
        member.qualifiers.allow_layout(("format",) if is_image else (), "a struct's member")
        if is_unsized(member.field.type):
            raise Rejected("an array in a struct must have a size", member.place)
        if member.field.name.startswith("gl_"):
            raise Rejected("names that start with gl_ are reserved", member.place)
    type = types.struct(name or "anonymous", [member.field for member in members])
    if scalar_count(type) > limits.BUFFER_SCALARS:
        raise Rejected(f"the struct has more than {limits.BUFFER_SCALARS} scalars", place)
    if name:
        unit.declare(name, type, place)
    return type
