"""Random programs are valid, and the compiler gets them right."""

import shutil
import subprocess

import pytest

from asbru.source.diagnostics import SourceFile
from asbru.source.shader_test import ShaderTest
from random_programs.campaign import fuzz_one
from random_programs.programs import generate_program


def test_a_seed_fixes_the_program():
    assert generate_program(7) == generate_program(7) != generate_program(8)


def test_programs_use_the_whole_repertoire():
    text = "".join(map(generate_program, range(150)))
    features = ("compute shader", "for (", "do {", "switch", "continue;", "discard", "barrier()")
    assert [
        feature for feature in (*features, "inout", "[20]", "dFdx") if feature not in text
    ] == []


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="glslang is not installed")
def test_glslang_accepts_the_programs(tmp_path):
    for seed in range(12):
        for source in ShaderTest(SourceFile("", generate_program(seed))).sources():
            (tmp_path / f"{seed}.{source.stage[:4]}").write_text(source.text)
    ran = subprocess.run(["glslangValidator", *tmp_path.iterdir()], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout


@pytest.mark.parametrize(
    "seed", [*range(4, 24), *(pytest.param(n, marks=pytest.mark.slow) for n in range(24, 300))]
)
def test_random_programs_compile_correctly(seed):
    verdict = fuzz_one(seed)
    assert verdict.result == "pass", verdict
