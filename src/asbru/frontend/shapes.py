"""Predicates on types, and their decomposition into parts."""

from __future__ import annotations

from typing import Final

from asbru.source.types import Type

OPAQUE: Final = ("sampler", "image", "atomic_uint")
INTEGERS: Final = ("int", "uint")


def is_basic(type: Type) -> bool:
    """A scalar, vector or matrix."""
    base = type.base
    return base == "float" or base == "int" or base == "bool" or base == "uint"


def is_vector(type: Type) -> bool:
    """Whether it is a vector or a scalar."""
    return type.columns == 1 and is_basic(type)


def is_integer_scalar(type: Type) -> bool:
    return type.rows == 1 and (type.base == "int" or type.base == "uint")


def same(first: Type, second: Type) -> bool:
    while first is not second:
        if first.base != "array" or second.base != "array" or first.length != second.length:
            return False
        first, second = first.inner, second.inner
    return True


def innermost(type: Type) -> Type:
    """What an array, or an array of arrays, holds."""
    while type.base == "array":
        type = type.inner
    return type


def is_unsized(type: Type) -> bool:
    return type.base == "array" and (type.length == 0 or is_unsized(type.inner))


def contains(type: Type, bases: tuple[str, ...]) -> bool:
    if type.base in bases:
        return True
    if type.base == "array":
        return contains(type.inner, bases)
    return type.base == "struct" and any(contains(field.type, bases) for field in type.fields)


def scalar_count(type: Type) -> int:
    """The scalars in a type. An unsized array counts as one element."""
    if type.base == "array":
        return max(type.length, 1) * scalar_count(type.inner)
    if type.base == "struct":
        return sum([scalar_count(field.type) for field in type.fields])
    return type.rows * type.columns


def parts(type: Type) -> list[Type]:
    """The members of a struct, elements of an array, columns of a matrix or scalars of a vector."""
    if type.base == "struct":
        return [field.type for field in type.fields]
    return [type.inner] * type.length


def vectors(type: Type) -> list[Type]:
    """The scalars and vectors that make up a value, in order."""
    if type.base == "struct":
        return [vector for field in type.fields for vector in vectors(field.type)]
    if type.base == "array" or type.columns > 1:
        return vectors(type.inner) * type.length
    return [type]


def vector_count(type: Type) -> int:
    """The scalars, vectors and matrix columns in a type; each takes a location."""
    if type.base == "array":
        return max(type.length, 1) * vector_count(type.inner)
    if type.base == "struct":
        return sum([vector_count(field.type) for field in type.fields])
    return type.columns
