"""Volatile and coherent accesses survive both front ends and the optimiser."""

import numpy as np
import pytest
from link_support import dispatch, linked, named, program_of
from spirv_support import glslang, kernel, needs_glslang

import asbru
from asbru import nir
from asbru.driver.compile import optimise_input
from asbru.nir.op import LOAD_CONST

MEMORY_MODEL = """#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : enable
"""
ROUTES = [
    pytest.param("", False, id="glsl"),
    pytest.param("", True, id="spirv", marks=needs_glslang),
    pytest.param(MEMORY_MODEL, True, id="memory model", marks=needs_glslang),
]
BUFFER = "layout(binding = 0) buffer B { @ uint flag; uint first, second; };"
IMAGE = "layout(binding = 0, r32ui) @ uniform uimage2D image;"
CASES = {
    "twice": (BUFFER, "uint a = flag; uint b = flag; first = a; second = b;", "load_ssbo", 2),
    "unused": (BUFFER, "uint a = flag;", "load_ssbo", 1),
    "waiting": (BUFFER, "while (flag == 0u) {}", "load_ssbo", 1),
    "after a store": (BUFFER, "flag = 1u; first = flag;", "load_ssbo", 1),
    "stored twice": (BUFFER, "flag = 1u; flag = 1u;", "store_ssbo", 2),
    "both arms": (BUFFER, "first = gl_WorkGroupID.x > 0u ? flag : flag + 1u;", "load_ssbo", 2),
    "struct": (
        "struct S { uint a; }; layout(binding = 0) @ buffer B { S s[2]; };",
        "S x[2] = s; S y[2] = s;",
        "load_ssbo",
        4,
    ),
    "image": (IMAGE, "imageLoad(image, ivec2(0)); imageLoad(image, ivec2(0));", "image_load", 2),
}


def optimised(text, header="", vulkan=False):
    source = f"#version 450\n{header}layout(local_size_x = 1) in;\n{text}"
    options = asbru.Options(vulkan=vulkan, validate=True)
    return optimise_input(program_of({"a.comp": source}), options).shaders[0]


@pytest.mark.parametrize(("header", "vulkan"), ROUTES)
@pytest.mark.parametrize("word", ["volatile", "coherent"])
@pytest.mark.parametrize("case", CASES)
def test_every_access_stays(case, word, header, vulkan):
    declaration, body, name, count = CASES[case]
    shader = optimised(f"{declaration.replace('@', word)} void main() {{ {body} }}", header, vulkan)
    assert len(named(shader, name)) == count


@pytest.mark.parametrize("case", [case for case in CASES if case != "both arms"])
def test_plain_accesses_do_not_stay(case):
    declaration, body, name, count = CASES[case]
    shader = optimised(f"{declaration.replace('@', '')} void main() {{ {body} }}")
    assert len(named(shader, name)) < count


def test_a_shared_variable_can_be_volatile():
    body = "uint a = n; uint b = n; first = a; second = b;"
    shader = optimised(f"volatile shared uint n; {BUFFER.replace('@', '')} void main() {{{body}}}")
    assert len(named(shader, "load_shared")) == 2


def test_a_parameter_or_a_member_can_make_an_image_volatile():
    shader = optimised("""
        struct S { layout(r32ui) volatile uimage2D image; }; uniform S s;
        layout(r32ui) uniform uimage2D plain;
        void touch(volatile uimage2D image) { imageLoad(image, ivec2(0)); }
        void main() { touch(plain); imageLoad(s.image, ivec2(0)); }""")
    assert [load.word("format") for load in named(shader, "image_load")] == ["r32ui"] * 2


def test_a_pointer_parameter_can_be_volatile():
    function = """Function %void %f 0 %takes; FunctionParameter %pword %p; Label %start
        Load %uint %x %p; Return; FunctionEnd"""
    declarations = "Decorate %p 21; TypeFunction %takes %void %pword"
    module = kernel("FunctionCall %void %r %f %out; Return", declarations, functions=function)
    (shader,) = optimise_input(program_of({"a.spv": module}), asbru.Options()).shaders
    assert len(named(shader, "load_ssbo")) == 1


@pytest.mark.parametrize(
    ("semantics", "order"),
    [(0, "A"), (0x42, "AB"), (0x44, "BA"), (0x48, "BAB")],
    ids=["relaxed", "acquire", "release", "both"],
)
def test_an_atomic_orders_other_accesses_if_it_says_so(semantics, order):
    module = kernel("AtomicIAdd %uint %x %out %1 %s %5; Return", f"Constant %uint %s {semantics}")
    program = linked({"a.spv": module})
    letters = {"ssbo_atomic_add": "A", "memory_barrier": "B"}
    found = [letters.get(instr.op.name, "") for instr in nir.instructions(program.shaders[0])]
    assert "".join(found) == order
    assert dispatch(program, np.ones(1, np.uint32))[0][0] == 6


def test_a_non_uniform_image_index_is_the_same_for_all_lanes_that_use_it():
    text = """#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 8) in;
        layout(binding = 0, r32ui) uniform uimage2D images[3];
        void main() {
            uint i = gl_LocalInvocationIndex;
            uvec4 texel = imageLoad(images[nonuniformEXT(i % 3u)], ivec2(i));
            imageStore(images[nonuniformEXT((i + 1u) % 3u)], ivec2(i, 0), texel + 1u);
        }"""
    program = program_of({"a.spv": glslang("a.comp", text)})
    (shader,) = optimise_input(program, asbru.Options(validate=True)).shaders
    for name in ("image_load", "image_store"):
        indices = [instr.srcs[0] for instr in named(shader, name)]
        assert [(i.op, i.values) for i in indices] == [(LOAD_CONST, (n,)) for n in range(3)]
