"""What GLSL leaves open is no difference, and the verifier still sees the rest."""

import pytest

from asbru.analysis.verify.verifier import Settings, verify
from asbru.driver.compile import link_input
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.execute.interpreter.trial.harness import interpreted, run_trial
from asbru.execute.interpreter.trial.inputs import InputMaker
from asbru.execute.interpreter.trial.oracle import Oracle

FRAGMENT = "#version 300 es\nprecision {} float;\nin highp vec2 v;\nout vec4 color;\n{}\n"
COMPUTE = """#version 310 es
layout(local_size_x = 8) in;
uniform int count;
layout(std430) buffer Data {{ float values[]; }};
shared float tile[8];
void main() {{ int i = int(gl_LocalInvocationIndex); {} }}
"""
VARYING = """[vertex shader]
#version 300 es
in vec4 tint;
out vec4 shade;
void main() { gl_Position = tint; shade = tint.yzwx * 2.0 - 1.0; }
[fragment shader]
#version 300 es
in mediump vec4 shade;
out mediump vec4 color;
void main() { color = shade; }
"""
HASH = """void main() {
    vec2 p = v;
    color = vec4(fract(sin(p.x * 70.0) * 12345.5) * 0.3 + p.y, p, 1);
}"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.frag", FRAGMENT.format("mediump", HASH)),
        ("a.shader_test", VARYING),
        ("a.comp", COMPUTE.format("if (i < count) tile[i] = 2.0; barrier(); values[i] = tile[0];")),
        ("a.comp", COMPUTE.format("for (int k = 0; k < 4; k++) values[i * count + k] = float(i);")),
    ],
    ids=["mediump in 32 bits", "varyings that cancel", "shared memory never stored", "a race"],
)
def test_correct_code_passes(name, text):
    (verdict,) = verify([Options()], Settings(), text_input(name, text))
    assert (verdict.result, verdict.message) == ("pass", "")


def outputs_and_oracle(body):
    source = text_input("a.frag", FRAGMENT.format("highp", f"void main() {{ {body} }}"))
    linked = link_input(source, Options())
    executable = interpreted(linked.shaders, linked.interface)
    inputs = InputMaker(linked.shaders, linked.interface).make(seed=0)
    return run_trial(executable, inputs), Oracle(executable, inputs)


@pytest.mark.parametrize(("gain", "wrong"), [(43758.0, 0), (0.0, 1)])
def test_one_odd_output_is_explained_only_by_a_close_call(gain, wrong):
    hashes = [f"step(0.97, fract(sin(v.x * {n}.3) * {gain}))" for n in range(3)]
    outputs, oracle = outputs_and_oracle(f"color = vec4({' * '.join(hashes)}, v, 1.0);")
    outputs["color 0"].words[0, 0] = 0x3F800000
    assert oracle.compare(outputs).wrong == wrong


def test_a_sample_whose_level_is_undefined_is_not_compared():
    text = "uniform sampler2D t; void main() { color = vec4(v, 0, 1); if (v.x > 0.5) color = {}; }"
    source = FRAGMENT.format("highp", text.replace("{}", "texture(t, v * 9.0) * 1e-3 + 1.0"))
    linked = link_input(text_input("a.frag", source), Options())
    executable = interpreted(linked.shaders, linked.interface)
    inputs = InputMaker(linked.shaders, linked.interface).make(seed=0)
    oracle, outputs = Oracle(executable, inputs), run_trial(executable, inputs)
    before = oracle.results()
    outputs["color 0"].words[:] = 0
    assert 0 < oracle.compare(outputs).compared < before
