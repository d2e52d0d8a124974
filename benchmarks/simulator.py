"""Simulator throughput on 512x512 draws, rasterising included, against NumPy in the same run.

The shaders are assembled, so that the figures do not move with the compiler. Only a loop counter
is the same in all threads. Each is written for both architectures, and Valhall must be at least as
fast as Bifrost. Exits with status 1 if a goal is missed.
"""

import resource
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from asbru.execute.engine import Attribute, Resources
from asbru.execute.pipeline import gpu as pipeline
from asbru.execute.pipeline.state import (
    Draw,
    Framebuffer,
    Geometry,
    RasterState,
    Stage,
    Surface,
    Viewport,
)
from asbru.execute.resources.textures import Sampler, Texture
from asbru.execute.simulator.machine import machine_for
from asbru.isa.assemble import assemble
from asbru.isa.gpus import G52, G57, Gpu

SIDE = 512
REPEATS = 3
MEMORY_GOAL_MIB = 1024
RGBA8 = "r8g8b8a8_unorm"

VERTEX = """
.shader vertex
    LD_ATTR_IMM.f32.v4 r61, r62, attribute_index:0, @r0
    LEA_ATTR_IMM.auto r61, r62, attribute_index:0, @r4
    ST_CVT.v4 r4, r5, r6, @r0
    LD_ATTR_IMM.f32.v4 r61, r62, attribute_index:1, @r0
    LEA_ATTR_IMM.auto r61, r62, attribute_index:1, @r4
    ST_CVT.v4 r4, r5, r6, @r0
"""
EPILOGUE = """
    ATEST r60, r60, atest_datum.y, @r60
    BLEND r48, r60, blend_descriptor_0.x, blend_descriptor_0.y, @r0
"""
HIGHP_LIGHTS = """
    LD_VAR_IMM.v2.store.f32.center _, index:1, @r4
    TEXS_2D.f32.skip.computed_lod r4, r5, texture_index:0, sampler_index:0, @r0
    MOV.i32 r6, 8
light:
    FADD.f32 r7, r4, r0.neg
    FADD.f32 r8, r5, r1.neg
    FMA.f32 r9, r7, r7, 0.25
    FMA.f32 r9, r8, r8, r9
    FRSQ.f32 r10, r9
    FMA.f32 r11, r7, r10, -0.0
    FMA.f32.clamp_0_1 r11, r8, r10, r11
    FMAX.f32 r12, r11, r2
    FCMP.f32.gt.m1 r13, r9, 0.5
    MUX.i32.int_zero r12, r11, r12, r13
    FMA.f32 r0, r12, 0.03, r0
    FMA.f32 r1, r11, 0.02, r1
    FMA.f32 r2, r10, 0.01, r2
    ISUB.u32 r6, r6, 1
    BRANCHZ.i32.ne r6, light
"""
MEDIUMP_LIGHTS = """
    LD_VAR_IMM.v2.store.f16.center _, index:1, @r4
    VAR_TEX.f16.store.center.skip.computed_lod varying_index:1, texture_index:0, @r0
    MOV.i32 r6, 8
light:
    FADD.v2f16 r7, r4, r0.neg
    FADD.v2f16 r8, r4.h10, r1.neg
    FMA.v2f16 r9, r7, r7, 0.25h
    FMA.v2f16 r9, r8, r8, r9
    FRSQ.f16 r10, r9.h0
    FMA.v2f16 r11, r7, r10.h00, -0.0h
    FMA.v2f16.clamp_0_1 r11, r8, r10.h00, r11
    FMAX.v2f16 r12, r11, r1
    FCMP.v2f16.gt.m1 r13, r9, 0.5h
    MUX.v2i16.int_zero r12, r11, r12, r13
    FMA.v2f16 r0, r12, 0.03h, r0
    FMA.v2f16 r1, r11, 0.02h, r1
    ISUB.u32 r6, r6, 1
    BRANCHZ.i32.ne r6, light
"""
MANDELBROT = """
    LD_VAR_IMM.v2.store.f32.center _, index:1, @r4
    FMA.f32 r4, r4, 3.0, -2.0
    FMA.f32 r5, r5, 3.0, -1.5
    MOV.i32 r6, r4
    MOV.i32 r7, r5
    MOV.i32 r0, 0
turn:
    FMA.f32 r8, r7, r7, -0.0
    FMA.f32 r9, r6, r6, r8
    FCMP.f32.gt.m1 r9, r9, 4.0
    BRANCHZ.i16.ne r9.h0, escaped
    FADD.f32 r9, r6, r6
    FADD.f32 r8, r4, r8.neg
    FMA.f32 r7, r9, r7, r5
    FMA.f32 r6, r6, r6, r8
    FADD.f32 r0, r0, 0.03125
    FCMP.f32.lt.m1 r9, r0, 1.0
    BRANCHZ.i16.ne r9.h0, turn
escaped:
    MOV.i32 r1, r0
    MOV.i32 r2, r0
    MOV.i32 r3, 1.0
"""

VALHALL_VERTEX = """
.shader vertex
.set varyings_out [{"offset": 16}]
    LD_ATTR_IMM.v4.f32.slot0 @r0:r1:r2:r3, r60, r61, index:0, table:1
    LEA_BUF_IMM.slot0.wait0 @r4:r5, r59, table:13, index:0
    STORE.i128.slot0.end @r0:r1:r2:r3, r4, offset:0
.varying
    LD_ATTR_IMM.v4.f32.slot0 @r0:r1:r2:r3, r60, r61, index:1, table:1
    LEA_BUF_IMM.slot0.wait0 @r4:r5, r59, table:13, index:0
    STORE.i128.slot0.end @r0:r1:r2:r3, r4, offset:16
"""
VALHALL_EPILOGUE = """
    NOP.wait0126
    ATEST.wait @r60, r60, r60, atest_datum.w0
    BLEND.slot0.v4.{} blend_descriptor_0.w0, r60, target:0
    IADD_IMM.i32 r48, 0x0, #0
    BRANCHZI.eq.absolute 0x0, blend_descriptor_0.w1
"""
VALHALL_COLOURS = ("f16.end @r0:r1,", "f32.end @r0:r1:r2:r3,")
# Valhall's code reads as uniforms the constants that its table lacks.
UNIFORMS = np.array([0.25, 0.5, 0.03, 0.02, 0.01, 4, 3, -2, 3, -1.5], np.float32).view(np.uint32)
HALF_UNIFORMS = np.array([0.03, 0.03, 0.02, 0.02], np.float16).view(np.uint32)
VALHALL_HIGHP_LIGHTS = """
    LD_VAR_BUF_IMM.f32.slot0.v2.src_f32.center.store.wait0 @r4:r5, r61, index:16
    IADD_IMM.i32 r6, 0x0, #0x20001800
    MOV.i32 r7, 0x0
    TEX_SINGLE.slot0.skip.f.32.2d.computed.wait0 @r0:r1:r2:r3, @r4:r5, ^r6
    IADD_IMM.i32.discard r6, 0x0, #8
light:
    FADD.f32 r7, r4, r0.neg
    FADD.f32 r8, r5, r1.neg
    FMA.f32 r9, r7, r7, u0
    FMA.f32 r9, r8, r8, ^r9
    FRSQ.f32 r10, r9
    FMA.f32 r11, ^r7, r10, 0x0.neg
    FMA.f32.clamp_0_1 r11, ^r8, r10, ^r11
    FMAX.f32 r12, r11, r2
    FCMP_OR.f32.gt.m1 r13, ^r9, u1, 0x0
    MUX.i32 r12, r11, ^r12, ^r13
    FMA.f32 r0, ^r12, u2, ^r0
    FMA.f32 r1, ^r11, u3, ^r1
    FMA.f32 r2, ^r10, u4, ^r2
    ISUB.u32 r6, ^r6, 0x3020100.b1
    BRANCHZ.reconverge r6, offset:light
"""
VALHALL_MEDIUMP_LIGHTS = """
    LD_VAR_BUF_IMM.f16.slot0.v2.src_f32.center.store.wait0 @r4, r61, index:16
    IADD_IMM.i32 r6, 0x0, #0x20001800
    MOV.i32 r7, 0x0
    VAR_TEX_BUF_SINGLE.slot0.skip.retrieve.f.16.2d.computed.wait0 @r0:r1, ^r6, u12
    IADD_IMM.i32.discard r6, 0x0, #8
light:
    FADD.v2f16 r7, r4, r0.neg
    FADD.v2f16 r8, r4.h10, r1.neg
    FMA.v2f16 r9, r7, r7, 0x34000000.h11
    FMA.v2f16 r9, r8, r8, ^r9
    FRSQ.f16 r10, r9.h00
    FMA.v2f16 r11, ^r7, r10.h00, 0x0.neg
    FMA.v2f16.clamp_0_1 r11, ^r8, ^r10.h00, ^r11
    FMAX.v2f16 r12, r11, r1
    FCMP_OR.v2f16.gt.m1 r13, ^r9, 0x38000000.h11, 0x0
    MUX.v2i16 r12, r11, ^r12, ^r13
    FMA.v2f16 r0, ^r12, u10, ^r0
    FMA.v2f16 r1, ^r11, u11, ^r1
    ISUB.u32 r6, ^r6, 0x3020100.b1
    BRANCHZ.reconverge r6, offset:light
"""
VALHALL_MANDELBROT = """
    LD_VAR_BUF_IMM.f32.slot0.v2.src_f32.center.store.wait0 @r4:r5, r61, index:16
    FMA.f32.discard r4, ^r4, u6, u7
    FMA.f32 r5, ^r5, u8, u9
    MOV.i32 r6, r4
    MOV.i32 r7, r5
    MOV.i32 r0, 0x0
turn:
    FMA.f32 r8, r7, r7, 0x0.neg
    FMA.f32 r9, r6, r6, r8
    FCMP_OR.f32.gt.m1 r9, ^r9, u5, 0x0
    BRANCHZ.reconverge ^r9.h0, offset:escaped
    FADD.f32 r9, r6, r6
    FADD.f32 r8, r4, ^r8.neg
    FMA.f32 r7, ^r9, ^r7, r5
    FMA.f32 r6, ^r6, r6, ^r8
    FADD_IMM.f32 r0, ^r0, #0x3D000000
    FCMP_OR.f32.lt.m1 r9, r0, 0x3F800000, 0x0
    BRANCHZ.reconverge ^r9.h0, offset:turn
escaped:
    MOV.i32 r1, r0
    MOV.i32 r2, r0
    MOV.i32 r3, 0x3F800000
"""
# Each has its colour's register format (0 is f16, 1 is f32) and its goal in millions a second.
SHADERS = {
    "highp": (HIGHP_LIGHTS, VALHALL_HIGHP_LIGHTS, 1, 50),
    "highp, divergent": (MANDELBROT, VALHALL_MANDELBROT, 1, 50),
    "mediump": (MEDIUMP_LIGHTS, VALHALL_MEDIUMP_LIGHTS, 0, 20),
}


def least_cpu_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def multiplies_per_second() -> float:
    a, b = np.random.default_rng(0).random((2, SIDE * SIDE), np.float32)

    def multiply() -> None:
        for _ in range(200):
            np.multiply(a, b)

    return 200 * a.size / least_cpu_time(multiply)


def make_draw(gpu: Gpu, vertex: str, fragment: str, register_format: int) -> Draw:
    corners = np.array([[0, 0, 0.5, 1], [1, 0, 0.5, 1], [0, 1, 0.5, 1], [1, 1, 0.5, 1]], np.float32)
    positions = corners * np.array([SIDE, SIDE, 1, 1], np.float32)
    attributes = {0: Attribute(positions.view(np.uint32)), 1: Attribute(corners.view(np.uint32))}
    texels = np.random.default_rng(0).random((1, 64, 64, 4), np.float32).view(np.uint32)
    bound = Resources(
        fau=np.concatenate([UNIFORMS, HALF_UNIFORMS, np.array([16], np.uint32)]),
        textures={0: Texture("2d", RGBA8, [texels])},
        samplers={0: Sampler("linear", "linear")},
        blend_descriptors={0: register_format << 56 | 0x19},
    )
    first, second = (machine_for(assemble(text, gpu=gpu).shaders[0]) for text in (vertex, fragment))
    return Draw(
        Geometry("triangle_strip", 4),
        Stage(first, Resources(attributes=attributes), position_output=0),
        Stage(second, bound),
        None,
        Framebuffer(SIDE, SIDE, {0: Surface(RGBA8, np.zeros((SIDE, SIDE, 4), np.uint32))}),
        RasterState(viewport=Viewport.whole(SIDE, SIDE)),
    )


def instructions_per_second(*draws: Draw) -> list[float]:
    """The draws take turns, so that a busy machine slows them alike."""
    rates = [0.0] * len(draws)
    for _ in range(REPEATS):
        for number, draw in enumerate(draws):
            gpu = pipeline.Gpu()
            seconds = least_cpu_time(partial(gpu.submit, draw))
            rates[number] = max(rates[number], gpu.counts.thread_instructions / REPEATS / seconds)
    return rates


def main() -> int:
    reference = multiplies_per_second()
    print(f"NumPy float32 multiply: {reference / 1e6:.0f} million a second")
    met = True
    for name, (bifrost, valhall, register_format, goal) in SHADERS.items():
        valhall += VALHALL_EPILOGUE.format(VALHALL_COLOURS[register_format])
        rate, valhall_rate = instructions_per_second(
            make_draw(G52, VERTEX, bifrost + EPILOGUE, register_format),
            make_draw(G57, VALHALL_VERTEX, valhall, register_format),
        )
        met &= valhall_rate >= rate >= goal * 1e6
        print(
            f"{name}: {rate / 1e6:.0f} million thread-instructions a second (goal {goal}), "
            f"{rate / reference:.3f} x the multiply; Valhall {valhall_rate / rate:.2f} x that"
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (
        20 if sys.platform == "darwin" else 10
    )
    print(f"peak memory: {peak} MiB (goal under {MEMORY_GOAL_MIB})")
    return 0 if met and peak < MEMORY_GOAL_MIB else 1


if __name__ == "__main__":
    sys.exit(main())
