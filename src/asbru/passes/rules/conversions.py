"""Rules for rounding, and for conversions between types."""

from typing import Final

from asbru.passes.rules.pattern import INFINITY, NAN, SIGNED_ZERO, once, rule
from asbru.passes.rules.vocabulary import (
    a,
    b,
    f2f16,
    f2f32,
    f2i32,
    f2u32,
    fceil,
    ffloor,
    ffract,
    fge,
    fround_even,
    ftrunc,
    i2f32,
    iand,
    ige,
    pack_32_2x16_split,
    u2f32,
    u2u8,
    u2u16,
    u2u32,
    uge,
    unpack_32_2x16_split_x,
    unpack_32_2x16_split_y,
    whole,
    within,
)

_LARGEST_EXACT: Final = 1 << 24

RULES: Final = [
    *[rule(rounding(a), a, when=whole(a)) for rounding in (ffloor, fceil, ftrunc, fround_even)],
    rule(ffract(a), 0.0, when=whole(a), relaxes=SIGNED_ZERO | NAN | INFINITY),
    rule(f2i32(ftrunc(a)), f2i32(a)),
    rule(f2u32(ftrunc(a)), f2u32(a)),
    rule(f2i32(ffloor(a)), f2i32(a), when=fge(a, 0.0), relaxes=NAN),
    rule(f2u32(ffloor(a)), f2u32(a), when=fge(a, 0.0), relaxes=NAN),
    rule(f2i32(i2f32(a)), a, when=iand(ige(a, -_LARGEST_EXACT), ige(_LARGEST_EXACT, a))),
    rule(
        i2f32(once(f2i32(a))),
        ftrunc(a),
        when=within(a, -float(_LARGEST_EXACT), float(_LARGEST_EXACT)),
        relaxes=SIGNED_ZERO | NAN,
    ),
    rule(f2u32(u2f32(a)), a, when=uge(_LARGEST_EXACT, a)),
    rule(f2f16(f2f32(a)), a, widths=(16,)),
    rule(u2u16(u2u32(a)), a, widths=(16,)),
    rule(u2u8(u2u32(a)), a, widths=(8,)),
    rule(unpack_32_2x16_split_x(pack_32_2x16_split(a, b)), a),
    rule(unpack_32_2x16_split_y(pack_32_2x16_split(a, b)), b),
    rule(pack_32_2x16_split(unpack_32_2x16_split_x(a), unpack_32_2x16_split_y(a)), a),
]
