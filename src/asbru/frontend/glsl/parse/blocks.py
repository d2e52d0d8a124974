"""Interface blocks: uniform, buffer, in and out."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.check.feedback import FEEDBACK_LAYOUT
from asbru.frontend.glsl.check.interface_rules import (
    PLAIN_WORDS,
    VARYING_WORDS,
    check_binding,
    check_varying,
)
from asbru.frontend.glsl.check.pixel_local import PIXEL_LOCAL, check_pixel_local_block
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.predeclared import builtin_variable
from asbru.frontend.glsl.parse.expressions import array_suffixes
from asbru.frontend.glsl.parse.qualifiers import MEMORY, Qualifiers
from asbru.frontend.glsl.parse.redeclarations import give_size
from asbru.frontend.glsl.parse.specifiers import DeclaredMember, parse_members
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import NO_PRECISION, Symbol
from asbru.frontend.link.layout import lay_out
from asbru.frontend.shapes import OPAQUE, contains, innermost, is_unsized, same
from asbru.source import types
from asbru.source.types import Type

_MODES: Final = {"uniform": "ubo", "buffer": "ssbo", "in": "in", "out": "out"} | dict.fromkeys(
    PIXEL_LOCAL, "out"
)
_BUILTIN_BLOCKS: Final = {"gl_PerVertex": "out", "gl_PerFragment": "in"}


def parse_block(unit: Unit, qualifiers: Qualifiers) -> None:
    storage, place = qualifiers.storage, unit.place()
    if storage not in _MODES:
        raise Rejected("a block must be uniform, buffer, in or out", place)
    name = unit.new_name()
    members = parse_members(unit, True)
    block = types.struct(name, [member.field for member in members])
    instance, type = "", block
    if unit.token != ";":
        unit.language.require("block instance names", unit.place())
        instance = unit.new_name()
        type = array_suffixes(unit, block)
        if type.base == "array" and is_unsized(type.inner):
            raise Rejected("only an array's first size can be left out", place)
    unit.expect(";")

    for member in members:
        if member.qualifiers.storage not in ("", storage):
            raise Rejected(f"a member of this block can only be '{storage}'", member.place)
        if member.field.type.base == "array" and is_unsized(member.field.type.inner):
            raise Rejected("only an array's first size can be left out", member.place)
        if contains(member.field.type, OPAQUE):
            raise Rejected(f"a block cannot hold {member.field.type.name}", member.place)
    symbol = Symbol(instance, type, _MODES[storage], NO_PRECISION, place)
    symbol.read_only = storage in ("uniform", "in")
    symbol.qualifiers = qualifiers.for_nir()
    if storage in ("in", "out"):
        _check_varying_block(unit, symbol, qualifiers, members)
    elif storage in PIXEL_LOCAL:
        check_pixel_local_block(unit, symbol, qualifiers, members)
    else:
        _lay_out_memory_block(unit, symbol, qualifiers, members)

    if f"{storage} {name}" in unit.block_names:
        raise Rejected(f"there is already a block '{name}'", place)
    unit.block_names.add(f"{storage} {name}")
    if _BUILTIN_BLOCKS.get(name) == storage and not instance:
        _redeclare_builtins(unit, storage, members)
        return
    if any(field.name.startswith("gl_") for field in block.fields) or name.startswith("gl_"):
        raise Rejected("names that start with gl_ are reserved", place)
    if unit.scopes.declared_here(name) or name in unit.functions or name == instance:
        raise Rejected(f"'{name}' is already declared", place)
    unit.block_names.add(name)
    unit.globals.append(symbol)
    if instance:
        unit.declare(instance, symbol, place)
        return
    for number, member in enumerate(members):
        alias = Symbol(member.field.name, member.field.type, symbol.storage, 0, member.place)
        alias.block, alias.field = symbol, number
        unit.declare(alias.name, alias, member.place)


def _check_varying_block(
    unit: Unit, symbol: Symbol, qualifiers: Qualifiers, members: list[DeclaredMember]
) -> None:
    language, storage, place = unit.language, symbol.storage, symbol.place
    language.require("in and out blocks", place)
    if language.stage != ("vertex" if storage == "out" else "fragment"):
        raise Rejected(f"a {language.stage} shader cannot have an '{storage}' block", place)
    qualifiers.allow_words(("storage", "sampling", "precise"), "a block")
    feedback = FEEDBACK_LAYOUT if storage == "out" else ()
    qualifiers.allow_layout(("location", *feedback), "this block")
    buffer = qualifiers.number("xfb_buffer", unit.feedback.default_buffer)
    is_placed_whole = not any("xfb_offset" in member.qualifiers.layout for member in members)
    whole = innermost(symbol.type) if is_placed_whole else members[0].field.type
    unit.feedback.declare(whole, qualifiers.layout, buffer, place)
    if "location" in qualifiers.layout:
        language.require("varying locations", place)
    if language.es and is_unsized(symbol.type):
        raise Rejected("an array of blocks must have a size", place)
    located = [member for member in members if "location" in member.qualifiers.layout]
    if located and not language.es:
        language.require("enhanced layouts", located[0].place)
    if located and symbol.type.base == "array":
        raise Rejected("a member of an array of blocks cannot have a location", located[0].place)
    if 0 < len(located) < len(members) and "location" not in qualifiers.layout:
        raise Rejected("give a location to the block, to all of its members or to none", place)
    symbol.qualifiers["block"] = 1
    for member in members:
        member.qualifiers.allow_words(VARYING_WORDS, "a member of this block")
        check_varying(unit, storage, member.field.type, member.qualifiers, member.place)
        if member.qualifiers.number("xfb_buffer", buffer) != buffer:
            raise Rejected("a member must use the xfb_buffer of its block", member.place)
        if member is not members[0] or "xfb_offset" not in qualifiers.layout:
            unit.feedback.declare(member.field.type, member.qualifiers.layout, buffer, member.place)
        if language.es and is_unsized(member.field.type):
            raise Rejected("the array must have a size", member.place)
        if "sampling" in symbol.qualifiers:
            member.field.qualifiers.setdefault("sampling", symbol.qualifiers["sampling"])


def _lay_out_memory_block(
    unit: Unit, symbol: Symbol, qualifiers: Qualifiers, members: list[DeclaredMember]
) -> None:
    """Resolves each member's layout qualifiers. The linker computes the offsets."""
    language, storage, place = unit.language, qualifiers.storage, symbol.place
    is_buffer = storage == "buffer"
    memory = MEMORY if is_buffer else ()
    language.require("storage blocks" if is_buffer else "uniform blocks", place)
    qualifiers.allow_words(("storage", *memory), f"a {storage} block")
    qualifiers.allow_layout(("packing", "row_major", "binding", "align"), f"a {storage} block")
    if is_unsized(symbol.type) and not language.since(430, 0):
        raise Rejected("an array of blocks must have a size", place)
    check_binding(unit, qualifiers, _block_count(symbol.type), place)
    layout = unit.block_defaults[storage] | qualifiers.layout
    packing = layout.get("packing", "shared")
    if packing == "std430" and not is_buffer:
        raise Rejected("only storage blocks can be std430", place)
    symbol.qualifiers["packing"] = "std430" if packing == "std430" else "std140"
    symbol.qualifiers.pop("align", None)

    for member in members:
        field, own = member.field, member.qualifiers
        own.allow_words((*PLAIN_WORDS, *memory), f"a member of a {storage} block")
        own.allow_layout(("row_major", "offset", "align"), "a block's member")
        if is_unsized(field.type):
            is_open_end = is_buffer and member is members[-1]
            if not is_open_end and (language.es or is_buffer):
                raise Rejected("only a buffer's last member can have no size", member.place)
        field.qualifiers.setdefault("row_major", layout.get("row_major", 0))
        field.qualifiers.update({word: 1 for word in memory if word in qualifiers.words})
        field.qualifiers.pop("offset", None)
        field.offset = own.number("offset", -1)
        align = own.number("align", qualifiers.number("align", -1))
        if align >= 0:
            if align == 0 or align & (align - 1):
                raise Rejected("align must be a power of 2", member.place)
            field.qualifiers["align"] = align
        if align >= 0 or field.offset >= 0:
            language.require("enhanced layouts", member.place)
            if packing not in ("std140", "std430"):
                raise Rejected("offset and align need a std140 or std430 block", member.place)
    if any(member.field.offset >= 0 for member in members):
        _check_offsets(members, str(packing))


def _check_offsets(members: list[DeclaredMember], packing: str) -> None:
    block = lay_out(types.struct("", [member.field for member in members]), packing).type
    end = 0
    for member, placed in zip(members, block.fields, strict=True):
        field = member.field
        layout = lay_out(field.type, packing, bool(field.qualifiers["row_major"]))
        if 0 <= field.offset < end:
            raise Rejected(f"'{field.name}' starts before the last member's end", member.place)
        if field.offset >= 0 and field.offset % layout.alignment:
            raise Rejected(f"the offset must be a multiple of {layout.alignment}", member.place)
        end = placed.offset + layout.size


def _block_count(type: Type) -> int:
    return max(type.length, 1) * _block_count(type.inner) if type.base == "array" else 1


def _redeclare_builtins(unit: Unit, storage: str, members: list[DeclaredMember]) -> None:
    for member in members:
        field = member.field
        symbol = builtin_variable(unit, field.name, member.place)
        if symbol is None or symbol.storage != storage:
            raise Rejected(f"'{field.name}' is not a member of this built-in block", member.place)
        if not same(symbol.type, field.type):
            give_size(symbol, field.type, member.place)
        symbol.qualifiers.update(field.qualifiers)
    for symbol in unit.builtin_variables.values():
        if symbol.storage == storage and (symbol.used or symbol.name in unit.redeclared):
            raise Rejected(f"'{symbol.name}' appears before its block", members[0].place)
    unit.builtin_block = [member.field.name for member in members]
