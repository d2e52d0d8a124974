"""`asbru precision` on shaders whose trouble is known."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from asbru.analysis.precision.losses import analyse_precision
from asbru.cli.app import app
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.execute.run import Settings

RINGS = """#version 300 es
precision mediump float;
uniform float time;
in vec2 place;
out vec4 color;
void main() {
    vec2 pixel = place * 400.0;
    float radius = sqrt(dot(pixel, pixel));
    float wave = sin(place.x * 20.0 + time);
    color = vec4(radius / 600.0, 0.5 + 0.5 * wave, 0.0, 1.0);
}
"""


def analyse(text, name="a.frag", **settings):
    return analyse_precision(Options(level=1), Settings(**settings), text_input(name, text), top=2)


def test_the_overflow_and_the_lossy_line_are_named():
    overflow, lossy = analyse(RINGS, size=(32, 32), uniforms={"time": [900]}).findings
    assert (overflow.line, lossy.line) == (8, 9)
    assert overflow.overflow > 65504
    assert lossy.overflow == 0
    assert 10 < lossy.loss.worst < 64  # Halves near 900 are 0.5 apart.


def test_highp_loses_nothing():
    report = analyse(RINGS.replace("mediump", "highp"), size=(8, 8))
    assert (report.mediump_lines, report.findings, report.loss.worst) == (0, [], 0)


def test_a_constant_that_no_half_can_hold():
    text = RINGS.replace("place * 400.0", "place * 70000.0 / (time + 500.0)")
    overflows = {each.line: each.overflow for each in analyse(text, size=(8, 8)).findings}
    assert overflows[7] == 70000


def test_a_branch_that_is_not_taken_does_not_overflow():
    text = RINGS.replace("sqrt(dot(pixel, pixel))", "length(place)").replace(
        "    color =", "    if (time > 5.0) { radius = dot(pixel, pixel); }\n    color ="
    )
    assert not any(each.overflow for each in analyse(text, size=(8, 8)).findings)


def test_a_compute_shader_runs_on_generated_inputs():
    text = """#version 310 es
        precision mediump float;
        layout(local_size_x = 8) in;
        layout(std430, binding = 0) buffer Data { float values[]; };
        void main() {
            float shifted = values[gl_GlobalInvocationID.x] + 500.0;
            values[gl_GlobalInvocationID.x] = fract(shifted);
        }"""
    report = analyse(text, "a.comp")
    assert report.pictures == {}
    assert report.findings[0].line in (6, 7)
    assert report.loss.worst > 10


HALVES = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(push_constant) uniform P { float time; int steps; };
void main() {
    float16_t phase = float16_t(time) + float16_t(uv.x) * 40.0hf;
    for (int i = 0; i < steps; i++)
        phase += 0.25hf;
    colour = vec4(0.5 + 0.5 * sin(float(phase)));
}
"""
needs_glslang = pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang")


def analyse_vulkan(text, name, **settings):
    return analyse_precision(Options(vulkan=True), Settings(**settings), text_input(name, text))


@needs_glslang
def test_explicit_halves_overflow_and_lose():
    def at(time, steps=0):
        uniforms = {"time": [time], "steps": [steps]}
        return analyse_vulkan(HALVES, "a.frag", size=(16, 1), uniforms=uniforms)

    assert [(each.line, each.overflow) for each in at(70000).findings] == [(7, 70000)]
    assert at(0).loss.worst < 1
    assert [(each.line, each.loss.worst > 30) for each in at(3000).findings] == [(7, True)]
    # Halves near 1024 are 1 apart, so the loop adds nothing.
    assert at(1024, steps=12).findings[0].line == 9
    phase = 1024 + (np.arange(16) + 0.5) / 16 * 40 + 3
    wide = at(1024, steps=12).pictures["32"][0, :, 0]
    assert wide == pytest.approx(255 * (0.5 + 0.5 * np.sin(phase)), abs=1)


@needs_glslang
def test_both_halves_of_a_word_in_a_buffer_are_compared():
    text = """#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        #extension GL_EXT_shader_16bit_storage : require
        layout(binding = 0) buffer Data { f16vec2 values[]; };
        void main() {
            values[gl_GlobalInvocationID.x].x = fract(values[gl_GlobalInvocationID.x].x + 2048.0hf);
        }"""
    report = analyse_vulkan(text, "a.comp")
    assert report.findings[0].line == 6 and report.loss.worst > 50


@pytest.mark.parametrize(("precision", "loses"), [("mediump", True), ("highp", False)])
def test_a_compute_shader_that_writes_only_integers(precision, loses):
    text = f"""#version 310 es
        precision {precision} float;
        layout(local_size_x = 8) in;
        layout(rgba32ui, binding = 0) writeonly uniform highp uimage2D target;
        void main() {{
            float x = float(gl_GlobalInvocationID.x) + 0.3;
            imageStore(target, ivec2(gl_GlobalInvocationID.xy), uvec4(fract(x + 1024.0) * 10.0));
        }}"""
    assert (analyse(text, "a.comp").loss.worst > 100) == loses


def test_a_blank_picture_does_not_pass():
    report = analyse(RINGS.replace("400.0;", "4.0; discard;"), size=(2, 2))
    assert report.failure(255) == "nothing was compared"


def test_the_command_writes_three_pictures(tmp_path):
    (tmp_path / "rings.frag").write_text(RINGS)
    arguments = ["precision", str(tmp_path / "rings.frag"), "--size", "16x8", "-o", str(tmp_path)]
    ran = CliRunner().invoke(app, [*arguments, "--format", "json"])
    paths = json.loads(ran.stdout)["pictures"]
    wide, narrow, change = (np.asarray(Image.open(path), int)[..., 0] for path in paths.values())
    assert ran.exit_code == 0
    assert wide.shape == (8, 16)
    assert narrow[0, -1] == change[0, -1] == 255
    assert wide[0, -1] == pytest.approx(255 * 400 * np.hypot(31 / 32, 15 / 16) / 600, abs=1)
    assert change[-1, 0] < 8

    ran = CliRunner().invoke(app, [*arguments, "--fail-above", "200"])
    assert ran.exit_code == 1
    assert ran.stdout.endswith("Failed: a value overflows.\n")
    assert "rings.frag:8 overflows: it reaches" in ran.stdout
