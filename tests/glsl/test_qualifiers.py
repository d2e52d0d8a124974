"""Walks the table of GLSL's qualifiers: each does something, does nothing, or is refused."""

import pytest
from glsl_support import compile_text
from link_support import link_glsl

from asbru import nir
from asbru.frontend.glsl.language.qualifiers import (
    BLEND_SUPPORT,
    IMAGE_FORMATS,
    LAYOUTS,
    QUALIFIERS,
)
from asbru.frontend.support import Support
from asbru.source.diagnostics import SourceError

OUT = "out vec4 c;"
INPUT = f"@ in vec4 v; {OUT} void main() {{ c = v; }}"
BUFFER = f"@ buffer B {{ vec4 v; }}; {OUT} void main() {{ c = v; }}"
BLOCK = f"@ buffer B {{ float f[2]; mat2 m; }}; {OUT} void main() {{ c = vec4(m) * f[1]; }}"
MEMBER = f"layout(std430) buffer B {{ float f; @ vec4 v; }}; {OUT} void main() {{ c = v; }}"
OUTPUT = "in vec4 v; @ out vec4 c; void main() { c = v * v; }"
COORD = f"@ in vec4 gl_FragCoord; {OUT} void main() {{ c = gl_FragCoord; }}"
DEPTH = "@ out float gl_FragDepth; void main() { gl_FragDepth = 0.5; }"
GLOBAL = "@ vec4 v; void main() { gl_Position = v; }"
FEEDBACK = "@ out vec4 v; void main() { v = vec4(1); }"
PARAMETER = f"{OUT} void f(@ vec4 p) {{ p += 1.0; }} void main() {{ c = vec4(1); f(c); }}"
FETCH = """#extension GL_EXT_shader_framebuffer_fetch : enable
    #extension GL_EXT_shader_framebuffer_fetch_non_coherent : enable
    @ inout vec4 c; void main() { c *= 0.5; }"""


def case(text, word=None, other="", stage="frag", version="450"):
    """`@` stands for the keyword, spelled as `word`, or else for `other`."""
    return text, word, other, stage, version


def precision(other):
    return case(
        f"precision @ float; in vec4 v; {OUT} void main() {{ c = v * v; }}",
        None,
        other,
        version="300 es",
    )


def image(format):
    prefix = {"float": "", "int": "i", "uint": "u"}[IMAGE_FORMATS[format]]
    store = f"imageStore(i, ivec2(0), {prefix}vec4(1))"
    return case(f"@ writeonly uniform {prefix}image2D i; void main() {{ {store}; }}")


def local_size(axis):
    text = "@ in; void main() {}"
    return case(text, f"layout(local_size_{axis} = 2)", "layout(local_size_x = 1)", "comp")


def android(extension, text, word=None, other="", stage="frag"):
    text = f"#extension GL_{extension} : require\nprecision highp float; {text}"
    return case(text, word, other, stage, "310 es")


def pixel_local(use):
    text = f"@ B {{ uint n; }}; {OUT} void main() {{ {use}; }}"
    return android("EXT_shader_pixel_local_storage", text, None, "buffer")


QUALIFIER_CASES = {
    **dict.fromkeys(["precise", "invariant"], case(OUTPUT)),
    **dict.fromkeys(["flat", "noperspective", "centroid", "sample"], case(INPUT)),
    "smooth": case(INPUT, None, "flat"),
    "const": case("@ float k = 2.0; out vec4 c; void main() { c = vec4(k); }", None, "uniform"),
    **dict.fromkeys(["in", "attribute", "uniform"], case(GLOBAL, stage="vert", version="130")),
    **dict.fromkeys(["out", "inout"], case(PARAMETER, None, "in")),
    "varying": case("@ vec4 v; void main() { gl_FragColor = v; }", version="110"),
    "buffer": case(f"@ B {{ vec4 v; }}; {OUT} void main() {{ c = v; }}", None, "uniform"),
    "shared": case("layout(local_size_x = 2) in; @ int n; void main() { n = 1; }", stage="comp"),
    **dict.fromkeys(["lowp", "mediump"], precision("highp")),
    "highp": precision("mediump"),
    **dict.fromkeys(["coherent", "volatile", "restrict", "readonly"], case(BUFFER)),
    "__pixel_local_inEXT": pixel_local("c = vec4(n)"),
    "__pixel_local_outEXT": pixel_local("n = 1u"),
    "__pixel_localEXT": pixel_local("n += 1u"),
    "writeonly": case("@ buffer B { vec4 v; }; void main() { v = vec4(1); }"),
}
LAYOUT_CASES = {
    "location": case(OUTPUT, "layout(location = 1)"),
    "index": case(OUTPUT, "layout(location = 0, index = 1)"),
    "component": case(
        "@ out float c; void main() { c = 1.0; }", "layout(location = 0, component = 1)"
    ),
    "binding": case(BUFFER, "layout(binding = 1)"),
    "offset": case(MEMBER, "layout(offset = 32)"),
    "align": case(MEMBER, "layout(align = 32)"),
    **{f"local_size_{axis}": local_size(axis) for axis in "xyz"},
    **dict.fromkeys(["shared", "packed", "std140"], case(BLOCK, None, "layout(std430)")),
    **dict.fromkeys(["std430", "row_major"], case(BLOCK)),
    "column_major": case(BLOCK, None, "layout(row_major)"),
    **{format: image(format) for format in IMAGE_FORMATS},
    "early_fragment_tests": case("@ void main() {}", "layout(early_fragment_tests) in;"),
    **dict.fromkeys(["origin_upper_left", "pixel_center_integer"], case(COORD)),
    **{f"depth_{kind}": case(DEPTH) for kind in ("any", "greater", "less", "unchanged")},
    "noncoherent": case(FETCH),
    "num_views": android(
        "OVR_multiview", "@ void main() {}", "layout(num_views = 2) in;", stage="vert"
    ),
    "yuv": android("EXT_YUV_target", OUTPUT),
    **dict.fromkeys(BLEND_SUPPORT, android("KHR_blend_equation_advanced", OUTPUT)),
    **{
        f"xfb_{name}": case(FEEDBACK, f"layout(xfb_{name} = {value})", stage="vert")
        for name, value in (("buffer", 1), ("offset", 16), ("stride", 16))
    },
}
ROWS = [(keyword, keyword.name, QUALIFIER_CASES) for keyword in QUALIFIERS.values()]
ROWS += [(keyword, f"layout({keyword.name})", LAYOUT_CASES) for keyword in LAYOUTS.values()]


def outcome(text, stage, version):
    program = link_glsl(version, **{stage: text})
    return nir.format(program.shaders[0]), program.interface


@pytest.mark.parametrize(("keyword", "spelling", "cases"), ROWS, ids=[row[1] for row in ROWS])
def test_each_qualifier_is_honoured_irrelevant_or_refused(keyword, spelling, cases):
    assert keyword.reason or keyword.support is Support.HONOURED
    if keyword.support is Support.REFUSED:
        with pytest.raises(SourceError, match=f"{keyword.name}.*{keyword.reason}"):
            compile_text("#version 450\n" + INPUT.replace("@", spelling))
        return
    text, word, other, *language = cases[keyword.name]
    given, absent = (outcome(text.replace("@", w), *language) for w in (word or spelling, other))
    assert (given != absent) == (keyword.support is Support.HONOURED)
