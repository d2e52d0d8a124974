"""Mesa's code, which is conformant on hardware, pins the formats, the rules and the counts."""

import gzip
import json

import msgspec
import pytest

import asbru
from asbru.isa.architecture import architecture_of
from asbru.isa.environment import Environment
from asbru.isa.gpus import find_gpu, gpu_with_id
from asbru.isa.metadata import Shader

COUNTED = (
    "instructions",
    "tuples",
    "clauses",
    "arith",
    "texture",
    "vary",
    "ldst",
    "quadwords",
    "threads",
    "preloads",
)
VALHALL_COUNTED = ("instructions", "cycles", "fma", "cvt", "sfu", "quadwords", "threads")


class Capture(msgspec.Struct):
    shaders: list[Shader]


def check_captures(shared, core, stride):
    paths = sorted(shared.glob(f"*/*/*.{core}.json.gz"))[::stride]
    captures = (msgspec.json.decode(gzip.decompress(p.read_bytes()), type=Capture) for p in paths)
    shaders = {shader.code: shader for capture in captures for shader in capture.shaders}
    for shader in shaders.values():
        gpu = gpu_with_id(shader.gpu_id)
        assert [str(error) for error in architecture_of(gpu).check_shader(shader)] == []
        text = asbru.disassemble(asbru.Program(gpu.short_name, [shader]))
        (again,) = asbru.assemble(text).shaders
        assert msgspec.structs.replace(again, stats=shader.stats) == shader
        for ours, theirs in zip(again.stats, shader.stats, strict=False):
            for name in VALHALL_COUNTED if core == "g57" else COUNTED:
                assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-5), name
    return len(shaders)


def check_corpus(shared, core, stride):
    with gzip.open(shared / f"corpus/mesa-{core}.jsonl.gz") as stream:
        programs = [json.loads(line) for line in stream.readlines()[::stride]]
    shaders = {shader["code"]: shader for p in programs for shader in p.get("shaders", [])}
    for shader in shaders.values():
        code = bytes.fromhex(shader["code"])
        text = asbru.disassemble(code, core=core)
        assert ".bytes" not in text
        assert asbru.assemble(text).shaders[0].machine_code() == code
        ends = [part["offset"] for part in shader["parts"][1:]] + [len(code)]
        for part, end in zip(shader["parts"], ends, strict=True):
            setting = Environment()
            setting.stage, setting.work_registers = shader["stage"], part["work_registers"]
            errors = architecture_of(find_gpu(core)).check(code[part["offset"] : end], setting)
            assert [str(error) for error in errors] == []
    return len(shaders)


@pytest.mark.parametrize("core", ["g[57]2", "g57"])
@pytest.mark.parametrize("stride", [131, pytest.param(7, marks=pytest.mark.slow)])
def test_captured_shaders_are_legal_and_survive_a_round_trip(shared, core, stride):
    assert check_captures(shared, core, stride) > 20


@pytest.mark.parametrize("core", ["g52", "g72", "g57"])
@pytest.mark.parametrize("stride", [170, pytest.param(29, marks=pytest.mark.slow)])
def test_corpus_binaries_are_legal_and_survive_a_round_trip(shared, core, stride):
    assert check_corpus(shared, core, stride) > 3
