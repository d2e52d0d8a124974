"""Each API's rules for the window, depth, winding and clipping, on both engines."""

import json
from pathlib import Path

import numpy as np
import pytest
from link_support import program_of
from PIL import Image
from spirv_support import glslang, needs_glslang
from typer.testing import CliRunner

import asbru
from asbru.cli.app import app
from asbru.execute.replay import replay
from asbru.execute.run import Settings, run_input
from asbru.source.diagnostics import SourceError

STORED = Path(__file__).parent / "stored"
VERTEX = """#version 450
    layout(location = 0) in vec4 piglit_vertex;
    layout(location = 0) flat out float first;
    layout(location = 1) out vec2 uv;
    void main() {
        gl_Position = piglit_vertex; uv = piglit_vertex.xy * 0.5 + 0.5; first = uv.y; %s
    }"""
FRAGMENT = """#version 450
    %s
    layout(location = 0) flat in float first;
    layout(location = 1) in vec2 uv;
    layout(location = 0) out vec4 c;
    void main() { c = vec4(%s); %s }"""
UPPER_LEFT = "layout(origin_upper_left) in vec4 gl_FragCoord;"
RISING = [1 / 8, 3 / 8, 5 / 8, 7 / 8]


@pytest.fixture(params=["bifrost", "nir"])
def engine(request):
    return request.param


def column(files, engine="bifrost", options=None, **settings):
    """The red of the picture's first column, from the top down."""
    settings = Settings(engine=engine, use_cache=False, **settings)
    result = run_input(options or asbru.Options(), settings, program_of(files))
    assert result.result == "pass", result.message
    return pytest.approx(result.pixels[::-1, 0, 0] / 255, abs=0.005)


def script(value, vertex="", after="", test="draw rect -1 -1 2 2", head=""):
    stages = f"[vertex shader]\n{VERTEX % vertex}\n[fragment shader]\n"
    stages += FRAGMENT % (head, value, after)
    return {"a.shader_test": f"[require]\nSIZE 4 4\n{stages}\n[test]\n{test}\n"}


POINT = "gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 4.0;"
# What to draw, and then the column by Vulkan's rules and by OpenGL's.
RULES = {
    "clip space": (script("uv.y"), RISING, RISING[::-1]),
    "window": (script("gl_FragCoord.y / 4.0"), RISING, RISING[::-1]),
    "derivative": (script("dFdy(uv.y)"), [0.25] * 4, [0.25] * 4),
    "winding": (script("gl_FrontFacing"), [0] * 4, [1] * 4),
    "provoking vertex": (
        script("first", test="draw rect -1 -1 8 8", vertex="first = uv.y / 4.0;"),
        [0] * 4,
        [1] * 4,
    ),
    "depth": (script("gl_FragCoord.z", "gl_Position.z = 0.25;"), [0.25] * 4, [0.625] * 4),
    "near plane": (script("1", "gl_Position.z = gl_Position.y;"), [0, 0, 1, 1], [1] * 4),
    "far plane": (script("1", "gl_Position.z = uv.y * 2.0;"), [1, 1, 0, 0], [0, 0, 1, 1]),
    "point": (
        script(
            "gl_PointCoord.y",
            POINT,
            test="enable GL_PROGRAM_POINT_SIZE\ndraw arrays GL_POINTS 0 1",
        ),
        RISING,
        RISING,
    ),
    "clip": (script("1", "gl_ClipDistance[0] = gl_Position.y;"), [0, 0, 1, 1], [1, 1, 0, 0]),
    "cull": (script("1", "gl_CullDistance[0] = -1.0;"), [0] * 4, [0] * 4),
    "sample mask": (script("1", after="gl_SampleMask[0] = 0;"), [0] * 4, [1] * 4),
}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("vulkan", [pytest.param(True, marks=needs_glslang), False])
def test_each_api_has_its_own_rules(rule, vulkan, engine):
    files, for_vulkan, for_opengl = RULES[rule]
    found = column(files, engine, asbru.Options(vulkan=vulkan, validate=True))
    assert found == (for_vulkan if vulkan else for_opengl)


@needs_glslang
def test_vulkan_counts_the_first_vertex_as_the_base(engine):
    vertex = "gl_PointSize = 4.0; first = gl_BaseVertex / 4.0;"
    files = script("first", vertex, test="draw arrays GL_POINTS 2 1")
    files = {name: text.replace("450", "460") for name, text in files.items()}
    assert column(files, engine, asbru.Options(vulkan=True)) == [0.5] * 4


@needs_glslang
def test_probes_count_rows_as_the_api_does():
    files = script("uv.y", test="draw rect -1 -1 2 2\nprobe rgb 0 0 0.125 0.125 0.125")
    assert column(files, options=asbru.Options(vulkan=True)) == RISING


@needs_glslang
@pytest.mark.parametrize("vulkan", [True, False])
def test_a_picture_on_the_quad_is_the_right_way_up_and_faces_front(vulkan, tmp_path):
    Image.fromarray(np.repeat(np.uint8([[32], [96], [159], [223]]), 4, 1)).save(tmp_path / "a.png")
    head = "layout(binding = 0) uniform sampler2D picture;"
    files = {"a.frag": FRAGMENT % (head, "texture(picture, uv) * float(gl_FrontFacing)", "")}
    given = {"size": (4, 4), "textures": {"picture": tmp_path / "a.png"}}
    assert column(files, options=asbru.Options(vulkan=vulkan), **given) == RISING


def test_a_separate_sampler_filters_as_the_texture_asks(tmp_path):
    Image.fromarray(np.uint8([[0], [255]])).save(tmp_path / "a.png")
    head = "layout(binding = 0) uniform texture2D picture; layout(binding = 1) uniform sampler s;"
    files = {
        "a.spv": glslang("a.frag", FRAGMENT % (head, "texture(sampler2D(picture, s), uv)", ""))
    }
    found = column(files, size=(4, 4), textures={"picture": tmp_path / "a.png"})
    assert found == [0.25, 0.25, 0.75, 0.75]


@pytest.mark.parametrize(
    ("head", "value", "expected"),
    [
        ("", "gl_FragCoord.y / 4.0", RISING[::-1]),
        (UPPER_LEFT, "gl_FragCoord.y / 4.0", RISING),
        (UPPER_LEFT, "uv.y", RISING[::-1]),
        (UPPER_LEFT, "gl_FragCoord.z", [0.5] * 4),
        (UPPER_LEFT.replace("left", "left, pixel_center_integer"), "gl_FragCoord.y", [0, 1, 1, 1]),
    ],
)
def test_opengl_modules_keep_opengl_rules(head, value, expected, engine):
    text = FRAGMENT % (head, value, "")
    vertex, fragment = glslang("a.vert", VERTEX % "", "-G"), glslang("a.frag", text, "-G")
    for files, options in [
        ({"a.frag": text}, None),
        ({"a.vert.spv": vertex, "a.frag.spv": fragment}, None),
        ({"a.spv": glslang("a.frag", text, "-G -g")}, None),
        ({"a.spv": fragment}, asbru.Options(opengl=True)),
    ]:
        assert column(files, engine, options, size=(4, 4)) == expected


def test_an_upper_left_origin_needs_no_uniform():
    files = {"a.frag": FRAGMENT % (UPPER_LEFT, "gl_FragCoord.y / 8.0", "")}
    assert asbru.compile(files).interface.uniform_blocks[0].members == []
    taller = asbru.Options(state={"framebuffer-height": 8})
    assert column(files, options=taller, size=(4, 4)) == [4.5 / 8, 5.5 / 8, 6.5 / 8, 7.5 / 8]


@pytest.mark.parametrize(
    ("name", "expected"), [("upper-left-1.bin", RISING), ("vulkan-1.bin", RISING[::-1])]
)
def test_binaries_of_the_first_release_draw_as_they_did(name, expected):
    assert column({name: (STORED / name).read_bytes()}, size=(4, 4)) == expected


@needs_glslang
def test_a_stored_binary_keeps_its_api(tmp_path):
    files = {"a.frag": FRAGMENT % ("", "gl_FragCoord.y / 4.0", "")}
    program = asbru.compile(files, asbru.Options(vulkan=True))
    assert asbru.assemble(asbru.disassemble(program)) == program
    asbru.save(program, tmp_path / "a.bin")
    assert column({"a.bin": (tmp_path / "a.bin").read_bytes()}, size=(4, 4)) == RISING


def test_state_is_compiled_in_and_recorded():
    files = {"a.frag": "void main() { gl_FragColor = vec4(1.0); }"}
    assert asbru.compile(files).interface.state == {"render-targets": 1}
    program = asbru.compile(files, asbru.Options(state={"render-targets": 3, "two-sided": 1}))
    assert program.interface.state == {"render-targets": 3}
    assert program.shader("fragment").fs.outputs_written == 0b111
    with pytest.raises(ValueError, match="there is no state 'targets', only render-targets"):
        asbru.Options(state={"targets": 2})


def test_clipping_is_refused_where_depth_is_stored_before_the_shader():
    files = script("1", "gl_ClipDistance[0] = uv.x;", head="layout(early_fragment_tests) in;")
    with pytest.raises(SourceError, match=r"a\.shader_test:\d+.*early_fragment_tests"):
        asbru.compile(files)


def test_a_clipped_fragment_is_a_helper(engine):
    value = "abs(dFdyFine(float(gl_HelperInvocation))) * float(uv.y < 0.5)"
    files = script(value, "gl_ClipDistance[0] = uv.y - 0.25;")
    assert column(files, engine) == [0, 0, 1, 0]


def test_a_volatile_helper_invocation_sees_demotion(engine):
    head = "#extension GL_EXT_demote_to_helper_invocation : require"
    after = """if (uv.y < 0.25) demote;
        c = vec4(abs(dFdyFine(float(gl_HelperInvocation))) * float(uv.y < 0.5));"""
    module = glslang("a.frag", FRAGMENT % (head, "0", after), "-V --target-env vulkan1.3")
    assert column({"a.spv": module}, engine, size=(4, 4)) == [0, 1, 0, 0]


@needs_glslang
def test_a_vulkan_recording_replays_with_its_depth_range_and_its_top_row(tmp_path):
    ((name, text),) = script("uv.y", "gl_Position.z = gl_Position.y;").items()
    (tmp_path / name).write_text(text)
    settings = Settings(record=True, use_cache=False)
    drawn = run_input(asbru.Options(vulkan=True), settings, program_of({name: text}))
    (tmp_path / "a.g52.json.gz").write_bytes(drawn.recording.data)
    assert drawn.pixels[::-1, 0, 0].tolist() == [0, 0, 159, 223]
    assert (replay(tmp_path / "a.g52.json.gz").pixels == drawn.pixels).all()


def test_state_is_a_flag_of_the_commands(tmp_path):
    shader = tmp_path / "a.frag"
    shader.write_text("void main() { gl_FragColor = gl_Color; }")
    command = ["compile", str(shader), "--emit", "json", "--no-cache", "--state"]
    done = CliRunner().invoke(app, [*command, "two-sided", "--state", "render-targets=0x2"])
    state = json.loads(done.stdout)["interface"]["state"]
    assert state == {"flat-shading": 0, "two-sided": 1, "render-targets": 2}
    assert CliRunner().invoke(app, [*command, "render-targets=9"]).exit_code == 2
