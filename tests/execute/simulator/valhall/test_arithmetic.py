"""Values worked out from the specification, above all for the forms that Mesa does not emit."""

import math

import pytest
from simulator_support import bits_of
from valhall_support import evaluate

from asbru.compute import ExecutionError

INF, NAN = math.inf, math.nan


@pytest.mark.parametrize(
    ("line", "operands", "expected"),
    [
        ("FADD.f32 r0, r2.h1.neg, r3.abs", [(1.0, 2.0), -0.5], -1.5),
        ("FADD.v2f16.clamp_0_1 r0, r2.h10, 0x38000000.h11", [(0.25, 3.0)], (1.0, 0.75)),
        ("FADD_IMM.f32 r0, r2, #0x40200000", [1.0], 3.5),
        ("FADD_IMM.v2f16 r0, r2, #0x40003C00", [(1.0, 1.0)], (2.0, 3.0)),
        ("FMA.v2f16 r0, r2.h00, r3, r2.h11.neg", [(2.0, 1.0), (3.0, 4.0)], (5.0, 7.0)),
        ("FMA_RSCALE.f32 r0, r2, r3, r4, r5", [2.0, 3.0, 2.0, -2], 2.0),
        ("FMA_RSCALE_N.f32 r0, r2, r3, r4, 0x0", [0.0, INF, 2.0], 2.0),
        ("FMA_RSCALE_LEFT.f32 r0, r2, r3, 0x0.neg, 0x0", [INF, 0.0], INF),
        ("FMIN.f32 r0, r2, r3", [NAN, 2.0], 2.0),
        ("FMAX.f32.clamp_0_1 r0, r2, r3", [1.5, -2.0], 1.0),
        ("LDEXP.v2f16 r0, r2, r3", [(1.0, 1.0), 0xFFFF0002], (4.0, 0.5)),
        ("FREXPE.f32.log r0, r2", [6.0], 3),
        ("FLUSH.f32.ftz r0, r2.neg", [1], 0x80000000),
        ("FLUSH.v2f16.flush_inf.flush_nan r0, r2", [(-INF, NAN)], (-65504.0, 0.0)),
        ("FLUSH.f32.quiet_nan r0, r2", [0x7F800001], 0x7FC00001),
        ("FADD_LSCALE.f32 r0, 0x0, r2", [5], 5),
        ("FRCP.f16 r0, r2.h10", [(1.0, 4.0)], (0.25, 0.0)),
        ("FRCP.f16 r0.h1, r2.h00", [(4.0, 1.0)], 0x3400AAAA),
        ("IADD.v2u16 r0.h1, r2, 0x0", [0x12345678], 0x1234AAAA),
        ("IADD.v2u16 r0.h0, r2.h10, 0x0", [0x12345678], 0xAAAA1234),
        ("V2F32_TO_V2F16 r0, r2, r2.neg", [1.5], (1.5, -1.5)),
        ("V2F32_TO_V2F16.rtz r0, r2, r3", [1e9, 1.0009], (65504.0, 1.0)),
        ("FCMP_AND.f32.lt.f1 r0, r2, r3, r4", [1.0, 2.0, 7], 1.0),
        ("FCMP_AND.f32.lt.m1 r0, r2, r3, r4", [1.0, 2.0, 0], 0),
        ("FCMP_AND.f32.gt.m1 r0, r2, r3, r9", [1.0, 2.0], 0),  # r9 is undefined
        ("FCMP_OR.f32.gt.i1 r0, r2, r3, r4", [1.0, 2.0, 1 << 20], 1),
        ("FCMP_OR.v2f16.gt.m1 r0, r2.h10, r3, r4", [(0.0, 0.0), (1.0, 1.0), 2 << 16], 0xFFFF0000),
        ("ICMP_AND.v4s8.lt.i1 r0, r2, 0x0, r3", [0xFF01FFFF, 0x01010004], 0x01000001),
        ("ICMP_OR.s32.lt.m1 r0, r2.b1, r3.h1, 0x0", [0x8000, 0xFFF00000], -1),
        ("ICMP_MULTI.u32.gt.u1 r0, r2, r3, 0x0", [1, -1], -1),
        ("ICMP_MULTI.s32.gt.m1 r0, r2, r2, r3", [5, 1], -1),
        ("ICMP_MULTI.s32.ge.i1 r0, r2, r3, r4", [-1, 0, 1], 0),
        ("CSEL.f32.ne r0, r2, r2, r3, r4", [NAN, 7, 8], 7),
        ("CSEL.v2s16.lt r0, r2, 0x0, r3, r4", [0x0001FFFF, 0x11112222, 0x33334444], 0x33332222),
        ("CSEL.v2f16.ge r0, r2, 0x0, r3, r4", [(-1.0, 1.0), 0x11112222, 0x33334444], 0x11114444),
        ("MUX.v2i16 r0, r2.h10, r3, r4", [0x11112222, 0x33334444, 0x10000], 0x33331111),
        ("MUX.i32.bit r0, r2, r3, r4", [0x1234, 0xABCD, 0xFF00], 0x12CD),
        ("IADD.s32 r0, r2, 0xFAFCFDFE.b0", [10], 8),
        ("IADD.u32 r0, r2, 0xFAFCFDFE.b0", [10], 264),
        ("IADD.v2s16.saturate r0, r2, r3.b02", [0x80007FFF, 0x00FF0001], 0x80007FFF),
        ("ISUB.v4u8.saturate r0, r2, r3.b0000", [0x01020304, 3], 1),
        ("IADD_IMM.v2i16 r0, r2, #0x10001", [0x0001FFFF], 0x00020000),
        ("IADD_IMM.v4i8 r0, r2, #0x1010101", [0xFF00FF00], 0x00010001),
        ("HADD.u32.rhadd r0, r2, r3", [-1, -2], -1),
        ("HADD.s32 r0, r2, r3", [-1, -2], -2),
        ("IMUL.s32 r0, r2.h1, r3.b0", [0xFFFE0000, 0xFD], 6),
        ("IMUL.i32.saturate r0, r2, r2", [-1], -1),
        ("IMUL.v2s16.saturate r0, r2, r3", [0x01000100, 0xFF000100], 0x80007FFF),
        ("IDP.v4s8 r0, r2, r3, r4", [0xFF020304, 0x05010101, 100], 104),
        ("IDP.v4u8.saturate r0, r2, r2, r3", [0xFF, -5], -1),
        ("CLZ.v2u16 r0, r2.h10", [1], 0x000F0010),
        ("LSHIFT_OR.i32 r0, r2.b1, r3.b22, r4", [0x8100, 0x240000, 1], 0x811),
        ("LSHIFT_AND.i32.not_result r0, r2, 0x0.b00, r3.not", [0xF0, 0x30], ~0xC0),
        ("RSHIFT_XOR.i32.signed r0, r2, 0x7060504.b00, r3", [-32, 1], -1),
        ("RSHIFT_OR.v2i16.signed r0, r2, r3.b02, 0x0", [0x80008000, 0x00040001], 0xF800C000),
        ("LSHIFT_OR.v4i8 r0, r2, r3.b0123, 0x0", [0x01010101, 0x09020100], 0x02040201),
        ("RSHIFT_OR.v4i8 r0, r2, r3.b11, 0x0", [0x80402010, 0x0400], 0x08040201),
        ("MKVEC.v2i16 r0, r2.h10, r3.h00", [0x11112222, 0x33334444], 0x44441111),
        ("MKVEC.v2i8 r0, r2.b3, r2.b1, r3", [0x11223344, 0x55556677], 0x66773311),
        ("V2S8_TO_V2F16 r0, r2.b31", [0xFF000200], (-1.0, 2.0)),
        ("S32_TO_F32 r0, r2.b2", [0x00FE0000], -2.0),
        ("V2U16_TO_V2F16 r0, r2.b13", [0xFF000200], (2.0, 255.0)),
        ("F16_TO_S32.rtn r0, r2.neg.h10", [(0.0, 1.5)], -2),
        ("CUBEFACE2_V9 r0, r2, r2, r2", [-0.0], 4 << 29),
        ("CUBEFACE2_V9 r0, r2, r3.neg, r2", [1.0, 2.0], 3 << 29),
    ],
)
def test_a_result(line, operands, expected):
    assert hex(evaluate(line, *operands)[0]) == hex(bits_of(expected).item())


@pytest.mark.parametrize(
    ("line", "operands", "expected"),
    [
        ("IADD.u64 r0, r2, r4", [-1, 1, 1, 2], 4 << 32),
        ("ISUB.s64 r0, r2, r4.w1", [0, 0, 9, -1], 1),
        ("IADD.u64 r0, r2, 0xFFFFFFFF", [1, 0], 1 << 32),
        ("SHADDX.s64 r0, r2, r4.w0, shift:0x3", [0, 1, -1], (1 << 32) - 8),
        ("SHADDX.u64 r0, r2, r4.h1, shift:0x1", [1, 0, 0xFFFF0000], 0x1FFFF),
        ("IMULD.u64 r0, r2.w0, r4.w0", [-1, 0, -1], 0xFFFFFFFE00000001),
        ("LSHIFT_OR.i64 r0, r2, r5.b00, 0x0", [3, 0, 0, 31], 3 << 31),
        ("RSHIFT_AND.i64.signed r0, r2, r5.b00, 0x0.not", [0, 1 << 31, 0, 63], (1 << 64) - 1),
    ],
)
def test_a_64_bit_result(line, operands, expected):
    low, high = evaluate(line, *operands)
    assert hex(high << 32 | low) == hex(expected)


def test_denormals_are_flushed_if_the_metadata_asks():
    assert evaluate("FADD.f32 r0, r2, r2", 1)[0] == 2
    assert evaluate(".set ftz_fp32 true; FADD.f32 r0, r2, r2", 1)[0] == 0


@pytest.mark.parametrize(
    "line",
    [
        "FPCLASS.f32 r0, r2",
        "CLPER.i32.shift r0, r2, 0x0",
        "RSHIFT_OR.i32.signed r0, r2.h0, 0x0, 0x0",
        "IMULD.u64 r0, r2, r2",
        "BRANCHZ r2.lowbits, offset:0",
    ],
)
def test_what_nobody_has_described_is_refused(line):
    with pytest.raises(ExecutionError, match="nobody has described"):
        evaluate(line, 1, 2)
