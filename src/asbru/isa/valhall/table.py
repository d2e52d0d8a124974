"""The instruction table, read from `instructions.txt`, whose first lines explain its syntax.

form = form_named("FMA.f32")
form.unit                      # "FMA"
form.sources[2].absneg         # True
form.sources[2].allows("h1")   # True
form.allows("clamp_0_1")       # True
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Final

from asbru.isa.valhall.errors import ValhallError

FMA: Final = "FMA"
CVT: Final = "CVT"
SFU: Final = "SFU"
ARITHMETIC_UNITS: Final = (FMA, CVT, SFU)
# Units of messages. Barriers and the fragment operations are charged to none.
LOAD_STORE: Final = "LS"
VARYING: Final = "V"
TEXTURE: Final = "T"
VARYING_TEXTURE: Final = "VT"

RESERVED: Final = "-"
UNSET: Final = "none"

OPCODE_BIT: Final = 48
PAGE_BIT: Final = 57
FLOW_BIT: Final = 59
DESTINATION_BIT: Final = 40
HALVES_BIT: Final = 46
INVERT_BIT: Final = 35


class Field:
    """Bits that hold the index of one of `choices`. `default` is "" if one must be given."""

    def __init__(self, name: str, start: int, words: list[str]) -> None:
        self.name = name
        self.start = start
        self.choices = tuple([word.lstrip("*+") for word in words])
        self.mask = len(words) - 1
        self.default = next((word[1:] for word in words if word[0] in "*+"), "")
        self.shows_default = any(word[0] == "+" for word in words)
        self.codes = {word: code for code, word in enumerate(self.choices) if word != RESERVED}


class Immediate:
    def __init__(self, name: str, start: int, width: int, signed: bool) -> None:
        self.name = name
        self.start = start
        self.mask = (1 << width) - 1
        self.signed = signed
        self.lowest = -(1 << width - 1) if signed else 0
        self.highest = self.lowest + self.mask


class SourceForm:
    """What one source allows. `size` is that of its lanes in bits, and 64 for a register pair."""

    def __init__(self, byte: int, size: int, options: list[str], swizzle: Field | None) -> None:
        self.start = 8 * byte
        self.size = size
        self.words = 2 if size == 64 and "count" not in options else 1
        self.absneg = "absneg" in options
        self.negate_bit = 38 - 2 * byte  # `abs` is the next
        self.invertible = "not" in options
        self.swizzle = swizzle

    def allows(self, swizzle: str) -> bool:
        return not swizzle or (self.swizzle is not None and swizzle in self.swizzle.codes)


class StagingForm:
    """Where a run of staging registers is encoded. `counts` is indexed by the count's field."""

    def __init__(self, start: int, count_start: int, counts: tuple[int, ...]) -> None:
        self.start = start
        self.count_start = count_start
        self.counts = counts


_RUN: Final = StagingForm(40, 33, (0, 1, 2, 3, 4, 5, 6, 7))
_ONE_TO_EIGHT: Final = (1, 2, 3, 4, 5, 6, 7, 8)
_SECOND_RUN: Final = StagingForm(16, 36, _ONE_TO_EIGHT)
# For each kind of result: the fixed value of bits 47:46, the run that is read, the one written.
_RESULTS: Final[dict[str, tuple[int, StagingForm | None, StagingForm | None]]] = {
    "none": (3, None, None),
    "dest": (0, None, None),
    "read": (1, _RUN, None),
    "write": (2, None, _RUN),
    "exchange": (3, _RUN, _SECOND_RUN),
    "texture": (0, StagingForm(40, 33, (8, 1, 2, 3, 4, 5, 6, 7)), _SECOND_RUN),
    "sample": (2, None, StagingForm(40, 36, _ONE_TO_EIGHT)),
}


class Form:
    """One instruction of one type, such as FADD.v2f16.

    A word is of this form if it equals `exact` outside `free_bits`. `size` is the number of bits
    that ends the name. What a form that is not `documented` does is unknown: never emit one.
    """

    def __init__(self, name: str, unit: str, result: str, traits: list[str]) -> None:
        self.name = name
        self.mnemonic = name.partition(".")[0]
        self.type = name.partition(".")[2]
        size = re.search(r"(8|16|24|32|48|64|96|128)$", name)
        self.size = int(size[1]) if size else 32
        self.unit = unit
        self.is_message = unit not in ARITHMETIC_UNITS
        self.is_branch = "branch" in traits
        self.reads_memory = "loads" in traits
        self.writes_memory = "stores" in traits
        self.documented = True
        self.destination_words = 0 if result != "dest" else 2 if self.size == 64 else 1
        direction, read, written = _RESULTS[result]
        self.staging_read = read
        self.staging_written = written
        self.sources: list[SourceForm] = []
        self.modifiers: dict[str, Field] = {}
        self.immediates: dict[str, Immediate] = {}
        self.exact = direction << HALVES_BIT
        self.free_bits = 0

    def allows(self, modifier: str) -> bool:
        """Whether a word such as "rtz" or "saturate" is a choice of some modifier."""
        return any(modifier in field.codes for field in self.modifiers.values())

    def __repr__(self) -> str:
        return self.name


def form_named(name: str) -> Form:
    form = forms().get(name)
    if form is None:
        raise ValhallError(f"unknown instruction '{name}'")
    return form


@cache
def forms_by_opcode() -> dict[int, list[Form]]:
    found: dict[int, list[Form]] = {}
    for form in forms().values():
        found.setdefault(form.exact >> OPCODE_BIT, []).append(form)
    return found


@cache
def forms() -> dict[str, Form]:
    text = Path(__file__).with_name("instructions.txt").read_text(encoding="utf-8")
    swizzles: dict[str, list[str]] = {}
    fields: dict[str, Field] = {}
    found: dict[str, Form] = {}
    names = ""
    for line in text.splitlines():
        words = line.split()
        if not words or words[0] == "#":
            continue
        if words[0] == "swizzle":
            swizzles[words[1]] = words[2:]
        elif words[0] in ("field", "flag"):
            choices = words[3:] or ["*" + UNSET, words[1]]
            fields[words[1]] = Field(words[1].partition("/")[0], int(words[2]), choices)
        elif not line.startswith(" "):
            names = line
        else:
            for entry in names.split(", "):
                form = _read_form(entry, line, swizzles, fields)
                found[form.name] = form
    return found


def _read_form(
    entry: str, line: str, swizzles: dict[str, list[str]], fields: dict[str, Field]
) -> Form:
    name, codes = entry.split()
    head, sources, modifiers, immediates = [part.split() for part in f"{line}|||".split("|")[:4]]
    form = Form(name, head[0], head[1], head[2:])
    form.documented = not codes.endswith("?")
    opcode, _, second = codes.rstrip("?").partition("/")
    second_start = next((int(trait[2:]) for trait in head[2:] if trait.startswith("at")), 16)
    form.exact |= int(opcode, 16) << OPCODE_BIT | int(second or "0", 16) << second_start
    byte = 0
    for source in sources:
        form.sources.append(_read_source(form, byte, source.split("+"), swizzles))
        byte += form.sources[-1].words if form.is_message else 1
    for key in modifiers:
        form.modifiers[fields[key].name] = fields[key]
    for immediate in immediates:
        parts = immediate.split(":")
        signed = parts[-1] == "signed"
        form.immediates[parts[0]] = Immediate(parts[0], int(parts[1]), int(parts[2]), signed)
    form.free_bits = _free_bits(form)
    return form


def _read_source(
    form: Form, byte: int, options: list[str], swizzles: dict[str, list[str]]
) -> SourceForm:
    stated = [int(option) for option in options if option.isdigit()]
    size = stated[0] if stated else 32 if form.is_message else form.size
    starts = {
        "swizzle": 28 - 2 * byte,
        "widen": 26 if byte else 36,
        "count": 26,
        "bytes": 36,
        "lane": 28,
        "byte": 38 - 2 * byte,
        "combine": 37,
    }
    swizzle: Field | None = None
    for kind in options:
        if kind in starts:
            swizzle = Field(kind, starts[kind], swizzles[f"{kind}{size}"])
    return SourceForm(byte, size, options, swizzle)


def _free_bits(form: Form) -> int:
    bits = 15 << FLOW_BIT | 3 << PAGE_BIT
    if form.destination_words:
        bits |= 0xFF << DESTINATION_BIT
    for source in form.sources:
        bits |= 0xFF << source.start | 3 * int(source.absneg) << source.negate_bit
        bits |= int(source.invertible) << INVERT_BIT
        if source.swizzle is not None:
            bits |= source.swizzle.mask << source.swizzle.start
    for run in (form.staging_read, form.staging_written):
        if run is not None:
            bits |= 63 << run.start | 7 << run.count_start
    for field in form.modifiers.values():
        bits |= field.mask << field.start
    for immediate in form.immediates.values():
        bits |= immediate.mask << immediate.start
    return bits
