"""The opcodes, variables and conditions that rule files import."""

from __future__ import annotations

from typing import Final

from asbru.passes.rules.pattern import Expression, Operation, Term, variables

a, b, c, d = variables("a b c d")
j, k, m = variables("j k m", constant=True)
p, q, r = variables("p q r", bits=1)

fadd: Final = Operation("fadd")
fsub: Final = Operation("fsub")
fmul: Final = Operation("fmul")
ffma: Final = Operation("ffma")
fneg: Final = Operation("fneg")
fabs: Final = Operation("fabs")
fsat: Final = Operation("fsat")
fsign: Final = Operation("fsign")
fmin: Final = Operation("fmin")
fmax: Final = Operation("fmax")
flrp: Final = Operation("flrp")
ffloor: Final = Operation("ffloor")
fceil: Final = Operation("fceil")
ftrunc: Final = Operation("ftrunc")
fround_even: Final = Operation("fround_even")
ffract: Final = Operation("ffract")
frcp: Final = Operation("frcp")
frsq: Final = Operation("frsq")
fsqrt: Final = Operation("fsqrt")
fexp2: Final = Operation("fexp2")
flog2: Final = Operation("flog2")
fpow: Final = Operation("fpow")
fsin: Final = Operation("fsin")
fcos: Final = Operation("fcos")
fddx: Final = Operation("fddx")
fddy: Final = Operation("fddy")
flt: Final = Operation("flt")
fge: Final = Operation("fge")
feq: Final = Operation("feq")
fneu: Final = Operation("fneu")

iadd: Final = Operation("iadd")
isub: Final = Operation("isub")
ineg: Final = Operation("ineg")
imul: Final = Operation("imul")
iabs: Final = Operation("iabs")
imin: Final = Operation("imin")
imax: Final = Operation("imax")
umin: Final = Operation("umin")
umax: Final = Operation("umax")
idiv: Final = Operation("idiv")
udiv: Final = Operation("udiv")
imod: Final = Operation("imod")
irem: Final = Operation("irem")
umod: Final = Operation("umod")
iand: Final = Operation("iand")
ior: Final = Operation("ior")
ixor: Final = Operation("ixor")
inot: Final = Operation("inot")
ishl: Final = Operation("ishl")
ishr: Final = Operation("ishr")
ushr: Final = Operation("ushr")
ieq: Final = Operation("ieq")
ine: Final = Operation("ine")
ilt: Final = Operation("ilt")
ige: Final = Operation("ige")
ult: Final = Operation("ult")
uge: Final = Operation("uge")
bit_count: Final = Operation("bit_count")
find_lsb: Final = Operation("find_lsb")
extract_u8: Final = Operation("extract_u8")
extract_u16: Final = Operation("extract_u16")
extract_i8: Final = Operation("extract_i8")
extract_i16: Final = Operation("extract_i16")

bcsel: Final = Operation("bcsel")
b2f32: Final = Operation("b2f32")
b2i32: Final = Operation("b2i32")
f2i32: Final = Operation("f2i32")
f2u32: Final = Operation("f2u32")
i2f32: Final = Operation("i2f32")
u2f32: Final = Operation("u2f32")
f2f16: Final = Operation("f2f16")
f2f32: Final = Operation("f2f32")
u2u8: Final = Operation("u2u8")
u2u16: Final = Operation("u2u16")
u2u32: Final = Operation("u2u32")
pack_32_2x16_split: Final = Operation("pack_32_2x16_split")
unpack_32_2x16_split_x: Final = Operation("unpack_32_2x16_split_x")
unpack_32_2x16_split_y: Final = Operation("unpack_32_2x16_split_y")


def whole(value: Term) -> Expression:
    """The condition that a float has no fraction."""
    return feq(ffloor(value), value)


def within(value: Term, low: float, high: float) -> Expression:
    return iand(fge(value, low), fge(high, value))


def power_of_two(constant: Term) -> Expression:
    return ieq(bit_count(constant), 1)
