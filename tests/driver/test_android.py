"""What Arm's driver offers and Panfrost does not, in GLSL and in SPIR-V."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from link_support import linked, named
from typer.testing import CliRunner

import asbru
from asbru.cli.app import app
from asbru.compute import Kernel

CASES = Path(__file__).parents[1] / "cases"
CORES = pytest.mark.parametrize("core", ["g52", "g57"])
needs_glslang = pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang")


def fragment(extension, text):
    head = f"#version 300 es\n#extension GL_{extension} : require\nprecision highp float;\n"
    return {"a.frag": head + text}


def pixel_local(text):
    return fragment("EXT_shader_pixel_local_storage", text)


def vulkan(name, text, core="g52"):
    options = asbru.Options(core=core, vulkan=True, validate=True)
    return asbru.compile({name: f"#version 450\n{text}"}, options)


@pytest.mark.parametrize(
    ("name", "words"),
    [("multiview.vert", "multiview"), ("pixel-local-storage.frag", "pixel local storage")],
)
def test_report_says_that_panfrost_lacks_it_and_compile_asks_for_arm(name, words):
    def run(*line):
        return CliRunner().invoke(app, [*line, str(CASES / name)])

    shown, refused = run("report", "--advice"), run("compile", "--emit", "asm")
    assert shown.exit_code == 0 and f"Panfrost lacks {words}" in shown.stdout
    assert refused.exit_code == 1 and "use --driver arm" in refused.stderr
    listing = run("compile", "--emit", "asm", "--driver", "arm").stdout
    assert asbru.assemble(listing).interface.features == [words.replace(" ", "_")]


def test_an_extension_that_is_enabled_but_not_used_asks_for_nothing():
    source = fragment("OVR_multiview2", "out vec4 c; void main() { c = vec4(1); }")
    assert asbru.compile(source).interface.driver == "panfrost"


def test_each_view_is_drawn_by_itself():
    source = fragment("OVR_multiview2", "out vec4 c; void main() { c = vec4(gl_ViewID_OVR); }")
    program = asbru.compile(source)
    assert (program.interface.driver, program.interface.features) == ("arm", ["multiview"])
    assert not asbru.run(program, size=(1, 1)).pixels.any()
    assert (asbru.run(program, size=(1, 1), uniforms={"gl_ViewID_OVR": 1}).pixels == 255).all()


def targets(source):
    (shader,) = linked(source).shaders
    return [
        [instr.number("base") for instr in named(shader, name)]
        for name in ("load_output", "store_output")
    ]


def test_pixel_local_members_that_are_only_read_are_not_stored():
    source = pixel_local("""layout(rgba8) __pixel_localEXT G { vec4 a, b[2]; layout(r32f) float d;
        }; void main() { d += b[1].x; }""")
    assert targets(source) == [[2, 3], [3]]


def test_pixel_local_input_and_output_may_differ():
    source = pixel_local("""__pixel_local_inEXT G { uint skipped; layout(rg16f) vec2 n; } old;
        __pixel_local_outEXT G { layout(r32f) float x; } new;
        void main() { new.x = old.n.y; }""")
    assert targets(source) == [[1], [0]]
    with pytest.raises(asbru.SourceError, match="cannot draw with pixel local storage"):
        asbru.run(asbru.compile(source))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__pixel_local_inEXT G { uint n; }; void main() { n = 1u; }", "read"),
        ("__pixel_localEXT G { layout(rgba8) vec3 n; }; void main() {}", "needs a vec4"),
        ("__pixel_localEXT G { layout(rgba32f) vec4 n; }; void main() {}", "format rgba32f"),
        ("__pixel_localEXT G { uint n[5]; }; void main() {}", "only 16 bytes"),
        ("__pixel_localEXT uint n; void main() {}", "inside a block"),
        ("__pixel_localEXT G { uint n; }; __pixel_local_inEXT H { uint m; };", "already"),
        ("__pixel_localEXT G { uint n; }; out uint c; void main() { c = n++; }", "write both"),
    ],
)
def test_bad_pixel_local_storage(text, cause):
    with pytest.raises(asbru.SourceError, match=cause):
        asbru.compile(pixel_local(text))


def test_depth_and_stencil_are_read_from_the_tile_but_not_drawn():
    text = """mediump float gl_LastFragDepthARM; out vec4 c;
        void main() { c = vec4(gl_LastFragDepthARM, gl_LastFragStencilARM, 0, 1); }"""
    source = fragment("ARM_shader_framebuffer_fetch_depth_stencil", text)
    assert targets(source) == [[6, 7], [0]]
    with pytest.raises(asbru.SourceError, match="cannot draw with depth stencil fetch"):
        asbru.run(asbru.compile(source))


@pytest.mark.parametrize(
    ("standard", "red"),
    [
        ("itu_601", [81, 90, 240]),
        ("itu_601_full_range", [76, 85, 255]),
        ("itu_709", [63, 102, 240]),
    ],
)
def test_yuv_conversions(standard, red):
    def drawn(value, colour):
        text = f"""uniform vec3 v; uniform bool yes; layout(yuv) out vec4 c; void main() {{
            yuvCscStandardEXT s = yes ? {standard} : itu_709; c = vec4({value}, 1); }}"""
        program = asbru.compile(fragment("EXT_YUV_target", text))
        return asbru.run(program, size=(1, 1), uniforms={"v": colour, "yes": 1}).pixels[0, 0, :3]

    np.testing.assert_allclose(drawn("rgb_2_yuv(v, s)", [1, 0, 0]), red, atol=1)
    there_and_back = drawn(f"yuv_2_rgb(rgb_2_yuv(v, {standard}), s)", [0.2, 0.8, 0.4])
    assert there_and_back.tolist() == [51, 204, 102]


def test_a_yuv_sampler_is_an_external_texture():
    text = """uniform __samplerExternal2DY2YEXT video; in vec2 uv; out vec4 c;
        void main() { c = texture(video, uv); }"""
    (sampler,) = asbru.compile(fragment("EXT_YUV_target", text)).interface.samplers
    assert sampler.dimension == "external"


@needs_glslang
def test_the_view_index_leaves_push_constants_in_place():
    text = """#extension GL_EXT_multiview : require
        layout(push_constant) uniform P { vec4 eye[2]; };
        void main() { gl_Position = eye[gl_ViewIndex]; }"""
    interface = vulkan("a.vert", text).interface
    offsets = {member.name: member.offset for member in interface.uniform_blocks[0].members}
    assert (offsets, interface.features) == ({"eye": 0, "gl_ViewIndex": 32}, ["multiview"])


@needs_glslang
def test_an_unsized_array_of_textures():
    text = """#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform sampler2D all[]; layout(location = 0) flat in int n;
        layout(location = 0) out vec4 c; void main() { c = texture(all[n], vec2(0)); }"""
    interface = vulkan("a.frag", text).interface
    assert (interface.samplers[0].count, interface.driver) == (64, "arm")
    with pytest.raises(asbru.SourceError, match="only 64 elements"):
        vulkan("a.frag", text.replace("; }", " + texture(all[64], vec2(0)); }"))


MIN_LOD = """[require]
GLSL >= 4.50
[vertex shader]
#version 450
layout(location = 0) in vec4 piglit_vertex;
void main() { gl_Position = piglit_vertex; }
[fragment shader]
#version 450
#extension GL_ARB_sparse_texture_clamp : require
layout(binding = 0) uniform sampler2D levels;
layout(location = 0) out vec4 c;
void main() { c = textureClampARB(levels, gl_FragCoord.xy / 8.0, floor(gl_FragCoord.x), BIAS); }
"""


@needs_glslang
@CORES
@pytest.mark.parametrize(("bias", "levels"), [("0.0", [0, 1, 2, 3]), ("2.0", [2, 2, 2, 3])])
@pytest.mark.parametrize("engine", ["bifrost", "nir"])
def test_min_lod_bounds_the_level(tmp_path, core, bias, levels, engine):
    colours = ["1 0 0 1", "0 1 0 1", "0 0 1 1", "1 1 1 1"]  # The levels of piglit's miptree.
    probes = "".join(f"probe rgba {x} 0 {colours[level]}\n" for x, level in enumerate(levels))
    test = f"[test]\ntexture miptree 0\ndraw rect -1 -1 2 2\n{probes}"
    (tmp_path / "a.shader_test").write_text(MIN_LOD.replace("BIAS", bias) + test)
    line = ["run", str(tmp_path / "a.shader_test"), "--vulkan", "-c", core, "--engine", engine]
    done = CliRunner().invoke(app, line)
    assert done.exit_code == 0, done.output


ADDRESSES = """#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 4) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node {
    Node next; uint visits; layout(row_major) mat2 m; float values[];
};
layout(buffer_reference, buffer_reference_align = 4) buffer Word { float value; };
layout(push_constant) uniform P { Node first; Node second; Word results; };
float total(Node node, uint n) {
    atomicAdd(node.visits, 1u);
    return node.values[n] + dot(node.m[n & 1u], vec2(1, 10));
}
void main() {
    uint n = gl_LocalInvocationID.x;
    first.next = second;
    float sum = 0.0;
    for (Node node = first; uvec2(node) != uvec2(0); node = node.next) sum += total(node, n);
    (results + 3 - int(n)).value = sum;
}"""


@needs_glslang
@CORES
def test_a_linked_list_of_buffer_addresses(core):
    program = vulkan("a.comp", ADDRESSES, core)
    first = np.array([0, 0, 0, 0, 1, 2, 3, 4, 100, 200, 300, 400], np.float32)
    second, results = first * 1000, np.zeros(4, np.float32)
    Kernel(program).bind(buffers={"first": first, "second": second, "results": results}).run()
    assert results.tolist() == [1001 * each for each in (442, 331, 242, 131)]
    assert first.view(np.uint32)[2] == second.view(np.uint32)[2] == 4
    assert program.interface.features == ["buffer_addresses"]
