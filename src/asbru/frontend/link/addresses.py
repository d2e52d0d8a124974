"""Computes a deref's buffer index and byte offset, and emits loads and stores at that address."""

from __future__ import annotations

import itertools
import math

from asbru.frontend.link.layout import scalar_bytes
from asbru.frontend.link.resources import Storage
from asbru.frontend.link.usage import constant_index
from asbru.nir import op
from asbru.nir.access import access_bits
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr
from asbru.source.types import Type


def path_qualifiers(path: list[Deref]) -> dict[str, int | str]:
    """The qualifiers of the variable, and of each member along the deref chain."""
    variable = path[0].variable
    qualifiers = dict(variable.qualifiers) if variable else {}
    for parent, step in itertools.pairwise(path):
        if step.op is op.DEREF_STRUCT:
            qualifiers.update(parent.type.fields[step.values[0]].qualifiers)
    return qualifiers


class Sum:
    """An offset: a constant, plus a run-time value that is a multiple of `multiple`."""

    __slots__ = ("constant", "multiple", "varying")

    def __init__(self, constant: int) -> None:
        self.constant = constant
        self.varying: Instr | None = None
        self.multiple = 16

    def add_element(self, b: Builder, step: Deref, stride: int) -> None:
        index = constant_index(step)
        if index >= 0:
            self.constant += index * stride
            return
        term = step.srcs[1] if stride == 1 else b.imul(step.srcs[1], stride)
        self.varying = term if self.varying is None else b.iadd(self.varying, term)
        self.multiple = math.gcd(self.multiple, stride)

    def value(self, b: Builder, extra: int = 0) -> Instr:
        constant = (self.constant + extra) & 0xFFFFFFFF
        if self.varying is None:
            return b.imm_int(constant)
        return b.iadd(self.varying, constant) if constant else self.varying


def flat_index(b: Builder, path: list[Deref], first: int) -> Sum:
    """`first`, plus the row-major number of the element that the array steps of `path` pick."""
    total, stride = Sum(first), 1
    for number in range(len(path) - 1, 0, -1):
        if path[number].op is op.DEREF_ARRAY:
            total.add_element(b, path[number], stride)
            stride *= path[number - 1].type.length
    return total


class Address:
    """A buffer address. The components of a vector there are `spacing` bytes apart."""

    __slots__ = ("access", "block", "offset", "space", "spacing", "type")

    def __init__(self, b: Builder, storage: Storage, path: list[Deref], access: int) -> None:
        inside = 1 + storage.block_dimensions
        self.space = storage.space
        self.block: list[Instr] = []
        self.offset = Sum(storage.offset)
        self.type: Type = storage.type
        self.spacing = 0
        self.access = access | access_bits(path_qualifiers(path))
        if storage.space != "shared":
            self.block = [flat_index(b, path[:inside], storage.index).value(b)]
        for step in path[inside:]:
            self._descend(b, step)

    def _descend(self, b: Builder, step: Deref) -> None:
        type = self.type
        if step.op is op.DEREF_STRUCT:
            field = type.fields[step.values[0]]
            self.offset.constant += field.offset
            self.type = field.type
            return
        if type.row_major:
            stride, self.spacing = scalar_bytes(type), type.stride
        elif type.base == "array" or type.columns > 1:
            stride = type.stride
        else:
            stride, self.spacing = self.spacing or scalar_bytes(type), 0
        self.offset.add_element(b, step, stride)
        self.type = type.inner

    def sources(self, b: Builder, extra: int = 0) -> list[Instr]:
        mediump, b.mediump = b.mediump, False
        offset = self.offset.value(b, extra)
        b.mediump = mediump
        return [*self.block, offset]

    def _indices(self, extra: int) -> dict[str, int | str]:
        multiple = self.offset.multiple
        indices: dict[str, int | str] = {
            "align_mul": multiple,
            "align_offset": (self.offset.constant + extra) % multiple,
        }
        if self.access and self.space != "ubo":
            indices["access"] = self.access
        return indices

    def _load(self, b: Builder, extra: int, components: int) -> Instr:
        bits = 8 * scalar_bytes(self.type)
        load = b.intrinsic(f"load_{self.space}", self.sources(b, extra), components, bits)
        load.indices = self._indices(extra)
        return load

    def load(self, b: Builder) -> Instr:
        rows = self.type.rows
        if self.spacing:
            value = b.vec([self._load(b, row * self.spacing, 1) for row in range(rows)])
        else:
            value = self._load(b, 0, rows)
        return b.ine(value, 0) if self.type.base == "bool" else value

    def _store(self, b: Builder, extra: int, value: Instr, write_mask: int) -> None:
        store = b.intrinsic(f"store_{self.space}", [value, *self.sources(b, extra)])
        store.indices = {"write_mask": write_mask, **self._indices(extra)}

    def store(self, b: Builder, value: Instr, write_mask: int) -> None:
        if self.type.base == "bool":
            value = b.b2i32(value)
        if not self.spacing:
            self._store(b, 0, value, write_mask)
            return
        for row in range(self.type.rows):
            if write_mask >> row & 1:
                self._store(b, row * self.spacing, b.channel(value, row), 1)
