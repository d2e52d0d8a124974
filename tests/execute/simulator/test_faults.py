"""Deliberately broken binaries stop with their clause, thread and cause."""

import random
import re

import numpy as np
import pytest
from simulator_support import OWN_WORD, STORE_R0, WRITE_COLOUR, compute, shade

from asbru.compute import ExecutionError, Kernel
from asbru.isa.assemble import assemble

IN_THREAD_5 = "MOV.i32 r0, 0\nBRANCH.i32.ne r60, 5, join\n{}\njoin:" + STORE_R0
UNAWAITED_LOAD = "ds(1) nbb load ncph {}\n{{\n+LOAD.i32 u0.w0, u0.w1, @r0\n}}\n"
UNAWAITED_STORE = "ds(1) nbb store ncph {}\n{{\n+STORE.i32 u0.w0, u0.w1, @r60\n}}\n"
SHARED = """
.set wls_size 128
    LSHIFT_OR.i32 r1, r60, 0, 2
    STORE.i32.wls r1, 0, @r60
"""

# The program, the thread at fault, and what the message must say.
FAULTS = {
    "unknown instruction": (
        IN_THREAD_5.format("FPCLASS.f32 r0, r60"),
        5,
        r"unknown instruction: .* \+FPCLASS.f32",
    ),
    "unknown modifier": (
        IN_THREAD_5.format("FSIN_TABLE.u6.offset r0, r60"),
        5,
        "unknown instruction: .* offset",
    ),
    "register set on one path": (
        "BRANCH.i32.eq r60, 3, join\nMOV.i32 r1, 1\njoin:\nIADD.u32 r0, r1, 1" + STORE_R0,
        3,
        "the value stored is undefined: r1 is neither preloaded nor written",
    ),
    "register left out of the preload mask": (
        ".set preload 0\nMOV.i32 r0, 0" + STORE_R0,
        0,
        "the address is undefined: r60 is neither preloaded",
    ),
    "branch on an unset register": (
        "BRANCHZ.i32.eq r7, end\nNOP",
        0,
        "the condition of the branch is undefined: r7",
    ),
    "read before the wait": (
        UNAWAITED_LOAD.format("next_store") + "IADD.u32 r1, r0, 1\nSTORE.i32 u1.w0, u1.w1, @r1",
        0,
        "undefined: missing wait: r0 is read while the message in clause_0 may still be writing",
    ),
    "staged before the wait": (
        UNAWAITED_LOAD.format("next_store dwb(0)") + "STORE.i32 u1.w0, u1.w1, @r0",
        0,
        "undefined: missing wait: r0",
    ),
    "overwritten before the wait": (
        UNAWAITED_LOAD.format("") + "MOV.i32 r0, 1",
        0,
        "missing wait: r0 is overwritten .* still be writing",
    ),
    "no staging barrier": (
        UNAWAITED_STORE.format("") + "MOV.i32 r60, 1",
        0,
        "missing wait: r60 is overwritten .* still be reading",
    ),
    "load overtakes store": (
        UNAWAITED_STORE.format("next_load") + OWN_WORD + "LOAD.i32 r10, r11, @r0",
        0,
        "missing wait: the message in clause_0 uses the same memory",
    ),
    "write latency": (
        "{\n*MOV.i32 r1, r60\n*MOV.i32 r0, r1\n}" + STORE_R0,
        0,
        "undefined: clause_0 reads r1 through a port in the tuple after its write",
    ),
    "stale passthrough": (
        "{\n*MOV.i32 r1, r60\n}\n{\n*MOV.i32 r0, t0\n}" + STORE_R0,
        0,
        "undefined: clause_1 reads a passthrough that carries no result",
    ),
    "past the end of a buffer": (
        OWN_WORD + "LOAD.i64 r10, r11, @r0",
        15,
        "access of 8 bytes at .* is out of bounds",
    ),
    "past the end of shared memory": (
        SHARED + "IADD.u32 r1, r1, 100\nLOAD.i32.wls r1, 0, @r0",
        7,
        "at 0x80 is out of bounds: there are 128 bytes of shared memory",
    ),
    "past the end of thread-local memory": (
        ".set tls_size 16\nLSHIFT_OR.i32 r1, r60, 0, 2\nSTORE.i32.tl r1, 0, @r60",
        4,
        "at 0x10 is out of bounds: there are 16 bytes of thread-local memory",
    ),
    "reload with no spill": (
        ".set tls_size 16\nLOAD.i32.tl 0, 0, @r0" + STORE_R0,
        0,
        "thread-local memory that was never stored",
    ),
    "unset shared memory": (
        SHARED + "BARRIER\nIADD.u32 r1, r1, 4\nLOAD.i32.wls r1, 0, @r0" + STORE_R0,
        15,
        "shared memory that was never stored",
    ),
    "no barrier": (
        SHARED + "LOAD.i32.wls 0, 0, @r0" + STORE_R0,
        8,
        "clause_2 loads shared memory that another warp stored in clause_0, with no barrier",
    ),
    "endless loop": (
        IN_THREAD_5.format("again:\nJUMP again"),
        5,
        "still running at the step limit of 500 tuples",
    ),
    "wild jump": (IN_THREAD_5.format("JUMP r60"), 5, "no clause starts at the target, 0x5"),
    "wrong stage": ("LD_VAR_FLAT_IMM.u32 index:0, @r0", 0, "only a fragment shader can do this"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_fault(name):
    text, thread, cause = FAULTS[name]
    with pytest.raises(ExecutionError) as caught:
        compute(text, np.zeros(1, np.uint32), threads=16, step_limit=500)
    where = rf"compute shader, clause_\d+(, tuple \d)?, thread {thread}: "
    assert re.match(f"{where}.*{cause}", str(caught.value)), caught.value
    assert caught.value.thread == thread


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (".core g71\n{\n+FRCP.f32 r0, r60\n}", 64),
        (".core g72\n{\n+CLPER.i32.subgroup4.zero r0, r60, 1\n}", 65),
        (".set work_reg_count 32\nMOV.i32 r16, 0", 49),
        ("ds(0) nbb ncph\n{\n+BRANCHZ.i32.eq r60, next\n}\nnext:\nNOP", 56),
        (UNAWAITED_LOAD.format("") + "MOV.i32 r1, r0", 36),
    ],
)
def test_illegal_code_is_refused_even_where_it_would_work(text, rule):
    with pytest.raises(ExecutionError, match=rf"clause_\d.*illegal code: rule {rule}:"):
        compute(text)


def test_blend_destroys_the_low_registers():
    again = "BLEND r48, r60, blend_descriptor_0.x, blend_descriptor_0.y, @r0"
    with pytest.raises(ExecutionError, match=r"the BLEND in clause_\d destroyed r0"):
        shade("MOV.i32 r0, 0" + WRITE_COLOUR + again)


def test_a_colour_may_be_short_but_not_computed_from_nothing():
    shade("MOV.i32 r0, 0" + WRITE_COLOUR)
    with pytest.raises(ExecutionError, match="component 3 of colour 0 is undefined: r9"):
        shade("MOV.i32 r0, 0\nMOV.i32 r3, r9" + WRITE_COLOUR)


def test_a_descriptor_index_must_be_uniform_in_a_warp():
    with pytest.raises(ExecutionError, match="differs between the lanes of a warp"):
        shade("LD_VAR_FLAT.u32 lane_id.x, @r0" + WRITE_COLOUR)


def outcome(program, code):
    program.shaders[0].code = code.hex()
    try:
        Kernel(program, step_limit=200).bind(np.zeros(16, np.uint32), local_size=16).run()
    except ExecutionError:
        return "fault"
    return "ran"


def test_random_bytes_give_a_fault_and_nothing_worse():
    chance, program = random.Random(1), assemble("NOP")
    outcomes = [outcome(program, chance.randbytes(chance.randrange(4, 300))) for _ in range(500)]
    assert set(outcomes) == {"fault"}


def test_damaged_code_runs_or_gives_a_fault_and_nothing_worse():
    chance = random.Random(2)
    program = assemble(SHARED + "BARRIER\n" + IN_THREAD_5.format("LOAD.i32.wls 0, 0, @r0"))
    code, outcomes = program.shaders[0].machine_code(), set()
    for _ in range(600):
        flipped = 1 << chance.randrange(8 * len(code.rstrip(b"\0")))
        damaged = int.from_bytes(code, "little") ^ flipped
        outcomes.add(outcome(program, damaged.to_bytes(len(code), "little")))
    assert outcomes == {"fault", "ran"}
