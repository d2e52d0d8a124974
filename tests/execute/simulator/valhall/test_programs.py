"""Warps, memory and faults, in small compute programs."""

import numpy as np
import pytest
from valhall_support import STORE_R0, compute, program

from asbru.compute import ExecutionError, Kernel
from asbru.execute.engine import (
    ComputeBatch,
    Resources,
    StorageBuffer,
)
from asbru.execute.simulator.machine import machine_for
from asbru.execute.simulator.valhall import machine

IS_ODD = "LSHIFT_AND.i32 r1, 0x3020100.b1, 0x0, r60;"


@pytest.fixture
def unchecked(monkeypatch):
    """Only the run itself can then find a fault."""
    monkeypatch.setattr(machine, "check_program", lambda *_: [])


def test_a_warp_has_sixteen_lanes_that_part_and_join():
    text = f"""{IS_ODD} MOV.i32 r2, 0x0
        BRANCHZ.eq.reconverge r1, offset:join
        WMASK.reconverge r2, 0xFFFFFFFF
    join:
        WMASK r0, 0xFFFFFFFF; LSHIFT_OR.i32 r0, r0, 0x13121110.b00, r2"""
    assert compute(text, threads=32) == [0xFFFF0000, 0xFFFFAAAA] * 16


def test_instructions_are_counted_for_each_warp():
    text = f"{IS_ODD} BRANCHZ.reconverge r1, offset:1; NOP.reconverge; NOP.end"
    counts = Kernel(program(text)).bind(local_size=32).run()
    assert (counts.instructions, counts.thread_instructions) == (8, 64)


def test_clper_takes_its_lane_from_a_byte():
    assert compute("CLPER.i32.xor r0, r60, 0xB0A0908.b00") == [n ^ 8 for n in range(16)]
    assert compute("CLPER.i32.subgroup4 r0, r60, 0x3020100.b33") == [n | 3 for n in range(16)]


def test_a_computed_branch_goes_by_the_program_counter():
    text = """MOV.i32 r0, 0x0; IADD_IMM.i32 r1, program_counter.w0, #0x10
        BRANCHZI.eq.absolute 0x0, r1; MOV.i32 r0, r60"""
    assert compute(text) == [0] * 16


def test_shared_memory_crosses_warps_after_a_barrier():
    text = """.set wls_size 128
        SHADDX.u64 r2, workgroup_local_pointer.w0, r60.w0, shift:0x2
        STORE.i32.slot0.wait0 @r60, r2, offset:0
        BARRIER.slot7.wait
        LOAD.i32.slot0.wait0 @r0, workgroup_local_pointer.w0, offset:124"""
    assert compute(text, threads=32) == [31] * 32
    with pytest.raises(ExecutionError, match="no barrier between"):
        compute(text.replace("BARRIER.slot7.wait", ""), threads=32)


def test_private_memory_is_each_threads_own():
    text = """.set tls_size 32
        STORE.i32.force.slot0.wait0 @r60, thread_local_pointer.w0, offset:20
        LOAD.i16.w0.unsigned.slot0.wait0 @r0, thread_local_pointer.w0, offset:20"""
    assert compute(text) == list(range(16))


@pytest.mark.parametrize(
    ("load", "expected"),
    [
        ("LOAD.i8.w0 @r0, u2, offset:1", 0xFFFFFF80),
        ("LOAD.i8.w0.unsigned @r0, u2, offset:1", 0x80),
        ("LOAD.i16.w0 @r0, u2, offset:0", 0xFFFF8001),
        ("LOAD.i32.d0 @r0:r1, u2, offset:0", 0x8001),
    ],
)
def test_a_narrow_load_is_extended(load, expected):
    data = np.array([0x8001], np.uint32)
    assert compute(load.replace(" ", ".slot0.wait0 ", 1), data)[0] == expected


@pytest.mark.parametrize(
    ("text", "old", "final"),
    [
        ("ATOM_RETURN.i32.aadd @r0, @r60", [5, 5, 6, 8], [11, 0]),
        ("ATOM1_RETURN.i32.adec @r0", [5, 4, 3, 2], [1, 0]),
        ("ATOM1_RETURN.i32.ainc @", [0] * 4, [9, 0]),
        ("ATOM.i32.aor @r60", [0] * 4, [7, 0]),
        ("ATOM_RETURN.i32.axchg.compare @r0, @r4:r5", [5, -1, -1, -1], [-1, 0]),
        ("ATOM_RETURN.i64.aadd @r0:r1, @r4:r5", [5, 4, 3, 2], [1, 24]),
        ("ATOM.i64.asmax @r4:r5", [0] * 4, [-1, 5]),
    ],
)
def test_atomics(text, old, final):
    data = np.array([5, 0], np.int32)
    setup = "MOV.i32 r0, 0x0; MOV.i32 r4, 0xFFFFFFFF; IADD_IMM.i32 r5, 0x0, #5;"
    found = compute(
        f"{setup}{text.replace(' ', '.slot0.wait0 ', 1)}, u2, offset:0", data, threads=4
    )
    assert (found, data.tolist()) == ([each % 2**32 for each in old], final)


def test_a_storage_buffer_ends_at_its_size():
    text = """IADD_IMM.i32 r4, 0x0, #0x6000002; LSHIFT_OR.i32 r5, r60, 0x3020100.b22, 0x0
        LD_BUFFER.i64.slot0 @r0:r1, r5, r4; LEA_BUFFER.slot0.wait0 @r2:r3, r5, r4
        IADD.u32 r0, r0, r1; STORE.i32.slot0.end @r0, r2, offset:0"""
    data, resources = np.array([1, 2, 4, 8], np.uint32), Resources()
    resources.ssbos[2] = StorageBuffer(resources.memory.map(data.view(np.uint8)), 12)
    batch = ComputeBatch(count=8, resources=resources, grid=(1, 1, 1), local_size=(8, 1, 1))
    machine_for(program(text).shaders[0]).run_compute(batch)
    assert data.tolist() == [3, 6, 4, 8]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LOAD.i32.slot0 @r1, u2, offset:0; MOV.i32 r0, r1", "r1 is read while the message in"),
        ("LOAD.i32.slot0 @r0, u2, offset:0; MOV.i32.wait0 r0, r60", "r0 is overwritten while"),
        ("LOAD.i32.slot0 @r1, u0, offset:0; MOV.i32 r0, r60", "uses the same memory"),
        ("MOV.i32 r1, r60; MOV.i32 r2, ^r1; MOV.i32 r0, r1", "after instruction 1 marked"),
        ("MOV.i32 r0, r60; IADD.v2u16 r0.h0, ^r0, 0x0", "after instruction 1 marked"),
        (f"{IS_ODD} BRANCHZ r1, offset:1; NOP.reconverge; MOV.i32 r0, r1", "1, .*divides the warp"),
        (f"{IS_ODD} BRANCHZ.reconverge r1, offset:1; NOP; MOV.i32 r0, r1", "2, .*warp wait at"),
        (".shader compute; LD_ATTR.f32.slot0 @r0, r60, r60, 0x0", "does not name table 1"),
        ("IADD_IMM.i32 r1, r60, #0x5000000; LD_TEX.f32.slot0 @r0, r60, r60, r1", "differs between"),
        (
            ".set tls_size 32; SHADDX.u64 r2, thread_local_pointer.w0, r60.w0, shift:0x0;"
            "LOAD.i32.slot0.wait0 @r0, r2, offset:0",
            "thread 13: .*16-byte boundary",
        ),
    ],
)
def test_luck_is_punished(unchecked, text, message):
    with pytest.raises(ExecutionError, match=message):
        compute(text, np.zeros(1, np.uint32))


def test_warps_may_go_different_ways_without_reconverging():
    text = "MOV.i32 r0, 0x0; BRANCHZ r57, offset:1; MOV.i32 r0, 0xFFFFFFFF"
    assert compute(text, groups=2) == [0xFFFFFFFF] * 16 + [0] * 16


def test_a_staging_input_may_be_overwritten_at_once():
    data = np.zeros(1, np.uint32)
    compute("MOV.i32 r0, 0xFFFFFFFF; STORE.i32.slot0 @r0, u2, offset:0; MOV.i32 r0, 0x0", data)
    assert data[0] == 0xFFFFFFFF


def test_a_thread_can_be_followed():
    launch = Kernel(program("IADD.u32 r0, r60, r60" + STORE_R0)).bind(
        np.zeros(4, np.uint32), local_size=4
    )
    steps = list(launch.steps(3))
    assert [step.clause for step in steps] == [0, 8, 16]
    assert str(steps[0]).startswith("L0  IADD.u32 r0, r60, r60\n    r0 = 0x00000006")
