import pytest
from backend_support import Compiled, crowded, fragment

from asbru.backend import tuning
from asbru.backend.allocate import coalesce, colour, spill
from asbru.backend.allocate.check import CheckError
from asbru.backend.bifrost.schedule import registers

TURNS = "uniform int turns;"


@pytest.mark.parametrize(
    ("live", "is_half_file", "spills"), [(20, True, False), (44, False, False), (90, False, True)]
)
def test_register_mode_follows_pressure(live, is_half_file, spills):
    code = fragment(crowded(live), TURNS, level=1)
    assert (code.shader.work_reg_count <= 32) == is_half_file
    assert (code.stats.spills > 0) == (code.shader.tls_size > 0) == spills


def test_a_large_workgroup_spills_to_stay_in_32_registers():
    source = f"""
        layout(local_size_x = 512) in; {TURNS}
        layout(std430, binding = 0) buffer Data {{ vec4 v[]; }};
        void main() {{
            vec4 a = v[gl_LocalInvocationIndex], b = a.yzwx, colour;
            {crowded(40)}
            v[gl_LocalInvocationIndex] = colour;
        }}
    """
    code = Compiled("a.comp", source, level=1)
    assert code.shader.work_reg_count <= 32 and code.stats.spills > 0


def test_values_on_passthroughs_take_no_register():
    chain = "float x = a.x;" + "".join(f"x = x * x - 0.{i + 1};" for i in range(3))
    code = fragment(chain + "colour = vec4(x, a.yzw);")
    assert code.count("FMA") == 3
    assert code.instructions[0].destination == -1


def test_phis_that_swap():
    body = "vec4 x = a, y = b; for (int i = 0; i < turns % 40; i++) { vec4 t = x; x = y; y = t; }"
    assert fragment(body + "colour = x - 2.0 * y;", TURNS).stats.loops == 1


def test_a_loop_tests_at_its_end_and_needs_no_jump():
    code = fragment(crowded(4), TURNS)
    assert (code.count("BRANCHZ"), code.count("JUMP")) == (2, 0)


def test_colours_survive_the_blends_before_their_own():
    declarations = "layout(location = 1) out vec4 second; layout(location = 3) out vec4 fourth;"
    code = fragment("colour = a; second = b * a; fourth = a + b;", declarations)
    assert [blend.target for blend in code.shader.fs.blend] == [0, 1, 3]
    assert [blend.return_offset > 0 for blend in code.shader.fs.blend] == [True, True, False]


def test_both_units_are_kept_busy():
    code = fragment("colour = floor(a) * fract(b) + min(a, b) * ceil(b.yzwx);")
    assert code.stats.instructions / code.stats.tuples > 1.5


def test_the_checker_catches_a_wrong_merge(monkeypatch):
    monkeypatch.setattr(coalesce._Coalescer, "find_interference", lambda self, meeting: None)
    with pytest.raises(CheckError, match="wrong value"):
        test_phis_that_swap()


def test_the_checker_catches_spills_that_share_a_slot(monkeypatch):
    monkeypatch.setattr(spill._Spiller, "address", lambda self, value: [self.pool.zero] * 2)
    with pytest.raises(CheckError, match="wrong value"):
        fragment(crowded(70), TURNS, level=1)


def test_the_checker_catches_a_register_given_twice(monkeypatch):
    def careless(lifetimes, size):
        fits = colour.colour(lifetimes, size)
        for value in lifetimes.runs:
            value.register = 62 if value.register == 63 else value.register
        return fits

    monkeypatch.setattr(registers, "colour", careless)
    with pytest.raises(Exception, match=r"wrong|rule"):
        fragment(crowded(12), TURNS)


@pytest.mark.parametrize(
    "statement",
    [
        "if (a.x > 0.0) w = u[turns & 3]; else w = u[~turns & 3].wxyz;",
        "for (int k = 0; k < turns % 5; k++) w = textureLod(cube, w.zxy, w.w);",
    ],
)
def test_results_of_messages_meet_at_a_join_under_pressure(statement):
    body = crowded(36).replace("for (int i", f"vec4 w = b;\n{statement}\nfor (int i")
    declarations = "uniform int turns; uniform vec4 u[4]; uniform highp sampler3D cube;"
    fragment(f"{body}\ncolour += w;", declarations)


def test_results_that_linger_in_many_vectors_do_not_cost_occupancy():
    step = "if (v.x > 0.{0}) v = texture(image, v.yz); else v += a * {0}.5;"
    body = "\n".join(["vec4 v = a;", *map(step.format, range(100, 230)), "colour = v;"])
    source = f"in vec4 a; out vec4 colour; uniform sampler2D image; void main() {{ {body} }}"
    assert Compiled("test.frag", source).shader.work_reg_count <= 32


def test_one_value_stored_in_many_vectors_fits_the_registers():
    rows = "f, o, o, u, u, f.zzxw, u, f, o, f, f, u, f, u, o, u, u, o, f, u"
    body = f"""vec4 f = dFdy(u), o = vec4(1);
    vec4 table[20] = vec4[]({rows});
    colour = table[n % 20u];"""
    assert fragment(body, "uniform vec4 u; uniform uint n;", level=1).shader.work_reg_count <= 32


def test_the_last_resort_gives_right_code(monkeypatch):
    monkeypatch.setattr(tuning, "LIVE_LIMITS", (tuning.LAST_RESORT,))
    assert fragment(crowded(24), "uniform int turns;").stats.spills >= 10
