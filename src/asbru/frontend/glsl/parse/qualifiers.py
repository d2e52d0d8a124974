"""Parsing the qualifiers in front of a declaration."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.check.constants import fold_integer
from asbru.frontend.glsl.check.feedback import FEEDBACK_LAYOUT
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.qualifiers import LAYOUTS, QUALIFIERS
from asbru.frontend.glsl.parse.expressions import assignment
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.preprocess.lexer import is_name
from asbru.frontend.glsl.tree import HIGH, MEDIUM, NO_PRECISION
from asbru.frontend.support import Support

MEMORY: Final = ("coherent", "volatile", "restrict", "readonly", "writeonly")
PRECISIONS: Final = {"lowp": MEDIUM, "mediump": MEDIUM, "highp": HIGH}
# Older versions want the kinds of qualifier in this order.
_ORDER: Final = (
    "precise",
    "invariant",
    "interpolation",
    "sampling",
    "const",
    "storage",
    "precision",
)


class Qualifiers:
    """`words` maps a kind of qualifier to the word that was used.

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
        """The qualifiers as `nir.Variable.qualifiers` holds them."""
        result = {name: value for name, value in self.layout.items() if name not in FEEDBACK_LAYOUT}
        for kind, word in self.words.items():
            if kind in ("interpolation", "sampling"):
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
        kind = QUALIFIERS[word].kind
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
        layout = LAYOUTS.get(name)
        if layout is None:
            raise Rejected(f"unknown layout qualifier '{name}'", place)
        if layout.support is Support.REFUSED:
            raise Rejected(f"'{name}' {layout.reason}", place)
        if layout.kind == "number":
            unit.expect("=")
            value = _layout_number(unit, name)
            if name in qualifiers.layout:
                unit.language.require("repeated layout qualifiers", place)
            qualifiers.layout[name] = value
        elif layout.kind == "flag":
            unit.language.require(layout.feature, place)
            qualifiers.layout[name] = 1
        elif layout.kind == "row_major":
            qualifiers.layout["row_major"] = int(name == "row_major")
        else:
            qualifiers.layout[layout.kind] = name
        if not unit.accept(","):
            break
    unit.expect(")")


def _layout_number(unit: Unit, name: str) -> int:
    place = unit.place()
    unit.language.require(LAYOUTS[name].feature, place)
    is_literal = unit.token[:1].isdigit() and unit.peek() in (",", ")")
    if not is_literal and not unit.language.has("enhanced layouts"):
        raise Rejected(f"in {unit.language}, {name} must be an integer literal", place)
    value = fold_integer(unit, assignment(unit), name)
    if not 0 <= value < 1 << 31:
        raise Rejected(f"{name} cannot be {value}", place)
    return value
