"""Hand-written Valhall binaries, drawn with asbru's own binding of resources."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from simulator_support import Pixels, channel
from typer.testing import CliRunner
from valhall_support import WRITE_COLOUR, program

import asbru
from asbru.cli.app import app
from asbru.execute.engine import FragmentBatch, Resources
from asbru.execute.resources.textures import Sampler, Texture
from asbru.execute.simulator.machine import machine_for

SOURCE = """\
[vertex shader]
#version 100
attribute vec4 piglit_vertex;
uniform vec4 tint;
varying vec4 colour;
void main() { gl_Position = piglit_vertex; colour = tint; }
[fragment shader]
#version 100
varying highp vec4 colour;
void main() { gl_FragColor = colour; }
"""
# The position goes through the viewport, whose scale and offset are the same in x and y.
# The record holds two halves, tint.x and the vertex's x, then an undefined word, then tint.y.
VERTEX = """
.shader vertex
.set sysval_ubo 1
.set sysvals [{"name": "VIEWPORT_SCALE"}]
.set push [[1, 0], [1, 4], [0, 0], [0, 4]]
.set varyings_out [{"index": 1, "slot": "VAR0", "format": "r32_uint", "offset": 16}]
    LD_ATTR_IMM.v4.f32.slot0 @r0:r1:r2:r3, r60, r61, index:0x0, table:0x1
    LEA_BUF_IMM.slot0.wait0 @r4:r5, r59, table:0xD, index:0x0
    FMA.f32 r0, r0, u0, u0
    FMA.f32 r1, r1, u1, u1
    STORE.i128.istream.slot0.end @r0:r1:r2:r3, r4, offset:0
.varying
    LD_ATTR_IMM.f32.slot0 @r0, r60, r61, index:0x0, table:0x1
    LEA_BUF_IMM.slot0.wait0 @r4:r5, r59, table:0xD, index:0x0
    V2F32_TO_V2F16 r0, u2, r0
    MOV.i32 r2, u3
    STORE.i96.estream.slot0.end @r0:r1:r2, r4, offset:16
"""
FRAGMENT = """
.shader fragment
.set varyings_in [{"slot": "VAR0", "format": "r32_uint", "offset": 16}]
    LD_VAR_BUF_IMM.f32.slot0.v2.src_f16.center.store @r0:r1, r61, index:16
    LD_VAR_BUF_IMM.f32.slot0.src_flat32.center.retrieve @r2, r61, index:24
    MOV.i32 r3, 0x3F800000
"""
SCRIPT = """\
[require]
GL ES >= 2.0
GLSL ES >= 1.00
SIZE 4 4
[test]
uniform vec4 tint 0.25 0.5 0 0
draw rect -1 -1 2 2
probe rgba 3 0 0.25 0.75 0.5 1
probe rgba 2 3 0.25 0.25 0.5 1
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda line: CliRunner().invoke(app, line.split())


def save(text):
    Path("source.shader_test").write_text(SOURCE)
    binary = program(text)
    binary.interface = asbru.compile("source.shader_test").interface
    asbru.save(binary, "a.bin")


RUN = "run a.bin --size 4 --uniform tint=0.25,0.5,0,0 -j 1"


def test_a_binary_is_drawn_recorded_and_replayed(command):
    save(VERTEX + FRAGMENT + WRITE_COLOUR)
    ran = json.loads(command(f"{RUN} --format json --record out").stdout)
    assert ran["result"] == "pass" and set(ran["executed"]) == {"instructions"}
    capture = json.loads(gzip.decompress(Path("out/a.g57.json.gz").read_bytes()))
    (draw,) = capture["draws"]
    assert draw["varyings"] == [{"output": 1, "input": 0, "format": "r32_uint", "offset": 16}]
    assert draw["varying_stride"] == 32
    assert draw["framebuffer"]["targets"][0]["blend_descriptor"] == "1900000000d00e00"
    assert capture["shaders"][0]["stats"][0]["ls"] == 3
    Path("out/a.shader_test").write_text(SCRIPT)
    replayed = json.loads(command("replay out --format json -j 1").stdout)
    assert replayed["result"] == "pass", replayed
    assert replayed["executed"] == ran["executed"]
    assert "BLEND.slot0.v4.f32.end" in command("disasm --check out/a.g57.json.gz").stdout
    assert "r1 = 0x3f400000" in command(f"{RUN} --trace 3,0").stdout


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("index:24", "index:20", "the vertex shader stored undefined"),
        ("index:16", "index:17", "cannot lie at byte 17"),
        ("r4, offset:16", "r4, offset:24", "outside the vertex's record of 32 bytes"),
        ("r4, offset:0", "r4, offset:16", "not the vertex's position"),
    ],
)
def test_faults_in_the_record(command, right, wrong, message):
    save((VERTEX + FRAGMENT).replace(right, wrong) + WRITE_COLOUR)
    assert message in command(RUN).stdout


def sampled(text):
    """Texel (x, y) of level n is (x, y, n, 1); the first varying is the pixel's centre / 8."""
    levels = [
        np.stack(np.broadcast_arrays(*np.mgrid[:size, :size][::-1], level, 1), -1)[None]
        for level, size in enumerate((8, 4))
    ]
    texture = Texture("2d", "r32g32b32a32_float", [each.astype("f4").view("u4") for each in levels])
    bound = Resources(blend_descriptors={0: 0x19}, textures={1: texture})
    bound.samplers[1] = Sampler(mip_filter="nearest")
    batch = FragmentBatch(count=4, resources=bound, inputs=Pixels([1] * 4))
    setup = """.shader fragment; IADD_IMM.i32 r8, 0x0, #0x20011801; MOV.i32 r9, 0x0
        LD_VAR_BUF_IMM.f32.slot0.v2.src_f32.center.store.wait0 @r4:r5, r61, index:0;"""
    with np.errstate(all="ignore"):
        machine_for(program(setup + text + WRITE_COLOUR).shaders[0]).run_fragment(batch)
    return channel(batch, 0), channel(batch, 1)


X, Y = [0, 1, 0, 1], [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TEX_SINGLE.slot0.f.32.ga.2d.computed @r0:r1, @r4:r5, r8", (Y, [1] * 4)),
        (
            "VAR_TEX_BUF_SINGLE.slot0.retrieve.f.32.2d.zero @r0:r1, r8, 0x0",
            (X, Y),
        ),
        (
            "TEX_SINGLE.slot0.f.16.rg.2d.zero.wait0 @r6, @r4:r5, r8;"
            "F16_TO_F32 r0, r6.h1; F16_TO_F32 r1, r6.h0",
            (Y, X),
        ),
        (
            "IADD_IMM.i32 r9, 0x0, #0x23; TEX_SINGLE.slot0.f.32.rg.2d.zero @r0:r1, @r4:r5, r8",
            ([3, 4, 3, 4], [2, 2, 3, 3]),
        ),
        (
            "IADD_IMM.i32 r9, 0x0, #0x100F; MOV.i32 r5, 0x0;"
            "IADD_IMM.i32 r4, 0x0, #3; TEX_FETCH.slot0.f.32.rb.2d @r0:r1, @r4:r5, r8",
            ([2] * 4, [1] * 4),
        ),
    ],
)
def test_texture_results_are_packed_and_offset(text, expected):
    assert sampled(text) == expected
