import pytest
from glsl_support import compile_text, errors_of

from asbru.passes.control.inline import inline_functions
from asbru.source import limits
from asbru.source.diagnostics import SourceError

DEEP = 2000
NESTED = {
    "parentheses": lambda n: "x = " + "(" * n + "x" + ")" * n + ";",
    "calls": lambda n: "x = " + "abs(" * n + "x" + ")" * n + ";",
    "conversions": lambda n: "x = " + "f(int(" * (n // 2) + "x" + "))" * (n // 2) + ";",
    "signs": lambda n: "x = " + "- " * n + "x;",
    "swizzles": lambda n: "x = x" + ".x" * n + ";",
    "selections": lambda n: "x = " + "x > 0 ? f(x) : " * n + "x;",
    "blocks": lambda n: "{" * n + "}" * n,
    "macro calls": lambda n: (
        "\n#define F(a) a\nx = " + "F(" * min(n, 200) + "x" + ")" * min(n, 200) + ";"
    ),
}


def in_main(body):
    return f"#version 450\nfloat x; float f(float a) {{ return a; }} void main() {{ {body} }}"


@pytest.mark.parametrize("kind", NESTED)
def test_nesting(kind):
    compile_text(in_main(NESTED[kind](limits.GLSL_NESTING - 8)))
    assert "more than 128 deep" in errors_of(in_main(NESTED[kind](DEEP)))[0].message


def test_macros_that_explode():
    text = "#define A0 x\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40)) + "A40"
    assert "macros expand to more than" in errors_of(text)[0].message


def test_a_file_that_includes_itself(tmp_path):
    (tmp_path / "a.glsl").write_text('#include "a.glsl"')
    assert "includes nest" in errors_of('#include "a.glsl"', include_dirs=[tmp_path])[0].message


@pytest.mark.parametrize("sizes", ["[100000]", "[2000000000]", "[1000][1000][1000][1000]"])
def test_large_arrays(sizes):
    assert "scalars" in errors_of(in_main(f"float a{sizes};"))[0].message


def test_structs_that_explode():
    text = "struct S0 { float a; };" + "".join(
        f"struct S{n + 1} {{ S{n} a, b; }};" for n in range(60)
    )
    assert "members in all" in errors_of(text)[0].message


def test_calls_that_explode():
    text = "float x; void f0() { x += 1.0; }"
    text += "".join(f"void f{n + 1}() {{ f{n}(); f{n}(); }}" for n in range(40))
    with pytest.raises(SourceError, match="inlining needs over"):
        inline_functions(compile_text(text + "void main() { f40(); }"))


def test_errors_stop_at_a_limit():
    assert len(errors_of(in_main("x = true;" * 100))) == limits.REPORTED_ERRORS
