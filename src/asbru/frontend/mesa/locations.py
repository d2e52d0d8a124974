"""Mesa's numbers for varyings and fragment outputs, and the slots that asbru gives them."""

from __future__ import annotations

from typing import Final

from asbru.source import slots

_GENERIC_VARYINGS: Final = 32
_POSITION: Final = 0
POINT_SIZE: Final = 12
# `gl_varying_slot` up to the last that these stages can use. VAR0 is 32.
_BUILT_IN: Final = (
    "POS COL0 COL1 FOGC TEX0 TEX1 TEX2 TEX3 TEX4 TEX5 TEX6 TEX7 PSIZ BFC0 BFC1 EDGE CLIP_VERTEX "
    "CLIP_DIST0 CLIP_DIST1 CULL_DIST0 CULL_DIST1 PRIMITIVE_ID LAYER VIEWPORT FACE PNTC"
)
_FIRST_GENERIC: Final = 32

VARYING_LOCATIONS: Final[dict[str, int]] = {
    **{f"VARYING_SLOT_{name}": number for number, name in enumerate(_BUILT_IN.split())},
    **{f"VARYING_SLOT_VAR{n}": _FIRST_GENERIC + n for n in range(_GENERIC_VARYINGS)},
}
FRAGMENT_SLOTS: Final[dict[str, int]] = {
    "FRAG_RESULT_DEPTH": slots.DEPTH,
    "FRAG_RESULT_STENCIL": slots.STENCIL,
    "FRAG_RESULT_SAMPLE_MASK": slots.SAMPLE_MASK,
    "FRAG_RESULT_COLOR": 0,
    # In some intrinsics Mesa prints only the number.
    **{str(4 + target): target for target in range(slots.RENDER_TARGETS)},
    **{f"FRAG_RESULT_DATA{target}": target for target in range(slots.RENDER_TARGETS)},
}


def varying_locations(fixed_mask: int = 0) -> list[int]:
    """Mesa's location for each of asbru's slots, in order.

    Valhall keeps varyings in a record: first the built-in ones of `fixed_mask`, which both stages
    are told, and then the generic ones. Bifrost matches them by location, so any order will do.
    """
    built_in = [n for n in range(_FIRST_GENERIC) if n not in (_POSITION, POINT_SIZE)]
    return [
        _POSITION,
        POINT_SIZE,
        *[n for n in built_in if fixed_mask >> n & 1],
        *range(_FIRST_GENERIC, _FIRST_GENERIC + _GENERIC_VARYINGS),
        *[n for n in built_in if not fixed_mask >> n & 1],
    ]


def record_end(fixed_mask: int) -> int:
    """The slot that follows the last generic varying."""
    return varying_locations(fixed_mask).index(_FIRST_GENERIC) + _GENERIC_VARYINGS
