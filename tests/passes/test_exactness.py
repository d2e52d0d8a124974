"""`invariant` and `precise` hold for everything that decides a value."""

from pathlib import Path

import pytest

import asbru
from asbru.driver.inputs import text_input
from random_programs.invariance import position_moves

CASES = Path(__file__).parents[1] / "cases"

# As written this is 0, since 1e8 + 2 rounds to 1e8. Regrouped, it is 1.
ZERO = "((origin + shift) * 0.5 - origin * 0.5)"
PROGRAM = """\
[require]
GLSL ES >= 3.20
SIZE 4 4
[vertex shader]
#version 320 es
in vec4 piglit_vertex;
uniform float origin, shift;
uniform int one;
{declarations}
void main() {{
{body}
}}
[fragment shader]
#version 320 es
out mediump vec4 colour;
void main() {{ colour = vec4(0, 1, 0, 1); }}
[test]
uniform float origin 100000000
uniform float shift 2
uniform int one 1
draw rect -1 -1 2 2
probe all rgba 0 1 0 1
"""
ROUTES = {
    "copy": ("", f"float a = {ZERO}; float x = a;"),
    "phi": ("", f"float x = 3.0; if (one > 0) x = {ZERO};"),
    "branch": ("", f"float x = 0.0; if ({ZERO} > 0.5) x = 1.0;"),
    "loop bound": ("", f"float x = 0.0; while (x < {ZERO}) x += 1.0;"),
    "break": ("", f"float x = 0.0; for (;;) {{ if (x >= {ZERO}) break; x += 1.0; }}"),
    "continue": (
        "",
        f"float x = 0.0; for (int i = 0; i < one; i++) {{ if ({ZERO} < 0.5) continue; x++; }}",
    ),
    "array": ("", f"float a[40]; a[one] = {ZERO}; float x = a[2 - one];"),
    "index": ("", f"float a[2] = float[](0.0, 1.0); float x = a[int({ZERO})];"),
    "guarded store": (
        "",
        f"float a[90]; a[one] = 0.0; if ({ZERO} > 0.5) a[one] = 1.0; float x = a[2 - one];",
    ),
    "struct": ("struct S { float f; };", f"S s = S({ZERO}); S t = s; float x = t.f;"),
    "call": (f"void f(out float y) {{ y = {ZERO}; }}", "float x; f(x);"),
    "early return": (
        f"float f() {{ if ({ZERO} > 0.5) return 1.0; return 0.0; }}",
        "float x = f();",
    ),
}
QUALIFIERS = {
    "invariant": ("invariant gl_Position;", "gl_Position = moved;"),
    "pragma": ("#pragma STDGL invariant(all)", "gl_Position = moved;"),
    "precise output": ("precise gl_Position;", "gl_Position = moved;"),
    "precise local": ("", "precise vec4 kept = moved; gl_Position = kept;"),
}


def draw(tmp_path, declarations, body):
    path = tmp_path / "a.shader_test"
    path.write_text(PROGRAM.format(declarations=declarations, body=body))
    return asbru.run(path).result


def moved_by(route, store):
    return f"{ROUTES[route][1]} vec4 moved = piglit_vertex + vec4(x, 0, 0, 0); {store}"


def test_without_a_qualifier_the_expression_is_regrouped(tmp_path):
    assert draw(tmp_path, "", moved_by("copy", "gl_Position = moved;")) == "fail"


@pytest.mark.parametrize("qualifier", QUALIFIERS)
@pytest.mark.parametrize("route", ROUTES)
def test_every_route_to_a_value_is_exact(tmp_path, route, qualifier):
    declaration, store = QUALIFIERS[qualifier]
    assert draw(tmp_path, f"{declaration}\n{ROUTES[route][0]}", moved_by(route, store)) == "pass"


@pytest.mark.parametrize("defines", [{}, {"LIT": "1"}])
@pytest.mark.parametrize("name", ["exact-copy", "invariant-control"])
def test_a_varying_does_not_move_an_invariant_position(name, defines):
    assert asbru.run(CASES / f"{name}.shader_test", defines=defines).result == "pass"


def test_other_work_in_a_loop_does_not_decide_whether_a_sine_is_folded():
    work = "lit = fract(lit * lit.yzwx + lit.wxyz);" * 40
    source = f"""#version 300 es
        in vec4 p; out vec4 lit; invariant gl_Position;
        void main() {{
            float x = 0.0; lit = p;
            for (int i = 0; i < 30; i++) {{ x += sin(float(i) * 0.37); {work} }}
            gl_Position = vec4(x, p.yz, 1.0);
        }}"""
    assert not position_moves(text_input("a.vert", source), asbru.Options(), seed=0)
