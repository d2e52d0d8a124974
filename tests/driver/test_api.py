import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import asbru
from asbru.driver.compile import compile_input
from asbru.driver.errors import InternalError
from asbru.driver.inputs import text_input

VERTEX = "attribute vec4 p; varying vec2 uv; void main() { uv = p.xy; gl_Position = p; }\n"
FRAGMENT = (
    "precision highp float;\nvarying vec2 uv;\nvoid main() { gl_FragColor = uv.xyxy * 3.0; }\n"
)


def test_every_public_name_exists():
    assert all(getattr(asbru, name) for name in asbru.__all__)
    assert not hasattr(asbru, "complie")


def test_compiling_does_not_import_numpy():
    script = f"import asbru, sys; asbru.compile({{'a.frag': {FRAGMENT!r}}}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "asbru.isa.bifrost.encoding.pack" in modules
    assert "numpy" not in modules


def test_a_linked_program_survives_a_file_and_its_listing(tmp_path):
    program = asbru.compile({"a.frag": FRAGMENT, "a.vert": VERTEX}, asbru.Options(validate=True))
    assert [shader.stage for shader in program.shaders] == ["vertex", "fragment"]
    asbru.save(program, tmp_path / "a.bin")
    assert asbru.load(tmp_path / "a.bin") == program
    assert asbru.assemble(asbru.disassemble(program)) == program


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + FRAGMENT.encode(),
        FRAGMENT.replace("\n", "\r\n").encode(),
        "// größe 大きさ\n".encode() + FRAGMENT.encode(),
        b"/* gr\xf6\xdfe \xff */" + FRAGMENT.encode(),
        FRAGMENT.rstrip().encode(),
    ],
)
def test_files_as_people_save_them(saved, tmp_path):
    (tmp_path / "my shader.FRAG").write_bytes(saved)
    assert asbru.compile(tmp_path / "my shader.FRAG") == asbru.compile({"a.frag": FRAGMENT})


def test_both_stages_in_one_file():
    expected = asbru.compile({"a.vert": VERTEX, "a.frag": FRAGMENT})
    both = f"#ifdef VERTEX\n{VERTEX}#endif\n#ifdef FRAGMENT\n{FRAGMENT}#endif\n"
    assert asbru.compile({"a.glsl": both}) == expected
    dump = "Shader {\n" + both.replace("VERTEX", "VERTEX\n#version 110").replace(
        "FRAGMENT", "FRAGMENT\n#version 100"
    ).replace("110", "100")
    assert [s.stage for s in asbru.compile({"a.shader": dump}).shaders] == ["vertex", "fragment"]


def test_a_name_that_gives_no_stage():
    with pytest.raises(asbru.SourceError, match=r"a\.txt: cannot tell the stage"):
        asbru.compile({"a.txt": FRAGMENT})
    assert asbru.compile({"a.txt": FRAGMENT}, asbru.Options(stage="fragment")).shader("fragment")


def test_a_batch_on_the_callers_executor(tmp_path):
    (tmp_path / "a.frag").write_text("void main() { x; }")
    (tmp_path / "b.frag").write_text(FRAGMENT)
    with ThreadPoolExecutor(2) as executor:
        (_, bad), (name, good) = asbru.compile_batch([tmp_path], executor=executor, cache=False)
    assert isinstance(bad, asbru.SourceError)
    assert "a.frag:1:15: " in str(bad)
    assert good == asbru.compile(name)


def test_validation_names_the_step_that_broke_the_nir():
    def spoil(name, shader):
        if name == "inline":
            next(i for i in asbru.nir.instructions(shader) if i.op.name == "fmul").bits = 16

    with pytest.raises(InternalError, match="invalid after link"):
        compile_input(text_input("a.frag", FRAGMENT), asbru.Options(validate=True), spoil)


def test_an_error_survives_the_trip_from_another_process():
    with pytest.raises(asbru.SourceError) as caught:
        asbru.compile({"a.frag": "void main() {\n x;\n y;\n}"})
    again = pickle.loads(pickle.dumps(caught.value))
    assert again.render() == caught.value.render()
    assert str(again).startswith("a.frag:2:2: ")


def test_a_minified_line_is_shown_around_its_fault_with_no_control_codes():
    padding = "1.0;" * 500
    with pytest.raises(asbru.SourceError) as caught:
        asbru.compile({"a.frag": f"void main(){{{padding}/*\x1b[2J*/missing;{padding}}}"})
    _, line, caret = caught.value.render().split("\n")
    assert line[caret.index("^") :].startswith("missing;")
    assert len(line) < 300
    assert "\x1b" not in line
