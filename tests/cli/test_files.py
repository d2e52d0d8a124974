"""What every command does with its files and streams."""

import gzip
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

import asbru
from asbru.cli import malioc
from asbru.cli.app import app
from asbru.source.diagnostics import SourceError

EXAMPLES = Path(__file__).parents[2] / "examples"
SHADER = """#version 310 es
#extension GL_GOOGLE_include_directive : enable
#include "sub/outer.h"
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) out mediump vec4 colour;
void main() { colour = texture(picture, vec2(GAIN)) * 3.0; }
"""


def invoke(line):
    name, *words = shlex.split(line)
    done = CliRunner().invoke(*((malioc.app, words) if name == "malioc" else (app, [name, *words])))
    if isinstance(done.exception, SourceError):  # `main` would print it.
        done.stderr_bytes += done.exception.render().encode()
    return done


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    (folder / "sub").mkdir()
    files = {
        "a.frag": SHADER,
        "b.frag": SHADER,
        "sub/outer.h": '#include "inner.h"\n',
        "sub/inner.h": "#define GAIN 0.5\n",
        "b.scene.json": '{"size": [1, 1], "vertices": 0}',
        "variants": "A=1\n",
        "sum.asm": (EXAMPLES / "sum.asm").read_text(),
        "t.shader_test": (EXAMPLES / "histogram.shader_test").read_text(),
        "a.wgsl": "@fragment fn main() -> @location(0) vec4f { return vec4f(1); }",
        "a.gdshader": "shader_type canvas_item;\nvoid fragment() { COLOR = vec4(1); }",
        "hlsl.frag": "float4 main(float2 uv : TEXCOORD) : SV_Target { return 1; }",
        "unity.shader": 'Shader "A" { SubShader { Pass {\nCGPROGRAM\nENDCG } } }',
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    Image.new("L", (1, 1)).save(folder / "a.32.png")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("ASBRU_CACHE_DIR", ".cache")
        for line in (
            "compile a.frag -o a.bin",
            "compile a.frag --emit nir -o a.frag.nir",
            "report a.frag --format json -o a.json",
            "run t.shader_test --record .",
        ):
            assert invoke(line).exit_code == 0
    return folder


@pytest.fixture(autouse=True)
def folder(template, tmp_path, monkeypatch):
    """The cache is copied too, so compiling a.frag is a hit."""
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "copy"))
    monkeypatch.setenv("ASBRU_CACHE_DIR", ".cache")


def assert_refused(line, victim):
    before = Path(victim).read_bytes()
    done = invoke(line)
    assert done.exit_code == 1 and "would replace the input" in done.stderr
    assert Path(victim).read_bytes() == before


@pytest.mark.parametrize(
    "line",
    [
        "compile a.frag -o a.frag",
        "compile a.frag -o sub/inner.h",
        "compile a.frag --no-cache -o sub/inner.h",
        "compile a.frag --variants variants -o variants",
        "report a.frag b.frag -j2 --no-cache -o sub/inner.h",
        "report a.frag --variants variants -o variants",
        "malioc a.frag -o sub/outer.h",
        "diff a.json a.frag -o a.json",
        "diff a.json a.frag -o sub/inner.h",
        "run a.frag --size 1 --png a.frag",
        "run a.frag --size 1 --png sub/inner.h",
        "run a.bin --size 1 --png a.bin",
        "run b.frag --png b.scene.json",
        "run a.frag --scene b.scene.json --png b.scene.json",
        "run a.frag --size 1 --texture picture=a.32.png --png a.32.png",
        "replay t.g52.json.gz --png t.g52.json.gz",
        "replay t.g52.json.gz --png t.shader_test",
        "asm sum.asm -o sum.asm",
        "disasm a.bin -o a.bin",
        "opt a.frag.nir -o a.frag.nir",
        "reduce a.frag -o sub/inner.h",
    ],
)
def test_no_output_replaces_an_input(line):
    assert_refused(line, line.split()[-1])


@pytest.mark.parametrize(
    ("line", "link", "victim"),
    [
        ("compile a.frag -o out", "out", "sub/inner.h"),
        ("compile a.frag b.frag -j1 -o .", "a.frag.bin", "b.frag"),
        ("run a.frag b.frag -j2 --png .", "a.png", "b.scene.json"),
        ("run t.shader_test a.frag -j2 --record sub", "sub/t.g52.json.gz", "sub/inner.h"),
        ("precision a.frag --size 1", "a.16.png", "a.frag"),
    ],
)
@pytest.mark.parametrize("make_link", [pytest.param(os.symlink, marks=pytest.mark.posix), os.link])
def test_nor_through_a_link_nor_before_it_is_read(line, link, victim, make_link):
    make_link(Path(victim).resolve(), link)
    assert_refused(line, victim)


def test_nor_under_a_name_that_asbru_chose_or_another_spelling():
    assert_refused("compile a.frag a.frag.nir --emit nir -j1 -o .", "a.frag.nir")
    assert_refused("precision a.frag --size 1 --texture picture=a.32.png", "a.32.png")
    assert_refused("compile a.frag -o absent/../a.frag", "a.frag")


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang")
def test_a_header_that_only_glslang_finds_is_protected_and_keys_the_cache():
    Path("sub/inner.h").rename("inner.h")
    assert_refused("compile --vulkan a.frag -o inner.h", "inner.h")
    before = invoke("compile --vulkan a.frag --emit asm").stdout
    Path("inner.h").write_text("#define GAIN 0.25\n")
    assert invoke("compile --vulkan a.frag --emit asm").stdout != before


def test_the_api_may_save_what_it_loaded():
    asbru.save(asbru.load("a.bin"), "a.bin")
    assert asbru.load("a.bin").shader("fragment")


@pytest.mark.parametrize(
    ("line", "name", "route"),
    [
        ("report a.wgsl", "WGSL", "naga"),
        ("compile a.wgsl --stage fragment", "WGSL", "naga"),
        ("compile a.gdshader", "Godot", "GLSL"),
        ("run hlsl.frag", "HLSL", ".hlsl"),
        ("verify unity.shader", "ShaderLab", "show code"),
        ("compile sum.asm", "assembly", "asbru asm"),
        ("verify a.bin", "binary", "asbru disasm"),
        ("run t.g52.json.gz", "a capture", "asbru replay"),
        ("run b.scene.json", "a scene", "--scene"),
        ("run a.frag --scene t.g52.json.gz", "a capture", "asbru replay"),
        ("replay t.shader_test", "shader test", "asbru run"),
        ("compile t.g52.json.gz", "a capture", "asbru replay"),
        ("precision a.json", "report", "asbru diff"),
        ("asm a.frag -o out", "GLSL", "asbru compile"),
        ("asm a.bin -o out", "binary", "asbru disasm"),
        ("disasm a.frag", "GLSL", "asbru compile"),
        ("disasm sum.asm", "assembly", "asbru asm"),
        ("disasm b.scene.json", "a scene", "--scene"),
        ("opt a.frag", "GLSL", "--emit nir"),
    ],
)
def test_a_file_of_another_format_is_named_with_its_route(line, name, route):
    done = invoke(line)
    assert (done.exit_code, done.stdout) == (1, "")
    assert name in done.stderr and route in done.stderr


def test_disasm_shows_the_code_of_a_capture():
    assert invoke("disasm --check t.g52.json.gz -o t.asm").exit_code == 0
    (shown,) = asbru.assemble(Path("t.asm").read_text()).shaders
    assert shown.code == asbru.compile("t.shader_test").shaders[0].code


@pytest.mark.parametrize("name", ["old.json.gz", "old.txt"])
@pytest.mark.parametrize("pack", [gzip.compress, bytes])
def test_diff_knows_a_report_by_its_content(name, pack):
    Path(name).write_bytes(pack(Path("a.json").read_bytes()))
    done = invoke(f"diff {name} a.frag --fail-above 0")
    assert done.exit_code == 0 and "1 shader compared" in done.stdout


@pytest.mark.parametrize("data", [b"", b"nonsense", gzip.compress(b"{}", mtime=0)[:-4]])
def test_diff_fails_on_a_baseline_that_it_cannot_read(data):
    Path("old.gz").write_bytes(data)
    done = invoke("diff old.gz a.frag --fail-above 0")
    assert (done.exit_code, done.stdout) == (1, "")


@pytest.mark.parametrize("command", ["report --format shader-db", "run", "verify"])
@pytest.mark.posix
def test_a_newline_in_a_name_does_not_split_a_line(command):
    Path("a.frag").rename("x\ny.frag")
    (line,) = invoke(f"{command} 'x\ny.frag'").stdout.splitlines()
    assert "x?y.frag" in line
    assert invoke(f"{command} 'no\nsuch.frag'").stderr.startswith("no?such.frag: cannot read")


@pytest.mark.posix
def test_a_newline_in_a_name_stays_in_its_comment():
    Path("a.frag").rename("x\ny.frag")
    assert invoke("compile -j1 --emit asm 'x\ny.frag' b.frag").stdout.startswith("// x?y.frag\n.")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("compile a.frag -o out <&- >&- 2>&-", 0, ""),
        ("compile absent.frag 2>&-", 1, ""),
        ("report a.frag >&-", 1, "asbru: cannot write: standard output is closed\n"),
        ("compile - <&-", 1, "<stdin>: cannot read: Bad file descriptor\n"),
        ("disasm - -o a.bin <a.bin", 1, "a.bin: the output would replace the input <stdin>\n"),
    ],
)
@pytest.mark.posix
def test_standard_streams(line, status, message):
    command = f"{shlex.quote(sys.executable)} -m asbru {line}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (status, "", message)


@pytest.mark.parametrize(("blocks", "status"), [(63, 0), (64, 1), (200, 1)])
def test_too_many_uniform_blocks_name_the_limit(blocks, status):
    Path("a.frag").write_text(
        f"#version 310 es\nprecision highp float;\nuniform B {{ vec4 a[4]; }} b[{blocks}];\n"
        f"flat in int k; out vec4 o;\nvoid main() {{ o = b[{blocks - 1}].a[k]; }}"
    )
    done = invoke("compile a.frag")
    assert done.exit_code == status
    assert not status or ("a.frag:5:" in done.stderr and "63 uniform blocks" in done.stderr)
