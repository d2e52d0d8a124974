"""Translates loads, stores and atomics on buffers, images, and shared and private memory.

Panfrost has turned storage buffers and image atomics into 64-bit addresses. They are turned back,
because asbru can merge and reorder accesses only when it knows the buffer and the offset:

    address = pack(low(ssbo_address(2)) + offset, ...)
    load_global address                                  ->     load_ssbo 2, offset
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.mesa.syntax import (
    Intrinsic,
    constant_of,
    resource_index,
    to_declared_width,
    to_words,
    word_type,
)
from asbru.nir import ops
from asbru.nir.access import access_bits, add_access
from asbru.nir.builder import Builder
from asbru.nir.intrinsics import INTRINSIC_OPS
from asbru.nir.ir import Instr
from asbru.source import limits
from asbru.source.diagnostics import SourceError

_ATOMICS: Final = {
    "iadd": "add",
    "iand": "and",
    "ior": "or",
    "ixor": "xor",
    "xchg": "exchange",
    "cmpxchg": "comp_swap",
}
_DIMENSIONS: Final = {"Buf": "buffer", "2D-MSAA": "ms"}
_ADDRESS_SOURCES: Final = {"ubo": 2, "ssbo": 2, "global": 1, "shared": 1, "scratch": 1}


class Memory:
    """`default_block_end` is how far into the default uniform block the shader may read."""

    def __init__(self, b: Builder) -> None:
        self._b = b
        self._buffer_addresses: dict[Instr, list[Instr]] = {}
        self._texel_addresses: dict[Instr, Intrinsic] = {}
        self.default_block_end = 0

    def handles(self, name: str) -> bool:
        words = name.split("_")
        if words[0] in ("load", "store"):
            return "_".join(words[1:]).removesuffix("_constant") in _ADDRESS_SOURCES
        return words[0] == "image" or (words[0] in _ADDRESS_SOURCES and words[1:2] == ["atomic"])

    def translate(self, access: Intrinsic) -> Instr:
        verb, space = access.name.split("_")[:2]
        if verb == "image":
            return self._image(access)
        if verb == "load":
            return self._load(access, space)
        return self._store(access, space) if verb == "store" else self._atomic(access, verb)

    def buffer_address(self, access: Intrinsic) -> Instr:
        b = self._b
        index, offset = resource_index(b, access.source(0)), access.source(1)
        address = b.intrinsic(ops.load_ssbo_address, [index], 1, 64)
        if constant_of(offset):
            address = b.iadd(address, b.u2u64(offset))
        self._buffer_addresses[address] = [index, offset]
        return address

    def _locate(self, access: Intrinsic, space: str, first: int) -> tuple[str, list[Instr]]:
        """The space and the address of an access, whose address sources start at `first`."""
        address = [access.source(first + n) for n in range(_ADDRESS_SOURCES[space])]
        if len(address) == 2:
            return space, [resource_index(self._b, address[0]), address[1]]
        in_buffer = self._buffer_and_offset(address[0]) if space == "global" else []
        return ("ssbo", in_buffer) if in_buffer else (space, address)

    def _buffer_and_offset(self, address: Instr) -> list[Instr]:
        if address in self._buffer_addresses:
            return self._buffer_addresses[address]
        if address.op is not ops.pack_64_2x32_split or address.srcs[0].op is not ops.iadd:
            return []
        base, offset = address.srcs[0].srcs
        if base.op is not ops.unpack_64_2x32_split_x:
            return []
        found = self._buffer_and_offset(base.srcs[0])
        if offset.op is ops.unpack_64_2x32_split_x and offset.srcs[0].op is ops.pack_64_2x32_split:
            offset = offset.srcs[0].srcs[0]
        return [found[0], self._b.iadd(found[1], offset)] if found else []

    def _load(self, access: Intrinsic, space: str) -> Instr:
        space, address = self._locate(access, space, 0)
        if space == "ubo" and constant_of(address[0]) == 0:
            self._note_default_block(access, constant_of(address[1]))
        load = self._b.intrinsic(f"load_{space}", address, access.components, access.bits)
        return _with_indices(load, access)

    def _note_default_block(self, load: Intrinsic, offset: int) -> None:
        if offset >= 0:
            end = offset + load.components * load.bits // 8
        else:
            end = load.number("range_base") + max(load.number("range"), 0)
        self.default_block_end = max(self.default_block_end, min(end, limits.UNIFORM_BLOCK_BYTES))

    def _store(self, access: Intrinsic, space: str) -> Instr:
        if space == "ubo":
            raise _unsupported(access)
        space, address = self._locate(access, space, 1)
        value = access.source(0)
        mask = sum([1 << component for component in access.written(value)])
        store = self._b.intrinsic(f"store_{space}", [value, *address], write_mask=mask)
        return _with_indices(store, access)

    def _atomic(self, access: Intrinsic, space: str) -> Instr:
        data = access.srcs[_ADDRESS_SOURCES[space] :]
        texel = self._texel_addresses.get(access.source(0))
        if texel is not None:
            return self._on_image(texel, _atomic_name(access, "image"), texel.srcs[1:3] + data, 1)
        space, address = self._locate(access, space, 0)
        atomic = self._checked(access, _atomic_name(access, space), address + data, 1, access.bits)
        return _with_indices(atomic, access)

    def _image(self, access: Intrinsic) -> Instr:
        b, name, rest = self._b, access.name, access.srcs[1:]
        if name == "image_texel_address":
            address = b.undef(1, 64)  # Only an atomic reads it, and that becomes an image atomic.
            self._texel_addresses[address] = access
            return address
        if name == "image_store":
            texel = to_words(b, access.source(3), access.word("src_type"))
            rest[2] = texel
        elif name.startswith("image_atomic"):
            name = _atomic_name(access, "image")
        result = self._on_image(access, name, rest, access.components)
        return to_declared_width(b, result, access.word("dest_type"))

    def _on_image(self, access: Intrinsic, name: str, rest: list[Instr], components: int) -> Instr:
        b = self._b
        index = resource_index(b, access.source(0))
        # Bifrost's images follow the attributes in one table. The back end adds that offset too.
        attributes = b.shader.properties.get("attributes", 0)
        if attributes and name in ("image_load", "image_store") and index is access.source(0):
            index = b.iadd(index, -attributes)
        instr = self._checked(access, name, [index, *rest], components, 32)
        dimension = access.word("image_dim")
        instr.indices = {
            "image_dim": _DIMENSIONS.get(dimension, dimension.lower()),
            "image_array": int(access.word("image_array") == "true"),
        }
        for key in ("dest_type", "src_type"):
            if access.word(key):
                instr.indices[key] = word_type(access.word(key))
        return _with_indices(instr, access)

    def _checked(
        self, access: Intrinsic, name: str, srcs: list[Instr], components: int, bits: int
    ) -> Instr:
        if name not in INTRINSIC_OPS or len(srcs) != len(INTRINSIC_OPS[name].src_components):
            raise _unsupported(access)
        return self._b.intrinsic(name, srcs, components, bits)


def _atomic_name(access: Intrinsic, space: str) -> str:
    operation = access.word("atomic_op")
    return f"{space}_atomic_{_ATOMICS.get(operation, operation)}"


def _with_indices(instr: Instr, access: Intrinsic) -> Instr:
    known = INTRINSIC_OPS[instr.op.name].indices
    if "base" in known and access.number("base"):
        instr.indices = {**instr.indices, "base": access.number("base")}
    if "access" in known:
        add_access(instr, access_bits(dict.fromkeys(access.word("access").split("|"), 1)))
    return instr


def _unsupported(access: Intrinsic) -> SourceError:
    return SourceError(f"this form of {access.name} is not supported", access.position)
