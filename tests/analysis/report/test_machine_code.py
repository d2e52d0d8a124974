"""`report` and `diff` on code that is compiled already."""

import json

import msgspec
import pytest
from report_support import command, sampling, write

import asbru
from asbru.source.diagnostics import SourceError


@pytest.fixture
def program():
    program = asbru.compile({"a.frag": sampling(3)}, asbru.Options(core="g76"))
    asbru.save(program, "a.bin")
    write({"a.frag": sampling(3), "a.asm": asbru.disassemble(program)})
    return program


def write_capture(name, *programs):
    """As Mesa's are: registers are only 32 or 64, and just the last shader is drawn with."""
    shaders = [
        msgspec.to_builtins(program.shaders[0]) | {"id": id, "work_reg_count": 32, "stats": []}
        for id, program in enumerate(programs, 1)
    ]
    draws = [{"fragment": {"shader": len(shaders)}}]
    write({name: json.dumps({"shaders": shaders, "draws": draws, "blobs": []})})


@pytest.mark.parametrize("name", ["a.bin", "a.asm", "a.json"])
def test_machine_code_costs_what_its_source_does(program, name):
    write_capture(
        "a.json", asbru.compile({"b.frag": sampling(1)}, asbru.Options(core="g76")), program
    )
    expected = asbru.report("a.frag", asbru.Options(core="g76")).shaders[0].parts[0].cost
    report = asbru.report(name)
    (shader,) = report.shaders
    assert report.core == "Mali-G76"
    assert (shader.parts[0].cost.total, shader.parts[0].cost.tuples) == (
        expected.total,
        expected.tuples,
    )
    assert shader.parts[0].cost.work_registers < 32


def test_bare_code_is_for_the_core_that_is_asked_for(program):
    write({"a.raw": program.shaders[0].machine_code()})
    cost = asbru.report("a.raw", asbru.Options(core="g76")).shaders[0].parts[0].cost
    assert (cost.total.texture, cost.occupancy_percent) == (1.5, 100)


def test_diff_compiles_the_other_side_for_the_same_core(program):
    write_capture("mesa.json", program)
    write({"b.frag": sampling(2)})
    assert "1 unchanged" in command("asbru diff a.bin a.frag").stdout
    assert "1 helped" in command("asbru diff mesa.json b.frag").stdout


def test_what_needs_the_source_or_another_core_is_refused(program):
    with pytest.raises(SourceError, match="need a shader's source"):
        asbru.report("a.bin", lines=True)
    with pytest.raises(SourceError, match="this code is for Mali-G76, not Mali-G31"):
        asbru.report("a.bin", asbru.Options(core="g31"))
    write({"junk.raw": bytes(range(1, 65))})
    with pytest.raises(SourceError, match="this is not code for Mali-G52"):
        asbru.report("junk.raw")
