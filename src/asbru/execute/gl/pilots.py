"""Runs a shader's pilot: one thread, before each draw, that precomputes work on uniforms."""

from __future__ import annotations

from functools import lru_cache

import msgspec
import numpy as np

from asbru.execute.engine import ComputeBatch, Counts, Program, Resources
from asbru.execute.errors import ExecutionError
from asbru.execute.executable import load_shader
from asbru.isa import metadata


def run_pilot(
    shader: metadata.Shader, pilot: metadata.Pilot, resources: Resources, counts: Counts
) -> None:
    """`resources` are the shader's, but for the pushed words, which are the pilot's own."""
    program = _load(msgspec.msgpack.encode(pilot), shader.arch, shader.gpu_id)
    one = (1, 1, 1)
    batch = ComputeBatch(count=1, resources=resources, counts=counts, grid=one, local_size=one)
    try:
        with np.errstate(all="ignore"):
            program.run_compute(batch)
    except ExecutionError as error:
        raise ExecutionError(f"in the {shader.stage} shader's pilot: {error}") from error


@lru_cache(maxsize=4)
def _load(encoded: bytes, arch: int, gpu_id: int) -> Program:
    """Decodes a pilot, once for all draws."""
    pilot = msgspec.msgpack.decode(encoded, type=metadata.Pilot)
    shader = metadata.Shader(
        stage="compute",
        arch=arch,
        gpu_id=gpu_id,
        code=pilot.code,
        work_reg_count=pilot.work_reg_count,
        tls_size=pilot.tls_size,
        push=pilot.push,
        cs=metadata.ComputeInfo(),
    )
    return load_shader(shader).program
