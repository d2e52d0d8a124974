"""Each case defines `int f(int n)`; its heading gives the results for n = 0, 1, 2 and so on."""

import numpy as np
import pytest
from glsl_support import cases, compile_text

from asbru.execute.interpreter.standalone import interpret
from asbru.passes.control.inline import inline_functions

MAIN = "in int given; flat out int result; void main() { result = f(given); }"


def results(count, *texts):
    shader = compile_text(*[f"#version 450\n{text}" for text in texts], stage="vertex")
    inline_functions(shader)
    outputs = interpret(shader, {"given": np.arange(count, dtype=np.int32)})
    return outputs["result"].view(np.int32).ravel().tolist()


@pytest.mark.parametrize(("numbers", "text"), cases("results"))
def test_result(numbers, text):
    expected = [int(number) for number in numbers.split()]
    assert results(len(expected), text + MAIN) == expected


def test_sources_share_functions_globals_and_sizes():
    first = "int total = 5; int a[]; int g(int); int f(int n) { a[1] = n; return g(2) + total; }"
    second = "int total; int a[4]; int g(int k) { total += a[k - 1]; return 100; }"
    assert results(2, first + MAIN, second) == [105, 106]


def test_a_long_sum_needs_no_deep_recursion():
    assert results(2, f"int f(int n) {{ return {'n + ' * 3000} 1; }}" + MAIN) == [1, 3001]


def test_arrays_with_no_size_grow_to_their_highest_index():
    text = "#version 150\nout B { float a[]; } b[]; void main() { b[1].a[2] = 1.0; }"
    (block,) = compile_text(text, stage="vertex").variables
    assert (block.type.length, block.type.inner.fields[0].type.length) == (2, 3)


def test_a_long_chain_of_else_if_stops_at_the_first_true_test():
    arms = "".join(f"if (tests++ >= n) r = {arm}; else " for arm in range(200))
    text = f"int f(int n) {{ int r, tests = 0; {arms} r = -1; return r + 1000 * tests; }}"
    assert results(201, text + MAIN) == [*range(1000, 201_000, 1001), 199_999]
