"""`asbru report`: the forms that shaders come in, and the text that comes out."""

import json
import re
from pathlib import Path

import pytest
from report_support import VERTEX, command, fragment, holding, rows, sampling, write

BAD = "void main() {\n  gl_FragColor = x;\n}\n"
OPEN_LOOP = fragment(
    "o = vec4(0);\nfor (int i = 0; i < n; i++) o += texture(t, uv + o.x);",
    "uniform int n; uniform sampler2D t;",
)
UNITY_PAIR = """"#ifdef VERTEX
#version 300 es
#define UNITY_SUPPORTS_UNIFORM_LOCATION 1
#if UNITY_SUPPORTS_UNIFORM_LOCATION
#define UNITY_LOCATION(x) layout(location = x)
#else
#define UNITY_LOCATION(x)
#endif
UNITY_LOCATION(0) uniform vec4 shift;
in vec4 p; out vec2 uv;
void main() { gl_Position = p + shift; uv = p.zw; }
#endif
#ifdef FRAGMENT
%s#endif
"
"""


def programs(line, **options):
    return json.loads(command(f"asbru report --format json {line}", **options).stdout)["programs"]


def samples(program):
    return program["shaders"][-1]["parts"][0]["cost"]["total"]["texture"] * 2


def test_the_text_has_every_figure_in_aligned_columns():
    write({"a.frag": sampling(4)})
    result = command("asbru report a.frag")
    lines = result.stdout.splitlines()
    table = lines[next(n for n, line in enumerate(lines) if "Cycles" in line) :][:4]
    assert (result.exit_code, lines[0]) == (0, "a.frag: fragment shader, on Mali-G52")
    assert rows(table[0]) == ["Cycles Arithmetic Load/store Varying Texture Bound"]
    for line, label in zip(table[1:], ("Total", "Shortest path", "Longest path"), strict=True):
        assert re.fullmatch(rf"{label} \d\.\d\d 0.00 0.25 2.00 texture", rows(line)[0])
        assert line.index("2.00") + len("2.00") == table[0].index("Texture") + len("Texture")
    assert {"Spilling none", "Uses late ZS test no"} < {*rows(result.stdout)}
    assert "\x1b" not in result.stdout


def test_a_loop_count_gives_a_longest_path():
    write({"a.frag": OPEN_LOOP})
    unknown = command("asbru report a.frag").stdout
    assert "Longest path N/A N/A N/A N/A N/A" in rows(unknown)
    assert "Loop at a.frag:6: length unknown;" in unknown
    known = command("asbru report a.frag --loop-count 10").stdout
    assert re.search(r"Longest path .* 5\.00  texture", known)
    assert "taken as 10 runs" in known


def test_several_gpus_give_one_table_and_tell_an_error_once():
    write({"a.frag": sampling(4), "bad.frag": BAD})
    result = command("asbru report bad.frag a.frag -c g72 -c Mali-G31 -c g72")
    assert {"Mali-G72 Mali-G31", "Texture cycles 4.00 2.00"} < {*rows(result.stdout)}
    assert (result.exit_code, result.stderr.count("bad.frag:2:18")) == (1, 1)
    assert len(programs("a.frag -c all")) == 15


def test_a_folder_gives_a_summary_that_can_be_sorted():
    write({"s/b.frag": sampling(1), "s/deep/c.frag": sampling(24), "s/a.frag": holding(10)})
    write({"s/bad.frag": BAD, "s/notes.txt": "not a shader"})

    def order(flags):
        return re.findall(r"(\w)\.frag", command(f"asbru report s -O1 {flags}").stdout)

    assert order("") == ["c", "a", "b"]
    assert order("--sort registers")[0] == "a"
    assert order("--sort name") == ["a", "b", "c"]
    result = command("asbru report s -O1")
    assert "1 at half occupancy" in result.stdout
    assert (result.exit_code, rows(result.stdout)[-1]) == (1, "1 program did not compile.")


@pytest.mark.parametrize("name", ["a.FRAG", "a.frag.glsl", "a.fsh", "my shader é.fs"])
def test_a_file_as_people_save_it_gives_the_same_figures(name):
    text = sampling(2) + "// Größe\n"
    write({"clean.frag": text, name: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()})
    clean, saved = programs(f"clean.frag '{name}'")
    assert saved["shaders"] == clean["shaders"] != []


def test_the_stage_comes_from_the_name_or_the_option():
    write({"a.vs": VERTEX, "a.txt": VERTEX})
    assert programs("a.vs")[0]["shaders"] == programs("a.txt --stage vertex")[0]["shaders"] != []
    assert "--stage" in programs("a.txt")[0]["error"]


def test_standard_input_has_lines_and_advice_too():
    text = fragment("o = uv.xyxy * sin(a);", "uniform vec4 a;")
    output = command("asbru report - --stage fragment --lines --advice", input=text).stdout
    assert all("o = uv.xyxy * sin(a);" in half for half in output.split("Advice"))
    assert "<stdin>:5" in output


def test_each_pair_in_a_unity_dump_is_a_program():
    stages = [UNITY_PAIR % sampling(n).replace("310 es", "300 es") for n in (1, 3)]
    pairs = "".join(f'SubProgram "gles3 " {{\n{pair}}}\n' for pair in stages)
    write({"Compiled.shader": f'Shader "A" {{\n{pairs}}}\n'})
    found = programs("Compiled.shader --lines")
    assert [each["file"] for each in found] == ["Compiled.shader #1", "Compiled.shader #2"]
    assert [shader["stage"] for shader in found[1]["shaders"]] == ["vertex", "fragment"]
    assert list(map(samples, found)) == [1, 3]
    (line,) = [n for n in found[1]["shaders"][1]["parts"][0]["lines"] if n["cycles"]["texture"]]
    assert "uv + 2.5" in Path("Compiled.shader").read_text().split("\n")[line["line"] - 1]


def test_variants_give_a_row_each():
    body = "for (int i = 0; i < TAPS; i++) o += texture(t, uv + float(i));"
    write({"a.frag": fragment(body, "uniform sampler2D t;"), "v.txt": "TAPS=2\n-DTAPS=5\n"})
    found = {each["file"]: samples(each) for each in programs("a.frag --variants v.txt")}
    assert found == {"a.frag [TAPS=2]": 2, "a.frag [TAPS=5]": 5}
    assert "2 programs on Mali-G52" in command("asbru report a.frag --variants v.txt").stdout


def test_shader_db_has_a_line_for_each_part():
    write({"a.vert": VERTEX, "a.frag": sampling(3)})
    pattern = (
        r"a.vert \+ a.frag - MESA_SHADER_(\w+) shader: \d+ inst, \d+ tuples, \d+ clauses, "
        r"\d\.\d{6} cycles, \d\.\d{6} arith, (\d\.\d{6}) texture, \d\.\d{6} vary, "
        r"(\d\.\d{6}) ldst, \d+ quadwords, (\d) threads, (\d+ preloads, )?0 loops, 0:0 spills:fills"
    )
    new, old = (
        [re.fullmatch(pattern, line).groups() for line in result.stdout.splitlines()]
        for core in ("g52", "g72")
        for result in [command(f"asbru report --link a.vert a.frag --format shader-db -c {core}")]
    )
    assert [line[:4] for line in new] == [
        ("POSITION", "0.000000", "2.000000", "2"),
        ("VARYING", "0.000000", "3.000000", "2"),
        ("FRAGMENT", "1.500000", "0.000000", "2"),
    ]
    assert all(line[4] for line in new)
    assert {line[3:] for line in old} == {("1", None)}


@pytest.mark.parametrize("flags", ["-c t880", "--loop-count 0", "--format shader-db -c g31 -c g52"])
def test_wrong_usage_changes_nothing(flags):
    write({"a.frag": sampling(1)})
    assert command(f"asbru report a.frag {flags}").exit_code == 2
    assert Path("a.frag").read_text() == sampling(1)


@pytest.mark.parametrize("form", ["text", "shader-db"])
def test_no_file_is_written_if_nothing_compiles(form):
    write({"bad.frag": BAD})
    assert command(f"asbru report bad.frag --format {form} -o out").exit_code == 1
    assert not Path("out").exists()
