import pytest
from backend_support import Compiled, fragment

from asbru.isa.bifrost.rules.clauses import missing_instruction
from asbru.isa.gpus import BIFROST_GPUS, G57, G710
from asbru.source.diagnostics import SourceError


def test_product_sum_and_clamp_are_one_instruction():
    code = fragment("colour = vec4(clamp(-abs(a.x) * a.y + a.z, 0.0, 1.0));")
    assert code.only("FMA").modifier("clamp") == "clamp_0_1"
    assert code.count("FADD") == 0


def test_precise_code_is_not_fused():
    source = "in vec4 a; out vec4 c;"
    code = Compiled(
        "a.frag", source + "void main() { precise float x = a.x * a.y + a.z; c = vec4(x); }"
    )
    assert (code.count("FMA"), code.count("FADD")) == (1, 1)


def test_shift_and_mask_are_one_instruction():
    code = fragment("colour = vec4((floatBitsToUint(a.x) >> 3) & 0x3ffu);")
    assert code.only("RSHIFT").spec.name == "RSHIFT_AND.i32"
    assert code.count("LSHIFT") == 0


def test_step_is_one_comparison():
    code = fragment("colour = vec4(step(a.x, a.y));")
    assert code.only("FCMP").modifier("result_type") == "f1"
    assert code.count("MUX") + code.count("CSEL") == 0


def test_discard_compares_for_itself():
    code = fragment("if (a.x < a.y) discard; colour = b;")
    assert (code.count("DISCARD"), code.count("FCMP"), code.count("BRANCH")) == (1, 0, 0)
    assert code.shader.fs.can_discard and not code.shader.fs.can_early_z


@pytest.mark.parametrize("gpu", [*BIFROST_GPUS, G57, G710], ids=str)
def test_functions_on_each_gpu(gpu):
    body = """
        vec4 x = abs(a) + 0.5;
        colour = vec4(sin(b.x) + cos(b.x), pow(x.y, b.y), sqrt(x.z) / x.w, dFdx(b.z) - log2(x.x));
    """
    code = fragment(body, core=gpu.short_name)
    assert not any(missing_instruction(name, gpu) for name in code.names)


@pytest.mark.parametrize(
    ("sampler", "call"),
    [
        ("sampler2D", "texture(t, a.xy, b.x)"),
        ("sampler2D", "textureLodOffset(t, a.xy, b.x, ivec2(-1, 2))"),
        ("sampler2D", "textureGather(t, a.xy, 2)"),
        ("sampler2D", "textureGrad(t, a.xy, b.xy, b.zw)"),
        ("sampler2D", "vec4(textureSize(t, 0), 0, 1) + a"),
        ("sampler3D", "texture(t, a.xyz)"),
        ("sampler2DArray", "texture(t, a.xyz)"),
        ("samplerCube", "texture(t, a.xyz)"),
        ("samplerCube", "textureGrad(t, a.xyz, b.xyz, b.wzy)"),
        ("sampler2DShadow", "vec4(texture(t, a.xyz)) + b"),
        ("usampler2D", "vec4(texelFetch(t, ivec2(abs(a.xy)) & 1, 0))"),
    ],
)
def test_texture_forms(sampler, call):
    code = fragment(f"colour = {call};", f"uniform highp {sampler} t;")
    assert code.count("TEX") + len(code.shader.sysvals) > 0


def test_idvs_halves_hold_only_their_own_work():
    source = "in vec4 p; in vec4 n; out vec4 v; void main() { gl_Position = p; v = sin(n); }"
    code = Compiled("a.vert", source).verified()
    position, varying = (
        {i.spec.name for c in p for t in c.tuples for i in t.instructions()} for p in code.parts
    )
    assert "FRCP.f32" in position - varying
    assert "FSIN_TABLE.u6" in varying - position


def test_point_size_rules_out_idvs():
    code = Compiled("a.vert", "in vec4 p; void main() { gl_Position = p; gl_PointSize = p.x; }")
    assert [part.name for part in code.shader.parts()] == ["main"]


def test_a_workgroup_too_large_for_the_core_is_refused():
    with pytest.raises(SourceError, match="1024 invocations is more than the 384"):
        Compiled(
            "a.comp", "layout(local_size_x = 32, local_size_y = 32) in; void main() {}", core="g72"
        )


def test_a_free_zero_stays_free_beside_a_pushed_zero():
    body = "ivec4 n = ivec4(a * 100.0); colour = vec4((n >> counts) & n);"
    code = Compiled(
        "a.frag", f"in vec4 a; out vec4 colour; uniform ivec4 counts; void main() {{ {body} }}"
    )
    assert code.count("ARSHIFT") == 4


def test_a_turn_that_never_runs_pushes_nothing_from_past_the_uniforms():
    body = """colour = a;
    for (int i = 0; i < 4; i++) { if (i >= last % 3) break; colour = colour * steps[i + 1] + b; }"""
    code = fragment(body, "uniform int last; uniform vec4 steps[3];")
    (default,) = code.program.interface.uniform_blocks
    assert max(offset for _, offset in code.shader.push) < default.size < 80


@pytest.mark.parametrize("pixel", ["floor(gl_FragCoord.x)", "float(int(gl_FragCoord.x) ^ 5)"])
def test_a_pixel_number_needs_no_rounding(pixel):
    code = fragment(f"colour = vec4({pixel});")
    assert code.count("FROUND") + code.count("F32_TO") + code.count("FADD") == 0


def test_the_magnitude_of_zero_is_positive():
    fragment("colour = vec4(atan(min(a.x * a.x, 0.0) + min(b.x, 0.0)));", level=1)
