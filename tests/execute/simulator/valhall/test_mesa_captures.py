"""Mesa's code for the G57 draws what is expected, and is caught when one fault is planted in it."""

import gzip
import json

import pytest

from asbru.execute.replay import replay
from asbru.execute.scenes.inputs import scene_paths
from asbru.execute.simulator.valhall import machine
from asbru.isa.valhall.encoding import decode_program, encode_program
from asbru.isa.valhall.flow import NO_FLOW, RECONVERGE, WAIT_DEPTH
from asbru.isa.valhall.instruction import REGISTER

SUFFIX = ".g57.json.gz"


@pytest.mark.parametrize("stride", [101, pytest.param(9, marks=pytest.mark.slow)])
def test_captures_pass(shared, stride):
    paths = sorted(shared.glob(f"*/*/*{SUFFIX}"))[::stride]
    results = {path.name: replay(path, picture=False) for path in paths}
    assert len(results) > 20
    assert {name: each.message for name, each in results.items() if each.result != "pass"} == {}


def drop_waits(program):
    for instruction in program:
        if instruction.flow < WAIT_DEPTH:
            instruction.flow = NO_FLOW


def mark_every_read(program):
    for instruction in program:
        if not instruction.form.is_message:
            instruction.sources = [each.last(each.kind == REGISTER) for each in instruction.sources]


def drop_reconvergence(program):
    for instruction in program:
        if instruction.flow == RECONVERGE:
            instruction.flow = NO_FLOW


@pytest.mark.parametrize(
    ("plant", "rule", "harm"),
    [
        (drop_waits, "wait-for-result", "missing wait"),
        (mark_every_read, "read-after-last-use", "marked its last use"),
        (drop_reconvergence, "reconverge", "missing reconvergence"),
    ],
)
def test_a_planted_fault_is_caught_by_the_checker_and_by_running(
    shared, tmp_path, monkeypatch, plant, rule, harm
):
    original = shared / f"corpus/gl-transitions/rolls{SUFFIX}"
    capture = json.loads(gzip.decompress(original.read_bytes()))
    shader = next(each for each in capture["shaders"] if each["stage"] == "fragment")
    program = decode_program(bytes.fromhex(shader["code"]))
    plant(program)
    shader["code"] = encode_program(program).hex()
    path = tmp_path / "planted.g57.json"
    path.write_text(json.dumps(capture))
    stem = original.with_name(original.name.removesuffix(SUFFIX))
    scene = next(each for each in scene_paths(stem) if each.exists())

    found = []
    check = machine.check_program
    monkeypatch.setattr(machine, "check_program", lambda *given: found.extend(check(*given)) or [])
    assert replay(original).result == "pass" and not found
    result = replay(path, scene)
    assert result.result == "fail" and harm in result.message
    assert any(error.explanation().endswith(f"[{rule}]") for error in found)
