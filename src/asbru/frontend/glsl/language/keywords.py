"""The keywords of each version: type names, qualifiers and reserved words."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.language.qualifiers import QUALIFIERS
from asbru.frontend.glsl.language.versions import Language
from asbru.frontend.support import Support
from asbru.source import types
from asbru.source.types import Type

_EVERYWHERE: Final = "every version"
_DIMENSION_FEATURES: Final = {
    "1d": "desktop GLSL",
    "2d": _EVERYWHERE,
    "3d": "3D textures",
    "cube": _EVERYWHERE,
    "rect": "rectangle textures",
    "buffer": "buffer textures",
    "ms": "multisample textures",
}
_ARRAY_FEATURES: Final = {
    "1d": "array textures",
    "2d": "array textures",
    "cube": "cube array textures",
    "ms": "multisample array textures",
}
_IMAGE_FEATURES: Final = {
    ("buffer", False): "buffer images",
    ("cube", True): "cube array images",
    **{(d, arrayed): "desktop GLSL" for d in ("1d", "rect", "ms") for arrayed in (False, True)},
}

DOUBLE_TYPES: Final = frozenset(
    ["double"]
    + [f"d{kind}{size}" for kind in ("vec", "mat") for size in "234"]
    + [f"dmat{columns}x{rows}" for columns in "234" for rows in "234"]
)

# The first desktop version and the first ES version in which no variable can have these names.
_RESERVED: Final = (
    (110, 100, "break continue do for while if else discard return struct true false switch"),
    (110, 100, "default asm class union enum typedef template this goto inline noinline volatile"),
    (110, 100, "public static extern external interface long short double half fixed unsigned"),
    (110, 100, "input output hvec2 hvec3 hvec4 dvec2 dvec3 dvec4 fvec2 fvec3 fvec4 sizeof cast"),
    (110, 100, "namespace using sampler1D sampler3D sampler1DShadow sampler2DShadow"),
    (110, 100, "sampler2DRect sampler3DRect sampler2DRectShadow"),
    (120, 100, "lowp mediump highp precision"),
    (130, 100, "flat superp"),
    (130, 300, "case common partition active filter noperspective samplerBuffer"),
    (130, 0, "row_major image1DShadow image2DShadow image1DArrayShadow image2DArrayShadow"),
    (140, 300, "layout isamplerBuffer usamplerBuffer isampler2DRect usampler2DRect"),
    (150, 300, "sampler2DMS isampler2DMS usampler2DMS"),
    (150, 300, "sampler2DMSArray isampler2DMSArray usampler2DMSArray"),
    (130, 300, "sampler1DArray sampler1DArrayShadow isampler1D usampler1D"),
    (130, 300, "isampler1DArray usampler1DArray"),
    (400, 300, "patch sample subroutine"),
    (400, 0, " ".join(sorted(DOUBLE_TYPES))),
    (420, 300, "resource coherent restrict readonly writeonly atomic_uint"),
)
_RESERVED_IMAGES: Final = "1D 2D 3D Cube 1DArray 2DArray Buffer"


def _numeric_types() -> dict[str, tuple[Type, list[str]]]:
    table: dict[str, tuple[Type, list[str]]] = {"void": (types.VOID, [])}
    for base in ("float", "int", "uint", "bool"):
        for rows in range(1, 5):
            vector = types.numeric(base, rows)
            table[vector.name] = vector, ["unsigned integers"] if base == "uint" else []
    for columns in range(2, 5):
        table[f"mat{columns}"] = types.numeric("float", columns, columns), []
        for rows in range(2, 5):
            matrix = types.numeric("float", rows, columns)
            table[f"mat{columns}x{rows}"] = matrix, ["non-square matrices"]
    return table


def _opaque_types() -> dict[str, tuple[Type, list[str]]]:
    found = [
        (types.ATOMIC_UINT, ["atomic counters"]),
        (types.opaque("sampler", "external"), ["external textures"]),
    ]
    shapes = [(dimension, False, [feature]) for dimension, feature in _DIMENSION_FEATURES.items()]
    shapes += [
        (dimension, True, [_DIMENSION_FEATURES[dimension], feature])
        for dimension, feature in _ARRAY_FEATURES.items()
    ]
    later = "integer and cube shadow samplers"
    for dimension, arrayed, features in shapes:
        for result in ("float", "int", "uint"):
            integer = "integer rectangle textures" if dimension == "rect" else later
            extra = [] if result == "float" else [integer]
            found.append((types.opaque("sampler", dimension, result, arrayed), features + extra))
            image = ["images", _IMAGE_FEATURES.get((dimension, arrayed), _EVERYWHERE)]
            found.append((types.opaque("image", dimension, result, arrayed), image))
        if dimension in ("1d", "2d", "cube", "rect"):
            shadow = types.opaque("sampler", dimension, "float", arrayed, True)
            found.append((shadow, [*features, later if dimension == "cube" else "shadow samplers"]))
    return {type.name: (type, features) for type, features in found}


# The driver leaves out the conversion to RGB, so the code is that of any external texture.
_YUV_TYPES: Final[dict[str, tuple[Type, list[str]]]] = {
    "__samplerExternal2DY2YEXT": (types.opaque("sampler", "external"), ["YUV targets"]),
    "yuvCscStandardEXT": (types.INT, ["YUV targets"]),
}
TYPE_NAMES: Final = _numeric_types() | _opaque_types() | _YUV_TYPES


class Keywords:
    """`reserved` holds every word that cannot be a name, the other two included."""

    def __init__(self, language: Language) -> None:
        self.types: dict[str, Type] = {
            name: entry[0]
            for name, entry in TYPE_NAMES.items()
            if all(language.has(feature) for feature in entry[1])
        }
        self.qualifiers = {
            word
            for word, qualifier in QUALIFIERS.items()
            if qualifier.support is not Support.REFUSED and language.has(qualifier.feature)
        }
        if language.since(140, 300) or language.extensions:
            self.qualifiers.add("layout")
        self.reserved = self.qualifiers | set(self.types)
        for desktop, es, words in _RESERVED:
            if language.since(desktop, es):
                self.reserved.update(words.split())
        if language.since(130, 300):
            for shape in _RESERVED_IMAGES.split():
                self.reserved.update([f"{prefix}image{shape}" for prefix in ("", "i", "u")])
        if not language.since(140, 300) and not language.has("uniform blocks"):
            self.reserved.add("packed")


_cache: Final[dict[str, Keywords]] = {}


def keywords_of(language: Language) -> Keywords:
    key = f"{language} {sorted(language.extensions)}"
    if key not in _cache:
        _cache[key] = Keywords(language)
    return _cache[key]


def why_unavailable(word: str, language: Language) -> str:
    """An error message, if the word is a type or qualifier of some other GLSL."""
    if word in DOUBLE_TYPES:
        return "double precision is not supported: Bifrost has no 64-bit floats"
    qualifier = QUALIFIERS.get(word)
    if qualifier is not None and qualifier.support is Support.REFUSED:
        return f"'{word}' {qualifier.reason}"
    features = TYPE_NAMES[word][1] if word in TYPE_NAMES else []
    if qualifier is not None or word == "layout":
        features = [qualifier.feature if qualifier else "attribute locations"]
    for feature in features:
        if not language.has(feature):
            return f"{language} lacks '{word}'{language.remedy(feature)}"
    return ""
