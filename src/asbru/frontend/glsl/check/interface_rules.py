"""What inputs, outputs, uniforms and shared variables may be, and how they may be qualified."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.check.feedback import FEEDBACK_LAYOUT
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.predeclared import LIMITS
from asbru.frontend.glsl.language.qualifiers import BLEND_SUPPORT, IMAGE_FORMATS
from asbru.frontend.glsl.parse.qualifiers import MEMORY, Qualifiers
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import Symbol
from asbru.frontend.shapes import (
    INTEGERS,
    OPAQUE,
    contains,
    innermost,
    is_basic,
    is_vector,
    scalar_count,
    vector_count,
)
from asbru.source import features
from asbru.source.types import Type

PLAIN_WORDS: Final = ("storage", "precision", "precise")
VARYING_WORDS: Final = (*PLAIN_WORDS, "interpolation", "sampling", "invariant")
_ES_FORMATS: Final = (
    "rgba32f rgba16f r32f rgba8 rgba8_snorm rgba32i rgba16i rgba8i r32i"
    " rgba32ui rgba16ui rgba8ui r32ui"
)
_UNIFORM_LOCATIONS: Final = 1 << 16
_BINDINGS: Final = 96


def storage_mode(unit: Unit, qualifiers: Qualifiers) -> str:
    """The NIR mode of a global variable."""
    language, word, place = unit.language, qualifiers.storage, qualifiers.place
    if word in ("attribute", "varying"):
        if language.es and language.version >= 300:
            raise Rejected(f"{language} lacks '{word}'; use in or out", place)
        if word == "attribute" and language.stage != "vertex":
            raise Rejected("only a vertex shader has attributes", place)
        if word == "attribute" and "location" in qualifiers.layout:
            raise Rejected("use in, not attribute, with a location", place)
        is_output = word == "varying" and language.stage == "vertex"
        word = "out" if is_output else "in"
    elif word in ("in", "out"):
        language.require("in and out variables", place)
    elif word == "inout":
        if language.stage != "fragment" or not language.since(130, 300):
            raise Rejected("only parameters and fragment outputs can be inout", place)
        language.require("framebuffer fetch", place)
        word = "out"
    elif word == "buffer" or word.startswith("__pixel_local"):
        raise Rejected(f"a {word} variable must be inside a block", place)
    elif word == "shared" and language.stage != "compute":
        raise Rejected("only a compute shader has shared variables", place)
    if word in ("in", "out") and language.stage == "compute":
        raise Rejected("a compute shader cannot declare inputs or outputs", place)
    return word or "global"


def check_interface_variable(unit: Unit, symbol: Symbol, qualifiers: Qualifiers) -> None:
    stage = unit.language.stage
    if symbol.storage == "uniform":
        _check_uniform(unit, symbol, qualifiers)
    elif symbol.storage == "shared":
        qualifiers.allow_words((*PLAIN_WORDS, *MEMORY), "a shared variable")
        qualifiers.allow_layout((), "a shared variable")
    elif symbol.storage == "in" and stage == "vertex":
        _check_attribute(unit, symbol.type, qualifiers, symbol.place)
    elif symbol.storage == "out" and stage == "fragment":
        _check_colour_output(unit, symbol, qualifiers)
    else:
        check_varying(unit, symbol.storage, symbol.type, qualifiers, symbol.place)
        if qualifiers.layout:
            feedback = unit.feedback
            feedback.declare(symbol.type, qualifiers.layout, feedback.default_buffer, symbol.place)
        is_old_style = qualifiers.storage == "varying" and "interpolation" in qualifiers.words
        if is_old_style and "GL_EXT_gpu_shader4" not in unit.language.extensions:
            raise Rejected("use in or out, not varying, with an interpolation", symbol.place)
        if "component" in qualifiers.layout and "location" not in qualifiers.layout:
            raise Rejected("a component needs a location", symbol.place)


def check_invariant(unit: Unit, storage: str, place: int) -> None:
    language = unit.language
    if language.stage == "fragment" and storage == "out":
        allowed = language.since(130, 100)
    elif language.stage == "fragment":
        allowed = storage in ("in", "system") and not language.since(0, 300)
    else:
        allowed = storage == "out"
    if not allowed:
        raise Rejected("only what passes between stages can be invariant", place)


def check_varying(unit: Unit, storage: str, type: Type, qualifiers: Qualifiers, place: int) -> None:
    language = unit.language
    qualifiers.allow_words(VARYING_WORDS, "a varying")
    feedback = FEEDBACK_LAYOUT if storage == "out" else ()
    qualifiers.allow_layout(("location", "component", *feedback), "this varying")
    if "location" in qualifiers.layout:
        language.require("varying locations", place)
    if "invariant" in qualifiers.words:
        check_invariant(unit, storage, place)
    if contains(type, ("bool",)):
        raise Rejected("a varying cannot be or hold a bool", place)
    if innermost(type).base == "struct":
        language.require("struct varyings", place)
        if qualifiers.storage == "varying":
            raise Rejected("use in or out, not varying, for a struct", place)
    if language.es and not all(is_basic(part) for part in _direct_parts(type)):
        raise Rejected("in GLSL ES, a varying cannot nest arrays or structs", place)
    if contains(type, INTEGERS):
        language.require("integer inputs and outputs", place)
        must_be_flat = storage == "in" or (language.es and language.version == 300)
        if must_be_flat and qualifiers.words.get("interpolation") != "flat":
            raise Rejected("an integer varying must be flat", place)
    _check_component(type, qualifiers, place)


def _direct_parts(type: Type) -> list[Type]:
    return [type.inner] if type.base == "array" else [field.type for field in type.fields]


def _check_component(type: Type, qualifiers: Qualifiers, place: int) -> None:
    if "component" in qualifiers.layout:
        element = innermost(type)
        if not is_vector(element) or qualifiers.number("component") + element.rows > 4:
            raise Rejected(f"{element.name} does not fit at that component", place)


def _check_fixed_location(unit: Unit, type: Type, qualifiers: Qualifiers, place: int) -> None:
    if "location" in qualifiers.layout:
        unit.language.require("attribute locations", place)
    elif "component" in qualifiers.layout or "index" in qualifiers.layout:
        raise Rejected("a component or index needs a location", place)
    _check_component(type, qualifiers, place)


def _check_attribute(unit: Unit, type: Type, qualifiers: Qualifiers, place: int) -> None:
    qualifiers.allow_words(PLAIN_WORDS, "a vertex input")
    qualifiers.allow_layout(("location", "component"), "a vertex input")
    base = innermost(type).base
    if base in ("bool", "struct"):
        raise Rejected(f"a vertex input cannot be a {base}", place)
    if base in INTEGERS:
        unit.language.require("integer inputs and outputs", place)
    if type.base == "array":
        unit.language.require("vertex input arrays", place)
    _check_fixed_location(unit, type, qualifiers, place)


def _check_colour_output(unit: Unit, symbol: Symbol, qualifiers: Qualifiers) -> None:
    type, place = symbol.type, symbol.place
    qualifiers.allow_words((*PLAIN_WORDS, "invariant"), "a fragment output")
    layouts = ("location", "component", "index", "noncoherent", "yuv", *BLEND_SUPPORT)
    qualifiers.allow_layout(layouts, "a fragment output")
    if "yuv" in qualifiers.layout:
        qualifiers.allow_layout(("yuv",), "a YUV output")
        unit.properties[features.YUV_TARGET] = 1
    if any(name in BLEND_SUPPORT for name in qualifiers.layout):
        unit.properties[features.ADVANCED_BLENDING] = 1
    element = type.inner if type.base == "array" and unit.language.es else innermost(type)
    if not is_vector(element) or element.base == "bool":
        raise Rejected(f"a fragment output cannot be {type.name}", place)
    _check_fixed_location(unit, type, qualifiers, place)
    if "index" in qualifiers.layout:
        unit.language.require("output indices", place)
        if qualifiers.number("index") > 1:
            raise Rejected("an output's index must be 0 or 1", place)
    targets = LIMITS["MaxDrawBuffers"][0]
    if qualifiers.number("location") + vector_count(type) > targets:
        raise Rejected(f"there are only {targets} render targets", place)
    if qualifiers.storage == "inout":
        symbol.qualifiers["inout"] = 1
        check_fetch_coherence(unit, qualifiers)
    elif "noncoherent" in qualifiers.layout:
        raise Rejected("only an inout variable can be noncoherent", place)


def check_fetch_coherence(unit: Unit, qualifiers: Qualifiers) -> None:
    suffix = "_non_coherent" if "noncoherent" in qualifiers.layout else ""
    extension = f"GL_EXT_shader_framebuffer_fetch{suffix}"
    if extension not in unit.language.extensions:
        raise Rejected(f"this declaration needs {extension}", qualifiers.place)


def check_binding(unit: Unit, qualifiers: Qualifiers, count: int, place: int) -> None:
    if "binding" in qualifiers.layout:
        unit.language.require("bindings", place)
        if qualifiers.number("binding") + count > _BINDINGS:
            raise Rejected(f"there are only {_BINDINGS} bindings", place)


def _check_uniform(unit: Unit, symbol: Symbol, qualifiers: Qualifiers) -> None:
    element, place = innermost(symbol.type), symbol.place
    subject = f"a uniform of type {element.name}"
    qualifiers.allow_words((*PLAIN_WORDS, *(MEMORY if element.base == "image" else ())), subject)
    if element.base == "atomic_uint":
        qualifiers.allow_layout(("binding", "offset"), subject)
        _place_counter(unit, symbol, qualifiers)
        return
    if contains(element, ("atomic_uint",)):
        raise Rejected("a struct cannot hold atomic counters", place)
    layout = ["location"]
    if element.base in OPAQUE:
        layout += ["binding", "format"] if element.base == "image" else ["binding"]
    qualifiers.allow_layout(tuple(layout), subject)
    check_binding(unit, qualifiers, scalar_count(symbol.type), place)
    if "location" in qualifiers.layout:
        unit.language.require("uniform locations", place)
        if qualifiers.number("location") + max(symbol.type.length, 1) > _UNIFORM_LOCATIONS:
            raise Rejected(f"there are only {_UNIFORM_LOCATIONS} uniform locations", place)
    if element.base == "image":
        _check_image(unit, element, qualifiers, place)


def _check_image(unit: Unit, image: Type, qualifiers: Qualifiers, place: int) -> None:
    format = str(qualifiers.layout.get("format", ""))
    words = qualifiers.words
    if not format:
        if unit.language.es or "writeonly" not in words:
            raise Rejected("the image needs a format, such as layout(rgba8)", place)
        return
    if IMAGE_FORMATS[format] != image.inner.base:
        raise Rejected(f"{image.name} cannot have the format {format}", place)
    if format not in _ES_FORMATS.split():
        unit.language.require("all image formats", place)
    if unit.language.es and format.removesuffix("_snorm").endswith("16"):
        raise Rejected(f"GLSL ES lacks the format {format}", place)
    one_way = "readonly" in words or "writeonly" in words
    if unit.language.es and not one_way and not format.startswith("r32"):
        raise Rejected(f"an image of format {format} must be readonly or writeonly", place)


def _place_counter(unit: Unit, symbol: Symbol, qualifiers: Qualifiers) -> None:
    bindings = LIMITS["MaxAtomicCounterBindings"][0]
    binding = qualifiers.number("binding", bindings)
    if binding >= bindings:
        raise Rejected(f"an atomic counter needs a binding below {bindings}", symbol.place)
    offset = qualifiers.number("offset", unit.counter_offsets.get(binding, 0))
    if offset % 4:
        raise Rejected("an atomic counter's offset must be a multiple of 4", symbol.place)
    symbol.qualifiers["offset"] = offset
    unit.counter_offsets[binding] = offset + 4 * scalar_count(symbol.type)
