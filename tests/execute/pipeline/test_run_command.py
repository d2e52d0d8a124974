import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from asbru.cli.app import app
from asbru.execute.run import run

EXAMPLES = Path(__file__).parents[3] / "examples"
SHADER = """\
precision highp float;
uniform sampler2D picture;
uniform vec2 gain;
varying vec2 uv;
void main() { gl_FragColor = texture2D(picture, uv) * gain.xxxy; }
"""


@pytest.fixture
def asbru(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Path("copy.frag").write_text("#version 100\n" + SHADER)
    return lambda *words: CliRunner().invoke(app, [*map(str, words), "-j", "1"])


@pytest.mark.parametrize("source", ["copy.frag", "copy.bin"])
def test_a_picture_survives_a_copying_shader(asbru, source):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 5, 4), np.uint8)
    Image.fromarray(pixels).save("in.png")
    assert asbru("compile", "copy.frag", "-o", "copy.bin").exit_code == 0
    values = ["--uniform", "gain=1,1", "--texture", "picture=in.png"]
    done = asbru("run", source, "--size", "5x3", *values, "--png", "out.png")
    assert done.exit_code == 0 and done.stdout.startswith(f"pass  {source}: ")
    assert (np.asarray(Image.open("out.png")) == pixels).all()


def test_one_bad_file_does_not_stop_a_batch(asbru):
    done = asbru("run", "absent.frag", "copy.frag", "--size", "2", "--format", "json")
    bad, good = map(json.loads, done.stdout.splitlines())
    assert done.exit_code == 1
    assert bad["result"] == "fail" and "cannot read" in bad["message"]
    assert (
        good["result"] == "pass" and good["executed"]["tuples"] >= good["executed"]["clauses"] > 0
    )


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--size", "big"], 2, "is not a size"),
        (["--size", "0x4"], 1, "out of range"),
        (["--uniform", "gain"], 2, "NAME=VALUE"),
        (["--uniform", "gian=1,1"], 1, "no uniform 'gian'; it has gain, picture"),
        (["--uniform", "gain=1,1,1,1"], 1, "takes 2 numbers, not 4"),
        (["--uniform", "gain[1]=1,1"], 1, "there is no 'gain[1]'"),
        (["--uniform", "picture=0.5"], 1, "takes 32-bit integers, not 0.5"),
        (["--uniform", "gain=1"], 1, "takes 2 numbers"),
        (["--texture", "picture=copy.frag"], 1, "not a picture"),
        (["--trace", "left"], 2, "is not X,Y"),
        (["--record", "out"], 1, "whole program"),
        (["--png", "absent/out.png"], 1, "cannot write"),
    ],
)
def test_bad_options(asbru, words, status, message):
    done = asbru("run", "copy.frag", "--size", "2", *words)
    assert done.exit_code == status and message in done.stderr


def test_a_picture_needs_a_2d_sampler_that_exists(asbru):
    Image.new("L", (1, 1)).save("in.png")
    cube = SHADER.replace("2D", "Cube").replace("picture, uv", "picture, uv.xyx")
    Path("cube.frag").write_text(cube)
    assert "not a sampler2D" in asbru("run", "cube.frag", "--texture", "picture=in.png").stderr
    done = asbru("run", "copy.frag", "--texture", "gain=in.png")
    assert "no sampler 'gain'; it has picture" in done.stderr


def test_a_member_of_an_unused_block_may_be_set(asbru):
    Path("a.frag").write_text("#version 330\nuniform B { float k; }; void main() {}")
    assert asbru("run", "a.frag", "--size", "2", "--uniform", "k=1").exit_code == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", ["70000", "1e39", "nan"])
def test_a_uniform_out_of_range_leaks_no_warning(asbru, value):
    Path("a.frag").write_text("uniform mediump float t; void main() { gl_FragColor.x = t * t; }")
    done = asbru("run", "a.frag", "--size", "2", "--uniform", f"t={value}")
    assert (done.exit_code, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("requirement", "status"),
    [
        ("", 1),
        ("GL_ARB_texture_rg", 1),
        ("GL_ARB_gpu_shader5", 1),
        ("GL >= 2.1", 1),
        ("GL_MAX_DRAW_BUFFERS >= 8", 1),
        ("!GL_ARB_tessellation_shader", 1),
        ("GL_ARB_tessellation_shader # patches", 0),
        ("GL ES >= 4.0", 0),
        ("INT GL_MAX_DRAW_BUFFERS >= 9", 0),
        ("!GL_ARB_gpu_shader5", 0),
    ],
)
def test_a_skip_fails_unless_the_test_requires_what_is_absent(asbru, requirement, status):
    text = (EXAMPLES / "histogram.shader_test").read_text()
    text = text.replace("[require]", f"[require]\n{requirement}")
    Path("a.shader_test").write_text(text)
    assert asbru("run", "a.shader_test", "--record", ".").exit_code == 0
    Path("a.shader_test").write_text(text + "patch parameter vertices 3\n")
    for done in (asbru("run", "a.shader_test"), asbru("replay", "a.g52.json.gz")):
        assert done.exit_code == status and done.stdout.startswith("skip")


def test_an_absent_requirement_excuses_a_compile_error_but_no_failed_probe(asbru):
    head = "[require]\nGL_ARB_gpu_shader_fp64\n[fragment shader]\n"
    test = "void main() {}\n[test]\ndraw rect -1 -1 2 2\nprobe all rgb 0 1 0\n"
    Path("a.shader_test").write_text(f"{head}#extension GL_ARB_gpu_shader_fp64 : require\n{test}")
    Path("b.shader_test").write_text(head + test)
    done = asbru("run", "a.shader_test", "--format", "json")
    assert done.exit_code == 0
    assert json.loads(done.stdout)["unmet_requirement"] == "GL_ARB_gpu_shader_fp64"
    assert asbru("run", "b.shader_test").exit_code == 1


@pytest.mark.parametrize(
    ("uniforms", "warnings"),
    [
        ([], ["the draw covered no pixel; uniforms left unset: gain, scale"]),
        (
            ["scale=1"],
            [
                "the draw wrote no pixel: every fragment was discarded or failed the "
                "depth test; uniforms left unset: gain"
            ],
        ),
        (["scale=1", "gain=1"], []),
    ],
)
def test_a_blank_draw_names_the_unset_uniforms(asbru, uniforms, warnings):
    Path("a.vert").write_text(
        "uniform float scale; void main() { gl_Position = vec4(gl_Vertex.xy * scale, 0, 1); }"
    )
    Path("a.frag").write_text("uniform float gain; void main() { if (gain < 0.5) discard; }")
    words = [f"--uniform={each}" for each in uniforms]
    done = asbru("run", "--link", "a.vert", "a.frag", "--size", "4", "--format", "json", *words)
    assert json.loads(done.stdout).get("warnings", []) == warnings
    assert done.stderr.splitlines() == [f"a.vert + a.frag: warning: {each}" for each in warnings]


def test_trace_follows_one_pixel(asbru):
    done = asbru("run", "copy.frag", "--size", "4", "--trace", "3,1")
    assert done.stdout.startswith("draw 1, pixel (3, 1):\n") and "BLEND" in done.stdout
    assert "never ran" in asbru("run", "copy.frag", "--size", "4", "--trace", "9,9").stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda capture: capture["draws"].clear(), "no dispatch for 'compute 4 4 1'"),
        (lambda capture: capture["blobs"].clear(), "there is no blob"),
        (lambda capture: capture["shaders"].clear(), "no compute shader has the id"),
        (lambda capture: capture.update(version=9), "needs a newer asbru"),
    ],
)
def test_damaged_captures(asbru, damage, message):
    Path("a.shader_test").write_text((EXAMPLES / "histogram.shader_test").read_text())
    assert asbru("run", "a.shader_test", "--record", ".").exit_code == 0
    assert asbru("replay", ".").exit_code == 0
    capture = json.loads(gzip.decompress(Path("a.g52.json.gz").read_bytes()))
    damage(capture)
    Path("a.g52.json").write_text(json.dumps(capture))
    done = asbru("replay", "a.g52.json")
    assert done.exit_code == 1 and message in done.stderr


@pytest.mark.parametrize("name", ["plasma.frag", "ring.frag"])
def test_both_engines_draw_an_example_alike(name):
    simulated, interpreted = (
        run(EXAMPLES / name, size=(24, 24), engine=engine).pixels.astype(int)
        for engine in ("bifrost", "nir")
    )
    assert len(np.unique(simulated.reshape(-1, 4), axis=0)) > 50
    assert (abs(simulated - interpreted).max(2) > 6).mean() < 0.02
