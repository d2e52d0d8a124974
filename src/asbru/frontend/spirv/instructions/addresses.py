"""Pointers into PhysicalStorageBuffer, which are 64-bit values: GLSL's `buffer_reference`."""

from __future__ import annotations

from asbru.frontend.link.usage import is_vector
from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.context import INTEGER, Context, Handler, Result
from asbru.frontend.spirv.values import Data, Strided
from asbru.nir.access import access_bits, add_access
from asbru.nir.ir import Instr
from asbru.source.features import BUFFER_ADDRESSES
from asbru.source.types import Type, scalar_bytes


class Place:
    """A `type` at `offset` bytes from `base`. A vector's components are `spacing` bytes apart."""

    __slots__ = ("access", "base", "offset", "spacing", "type")

    def __init__(self, base: Instr, offset: int, type: Type, spacing: int, access: int) -> None:
        self.base = base
        self.offset = offset
        self.type = type
        self.spacing = spacing or (scalar_bytes(type.base) if type.is_numeric else 0)
        self.access = access

    def stride(self) -> int:
        if self.type.row_major:
            return scalar_bytes(self.type.base)
        return self.spacing if is_vector(self.type) else self.type.stride

    def part(self, number: int) -> Place:
        type = self.type
        if type.base == "struct":
            field = type.fields[number]
            access = self.access | access_bits(field.qualifiers)
            return Place(self.base, self.offset + field.offset, field.type, 0, access)
        offset, spacing = self.offset + number * self.stride(), type.stride * type.row_major
        return Place(self.base, offset, type.inner, spacing, self.access)

    def is_whole(self) -> bool:
        """Whether one access covers it."""
        type = self.type
        return is_vector(type) and (type.rows == 1 or self.spacing == scalar_bytes(type.base))

    def address(self, c: Context) -> Instr:
        c.b.mediump = False
        return c.b.iadd(self.base, c.b.imm_int(self.offset, 64)) if self.offset else self.base


def is_address(c: Context, i: Instruction, index: int) -> bool:
    found = c.meaning(i, i.word(index))
    return isinstance(found, Strided) or (
        isinstance(found, Data) and c.types.is_address(found.type)
    )


def place_at(c: Context, i: Instruction, index: int) -> Place:
    id = i.word(index)
    found = c.meaning(i, id)
    if isinstance(found, Strided):
        return _follow(c, i, _start(c, i, found.root), found.indices)
    return _start(c, i, id)


def _start(c: Context, i: Instruction, id: int) -> Place:
    type = c.types.pointee(i, c.data(i, id).type)
    if not c.types.facts(type).explicit or type.base == "bool":
        raise i.error(f"a {type} in a buffer needs valid offsets and strides")
    c.shader.properties[BUFFER_ADDRESSES] = 1
    return Place(c.vector_by_id(i, id), 0, type, 0, c.address_access.get(id, 0))


def _follow(c: Context, i: Instruction, place: Place, indices: list[int]) -> Place:
    c.b.mediump = False
    for id in indices:
        type = place.type
        if type.base == "struct" and c.integer(i, id) < type.length:
            place = place.part(c.integer(i, id))
        elif type.base == "array" or (type.is_numeric and type.length):
            offset = c.b.imul(c.words_by_id(i, id, INTEGER, 1), place.stride())
            place = place.part(0)
            place.base = c.b.iadd(place.base, c.b.u2u64(offset))
        else:
            raise i.error(f"%{id} is no index into a {type}")
    return place


def access_chain(c: Context, i: Instruction) -> Result:
    base, indices = c.meaning(i, i.word(2)), list(i.words[3:])
    place = _follow(c, i, place_at(c, i, 2), indices)
    element = place.type
    while element.base == "array":
        element = element.inner
    if element.columns > 1 or (is_vector(place.type) and not place.is_whole()):
        if isinstance(base, Strided):
            return Strided(base.root, base.indices + indices)
        return Strided(i.word(2), indices)
    c.address_access[i.word(1)] = place.access
    return place.address(c)


def _pointer_access_chain(c: Context, i: Instruction) -> Result:
    """Steps over whole elements first, in either direction."""
    b, place = c.b, _start(c, i, i.word(2))
    stride = c.type_of(i, 2).stride
    if not stride:
        raise i.error("the pointer's type has no ArrayStride")
    b.mediump = False
    count = c.vector(i, 3, INTEGER, 1)
    count = count if count.bits == 64 else b.i2i64(count)
    place.base = b.iadd(place.base, b.imul(count, b.imm_int(stride, 64)))
    place = _follow(c, i, place, list(i.words[4:]))
    if is_vector(place.type) and not place.is_whole():
        raise i.error("it cannot lead into a row-major matrix")
    c.address_access[i.word(1)] = place.access
    return place.address(c)


def _aligned(made: Instr, place: Place, access: int) -> Instr:
    made.indices = made.indices | {"align_mul": scalar_bytes(place.type.base), "align_offset": 0}
    return add_access(made, access | place.access)


def load(c: Context, i: Instruction, place: Place, access: int) -> list[Instr]:
    b, type = c.b, place.type
    c.spend(i, len(c.types.leaves(i, type)))
    if type.base == "bool":
        raise i.error("a buffer cannot hold a bool")
    if place.is_whole():
        made = b.intrinsic("load_global", [place.address(c)], type.rows, type.bits)
        return [_aligned(made, place, access)]
    parts = [each for n in range(type.length) for each in load(c, i, place.part(n), access)]
    return [b.vec(parts)] if is_vector(type) else parts


def store(c: Context, i: Instruction, place: Place, vectors: list[Instr], access: int) -> None:
    b, type = c.b, place.type
    c.spend(i, len(vectors))
    if type.base == "bool":
        raise i.error("a buffer cannot hold a bool")
    if place.is_whole():
        sources = [vectors[0], place.address(c)]
        _aligned(
            b.intrinsic("store_global", sources, write_mask=(1 << type.rows) - 1), place, access
        )
        return
    vectors, start = b.channels(vectors[0]) if is_vector(type) else vectors, 0
    for number in range(type.length):
        part = place.part(number)
        stop = start + c.types.facts(part.type).vectors
        store(c, i, part, vectors[start:stop], access)
        start = stop


def _convert(c: Context, i: Instruction) -> Result:
    value, bits = c.vector(i, 2, INTEGER, 1), c.result_type(i).bits
    c.b.mediump = False
    if value.bits == bits:
        return value
    return c.b.u2u64(value) if bits == 64 else c.b.u2u32(value)


def handlers() -> dict[str, Handler]:
    return {"ConvertUToPtr ConvertPtrToU": _convert, "PtrAccessChain": _pointer_access_chain}
