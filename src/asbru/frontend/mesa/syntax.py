"""One instruction of Mesa's text, split into its parts but not yet given a meaning."""

from __future__ import annotations

import re
from typing import Final

from asbru.nir.builder import Builder
from asbru.nir.ir import Instr
from asbru.nir.op import LOAD_CONST
from asbru.source.diagnostics import Position, SourceError

# A source that is a constant is followed by its value: `%4 (0x0).x`.
SOURCE: Final = re.compile(r"%([0-9]+)(?: \([^)]*\))?(?:\.([a-z]+))?")
_INDEX: Final = re.compile(r"(\w+)=([^ ,)]+)")
_IO_FLAGS: Final = re.compile(r" slots=[0-9]+([^,)]*)")
# On Valhall a resource is named by a handle: its table in the top byte, and its index below.
_INDEX_BITS: Final = (1 << 24) - 1


class Intrinsic:
    """`@name (sources) (key=value, ...)`, and the shape of its result."""

    def __init__(
        self,
        name: str,
        srcs: list[Instr],
        indices: str,
        components: int,
        bits: int,
        position: Position,
    ) -> None:
        self.name = name
        self.srcs = srcs
        self.components = components
        self.bits = bits
        self.position = position
        # Transform feedback's indices come last, and repeat names such as `component`.
        self.indices: dict[str, str] = dict(reversed(_INDEX.findall(indices)))
        flags = _IO_FLAGS.search(indices)
        self.io_flags: list[str] = flags[1].split() if flags else []

    def source(self, place: int) -> Instr:
        if place >= len(self.srcs):
            raise SourceError(f"{self.name} has too few sources", self.position)
        return self.srcs[place]

    def word(self, key: str) -> str:
        return self.indices.get(key, "")

    def number(self, key: str) -> int:
        text = self.indices.get(key, "0")
        if not re.fullmatch("-?[0-9]{1,10}", text):
            raise SourceError(f"{key} should be a number, not '{text}'", self.position)
        return int(text)

    def written(self, value: Instr) -> list[int]:
        """The components of `value` that a store's write mask names."""
        mask = self.indices.get("wrmask", "xyzw")
        return [n for n in range(value.components) if "xyzw"[n] in mask]


def constant_of(value: Instr) -> int:
    """The bits of a scalar constant, or -1."""
    return value.values[0] if value.op is LOAD_CONST and value.components == 1 else -1


def table_index(handle: int) -> int:
    return handle & _INDEX_BITS


def resource_index(b: Builder, handle: Instr) -> Instr:
    """A buffer's, image's or texture's index, without the table that Valhall adds to it."""
    if handle.op.name == "ior":
        table = constant_of(handle.srcs[1])
        if table > 0 and not table_index(table):
            return handle.srcs[0]
    known = constant_of(handle)
    return b.imm_int(table_index(known)) if known > _INDEX_BITS else handle


def to_declared_width(b: Builder, words: Instr, type_name: str) -> Instr:
    """asbru's inputs and texels have 32 bits, and `mediump` lets the back end narrow them."""
    if not type_name.endswith("16"):
        return words
    b.mediump = True
    return b.f2f16(words) if type_name == "float16" else b.u2u16(words)


def to_words(b: Builder, value: Instr, type_name: str) -> Instr:
    """The reverse of `to_declared_width`."""
    if value.bits != 16:
        return value
    b.mediump = True
    if type_name.startswith("float"):
        return b.f2f32(value)
    return b.i2i32(value) if type_name.startswith("int") else b.u2u32(value)


def word_type(type_name: str) -> str:
    base = type_name.rstrip("0123456789")
    return (base if base in ("float", "int") else "uint") + "32"
