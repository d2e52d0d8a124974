"""Parses redeclarations of variables, default layouts, and the layouts of the whole stage."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.check.interface_rules import (
    PLAIN_WORDS,
    VARYING_WORDS,
    check_fetch_coherence,
    check_invariant,
)
from asbru.frontend.glsl.check.selection import BUILTIN_ARRAY_LIMITS
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.predeclared import LIMITS, builtin_variable
from asbru.frontend.glsl.language.qualifiers import BLEND_SUPPORT
from asbru.frontend.glsl.parse.qualifiers import Qualifiers
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import Symbol
from asbru.frontend.shapes import same
from asbru.source import features
from asbru.source.types import VOID, Type

_COLOURS: Final = (
    "gl_FrontColor gl_BackColor gl_FrontSecondaryColor gl_BackSecondaryColor"
    " gl_Color gl_SecondaryColor"
)
_CONVENTIONS: Final = ("origin_upper_left", "pixel_center_integer")
_DEPTHS: Final = ("depth_any", "depth_greater", "depth_less", "depth_unchanged")
_LOCAL_SIZES: Final = ("local_size_x", "local_size_y", "local_size_z")
_MOST_INVOCATIONS: Final = 1024


def give_size(symbol: Symbol, type: Type, place: int) -> None:
    """Redeclares an array that had no size."""
    old = symbol.type
    if old.base != "array" or old.length or type.base != "array" or not same(old.inner, type.inner):
        raise Rejected(f"'{symbol.name}' is already declared, as {old.name}", place)
    if 0 < type.length <= symbol.highest_index():
        raise Rejected(f"'{symbol.name}' was already indexed past that size", place)
    if type.length > BUILTIN_ARRAY_LIMITS.get(symbol.name, type.length):
        raise Rejected(f"'{symbol.name}' cannot be so long", place)
    symbol.type = type


def redeclare_builtin(unit: Unit, declared: Symbol, qualifiers: Qualifiers) -> None:
    name, place, language = declared.name, declared.place, unit.language
    first = name not in unit.redeclared
    symbol = builtin_variable(unit, name, place) if declared.storage != "local" else None
    if symbol is None:
        raise Rejected(f"'{name}': names that start with gl_ are reserved", place)
    if name in unit.builtin_block:
        raise Rejected(f"'{name}' was already redeclared with its block", place)
    unit.redeclared.add(name)
    is_fetch = name.startswith("gl_LastFrag")
    storage = "global" if is_fetch else "in" if symbol.storage == "system" else symbol.storage
    if declared.storage != storage:
        raise Rejected(f"a redeclaration cannot change the storage of '{name}'", place)
    if name in BUILTIN_ARRAY_LIMITS and not symbol.type.length:
        give_size(symbol, declared.type, place)
    elif not same(symbol.type, declared.type):
        raise Rejected(f"a redeclaration cannot change the type of '{name}'", place)

    layout: tuple[str, ...] = ()
    words: tuple[str, ...] = PLAIN_WORDS
    if name == "gl_FragCoord" or symbol.name == "gl_FragDepth":
        is_coordinate = name == "gl_FragCoord"
        language.require("coordinate conventions" if is_coordinate else "conservative depth", place)
        layout = _CONVENTIONS if is_coordinate else _DEPTHS
        if first and symbol.used:
            raise Rejected(f"'{name}' must be redeclared before it is used", place)
        if not is_coordinate and len(qualifiers.layout) > 1:
            raise Rejected(f"'{name}' can have only one depth layout", place)
        if not first and any(symbol.qualifiers.get(k) != qualifiers.layout.get(k) for k in layout):
            raise Rejected(f"'{name}' was redeclared with another layout", place)
        unit.properties.update({key: 1 for key in _CONVENTIONS if key in qualifiers.layout})
    elif is_fetch:
        symbol.precision = declared.precision
        if name == "gl_LastFragData":
            layout = ("noncoherent",)
            check_fetch_coherence(unit, qualifiers)
    elif name in BUILTIN_ARRAY_LIMITS or (name in _COLOURS.split() and language.has("flat")):
        words = VARYING_WORDS
    elif name in ("gl_Position", "gl_PointSize") and language.has("varying locations"):
        words = (*PLAIN_WORDS, "invariant")
        if symbol.used:
            raise Rejected(f"'{name}' must be redeclared before it is used", place)
    else:
        raise Rejected(f"'{name}' cannot be redeclared", place)
    qualifiers.allow_words(words, name)
    qualifiers.allow_layout(layout, name)
    symbol.qualifiers.update(declared.qualifiers)


def requalify(unit: Unit, qualifiers: Qualifiers) -> None:
    """Reads the names after a lone `invariant` or `precise`."""
    qualifiers.allow_words(("invariant", "precise"), "a variable that is already declared")
    qualifiers.allow_layout((), "a variable that is already declared")
    while True:
        place = unit.place()
        name = unit.new_name()
        symbol = unit.scopes.visible.get(name) or builtin_variable(unit, name, place)
        if not isinstance(symbol, Symbol):
            raise unit.undeclared(name, place)
        if unit.scopes.depth() and ("invariant" in qualifiers.words or symbol.storage != "local"):
            raise Rejected(f"'{name}' can be qualified only outside functions", place)
        if "invariant" in qualifiers.words:
            check_invariant(unit, symbol.storage, place)
            if name == "gl_FrontFacing":
                raise Rejected("gl_FrontFacing cannot be invariant", place)
        if symbol.used:
            raise Rejected(f"'{name}' must be qualified before it is used", place)
        target = symbol.block.type.fields[symbol.field] if symbol.block else None
        (target.qualifiers if target else symbol.qualifiers).update(qualifiers.for_nir())
        if not unit.accept(","):
            break
    unit.expect(";")


def set_defaults(unit: Unit, qualifiers: Qualifiers) -> None:
    """For qualifiers that stand alone, as in `layout(std140) uniform;`."""
    storage, stage, place = qualifiers.storage, unit.language.stage, qualifiers.place
    subject = f"'{storage}' alone in a {stage} shader"
    qualifiers.allow_words(("storage",), "a default layout")
    if storage in unit.block_defaults:
        unit.language.require("uniform blocks", place)
        qualifiers.allow_layout(("packing", "row_major"), subject)
        if storage == "uniform" and qualifiers.layout.get("packing") == "std430":
            raise Rejected("only storage blocks can be std430", place)
        unit.block_defaults[storage].update(qualifiers.layout)
    elif not qualifiers.layout or storage not in ("in", "out"):
        raise Rejected("the declaration has no type", place)
    elif storage == "out" and stage == "fragment":
        qualifiers.allow_layout(BLEND_SUPPORT, subject)
        unit.properties[features.ADVANCED_BLENDING] = 1
    elif storage == "out":
        qualifiers.allow_layout(("xfb_buffer", "xfb_stride") if stage == "vertex" else (), subject)
        feedback = unit.feedback
        feedback.declare(VOID, qualifiers.layout, feedback.default_buffer, place)
        feedback.default_buffer = qualifiers.number("xfb_buffer", feedback.default_buffer)
    elif stage == "compute":
        qualifiers.allow_layout(_LOCAL_SIZES, subject)
        _set_local_size(unit, qualifiers)
    elif stage == "vertex":
        qualifiers.allow_layout(("num_views",), subject)
        views = qualifiers.number("num_views")
        if views == 0 or unit.properties.setdefault(features.MULTIVIEW, views) != views:
            raise Rejected("num_views must be at least 1, and always the same", place)
    else:
        qualifiers.allow_layout(("early_fragment_tests",), subject)
        unit.language.require("images", place)
        unit.properties["early_fragment_tests"] = 1


def _set_local_size(unit: Unit, qualifiers: Qualifiers) -> None:
    for name, most in zip(_LOCAL_SIZES, LIMITS["MaxComputeWorkGroupSize"], strict=True):
        if not 1 <= qualifiers.number(name, 1) <= most:
            raise Rejected(f"{name} must be from 1 to {most}", qualifiers.place)
    x, y, z = [qualifiers.number(name, 1) for name in _LOCAL_SIZES]
    if x * y * z > _MOST_INVOCATIONS:
        raise Rejected(f"a work group has at most {_MOST_INVOCATIONS} threads", qualifiers.place)
    if unit.local_size is not None and unit.local_size != (x, y, z):
        raise Rejected("the local size was already declared differently", qualifiers.place)
    unit.local_size = (x, y, z)
