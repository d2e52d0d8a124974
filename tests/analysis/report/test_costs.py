"""The figures of a report, on shaders where they can be counted by hand."""

import pytest
from msgspec.structs import asdict
from report_support import HEAD, VERTEX, cost_of, fragment, holding, sampling, shader_of

import asbru

UNIFORM_WORK = "o = uv.xyxy * sin(a) * exp(a.yzwx);"


@pytest.mark.parametrize(
    ("core", "tuples_per_clock", "texels_per_clock"),
    [("g71", 12, 1), ("g72", 12, 1), ("g31", 8, 2), ("g51", 12, 2), ("g52", 24, 2), ("g76", 24, 2)],
)
def test_each_gpu_has_its_own_rates(core, tuples_per_clock, texels_per_clock):
    source = {"a.frag": sampling(3)}
    counted = asbru.compile(source, asbru.Options(core=core)).shaders[0].stats[0]
    cost = cost_of(sampling(3), core=core)
    # shader-db divides by 24 for all, and counts the idle first clause of architecture 6.
    assert round(cost.total.arithmetic * tuples_per_clock - counted.arith * 24, 6) in (0, -1)
    assert cost.total.texture == 3 / texels_per_clock
    assert cost.total.varying == 2 / (4 if core in ("g71", "g72") else 8)
    assert cost.shortest_path == cost.longest_path == cost.total


def test_a_preloaded_sample_still_costs_its_pipelines():
    total = cost_of(fragment("o = texture(t, uv);", "uniform sampler2D t;")).total
    assert (total.texture, total.varying, total.bound) == (0.5, 0.25, ["texture"])


def test_mediump_halves_varyings_and_shows_in_the_16_bit_share():
    text = fragment("o = ((v * v + v.yxwz) * v + v) * v.zwxy + v;", "in vec4 v;")
    wide, narrow = cost_of(text), cost_of(text.replace("highp", "mediump"))
    assert (wide.total.varying, wide.fp16_percent) == (0.5, 0)
    assert (narrow.total.varying, narrow.fp16_percent) == (0.25, 100)


def test_over_32_registers_halve_occupancy_only_on_architecture_7():
    new, old = (cost_of(holding(10), core=core, level=1) for core in ("g52", "g72"))
    assert min(new.work_registers, old.work_registers) >= 40
    assert (new.occupancy_percent, old.occupancy_percent) == (50, 100)
    assert (new.spills, new.stack_bytes) == (0, 0)


def test_spills_take_stack_and_load_store_cycles():
    cost = cost_of(holding(18), level=1)
    assert cost.spills > 0
    assert cost.stack_bytes >= 4 * (18 * 4 - 64)
    assert cost.total.load_store >= 2 * cost.spills


def test_a_vertex_shader_has_two_halves_and_two_streams():
    shader = shader_of(VERTEX, "a.vert")
    loads = {part.name: part.cost.total.load_store for part in shader.parts}
    assert loads == {"position": 2, "varying": 3}
    assert asdict(shader.attribute_streams) == {"position": ["position"], "other": ["coordinate"]}


def test_only_the_half_that_spills_has_a_stack():
    text = (
        holding(18).replace("in vec2", "in vec4 p; in vec2").replace("o =", "gl_Position = p; o =")
    )
    position, varying = shader_of(text, "a.vert", level=1).parts
    assert position.cost.stack_bytes == 0 < varying.cost.stack_bytes


LATE = {"uses_late_zs_test", "uses_late_zs_update"}
STORE = "layout(std430) buffer B { float f; };"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (fragment("o = uv.xyxy;"), set()),
        (fragment("if (uv.x < 0.) discard;"), {"modifies_coverage", "uses_late_zs_update"}),
        (fragment("gl_FragDepth = uv.x;"), LATE),
        (fragment("f = uv.x;", STORE), {"has_side_effects", *LATE}),
        (fragment("f = uv.x;", STORE + "layout(early_fragment_tests) in;"), {"has_side_effects"}),
        (fragment(UNIFORM_WORK, "uniform vec4 a;"), {"has_uniform_computation"}),
        (fragment(UNIFORM_WORK, "uniform U { vec4 a; };"), {"has_uniform_computation"}),
        (
            HEAD.replace("\n", "\n#extension GL_EXT_shader_framebuffer_fetch : require\n", 1)
            + "inout vec4 o; void main() { o *= 0.5; }",
            {"reads_color_buffer"},
        ),
    ],
    ids=range(8),
)
def test_properties(text, expected):
    properties = asdict(shader_of(text).properties)
    assert {name for name, holds in properties.items() if holds} == expected


def test_the_cost_without_work_on_uniforms_is_that_of_a_pilot():
    source = {"a.frag": fragment(UNIFORM_WORK, "uniform vec4 a;")}
    plain, piloted = (
        asbru.report(source, asbru.Options(pilot=on)).shaders[0] for on in (False, True)
    )
    assert plain.parts[0].with_pilot == piloted.parts[0].cost
    assert plain.parts[0].with_pilot.total.arithmetic < plain.parts[0].cost.total.arithmetic / 3
    assert plain.pilot_tuples == piloted.pilot_tuples > 0


def test_a_loop_count_out_of_range_is_refused():
    with pytest.raises(ValueError, match="loop count"):
        asbru.report({"a.frag": sampling(1)}, loop_count=0)
