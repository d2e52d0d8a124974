import re
import shutil
from pathlib import Path

import pytest

from asbru.driver.inputs import file_input, text_input
from asbru.driver.options import Options
from asbru.execute.replay import replay
from asbru.execute.run import Settings, run_input
from asbru.source.diagnostics import SourceError

SCRIPTS = sorted((Path(__file__).parent / "scripts").glob("*.shader_test"))
WHOLE_PROGRAMS = [path for path in SCRIPTS if not path.name.startswith("no_")]
GREEN = """\
[require]
GLSL >= 1.10
SIZE 4 4
[vertex shader passthrough]
[fragment shader]
uniform vec2 dim;
void main() { gl_FragColor = vec4(dim.x, 1, dim.y, 1); }
[test]
draw rect -1 -1 2 2
"""


def run(program, **settings):
    return run_input(Options(), Settings(use_cache=False, **settings), program)


def run_text(text):
    return run(text_input("a.shader_test", text), engine="nir")


@pytest.mark.parametrize("engine", ["nir", "bifrost"])
@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_script_passes(path, engine):
    result = run(file_input(path), engine=engine)
    assert (result.result, result.message) == ("pass", "")


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_script_fails_without_its_draws(path):
    text = re.sub(r"^(draw|compute) .*", "", path.read_text(), flags=re.MULTILINE)
    assert run_text(text).result == "fail"


@pytest.mark.parametrize("path", WHOLE_PROGRAMS, ids=lambda path: path.stem)
def test_a_recording_replays_with_the_same_pixels_and_counts(path, tmp_path):
    first = run(file_input(shutil.copy(path, tmp_path)), record=True)
    (tmp_path / f"{path.stem}.g52.json.gz").write_bytes(first.recording.data)
    again = replay(tmp_path / f"{path.stem}.g52.json.gz")
    assert (again.result, again.executed) == ("pass", first.executed)
    assert first.executed.tuples > 0 and (again.pixels == first.pixels).all()


def test_a_sampler_cannot_be_set_to_infinity():
    text = GREEN.replace("vec2 dim;", "sampler2D map;").replace("dim", "texture2D(map, vec2(0))")
    with pytest.raises(SourceError, match="10:1: 'map' needs the number of a texture unit"):
        run_text(text + "uniform float map 1e39")


def test_a_failed_probe_says_where_and_what():
    result = run_text(GREEN + "uniform vec2 dim 0.2 0\ndraw rect 0 0 1 1\nprobe all rgb 0 1 0")
    assert result.result == "fail"
    expected = "a.shader_test:12:1: probe at (2, 2): expected (0, 1, 0), got (0.2, 1, 0)"
    assert result.message == expected


@pytest.mark.parametrize(("tolerance", "result"), [(0.01, "fail"), (0.03, "pass")])
def test_tolerance(tolerance, result):
    script = f"tolerance {tolerance} 0 0 0\nprobe rgba 1 1 0.02 1 0 1"
    assert run_text(GREEN + script).result == result


def test_a_file_saved_on_windows_gives_the_same_result():
    text = "\ufeff" + (GREEN + "probe all rgb 0 1 0  # grün\n").replace("\n", "\r\n")
    assert run(text_input("A B.SHADER_TEST", text), engine="nir").result == "pass"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("patch parameter vertices 3", "patch parameter vertices"),
        ("enable GL_STENCIL_TEST", "enable GL_STENCIL_TEST"),
        ("draw rect patch -1 -1 2 2", "draw rect patch"),
        ("draw arrays GL_PATCHES 0 2", "GL_PATCHES"),
        ("uniform double d 1", "uniform double"),
    ],
)
def test_other_commands_skip_by_name(command, name):
    result = run_text(GREEN + command)
    assert result.result == "skip" and name in result.message


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("draw rect 0 0 1", "10:16: expected a number"),
        ("clear color 0 0 x 0", "10:17: expected a number, not 'x'"),
        ("uniform vec2 dimm 0 0", "10:14: the program has no uniform 'dimm'"),
        ("uniform vec3 dim 0 0 0", "10:14: 'dim' has 2 components"),
        ("probe rgb 4 0 0 1 0", "outside the framebuffer"),
        ("probe ssbo uint 0 0 == 1", "storage buffer 0 has no word at byte 0"),
        ("texture rgbw 0 (16000, 16000)", "10:1: size 16000x16000x1 is out of range"),
        ("ssbo 0 4000000000", "10:8: expected an integer from 0 to"),
        ("fb tex 2d 3", "no texture on unit 3"),
        ("ortho 0 0 0 1", "the view volume is empty"),
        ("compute 1 1 1", "10:1: the program has no compute shader"),
    ],
)
def test_bad_commands_are_located(command, message):
    with pytest.raises(SourceError, match=re.escape(message)) as caught:
        run_text(GREEN + command)
    assert str(caught.value).startswith("a.shader_test:10:")


def test_a_draw_past_the_limit_fails_at_once():
    result = run_text(GREEN + "draw instanced rect 4000000000 -1 -1 2 2")
    assert result.result == "fail" and "vertices in one draw" in result.message


def test_too_many_pixels_fail_at_once():
    text = GREEN.replace("SIZE 4 4", "SIZE 64 64") + "draw instanced rect 100000 -1 -1 2 2"
    assert "boxes hold more than" in run_text(text).message


@pytest.mark.parametrize(("verb", "result"), [("enable", "pass"), ("disable", "fail")])
def test_the_shader_sizes_points_only_when_enabled(verb, result):
    text = next(path for path in SCRIPTS if path.stem == "points").read_text()
    text = text.replace("[test]", f"[test]\n{verb} GL_PROGRAM_POINT_SIZE")
    assert run_text(text).result == result


def test_clear_leaves_a_buffer_that_has_no_clear_value():
    script = "clear depth 0.5\nclear\nprobe all rgb 0 1 0\nprobe depth 0 0 0.5"
    assert run_text(GREEN + script).result == "pass"
