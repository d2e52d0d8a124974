"""Checks indexing, member access, swizzles and `.length()`."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.check.constants import fold, fold_integer
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.predeclared import LIMITS
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import (
    HIGH,
    MEDIUM,
    NO_PRECISION,
    WHOLE,
    Constant,
    Expression,
    Index,
    Length,
    Member,
    Operator,
    Swizzle,
    root_symbol,
)
from asbru.frontend.shapes import (
    innermost,
    is_basic,
    is_integer_scalar,
    is_vector,
    scalar_count,
)
from asbru.source import limits
from asbru.source.types import INT, numeric

_COMPONENT_NAMES: Final = ("xyzw", "rgba", "stpq")
BUILTIN_ARRAY_LIMITS: Final = {
    "gl_TexCoord": LIMITS["MaxTextureCoords"][0],
    "gl_ClipDistance": LIMITS["MaxClipDistances"][0],
    "gl_CullDistance": LIMITS["MaxCullDistances"][0],
}


def index(unit: Unit, base: Expression, subscript: Expression, place: int) -> Expression:
    type = base.type
    if type.base != "array" and not (is_basic(type) and type.rows > 1):
        raise Rejected(f"cannot index a value of type {type.name}", place)
    if not is_integer_scalar(subscript.type):
        raise Rejected(f"an index must be an integer, not {subscript.type.name}", subscript.place)
    if not subscript.constant:
        _check_dynamic_index(unit, base, subscript.place)
        return Index(base, subscript, place)
    number = fold_integer(unit, subscript, "an index")
    length = type.length
    symbol = root_symbol(base) if length == 0 else None
    if symbol is not None and not _is_sized_at_run_time(base):
        most = limits.VARIABLE_SCALARS // scalar_count(type)
        length = BUILTIN_ARRAY_LIMITS.get(symbol.name, max(most, 1))
        symbol.note_index(base.field if isinstance(base, Member) else WHOLE, number)
    if number < 0 or number >= (length or limits.BUFFER_SCALARS):
        raise Rejected(f"index {number} is out of range for {type.name}", subscript.place)
    if isinstance(base, Constant):
        size = len(base.patterns) // length
        patterns = base.patterns[number * size : (number + 1) * size]
        return Constant(type.inner, patterns, place, base.precision)
    if is_vector(type):
        return Swizzle(base, [number], type.inner, place)
    return Index(base, Constant(INT, (number,), subscript.place, NO_PRECISION), place)


def _is_sized_at_run_time(array: Expression) -> bool:
    symbol = root_symbol(array)
    return isinstance(array, Member) and symbol is not None and symbol.storage == "ssbo"


def _check_dynamic_index(unit: Unit, base: Expression, place: int) -> None:
    symbol = root_symbol(base)
    if base.type.base != "array" or symbol is None:
        return
    language = unit.language
    if base.type.length == 0 and not _is_sized_at_run_time(base):
        raise Rejected("an array with no size can have only constant indices", place)
    element = innermost(base.type)
    is_block = element is innermost(symbol.type) and symbol.storage in ("ubo", "ssbo")
    if language.es and (element.base == "image" or (is_block and symbol.storage == "ssbo")):
        raise Rejected("in GLSL ES this array can have only constant indices", place)
    if is_block or (element.base == "sampler" and language.since(130, 300)):
        language.require("dynamic indexing of samplers and blocks", place)


def member(unit: Unit, base: Expression, name: str, place: int) -> Expression:
    if is_vector(base.type):
        return _swizzle(unit, base, name, place)
    number = unit.member_number(base.type, name)
    if number < 0:
        raise Rejected(f"{base.type.name} has no member '{name}'", place)
    return field_of(base, number, place)


def field_of(base: Expression, number: int, place: int) -> Expression:
    field = base.type.fields[number]
    precision = MEDIUM if field.mediump else HIGH
    if innermost(field.type).base in ("bool", "struct"):
        precision = NO_PRECISION
    if isinstance(base, Constant):
        start = sum([scalar_count(earlier.type) for earlier in base.type.fields[:number]])
        patterns = base.patterns[start : start + scalar_count(field.type)]
        return Constant(field.type, patterns, place, precision)
    return Member(base, number, place, precision)


def _swizzle(unit: Unit, base: Expression, letters: str, place: int) -> Expression:
    type = base.type
    if type.rows == 1:
        unit.language.require("scalar swizzles", place)
    for names in _COMPONENT_NAMES:
        if letters[0] in names and len(letters) <= 4:
            components = [names.find(letter) for letter in letters]
            if min(components) >= 0 and max(components) < type.rows:
                return Swizzle(base, components, numeric(type.base, len(letters)), place)
    raise Rejected(f"'{letters}' is not a swizzle of {type.name}", place)


def length(unit: Unit, base: Expression, place: int) -> Expression:
    type = base.type
    if type.base == "array":
        unit.language.require("arrays as values", place)
    elif is_basic(type) and type.rows > 1:
        unit.language.require("the length of vectors", place)
    else:
        raise Rejected(f"{type.name} has no length()", place)
    if type.length:
        count = Constant(INT, (type.length,), place, NO_PRECISION)
        if base.eager or root_symbol(base) is not None:
            return count
        return Operator(",", INT, [base, count], place)
    if not unit.language.has("storage blocks"):
        raise Rejected("an array with no size has no length()", place)
    return Length(base, place)


def folded_if_constant(unit: Unit, value: Expression) -> Expression:
    """Makes a constant array one table, which a dynamic index can read."""
    return fold(unit, value) if value.constant and value.type.base == "array" else value
