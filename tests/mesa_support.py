"""Shaders as Mesa prints them, written by hand."""

import textwrap

from asbru.driver.read import read_nir
from asbru.source.diagnostics import SourceFile

ZERO = "32 %0 = load_const (0x00000000 = 0.000000)"


def dump(stage, code, header=""):
    """%0 is zero. With no `header`, the code starts on line 7."""
    lines = [f"shader: MESA_SHADER_{stage.upper()}", "name: GLSL1", *header.splitlines()]
    lines += ["decl_function main () (entrypoint)", "impl main {", "    block b0:  // preds:"]
    body = textwrap.indent(f"{ZERO}\n{textwrap.dedent(code).strip()}", "    ")
    return "\n".join([*lines, body, "    block b99:", "}", ""])


def read(text):
    return read_nir(SourceFile("a.nir", text))


def varying(name, number=0, shape="32x4", type="float32", flags=""):
    io = f"io location=VARYING_SLOT_VAR{number} slots=1{flags}"
    return (
        f"32x2 %9{name} = @load_barycentric_pixel (interp_mode=INTERP_MODE_SMOOTH)\n"
        f"{shape} %{name} = @load_interpolated_input (%9{name}, %0 (0x0)) "
        f"(base=0, component=0, dest_type={type}, {io})  // VARYING_SLOT_VAR{number}\n"
    )


def store(value, location="FRAG_RESULT_DATA0", type="float32", mask="xyzw", component=0):
    return (
        f"@store_output (%{value}, %0 (0x0)) (base=0, range=1, wrmask={mask}, "
        f"component={component}, src_type={type}, io location={location} slots=1, xfb(), xfb2())\n"
    )


def load_ubo(name, shape, block, offset):
    return (
        f"32 %7{name} = load_const (0x{block:08x})\n32 %8{name} = load_const (0x{offset:08x})\n"
        f"{shape} %{name} = @load_ubo (%7{name} ({block:#x}), %8{name} ({offset:#x})) "
        "(access=none, align_mul=4, align_offset=0, range_base=0, range=4)\n"
    )


def vertex_shader(header="", named=True):
    """Passes its attribute on as the position, through the driver's viewport transform."""
    code = (
        "32x4 %1 = @load_input (%0 (0x0)) (base=0, range=1, component=0, dest_type=float32, "
        "io location=VERT_ATTRIB_GENERIC0 slots=1)  // position\n"
        + "32x3 %2 = @load_viewport_scale\n" * named
        + load_ubo(3, "32x3", 0, 0)
        + "32x3 %4 = @load_viewport_offset\n" * named
        + load_ubo(5, "32x3", 0, 16)
        + "32 %10 = frcp %1.w\n"
        "32 %11 = load_const (0x47000000 = 32768.000000)\n"
        "32 %12 = load_const (0xc7000000 = -32768.000000)\n"
        "32 %13 = fmax %10, %12 (-32768.000000)\n"
        "32 %14 = fmin %13, %11 (32768.000000)\n"
    )
    for n, axis in enumerate("xyz"):
        code += f"32 %2{n} = fmul %1.{axis}, %14\n32 %3{n} = fmul %2{n}, %3.{axis}\n"
        code += f"32 %4{n} = fadd %3{n}, %5.{axis}\n"
    code += "32x4 %50 = vec4 %40, %41, %42, %14\n" + store(50, "VARYING_SLOT_POS")
    return dump("vertex", code, f"{header}num_ubos: 1\ninputs_read: 15")


def tint_shader(header=""):
    """A mediump varying times a mediump uniform, all in 16 bits."""
    code = varying(1, 3, "16x4", "float16", " mediump") + load_ubo(2, "16x4", 0, 8)
    code += "".join(f"16 %1{n} = fmul %1.{c}, %2.{c}\n" for n, c in enumerate("xyzw"))
    code += "16x4 %20 = vec4 %10, %11, %12, %13\n" + store(20, type="float16")
    return dump("fragment", code, f"{header}num_ubos: 1\nuniforms: 1")
