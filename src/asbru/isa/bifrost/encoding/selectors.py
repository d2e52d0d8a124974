"""Which selectors each operand may use. A selector names a port, a passthrough or a FAU word."""

from __future__ import annotations

from typing import Final

from asbru.isa.bifrost.encoding.fields import EQUAL, GREATER, LESS, find_encoding
from asbru.isa.bifrost.encoding.table import ADD, FMA, Spec
from asbru.isa.bifrost.program import T
from asbru.isa.gpus import Gpu

# Selectors 0-2 are the ports; 3 (on the ADD unit), 6 and 7 are the passthroughs T, T0 and T1.
FREE_ZERO: Final = 3  # on the FMA unit
FAU_LOW: Final = 4
FAU_HIGH: Final = 5

_PORTS_ONLY: Final = 0b111

# The lane selections that work on `t`, for any operand or only operand 1.
_T_SELECTIONS: Final[list[tuple[str, int, str]]] = [
    ("F16_TO_F32 F16_TO_S32 F16_TO_U32 S16_TO_F32 S16_TO_S32 U16_TO_F32 U16_TO_U32", -1, "h0"),
    ("MKVEC.v2i16", -1, "h0"),
    ("FADD.f32 FCMP.f32 FREXPE.f32 FREXPM.f32 FROUND.f32 LOGB.f32 ILOGB.f32", -1, "none"),
    ("BRANCH.f32", -1, "none"),
    ("IADD.s32 IADD.u32 ISUB.s32 ISUB.u32", 1, "none"),
    ("IADD.v4s8 IADD.v4u8 ISUB.v4s8 ISUB.v4u8", 1, "b0123"),
    ("IADD.v2s16 IADD.v2u16 ISUB.v2s16 ISUB.v2u16", 1, "h01 h10 h00"),
    ("S8_TO_F32 S8_TO_S32 U8_TO_F32 U8_TO_U32", -1, "b0"),
    ("V2S8_TO_V2F16 V2S8_TO_V2S16 V2U8_TO_V2F16 V2U8_TO_V2U16", -1, "b02"),
]
_T_SELECTION_OF: Final = {
    name: (operand, options.split())
    for names, operand, options in _T_SELECTIONS
    for name in names.split()
}
_SELECTING_MODIFIERS: Final = ("lane", "lanes", "widen", "swz")

_allowed: Final[dict[object, list[int]]] = {}


def has_free_zero(spec: Spec, operand: int) -> bool:
    """Whether a zero in this operand costs nothing; otherwise it is read through the FAU."""
    return (
        spec.unit == FMA
        and spec.operand_masks[operand] >> FREE_ZERO & 1 != 0
        and spec.mnemonic != "ATOM_POST"
        and spec.mnemonic != "ATOM_PRE"
    )


def t_selection_works(spec: Spec, modifiers: dict[str, str], operand: int) -> bool:
    """Whether an operand, with its modifiers as stored, may select its lanes from `t`."""
    if spec.unit != ADD or spec.name not in _T_SELECTION_OF:
        return True
    only, options = _T_SELECTION_OF[spec.name]
    if only >= 0 and only != operand:
        return True
    for prefix in _SELECTING_MODIFIERS:
        modifier = spec.modifiers.get(f"{prefix}{operand}")
        if modifier is not None:
            return modifiers.get(modifier.name, modifier.default) in options
    return True


def allowed_selectors(spec: Spec, modifiers: dict[str, str], gpu: Gpu) -> list[int]:
    """For each operand, a mask of the selectors that are legal under every rule.

    Bit T of an ADD operand's mask says that it may read `t`. The list is shared: do not change it.
    """
    key: object = (spec.key, gpu.restricts_t_swizzles, *modifiers.items())
    masks = _allowed.get(key)
    if masks is None:
        masks = _allowed[key] = _find_allowed(spec, modifiers, gpu)
    return masks


def _find_allowed(spec: Spec, modifiers: dict[str, str], gpu: Gpu) -> list[int]:
    masks = [0xFF] * len(spec.operand_masks)
    for ordering in (LESS, EQUAL, GREATER):
        encoding = find_encoding(spec, modifiers, ordering)
        if isinstance(encoding, str):
            continue
        for index, place in enumerate(encoding.places):
            masks[index] &= spec.operand_masks[place]
            if spec.unit == FMA:
                works = has_free_zero(spec, place)
            else:
                works = not spec.table and (
                    not gpu.restricts_t_swizzles
                    or t_selection_works(spec, encoding.modifiers, place)
                )
            if not works:
                masks[index] &= ~(1 << T)
    if spec.name == "ATEST":
        masks[0] &= _PORTS_ONLY
    return masks
