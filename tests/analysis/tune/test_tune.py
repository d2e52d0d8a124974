import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from report_support import ROOT, command, cost_of, fragment, write

import asbru
from asbru.analysis.tune.search import Goal, make_bench
from asbru.driver.inputs import text_input

WORK = "vec4 d = (c * c + c) * c * 0.25;\no = (((d * c + d) * d + c) * d + c) * 0.2;"
COLOURS = fragment(f"vec4 c = texture(t, uv);\n{WORK}", "uniform sampler2D t;")
BLUR = (ROOT / "tests/cases/blur-advice.frag").read_text()
VERTEX = """#version 310 es
in vec4 position;
out vec2 uv;
void main() {
    gl_Position = position;
    uv = position.xy;
}
"""


def tuned(text, arguments="a.frag"):
    """The file after `--write`, and the JSON."""
    write({"a.frag": text})
    result = command(f"asbru tune {arguments} --write --format json")
    assert result.exit_code == 0
    return Path("a.frag").read_text(), json.loads(result.stdout)


def narrowed(text):
    return set(re.findall(r"mediump \w+ (\w+)", tuned(text)[0]))


def test_the_figures_are_those_of_the_written_file():
    text, found = tuned(COLOURS)
    assert found["after"]["total"]["arithmetic"] == cost_of(text).total.arithmetic
    assert cost_of(text).worst.most < 0.8 * cost_of(COLOURS).worst.most
    assert 0 < found["worst_error"] <= 1 / 255
    assert text.replace("mediump ", "") == COLOURS


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")
def test_git_applies_the_diff_and_no_other_byte_changes():
    name = "my shaders/é.FRAG"
    data = COLOURS.replace("\n", "\r\n").rstrip().encode()
    data = b"\xef\xbb\xbf" + data.replace(b"vec4 d", b"/* caf\xe9 */\tvec4 d")
    write({name: data})
    patch = command(f"asbru tune '{Path(name).resolve()}'").stdout_bytes
    assert Path(name).read_bytes() == data
    subprocess.run(["git", "apply"], input=patch, check=True, capture_output=True)
    assert Path(name).read_bytes() != data == Path(name).read_bytes().replace(b"mediump ", b"")


@pytest.mark.parametrize(
    ("declarations", "start", "kept"),
    [
        (
            "uniform float t;",
            "float p = t + uv.x; vec4 c = sin(p) * uv.xyxy + uv.yyxx * 0.1;",
            {"t", "p"},
        ),
        ("uniform sampler2D t;", "vec2 at = uv * 0.9; vec4 c = texture(t, at);", {"at", "uv"}),
        ("uniform vec3 eye; in vec3 world;", "vec4 c = (eye - world).xyzx;", {"eye", "world"}),
        ("", "vec2 p = gl_FragCoord.xy - 8.0; vec4 c = fract(p * 0.25).xyxy;", {"p"}),
        ("", "float big = uv.x * 1e6; vec4 c = uv.xyxy * big * 1e-6;", {"big"}),
        ("", "float z = uv.x * 0.7; gl_FragDepth = z; vec4 c = uv.xyxy;", {"z"}),
        (
            "",
            "vec4 c = uv.xyxy; if (uv.x > 9.0) { float rare = uv.y * 3.0; c.x = rare; }",
            {"rare"},
        ),
    ],
    ids=["time", "texel", "far", "pixel", "overflow", "depth", "unreached"],
)
def test_what_needs_32_bits_keeps_them(declarations, start, kept):
    work = WORK.replace("o =", "vec4 e = d * d * d + d;\no = e * e * 0.01 +")
    names = narrowed(
        fragment(f"{start.replace('; if', ';' + chr(10) + 'if')}\n{work}", declarations)
    )
    assert names and not names & kept


def test_every_render_target_is_compared():
    second = "layout(location = 1) out vec4 data;"
    body = f"vec4 c = uv.xyxy;\n{WORK}\nfloat fine = uv.x + 100.0; data = vec4(fract(fine));"
    names = narrowed(
        fragment(body, second).replace("out vec4 o", "layout(location = 0) out vec4 o")
    )
    assert names and "fine" not in names


def test_the_tolerance_decides():
    assert tuned(COLOURS, "a.frag --tolerance 0")[0] == COLOURS
    assert command("asbru tune a.frag --tolerance 3").exit_code == 2


def test_macros_includes_and_prototypes_stay_whole():
    header = "vec4 half_of(vec4 x) { vec4 y = x * 0.5; return y; }"
    start = '\n#include "h.glsl"\n#define DECLARE(n) vec4 n\nvec4 shade(vec4);'
    text = fragment("DECLARE(k) = half_of(uv.xyxy);\no = shade(k);", start)
    text += f"vec4 shade(vec4 c) {{\n{WORK.replace('o =', 'return')}\n}}\n"
    write({"h.glsl": header})
    new, found = tuned(text)
    assert found["changes"] and new.replace("mediump ", "") == text
    assert "\nDECLARE(k)" in new and Path("h.glsl").read_text() == header


def test_a_uniform_that_the_vertex_shader_uses_keeps_its_precision():
    vertex = VERTEX.replace("in vec4", "uniform vec4 k; in vec4").replace(".xy;", ".xy * k.xy;")
    write({"a.vert": vertex})
    new, _ = tuned(fragment(f"vec4 c = uv.xyxy * k;\n{WORK}", "uniform vec4 k;"), "a.vert a.frag")
    assert "uniform vec4 k;" in new and "mediump" in new


def test_linear_work_moves_to_the_vertex_shader_and_draws_the_same():
    body = "vec4 p = vec4(uv, 0.5, 1.0);\no = sin(m * (m * p) + k) + vec4(uv * uv, 0, 0);"
    old = fragment(body, "uniform mat4 m; uniform vec4 k;").replace("310 es", "330")
    write({"a.vert": VERTEX.replace("310 es", "330")})
    scene = {
        "size": [8, 8],
        "vertices": 3,
        "attributes": {"position": [[-1, -1], [3, -1], [-1, 3]]},
    }
    scene["uniforms"] = {"m": np.linspace(0, 0.5, 16).tolist(), "k": [0.1, 0.2, 0.3, 0.4]}
    write({"a.frag": old, "s.json": json.dumps(scene)})
    before = asbru.run("a.vert", "a.frag", scene="s.json").pixels.astype(int)
    new, found = tuned(old, "a.vert a.frag --scene s.json")
    assert "sin(moved1)" in new and "uv * uv" in new
    assert "moved1 = m * (m * vec4(uv, 0.5, 1.0)) + k;" in Path("a.vert").read_text()
    assert found["changes"][0]["inputs"]["the scene"] == 1
    assert (
        abs(asbru.run("a.vert", "a.frag", scene="s.json").pixels - before).max() <= 1 < before.max()
    )


SUM = "o = 0.25 * texture(t, uv - step) + 0.5 * texture(t, uv) + 0.25 * texture(t, uv + step);"
NAMED = """vec2 px = 1.0 / size;
vec3 a = texture(t, uv).rgb; // centre
vec3 b = texture(t, uv + vec2(px.x, 0.0)).rgb;
vec3 mean = (a + b) / 2.0;
o = vec4(mean, 1.0);"""
TABLE = """const float w[3] = float[](0.4, 0.2, 0.1);
vec2 px = 1.0 / vec2(textureSize(t, 0));
vec4 sum = texture(t, uv) * w[0];
for (int i = 1; i < 3; i++) {
    sum += texture(t, uv + vec2(0, i) * px) * w[i];
    sum += texture(t, uv - vec2(0, i) * px) * w[i];
}
o = sum;"""


@pytest.mark.parametrize(
    ("body", "taps"), [(SUM, 2), (NAMED, 1), (TABLE, 3)], ids=["sum", "named", "table"]
)
def test_taps_are_merged_however_they_are_written(body, taps):
    new, _ = tuned(fragment(body, "uniform sampler2D t; uniform vec2 step, size;"))
    assert new.count("texture(") == taps and "linear filter" in new
    assert ("// centre" in new) == ("// centre" in body)


@pytest.mark.parametrize(
    "text",
    [
        BLUR.replace("vec2(x, y) * texel", "vec2(x, y) * 2.0 * texel"),
        BLUR.replace(
            "w * texture(image, uv + vec2(x, y) * texel)",
            "w * sqrt(texture(image, uv + vec2(x, y) * texel))",
        ),
        BLUR.replace("void main", "#define R 2\nvoid main").replace("<= 2", "<= R"),
    ],
    ids=["two texels apart", "not linear", "a macro"],
)
def test_other_taps_are_not_rewritten(text):
    assert "for (int y" in tuned(text)[0]


def test_taps_stay_if_the_scene_shows_that_they_cannot_merge():
    write({"a.frag": BLUR})
    found = json.loads(command("asbru tune a.frag --uniform texel=0.3,0.3 --format json").stdout)
    (taps,) = [change for change in found["changes"] if change["kind"] == "taps"]
    assert not taps["applied"] and "they are not" in taps["message"]


def test_a_shader_that_draws_nothing_is_not_changed():
    write({"a.frag": COLOURS.replace("vec4 d", "if (uv.x < 9.0) discard;\nvec4 d")})
    result = command("asbru tune a.frag")
    assert result.stdout == "" and "Nothing was drawn" in " ".join(result.stderr.split())


def test_other_stages_are_refused_by_name():
    write({"a.vert": VERTEX})
    with pytest.raises(asbru.SourceError, match="needs a fragment shader"):
        command("asbru tune a.vert")


def test_long_chains_of_operators_and_variables_do_not_overflow_the_stack():
    chain = "".join(f"float v{n + 1} = v{n};\n" for n in range(1100))
    body = f"float v0 = k;\n{chain}o = texture(t, uv) * v1100{' + k' * 1100};"
    text = fragment(body, "uniform float k; uniform sampler2D t;").replace("310 es", "330")
    assert tuned(text, "a.frag -O0")[0] == text


def test_an_input_that_makes_a_loop_run_far_longer_is_not_used():
    body = "o = vec4(0.1); for (float x = 0.0; x <= time; x += 1.0) o += texture(t, uv + x) * 0.01;"
    source = text_input("a.frag", fragment(body, "uniform sampler2D t; uniform highp float time;"))
    bench = make_bench(asbru.Options(), Goal(), source, int)
    stresses = {trial.stress for trial in bench.usable(bench.maker.varied(4))}
    assert "large textures" in stresses and "large times" not in stresses
