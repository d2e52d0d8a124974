"""Shortest and longest paths, against what one simulated thread really issues."""

import re

import pytest

import asbru
from asbru.isa.steps import Node
from asbru.isa.work import Work

PROGRAM = """[require]
GL ES >= 3.1
GLSL ES >= 3.10
[compute shader]
#version 310 es
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Data {{ int v[]; }};
uniform int n;
void main() {{
    {body}
}}
[test]
ssbo 0 4096
uniform int n {n}
compute 1 1 1
"""
STEP = "v[i] = v[i + 1] * 3 + i;"
FIXED = {
    "straight": "v[0] = v[1] * n;",
    "for": f"for (int i = 0; i < 300; i++) {{ {STEP} }}",
    "do": f"int i = 0; do {{ {STEP} i += 2; }} while (i < 600);",
    "down": f"for (int i = 299; i >= 0; i--) {{ {STEP} }}",
    "test in the middle": f"for (int i = 0;; i++) {{ {STEP} if (i == 299) break; v[i + 9] = n; }}",
    "in turn": f"for (int i = 0; i < 300; i++) {{ {STEP} }}" * 2,
}
# Each is at its shortest when n is 0, and at its longest when n is 300.
OPEN = {
    "if": "if (n > 5) { v[0] = v[1] * v[2]; v[7] = n; }",
    "else": "if (n > 5) { v[0] = v[1] * v[2]; v[7] = v[9] / n; } else { v[20] = 1; }",
    "return": "v[3] = 1; if (n < 5) return; v[0] = v[1] * v[2];",
    "unknown": f"for (int i = 0; i < n; i++) {{ {STEP} }}",
    "unknown do": f"int i = 0; do {{ {STEP} }} while (++i < n);",
    "guarded": f"if (n > 5) for (int i = 0; i < 300; i++) {{ {STEP} }}",
    "continue": f"for (int i = 0; i < 300; i++) {{ if (n < 5) continue; {STEP} }}",
}


@pytest.fixture
def measure(tmp_path, monkeypatch):
    """Gives the tuples issued, then those of the shortest and of the longest path."""
    monkeypatch.setattr(Node, "work", lambda node: Work(load_store=len(node.steps)))

    def measure(body, n, level):
        path = tmp_path / "a.shader_test"
        path.write_text(PROGRAM.format(body=body, n=n))
        ran = asbru.run(path, level=level)
        assert ran.result == "pass"
        cost = (
            asbru.report(path, asbru.Options(level=level), loop_count=300).shaders[0].parts[0].cost
        )
        assert bool(cost.loops) == ("i" in re.findall(r"\w+", body))
        return ran.executed.tuples, cost.shortest_path.load_store, cost.longest_path.load_store

    return measure


@pytest.mark.parametrize("name", FIXED)
def test_with_one_way_through_both_paths_are_what_is_issued(measure, name):
    issued, shortest, longest = measure(FIXED[name], 3, 2)
    assert shortest == issued == longest


@pytest.mark.parametrize(
    ("name", "level"), [*((name, 2) for name in OPEN), ("unknown", 0), ("unknown do", 0)]
)
def test_the_paths_are_the_least_and_the_most_that_is_issued(measure, name, level):
    least, shortest, longest = measure(OPEN[name], 0, level)
    most, *_ = measure(OPEN[name], 300, level)
    assert (shortest, longest) == (least, most)
    assert least < most


def test_with_two_exits_the_paths_are_bounds(measure):
    """Which of the two tests ends the loop is not known."""
    body = f"for (int i = 0; i < 300; i++) {{ if (i >= n) break; {STEP} }}"
    least, shortest, longest = measure(body, 0, 2)
    most, *_ = measure(body, 999, 2)
    assert least - 4 <= shortest <= least
    assert most <= longest <= most + 4


def test_nested_loops_multiply():
    body = f"for (int j = 0; j < n; j++) {{ v[j] = 1; for (int i = 0; i < 300; i++) {{ {STEP} }} }}"
    source = {"a.shader_test": PROGRAM.format(body=body, n=0)}
    unknown, known = (
        asbru.report(source, loop_count=count).shaders[0].parts[0].cost for count in (None, 7)
    )
    assert [loop.iterations for loop in unknown.loops] == [None, 300]
    assert unknown.longest_path is None
    assert (known.shortest_path.load_store, known.total.load_store) == (0, 3)
    assert known.longest_path.load_store == 7 * (1 + 300 * 2)
