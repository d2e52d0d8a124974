"""`asbru-malioc`, read as the scripts written for malioc read it."""

import json
import re
from pathlib import Path

import pytest
from report_support import (
    ROOT,
    VERTEX,
    command,
    cost_of,
    fragment,
    holding,
    sampling,
    shader_of,
    write,
)

from asbru.isa.gpus import GPUS

CORES = {gpu.name for gpu in GPUS}
LAYOUT = r"""Configuration
=============

Hardware: Mali-G72 r0p3
Architecture: Bifrost
Driver: asbru .+
Shader type: OpenGL ES Fragment

Main shader
===========

Work registers: \d+ \(\d+% used at 100% occupancy\)
Uniform registers: \d+ \(\d+% used\)
Stack spilling: false
16-bit arithmetic: \d+%

                                A      LS       V       T    Bound
Total instruction cycles:    \d.\d\d    0.00    0.50    4.00        T
Shortest path cycles:        \d.\d\d    0.00    0.50    4.00        T
Longest path cycles:         \d.\d\d    0.00    0.50    4.00        T

A = Arithmetic, LS = Load/Store, V = Varying, T = Texture

Shader properties
=================

Has uniform computation: false
Has side-effects: false
Modifies coverage: false
Uses late ZS test: false
Uses late ZS update: false
Reads color buffer: false
"""


def document(line):
    return json.loads(command(f"asbru-malioc --format json {line}").stdout)


def values(holder):
    assert all({"display_name", "description"} < each.keys() for each in holder["properties"])
    return {each["name"]: each["value"] for each in holder["properties"]}


def test_the_text_layout():
    write({"a.frag": sampling(4)})
    output = command("asbru-malioc -c Mali-G72 a.frag").stdout
    assert re.fullmatch(LAYOUT, output[output.index("Configuration") :])


def test_a_vertex_shader_has_two_variants_and_attribute_streams():
    write({"a.txt": VERTEX.replace("in vec4", "layout(location = 3) in vec4")})
    output = command("asbru-malioc --vertex a.txt").stdout
    assert re.findall(r"(\w+) variant", output) == ["Position", "Varying"]
    assert output.endswith(
        "  - position (location=3)\n\nNon-position attributes\n  - coordinate (location=dynamic)\n"
    )
    assert "side-effects" not in output
    assert re.findall("16-bit arithmetic: (.+)", output) == ["0%", "N/A"]
    (shader,) = document("--vertex a.txt")["shaders"]
    assert [variant["name"] for variant in shader["variants"]] == ["Position", "Varying"]
    assert "varying" not in shader["variants"][0]["performance"]["pipelines"]
    assert values(shader["variants"][1])["fp16_arithmetic"] is None
    assert shader["attribute_streams"] == {
        "position": [{"location": 3, "symbol": "position"}],
        "nonposition": [{"location": None, "symbol": "coordinate"}],
    }


def totals(line):
    return document(line)["shaders"][0]["variants"][0]["performance"]["total_cycles"]["cycle_count"]


def test_the_position_costs_neither_its_store_nor_the_viewport_transform():
    arithmetic, load_store, _ = totals(f"-c Mali-G52 '{ROOT}/tests/cases/position-ls.vert'")
    assert (arithmetic, load_store) == (8 / 24, 1)


def test_the_g72_interpolates_at_half_the_rate():
    path = ROOT / "tests/cases/varying-rate-g72.frag"
    assert [totals(f"-c {core} '{path}'")[2] for core in ("g72", "g52")] == [0.5, 0.25]


def test_uniform_registers_come_in_pairs_and_are_a_share_of_64():
    write({"a.frag": fragment("o = vec4(a * uv.x, 1.0);", "uniform vec3 a;")})
    assert "Uniform registers: 4 (6% used)" in command("asbru-malioc a.frag").stdout


@pytest.mark.parametrize(
    ("body", "ours", "arms"),
    [
        ("o = a;", False, False),
        ("o = uv.xyxy / a.x;", True, False),
        ("o = sin(a) * uv.x;", True, True),
    ],
)
def test_a_little_work_on_uniforms_is_not_worth_a_pilot_to_arm(body, ours, arms):
    text = fragment(body, "uniform vec4 a;").replace("out vec4", "out mediump vec4")
    write({"a.frag": text})
    assert shader_of(text).properties.has_uniform_computation == ours
    assert values(document("a.frag")["shaders"][0])["has_uniform_computation"] == arms


def test_the_json_keys():
    body = "for (int i = 0; i < n; i++) o += texture(t, o.xy * SCALE);"
    write({"a.frag": fragment(body, "uniform int n; uniform sampler2D t;")})
    command("asbru-malioc --opengles --core Mali-G31 -DSCALE=2.0 --format json -o a.json a.frag")
    report = json.loads(Path("a.json").read_text())
    (shader,) = report["shaders"]
    (variant,) = shader["variants"]
    performance = variant["performance"]
    assert (report["schema"]["name"], report["producer"]["name"]) == ("performance", "asbru")
    assert len(report["producer"]["version"]) == 3
    assert (shader["filename"], shader["warnings"], variant["name"]) == ("a.frag", [], "Main")
    assert shader["notes"] == []
    assert shader["shader"] == {"api": "OpenGL ES", "type": "Fragment"}
    assert (shader["hardware"]["core"], len(values(shader))) == ("Mali-G31", 6)
    assert performance["pipelines"] == ["arithmetic", "load_store", "varying", "texture"]
    assert performance["total_cycles"]["cycle_count"][1:] == [0, 0, 0.5]
    assert performance["shortest_path_cycles"]["bound_pipelines"] == ["arithmetic"]
    assert performance["longest_path_cycles"]["cycle_count"] == [None] * 4


def test_spills_and_occupancy():
    write({"a.frag": holding(17)})
    found = values(document("a.frag")["shaders"][0]["variants"][0])
    assert found.pop("stack_spill_bytes") >= 16
    assert found.pop("work_registers_used") > 32
    assert found.pop("uniform_registers_used") <= 128
    assert found == {"thread_occupancy": 50, "has_stack_spilling": True, "fp16_arithmetic": 0}


def test_the_pilot_is_on():
    text = fragment("o = uv.xyxy * sin(a) * exp(a.yzwx);", "uniform vec4 a;")
    write({"a.frag": text})
    (shader,) = document("a.frag")["shaders"]
    arithmetic = shader["variants"][0]["performance"]["total_cycles"]["cycle_count"][0]
    assert values(shader)["has_uniform_computation"]
    assert arithmetic < cost_of(text).total.arithmetic / 3


def test_errors_go_into_the_json():
    write({"a.frag": "void main() { x; }"})
    result = command("asbru-malioc --format json a.frag")
    (error,) = json.loads(result.stdout)["shaders"][0]["errors"]
    assert (result.exit_code, error[:12]) == (1, "a.frag:1:15:")
    assert command("asbru-malioc a.frag").stdout == ""


def test_list_info_and_version():
    assert {each["core"] for each in document("--list")["cores"]} == CORES
    assert set(re.findall(r"Mali-G\w+", command("asbru-malioc --list").stdout)) == CORES
    apis = document("--info --core Mali-G76")["apis"]
    assert (apis["opengles"]["max_version"], apis["vulkan"]["max_version"]) == (310, 1.1)
    assert "GL_OES_standard_derivatives" in apis["opengles"]["extensions"]
    assert "Hardware: Mali-G76" in command("asbru-malioc --info -c Mali-G76").stdout
    version = command("asbru-malioc --version").stdout
    assert version.startswith("asbru-malioc v")
    assert "compatible with Arm's Mali Offline Compiler" in version  # An editor's plug-in looks.


def test_another_architecture_is_refused_by_name():
    result = command("asbru-malioc -c Mali-T880 a.frag")
    assert result.exit_code == 2
    assert "Mali-T880" in result.stderr
    assert set(re.findall(r"Mali-G\w+", result.stderr)) >= set(CORES)


@pytest.mark.parametrize(
    "flags", ["--vertex --fragment a.frag", "--opengles --vulkan a.frag", "-c g52"]
)
def test_wrong_usage(flags):
    assert command(f"asbru-malioc {flags}").exit_code == 2


def test_valhalls_varyings_count_as_packed():
    outputs = "out vec2 uv; out vec2 st; out float fog;"
    text = VERTEX.replace("out vec2 uv;", outputs).replace("uv =", "fog = mvp[0].x; st = uv =")
    write({"a.vert": text})
    variants = document("-c Mali-G78 a.vert")["shaders"][0]["variants"]
    counts = [each["performance"]["total_cycles"]["cycle_count"] for each in variants]
    # An attribute and the address, then for the varyings two stores of their 20 bytes.
    assert [each[4] for each in counts] == [2, 4]
    assert counts[0][:4] == [16 / 64, 16 / 64, 0, 0]


def test_sampling_is_uniform_computation_on_valhall_only():
    write({"a.frag": sampling(1)})
    found = [values(document(f"-c {core} a.frag")["shaders"][0]) for core in ("g52", "g57")]
    assert [each["has_uniform_computation"] for each in found] == [False, True]


def test_what_flutters_build_relies_on():
    """It names files by their API, filters by core, and prints the cycles under their pipelines."""
    write({"a.frag.gles": sampling(2)})
    assert "Mali-G78" in [each["core"] for each in document("--list")["cores"]]
    assert document("--info --core Mali-G78")["apis"]["vulkan"]["max_version"] * 100 >= 110
    (shader,) = document("--fragment --core Mali-G78 a.frag.gles")["shaders"]
    assert (shader["hardware"]["core"], shader["filename"]) == ("Mali-G78", "a.frag.gles")
    performance = shader["variants"][0]["performance"]
    for path in ("total", "shortest_path", "longest_path"):
        cycles = performance[f"{path}_cycles"]
        assert len(cycles["cycle_count"]) == len(performance["pipelines"]) == 7
        assert cycles["bound_pipelines"] == ["texture"]


def test_what_editors_plug_ins_rely_on():
    """They take cores from the first word of each line, and tell a bad shader by exit status 1."""
    write({"shader_1.glsl": sampling(1), "bad.glsl": "#version 310 es\n?"})
    lines = command("asbru-malioc -l").stdout.splitlines()
    assert {line.split()[0] for line in lines if line.startswith("Mali-")} == CORES
    (shader,) = document("--core Mali-G76 -f shader_1.glsl")["shaders"]
    known = {"arithmetic", "load_store", "varying", "texture"}
    assert set(shader["variants"][0]["performance"]["pipelines"]) == known
    assert all(isinstance(value, int | None) for value in values(shader["variants"][0]).values())
    failed = command("asbru-malioc --format json --fragment --core Mali-G57 bad.glsl")
    report = json.loads(failed.stdout)
    assert (failed.exit_code, report["schema"]["name"]) == (1, "error")
    assert {"errors", "warnings", "notes", "hardware", "driver"} < report["shaders"][0].keys()
