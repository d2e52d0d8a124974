import random

import pytest
from quality_support import compile_observed, programs

import asbru
from asbru.backend.allocate.check import CheckError
from asbru.backend.mir.ir import Program
from asbru.backend.mir.printer import format_program
from asbru.backend.standalone import run_on_text
from asbru.backend.target import target_for
from asbru.isa.gpus import find_gpu

G52 = find_gpu("g52")
START = "program compute\nb0:\n"


def steps_of(files, **options):
    found = []

    def record(name, made):
        if isinstance(made, Program):
            found.append((name, format_program(made)))

    compile_observed(files, asbru.Options(**options), record)
    return found


@pytest.mark.parametrize("core", ["g52", "g71", "g57"])
def test_the_output_of_every_step_reads_back(core):
    for name, files in programs().items():
        steps = steps_of(files, core=core, pilot=True)
        expected = [step.name for step in target_for(find_gpu(core)).steps if not step.is_check]
        assert {step for step, _ in steps} == set(expected)
        for text in {text for _, text in steps if len(text) < 3000}:
            assert run_on_text(text, name, find_gpu(core), []) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("%0 = FADD.f64 r0, r1", "3:6: this GPU has no operation FADD.f64"),
        ("%0 = IMUL r0, r1", "3:6: this GPU has no operation IMUL; it has IMUL.i32"),
        ("%0 = FADD.f32 r0, r64", "3:19: expected %0 to"),
        ("%0 = FADD.f32 r0", r"3:1: FADD.f32 takes 2 operands \(a, b\)"),
        ("%0 = IMUL.i32 -r0, r1", "3:1: IMUL.i32 cannot be encoded"),
        ("%0 = FRCP.f32 %1\n%1 = FRCP.f32 r0", "3:1: FRCP.f32 reads %1, which is not written"),
        ("%0 = FRCP.f32 r0\n%0 = FRCP.f32 r1", "4:1: %0 is written twice"),
        ("%0 = LOAD r0, r1 {seg=none}", "3:1: LOAD needs the attribute bits"),
        ("JUMP b0\n%0 = FRCP.f32 r0", "3:1: a branch must end its block"),
        ("then b1\nb1:\n%0 = PHI b1:r0", "5:1: PHI needs one source for each predecessor"),
        ("then b7", "3:6: there is no block 'b7'"),
    ],
)
def test_bad_text_is_refused_with_its_place(text, message):
    with pytest.raises(asbru.SourceError, match="a.mir:" + message):
        run_on_text(START + text, "a.mir", G52, [])


def test_a_step_that_breaks_the_program_is_named(monkeypatch):
    step = next(step for step in target_for(G52).steps if step.name == "order")
    monkeypatch.setattr(step, "each", lambda program, job: program.blocks[0].instrs.reverse())
    with pytest.raises(CheckError, match="invalid after order"):
        run_on_text(START + "%0 = FRCP.f32 r0\n%1 = FRCP.f32 %0", "a.mir", G52, ["order"])


def test_damaged_text_gives_only_errors():
    chance = random.Random(1)
    texts = [text for _, text in steps_of(next(iter(programs().values())))]
    for _ in range(300):
        words = chance.choice(texts).split(" ")
        words[chance.randrange(len(words))] = chance.choice(words)[chance.randrange(2) :]
        try:
            again = run_on_text(" ".join(words), "a.mir", G52, [])
        except asbru.SourceError as error:
            assert str(error).startswith("a.mir")
        else:
            assert run_on_text(again, "a.mir", G52, []) == again
