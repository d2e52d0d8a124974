import pytest
from glsl_support import compile_text, errors_of, instructions

from asbru.frontend.glsl.errors import ErrorLog
from asbru.frontend.glsl.preprocess.directives import Preprocessor
from asbru.frontend.glsl.preprocess.lexer import SourceMap
from asbru.source.diagnostics import SourceFile
from asbru.source.stages import ShaderSource


def preprocess(text, defines=None, include_dirs=(), name="a.vert"):
    log = ErrorLog(SourceMap())
    source = ShaderSource("vertex", SourceFile(name, text), text)
    preprocessor = Preprocessor(source, list(include_dirs), log)
    preprocessor.run(defines or {})
    log.raise_if_any()
    return " ".join(preprocessor.tokens.texts)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("a+++b<<=.5e-3f 0xE+1", "a ++ + b <<= .5e-3f 0xE + 1"),
        ("ab\\\ncd /* x\ny */ e // f \\\n g\nh", "abcd e h"),
        ("#define A 1 /* x\n */ + 2\nA", "1 + 2"),
        ("#define A A + B\n#define B A\nA", "A + A"),
        ("#define F(x) x\n#define A F(A) b\nF(A)", "A b"),
        ("#define F(x) [x]\n#define G F\nG(1) F F((2,3))", "[ 1 ] F [ ( 2 , 3 ) ]"),
        ("#define F (x)\nF", "( x )"),
        ("#define N 2\n#define CAT(a,b) a##b\n#define V(n) CAT(vec,n)\nV(N) CAT(v,N)", "vec2 vN"),
        ("#define CAT(a,b,c) a##b##c\nx CAT(,y,) CAT(p,,q)", "x y pq"),
        ("#define A 1\nA\n#undef A\nA", "1 A"),
        ("#define F(x) x\nF(\n#ifdef F\na\n#else\nb\n#endif\n)", "a"),
        ("#if 1 + 2 * 3 == 7 && -7 / 2 == -3 && !defined X\na\n#elif 1\nb\n#endif", "a"),
        ("#if 0\n#if 1\na\n#else\nb\n#endif\n#elif X\nc\n#else\nd\n#endif", "d"),
        (
            "#version 300 es\n__LINE__ __VERSION__ GL_ES\n#line 10 4\n__LINE__ __FILE__",
            "2 300 1 10 4",
        ),
        ("#line 10\n__LINE__", "11"),
    ],
)
def test_tokens(text, tokens):
    assert preprocess(text) == tokens


def test_definitions_from_outside():
    assert preprocess("N SQUARE(3)", {"N": "2", "SQUARE(x)": "x*x"}) == "2 3 * 3"


def test_includes_look_beside_the_file_and_then_in_folders(tmp_path):
    library = tmp_path / "my library"
    library.mkdir()
    (tmp_path / "a.glsl").write_bytes(b"\xef\xbb\xbf#pragma once\r\nbeside // \xff\r\n")
    (library / "a.glsl").write_text("library")
    text = '#include "a.glsl"\n#include "a.glsl"\n#include <a.glsl>\nend'
    assert preprocess(text, {}, [library], str(tmp_path / "main.vert")) == "beside library end"


def test_errors_point_into_included_files(tmp_path):
    (tmp_path / "a.glsl").write_text("\nfloat x = y;\n")
    errors = errors_of('#include "a.glsl"\nvoid main() { z; }', include_dirs=[tmp_path])
    assert [str(error.position) for error in errors] == [
        str(tmp_path / "a.glsl:2:11"),
        "a.glsl:2:15",
    ]


def test_a_macro_is_blamed_where_it_is_used_and_its_argument_where_it_is_written():
    shader = compile_text(
        "#define TWICE(x) (x) * 2.0\nvarying vec4 v;\nvoid main() {\n"
        "#line 70\ngl_FragColor = TWICE(\n  v + v); }"
    )
    assert str(instructions(shader, "fmul")[0].position) == "a.glsl:5:16"
    assert str(instructions(shader, "fadd")[0].position) == "a.glsl:6:5"
