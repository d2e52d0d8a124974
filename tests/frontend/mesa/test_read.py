import gzip
import json
import random

import numpy as np
import pytest
from mesa_support import dump, load_ubo, read, store, tint_shader, varying, vertex_shader
from report_support import command

import asbru
from asbru import nir, workbench
from asbru.analysis.verify.verifier import Settings, verify
from asbru.driver.inputs import text_input
from asbru.source.diagnostics import SourceError

SIZE = "workgroup_size: 1, 1, 1\n"


def compiled(text, level=2):
    return asbru.compile({"a.nir": text}, asbru.Options(level=level, validate=True))


def names_in(shader):
    return [instr.op.name for instr in nir.instructions(shader)]


def test_a_loop_with_phis_swizzles_and_inline_constants_computes_its_value():
    code = f"""
{varying(1)}
32 %2 = load_const (0x00000003 = 0.000000)
32 %3 = load_const (0x00000001)
32 %4 = mov %1.y
loop {{
    block b1:  // preds: b0 b4
    32 %5 = phi b0: %0 (0x0), b4: %8
    32 %6 = phi b0: %4, b4: %9
    1 %7 = ige %5, %2 (0x3)
               // succs: b2 b3
    if %7 {{
        block b2:// preds: b1
        break
    }} else {{
        block b3:  // preds: b1, succs: b4
    }}
    block b4:  // preds: b3
    32 %8 = iadd.nsw %5, %3 (0x1)
    32 %9 = fmul! %6, %1.x
}}
block b5:  // preds: b2
{store(6, mask="x")}"""
    results = workbench.interpret(read(dump("fragment", code)), {2: [[2, 5, 0, 0]] * 4})
    assert results["color 0"][0, 0] == 40


@pytest.mark.parametrize("named", [True, False])
def test_the_drivers_viewport_transform_is_undone(named):
    shader = read(vertex_shader(named=named))
    results = workbench.interpret(shader, {0: [[1.5, -2, 3, 4]]})
    assert results["output 0"][0].tolist() == [1.5, -2, 3, 4]
    assert asbru.disassemble(compiled(vertex_shader(named=named))).count("FRCP") == 1


def test_a_viewport_that_cannot_be_undone_is_refused():
    with pytest.raises(SourceError, match="not for a position"):
        read(vertex_shader().replace("VARYING_SLOT_POS", "VARYING_SLOT_VAR0"))
    with pytest.raises(SourceError, match="no viewport transform"):
        read(vertex_shader("gpu_id: 29202\n", named=False))


def test_system_values_are_pushed_from_the_drivers_own_block_and_rows():
    code = (
        "32x3 %1 = @load_num_workgroups\n"
        + load_ubo(2, "32x3", 2, 0)
        + "64 %3 = @load_ssbo_address (%72 (0x2), %0 (0x0))\n"
        + load_ubo(4, "64", 2, 16)
        + "32 %5 = mov %2.y\n@store_global (%5, %4) (wrmask=x, access=none, align_mul=4)"
    )
    (shader,) = compiled(dump("compute", code, SIZE + "num_ubos: 3")).shaders
    assert [(each.name, each.index) for each in shader.sysvals] == [
        ("NUM_WORK_GROUPS", 0),
        ("SSBO", 2),
    ]
    assert shader.sysval_ubo == 2
    assert sorted(shader.push) == [(2, 4), (2, 16), (2, 20)]


def test_addresses_in_a_storage_buffer_become_offsets_again():
    code = (
        "64 %1 = @load_ssbo_address (%0 (0x0), %0 (0x0))\n"
        + load_ubo(2, "64", 0, 0)
        + """32 %3 = load_const (0x00000008)
32 %4 = unpack_64_2x32_split_x %2
32 %5 = unpack_64_2x32_split_y %2
32 %6 = iadd %4, %3 (0x8)
1 %7 = ult %6, %4
32 %8 = b2i32 %7
32 %9 = iadd %8, %5
64 %10 = pack_64_2x32_split %6, %9
32 %11 = @global_atomic_swap (%10, %0 (0x0), %3 (0x8)) (atomic_op=cmpxchg)"""
    )
    shader = read(dump("compute", code, SIZE + "num_ubos: 1"))
    workbench.run_passes(shader, ["simplify", "dce"])
    assert "ssbo_atomic_comp_swap" in names_in(shader)
    results = workbench.interpret(shader, ssbos={0: np.zeros(4, np.uint32)})
    assert results["ssbo 0"].tolist() == [0, 0, 8, 0]


def test_16_bit_inputs_uniforms_and_outputs_pair_with_no_conversion():
    program = compiled(tint_shader())
    listing, (shader,) = asbru.disassemble(program), program.shaders
    assert listing.count("FMA.v2f16") == 2
    assert "_TO_" not in listing and "MKVEC" not in listing
    assert [(each.slot, each.format) for each in shader.varyings_in] == [
        ("VAR3", "r16g16b16a16_float")
    ]
    assert (shader.fs.blend[0].type, sorted(shader.push)) == ("f16", [(0, 8), (0, 12)])
    assert program.interface.uniform_blocks[0].size == 16


@pytest.mark.parametrize("level", [0, 1, 2])
@pytest.mark.parametrize("text", [tint_shader(), vertex_shader()], ids=["fragment", "vertex"])
def test_the_code_agrees_with_the_interpreter(text, level):
    options = asbru.Options(level=level, validate=True)
    (verdict,) = verify([options], Settings(trials=2), text_input("a.nir", text))
    assert verdict.result == "pass", verdict.message


def test_a_16_bit_uniform_converts_to_an_integer():
    code = load_ubo(1, "16x2", 0, 0) + "32 %2 = f2f32 %1.y\n32 %3 = f2u32 %2\n"
    text = dump("fragment", code + store(3, type="uint32", mask="x"), "num_ubos: 1")
    assert "F16_TO_U32" in asbru.disassemble(compiled(text))


def test_a_conversion_that_is_not_mediump_still_rounds():
    code = varying(1) + "16 %2 = f2f16 %1.x\n32 %3 = f2f32 %2\n" + store(3, mask="x")
    shader = read(dump("fragment", code))
    workbench.run_passes(shader, ["widen", "simplify", "dce"])
    assert workbench.interpret(shader, {2: [[2049, 0, 0, 0]] * 4})["color 0"][0, 0] == 2048


def test_components_that_are_stored_apart_make_one_output():
    code = varying(1) + "32x2 %2 = vec2 %1.w, %1.z\n" + store(2, mask="xy", component=2)
    shader = read(dump("fragment", code + store(1, mask="xy")))
    assert names_in(shader).count("store_output") == 1
    results = workbench.interpret(shader, {2: [[1, 2, 3, 4]] * 4})
    assert results["color 0"][0].tolist() == [1, 2, 4, 3]


def test_a_varying_with_a_dynamic_index_is_selected():
    code = (
        "32 %1 = @load_input (%0 (0x0)) (base=0, component=0, dest_type=int32, "
        "io location=VARYING_SLOT_VAR0 slots=1)\n"
        "32 %2 = @load_input (%1) (base=1, component=1, dest_type=float32, "
        "io location=VARYING_SLOT_VAR1 slots=2)\n" + store(2, mask="x")
    )
    inputs = {2: [[1, 0, 0, 0]] * 4, 3: [[5, 6, 0, 0]] * 4, 4: [[7, 8, 0, 0]] * 4}
    assert workbench.interpret(read(dump("fragment", code)), inputs)["color 0"][0, 0] == 8


@pytest.mark.parametrize(
    ("header", "comment", "type"),
    [
        ("decl_var uniform INTERP_MODE_NONE none lowp samplerCube[2] s (0, 0, 1)", "", "Cube"),
        ("decl_var uniform INTERP_MODE_NONE none sampler3D s (0, 0, 2)", "", "3D"),
        (
            "decl_var uniform INTERP_MODE_NONE none sampler3D s (0, 0, 2)",
            "// sampler2DArray",
            "2DArray",
        ),
    ],
)
def test_a_samplers_type_is_from_the_comment_or_else_the_declaration(header, comment, type):
    code = varying(1, shape="32x3") + "32x4 %2 = (float32)txl %1 (coord), %0 (0.000000) (lod), "
    code += f"2 (texture), 2 (sampler)\n{comment}\n{store(2)}"
    assert f"txl sampler{type} " in nir.format(read(dump("fragment", code, header)))


def test_valhalls_handles_lose_their_tables():
    code = varying(1, shape="32x2") + f"32x4 %2 = (float32)tex %1 (coord), {4 << 24 | 1} (texture)"
    code += f", {3 << 24 | 1} (sampler)\n// sampler2D\n{store(2)}"
    assert "(texture=1, sampler=1)" in nir.format(read(dump("fragment", code)))


@pytest.mark.parametrize(("flag", "format"), [("true", "auto"), ("false", "f32")])
def test_a_blit_on_valhall_takes_the_type_of_its_render_target(flag, format):
    text = dump("fragment", varying(1) + store(1), f"untyped_color_outputs: {flag}")
    program = asbru.compile({"a.nir": text}, asbru.Options(core="g57", validate=True))
    assert f"BLEND.v4.{format}" in asbru.disassemble(program).replace(".slot0", "")


def test_a_log_gives_the_shaders_that_the_back_end_was_handed(tmp_path):
    early = dump("fragment", "32 %1 = deref_var &colour (shader_out vec4)\n@store_deref (%1, %0)")
    log = tmp_path / "bug report.txt"
    handed = "panfrost_nir_lower_sysvals\n"
    text = f"nir_opt_dce\n{early}{handed}{vertex_shader()}nir_opt_cse\n{handed}{tint_shader()}"
    log.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    lines = command(f"asbru compile --emit json -j1 --no-cache '{log}'").stdout.splitlines()
    assert [json.loads(line)["shaders"][0]["stage"] for line in lines] == ["vertex", "fragment"]


def test_opt_prints_text_that_compiles_to_the_same_code():
    printed = command("asbru opt -", input=vertex_shader()).stdout
    assert compiled(printed).shaders == compiled(vertex_shader()).shaders


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("32 %1 = fnew %0", "a.nir:7:5: Mesa's opcode 'fnew' is not supported"),
        ("32 %1 = fadd %0, %5", "a.nir:7:5: %5 is not defined"),
        ("32 %1 = fadd %0", "a.nir:7:5: fadd takes 2 sources, not 1"),
        ("32 %1 = mov %0.y", "a.nir:7:5: %0 has no components .y"),
        ("32x8 %1 = undefined", "a.nir:7:5: values of 8 x 32 bits are not supported"),
        ("@emit_vertex (stream_id=0)", "a.nir:7:5: Mesa's intrinsic 'emit_vertex' is not"),
        ("@store_deref (%0, %0)", "a.nir:7:5: this dump is from before Mesa lowered its variables"),
        ("32x4 %1 = (float32)tex %0 (coord), 3 (texture)", "no sampler is declared with the bi"),
        ("loop {", "a.nir:1:1: the dump is cut short"),
    ],
)
def test_errors_name_their_line_and_cause(code, message):
    with pytest.raises(SourceError, match=message):
        read(dump("fragment", code))


def test_other_stages_and_linking_are_refused():
    with pytest.raises(SourceError, match="geometry shaders are not supported"):
        read(dump("geometry", ""))
    with pytest.raises(SourceError, match="compile each stage alone"):
        asbru.compile({"a.nir": vertex_shader(), "b.nir": tint_shader()})


def test_damaged_text_compiles_or_is_refused():
    generator, refused = random.Random(1), 0
    for text in [vertex_shader(), tint_shader()] * 100:
        words = text.split(" ")
        words[generator.randrange(len(words))] = generator.choice(["", *words])
        try:
            compiled(" ".join(words), level=0)
        except SourceError:
            refused += 1
    assert 50 < refused < 200


@pytest.mark.slow
def test_a_sample_of_real_shaders_compiles(shared):
    with gzip.open(shared / "corpus/mesa-g52-nir.jsonl.gz") as lines:
        programs = [json.loads(line) for line in lines][::15]
    for shader in (shader for program in programs for shader in program["shaders"]):
        assert compiled(shader["backend_nir"], level=1).shaders[0].stage == shader["stage"]


def test_a_constant_wider_than_its_type_is_refused():
    with pytest.raises(SourceError, match="does not fit in 16 bits"):
        read(dump("fragment", "16 %1 = load_const (0x3f800000)"))
