"""Each rule, broken once. `[a/b]` is the legal text and the illegal; `!` is the line to blame."""

import re

import pytest

from asbru.isa.assemble import assemble_and_check
from asbru.isa.gpus import find_gpu

CALL = "IADD_IMM.i32 r48, 0x0, #0x0; BRANCHZI.eq.absolute 0x0, blend_descriptor_0.w1"
ATEST = "ATEST.wait @r60, r60, r0, atest_datum.w0"
BLEND = "BLEND.slot0.v4.f32.end @r0:r1:r2:r3, blend_descriptor_0.w0, r60, target:0x0"
EPILOGUE = f"NOP.wait0126; {ATEST}; {BLEND}; {CALL}"
LOAD = "LOAD.i32.slot1"
VARYING = "LD_VAR_BUF_IMM.f32.slot0.src_f32.center"
SAMPLE = "TEX_SINGLE.slot0.f.32.r.1d"

COMPUTE = [
    ("encoding", "!BRANCHZ.eq 0x0, offset:[0/5]; NOP.end"),
    ("encoding", "!NOP[/.wait_resource]; NOP.end"),
    ("register-exists", ".set work_reg_count 32; !MOV.i32.end r[15/16], r60"),
    ("uniform-pushed", ".set push [[0, 0]]; !MOV.i32.end r0, u[0/1]"),
    ("wait-for-result", f"{LOAD}.wait[1/0] @r0, u0, offset:0; !MOV.i32.end r1, r0"),
    ("wait-for-result", f"{LOAD} @r0, u0, offset:0; !MOV.i32.end r[1/0].h1, r60"),
    (
        "wait-for-result",
        f"top: NOP[.wait1/]; !{LOAD} @r0, u0, offset:0; BRANCHZ u2, offset:top; NOP.end",
    ),
    ("barrier-waits", f"{LOAD}[.wait1/] @r0, u0, offset:0; !BARRIER.slot7.wait; NOP.end"),
    ("barrier-waits", "!BARRIER.slot7[.wait/]; NOP.end"),
    ("barrier-waits", "!LOAD.i32.slot[2/7].end @r0, u0, offset:0"),
    ("memory-order", f"STORE.i64.slot0 @r60:r61, u0, offset:0; !{LOAD}.end @r0, u0, offset:[8/4]"),
    ("read-after-last-use", "MOV.i32 r0, [/^]r60; !MOV.i32.end r1, r60"),
    ("read-after-last-use", f"{LOAD} @r0, [/^]r60, offset:0; !MOV.i32.end r1, r61"),
    ("read-after-last-use", "MOV.i32 r0, ^r61; !IADD.u64.end r0, u0, r60.[w0/w1]"),
    ("last-use-of-staging", "STORE.i32.slot0[.wait0/] @r60, u0, offset:0; !MOV.i32.end r0, ^r60"),
    ("undefined-register", "!BRANCHZ r[57/5], offset:0; NOP.end"),
    ("reconverge", "!BRANCHZ r[57/60], offset:1; NOP.reconverge; NOP.end"),
    ("reconverge", "BRANCHZ.reconverge r60, offset:1; !NOP[.reconverge/]; NOP.end"),
    (
        "reconverge",
        "BRANCHZ.reconverge r60, offset:1; !BRANCHZ.eq[.reconverge/] 0x0, offset:1;"
        "NOP.reconverge; NOP.end",
    ),
    (
        "reconverge",
        '.set cs {"allow_merging_workgroups": [false/true]};'
        "!BRANCHZ r57, offset:1; NOP.reconverge; NOP.end",
    ),
    ("program-end", "!NOP[.end/]"),
    ("helper-lanes", "!NOP[/.discard]; NOP.end"),
    (
        "private-access",
        "!STORE.i64.force.slot0.end @r60:r61, thread_local_pointer.w0, offset:[8/12]",
    ),
    ("padding", "!NOP.end; [/.unpadded]"),
]
FRAGMENT = [
    (
        "varying-order",
        f"{VARYING}.store @r0, r61, index:0;"
        f"!{VARYING}.[retrieve/store] @r1, r61, index:4; {EPILOGUE}",
    ),
    (
        "varying-order",
        f"{VARYING}.[store/clobber] @r0, r61, index:0; !{VARYING}.retrieve @r1, r61, index:4;"
        + EPILOGUE,
    ),
    (
        "varying-order",
        f"{VARYING}.store.wait0 @r0, r61, index:0; BRANCHZ.reconverge r0, offset:2;"
        f"{VARYING}.[store/clobber].wait0 @r0, r61, index:4; BRANCHZ.eq.reconverge 0x0, offset:2;"
        f"!{VARYING}.retrieve.wait0 @r0, r61, index:8; NOP.reconverge; {EPILOGUE}",
    ),
    (
        "varying-at-branch",
        f"{VARYING}.store[.wait0/] @r0, r61, index:0; !NOP.reconverge; NOP.wait0;"
        f"{VARYING}.store @r1, r61, index:4; {EPILOGUE}",
    ),
    ("atest-waits", f"NOP.wait[0126/012]; !{ATEST}; {BLEND}; {CALL}"),
    ("atest-waits", f"NOP.wait0126; {LOAD}[.wait1/] @r4, u0, offset:0; !{ATEST}; {BLEND}; {CALL}"),
    ("tile-waits", f"NOP.wait0126; {ATEST.replace('wait', 'wait[/0]')}; !{BLEND}; {CALL}"),
    ("helper-lanes", f"!NOP[/.discard]; CLPER.i32.discard r0, r59, 0x0; {EPILOGUE}"),
    (
        "skip",
        f"!{SAMPLE}.zero[/.skip].wait0 @r0, @r59, u0;"
        f"{SAMPLE}.computed.skip @r1, @r0, u0; {EPILOGUE}",
    ),
    (
        "helpers-declared",
        f".set contains_barrier [true/false]; !CLPER.i32 r0, r59, 0x0; {EPILOGUE}",
    ),
    ("fragment-order", f"NOP.wait0126; {ATEST}; ![NOP/DISCARD.f32.eq r0, r0]; {BLEND}; {CALL}"),
    ("fragment-order", f"NOP.wait0126; [{ATEST}/]; !NOP.end"),
    ("coverage-register", f"NOP.wait0126; !{ATEST.replace('@r60', '@r[60/5]')}; NOP.end"),
    ("blend-call", f"NOP.wait0126; {ATEST}; !{BLEND}; {CALL.replace('r48', 'r[48/49]')}"),
    (
        "blend-call",
        f"NOP.wait0126; {ATEST}; !{BLEND.replace('.end', '').replace('0x0', '0x2')};"
        "IADD_IMM.i32 r48, program_counter.w0, #0x8;"
        "BRANCHZI.eq.absolute 0x0, blend_descriptor_0.w1; MOV.i32.end r20, r[59/5]",
    ),
]


def warnings_of(stage, case, side):
    text = re.sub(r"\[([^][/]*)/([^][/]*)]", lambda found: found[side], case)
    lines = [f".shader {stage}", *text.replace("!", "").split(";")]
    return assemble_and_check("\n".join(lines), gpu=find_gpu("g57")).warnings


@pytest.mark.parametrize(
    ("stage", "rule", "case"),
    [("compute", *each) for each in COMPUTE] + [("fragment", *each) for each in FRAGMENT],
)
def test_a_rule_is_named_with_its_line(stage, rule, case):
    assert [warning.message for warning in warnings_of(stage, case, 1)] == []
    line = case[: case.index("!")].count(";") + 2
    found = [(each.position.line, each.message) for each in warnings_of(stage, case, 2)]
    assert any(at == line and message.endswith(f"[{rule}]") for at, message in found), found
