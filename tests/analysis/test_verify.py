"""The verifier and the reducer, with faults planted in the compiler."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from asbru import nir
from asbru.analysis.verify.reducer import reduce
from asbru.analysis.verify.verifier import BACK_END, Settings, verify
from asbru.cli.app import app
from asbru.driver import compile as driver
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.execute.interpreter.noise import Noise
from asbru.execute.interpreter.trial.bulk import BulkErrors
from asbru.source.diagnostics import SourceError
from planted_miscompiles import planted

QUICK = Options(level=1)
WATER = """#version 300 es
precision highp float;
uniform vec4 tint;
uniform sampler2D map;
in vec2 place;
out vec4 color;
void main() {
    // Two halves, which differ.
    vec4 texel = texture(map, place);
    mediump float wave = sin(place.x * 3.0) * 0.5;
    if (place.y > 0.5) {
        texel.g = max(texel.g * 2.0, wave) + tint.x;
    }
    color = texel * tint + wave;
}
"""
GATHER = """#version 310 es
layout(local_size_x = 8) in;
uniform int count, stride;
layout(std430, binding = 0) buffer Data { float values[]; };
layout(std430, binding = 1) buffer Indices { int indices[]; };
layout(std430, binding = 2) buffer Sums { float sums[]; };
void main() {
    int i = int(gl_GlobalInvocationID.x);
    float sum = 0.0;
    for (int k = 0; k < count; k++) sum += values[indices[k] * stride + i];
    sums[i] = sum;
}
"""


def fragment(body):
    head = "#version 300 es\nprecision highp float;\nin vec2 v;\nout vec4 color;\n"
    head += "uniform sampler2D t;\n" * ("texelFetch" in body)
    return text_input("a.frag", f"{head}void main() {{ {body} }}\n")


def confuse_max(shader):
    nir.rewrite(shader, lambda b, i: b.fmin(*i.srcs) if i.op is nir.ops.fmax else None)


@pytest.fixture
def faulty_pass(monkeypatch):
    optimise = driver.PIPELINE["optimise"]

    def with_fault(state):
        for name, change in (("harmless", lambda shader: None), ("confuse_max", confuse_max)):
            for shader in state.shaders:
                change(shader)
                state.observe(name, shader)
        optimise(state)

    monkeypatch.setitem(driver.PIPELINE, "optimise", with_fault)


@pytest.mark.parametrize(("name", "text"), [("a.frag", WATER), ("a.comp", GATHER)])
def test_correct_code_passes(name, text):
    targets = [QUICK, Options(core="g71", level=0)]
    for verdict in verify(targets, Settings(), text_input(name, text)):
        assert (verdict.result, verdict.coverage) == ("pass", 1)
        assert 0.9 * verdict.outputs < verdict.compared <= verdict.outputs


def test_some_run_lets_an_infinity_live_until_it_makes_an_undefined_nan():
    def survives(serial, number):
        lanes = np.full(64, number, np.float32).view(np.uint32)
        after = Noise(serial).jittered(lanes, np.zeros(64, np.float32)).view(np.float32)
        return not np.isfinite(after).any()

    kinds = {(survives(serial, np.inf), survives(serial, np.nan)) for serial in range(8)}
    assert kinds == {(False, False), (True, False), (True, True)}


def test_the_first_wrong_pass_is_named(faulty_pass):
    (verdict,) = verify([QUICK], Settings(), text_input("a.frag", WATER))
    assert (verdict.result, verdict.first_pass) == ("differs", "confuse_max")
    assert "color 0[" in verdict.message


def test_the_back_end_is_blamed_when_the_passes_are_right(monkeypatch):
    generate = driver.PIPELINE["generate_code"]

    def with_fault(state):
        confuse_max(state.shaders[0])
        generate(state)

    monkeypatch.setitem(driver.PIPELINE, "generate_code", with_fault)
    (verdict,) = verify([QUICK], Settings(), fragment("color = vec4(max(v.x, v.y));"))
    assert (verdict.result, verdict.first_pass) == ("differs", BACK_END)


@pytest.mark.parametrize("body", ["discard;", "color = vec4(sqrt(-1.0 - abs(v.x)));"])
def test_discards_or_nans_alone_are_no_pass(body):
    (verdict,) = verify([QUICK], Settings(), fragment(body))
    assert (verdict.result, verdict.compared) == ("inconclusive", 0)


def test_chaotic_outputs_are_not_counted():
    body = "color = vec4(fract(sin(dot(v, vec2(12.9, 78.2))) * 4375853.0), v, 1.0);"
    (verdict,) = verify([QUICK], Settings(), fragment(body))
    assert verdict.result == "pass"
    assert verdict.compared == pytest.approx(0.75 * verdict.outputs, rel=0.02)


HIDDEN = {
    "behind two exact settings": """
        uniform int mode; uniform float gain;
        void main() {
            color = vec4(v, v);
            if (mode == 70001) { if (gain == 300.0) color.x = max(v.x, v.y); }
        }""",
    "behind a minimum": """
        uniform float far;
        void main() { color = vec4(min(far - 200.0, max(v.x, v.y))); }""",
    "in a small term": """
        uniform mediump sampler2D map;
        void main() {
            mediump vec2 small = texture(map, v).xy, large = texture(map, v.yx).xy;
            color = vec4(large.x + large.y + 0.0005 * max(small.x, small.y));
        }""",
}


@pytest.mark.parametrize("name", HIDDEN)
def test_inputs_are_found_that_show_a_hidden_fault(name, faulty_pass):
    head = "#version 300 es\nprecision highp float; in vec2 v; out vec4 color;"
    settings = Settings(nir_only=True, finds_pass=False)
    (verdict,) = verify([QUICK], settings, text_input("a.frag", head + HIDDEN[name]))
    assert verdict.result == "differs"


def test_a_large_workgroup_is_not_the_only_one(faulty_pass):
    text = """#version 310 es
        layout(local_size_x = 128) in;
        layout(std430, binding = 0) buffer Data { float data[]; };
        void main() {
            uvec3 at = gl_GlobalInvocationID;
            data[at.x + 256u * at.z] = max(float(at.z), 0.0);
        }"""
    (verdict,) = verify([QUICK], Settings(nir_only=True), text_input("a.comp", text))
    assert verdict.result == "differs"


def test_errors_beyond_the_noise_show_in_bulk():
    random, every = np.random.default_rng(0), np.ones((128, 1), np.bool_)

    def around_one(error):
        return (1 + error * random.standard_cauchy((128, 1))).astype(np.float32).view(np.uint32)

    bulk = BulkErrors(around_one(0), every)
    for _ in range(48):
        bulk.widen(around_one(0.01), every)
    assert not bulk.excess(around_one(0.01), every)
    assert "50% of the threads are off" in bulk.excess(around_one(0.1), every)


def test_planted_miscompiles_are_caught():
    mutants = planted(QUICK, 8, text_input("a.frag", WATER))
    assert [mutant.caught for mutant in mutants] == [True] * 8


def test_glsl_is_reduced(faulty_pass):
    found = reduce(QUICK, Settings(trials=1, nir_only=True), text_input("a.frag", WATER))
    assert found.failure.startswith("differs")
    assert "max(" in found.text
    assert not any(gone in found.text for gone in ("if (", "sin(", "tint", "//"))


def test_nir_is_reduced(faulty_pass):
    shader = driver.link_input(text_input("a.frag", WATER), QUICK).shaders[0]
    program = text_input("a.nir", nir.format(shader))
    found = reduce(QUICK, Settings(trials=1, nir_only=True), program, attempts=80)
    assert nir.ops.fmax in [instr.op for instr in nir.instructions(nir.parse(found.text))]
    assert found.text.count("\n") < 0.7 * found.lines_before


def test_a_crash_is_reduced(monkeypatch):
    def crash(state):
        assert nir.ops.fsin not in [instr.op for instr in nir.instructions(state.shaders[0])], "sin"

    monkeypatch.setitem(driver.PIPELINE, "optimise", crash)
    found = reduce(QUICK, Settings(trials=1, nir_only=True), text_input("a.frag", WATER))
    assert found.failure.startswith("crashes")
    assert "sin(" in found.text
    assert "max(" not in found.text


def test_only_a_failure_can_be_reduced():
    with pytest.raises(SourceError, match="nothing to reduce"):
        reduce(QUICK, Settings(), fragment("color = v.xyxy;"))
    with pytest.raises(SourceError, match=r"a\.frag:5:.*'w'"):
        reduce(QUICK, Settings(), fragment("color = w;"))


def test_the_commands(tmp_path, faulty_pass):
    (tmp_path / "bad one.frag").write_text(WATER)
    (tmp_path / "broken.frag").write_text("void main() { x; }")
    (tmp_path / "good.comp").write_text(GATHER)
    ran = CliRunner().invoke(app, ["verify", str(tmp_path), "-O1", "-j1", "--format", "json"])
    results = [json.loads(line)["result"] for line in ran.stdout.splitlines()]
    assert (ran.exit_code, results) == (1, ["differs", "error", "pass"])

    small = tmp_path / "small.frag"
    arguments = [str(tmp_path / "bad one.frag"), "-O1", "--nir-only", "--trials", "1"]
    ran = CliRunner().invoke(app, ["reduce", *arguments, "--attempts", "20", "-o", str(small)])
    assert ran.exit_code == 0
    assert len(small.read_text()) < len(WATER)
    ran = CliRunner().invoke(app, ["verify", str(small), *arguments[1:]])
    assert "first wrong after confuse_max" in ran.stdout


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="glslang is not installed")
def test_spirv_is_verified():
    text = GATHER.replace(
        "uniform int count, stride;", "layout(push_constant) uniform P { int count, stride; };"
    )
    (verdict,) = verify([Options(level=1, vulkan=True)], Settings(), text_input("a.comp", text))
    assert verdict.result == "pass"


@pytest.mark.parametrize(
    "body",
    [
        "color = vec4(fract(sin(max(v.x, v.y) * 78.233 + v.x * 12.9898 + 50.0) * 43758.5453));",
        "mediump vec2 m = v; color = vec4(m.x * m.y + 8.0 + max(m.x, m.y) * 0.0005);",
        "color = texelFetch(t, ivec2(-9), 0) + max(v.x, v.y);",
    ],
    ids=["in a hash", "below mediump's rounding", "beside a texel outside its texture"],
)
def test_a_wrong_pass_is_found_where_a_real_gpu_would_hide_it(faulty_pass, body):
    (verdict,) = verify([QUICK], Settings(trials=2), fragment(body))
    assert (verdict.result, verdict.first_pass) == ("differs", "confuse_max")


def test_a_regrouped_hash_passes():
    body = "color = vec4(fract(sin((v.x * 0.3 + 5.0) * 78.233 + v.x * 1.7) * 43758.5453 * 0.7));"
    (verdict,) = verify([Options()], Settings(trials=4, nir_only=True), fragment(body))
    assert verdict.result == "pass" and verdict.compared > 0.9 * verdict.outputs
