"""Shaders that stress what is Valhall's own, held against the interpreter with every checker on."""

import pytest
from backend_support import Compiled, crowded, fragment

from asbru import SourceError
from asbru.isa.gpus import VALHALL_GPUS

TURNS = "uniform int turns;"
BUFFER = "layout(std430, binding = 0) buffer Data { uint v[]; };"


def compute(body, declarations="", **options):
    source = f"layout(local_size_x = 32) in; {BUFFER} {declarations}\n"
    source += f"void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
    return Compiled("a.comp", source, core="g57", **options).verified()


@pytest.mark.parametrize("gpu", VALHALL_GPUS, ids=str)
def test_every_core_compiles(gpu):
    code = fragment(
        "colour = texture(image, a.xy) * b;", "uniform sampler2D image;", core=gpu.short_name
    )
    assert code.shader.arch == gpu.arch and code.count("TEX_SINGLE") == 1


@pytest.mark.parametrize(
    ("live", "registers", "spills"), [(20, 32, False), (44, 64, False), (90, 64, True)]
)
def test_register_mode_follows_pressure(live, registers, spills):
    code = fragment(crowded(live), TURNS, level=1, core="g57")
    assert registers - 32 < code.shader.work_reg_count <= registers
    assert (code.stats.spills > 0) == spills


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize(
    ("sampler", "call"),
    [
        ("sampler2D", "textureGrad(s, a.xy, b.xy * 0.1, b.zw * 0.1)"),
        ("sampler3D", "textureGrad(s, a.xyz, b.xyz * 0.1, b.wzy * 0.1)"),
        ("samplerCube", "textureGrad(s, a.xyz, b.xyz * 0.1, b.wzy * 0.1)"),
        ("sampler2DArray", "textureLodOffset(s, a.xyz, 1.0, ivec2(1, -2))"),
        ("sampler2DShadow", "textureGather(s, a.xy, b.x)"),
        ("sampler2D", "texelFetch(s, ivec2(abs(a.xy)) & 1, turns & 1)"),
    ],
)
def test_samples(sampler, call, level):
    fragment(f"colour = {call};", f"uniform highp {sampler} s; {TURNS}", core="g57", level=level)


def test_shared_memory_and_atomics():
    body = """s[i] = v[i]; if (i == 0u) total = 0u; barrier();
    atomicAdd(total, s[31u - i]); barrier();
    v[i] = total + atomicCompSwap(s[i], s[i], 3u);"""
    code = compute(body, "shared uint s[32]; shared uint total;")
    assert code.count("ATOM.") == 1 and not code.shader.cs.allow_merging_workgroups


def test_a_private_array_of_vectors():
    body = """uvec3 t[40]; for (uint k = 0u; k < 40u; k++) t[k] = uvec3(k, v[i] + k, k * k);
    uvec3 got = t[v[i] % 40u]; v[i] = got.x + got.y + got.z;"""
    assert compute(body).shader.tls_size > 0


def test_a_point_size_has_a_copy_of_the_program_without_it():
    source = "in vec4 p; out vec4 c; void main() { gl_Position = p; gl_PointSize = 2.0; c = p; }"
    shader = Compiled("a.vert", source, core="g57").verified().shader
    assert 0 < shader.vs.no_psiz_offset < shader.vs.secondary_offset


def test_only_the_position_program_writes_memory():
    source = (
        BUFFER
        + "in vec4 p; out vec4 c; void main() { gl_Position = p; v[gl_VertexID] = 7u; c = p; }"
    )
    assert Compiled("a.vert", source, core="g57").verified().count("LEA_BUFFER") == 1
    with pytest.raises(SourceError, match="cannot read it for a varying"):
        Compiled("a.vert", source.replace("c = p;", "c = vec4(atomicAdd(v[0], 1u));"), core="g57")


def test_arms_driver_pushes_constants():
    body = "colour = a * vec4(0.3, 0.7, 1.1, 1.3);"
    assert (
        fragment(body, core="g57", driver="arm").stats.instructions + 4
        == fragment(body, core="g57").stats.instructions
    )
