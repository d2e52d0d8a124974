"""Whole GLSL programs through `optimise_program`: they behave the same, and end in core form."""

import numpy as np
import pytest

from asbru import nir
from asbru.driver.compile import link_input
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.execute.interpreter.trial.harness import interpreted, run_trial
from asbru.execute.interpreter.trial.inputs import InputMaker
from asbru.execute.interpreter.trial.oracle import Oracle
from asbru.nir import ops, walk
from asbru.nir.values import is_vec
from asbru.passes.pipeline import optimise_program
from asbru.passes.program import Linked

PASS_ON = """
in vec4 p; in ivec4 k; out vec4 v; flat out ivec4 n;
void main() { gl_Position = vec4(p.xy, 0, 1); v = p; n = k; }
"""
INPUTS = "in vec4 v; flat in ivec4 n;"


def linked(vertex, fragment):
    header = "#version 320 es\nprecision highp float; precision highp int;"
    text = (
        f"[require]\nGLSL ES >= 3.20\n[vertex shader]\n{header}{vertex}\n"
        f"[fragment shader]\n{header} out vec4 colour; {fragment}\n"
    )
    return link_input(text_input("case.shader_test", text), Options())


def optimised(vertex, fragment, level=2):
    program = linked(vertex, fragment)
    before = [nir.clone_shader(shader) for shader in program.shaders]
    optimise_program(
        Linked(program.shaders, program.interface), level, lambda name, shader: nir.validate(shader)
    )
    for shader in program.shaders:
        assert_core_form(shader)
    inputs = InputMaker(before, program.interface).make(seed=1, style=1)
    oracle = Oracle(interpreted(before, program.interface), inputs)
    found = oracle.compare(run_trial(interpreted(program.shaders, program.interface), inputs))
    assert found.compared and not found.wrong, found.example
    return program.shaders


def assert_core_form(shader):
    assert not shader.main.variables and not shader.variables
    for instr in nir.instructions(shader):
        assert not instr.op.name.startswith("deref")
        if instr.components > 1 and not is_vec(instr):
            assert instr.op.name.startswith(("load_", "t")) and instr.op is not ops.load_const


def count(shader, *wanted):
    return sum(instr.op in wanted for instr in nir.instructions(shader))


def loops(shader):
    return sum(isinstance(node, nir.Loop) for node in walk.nodes(shader.main.body))


# Each with the number of loops that are left.
CONTROL_FLOW = {
    "return from nested loops": (
        """float find(vec4 v) {
            for (int i = 0; i < 4; i++) for (int j = 0; j <= i; j++)
                if (v[i] > v[j] + 1.0) return float(4 * i + j);
            return -1.0;
        }
        void main() { colour = vec4(find(v)); }""",
        0,
    ),
    "return from an open loop": (
        """float find(float x) {
            for (int i = 0; i < (n.x & 63); i++) { x = x * 0.5 + 1.0; if (x > 1.9) return x; }
            return 7.0;
        }
        void main() { colour = vec4(find(v.x), find(v.y), 0, 0); }""",
        2,
    ),
    "continue and break": (
        """void main() {
            float s = 0.0;
            for (int i = 0; i < 6; i++) {
                if (v[i & 3] < 0.0) continue;
                s += v[i % 3];
                if (s > 3.0) break;
                s *= 0.5;
            }
            colour = vec4(s);
        }""",
        0,
    ),
    "do while with continue": (
        """void main() {
            float s = 0.0, f = 0.0;
            do { f += 0.25; if (v.x > f) continue; s += f; } while (f < 1.0);
            colour = vec4(s);
        }""",
        0,
    ),
    "switch with fall-through": (
        """void main() {
            colour = v;
            switch (n.x & 3) {
                case 0: colour.x = 5.0;
                case 1: if (v.y > 0.0) break; colour.y = 6.0; break;
                default: colour = v.wzyx;
            }
        }""",
        0,
    ),
    "a bound with a known maximum": (
        """void main() {
            colour = v;
            for (int i = 0; i < 3 && i < n.x; i++) colour = colour.yzwx * 0.5;
            for (int i = 0; i < min(n.y, 4); i++) colour += v;
        }""",
        0,
    ),
    "more returns than may nest": (
        "float pick(float x) {"
        + "".join(f"x += 0.125; if (x > 2.0) return x + {i}.0;" for i in range(45))
        + "return x; } void main() { colour = vec4(pick(v.x)); }",
        0,
    ),
    "indexed structs and components": (
        """struct S { vec3 a[2]; bool b; };
        void main() {
            S s[2] = S[2](S(vec3[2](v.xyz, v.yzw), true), S(vec3[2](v.zyx, v.wzy), false));
            s[n.x & 1].a[n.y & 1][n.z & 1] = 9.0;
            S t = s[n.w & 1];
            colour = vec4(t.a[0] + 2.0 * t.a[1], t.b);
        }""",
        0,
    ),
    "a long chain of else if": (
        "void main() { int k = n.x & 255; colour = v;"
        + " else ".join(f"if (k++ < {2 * i}) colour.x = {i}.0;" for i in range(140))
        + " else colour.y = -1.0; colour.z = float(k); }",
        0,
    ),
    "a copy of a long array": (
        """void main() {
            float a[300];
            for (int i = 0; i < 300; i++) a[i] = v.x + float(i);
            float b[300] = a;
            a[n.x & 255] = b[299] = 2.0;
            colour = vec4(a[n.x & 255], b[n.x & 255], b[0], b[298] + b[299]);
        }""",
        2,
    ),
    "a large array": (
        """void main() {
            vec2 a[200];
            for (int i = 0; i < 200; i++) a[i] = v.xy * float(i);
            a[n.x & 127][n.y & 1] = 3.0;
            colour = vec4(a[n.x & 127], a[n.z & 63]);
        }""",
        1,
    ),
}


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("name", CONTROL_FLOW)
def test_control_flow(name, level):
    source, loops_left = CONTROL_FLOW[name]
    _, fragment = optimised(PASS_ON, INPUTS + source, level)
    assert level == 0 or loops(fragment) == loops_left


def varying_stores(vertex):
    stores = [instr for instr in nir.instructions(vertex) if instr.op is ops.store_output]
    return [store for store in stores if store.number("base") >= 2]


def test_unread_constant_uniform_and_repeated_varyings_go():
    vertex, _ = optimised(
        """in vec4 p; uniform float u; out vec4 a, b, unread;
        void main() { gl_Position = p; a = vec4(p.x, 1, u, p.y); b = p.yxzw; unread = sin(p); }""",
        "in vec4 a, b, unread; void main() { colour = a + b.xyyx; }",
    )
    assert [store.srcs[0].components for store in varying_stores(vertex)] == [2]
    assert count(vertex, ops.fsin) == 0


def test_varyings_share_slots_only_with_their_own_kind():
    vertex, _ = optimised(
        """in vec4 p; out vec3 a, b; out vec2 c; flat out float d;
        void main() { gl_Position = p; a = p.xyz; b = p.xyz * 2.0; c = p.xy + 1.0; d = p.w; }""",
        """in vec3 a, b; in vec2 c; flat in float d;
        void main() { colour = vec4(a + b, c.x - c.y + d); }""",
    )
    assert [store.srcs[0].components for store in varying_stores(vertex)] == [4, 4, 1]


def test_a_texture_coordinate_leads_its_slot():
    _, fragment = optimised(
        "in vec4 p; out vec4 a; void main() { gl_Position = p; a = p; }",
        "in vec4 a; uniform sampler2D s; void main() { colour = texture(s, a.zw) * a.x; }",
    )
    (read,) = [instr for instr in nir.instructions(fragment) if instr.op.name == "tex"]
    assert [move.values for move in read.source("coord").srcs] == [(0,), (1,)]


def test_a_highp_varying_is_never_stored_as_mediump():
    vertex, _ = optimised(
        """in vec4 p; out mediump vec2 a; out highp float b;
        void main() { gl_Position = p; a = p.xy; b = p.z; }""",
        "in mediump vec2 a; in highp float b; void main() { colour = vec4(a, b, 1); }",
    )
    assert [store.mediump for store in varying_stores(vertex)] == [False]


MATRICES = """in vec4 p; uniform mat4 a, b, c; {}
    void main() {{ mat4 m = a * b * c; gl_Position = m * p; }}"""


@pytest.mark.parametrize(("qualifier", "products"), [("", 48), ("invariant gl_Position;", 144)])
def test_matrices_apply_one_at_a_time_unless_invariant(qualifier, products):
    vertex, _ = optimised(MATRICES.format(qualifier), "void main() { colour = vec4(1); }")
    assert count(vertex, ops.fmul) == products


def test_selects_on_one_test_agree_about_nan():
    _, fragment = optimised(
        PASS_ON,
        INPUTS
        + """void main() {
        if (clamp(v.x, 0.0, 1.0) > 0.0) colour = vec4(1, 0, 0, 1); else colour = vec4(0, 1, 0, 1);
        }""",
    )
    assert count(fragment, ops.flt, ops.fge) == 1


TEMPTATIONS = """void main() {{
    {} vec4 c = vec4(
        (v.x * 0.3 + v.y * 0.7 + 0.1) * 1.7,
        v.x * v.w + v.y * v.w + (v.z * v.z + v.x * v.y) + v.z,
        v.x * v.z * v.w - v.y * v.z * v.w * length(normalize(v.xyz)),
        (v.x + v.y) - v.y + exp2(log2(v.z)) + v.w * 0.0);
    colour = c;
}}"""


@pytest.mark.parametrize("qualifier", ["precise", ""])
def test_only_precise_code_keeps_every_bit(qualifier):
    colours = []
    for level in (0, 2):
        program = linked(PASS_ON, INPUTS + TEMPTATIONS.format(qualifier))
        if level == 0:
            inputs = InputMaker(program.shaders, program.interface).make(seed=1, style=1)
        optimise_program(Linked(program.shaders, program.interface), level)
        outputs = run_trial(interpreted(program.shaders, program.interface), inputs)
        colours.append(outputs["color 0"].words)
    plain, rewritten = (np.nan_to_num(words.view(np.float32), nan=123.0) for words in colours)
    assert (plain == rewritten).all(axis=0).tolist() == [bool(qualifier)] * 4


@pytest.mark.parametrize(("precision", "products"), [("highp", 3), ("mediump", 4)])
def test_factors_are_shared_only_where_no_product_can_overflow_16_bits(precision, products):
    body = f"void main() {{ {precision} vec4 p = v; colour = vec4(p.xy * p.w * p.z, 0, 1); }}"
    _, fragment = optimised(PASS_ON, INPUTS + body)
    assert count(fragment, ops.fmul) == products


@pytest.mark.parametrize(
    ("declaration", "use", "products"),
    [
        ("highp", "a * u - 0.5", 0),
        ("highp", "a * u + a", 1),
        ("highp", "a * gl_FragCoord.x", 1),
        ("mediump", "a * u - 0.5", 1),
    ],
)
def test_linear_work_on_a_varying_moves_to_the_vertex_stage(declaration, use, products):
    _, fragment = optimised(
        f"in vec4 p; out {declaration} float a; void main() {{ gl_Position = p; a = p.z; }}",
        f"in {declaration} float a; uniform float u; void main() {{ colour = vec4({use}); }}",
    )
    assert count(fragment, ops.fmul) == products


def test_isnan_holds_what_carries_a_nan_and_not_the_loop_around_it():
    body = """void main() {
        float sum = 0.0;
        for (int i = 0; i < 3; i++) sum += v[i] * float(i + n.x);
        colour = vec4(isnan(sum));
    }"""
    _, fragment = optimised(PASS_ON, INPUTS + body)
    exact = {instr.op for instr in nir.instructions(fragment) if instr.exact}
    assert ops.fmul in exact and ops.iadd not in exact and not loops(fragment)


@pytest.mark.parametrize(("limit", "tests"), [(5, 0), (4, 1)])
def test_a_signed_remainder_is_smaller_than_its_divisor(limit, tests):
    body = f"void main() {{ colour = n.x - n.x / 5 * 5 < {limit} ? v : -v; }}"
    _, fragment = optimised(PASS_ON, INPUTS + body)
    assert min(count(fragment, ops.bcsel), 1) == tests
