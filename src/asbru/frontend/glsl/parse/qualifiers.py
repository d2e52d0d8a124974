"""Parsing the qualifiers in front of a declaration."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.check.constants import fold_integer
from asbru.frontend.glsl.check.feedback import FEEDBACK_LAYOUT
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.parse.expressions import assignment
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.preprocess.lexer import is_name
from asbru.frontend.glsl.tree import HIGH, MEDIUM, NO_PRECISION

MEMORY: Final = ("coherent", "volatile", "restrict", "readonly", "writeonly")
PRECISIONS: Final = {"lowp": MEDIUM, "mediump": MEDIUM, "highp": HIGH}
# At most one word of each kind; older versions want the kinds in this order.
_KINDS: Final = {
    "precise": "precise",
    "invariant": "invariant",
    "interpolation": "flat smooth noperspective",
    "sampling": "centroid sample",
    "const": "const",
    "storage": "in out inout attribute varying uniform buffer shared",
    "precision": "lowp mediump highp",
}
_KIND_OF: Final = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_ORDER: Final = list(_KINDS)
_PACKINGS: Final = ("shared", "packed", "std140", "std430")
_FLAGS: Final = (
    "early_fragment_tests origin_upper_left pixel_center_integer noncoherent"
    " depth_any depth_greater depth_less depth_unchanged"
)
_NUMBERED: Final = (
    "location component index binding offset align local_size_x local_size_y local_size_z"
)
_OTHER_STAGES: Final = (
    "points lines lines_adjacency triangles triangles_adjacency line_strip triangle_strip"
    " max_vertices invocations vertices quads isolines stream"
)
_SIZES: Final = {"": "8 16 16f 32f 8_snorm 16_snorm", "i": "8 16 32", "ui": "8 16 32"}
IMAGE_FORMATS: Final = {
    f"{channels}{size}{suffix}": base
    for suffix, base in (("", "float"), ("i", "int"), ("ui", "uint"))
    for channels in ("r", "rg", "rgba")
    for size in _SIZES[suffix].split()
} | {"r11f_g11f_b10f": "float", "rgb10_a2": "float", "rgb10_a2ui": "uint"}


class Qualifiers:
    """`words` maps a kind (a key of `_KINDS`, or a memory qualifier) to the word that was used.

    `layout` has numbers, flags as 1, and the keys packing, row_major and format.
    """

    __slots__ = ("layout", "place", "words")

    def __init__(self, place: int) -> None:
        self.place = place
        self.words: dict[str, str] = {}
        self.layout: dict[str, int | str] = {}

    @property
    def storage(self) -> str:
        return self.words.get("storage", "")

    @property
    def precision(self) -> int:
        return PRECISIONS.get(self.words.get("precision", ""), NO_PRECISION)

    def number(self, name: str, default: int = 0) -> int:
        value = self.layout.get(name, default)
        assert isinstance(value, int)
        return value

    def allow_words(self, kinds: tuple[str, ...], subject: str) -> None:
        for kind, word in self.words.items():
            if kind not in kinds:
                raise Rejected(f"{subject} cannot be '{word}'", self.place)

    def allow_layout(self, names: tuple[str, ...], subject: str) -> None:
        for name, value in self.layout.items():
            if name not in names:
                word = value if isinstance(value, str) else name
                raise Rejected(f"layout({word}) does not apply to {subject}", self.place)

    def for_nir(self) -> dict[str, int | str]:
        """As `nir.Variable.qualifiers` spells them."""
        result = {name: value for name, value in self.layout.items() if name not in FEEDBACK_LAYOUT}
        for kind, word in self.words.items():
            if kind in ("interpolation", "sampling"):
                if word != "smooth":
                    result[kind] = word
            elif kind not in ("const", "storage", "precision"):
                result[kind] = 1
        return result


def parse_qualifiers(unit: Unit) -> Qualifiers:
    qualifiers = Qualifiers(unit.place())
    had_layout = False
    last_rank = 0
    while unit.token in unit.keywords.qualifiers:
        place = unit.place()
        word = unit.advance()
        if word == "layout":
            if had_layout or "storage" in qualifiers.words:
                unit.language.require("qualifiers in any order", place)
            had_layout = True
            _layout(unit, qualifiers)
            continue
        kind = _KIND_OF.get(word, word)
        earlier = qualifiers.words.get(kind)
        if earlier is not None and word not in MEMORY:
            raise Rejected(f"'{word}' cannot follow '{earlier}'", place)
        qualifiers.words[kind] = word
        if word not in MEMORY:
            if _ORDER.index(kind) < last_rank:
                unit.language.require("qualifiers in any order", place)
            last_rank = _ORDER.index(kind)
    return qualifiers


def _layout(unit: Unit, qualifiers: Qualifiers) -> None:
    unit.expect("(")
    while True:
        place = unit.place()
        if not is_name(unit.token):
            raise unit.unexpected("a layout qualifier")
        name = unit.advance() if unit.language.es else unit.advance().lower()
        if name in _NUMBERED.split() or name in FEEDBACK_LAYOUT:
            unit.expect("=")
            value = _layout_number(unit, name)
            if name in qualifiers.layout:
                unit.language.require("repeated layout qualifiers", place)
            qualifiers.layout[name] = value
        elif name in _PACKINGS:
            qualifiers.layout["packing"] = name
        elif name in ("row_major", "column_major"):
            qualifiers.layout["row_major"] = int(name == "row_major")
        elif name in IMAGE_FORMATS:
            qualifiers.layout["format"] = name
        elif name in _FLAGS.split():
            qualifiers.layout[name] = 1
        elif name in _OTHER_STAGES.split():
            raise Rejected("geometry and tessellation shaders are not supported", place)
        elif name in ("set", "push_constant", "constant_id", "input_attachment_index"):
            raise Rejected(f"'{name}' is Vulkan GLSL, which needs --vulkan", place)
        else:
            raise Rejected(f"unknown layout qualifier '{name}'", place)
        if not unit.accept(","):
            break
    unit.expect(")")


def _layout_number(unit: Unit, name: str) -> int:
    place = unit.place()
    if name in FEEDBACK_LAYOUT or name in ("component", "align"):
        unit.language.require("enhanced layouts", place)
    is_literal = unit.token[:1].isdigit() and unit.peek() in (",", ")")
    if not is_literal and not unit.language.has("enhanced layouts"):
        raise Rejected(f"in {unit.language}, {name} must be an integer literal", place)
    value = fold_integer(unit, assignment(unit), name)
    if not 0 <= value < 1 << 31:
        raise Rejected(f"{name} cannot be {value}", place)
    return value
