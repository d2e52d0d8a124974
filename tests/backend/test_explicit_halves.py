"""`float16_t` arithmetic pairs as mediump does."""

import pytest
from spirv_support import needs_glslang

import asbru
from asbru.analysis.verify.verifier import Settings, verify
from asbru.driver.inputs import text_input

pytestmark = needs_glslang
HEAD = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require
"""
KERNEL = """
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer A { f16vec4 a[8]; f16vec4 b[8]; vec4 w[8]; };
layout(binding = 1) writeonly buffer O { f16vec4 o[8]; };
void main() { uint i = gl_LocalInvocationIndex; %s }
"""


def listing(name, text, level=2):
    options = asbru.Options(vulkan=True, validate=True, level=level)
    (verdict,) = verify([options], Settings(trials=2), text_input(name, HEAD + text))
    assert verdict.result == "pass", verdict.message
    return asbru.disassemble(asbru.compile({name: HEAD + text}, options))


def test_a_fragment_shader_costs_what_it_does_in_mediump():
    text = """layout(location = 0) in vec2 uv;
    layout(location = 0) out T colour;
    layout(binding = 0) uniform mediump sampler2D image;
    void main() {
        T c = C(texture(image, uv));
        c.rgb = c.rgb * c.rgb * (C(3).rgb - C(2).rgb * c.rgb);
        colour = c * c.a;
    }"""
    relaxed = listing("a.frag", "#define T mediump vec4\n#define C vec4\n" + text)
    explicit = listing("a.frag", "#define T f16vec4\n#define C f16vec4\n" + text)
    assert explicit.count("FMA.v2f16") == relaxed.count("FMA.v2f16") <= 8
    assert "_TO_" not in explicit and "FMA.f32" not in explicit


def test_vectors_from_a_buffer_need_no_conversions():
    code = listing("a.comp", KERNEL % "o[i] = a[i] * b[i] + a[i].yxwz;")
    assert code.count("FMA.v2f16") == 2
    assert "F16" not in code and "MKVEC" not in code


def test_floats_are_converted_two_at_a_time():
    code = listing("a.comp", KERNEL % "o[i] = a[i] * f16vec4(w[i]) + b[i];")
    assert (code.count("FMA.v2f16"), code.count("V2F32_TO_V2F16")) == (2, 2)


@pytest.mark.parametrize("level", [0, 1, 2])
@pytest.mark.parametrize(
    "body",
    [
        "o[i] = f16vec4(a[i].wx * b[i].yz, a[i].y, -abs(b[i].x));",
        "f16vec4 s = a[i]; for (uint k = 0; k < i; k++) s = s.yzwx * 0.5hf + b[k]; o[i] = s;",
        "float16_t x = float16_t(w[i].x); o[i] = f16vec4(vec4(x * b[i].y, w[i].yzw)) * x;",
        "o[i] = mix(a[i], b[i] * b[i], lessThan(a[i], b[i])) + f16vec4(w[i] * float(a[i].w));",
    ],
)
def test_lanes_keep_their_values(body, level):
    assert "STORE" in listing("a.comp", KERNEL % body, level)
