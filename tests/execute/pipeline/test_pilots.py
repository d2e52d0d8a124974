import pytest
from msgspec.structs import replace

from asbru.driver.compile import compile_input
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.execute.executable import load_binary
from asbru.execute.gl.binding import CompiledDevice
from asbru.execute.pipeline.gpu import Gpu
from asbru.execute.resources.pictures import to_floats
from asbru.execute.scenes.quad import Quad
from asbru.isa.metadata import Pilot, Sysval

HALVE = """#version 430
layout(local_size_x = 1) in;
uniform float x;
buffer Results { float half_x; };
void main() { half_x = x * 0.5; }
"""
SHOW = "uniform float x;\nvoid main() { gl_FragColor = vec4(x); }"


def test_a_pilot_runs_once_a_draw_and_fills_pushed_words():
    """A compute shader's code serves as the pilot, with the results in place of its buffer."""
    helper = compile_input(text_input("a.comp", HALVE), Options())
    (halve,) = helper.shaders
    program = compile_input(text_input("a.frag", SHOW), Options())
    shader = replace(
        program.shaders[0],
        pilot=Pilot(halve.code, halve.work_reg_count, halve.push, result_words=1),
        sysval_ubo=halve.sysval_ubo,
        sysvals=[Sysval("PILOT_RESULTS")],
        push=[(halve.sysval_ubo + 1, 0)] * len(program.shaders[0].push),
    )
    gpu, quad = Gpu(), Quad((16, 16))
    device = CompiledDevice(load_binary([shader], helper.interface), gpu)
    context = quad.start(device)
    for x in (0.4, 1.6):
        context.uniforms.set("x", [x])
        quad.play(device, context)
        assert to_floats(context.window.buffers.targets[0]) == pytest.approx(x / 2)
    assert gpu.pilot_counts.tuples == 2 * halve.stats[0].tuples
