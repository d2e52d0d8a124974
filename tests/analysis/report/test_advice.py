"""Advice names the right line, and its saving is what making the change by hand gives."""

import re

import pytest
from report_support import (
    ROOT,
    command,
    cost_of,
    fragment,
    holding,
    rows,
    sampling,
    shader_of,
    write,
)

from asbru.analysis.report.advice.wording import saving

COLOUR_WORK = (
    "vec4 c = texture(t, at);\nvec4 d = (c * c + c) * c + 0.25;\no = ((d * c + d) * d + c) * d + c;"
)


def advice_on(text, kind, **choices):
    return [each for each in shader_of(text, advice=True, **choices).advice if each.kind == kind]


def lines_of(advice):
    return [place.line for place in advice.places]


def test_a_shader_with_nothing_to_gain_gets_no_advice():
    write({"a.frag": sampling(2).replace("highp", "mediump")})
    assert "  No advice: " in command("asbru report a.frag --advice").stdout


def test_the_values_that_halve_occupancy_are_found():
    (advice,) = advice_on(holding(10), "registers", level=1)
    assert lines_of(advice) == [5]
    assert (advice.before.occupancy_percent, advice.after.occupancy_percent) == (50, 100)
    assert "occupancy 50% -> 100%" in saving(advice)


def test_the_values_that_spill_are_found():
    (advice,) = advice_on(holding(18), "registers", level=1)
    assert lines_of(advice) == [5]
    assert advice.message.startswith("The shader spills.")
    assert advice.before.spills > advice.after.spills == 0


def test_mediump_advice_gives_the_gain_of_following_it_and_points_at_dear_lines():
    text = fragment(f"vec2 at = uv * uv;\n{COLOUR_WORK}", "uniform sampler2D t;")
    (advice,) = advice_on(text, "precision")
    names = re.findall(r"`(\w+)`", advice.message)
    assert "d" in names and "at" not in names
    assert lines_of(advice)[0] in (7, 8) and 3 not in lines_of(advice)
    for name in names:
        text = text.replace(f"vec4 {name}", f"mediump vec4 {name}")
    assert advice.after == cost_of(text)


@pytest.mark.parametrize(
    ("name", "kind", "cycles"), [("blur-advice", "taps", 4.5), ("move-to-vertex", "vertex", 1.0)]
)
def test_taps_and_linear_work_are_advised_on(name, kind, cycles):
    (advice,) = advice_on((ROOT / f"tests/cases/{name}.frag").read_text(), kind)
    assert advice.after.worst.most == cycles
    assert "linear" in advice.message and advice.message.count("* world`") == 2 * (kind == "vertex")


def test_work_on_uniforms_is_named_as_an_expression():
    body = "vec4 k = sin(a) * exp(b);\no = uv.xyxy * k * c;"
    (advice,) = advice_on(fragment(body, "uniform vec4 a, b, c;"), "uniform")
    by_hand = cost_of(fragment("o = uv.xyxy * k * c;", "uniform vec4 k, c;"))
    assert lines_of(advice) == [5]
    assert "`sin(a) * exp(b)`" in advice.message
    assert advice.after.total.arithmetic == pytest.approx(by_hand.total.arithmetic, abs=2 / 24)


def test_a_saving_too_small_to_matter_is_left_out():
    text = (
        sampling(8).replace("o =", "o = (a + 1.0) *").replace("in vec2", "uniform float a; in vec2")
    )
    assert shader_of(text).properties.has_uniform_computation
    assert advice_on(text, "uniform") == []


def test_a_uniform_block_is_loaded_and_plain_uniforms_are_not():
    body = "o = uv.x * a + b;"
    (advice,) = advice_on(fragment(body, "uniform U { vec4 unread, a, b; };"), "uniform")
    assert "loads `a` and `b` from memory" in advice.message
    assert advice.before.total.load_store == 2
    assert advice.after.total == cost_of(fragment(body, "uniform vec4 a, b;")).total


@pytest.mark.parametrize(
    ("cause", "said"),
    [
        ("if (uv.x < 0.0) discard;", "A discard delays"),
        ("gl_FragDepth = uv.y;", "Writing depth"),
        ("f = uv.y;", "early_fragment_tests"),
    ],
)
def test_what_makes_depth_late_is_found(cause, said):
    text = fragment(f"o = uv.xyxy;\n{cause}", "layout(std430) buffer B { float f; };")
    (advice,) = advice_on(text, "depth")
    assert (lines_of(advice), said in advice.message) == ([6], True)
    assert saving(advice).endswith("depth is tested and written early.")


def test_removing_one_of_two_causes_does_not_promise_early_depth():
    depth, discard = advice_on(fragment("gl_FragDepth = uv.y;\nif (uv.x < 0.) discard;"), "depth")
    assert "the write is still late" in saving(depth)
    assert "the depth test is still late" in saving(discard)


def test_an_array_on_the_stack_is_named():
    body = "float table[99];\ntable[i] = uv.x;\no = vec4(table[j]);"
    (advice,) = advice_on(fragment(body, "uniform int i, j;"), "indexing")
    assert (lines_of(advice), "`table`" in advice.message) == ([6, 7], True)
    assert advice.before.stack_bytes >= 396
    assert (advice.after.stack_bytes, advice.after.total.load_store) == (0, 0)


def test_indexing_uniforms_is_blamed_only_where_the_index_is_the_cause():
    body = "o = palette[int(uv.x)];"
    write({"a.frag": fragment(body, "uniform vec4 palette[9];")})
    output = rows(command("asbru report a.frag --advice").stdout)
    assert output[output.index("a.frag:5") + 1] == f"5 {body}"
    assert "Measured with constant indices: load/store 1.00 -> 0.00 cycles." in output
    assert advice_on(fragment(body, "uniform U { vec4 palette[9]; };"), "indexing") == []
