"""Lowers intrinsics to equivalent ones of the core form, such as `load_uniform` to `load_ubo`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.nir import ops, walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr
from asbru.nir.op import INTRINSIC, Op
from asbru.passes.lower.memory import needs_splitting, split_access
from asbru.passes.lower.subgroups import SUBGROUP_LOWERINGS
from asbru.passes.lower.support import REFUSALS, refuse_unsupported

_WORD_VALUES: Final[tuple[Op, ...]] = (
    ops.load_work_group_id,
    ops.load_num_work_groups,
    ops.load_global_invocation_id,
    ops.load_ssbo_address,
)
_BOOLEAN_VALUES: Final[tuple[Op, ...]] = (ops.load_front_face, ops.load_helper_invocation)


def _load(b: Builder, like: Instr, op: Op, srcs: list[Instr]) -> Instr:
    load = Instr(op, srcs, like.components, like.bits)
    return split_access(b, load) if needs_splitting(load) else b.insert(load)


def _default_block(b: Builder, instr: Instr) -> Instr:
    offset = b.iadd(instr.srcs[0], instr.number("base"))
    return _load(b, instr, ops.load_ubo, [b.imm_int(0), offset])


def _slot_of_block(b: Builder, instr: Instr) -> Instr:
    offset = b.iadd(b.ishl(instr.srcs[1], 4), instr.number("component") * instr.bits // 8)
    return _load(b, instr, ops.load_ubo, [instr.srcs[0], offset])


def _sized(b: Builder, like: Instr, words: Instr) -> Instr:
    return b.u2u64(words) if like.bits == 64 else words


def _zero(b: Builder, instr: Instr) -> Instr:
    return b.vec([b.imm_int(0, instr.bits)] * instr.components)


def _global_index(b: Builder, instr: Instr) -> Instr:
    x, y, z = b.channels(_sized(b, instr, b.intrinsic(ops.load_global_invocation_id)))
    groups = b.channels(_sized(b, instr, b.intrinsic(ops.load_num_work_groups)))
    width, height = [b.imul(groups[axis], b.shader.local_size[axis]) for axis in (0, 1)]
    return b.iadd(b.imul(b.iadd(b.imul(z, height), y), width), x)


def _scoped_barrier(b: Builder, instr: Instr) -> Instr:
    b.intrinsic(ops.memory_barrier)
    waits = instr.word("execution_scope") not in ("", "0", "none", "invocation", "subgroup")
    if waits and b.shader.stage == "compute":
        b.intrinsic(ops.control_barrier)
    return walk.REMOVE


_LOWERINGS: Final[dict[Op, Callable[[Builder, Instr], Instr]]] = {
    **SUBGROUP_LOWERINGS,
    ops.load_uniform: _default_block,
    ops.load_push_constant: _default_block,
    ops.load_kernel_input: _default_block,
    ops.load_ubo_vec4: _slot_of_block,
    ops.load_global_constant: lambda b, i: _load(b, i, ops.load_global, i.srcs),
    ops.scoped_barrier: _scoped_barrier,
    ops.image_samples: lambda b, i: b.imm_int(1, i.bits),
    ops.load_layer_id: _zero,
    ops.load_view_index: _zero,
    ops.load_base_work_group_id: _zero,
    ops.load_base_global_invocation_id: _zero,
    ops.load_sample_id_no_per_sample: lambda b, i: b.intrinsic(ops.load_sample_id),
    ops.load_work_group_id_zero_base: lambda b, i: b.intrinsic(ops.load_work_group_id),
    ops.load_global_invocation_id_zero_base: lambda b, i: _sized(
        b, i, b.intrinsic(ops.load_global_invocation_id)
    ),
    ops.load_global_invocation_index: _global_index,
    ops.load_local_group_size: lambda b, i: b.constant(b.shader.local_size, 32),
    ops.load_work_dim: lambda b, i: b.imm_int(3),
}


def needs_intrinsic_lowering(instr: Instr) -> bool:
    op = instr.op
    if op.kind != INTRINSIC:
        return False
    if op is ops.shuffle or op is ops.ballot:
        return instr.components != 1 or instr.bits != 32
    if op in _LOWERINGS or op in REFUSALS or needs_splitting(instr):
        return True
    return op in _WORD_VALUES if instr.bits == 64 else instr.bits == 32 and op in _BOOLEAN_VALUES


def lower_intrinsic(b: Builder, instr: Instr) -> Instr | None:
    if not needs_intrinsic_lowering(instr):
        return None
    refuse_unsupported(instr)
    op = instr.op
    if op in _LOWERINGS:
        return _LOWERINGS[op](b, instr)
    if op is ops.load_ssbo_address:
        return b.pack_64_2x32(b.intrinsic(op, instr.srcs, 2, 32))
    if op in _WORD_VALUES:
        return b.u2u64(b.intrinsic(op))
    if op in _BOOLEAN_VALUES:
        return b.b2b32(b.intrinsic(op))
    return split_access(b, instr)
