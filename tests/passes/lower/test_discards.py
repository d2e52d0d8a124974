"""A discarded fragment leaves every loop, although the hardware keeps it as a helper."""

from pathlib import Path

import pytest

import asbru

CASE = Path(__file__).parents[2] / "cases" / "discard-loop.shader_test"
LOOP = """\
  while (x < 1.0) {
    if (x < -2.0) discard;
    x -= stride;
  }
"""
SHAPES = {
    "in the loop": LOOP,
    "before the loop": "if (x < 1.0) discard; while (x < 1.0) x -= stride;",
    "in an inner loop": "while (x < 1.0) { for (int i = 0; i < int(stride); i++) discard; }",
    "before a continue": "for (;;) { x -= stride; if (x < 0.0) { discard; continue; } break; }",
    "with a test at the end": "do { if (x < 1.0) discard; x -= stride; } while (x < 0.0);",
}


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_discard_is_a_loops_only_exit(tmp_path, shape, level):
    assert LOOP in CASE.read_text()
    path = tmp_path / "a.shader_test"
    path.write_text(CASE.read_text().replace(LOOP, SHAPES[shape]))
    result = asbru.run(path, level=level)
    assert result.result == "pass", result.message
    assert result.executed.tuples < 1000
