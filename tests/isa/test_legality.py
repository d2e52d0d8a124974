"""Each rule is shown to fire on code that breaks it, and the smallest repair to silence it."""

import re

import pytest

from asbru.isa.architecture import architecture_of
from asbru.isa.assemble import assemble, assemble_and_check
from asbru.isa.gpus import G52
from asbru.source.diagnostics import SourceError

LOAD = "+LOAD.i32 t1, r60, r61, @r0"
STORE = "+STORE.i32 t1, r60, r61, @r60"
VARYING = "+LD_VAR_IMM.store.f32.center t1, _, index:0, @r{}"
SAMPLE = "+TEXS_2D.f32{} t1, r59, r59, texture_index:0, sampler_index:0, @r0"
ATEST = "+ATEST r60:t1, r60, r59, @r60"
BLEND = "+BLEND r48:t1, r60, blend_descriptor_0.x, blend_descriptor_0.y, @r0"
FRAGMENT = '.shader fragment | .set fs {"wait_6": true, "wait_7": true} | '
COMPUTE = ".shader compute | "

# `<broken~repaired>` gives both versions; `|` is a new line.
BREAKABLE = [
    (2, f"eos load {{ | {LOAD} | <+LOAD.i32 t1, r60, r61, @r1~> | }}"),
    (2, f"eos <store~load> {{ | {LOAD} | }}"),
    (3, f"eos load {{ | <+DISCARD.f32.eq t1, r0, r1~> | {LOAD} | }}"),
    (4, "ds(7) eos barrier { | +BARRIER t1 | <+MOV.i32 r0:t1, r1~> | }"),
    (6, "eos { | *<FMA.f32~CUBEFACE1> t0, r0, r1, r2 | +CUBEFACE2 r0:t1, t | }"),
    (6, "eos <~atomic> { | *ATOM_C1.i32.ainc t0, r0, r1 | <~+ATOM_CX t1, r0, r1, _, @r2> | }"),
    (14, "eos { | +MOV.i32 r0:t1, r1 | +MOV.i32 r2:t1, <r0~t1> | }"),
    (16, "eos atest { | +ATEST <~r60:>t1, r60, r0, @r60 | }"),
    (17, "eos { | <~+MOV.i32 t1, r0> | +MOV.i32 r0:t1, t1 | }"),
    (17, "eos { | <~*MOV.i32 t0, r0> | +MOV.i32 r0:t1, t | }"),
    (19, COMPUTE + ".set push [[0, 0]] | MOV.i32 r0, u<1~0>.w0"),
    (21, "eos { | *ATOM_POST.i32.aadd r0:t0, r1, #0 <[word 0x6ee498]~> | }"),
    (25, "eos atest { | +ATEST r60:t1, r60, r0, @r60 <[fau 0]~> | }"),
    (
        26,
        FRAGMENT
        + f"{ATEST} | +BLEND r48, r60, <r59, r59~blend_descriptor_1.x, blend_descriptor_1.y>, @r0",
    ),
    (32, "eos atest { | +ATEST r60:t1, <r1~r60>, r0, @r60 | }"),
    (33, "<~.core g71> | eos { | *MOV.i32 t0, r0 | +F16_TO_F32 r0:t1, t.h1 | }"),
    (34, "eos store { | *MOV.i32 r2:t0, r0 | <~+NOP t1> | +STORE.i32 t1, r0, r1, @r2 | }"),
    (35, f"eos load {{ | {LOAD} | +MOV.i32 r2:t1, <r0~r1> | }}"),
    (36, f"ds(2) nbb load dwb(<1~2>) {{ | {LOAD} | }} | MOV.i32 r1, r0"),
    (
        36,
        f"top: | nbb r_uncond load <~dwb(0)> {{ | {LOAD} | +BRANCHZ.i32.eq t1, r5, top | }} | NOP",
    ),
    (37, f"<~osrb> nbb store {{ | {STORE} | }} | MOV.i32 r60, 0"),
    (39, f"ds(<6~5>) eos load {{ | {LOAD} | }}"),
    (40, f"ds(<1~0>) eos atest {{ | {ATEST} | }}"),
    (41, f"nbb store next_barrier <~dwb(0)> {{ | {STORE} | }} | BARRIER"),
    (41, "ds(7) nbb barrier <~dwb(7)> { | +BARRIER t1 | } | MOV.i32 r0, 0"),
    (42, f".shader fragment | nbb td next_atest <~dwb(6)> {{ | +NOP t1 | }} | {ATEST}"),
    (43, f"<.core g72~> | {FRAGMENT} eos atest td {{ | {ATEST} | }}"),
    (44, f"nbb store next_load <~dwb(0)> {{ | {STORE} | }} | {LOAD}"),
    (45, f"nbb vary next_vary <~dwb(0)> {{ | {VARYING.format(0)} | }} | {VARYING.format(1)}"),
    (48, FRAGMENT + f"<~{ATEST}> | {BLEND}"),
    (48, FRAGMENT + f"<{ATEST}~> | {STORE} | <~{ATEST}>"),
    (49, COMPUTE + ".set work_reg_count 32 | MOV.i32 r<16~15>, 0"),
    (50, COMPUTE + ".set work_reg_count 32 | LOAD.i64 0, 0, @r<15~14>"),
    (50, "eos load { | +LOAD.i64 t1, r0, r1, @r<63~62> | }"),
    (53, FRAGMENT + f"MOV.i32 r15, 0 | {ATEST} | {BLEND} | MOV.i32 r0, <r15~r59>"),
    (54, COMPUTE + "MOV.i32 r0, <r1~r60>"),
    (55, "BRANCHZ.i32.eq r0, <48~end>"),
    (56, "nbb <~r_uncond> { | +BRANCHZ.i32.eq t1, r0, out | } | out: NOP"),
    (
        56,  # A jump to a join must reconverge, unless it is a loop's break.
        "BRANCHZ.i32.eq r0, out | top: BRANCHZ.i32.eq r1, on | nbb { | +JUMP t1, out | } | "
        "on: JUMP <end~top> | out: NOP",
    ),
    (57, "<nbb~eos> { | +NOP t1 | }"),
    (58, "<bb~nbb> { | +NOP t1 | } | NOP"),
    (59, "eos <ncph~> { | +NOP t1 | }"),
    (60, "eos <next_tex~> { | +NOP t1 | }"),
    (61, FRAGMENT + f"nbb <td~> next_tex {{ | +NOP t1 | }} | {SAMPLE.format('.computed_lod')}"),
    (61, FRAGMENT + f"eos atest <~td> {{ | {ATEST} | }}"),
    (62, FRAGMENT + SAMPLE.format("<.skip~>") + " | FADD.f32 r4, r0, r1 | CLPER_OLD.i32 r5, r4, 1"),
    (63, "MOV.i32 r0, 0 | <.unpadded~>"),
    (64, ".core <g71~g72> | eos { | +FRCP.f32 r0:t1, r1 | }"),
    (65, ".core <g31~g52> | eos { | +CLPER.i32.subgroup4.zero r0:t1, r1, r2 | }"),
    (67, ".core <g72~g31> | .shader compute | .set work_reg_count 32 | MOV.i32 r0, 0"),
    (68, ".core <g51~g76> | eos { | *IDP.v4i8 r0:t0, r1.sext, r2.sext | }"),
    (69, ".core <g72~g52> | eos { | *IMULD.even r0:t0, r1, r2 | }"),
]

UNENCODABLE = [
    (1, "{ | +FMA.f32 t1, r0, r1, r2 | }"),
    (1, "{ | " + "*NOP t0 | " * 9 + "}"),
    (1, "{ | *V2F32_TO_V2F16 t0, r0.abs, r1 | }"),
    (8, "{ | *FMA.f32 t0, r0, r1, r2 | +MOV.i32 t1, r3 | }"),
    (9, "{ | *MOV.i32 r8:t0, 0 | +MOV.i32 r9:t1, 0 | *FMA.f32 t0, r0, r1, r2 | }"),
    (10, "{ | *MOV.i32 r0:t0, 0 | +MOV.i32 r1:t1, 0 | }"),
    (11, "{ | +IADD.s32 t1, r0, r1 [ports r1 r0 -] | }"),
    (12, "{ | *MOV.i32 r0:t0, 0 | +MOV.i32 r0:t1, 0 | *NOP t0 | }"),
    (13, "{ | +MOV.i32 t1, r0 [ports - - -] | }"),
    (19, "IADD.s32 r0, u0.w0, u1.w0"),
    (19, "IADD.s32 r0, u0.w0, 5"),
    (19, "FMA.f32 r0, 1.0, 2.0, 3.0"),
    (22, "{ | " + "".join(f"+IADD.s32 t1, {n}000, {n}500 | " for n in range(1, 9)) + "}"),
    (23, "top: BRANCHZ.i32.eq u0.w0, top"),
    (25, "ATEST r60, r60, 1.0, @r60"),
    (28, "{ | *MOV.i32 t0, r0 | +JUMP t1, t | }"),
    (28, "{ | *MOV.i32 t0, r0 | +FRCP.f32 t1, t | }"),
    (28, "CLPER_OLD.i32 r0, 7, 1"),
]


def rules_broken(text):
    warnings = assemble_and_check(text.replace("|", "\n")).warnings
    return {int(re.match(r"rule (\d+)", warning.message)[1]) for warning in warnings}


@pytest.mark.parametrize(("rule", "text"), BREAKABLE)
def test_a_broken_rule_is_found(rule, text):
    assert rules_broken(re.sub(r"<(.*?)~(.*?)>", r"\1", text)) == {rule}
    assert rules_broken(re.sub(r"<(.*?)~(.*?)>", r"\2", text)) == set()


@pytest.mark.parametrize(("rule", "text"), UNENCODABLE)
def test_what_no_bits_can_say_is_refused(rule, text):
    with pytest.raises(SourceError, match=rf"^<text>:\d+:\d+: rule {rule}: "):
        assemble(text.replace("|", "\n"))


def test_a_violation_names_its_part_clause_and_tuple():
    text = ".shader vertex\nNOP\n.varying\neos {\n+MOV.i32 r0:t1, 1\n+MOV.i32 r1:t1, r0\n}"
    (error,) = architecture_of(G52).check_shader(assemble(text).shaders[0])
    assert str(error).startswith("clause 0, tuple 1: rule 14: r0 was written")
    assert str(error).endswith("(in the varying program) [write-latency]")
