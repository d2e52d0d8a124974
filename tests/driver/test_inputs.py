from pathlib import Path

import pytest

from asbru.driver.combined import dumped_programs
from asbru.driver.includes import dependencies
from asbru.driver.inputs import file_input, find_inputs, stage_of
from asbru.driver.options import Options
from asbru.source.diagnostics import SourceError, SourceFile

DUMP = """Shader "Tint" {
-- Vertex shader for "gles3":
#ifdef VERTEX
#version 300 es
#if FOG
#endif
in vec4 p; void main() { gl_Position = p; }
#endif
#ifdef FRAGMENT
#version 300 es
out lowp vec4 c; void main() { c = vec4(1.0); }
#endif
"""


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("a.FRAG", "fragment"),
        ("a.frag.glsl", "fragment"),
        ("a.fsh", "fragment"),
        ("a.vs", "vertex"),
        ("water_vs.glsl", "vertex"),
        ("frag.vert", "vertex"),
        ("a b.comp", "compute"),
        ("common.glsl", None),
        ("frag", None),
    ],
)
def test_stage_from_the_name(name, stage):
    assert stage_of(name) == stage


def test_a_folder_gives_its_shaders_in_order(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("b.frag", "a.shader_test", "sub/c.VERT", "common.glsl", "Game.cs", "b.frag.bin"):
        (tmp_path / name).write_text("")
    (tmp_path / "dump.shader").write_text(DUMP * 2)
    names = [Path(found.name).relative_to(tmp_path).as_posix() for found in find_inputs([tmp_path])]
    assert names == ["a.shader_test", "b.frag", "dump.shader #1", "dump.shader #2", "sub/c.VERT"]


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(SourceError, match="no shaders in this folder"):
        find_inputs([tmp_path])


def test_a_unity_dump_keeps_its_line_numbers():
    programs = dumped_programs(SourceFile("dump", DUMP * 2))
    assert [[(source.stage, source.first_line) for source in program] for program in programs] == [
        [("vertex", 4), ("fragment", 10)],
        [("vertex", 16), ("fragment", 22)],
    ]
    assert programs[0][0].text.endswith("gl_Position = p; }\n")


def test_variants(tmp_path):
    listed = tmp_path / "variants.txt"
    listed.write_bytes(b"\xef\xbb\xbf# comment\r\n-\r\nFOG -DLIGHTS=4 'TINT=vec3(1, 0, 0)'\r\n")
    plain, rich = find_inputs([Path("a.frag")], variants=listed)
    assert (plain.defines, rich.defines) == (
        {},
        {"FOG": "1", "LIGHTS": "4", "TINT": "vec3(1, 0, 0)"},
    )
    listed.write_text("FOG\n4=x\n")
    with pytest.raises(SourceError, match=r"variants\.txt:2:1: '4=x' is not NAME"):
        find_inputs([Path("a.frag")], variants=listed)


def test_dependencies_include_places_where_nothing_is_yet(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "a.frag").write_text('# include \\\n"x.h"')
    (tmp_path / "lib/x.h").write_text('#include "../lib/x.h"')
    found = dependencies(
        file_input(tmp_path / "a.frag"), Options(include_dirs=(f"{tmp_path}/lib",))
    )
    assert [(Path(path).relative_to(tmp_path).as_posix(), bool(data)) for path, data in found] == [
        ("a.frag", True),
        ("x.h", False),
        ("lib/x.h", True),
    ]
