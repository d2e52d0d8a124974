from pathlib import Path

import numpy as np
import pytest

import asbru
from asbru.backend.contract import breaches
from asbru.isa.binary import save_program

CASES = Path(__file__).parents[1] / "cases"
TINT = """#version 300 es
precision mediump float;
uniform vec4 tint;
uniform float gain;
in vec4 a;
out vec4 colour;
void main() { colour = (a * tint + 0.125) * gain + 0.375; }
"""


def compiled(source, name="a.frag", **options):
    return asbru.compile({name: source}, asbru.Options(validate=True, **options))


def test_panfrost_stores_mediump_uniforms_in_place_and_adds_nothing():
    interface = compiled(TINT).interface
    tint = next(each for each in interface.uniform_blocks[0].members if each.name == "tint")
    assert interface.driver == "panfrost" and not interface.constants
    assert {(tint.offset + 4 * n, tint.offset + 2 * n) for n in range(4)} <= set(
        interface.half_copies
    )
    assert (
        interface.uniform_blocks[0].size == compiled(TINT, level=0).interface.uniform_blocks[0].size
    )


@pytest.mark.parametrize("driver", ["panfrost", "arm"])
def test_either_driver_draws_the_same(driver, tmp_path):
    path = tmp_path / "a.frag"
    path.write_text(TINT.replace("in vec4 a;", "const vec4 a = vec4(1.0, 0.5, 0.25, 0.75);"))
    uniforms = {"tint": [0.5, 0.25, 1.0, 0.5], "gain": [0.5]}
    result = asbru.run(path, driver=driver, size=(2, 2), uniforms=uniforms)
    assert np.abs(result.pixels[0, 0] - np.array([175, 128, 143, 159])).max() <= 1


@pytest.mark.parametrize(
    "change",
    [
        ("colour = ", "highp float w = gl_FragCoord.x; colour = vec4(tint.x * w) + "),
        ("colour = ", "gl_FragDepth = tint.x; colour = "),
    ],
)
def test_a_uniform_with_other_readers_keeps_32_bits(change):
    interface = compiled(TINT.replace(*change)).interface
    tint = next(each for each in interface.uniform_blocks[0].members if each.name == "tint")
    assert tint.offset not in dict(interface.half_copies)


def test_arm_code_breaks_the_panfrost_contract_and_run_refuses_it(tmp_path):
    program = compiled(TINT.replace("* gain", "* sqrt(gain)"), driver="arm")
    assert not breaches(program)
    program.interface.driver = "panfrost"
    assert any("has a pilot" in each for each in breaches(program))
    assert any("16-bit copies" in each for each in breaches(program))
    (tmp_path / "a.bin").write_bytes(save_program(program))
    with pytest.raises(asbru.SourceError, match="panfrost driver does not support"):
        asbru.run(tmp_path / "a.bin")


@pytest.mark.parametrize("level", [1, 2, 3])
def test_a_work_group_count_is_pushed_once(level):
    program = asbru.compile(CASES / "work-groups-pushed-twice.comp", asbru.Options(level=level))
    shader = program.shaders[0]
    counts = [word for word in shader.push if word[0] == shader.sysval_ubo]
    assert len(counts) == len(set(counts)) > 0
    index = next(i for i, each in enumerate(shader.sysvals) if each.name == "NUM_WORK_GROUPS")
    shader.push.append((shader.sysval_ubo, 16 * index))
    assert "twice" in breaches(program)[0]


@pytest.mark.parametrize("driver", ["panfrost", "arm"])
def test_a_default_block_of_64_kib_compiles(driver):
    source = """#version 300 es
    precision highp float; uniform vec4 u[4096]; in vec4 a; out vec4 colour;
    void main() { colour = a * u[4095] + 0.3 + u[int(a.x)]; }"""
    assert compiled(source, driver=driver).interface.uniform_blocks[0].size == 65536


def test_more_blocks_than_panfrost_binds_need_the_other_driver():
    blocks = "".join(f"uniform B{n} {{ vec4 v{n}; }};" for n in range(16))
    total = " + ".join(f"v{n}" for n in range(16))
    source = "#version 300 es\nprecision highp float;"
    source += f"{blocks} out vec4 c; void main() {{ c = {total}; }}"
    assert compiled(source).interface.driver == "arm"
    assert (
        compiled(
            source.replace("+ v15", "").replace("uniform B15 { vec4 v15; };", "")
        ).interface.driver
        == "panfrost"
    )


@pytest.mark.parametrize("core", ["g52", "g57"])
def test_a_table_too_large_for_the_default_block_gets_its_own(core, tmp_path):
    rows = ", ".join(f"vec3({n % 251}, {n % 241}, {n % 239})" for n in range(5500))
    (tmp_path / "a.frag").write_text(
        f"#version 300 es\nprecision highp float; const vec3 t[5500] = vec3[]({rows});"
        "uniform int k; out vec4 c; void main() { c = vec4(t[k] / 255.0, 1); }"
    )
    straddling = 65536 // 12
    result = asbru.run(tmp_path / "a.frag", core=core, size=(1, 1), uniforms={"k": straddling})
    assert result.pixels[0, 0].tolist() == [straddling % n for n in (251, 241, 239)] + [255]
    assert asbru.compile(tmp_path / "a.frag").shaders[0].tls_size == 0
