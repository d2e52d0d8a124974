"""System values. There is one sample a pixel, one layer, and one draw at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Final

import numpy as np

from asbru.execute.arrays import collapsed, float_words
from asbru.execute.interpreter.threads import Threads, handles
from asbru.execute.interpreter.values import UNSIGNED, Lanes, Vector, constant, patterns
from asbru.nir.ir import Instr

_ZEROS: Final = """base_instance draw_id sample_id sample_id_no_per_sample layer_id view_index
    base_global_invocation_id base_work_group_id is_indexed_draw"""


def _numbers(numbers: Iterable[int]) -> Vector:
    return [constant(number) for number in numbers]


def _frag_coord(threads: Threads) -> Vector:
    inputs = threads.fragments.inputs
    centre = [axis.astype(np.float32) + np.float32(0.5) for axis in (inputs.x, inputs.y)]
    return [patterns(value) for value in (*centre, inputs.frag_z(), inputs.frag_w())]


def _local_index(threads: Threads) -> Lanes:
    return threads.numbers % threads.group_size


def _global_index(threads: Threads) -> Vector:
    batch = threads.workgroups
    x, y, z = batch.global_id()
    width, height, _ = np.multiply(batch.grid, batch.local_size)
    return [(z * height + y) * width + x]


_VALUES: Final[dict[str, Callable[[Threads], Vector]]] = {
    "frag_coord": _frag_coord,
    "front_face": lambda t: [t.fragments.inputs.front_facing],
    "point_coord": lambda t: [patterns(axis) for axis in t.fragments.inputs.point_coord()],
    "primitive_id": lambda t: [t.fragments.inputs.primitive_id],
    "helper_invocation": lambda t: [~t.fragments.inputs.covered],
    "sample_mask_in": lambda t: [t.fragments.inputs.covered],
    "sample_pos": lambda t: [float_words(0.5)] * 2,
    "sample_pos_from_id": lambda t: [float_words(0.5)] * 2,
    "vertex_id": lambda t: [t.vertices.vertex_id],
    "vertex_id_zero_base": lambda t: [t.vertices.vertex_id - np.uint32(t.vertices.first_vertex)],
    "first_vertex": lambda t: _numbers([t.vertices.first_vertex]),
    "base_vertex": lambda t: _numbers([t.vertices.first_vertex * t.is_vulkan]),
    "viewport_offset": lambda t: [float_words(axis) for axis in t.resources.viewport_offset],
    "instance_id": lambda t: [t.vertices.instance_id],
    "local_invocation_id": lambda t: t.workgroups.local_id(),
    "local_invocation_index": lambda t: [_local_index(t)],
    "global_invocation_id": lambda t: t.workgroups.global_id(),
    "global_invocation_id_zero_base": lambda t: t.workgroups.global_id(),
    "global_invocation_index": _global_index,
    "work_group_id": lambda t: t.workgroups.workgroup_id(),
    "work_group_id_zero_base": lambda t: t.workgroups.workgroup_id(),
    "num_work_groups": lambda t: _numbers(t.workgroups.grid),
    "local_group_size": lambda t: _numbers(t.workgroups.local_size),
    "work_dim": lambda t: _numbers([3]),
    "subgroup_size": lambda t: _numbers([t.subgroup_size]),
    "subgroup_invocation": lambda t: [t.lane],
    "subgroup_id": lambda t: [_local_index(t) // t.subgroup_size],
    "num_subgroups": lambda t: _numbers([-(-t.workgroups.group_size // t.subgroup_size)]),
}


@handles(*(f"load_{name}" for name in _VALUES))
def _system_value(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    value = _VALUES[instr.op.name.removeprefix("load_")](threads)[: instr.components]
    return [collapsed(lanes).astype(UNSIGNED[instr.bits], copy=False) for lanes in value]


@handles(*(f"load_{name}" for name in _ZEROS.split()))
def _zero(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    return [constant(0, instr.bits)] * instr.components


@handles("is_helper_invocation")
def _is_helper(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    return [threads.helpers]


@handles("shader_clock")
def _clock(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    return [threads.model.undefined(32), threads.model.undefined(32)]
