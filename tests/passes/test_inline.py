"""Calls and returns, as SPIR-V and NIR text bring them."""

import pytest

from asbru import nir
from asbru.execute.interpreter.standalone import assert_same_behaviour
from asbru.nir import ops
from asbru.passes.control.inline import inline_functions
from asbru.source import limits
from asbru.source.diagnostics import SourceError


def calling(graph):
    return nir.parse(
        "".join(
            f"impl {name} {{\n" + "".join(f"call {callee} ()\n" for callee in callees) + "}\n"
            for name, callees in graph.items()
        )
    )


def chain(depth, times):
    levels = {f"f{level}": [f"f{level + 1}"] * times for level in range(depth)}
    return {"main": ["f0"], **levels, f"f{depth}": []}


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (chain(40, 2), "inlining needs over"),
        (chain(limits.CALL_DEPTH, 1), "calls nest over"),
    ],
    ids=["growth", "depth"],
)
def test_calls_that_cannot_be_inlined_are_refused(graph, message):
    with pytest.raises(SourceError, match=message):
        inline_functions(calling(graph))


def test_recursion_is_refused():
    shader = calling({"main": ["f"], "f": ["g"], "g": []})
    _, f, g = shader.functions
    nir.Builder(shader, g).call(f, [])
    with pytest.raises(SourceError, match="'f' is called recursively"):
        inline_functions(shader)


def test_the_deepest_chain_of_calls_is_inlined():
    shader = calling(chain(limits.CALL_DEPTH - 1, 1))
    inline_functions(shader)
    assert len(shader.functions) == 1 and not nir.instructions(shader)


def step(number):
    return f"""
        32 %x{number + 1} = fadd %x{number}, 0.125
        store_deref %out, %x{number + 1}
        1 %c{number} = flt 2.0, %x{number + 1}
        if %c{number} {{
            return
        }}"""


BODIES = {
    "more returns than may nest": "".join(step(number) for number in range(45)),
    "a return from two loops, and a value that leaves them": """
        store_deref %out, %x0
        loop {
            loop {
                32 %a = load_deref %out
                32 %b = fadd %a, 0.75
                store_deref %out, %b
                1 %far = flt 4.0, %b
                if %far {
                    return
                }
                32 %c = fsin %b
                1 %up = flt 0.0, %c
                if %up {
                    break
                }
            }
            1 %high = flt 0.9, %c
            if %high {
                break
            }
        }
        store_deref %out, %c""",
}


@pytest.mark.parametrize("name", BODIES)
def test_returns_are_removed(name):
    before = nir.parse(f"""
        impl main {{
            decl_var temp float r
            32 %v = load_input 0 (base=2, dest_type=float32)
            32 %r = deref_var &r
            call f (%r, %v)
            32 %result = load_deref %r
            store_output %result, 0 (base=0, src_type=float32)
        }}
        impl f {{
            32 %out = parameter 0 &float
            32 %x0 = parameter 1
            {BODIES[name]}
        }}""")
    after = nir.clone_shader(before)
    inline_functions(after)
    nir.validate(after)
    assert not any(instr.op is ops.return_ for instr in nir.instructions(after))
    assert_same_behaviour(before, after, seed=name)
