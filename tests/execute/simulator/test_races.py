"""Each body starts on line 10 of a kernel of two workgroups, which have 32 invocations each."""

import re

import numpy as np
import pytest

import asbru
from asbru.compute import ExecutionError, Kernel
from asbru.execute.simulator import races

HEAD = """#version 310 es
layout(local_size_x = 32) in;
layout(std430, binding = 0) coherent buffer Data { uint data[]; };
layout(std430, binding = 1) buffer Results { uint results[]; };
shared uint tile[64];
void main() {
    uint i = gl_LocalInvocationID.x, n = gl_GlobalInvocationID.x, v;
    tile[i] = i; tile[i + 32u] = i;
    barrier();
"""
CORES = pytest.mark.parametrize("core", ["g52", "g57"])

RACES = {
    "a store overtakes a load": (
        "v = tile[i + 1u];\n tile[i] = v;\n barrier(); results[n] = tile[i];",
        "shared memory: k:10 loads .* k:11 stores",
    ),
    "two stores": (
        "if (i == 0u) tile[0] = 5u;\n if (i == 31u) tile[0] = 6u;\n barrier(); data[n] = tile[0];",
        "shared memory: k:10 stores in thread 0 what k:11 stores in thread 31",
    ),
    "a sum is read too soon": (
        "atomicAdd(tile[0], 1u);\n results[n] = tile[0];",
        "shared memory: k:10 atomically updates .* k:11 loads",
    ),
    "a sum is cleared too late": (
        "if (i == 0u) tile[1] = 0u;\n atomicAdd(tile[1], 1u);\n barrier(); data[n] = tile[1];",
        "shared memory: k:10 stores .* k:11 atomically updates",
    ),
    "a shift in place": (
        "v = data[n + 1u];\n data[n] = v;",
        "global memory: k:10 loads .* k:11 stores",
    ),
    "a barrier does not order two workgroups": (
        "data[n] = i;\n memoryBarrierBuffer(); barrier();\n results[n] = data[n ^ 32u];",
        "global memory: k:10 stores .* k:12 loads",
    ),
    "a count with no atomic, in one warp": (
        "if (n < 2u) { v = data[0];\n data[0] = v + 1u; }",
        "global memory: k:10 loads .* k:11 stores",
    ),
    "every thread stores its own value in one place": (
        "data[0] = n;",
        "global memory: k:10 stores .* k:10 stores",
    ),
}
SOUND = {
    "a barrier": "v = tile[i + 1u]; barrier(); tile[i] = v; barrier(); results[n] = tile[i ^ 31u];",
    "a thread's own element": "data[n] += tile[i ^ 31u];",
    "one workgroup's elements": "data[n] = i; barrier(); results[n] = data[n ^ 31u];",
    "a flag": "data[0] = 1u;",
    "atomics": "atomicAdd(data[0], i); atomicMax(tile[0], n);",
    "a compare-and-swap": "v = tile[0]; results[n] = atomicCompSwap(tile[0], v, v + 1u);",
    "reading a counter": "atomicAdd(data[0], 1u); results[n] = data[0];",
}


def run(tmp_path, body, core):
    path = tmp_path / "k.comp"
    path.write_text(f"{HEAD}{body}\n}}")
    program = asbru.compile(path, asbru.Options(core=core, debug=True))
    buffers = {block.name: np.zeros(128, np.uint32) for block in program.interface.storage_blocks}
    launch = Kernel(program).bind(groups=2, buffers=buffers)
    launch.run()
    return [warning.replace(str(path), "k") for warning in launch.warnings]


@CORES
@pytest.mark.parametrize("name", RACES)
def test_a_race_is_a_warning_with_both_lines(tmp_path, name, core):
    body, expected = RACES[name]
    (warning,) = run(tmp_path, body, core)
    assert re.match(f"data race in {expected}", warning)


@CORES
@pytest.mark.parametrize("name", SOUND)
def test_ordered_accesses_are_no_race(tmp_path, name, core):
    assert run(tmp_path, SOUND[name], core) == []


@CORES
def test_using_shared_memory_before_the_barrier_is_an_error(tmp_path, core):
    with pytest.raises(ExecutionError, match=r"race: .*k.comp:11 loads .* stored in .*k.comp:10,"):
        run(tmp_path, "tile[i] = n;\n results[n] = tile[i ^ 31u];", core)


@pytest.mark.parametrize(("start", "count"), [(1, 1), (2, 0)])
def test_only_the_same_bytes_conflict(start, count):
    found, one = [], np.array([0x1234], np.uint32)
    log = races.AccessLog(2, 1, None, found.append)
    log.add(races.Touch(races.Kind.STORE, 0, np.array([0]), 2, np.array([True, False]), [one]))
    log.add(races.Touch(races.Kind.LOAD, 8, np.array([start]), 2, np.array([False, True])))
    log.finish()
    assert len(found) == count


@CORES
def test_run_warns_of_a_race_in_an_image(tmp_path, core):
    path = tmp_path / "blur.shader_test"
    path.write_text("""[compute shader]
#version 310 es
layout(local_size_x = 32) in;
layout(r32f, binding = 0) uniform highp image2D picture;
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 next = imageLoad(picture, at + ivec2(1, 0));
    imageStore(picture, at, next);
}
[test]
texture rgbw 0 (64, 2) GL_R32F
image texture 0 GL_R32F
compute 1 1 1
""")
    result = asbru.run(path, core=core)
    assert result.result == "pass"
    (warning,) = result.warnings
    assert re.search(r"blur.shader_test:7 loads .*blur.shader_test:8 stores", warning)
