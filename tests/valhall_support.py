"""Ways to run Valhall assembly on the simulator. A `;` separates instructions."""

import numpy as np
from simulator_support import bits_of

import asbru
from asbru.compute import Kernel

# Stores r0 to this thread's word of the first argument, and ends.
STORE_R0 = """
    SHADDX.u64 r10, u0, r60.w0, shift:0x2
    STORE.i32.slot2.end @r0, r10, offset:0
"""
WRITE_COLOUR = """
    NOP.wait0126
    ATEST.wait @r60, r60, 0x3F800000, atest_datum.w0
    BLEND.slot0.v4.f32.end @r0:r1:r2:r3, blend_descriptor_0.w0, r60, target:0x0
    IADD_IMM.i32 r48, 0x0, #0x0
    BRANCHZI.eq.absolute 0x0, blend_descriptor_0.w1
"""


def program(text):
    return asbru.assemble(text.replace(";", "\n"), core="g57")


def compute(text, *arguments, threads=16, groups=1):
    """What each thread leaves in r0. The arguments start at u2."""
    output = np.zeros(threads * groups, np.uint32)
    kernel = Kernel(program(text + STORE_R0))
    kernel.bind(output, *arguments, groups=groups, local_size=threads).run()
    return output.tolist()


def evaluate(line, *operands):
    """r0 and r1 after one instruction, whose operands start at r2. Both were 0xAAAAAAAA."""
    values = [0xAAAAAAAA] * 2 + [bits_of(operand).item() for operand in operands]
    setup = "".join(f"IADD_IMM.i32 r{n}, 0x0, #{value};" for n, value in enumerate(values))
    output = np.zeros(2, np.uint32)
    store = "STORE.i64.slot0.end @r0:r1, u0, offset:0"
    Kernel(program(f"{setup}{line};{store}")).bind(output).run()
    return output.tolist()
