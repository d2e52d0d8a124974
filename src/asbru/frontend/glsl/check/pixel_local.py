"""The rules of EXT_shader_pixel_local_storage's blocks. Each element of a member is 32 bits."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.check.interface_rules import PLAIN_WORDS
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.predeclared import LIMITS
from asbru.frontend.glsl.parse.qualifiers import Qualifiers
from asbru.frontend.glsl.parse.specifiers import DeclaredMember
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import Symbol
from asbru.frontend.shapes import innermost, is_unsized, vector_count
from asbru.source.features import PIXEL_LOCAL_STORAGE

# Each storage qualifier, with the directions that it takes up.
PIXEL_LOCAL: Final = {
    "__pixel_local_inEXT": ("in",),
    "__pixel_local_outEXT": ("out",),
    "__pixel_localEXT": ("in", "out"),
}
_TYPES: Final = {
    "r32f": "float",
    "rg16f": "vec2",
    "rg16": "vec2",
    "r11f_g11f_b10f": "vec3",
    "rgba8": "vec4",
    "rgb10_a2": "vec4",
    "rg16i": "ivec2",
    "rgba8i": "ivec4",
    "r32ui": "uint",
    "rg16ui": "uvec2",
    "rgba8ui": "uvec4",
    "rgb10_a2ui": "uvec4",
}


def check_pixel_local_block(
    unit: Unit, symbol: Symbol, qualifiers: Qualifiers, members: list[DeclaredMember]
) -> None:
    place, directions = symbol.place, PIXEL_LOCAL[qualifiers.storage]
    if unit.language.stage != "fragment":
        raise Rejected("only a fragment shader has pixel local storage", place)
    qualifiers.allow_words(("storage",), "a block")
    qualifiers.allow_layout(("format",), "this block")
    if symbol.type.base == "array":
        raise Rejected("pixel local storage cannot be an array of blocks", place)
    for direction in directions:
        if f"pixel local {direction}" in unit.block_names:
            raise Rejected(f"there is already a pixel local {direction}put block", place)
        unit.block_names.add(f"pixel local {direction}")
    for member in members:
        own, type = member.qualifiers, member.field.type
        own.allow_words(PLAIN_WORDS, "a member of this block")
        own.allow_layout(("format",), "a member of this block")
        format = str(own.layout.get("format", qualifiers.layout.get("format", "r32ui")))
        if format not in _TYPES:
            raise Rejected(f"pixel local storage cannot have the format {format}", member.place)
        if innermost(type).name != _TYPES[format] or is_unsized(type):
            raise Rejected(f"the format {format} needs a {_TYPES[format]}", member.place)
    most = LIMITS["MaxShaderPixelLocalStorageSizeEXT"][0]
    if 4 * vector_count(symbol.type) > most:
        raise Rejected(f"pixel local storage has only {most} bytes", place)
    symbol.read_only = "out" not in directions
    symbol.qualifiers = {"block": 1, "location": 0, "pixel_local": 1}
    symbol.qualifiers["inout"] = int("in" in directions)
    unit.properties[PIXEL_LOCAL_STORAGE] = 1
