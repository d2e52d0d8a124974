import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from asbru.driver.compile import link_input
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.execute.replay import replay
from asbru.execute.run import load_nir, render, run
from asbru.execute.scenes.scene import read_scene
from asbru.source.diagnostics import SourceError

PROGRAM = """\
[vertex shader]
attribute mat2 place;
void main() { gl_Position = vec4(place[1], 0, 1); }
[fragment shader]
uniform sampler2D pictures[2];
uniform float gains[2];
void main() { gl_FragColor = gains[1] * texture2D(pictures[1], vec2(0.5)); }
"""
# A stored version 1 scene, which every later release must read.
SCENE = {
    "size": [10, 10],
    "vertices": 3,
    "attributes": {"place": [[0, 0, -1, -1], [0, 0, 3, -1], [0, 0, -1, 3]], "spare": [[1]] * 3},
    "uniforms": {"gains[0]": [0, 2], "absent": [1]},
    "textures": {"pictures[1]": {"size": [1, 1, 1], "texels": "102030c0"}},
    "expected": "204060ff" * 100,
}


@pytest.fixture
def draw(tmp_path):
    def draw(**changes):
        (tmp_path / "a.shader_test").write_text(PROGRAM)
        data = gzip.compress(json.dumps(SCENE | changes).encode("utf-8-sig"))
        (tmp_path / "a.scene.json.gz").write_bytes(data)
        return run(tmp_path / "a.shader_test", engine="nir")

    return draw


@pytest.mark.parametrize(("wrong", "result"), [(0, "pass"), (2, "pass"), (3, "fail")])
def test_two_percent_may_differ(draw, wrong, result):
    assert draw(expected="234060ff" * wrong + "224060ff" * (100 - wrong)).result == result


def test_unchecked_pixels_are_ignored(draw):
    expected = "00000000" * 50 + "204060ff" * 50
    assert draw(expected=expected, check="0" * 50 + "1" * 50).result == "pass"
    assert draw(expected=expected).message.startswith("50 of 100 checked pixels differ; at (0, 0)")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2, "size": "new"}, "format version 2 needs a newer asbru"),
        ({"size": [0, 4]}, r"\$.size\[0\]"),
        ({"size": [16000, 16000], "expected": None}, "out of range"),
        ({"vertices": 4}, "needs 4 rows"),
        ({"expected": "00"}, "must hold 400 bytes"),
        ({"check": "1x1"}, "100 characters"),
        ({"textures": {"t": {"size": [1, 1, 1], "texels": "zz"}}}, "hexadecimal"),
    ],
)
def test_bad_scenes_name_the_file_and_cause(draw, changes, message):
    with pytest.raises(SourceError, match=f"a.scene.json.gz:.*{message}"):
        draw(**changes)


def test_broken_json_has_a_line_and_a_column(tmp_path):
    (tmp_path / "a.json").write_text('{\n  "size": [1, 1]\n  "vertices": 3\n}')
    with pytest.raises(SourceError, match=r"a\.json:3:3: this is not JSON"):
        read_scene(tmp_path / "a.json")


def test_a_wrong_value_has_a_line_and_a_column(tmp_path):
    (tmp_path / "a.json").write_text('{"vertices": 3, "mode": "lines",\n "size" : [ 1,\n  -1]}')
    with pytest.raises(SourceError, match=r"a\.json:3:3: Expected `int` >= 1"):
        read_scene(tmp_path / "a.json")


def test_only_names_that_the_source_declares_nowhere_get_a_warning(tmp_path):
    (tmp_path / "fog.h").write_text("#ifdef FOG\nuniform float fog; // not absent\n#endif\n")
    text = PROGRAM.replace("uniform float", '#include "fog.h"\nuniform float')
    (tmp_path / "a.shader_test").write_text(text)
    uniforms = SCENE["uniforms"] | {"fog": [1]}
    (tmp_path / "a.scene.json").write_text(json.dumps(SCENE | {"uniforms": uniforms}))
    result = run(tmp_path / "a.shader_test")
    assert result.result == "pass"
    assert result.warnings == [
        "the scene sets the attribute 'spare', which the source does not declare",
        "the scene sets the uniform 'absent', which the source does not declare",
    ]


def test_a_scene_that_compares_nothing_says_so(draw):
    assert "no pixel to compare" in draw(check="0" * 100).warnings[0]
    assert "key 'expect' means nothing" in draw(expected=None, expect="00").warnings[0]


def test_render_neither_clamps_nor_rounds(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(SCENE))
    linked = link_input(text_input("a.shader_test", PROGRAM), Options())
    colors = render(load_nir(linked.shaders, linked.interface), read_scene(tmp_path / "a.json"))
    assert colors.shape == (10, 10, 4) and colors[..., 3] == pytest.approx(2 * 0xC0 / 255)


def test_a_capture_fails_against_another_scene(shared):
    capture, other, *_ = sorted((shared / "corpus/glmark2").glob("*.g52.json.gz"))
    assert replay(capture).result == "pass"
    scene = other.with_name(other.name.replace(".g52.", ".scene."))
    assert replay(capture, scene).result == "fail"


@pytest.mark.parametrize(("depth_test", "green"), [(False, 255), (True, 0)])
def test_depth_test(tmp_path, depth_test, green):
    (tmp_path / "a.shader_test").write_text(
        "[vertex shader]\nattribute vec4 place;\nvoid main() { gl_Position = place; }\n"
        "[fragment shader]\nvoid main() { gl_FragColor = vec4(gl_FragCoord.z > 0.5); }\n"
    )
    places = [[x, y, z] for z in (-0.5, 0.5) for x, y in ((-1, -1), (3, -1), (-1, 3))]
    scene = {"size": [2, 2], "vertices": 6, "attributes": {"place": places}}
    (tmp_path / "a.scene.json").write_text(json.dumps(scene | {"depth_test": depth_test}))
    assert (run(tmp_path / "a.shader_test", engine="nir").pixels[..., 1] == green).all()


@pytest.mark.parametrize("engine", ["nir", "bifrost"])
@pytest.mark.parametrize(
    ("blend", "red"), [("none", 102), ("alpha", 45), ("premultiplied", 178), ("additive", 204)]
)
def test_blending_two_layers(tmp_path, engine, blend, red):
    (tmp_path / "a.shader_test").write_text(
        "[vertex shader]\nattribute vec4 place;\nvoid main() { gl_Position = place; }\n"
        "[fragment shader]\nvoid main() { gl_FragColor = vec4(0.4, 0, 0, 0.25); }\n"
    )
    scene = {
        "size": [2, 2],
        "vertices": 6,
        "attributes": {"place": [[-1, -1], [3, -1], [-1, 3]] * 2},
    }
    (tmp_path / "a.scene.json").write_text(json.dumps(scene | {"blend": blend}))
    pixels = run(tmp_path / "a.shader_test", engine=engine).pixels
    assert pixels[..., 0].astype(int) == pytest.approx(red, abs=1)


def test_the_demo_draws_what_its_unoptimised_nir_does(tmp_path):
    demo, small = Path(__file__).parents[3] / "examples/demo.shader_test", tmp_path / "demo.json"
    scene = json.loads(demo.with_suffix(".scene.json").read_text()) | {"size": [64, 36]}
    small.write_text(json.dumps(scene))
    linked = link_input(text_input(demo.name, demo.read_text()), Options())
    colors = render(load_nir(linked.shaders, linked.interface), read_scene(small))
    picture = np.rint(colors.clip(0, 1) * 255).astype(np.uint8)
    assert len(np.unique(picture.reshape(-1, 4), axis=0)) > 500
    small.write_text(json.dumps(scene | {"expected": picture.tobytes().hex()}))
    assert run(demo, scene=small).result == "pass"
