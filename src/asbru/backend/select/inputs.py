"""Selects attributes, varyings, framebuffer reads and system values."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Source
from asbru.backend.mir.ops import Op
from asbru.backend.mir.pool import LANE_ID
from asbru.backend.select.emitter import IS_EQUAL, Emitter, results_of
from asbru.backend.select.memory import constant_words, offset_address
from asbru.backend.select.outputs import register_format
from asbru.isa import abi
from asbru.isa.metadata import Sysval
from asbru.nir import ir

_SAMPLING: Final = {
    "load_barycentric_pixel": "center",
    "load_barycentric_centroid": "centroid",
    "load_barycentric_sample": "sample",
    "load_barycentric_at_sample": "sample",
    "load_barycentric_at_offset": "explicit",
}
_VERTEX_OFFSETS: Final = {"load_first_vertex": 0, "load_base_vertex": 1, "load_base_instance": 2}


def attribute_message(e: Emitter, op: Op, results: int, index: int, format: str) -> Instr:
    """A message about one attribute of this vertex."""
    srcs = [e.preloaded(e.target.vertex_id), e.preloaded(e.target.instance_id)]
    return e.shared(op, results, srcs, {"register_format": format}, {"index": index})


def select_input(e: Emitter, instr: ir.Instr) -> list[Source]:
    """Loads a whole slot; `optimise.dead_code` trims it. Varyings are still named by slot."""
    if instr.bits != 32:
        raise e.unsupported(f"a {instr.bits}-bit input")
    slot, first = instr.number("base"), instr.number("component")
    if e.shader.stage == "vertex":
        is_float = instr.word("dest_type").startswith("float")
        e.mediump &= is_float
        load = attribute_message(e, ops.LD_ATTR, 4, slot, "f32" if is_float else "auto")
    elif instr.op.name == "load_input":
        e.mediump = False
        load = e.shared(ops.LD_VAR_FLAT, 4, [], {"register_format": "u32"}, {"index": slot})
    else:
        where = instr.srcs[0]
        modifiers = {
            "update": "store",
            "register_format": "f32",
            "sample": _SAMPLING[where.op.name],
        }
        load = e.shared(ops.LD_VAR, 4, [e.get(where)], modifiers, {"index": slot})
    load.components = 4
    return results_of(load)[first : first + instr.components]


def select_barycentric(e: Emitter, instr: ir.Instr) -> list[Source]:
    """The operand that LD_VAR needs to find its position in the pixel."""
    name, pool = instr.op.name, e.pool
    if name == "load_barycentric_at_sample":
        return [e.shift_left(e.word(instr.srcs[0]), 16)]
    if name == "load_barycentric_at_offset":
        e.mediump = False
        scale, centre = pool.real(256.0), pool.real(128.0)
        fixed = [
            e.op(ops.F32_TO_S32, [e.op(ops.FMA, [offset, scale, centre])]).with_lane("h0")
            for offset in e.results[instr.srcs[0]]
        ]
        return [e.pack_halves(fixed[0], fixed[1])]
    return [pool.ignored if name == "load_barycentric_pixel" else e.preloaded(abi.SAMPLE)]


def select_framebuffer_read(e: Emitter, instr: ir.Instr) -> list[Source]:
    target, first = instr.number("base"), instr.number("component")
    conversion = e.pool.system(Sysval("RT_CONVERSION", target + (instr.bits << 4)), 1)
    srcs = [e.pool.integer(0xFF000000 | target << 8), e.preloaded(abi.COVERAGE), *conversion]
    format = register_format(instr.word("dest_type"), instr.bits)
    load = e.append(ops.LD_TILE, instr.bits // 8, srcs, {"register_format": format})
    load.components, load.reads, load.mediump = 4, ops.COVERAGE, False
    words = results_of(load)
    if instr.bits == 16:
        words = [word.with_lane(half) for word in words for half in ("h0", "h1")]
    return words[first : first + instr.components]


def select_system_value(e: Emitter, instr: ir.Instr) -> list[Source]:
    name, pool = instr.op.name, e.pool
    e.mediump = False
    if name == "load_subgroup_invocation":
        return [pool.special(LANE_ID)]
    if name == "load_subgroup_size":
        return [pool.integer(e.gpu.warp_size)]
    stage = e.shader.stage
    if name in ("load_viewport_scale", "load_viewport_offset") and stage != "compute":
        return pool.system(Sysval(name.removeprefix("load_").upper()), 3)
    if stage == "vertex":
        found = _vertex_value(e, name)
    else:
        found = _fragment_value(e, instr) if stage == "fragment" else _compute_value(e, name)
    if not found:
        raise e.unsupported(f"the intrinsic {name} in a {stage} shader")
    return found[: instr.components]


def _vertex_value(e: Emitter, name: str) -> list[Source]:
    if name == "load_instance_id":
        return [e.preloaded(e.target.instance_id)]
    if name == "load_draw_id":
        register = e.target.draw_id
        return e.pool.system(Sysval("DRAWID"), 1) if register < 0 else [e.preloaded(register)]
    if name in _VERTEX_OFFSETS:
        return [e.pool.system(Sysval("VERTEX_INSTANCE_OFFSETS"), 3)[_VERTEX_OFFSETS[name]]]
    if name not in ("load_vertex_id", "load_vertex_id_zero_base"):
        return []
    # A shader that is not split runs as a compute job, whose vertices count from 0.
    has_base = e.target.vertex_id_has_base and e.program.name != "vertex"
    index = e.preloaded(e.target.vertex_id)
    if has_base == (name == "load_vertex_id"):
        return [index]
    first = _vertex_value(e, "load_first_vertex")[0]
    return [e.op(ops.ISUB, [index, first]) if has_base else e.add(index, first)]


def _special_varying(e: Emitter, name: str, count: int) -> list[Source]:
    modifiers = {"varying_name": name, "update": "clobber", "register_format": "f32"}
    load = e.shared(ops.LD_VAR_SPECIAL, count, [e.pool.zero], modifiers | {"sample": "center"})
    load.components = count
    return results_of(load)


def _fragment_value(e: Emitter, instr: ir.Instr) -> list[Source]:
    name, pool = instr.op.name, e.pool
    if name == "load_frag_coord":
        corner = [e.op(ops.U16_TO_F32, [e.preloaded(abi.PIXEL, half)]) for half in ("h0", "h1")]
        centre = [e.op(ops.FADD, [axis, pool.real(0.5)]) for axis in corner]
        return centre + _special_varying(e, "frag_z", 1) + _special_varying(e, "frag_w", 1)
    if name == "load_point_coord":
        return _special_varying(e, "point", 2)
    if name == "load_front_face":
        return [e.op(ops.ICMP, [e.preloaded(abi.PRIMITIVE_FLAGS), pool.zero], IS_EQUAL)]
    if name == "load_primitive_id":
        return [e.preloaded(abi.PRIMITIVE_ID)]
    if name in ("load_sample_mask_in", "load_helper_invocation"):
        mask = e.op(ops.U16_TO_U32, [e.preloaded(abi.SAMPLE, "h0")])
        return [mask if instr.bits == 32 else e.op(ops.ICMP, [mask, pool.zero], IS_EQUAL)]
    if name not in ("load_sample_id", "load_sample_pos", "load_sample_pos_from_id"):
        return []
    sample = e.op(ops.RSHIFT_AND, [e.preloaded(abi.SAMPLE), pool.integer(31), pool.integer(16)])
    if name == "load_sample_id":
        return [sample]
    table = pool.system(Sysval("SAMPLE_POSITIONS"), 2)
    offset = e.shift_left(e.word(instr.srcs[0]) if instr.srcs else sample, 2)
    packed = constant_words(e, offset_address(e, table, offset), "none", 1)[0]
    fixed = [e.op(ops.U16_TO_F32, [packed.with_lane(half)]) for half in ("h0", "h1")]
    return [e.multiply(axis, pool.real(1 / 256)) for axis in fixed]


def _compute_value(e: Emitter, name: str) -> list[Source]:
    pool, size = e.pool, e.shader.local_size
    if name == "load_work_group_id":
        return [e.preloaded(abi.GROUP_ID + axis) for axis in range(3)]
    if name == "load_global_invocation_id":
        return [e.preloaded(abi.GLOBAL_ID + axis) for axis in range(3)]
    if name == "load_num_work_groups":
        return pool.system(Sysval("NUM_WORK_GROUPS"), 3)
    if name == "load_local_group_size":
        return [pool.integer(extent) for extent in size]
    warp = e.gpu.warp_size
    if name == "load_num_subgroups":
        return [pool.integer((e.info.workgroup_size + warp - 1) // warp)]
    halves = [
        e.preloaded(abi.LOCAL_XY, "h0"),
        e.preloaded(abi.LOCAL_XY, "h1"),
        e.preloaded(abi.LOCAL_Z, "h0"),
    ]
    ids = [e.op(ops.U16_TO_U32, [halves[i]]) if size[i] > 1 else pool.zero for i in range(3)]
    if name == "load_local_invocation_id":
        return ids
    index = ids[0]
    for axis, stride in ((1, size[0]), (2, size[0] * size[1])):
        if size[axis] > 1:
            index = e.add(index, e.op(ops.IMUL, [ids[axis], pool.integer(stride)]))
    if name == "load_subgroup_id":
        return [e.op(ops.RSHIFT_OR, [index, pool.zero, pool.integer(warp.bit_length() - 1)])]
    return [index] if name == "load_local_invocation_index" else []
