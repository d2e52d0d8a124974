"""Lowers loads, stores, atomics and texture operations from derefs to table indices and offsets.

load_deref &Lights.colour[i]     ->     load_ubo 1, 32 + 16 * i
"""

from __future__ import annotations

import math
from typing import Final

from asbru.frontend.link.addresses import Address, Sum, flat_index, path_qualifiers
from asbru.frontend.link.inputs import FragmentInputs
from asbru.frontend.link.resources import Resources, field_numbers
from asbru.frontend.link.usage import is_vector, root_of
from asbru.frontend.shapes import vector_count
from asbru.nir import op, walk
from asbru.nir.access import COHERENT, access_bits, access_of, add_access
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr, Tex
from asbru.passes.analyses.derefs import path_to
from asbru.passes.lower.support import refuse_unsupported
from asbru.source import limits
from asbru.source.diagnostics import SourceError

_COUNTER_STEPS: Final = {"inc": 1, "pre_dec": -1, "post_dec": -1}


class Accesses:
    """`visit` is the visitor for `walk.rewrite`."""

    def __init__(self, resources: Resources, inputs: FragmentInputs | None) -> None:
        self._resources = resources.of
        self._inputs = inputs

    def visit(self, b: Builder, instr: Instr) -> Instr | None:
        kind = instr.op.kind
        if kind == op.DEREF:
            return None if root_of(instr).mode == "temp" else walk.REMOVE
        if isinstance(instr, Tex):
            self._texture(b, instr)
        elif kind == op.INTRINSIC and instr.srcs and instr.srcs[0].op.kind == op.DEREF:
            return self._intrinsic(b, instr)
        return None

    def _intrinsic(self, b: Builder, instr: Instr) -> Instr | None:
        refuse_unsupported(instr)
        name, place = instr.op.name, instr.srcs[0]
        if name == "copy_deref":
            return self._copy(b, instr)
        if name.startswith("interp_deref"):
            if self._inputs is None:
                raise SourceError("only a fragment shader can interpolate", b.position)
            return self._inputs.interpolate_at(b, instr)
        if name.startswith("image_deref"):
            return self._image(b, instr)
        if name in ("load_deref", "store_deref") and root_of(place).mode == "temp":
            return None
        address = self._address(b, place, access_of(instr))
        if name == "load_deref":
            return address.load(b)
        if address.space == "ubo":
            raise SourceError("a uniform cannot be written", b.position)
        if name == "store_deref":
            address.store(b, instr.srcs[1], instr.number("write_mask"))
            return walk.REMOVE
        if name == "deref_buffer_array_length":
            return _array_length(b, address)
        if name.startswith("atomic_counter"):
            return _counter(b, name[len("atomic_counter_") : -len("_deref")], address, instr)
        sources = address.sources(b) + instr.srcs[1:]
        return b.intrinsic(name.replace("deref", address.space), sources, 1, instr.bits)

    def _address(self, b: Builder, place: Instr, access: int) -> Address:
        resource = self._resources.get(root_of(place))
        if resource is None or resource.storage is None:
            raise SourceError("this operation needs a buffer or shared variable", b.position)
        mediump, b.mediump = b.mediump, False
        address = Address(b, resource.storage, path_to(place), access)
        b.mediump = mediump
        return address

    def _copy(self, b: Builder, copy: Instr) -> Instr | None:
        target, source = copy.srcs
        assert isinstance(target, Deref) and isinstance(source, Deref)
        if root_of(target).mode == "temp" and root_of(source).mode == "temp":
            return None
        if vector_count(target.type) > limits.COPIED_VECTORS:
            message = f"cannot copy more than {limits.COPIED_VECTORS} vectors at once"
            raise SourceError(message, b.position)
        self._copy_parts(b, copy, target, source)
        return walk.REMOVE

    def _copy_parts(self, b: Builder, copy: Instr, target: Deref, source: Deref) -> None:
        type = target.type
        if is_vector(type):
            if root_of(source).mode == "temp":
                value = b.load_deref(source)
            else:
                value = self._address(b, source, access_of(copy, "src_access")).load(b)
            if root_of(target).mode == "temp":
                b.store_deref(target, value)
            else:
                address = self._address(b, target, access_of(copy, "dst_access"))
                address.store(b, value, (1 << type.rows) - 1)
        elif not type.is_opaque:
            for number in range(type.length):
                self._copy_parts(b, copy, _part(b, target, number), _part(b, source, number))

    def _table_index(self, b: Builder, place: Instr) -> Sum:
        path = path_to(place)
        resource = self._resources.get(root_of(place))
        if resource is None or field_numbers(path) not in resource.first_indices:
            raise SourceError("a sampler or image must come straight from a uniform", b.position)
        mediump, b.mediump = b.mediump, False
        index = flat_index(b, path, resource.first_indices[field_numbers(path)])
        b.mediump = mediump
        return index

    def _texture(self, b: Builder, instr: Tex) -> None:
        sources = dict(zip(instr.roles, instr.srcs, strict=True))
        if "texture_deref" not in sources:
            raise SourceError("a shader with variables must name its textures by deref", b.position)
        texture = sampler = self._table_index(b, sources.pop("texture_deref"))
        if "sampler_deref" in sources:
            sampler = self._table_index(b, sources.pop("sampler_deref"))
        instr.texture_index, instr.sampler_index = texture.constant, sampler.constant
        if texture.varying is not None:
            sources["texture_offset"] = texture.varying
        if sampler.varying is not None:
            sources["sampler_offset"] = sampler.varying
        instr.roles, instr.srcs = list(sources), list(sources.values())

    def _image(self, b: Builder, instr: Instr) -> Instr:
        index = self._table_index(b, instr.srcs[0])
        if index.varying is not None and "non_uniform_indexing" in b.shader.properties:
            made = self._image_by_cases(b, instr, index.value(b))
        else:
            made = _image_operation(b, instr, index.value(b))
        return made if instr.components else walk.REMOVE

    def _image_by_cases(self, b: Builder, instr: Instr, index: Instr) -> Instr:
        """The hardware takes one image for a whole warp, so each element gets its own `if`."""
        path = path_to(instr.srcs[0])
        first = self._resources[root_of(path[0])].first_indices[field_numbers(path)]
        count = math.prod([step.type.length for step in path if step.type.base == "array"])
        result = b.undef(max(instr.components, 1), instr.bits or 32)
        for element in range(first, first + count):
            b.push_if(b.ieq(index, element))
            made = _image_operation(b, instr, b.imm_int(element))
            b.pop_if()
            if instr.components:
                result = b.if_phi(made, result)
        return result


def _image_operation(b: Builder, instr: Instr, index: Instr) -> Instr:
    path = path_to(instr.srcs[0])
    type, qualifiers = path[-1].type, path_qualifiers(path)
    name = instr.op.name.replace("_deref", "")
    made = b.intrinsic(name, [index, *instr.srcs[1:]], instr.components, instr.bits)
    made.indices = {**instr.indices, "image_dim": type.dimension, "image_array": int(type.arrayed)}
    if "format" in qualifiers:
        made.indices["format"] = qualifiers["format"]
    return add_access(made, access_bits(qualifiers))


def _part(b: Builder, whole: Deref, number: int) -> Deref:
    """A deref of a member or element. It is inserted in the shader only for a temporary."""
    is_struct = whole.type.base == "struct"
    if root_of(whole).mode == "temp":
        return (
            b.deref_struct(whole, number) if is_struct else b.deref_array(whole, b.imm_int(number))
        )
    if not is_struct:
        return Deref(op.DEREF_ARRAY, [whole, b.imm_int(number)], whole.type.inner)
    field = Deref(op.DEREF_STRUCT, [whole], whole.type.fields[number].type)
    field.values = (number,)
    return field


def _array_length(b: Builder, array: Address) -> Instr:
    if array.space != "ssbo":
        raise SourceError("only a storage block can hold an unsized array", b.position)
    size = b.intrinsic("get_ssbo_size", array.block, 1)
    return b.udiv(b.imax(b.isub(size, array.offset.constant), 0), max(array.type.stride, 1))


def _counter(b: Builder, operation: str, address: Address, instr: Instr) -> Instr:
    if operation == "read":
        address.access |= COHERENT
        return address.load(b)
    step = _COUNTER_STEPS.get(operation)
    if step is None:
        unsigned = f"u{operation}" if operation in ("min", "max") else operation
        return b.intrinsic(f"ssbo_atomic_{unsigned}", address.sources(b) + instr.srcs[1:], 1)
    before = b.intrinsic("ssbo_atomic_add", [*address.sources(b), b.imm_int(step)], 1)
    return b.iadd(before, step) if operation == "pre_dec" else before
