"""A user's own rules and passes in a real compile."""

import pytest
from report_support import VERTEX, fragment

import asbru
from asbru import nir, workbench
from asbru.nir import ops, walk

SOURCE = {"a.frag": fragment("o = vec4(sin(uv.x * gain), 0, 0, 1);", "uniform float gain;")}
(x,) = workbench.variables("x")
fdiv = workbench.Operation("fdiv")


def red(program):
    return asbru.run(program, size=(1, 1), uniforms={"gain": 2}).pixels[0, 0, 0]


def test_the_way_through_nir_gives_the_same_code_and_names():
    source = SOURCE | {"a.vert": VERTEX}
    direct, through = (
        asbru.compile(source),
        workbench.compile_shaders(*workbench.read_shaders(source)),
    )
    assert [each.code for each in through.shaders] == [each.code for each in direct.shaders]
    assert through.interface == direct.interface
    ours, theirs = (
        asbru.report(each, lines=True).shaders[1].parts[0] for each in (through, source)
    )
    assert (ours.cost, ours.lines) == (theirs.cost, theirs.lines)


def test_a_rule_may_match_lowered_code_and_give_any_opcode():
    shaders = workbench.read_shaders({"a.frag": SOURCE["a.frag"].replace("sin(", "0.5 / (1.0 + ")})
    late = workbench.rule(workbench.Operation("frcp")(x), fdiv(x, 5.0))
    assert red(workbench.compile_shaders(*shaders)) == 64
    assert red(workbench.compile_shaders(*shaders, rules=[late])) == 51


def test_a_pass_runs_and_is_validated():
    def to_cosine(shader):
        for instr in walk.instructions(shader):
            instr.op = ops.fcos if instr.op is ops.fsin else instr.op
        return True

    def break_it(shader):
        next(each for each in walk.instructions(shader) if each.op is ops.fsin).srcs = []
        return True

    shaders = workbench.read_shaders(SOURCE)
    assert red(workbench.compile_shaders(*shaders)) == 215
    assert red(workbench.compile_shaders(*shaders, passes=[to_cosine])) == 138
    with pytest.raises(nir.ValidationError):
        workbench.compile_shaders(*shaders, passes=[break_it])


def test_a_program_with_no_lines_says_so():
    with pytest.raises(ValueError, match="debug=True"):
        asbru.report(asbru.compile(SOURCE), lines=True)
