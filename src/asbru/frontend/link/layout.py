"""Byte layouts: std140, std430, and the `tight` one of the default block and shared memory."""

from __future__ import annotations

from typing import Final

from asbru.source import limits, types
from asbru.source.interface import Uniform
from asbru.source.types import Field, Type

# As many as the largest uniform block can hold.
_MOST_MEMBERS: Final = limits.UNIFORM_BLOCK_BYTES // 4


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def scalar_bytes(type: Type) -> int:
    return 4 if type.base == "bool" else type.bits // 8


def size_of(type: Type) -> int:
    """The size of a laid-out type, less trailing padding. An unsized array counts one element."""
    if type.base == "struct":
        return max([field.offset + size_of(field.type) for field in type.fields], default=0)
    if type.base == "array":
        return (max(type.length, 1) - 1) * type.stride + size_of(type.inner)
    if type.is_opaque:
        return 0
    lines, across = (type.rows, type.columns) if type.row_major else (type.columns, type.rows)
    return (lines - 1) * type.stride + across * scalar_bytes(type)


class Layout:
    """A type with its offsets and strides filled in, its size with padding, and its alignment."""

    __slots__ = ("alignment", "size", "type")

    def __init__(self, type: Type, size: int, alignment: int) -> None:
        self.type = type
        self.size = size
        self.alignment = alignment


def lay_out(type: Type, packing: str, row_major: bool = False) -> Layout:
    if packing == "explicit":
        return Layout(type, size_of(type), 4)
    if type.is_opaque:
        return Layout(type, 0, 1)
    least = 16 if packing == "std140" else 1
    if type.base == "struct":
        return _lay_out_struct(type, packing, row_major, least)
    if type.base != "array" and type.columns == 1:
        width = 1 if packing == "tight" else 4 if type.rows == 3 else type.rows
        return Layout(type, type.rows * scalar_bytes(type), width * scalar_bytes(type))
    by_rows = row_major and type.base != "array"
    inner = types.numeric(type.base, type.columns) if by_rows else type.inner
    element = lay_out(inner, packing, row_major)
    alignment = max(element.alignment, least)
    stride = round_up(element.size, alignment)
    if type.base == "array":
        made = types.array(element.type, type.length, stride)
    else:
        made = types.laid_out_matrix(type, stride, by_rows)
    return Layout(made, stride * (type.rows if by_rows else max(type.length, 1)), alignment)


def _lay_out_struct(type: Type, packing: str, row_major: bool, alignment: int) -> Layout:
    fields: list[Field] = []
    end = 0
    for field in type.fields:
        member = lay_out(field.type, packing, bool(field.qualifiers.get("row_major", row_major)))
        wanted = max(member.alignment, int(field.qualifiers.get("align", 1)))
        offset = round_up(max(end, field.offset), wanted)
        fields.append(Field(field.name, member.type, field.mediump, offset, field.qualifiers))
        end = offset + member.size
        alignment = max(alignment, member.alignment)
    return Layout(types.struct(type.name, fields), round_up(end, alignment), alignment)


class Members:
    """Lists the active uniforms of laid-out types: scalars, vectors, matrices, arrays of them."""

    def __init__(self, most_elements: int) -> None:
        self.found: list[Uniform] = []
        self._most_elements = most_elements
        self._initial: list[int] = []
        self._consumed = 0
        self._location = -1

    def add(
        self, name: str, type: Type, offset: int, initial: list[int] | None, location: int = -1
    ) -> None:
        self._initial, self._consumed, self._location = initial or [], 0, location
        self._visit(name, type, offset)

    def _visit(self, name: str, type: Type, offset: int) -> None:
        if type.base == "struct":
            for field in type.fields:
                inner = f"{name}.{field.name}" if name else field.name
                self._visit(inner, field.type, offset + field.offset)
        elif type.is_numeric:
            self._append(name, type, offset, 1, 0)
        elif type.base == "array" and type.inner.is_numeric:
            self._append(name, type.inner, offset, type.length, type.stride)
        elif type.base == "array" and type.stride:
            short = 0 < type.length <= self._most_elements and len(self.found) < _MOST_MEMBERS
            for index in range(type.length if short else 1):
                self._visit(f"{name}[{index}]", type.inner, offset + index * type.stride)

    def _append(self, name: str, type: Type, offset: int, count: int, stride: int) -> None:
        start = self._consumed
        self._consumed += count * type.rows * type.columns
        self.found.append(
            Uniform(
                name,
                type.base,
                type.rows,
                type.columns,
                offset,
                count,
                stride,
                type.stride,
                type.row_major,
                self._location,
                self._initial[start : self._consumed],
            )
        )
        if self._location >= 0:
            self._location += count
