from pathlib import Path

import numpy as np
import pytest
from link_support import dispatch, linked, named, program_of
from spirv_support import glslang, needs_glslang, optimised

import asbru
from asbru.analysis.verify import verifier
from asbru.execute.interpreter.standalone import interpret
from asbru.source.diagnostics import SourceError

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize("form", [bytes, optimised])
def test_narrow_and_wide_numbers_and_subgroups(form):
    small = np.int8([1, -7, 50, 100])
    halves = np.float16([0, 300, 1000, -300])
    longs = np.uint64([0, 1, 2**40 + 5, 2**63 + 9])
    program = linked({"a.spv": form(glslang("widths.comp"))})
    results = dispatch(program, small, halves, longs, np.zeros(5, np.uint32))
    assert results[0].tolist() == ((small * np.int8(3)) >> 1).tolist()
    assert results[1].tolist() == [400, 600, 2000, 500]
    assert results[2].tolist() == [
        (int(x) * 0x100000003 + (i + ((0x030201 + (i << 24)) << 32)) // 7) % 2**64
        for i, x in enumerate(longs)
    ]
    assert results[3].tolist() == [16, 12210, 12306, 12003, 12101]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["flow.comp", "widths.comp", "resources.frag"])
def test_the_binary_does_what_the_module_says(name):
    program = program_of({"a.spv": glslang(name)})
    (verdict,) = verifier.verify([asbru.Options()], verifier.Settings(), program)
    assert verdict.result == "pass", verdict.message


def test_descriptors_map_to_dense_tables():
    program = linked({"a.spv": glslang("resources.frag")})
    interface = program.interface
    assert [(s.name, s.kind, s.set, s.binding, s.index) for s in interface.samplers] == [
        ("sky", "sampler", 0, 3, 0),
        ("shadow", "sampler", 0, 2, 1),
        ("layers", "texture", 1, 0, 2),
        ("albedo", "texture", 2, 0, 4),
        ("smoothly", "sampler_state", 1, 1, 2),
    ]
    assert {image.name: image.format for image in interface.images} == {
        "hits": "r32ui",
        "history": "rgba8",
    }
    pushed, camera = interface.uniform_blocks
    assert [(m.name, m.offset) for m in pushed.members] == [("tint", 16), ("bias", 32)]
    view = camera.members[0]
    assert (view.name, view.row_major, view.matrix_stride) == ("Camera.view", True, 16)
    (biased,) = named(program.shaders[0], "txb")
    assert (biased.texture_index, biased.sampler_index) == (2, 2)
    assert "texture_offset" in biased.roles and "sampler_offset" not in biased.roles


EXPRESSIONS = """
    asin(a.x * 0.2) + acos(a.y * 0.2) + atan(a.z) + atan(a.x, a.w) + tanh(a.y) + asinh(a.z)
    mod(a.x, a.y) + smoothstep(a.x, a.w, 1.0) + step(a.y, a.z) + mix(a.x, a.y, a.z) + sign(a.w)
    refract(normalize(a.xyz), vec3(0, 1, 0), 0.7).y + cross(a.xyz, a.wzy).x + distance(a.xy, a.zw)
    determinant(mat2(a)) + (inverse(mat2(a)) * a.xy).y + (a.zw * outerProduct(a.xy, a.zw)).x
    modf(a.w, whole) + whole + frexp(a.z, power) + ldexp(a.x, power) + fma(a.x, a.y, a.z)
    float(findMSB(n) + findLSB(n) + bitCount(n) + bitfieldExtract(n, 1, 3) + clamp(n, -2, 2))
    unpackSnorm4x8(packUnorm4x8(a * 0.2)).z + unpackHalf2x16(packHalf2x16(a.xy)).y + a[n & 3]
""".strip().splitlines()


def test_extended_instructions_agree_with_the_glsl_front_end():
    stores = "".join(f"r[{n}] = {expression};" for n, expression in enumerate(EXPRESSIONS))
    text = f"""#version 450
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer B {{ vec4 a; float r[]; }};
        void main() {{ float whole; int power, n = int(a.w * 9.0); {stores} }}"""
    given = np.float32([0.5, -1.25, 3.0, 4.75] + [0] * len(EXPRESSIONS))
    (from_spirv,) = dispatch(linked({"a.spv": glslang("a.comp", text)}), given)
    (from_glsl,) = dispatch(linked({"a.comp": text}), given)
    assert np.all(from_glsl != 0)
    np.testing.assert_allclose(from_spirv, from_glsl, rtol=1e-5)


def test_relaxed_precision_and_lines_ride_on_instructions():
    text = """#version 310 es
        layout(location = 0) in mediump float low;
        layout(location = 1) in highp float high;
        layout(location = 0) out highp vec2 colour;
        void main() {
            colour.x = low * low;
            colour.y = high * high;
        }"""
    (shader,) = linked({"a.spv": glslang("a.frag", text, "-V -g")}).shaders
    products = named(shader, "fmul")
    assert [(each.mediump, each.position.line) for each in products] == [(True, 6), (False, 7)]
    assert "low * low" in products[0].position.file.line(6)


_SWAPPED = {
    "a.vert": "out float a; out float b; void main() { a = 1.0; b = 2.0; gl_Position = vec4(0); }",
    "a.frag": "in float b; in float a; out vec4 c; void main() { c = vec4(b); c.y = a; }",
}


@pytest.mark.parametrize(("client", "first_read"), [("-G", 2.0), ("-V", 1.0)])
def test_varyings_match_by_name_for_opengl_and_by_location_for_vulkan(client, first_read):
    modules = {
        f"{name}.spv": glslang(name, f"#version 450\n{text}", f"{client} --aml")
        for name, text in _SWAPPED.items()
    }
    vertex, fragment = linked(modules).shaders
    slot = named(fragment, "load_interpolated_input")[0].number("base")
    assert interpret(vertex)[f"output {slot}"].flat[0] == first_read


def test_the_hlsl_example_draws(tmp_path):
    module = tmp_path / "tint.spv"
    text = (EXAMPLES / "tint.hlsl").read_text()
    module.write_bytes(glslang("tint.hlsl", text, "-D -V -S frag -e shade"))
    tint = [1, 0.5, 0.25, 1]
    drawn = asbru.run(module, size=(8, 8), uniforms={"tint": tint, "size": [8, 8]})
    v, u = (np.mgrid[:8, :8] + 0.5) / 8
    white = np.clip(u - v, 0, 1)
    expected = np.dstack([u + (1 - u) * white, v + (1 - v) * white, white, np.ones((8, 8))]) * tint
    np.testing.assert_allclose(drawn.pixels[::-1], expected * 255, atol=1)


@needs_glslang
def test_vulkan_glsl_keeps_its_includes_macros_and_lines(tmp_path):
    (tmp_path / "scale.glsl").write_text("uint scaled(uint x) { return x * SCALE; }\n")
    text = """// é
        #version 450
        #include "scale.glsl"
        layout(set = 3, binding = 0) buffer B { uint x; };
        void main() { x = scaled(x); }"""
    name = str(tmp_path / "my shader.COMP")
    program = linked({name: text}, vulkan=True, defines={"SCALE": "6u"})
    assert dispatch(program, np.uint32([7]))[0].tolist() == [42]
    store = named(program.shaders[0], "store_ssbo")[0]
    assert (store.position.file.name, store.position.line) == (name, 5)
    assert store.position.file.text == text


@needs_glslang
def test_glslang_errors_point_into_the_users_file():
    with pytest.raises(SourceError, match=r"^a\.frag:3:13: 'missing': undeclared"):
        linked({"a.frag": "#version 450\nvoid main() {\n    int x = missing;\n}"}, vulkan=True)


def test_without_glslang_the_message_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SourceError, match="glslang-tools"):
        linked({"a.frag": "#version 450\nvoid main() {}"}, vulkan=True)
