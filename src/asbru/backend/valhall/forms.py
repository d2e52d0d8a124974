"""How each arithmetic operation is spelled on Valhall, and how it reads operands."""

from __future__ import annotations

from functools import cache
from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import Source
from asbru.backend.mir.ops import Op
from asbru.backend.valhall import ops as valhall
from asbru.backend.valhall.constants import (
    BYTE,
    FLOAT,
    HALF_WORD,
    PAIR,
    SIGNED,
    UNSIGNED,
    WORD,
    Reading,
)
from asbru.isa.valhall.table import Form, SourceForm, form_named

_SHIFTS: Final = (
    *(ops.LSHIFT_AND, ops.LSHIFT_OR, ops.LSHIFT_XOR),
    *(ops.RSHIFT_AND, ops.RSHIFT_OR, ops.RSHIFT_XOR, ops.ARSHIFT),
)
_NAMES: Final = {
    ops.ARSHIFT: "RSHIFT_OR.i32",
    ops.CSEL: "CSEL.u32",
    ops.SWZ: "IADD.v2u16",
    ops.BRANCHZ: "BRANCHZ",
    **{op: combined.name for op, combined in valhall.WITH_OR.items()},
}
_ON_PAIRS: Final = ("v2f16", "v2u16")
# Each modifier of the machine IR as a word of Valhall's assembly. The others are their own options.
_WORDS: Final = {"saturate": "saturate", "not_result": "not_result", "not1": ""}


class Spelling:
    """The form's source i is the operation's operand `order[i]`, read as `readings[i]` says."""

    def __init__(self, op: Op) -> None:
        self.form: Form = form_named(_NAMES.get(op, op.name))
        count = min(len(op.operands), len(self.form.sources))
        self.order = [0, 2, 1] if op in _SHIFTS else list(range(count))
        self.readings = [_reading(self.form, source) for source in self.form.sources]


@cache
def spelling_of(op: Op) -> Spelling:
    return Spelling(op)


def _reading(form: Form, source: SourceForm) -> Reading:
    field = "" if source.swizzle is None else source.swizzle.name
    if field in ("count", "byte") or source.size == 8:
        kind = BYTE
    elif source.size == 16 or field == "combine":
        kind = PAIR if form.type in _ON_PAIRS or form.name == "MUX.v2i16" else HALF_WORD
    elif field == "swizzle":
        kind = FLOAT
    elif field == "widen" and form.mnemonic[1:6] != "SHIFT":
        kind = SIGNED if form.type == "s32" or form.name == "S32_TO_F32" else UNSIGNED
    else:
        kind = WORD
    if field == "combine":
        kind = WORD
    return Reading(kind if field else WORD, source.absneg)


def swizzle_for(lane: str, source: SourceForm) -> str:
    """An operand with two lanes reads a lone half in both."""
    return lane if source.allows(lane) else lane + lane[1:]


def modifier_words(op: Op, modifiers: dict[str, str]) -> list[str]:
    if op is ops.HADD_S32 or op is ops.HADD_U32:
        return ["rhadd"] if modifiers else []
    words = [_WORDS.get(name, option) for name, option in modifiers.items()]
    if "cmpf" in modifiers and "result_type" not in modifiers and "CMP" in op.name:
        words.append("i1")
    return [word for word in words if word] + ["signed"] * (op is ops.ARSHIFT)


def fits(op: Op, srcs: list[Source], modifiers: dict[str, str]) -> bool:
    if op is valhall.SHADDX:
        return srcs[0].is_plain
    spelling = spelling_of(op)
    for place, operand in enumerate(spelling.order):
        src, allowed = srcs[operand], spelling.form.sources[place]
        if (src.neg or src.abs) and not allowed.absneg:
            return False
        if src.lane and not allowed.allows(swizzle_for(src.lane, allowed)):
            return False
    return not modifiers or all(spelling.form.allows(w) for w in modifier_words(op, modifiers))
