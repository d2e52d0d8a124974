from pathlib import Path

import pytest
from backend_support import Compiled, fragment

SAMPLERS = "uniform sampler2D s; uniform sampler2D t;"


def test_a_sample_at_a_varying_is_preloaded_into_the_blend_registers():
    code = fragment("colour = texture(s, a.xy);", SAMPLERS)
    (preload,) = code.shader.message_preloads
    assert (preload.texture, preload.register) == (True, 0)
    assert [each.spec.name for each in code.instructions] == ["ATEST", "BLEND"]


def test_v6_has_no_preloads_but_merges_the_load_and_the_sample():
    code = fragment("colour = texture(s, a.xy);", SAMPLERS, core="g72")
    assert not code.shader.message_preloads
    assert (code.count("VAR_TEX"), code.count("LD_VAR")) == (1, 0)


def test_v6_waits_for_older_fragments_in_a_clause_of_its_own():
    code = Compiled("a.frag", "out vec4 c; void main() { c = vec4(1.0); }", core="g72")
    test = next(i for i, clause in enumerate(code.clauses) if clause.message())
    assert code.clauses[test - 1].header.wait >> 6 & 1 and test > 0


def test_two_samples_at_one_place_are_one_message():
    code = fragment("colour = texture(s, a.xy * b.xy) + texture(t, a.xy * b.xy);", SAMPLERS)
    assert code.count("TEX") == 1


def test_helpers_run_a_sample_only_if_another_depends_on_it():
    code = fragment("colour = texture(t, texture(s, a.zw).xy);", SAMPLERS)
    skips = [each.modifier("skip") for each in code.instructions if each.spec.name[:3] == "TEX"]
    assert skips == ["none", "skip"]


def test_uniforms_beyond_the_push_list_are_loaded_four_at_a_time():
    total = " + ".join(f"u[{i}] * a[{i % 4}]" for i in range(40))
    code = fragment(f"colour = {total};", "uniform vec4 u[40];")
    assert len(code.shader.push) == 128
    assert (code.count("LOAD.i128"), code.count("LOAD")) == (8, 8)
    assert code.shader.ubo_mask == 1


def test_a_constant_is_pushed_beside_a_uniform_to_save_a_move():
    code = fragment("colour = a * gain + 0.375;", "uniform float gain;", driver="arm")
    assert [word for _, word in code.program.interface.constants] == [0x3EC00000]
    assert code.count("MOV") == 0


def test_independent_loads_overlap():
    source = """
        layout(local_size_x = 8) in;
        layout(std430, binding = 0) buffer Data { float v[]; };
        void main() { uint i = gl_LocalInvocationID.x; v[i] = v[i + 8u] + v[i + 16u]; }
    """
    code = Compiled("a.comp", source).verified()
    first, second = [c for c in code.clauses if c.message() and "LOAD" in c.message().spec.name]
    assert first.header.slot != second.header.slot
    assert not first.header.wait >> first.header.slot & 1


def test_the_pilot_takes_the_work_on_uniforms():
    arguments = "colour = a * exp2(u.x / u.y) + normalize(u);", "uniform vec4 u;"
    plain, piloted = fragment(*arguments), fragment(*arguments, pilot=True)
    assert plain.shader.pilot is None
    assert piloted.count("FEXP") + piloted.count("FRSQ") == 0
    assert piloted.shader.pilot.result_words == 5
    assert piloted.stats.tuples < plain.stats.tuples


def test_there_is_no_pilot_without_such_work():
    assert fragment("colour = a * u;", "uniform vec4 u;", pilot=True).shader.pilot is None


def test_a_3d_gradient_stages_four_words():
    source = (Path(__file__).parents[1] / "cases" / "gradient-3d.frag").read_text()
    Compiled("a.frag", source.partition("320 es")[2], level=1).verified()


@pytest.mark.parametrize("wild", ["65536, 0, 0", "0, -65536, 0", "0, 0, 131072"])
def test_wild_image_coordinates_do_not_wrap_into_the_image(wild):
    source = f"""layout(local_size_x = 1) in;
        layout(r32ui) uniform highp uimage3D picture;
        void main() {{
            ivec3 own = ivec3(gl_GlobalInvocationID);
            imageStore(picture, own, uvec4(1));
            imageStore(picture, own + ivec3({wild}), uvec4(2));
            imageAtomicAdd(picture, own - ivec3({wild}), 4u);
        }}"""
    Compiled("a.comp", source).verified()
