"""HLSL, Slang, Shadertoy, Vulkan GLSL and GLSL with no #version, each in one step."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import asbru
from asbru.driver.cache import cache_key
from asbru.driver.inputs import file_input, find_inputs
from asbru.frontend.spirv import slang
from asbru.source.diagnostics import SourceFile

ROOT = Path(__file__).parents[2]
needs_slang = pytest.mark.skipif(slang.library() is None, reason="needs the extra `slang`")
needs_glslang = pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang")

PAIR = """struct Varyings { float4 position : SV_Position; float2 uv : TEXCOORD0; };
Varyings vert(float4 p : POSITION) { Varyings o; o.position = p; o.uv = p.xy; return o; }
float4 frag(Varyings i) : SV_Target { return i.uv.xyxy; }
// [shader("vertex")] float4 old() : SV_Position
[numthreads(8, 1, 1)] void kernel(uint3 id : SV_DispatchThreadID) {}
"""
MARKED = """import tools.tone_map;
[shader("vertex")] float4 place(float4 p : POSITION) : SV_Position { return p; }
[shader("fragment")] float4 paint(float4 p : SV_Position) : SV_Target { return tone(p); }
"""
TOY = """// Shadertoy gives void main() itself.
void mainImage(out vec4 colour, in vec2 at) {
    colour = vec4(at / iResolution.xy, iTime, 0.0);
}
"""


@pytest.mark.parametrize(
    ("text", "name", "stage", "expected"),
    [
        (PAIR, "vert", None, {"vertex": "vert"}),
        (PAIR, "frag", None, {"fragment": "frag"}),
        (PAIR, "kernel", None, {"compute": "kernel"}),
        (MARKED, None, None, {"vertex": "place", "fragment": "paint"}),
        (MARKED, None, "fragment", {"fragment": "paint"}),
        (MARKED, "place", None, {"vertex": "place"}),
    ],
)
def test_entry_points_and_their_stages(text, name, stage, expected):
    assert slang.entry_points(SourceFile("a.hlsl", text), name, stage) == expected


def test_a_file_with_no_main_asks_for_the_entry_point():
    with pytest.raises(asbru.SourceError, match="use -e"):
        asbru.compile({"a.hlsl": PAIR})


def test_without_slang_the_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(slang, "library", lambda: None)
    with pytest.raises(asbru.SourceError, match=r"asbru\[slang\]"):
        asbru.compile({"a.hlsl": PAIR}, asbru.Options(entry="frag"))


@pytest.fixture
def with_import(tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/tone-map.slang").write_text("public float4 tone(float4 c) { return c / 8; }")
    (tmp_path / "a b.SLANG").write_bytes(b"\xef\xbb\xbf" + MARKED.replace("\n", "\r\n").encode())
    return tmp_path / "a b.SLANG"


def test_an_imported_module_keys_the_cache_and_is_no_program(with_import, tmp_path):
    assert len(find_inputs([tmp_path])) == 1
    before = cache_key(file_input(with_import), asbru.Options())
    (tmp_path / "tools/tone-map.slang").write_text("public float4 tone(float4 c) { return c; }")
    assert cache_key(file_input(with_import), asbru.Options()) != before


@needs_slang
def test_marked_entry_points_are_linked(with_import):
    assert [shader.stage for shader in asbru.compile(with_import).shaders] == ["vertex", "fragment"]


@needs_slang
def test_hlsl_draws_with_its_own_names():
    uniforms = {"tint": [1, 0.5, 0.25, 1], "size": [2, 2]}
    program = asbru.compile(ROOT / "examples/tint.hlsl", asbru.Options(entry="shade"))
    drawn = asbru.run(program, size=(2, 2), uniforms=uniforms)
    np.testing.assert_allclose(drawn.pixels[-1, 0], [64, 32, 0, 255], atol=1)


@needs_slang
@pytest.mark.parametrize(("real", "percent"), [("half", 100), ("min16float", 100), ("float", 0)])
def test_half_has_16_bits_and_costs_have_lines(real, percent):
    text = f"""cbuffer B {{ {real}4 a, b; }};
    {real}4 main({real}4 c : COLOR) : SV_Target {{
        return (c * a + b) * c * SCALE;
    }}"""
    report = asbru.report({"a.hlsl": text}, asbru.Options(defines={"SCALE": "a"}), lines=True)
    (part,) = report.shaders[0].parts
    assert part.cost.fp16_percent == percent
    assert max(part.lines, key=lambda line: line.cycles.arithmetic).line == 3


@needs_slang
def test_an_error_of_slang_points_into_the_header(tmp_path):
    (tmp_path / "h.hlsli").write_text("\nfloat4 f() { return missing; }\n")
    (tmp_path / "a.hlsl").write_text('#include "h.hlsli"\nfloat4 main() : SV_Target {return f();}')
    with pytest.raises(asbru.SourceError, match=r"h\.hlsli:2:21: .*missing"):
        asbru.compile(tmp_path / "a.hlsl")


@pytest.mark.parametrize("name", ["toy.glsl", "toy.frag"])
def test_a_shadertoy_file_draws_opaque(name):
    drawn = asbru.run(asbru.compile({name: TOY}), size=(2, 4), uniforms={"iTime": [1.0]})
    np.testing.assert_allclose(drawn.pixels[0, 0], [64, 32, 255, 255], atol=1)


def test_a_shadertoy_file_keeps_its_line_numbers():
    with pytest.raises(asbru.SourceError, match=r"^toy\.glsl:3:40: "):
        asbru.compile({"toy.glsl": TOY.replace("iTime", "iTide")})


@needs_glslang
def test_vulkan_glsl_needs_no_flag():
    text = "#version 450\nvoid main() { gl_Position = vec4(gl_VertexIndex); }"
    assert asbru.compile({"a.vert": text}).interface.api == "vulkan"


def test_vulkan_words_that_are_not_compiled_leave_a_file_to_opengl():
    text = """#version 450
    #ifdef VULKAN
    #define gl_VertexID gl_VertexIndex
    #endif
    void main() { gl_Position = vec4(gl_VertexID); }"""
    assert asbru.compile({"a.vert": text}).interface.api == "opengl"


def test_the_version_that_an_engine_adds():
    path = ROOT / "tests/cases/engine-adds-version.frag"
    with pytest.raises(asbru.SourceError, match="--glsl-version"):
        asbru.compile(path)
    assert asbru.compile(path, asbru.Options(glsl_version="300 es")).shader("fragment")
    own = {"a.frag": "#version 100\nvoid main() { gl_FragColor = vec4(1); }"}
    assert asbru.compile(own, asbru.Options(glsl_version="300 es")).shader("fragment")


@pytest.mark.parametrize("version", ["", "3", "330 es", "999", "300 es\n#define A"])
def test_a_version_that_does_not_exist(version):
    with pytest.raises(ValueError, match="not a version of GLSL"):
        asbru.Options(glsl_version=version)
