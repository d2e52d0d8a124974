"""What single arithmetic instructions compute."""

from math import inf, nan, pi, sin

import numpy as np
import pytest
from simulator_support import apply, bits_of, evaluate

from asbru.execute.simulator.values import Taint, Word, undefined

TINY = 2.0**-140

# The instruction with its modifiers, the operands, the result.
CASES = [
    ("*FADD.f32 abs0=abs neg0=neg widen1=h1", (-3.0, (9.0, 0.5)), -2.5),
    ("+FADD.f32 round=rtn", (1.0, -1.0), -0.0),
    ("*FADD.f32 clamp=clamp_0_1", (-0.0, -0.0), 0.0),
    ("*FADD.f32 clamp=clamp_m1_1", (nan, 0.0), -1.0),
    ("*FADD.f32 clamp=clamp_0_inf", (inf, 1.0), inf),
    ("*FMA.f32", (0.0, -1.0, -0.0), -0.0),
    ("*FMA.v2f16 swz0=h10 swz1=h00 neg2=neg", ((1, 2), (3, 9), (1, 1)), (5, 2)),
    ("*FMA.v2f16", ((300, -300), (300, 300), (0, 0)), (inf, -inf)),
    ("*FMA_RSCALE.f32 special=n", (0.0, inf, 1.0, 2), 4.0),
    ("*FMA_RSCALE.f32 special=left", (3.0, 0.0, 1.0, 0), 4.0),
    ("*FMA_RSCALE.f32 special=scale16", (1.0, 1.0, 0.0, 0x1234FFFF), 0.5),
    ("*FMA_RSCALE.v2f16", ((1, 1), (2, 2), (1, 1), 0xFFFF0001), (6, 1.5)),
    ("+FADD_RSCALE.f32", (1.0, 2.0, -1), 1.5),
    ("+LDEXP.f32", (1.0, -140), TINY),
    ("+LDEXP.f32", (TINY, 0x7FFFFFFF), inf),
    ("+FMIN.f32", (0.0, -0.0), -0.0),
    ("+FMAX.f32", (-0.0, 0.0), 0.0),
    ("+FMAX.f32", (0x7F800001, 2.0), 2.0),
    ("+FMAX.f32 sem=nan_propagate", (1.0, nan), nan),
    ("+FMAX.f32 sem=c", (nan, 1.0), 1.0),
    ("+FMIN.f32 sem=inverse_c", (1.0, nan), 1.0),
    ("+FMIN.v2f16", ((1, nan), (2, 3)), (1, 3)),
    ("*FROUND.f32", (2.5,), 2.0),
    ("*FROUND.f32 round=rtna", (-2.5,), -3.0),
    ("*FROUND.f32 round=rtp", (-0.5,), -0.0),
    ("*FREXPM.f32", (-12.0,), -0.75),
    ("*FREXPM.f32 sqrt=sqrt", (4.0,), 0.25),
    ("*FREXPE.f32 sqrt=sqrt neg0=neg", (4.0,), -2),
    ("*FREXPE.f32 log=log", (0.0,), 0),
    ("*FREXPE.f32", (TINY,), -139),
    ("*FREXPE.v2f16", ((8, 0.125),), 0xFFFE0004),
    ("*QUIET.f32", (0x7F800001,), 0x7FC00001),
    ("*QUIET.v2f16", (0x7C007C01,), 0x7C007E01),
    ("+LOGB.f32", (10.0,), 3.0),
    ("+ILOGB.f32", (0.3,), -2),
    ("+FRCP.f32", (-TINY,), -inf),
    ("+FRCP.f16 lane0=h1", ((1, 4),), (0.25, 0)),
    ("+FRSQ.f32", (-1.0,), nan),
    ("+FRSQ.f32", (16.0,), 0.25),
    ("+FRCP_APPROX.f32", (-8.0,), -2.0),
    ("+FRSQ_APPROX.f32", (4.0,), 2.0),
    ("+FEXP.f32", (3 << 24, 0.0), 8.0),
    ("+FEXP.f32", (0x7FFFFFFF, 0.0), inf),
    ("+FEXP.f32", (0x80000000, 0.0), 0.0),
    ("+FEXP.f32", (0, nan), nan),
    ("+FEXP_TABLE.u4", (0x18,), 2**0.5),
    ("+FLOGD.f32", (4.0,), 1 / np.log(2)),
    ("+FLOGD.f32", (0.0,), inf),
    ("+FLOGD.f32", (inf,), inf),
    ("+FLOGD.f32", (-2.0,), nan),
    ("*FADD_LSCALE.f32", (-1.0, 5.0), 0.25),
    ("+FLOG_TABLE.f32 mode=red", (1.25,), 0.8125),
    ("+FLOG_TABLE.f32 mode=base2", (1.25,), -np.log2(0.8125)),
    ("+FLOG_TABLE.f32 mode=base2", (0.0,), -inf),
    ("+FSIN_TABLE.u6", (64 + 3,), sin(3 * pi / 32)),
    ("+FCOS_TABLE.u6", (32,), -1.0),
    ("*FCMP.f32 cmpf=ne result_type=f1", (nan, nan), 1.0),
    ("*FCMP.f32 cmpf=gtlt result_type=m1", (nan, 1.0), 0),
    ("*FCMP.f32 cmpf=total result_type=i1", (0.0, -0.0), 0),
    ("*FCMP.v2f16 cmpf=lt result_type=m1", ((1, 3), (2, 2)), 0x0000FFFF),
    ("+ICMP.v4s8 cmpf=gt result_type=i1", (0x7F80FF01, 0), 0x01000001),
    ("+ICMP.u32 cmpf=gt result_type=m1", (-1, 1), -1),
    ("*CSEL.v2s16 cmpf=gt", (0xFFFF0001, 0, 0x7C017C01, 0x12345678), 0x12347C01),
    ("*CSEL.f32 cmpf=eq", (0.0, -0.0, 1, 2), 1),
    ("+MUX.i32 mux=int_zero", (1, 2, 0), 1),
    ("+MUX.i32 mux=fp_zero", (1, 2, -0.0), 1),
    ("+MUX.i32 mux=bit", (0xAAAA, 0x5555, 0xFF00), 0xAA55),
    ("+MUX.v2i16 mux=neg swap0=h10", (0x11112222, 0x33334444, 0x00008000), 0x33331111),
    ("+MUX.v4i8 mux=int_zero", (0x11111111, 0x22222222, 0x00010001), 0x11221122),
    ("+IADD.s32 lanes1=b1", (1, 0xFE00), -1),
    ("+IADD.u32 lanes1=h1", (1, 0xFFFF0000), 0x10000),
    ("+IADD.s32 saturate=sat", (0x7FFFFFFF, 1), 0x7FFFFFFF),
    ("+ISUB.v4u8 saturate=sat", (0x01020304, 0x02020202), 0x00000102),
    ("+IADD.v2s16 lanes1=b23", (0x00010001, 0x02FF0000), 0x00030000),
    ("*IADDC.i32", (-1, 5, 1), 5),
    ("*ISUBB.i32", (0, 5, 1), -6),
    ("+HADD.u32 round=rtp", (-1, -2), -1),
    ("+HADD.s32 round=rtn", (-3, 0), -2),
    ("+IABS.v2s16", (0x8000FFFF,), 0x80000001),
    ("*IMUL.i32 widen1=h0 extend=sext", (3, 0xFFFF), -3),
    ("*IMUL.v4i8 replicate1=b1111", (0x80030201, 0x0200), 0x00060402),
    ("*IDP.v4i8 sign0=sext sign1=zext", (0x01FF0202, 0x01FF0303), -242),
    ("*CLZ.u32", (0,), 32),
    ("*CLZ.v2u16 mask=mask", (0x00000001,), 0xFFFF000F),
    ("*POPCOUNT.i32", (0xF0F1,), 9),
    ("*BITREV.i32", (0x00000103,), 0xC0800000),
    ("*LSHIFT_OR.i32 lane2=b1", (1, 1, 33 << 8), 3),
    ("*LSHIFT_AND.i32 not1=not not_result=not", (0xFF, 0x0F, 0), ~0xF0),
    ("*RSHIFT_XOR.v2i16", (0x80008000, 1, 0x000F0011), 0x00014001),
    ("*ARSHIFT.v4i8 lanes2=b0000", (0x807F4000, 0, 4), 0xF8070400),
    ("*MKVEC.v2i16 lane0=h1", (0x11112222, 0x33334444), 0x44441111),
    ("*MKVEC.v4i8 lane3=b2", (1, 2, 3, 0x040000), 0x04030201),
    ("+SWZ.v4i8 swz0=b1032", (0x44332211,), 0x33441122),
    ("+SWZ.v2i16 swz0=h10", (0x7C010001,), 0x00017C01),
    ("*S8_TO_S32 lane0=b3", (0x80000000,), -128),
    ("+V2U8_TO_V2F16 swz0=b31", (0xFF000200,), (255, 2)),
    ("+V2S16_TO_V2F16 round=rtp", (0xF7FF0801,), (2050, -2048)),
    ("+F32_TO_S32", (2.5,), 2),
    ("+F32_TO_S32 round=rtz", (1e20,), 0x7FFFFFFF),
    ("+F32_TO_U32 round=rtz", (-1.5,), 0),
    ("+F32_TO_U32", (nan,), 0),
    ("+V2F16_TO_V2S16 round=rtn", ((-0.5, 60000),), 0x7FFFFFFF),
    ("*V2F32_TO_V2F16 round=rtz", (1e9, -1e9), (65504, -65504)),
    ("*CUBEFACE1", (1.0, -3.0, 2.0), 3.0),
    ("*CUBEFACE1", (0.0, 0.0, TINY), 2.0),
    ("+CUBE_SSEL", (1.0, 2.0, 5 << 29), -2.0),
    ("+CUBE_TSEL", (1.0, 2.0, 2 << 29), 2.0),
    ("*ATOM_POST.i32 atom_opc=asmin", (-1, 1), -1),
]


def parse(instruction):
    key, *modifiers = instruction.split()
    return key, dict(modifier.split("=") for modifier in modifiers)


@pytest.mark.parametrize(("instruction", "operands", "expected"), CASES, ids=[c[0] for c in CASES])
def test_result(instruction, operands, expected):
    key, modifiers = parse(instruction)
    # Each operand in turn is one for every thread, while the others are shared by all.
    for varying in range(-1, len(operands)):
        words = [bits_of(each).repeat(1 + 2 * (at == varying)) for at, each in enumerate(operands)]
        result = evaluate(key, *words, **modifiers)
        if expected is nan:
            assert np.isnan(result.view(np.float32)).all()
        else:
            assert set(map(hex, result.tolist())) == {hex(bits_of(expected).item())}


def test_flush_to_zero_affects_operands_and_results():
    assert evaluate("*FMA.f32", TINY, 2.0**100, 0.0, flush=True) == 0
    assert evaluate("*V2F32_TO_V2F16", 1e-6, -1e-6, flush=True) == 0x80000000


UNKNOWN = undefined(7)
HIGH_UNKNOWN = Word(bits_of(1), None, Taint(None, UNKNOWN.causes()))


@pytest.mark.parametrize(
    ("instruction", "operands", "undefined_halves"),
    [
        ("*FMA.f32", (0.0, UNKNOWN, 1.0), [0, 1]),
        ("*FADD.f32 widen0=h0", (HIGH_UNKNOWN, 1.0), []),
        ("*FADD.f32", (HIGH_UNKNOWN, 1.0), [0, 1]),
        ("*FADD.v2f16 swz0=h10", (HIGH_UNKNOWN, 0), [0]),
        ("*MKVEC.v2i16", (HIGH_UNKNOWN, HIGH_UNKNOWN), []),
        ("*V2F32_TO_V2F16", (1.0, UNKNOWN), [1]),
        ("*LSHIFT_AND.i32", (HIGH_UNKNOWN, 0xFFFF, 0), []),
        ("*LSHIFT_AND.i32", (HIGH_UNKNOWN, 0x1FFFF, 0), [1]),
        ("*LSHIFT_OR.i32", (HIGH_UNKNOWN, 0, 16), []),
        ("*RSHIFT_OR.i32", (HIGH_UNKNOWN, 0, 16), [0]),
        ("+MUX.i32 mux=int_zero", (1, UNKNOWN, 0), []),
        ("+MUX.i32 mux=int_zero", (1, UNKNOWN, 1), [0, 1]),
        ("+MUX.i32 mux=int_zero", (1, 2, UNKNOWN), [0, 1]),
        ("+MUX.i32 mux=bit", (1, UNKNOWN, 0xFFFF), [1]),
        ("*CSEL.v2i16 cmpf=eq", (0x10000, 0, 1, UNKNOWN), [1]),
    ],
)
def test_undefined_values_spread_only_where_they_matter(instruction, operands, undefined_halves):
    key, modifiers = parse(instruction)
    result = apply(key, *operands, **modifiers)
    assert [half for half in (0, 1) if result.half_causes(half) is not None] == undefined_halves
