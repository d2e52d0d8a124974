import pytest
from backend_support import fragment


def test_mediump_vectors_run_two_lanes_at_a_time():
    code = fragment("colour = a * b + a.wzyx;", precision="mediump")
    assert (code.count("FMA.v2f16"), code.count("FMA.f32")) == (2, 0)
    assert code.shader.fs.blend[0].type == "f16"


def test_highp_is_never_narrowed():
    code = fragment("colour = a * b + a.wzyx;")
    assert not any("16" in each.spec.name for each in code.instructions)
    assert code.shader.fs.blend[0].type == "f32"


def test_mediump_uniforms_are_pushed_as_halves():
    code = fragment("colour = a * u;", "uniform vec4 u;", precision="mediump")
    assert len(code.program.interface.half_copies) == 4
    assert code.count("V2F32_TO_V2F16") == 0


def test_a_constant_that_a_half_cannot_hold_stays_in_32_bits():
    code = fragment("colour = a * 1e-7;", precision="mediump")
    assert code.count("FMA.v2f16") == 0


def test_texture_coordinates_keep_32_bits():
    code = fragment("colour = texture(t, a.zw) * b;", "uniform sampler2D t;", precision="mediump")
    formats = {varying.format for varying in code.shader.varyings_in}
    assert formats == {"r32g32b32a32_float", "r16g16b16a16_float"}


def test_selected_integers_are_not_taken_for_floats():
    body = "mediump int i = a.x < a.y ? n.x : n.y; colour = b * float(i & 7);"
    assert fragment(body, "uniform mediump ivec2 n;", precision="mediump").count("MUX.v2") == 0


@pytest.mark.parametrize(
    "body",
    [
        "colour = vec4(a.x + 1.0, a.y - 1.0, -a.z, abs(a.w)) * b.yxxw;",
        "colour = a.x < b.x ? a.yxwz * b : a.xxzz + b;",
        "vec4 c = a; for (int i = 0; i < n % 40; i++) c = c.yxwz * 0.5 + b; colour = c;",
        "colour = vec4(normalize(a.xyz + 3.0) * max(b.xyz, -0.25), 1.0);",
        "colour = vec4(a.x * b.x, a.x * b.x * b.y, a.zw) * step(b, a);",
    ],
)
def test_lanes_keep_their_values(body):
    assert fragment(body, "uniform int n;", precision="mediump").count("BLEND") == 1


@pytest.mark.parametrize("level", [1, 2])
def test_a_shared_conversion_never_waits_for_its_own_reader(level):
    body = """float s = a.y * b.z + b.y;
    float early = s * b.x + b.z;
    vec2 v = b.xy * a.x + b.zw;
    vec2 w = v * s + v;
    colour = vec4(early, sin(w.x * b.z + b.y) * b.y + b.w, w);"""
    assert fragment(body, precision="mediump", level=level).count("FMA.v2f16") >= 2


@pytest.mark.parametrize(("alpha", "blend"), [("1.0", "f16"), ("0.1", "f32"), ("a.w", "f32")])
def test_a_highp_colour_is_blended_in_halves_only_if_they_lose_nothing(alpha, blend):
    body = f"mediump vec3 m = texture(t, a.xy).rgb; colour = vec4(m * m.yzx + m, {alpha});"
    code = fragment(body, "uniform mediump sampler2D t;")
    assert code.shader.fs.blend[0].type == blend
