"""The cost model on Valhall, for assembled code whose counts are known."""

import pytest

import asbru
from asbru.analysis.diff.compare import compare
from asbru.analysis.diff.sides import Side
from asbru.analysis.report.build import describe_shaders
from asbru.analysis.report.malioc import documents, facts, text
from asbru.analysis.report.model import Report, Units
from asbru.analysis.report.text.program import report_text
from asbru.analysis.report.text.tables import summary_text
from asbru.analysis.report.text.terminal import unstyled
from asbru.isa.gpus import find_gpu
from asbru.isa.metadata import DebugInfo, TupleDebug

# 16 FMA; 8 CVT and 2 SFU, of which a branch may skip one; a vec4 varying; a sample.
BODY = [
    "LD_VAR_BUF_IMM.f32.slot0.v4.src_f32.center.store.wait0 @r0:r1:r2:r3, r61, index:0",
    "TEX_SINGLE.slot0.f.32.2d.computed.wait0 @r0:r1:r2:r3, @r0:r1, u0",
    *["FMA.f32 r0, r0, r1, r2"] * 16,
    *["MOV.i32 r1, r0"] * 6,
    "FRCP.f32 r2, r2",
    "BRANCHZ.reconverge r0, offset:1",
    "FRCP.f32.reconverge r2, r2",
    "NOP.wait0126",
    "ATEST.wait @r60, r60, r3, atest_datum.w0",
    "BLEND.slot0.v4.f32.end @r0:r1:r2:r3, blend_descriptor_0.w0, r60, target:0",
    "IADD_IMM.i32 r48, 0x0, #0",
    "BRANCHZI.eq.absolute 0x0, blend_descriptor_0.w1",
]


def report_of(core, body=BODY):
    """FMA instructions come from line 1 of the source, and all others from line 2."""
    program = asbru.assemble("\n".join([".set work_reg_count 32", *body]), core=core)
    places = [TupleDebug(0, 1 if line.startswith("FMA") else 2) for line in body]
    program.shaders[0].debug = DebugInfo(["a.frag"], places)
    return Report("a.frag", program.gpu.name, describe_shaders(program, {}, None, lines=True))


def rows(lines):
    return [" ".join(unstyled(line).split()) for line in lines]


@pytest.mark.parametrize(
    ("core", "rate", "arithmetic", "varying", "texture"),
    [("g78", 64, 16, 0.5, 0.25), ("g310", 64, 26, 0.5, 0.25), ("g710", 128, 26, 0.25, 0.125)],
)
def test_cycles_follow_each_cores_rates(core, rate, arithmetic, varying, texture):
    (part,) = report_of(core).shaders[0].parts
    total = part.cost.total
    assert total.units == Units(16 / rate, 8 / rate, 8 / rate)
    assert (total.arithmetic, total.varying, total.texture) == (arithmetic / rate, varying, texture)
    assert part.cost.shortest_path.units.sfu == 4 / rate
    assert part.cost.longest_path == total
    assert sum(line.cycles.arithmetic for line in part.lines) == total.arithmetic


HEAVY = [*BODY[:2], *["FRSQ.f32 r2, r2"] * 14, *BODY[2:]]


def test_the_text_shows_the_units_and_which_is_the_bound():
    shown = rows(report_text(report_of("g57", HEAVY), {}, None, False))
    assert "Cycles Arithmetic FMA CVT SFU Load/store Varying Texture Bound" in shown
    assert "Total 1.00 0.25 0.12 1.00 0.00 0.50 0.25 arithmetic (SFU)" in shown
    assert "Code 46 instructions" in shown
    assert any(row.startswith("A FMA CVT SFU LS V T Live") for row in shown)
    assert "A FMA CVT SFU LS" in rows(summary_text([report_of("g57")], "cycles"))[0]


def test_a_diff_counts_units_and_instructions():
    comparison = compare(Side([report_of("g57")]), Side([report_of("g57", HEAVY)]))
    (of_core,) = comparison.totals().values()
    totals = {each.measure: (each.old, each.new) for each in of_core}
    assert (totals["SFU cycles"], totals["Instructions"]) == ((0.125, 1), (32, 46))
    assert comparison.changes[0].verdict == "hurt"


def test_maliocs_forms():
    jobs, gpu = [facts.Job(report_of("g78", HEAVY), "OpenGL ES", None, {})], find_gpu("g78")
    assert "A LS V T Bound" in rows(text.performance(jobs, gpu, False))
    detailed = rows(text.performance(jobs, gpu, True))
    assert "Hardware: Mali-G78 r1p1" in detailed
    assert "Total instruction cycles: 1.00 0.25 0.12 1.00 0.00 0.50 0.25 A, SFU" in detailed
    assert "A = Arithmetic, FMA = Arith FMA, CVT = Arith CVT, SFU = Arith SFU," in detailed
    (shader,) = documents.performance(jobs, gpu)["shaders"]
    names = [
        "arith_total",
        "arith_fma",
        "arith_cvt",
        "arith_sfu",
        "load_store",
        "varying",
        "texture",
    ]
    performance = shader["variants"][0]["performance"]
    assert performance["pipelines"] == [each["name"] for each in shader["hardware"]["pipelines"]]
    assert performance["pipelines"] == names
    assert performance["total_cycles"]["bound_pipelines"] == ["arith_total", "arith_sfu"]
