"""Selects attributes, varyings, framebuffer reads and system values."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import COVERAGE, Instr, Source
from asbru.backend.select.emitter import MASK, Emitter, results_of
from asbru.backend.select.memory import offset_address
from asbru.backend.words import SystemValue
from asbru.isa.bifrost.program import FAU_LANE_ID
from asbru.nir import ir

# Preloaded registers.
LOCAL_XY: Final = 55
LOCAL_Z: Final = 56
GROUP_ID: Final = 57
PRIMITIVE_ID: Final = 57
PRIMITIVE_FLAGS: Final = 58
POSITION_ADDRESS: Final = 58
PIXEL: Final = 59
GLOBAL_ID: Final = 60
COVERAGE_MASK: Final = 60
VERTEX: Final = 61
SAMPLE: Final = 61
INSTANCE: Final = 62

IMMEDIATE_ATTRIBUTES: Final = 16
_SAMPLING: Final = {
    "load_barycentric_pixel": "center",
    "load_barycentric_centroid": "centroid",
    "load_barycentric_sample": "sample",
    "load_barycentric_at_sample": "sample",
    "load_barycentric_at_offset": "explicit",
}
_VERTEX_OFFSETS: Final = {"load_first_vertex": 0, "load_base_vertex": 1, "load_base_instance": 2}


def preloaded(e: Emitter, register: int, lane: str = "") -> Source:
    return Source(e.program.physical(register), lane)


def attribute_message(e: Emitter, name: str, results: int, index: int, format: str) -> Instr:
    """LD_ATTR or LEA_ATTR for this vertex."""
    srcs = [preloaded(e, VERTEX), preloaded(e, INSTANCE)]
    modifiers = {"register_format": format}
    if index < IMMEDIATE_ATTRIBUTES:
        return e.shared(name + "_IMM", results, srcs, modifiers, {"attribute_index": index})
    return e.shared(name, results, [*srcs, e.words.integer(index)], modifiers)


def select_input(e: Emitter, instr: ir.Instr) -> list[Source]:
    """Loads a whole slot; `optimise.dead_code` trims it. Varyings are still named by slot."""
    if instr.bits != 32:
        raise e.unsupported(f"a {instr.bits}-bit input")
    slot, first = instr.number("base"), instr.number("component")
    if e.shader.stage == "vertex":
        is_float = instr.word("dest_type").startswith("float")
        e.mediump &= is_float
        load = attribute_message(e, "LD_ATTR", 4, slot, "f32" if is_float else "auto")
    elif instr.op.name == "load_input":
        e.mediump = False
        load = e.shared("LD_VAR_FLAT_IMM", 4, [], {"register_format": "u32"}, {"index": slot})
    else:
        where = instr.srcs[0]
        modifiers = {
            "update": "store",
            "register_format": "f32",
            "sample": _SAMPLING[where.op.name],
        }
        load = e.shared("LD_VAR_IMM", 4, [e.get(where)], modifiers, {"index": slot})
    load.components = 4
    return results_of(load)[first : first + instr.components]


def select_barycentric(e: Emitter, instr: ir.Instr) -> list[Source]:
    """The operand that LD_VAR needs to find its position in the pixel."""
    name, words = instr.op.name, e.words
    if name == "load_barycentric_at_sample":
        return [e.shift("L", e.word(instr.srcs[0]), 16)]
    if name == "load_barycentric_at_offset":
        e.mediump = False
        scale, centre = words.real(256.0), words.real(128.0)
        fixed = [
            e.op("F32_TO_S32", [e.op("FMA.f32", [offset, scale, centre])]).with_lane("h0")
            for offset in e.results[instr.srcs[0]]
        ]
        return [e.pack_halves(fixed[0], fixed[1])]
    return [words.ignored if name == "load_barycentric_pixel" else preloaded(e, SAMPLE)]


def select_framebuffer_read(e: Emitter, instr: ir.Instr) -> list[Source]:
    target, first = instr.number("base"), instr.number("component")
    conversion = e.words.system(SystemValue("RT_CONVERSION", target + (32 << 4)), 1)
    srcs = [e.words.integer(0xFF000000 | target << 8), preloaded(e, COVERAGE_MASK), *conversion]
    load = e.append("LD_TILE", 4, srcs)
    load.components, load.reads, load.mediump = 4, COVERAGE, False
    return results_of(load)[first : first + instr.components]


def select_system_value(e: Emitter, instr: ir.Instr) -> list[Source]:
    name, words = instr.op.name, e.words
    e.mediump = False
    if name == "load_subgroup_invocation":
        return [words.special(FAU_LANE_ID)]
    if name == "load_subgroup_size":
        return [words.integer(e.gpu.warp_size)]
    stage = e.shader.stage
    if name in ("load_viewport_scale", "load_viewport_offset") and stage != "compute":
        return words.system(SystemValue(name.removeprefix("load_").upper()), 3)
    if stage == "vertex":
        found = _vertex_value(e, name)
    else:
        found = _fragment_value(e, instr) if stage == "fragment" else _compute_value(e, name)
    if not found:
        raise e.unsupported(f"the intrinsic {name} in a {stage} shader")
    return found[: instr.components]


def _vertex_value(e: Emitter, name: str) -> list[Source]:
    if name == "load_instance_id":
        return [preloaded(e, INSTANCE)]
    if name == "load_vertex_id_zero_base":
        return [preloaded(e, VERTEX)]
    if name == "load_draw_id":
        return e.words.system(SystemValue("DRAWID"), 1)
    if name != "load_vertex_id" and name not in _VERTEX_OFFSETS:
        return []
    offsets = e.words.system(SystemValue("VERTEX_INSTANCE_OFFSETS"), 3)
    if name == "load_vertex_id":
        return [e.add(preloaded(e, VERTEX), offsets[0])]
    return [offsets[_VERTEX_OFFSETS[name]]]


def _special_varying(e: Emitter, name: str, count: int) -> list[Source]:
    modifiers = {"varying_name": name, "update": "clobber", "register_format": "f32"}
    load = e.shared("LD_VAR_SPECIAL", count, [e.words.zero], modifiers | {"sample": "center"})
    load.components = count
    return results_of(load)


def _fragment_value(e: Emitter, instr: ir.Instr) -> list[Source]:
    name, words = instr.op.name, e.words
    equal = {"cmpf": "eq", **MASK}
    if name == "load_frag_coord":
        corner = [e.op("U16_TO_F32", [preloaded(e, PIXEL, half)]) for half in ("h0", "h1")]
        centre = [e.op("FADD.f32", [axis, words.real(0.5)]) for axis in corner]
        return centre + _special_varying(e, "frag_z", 1) + _special_varying(e, "frag_w", 1)
    if name == "load_point_coord":
        return _special_varying(e, "point", 2)
    if name == "load_front_face":
        return [e.op("ICMP.i32", [preloaded(e, PRIMITIVE_FLAGS), words.zero], equal)]
    if name == "load_primitive_id":
        return [preloaded(e, PRIMITIVE_ID)]
    if name in ("load_sample_mask_in", "load_helper_invocation"):
        mask = e.op("U16_TO_U32", [preloaded(e, SAMPLE, "h0")])
        return [mask if instr.bits == 32 else e.op("ICMP.i32", [mask, words.zero], equal)]
    if name not in ("load_sample_id", "load_sample_pos", "load_sample_pos_from_id"):
        return []
    sample = e.op("RSHIFT_AND.i32", [preloaded(e, SAMPLE), words.integer(31), words.integer(16)])
    if name == "load_sample_id":
        return [sample]
    table = words.system(SystemValue("SAMPLE_POSITIONS"), 2)
    offset = e.shift("L", e.word(instr.srcs[0]) if instr.srcs else sample, 2)
    packed = Source(e.shared("LOAD.i32", 1, offset_address(e, table, offset)).defs[0])
    fixed = [e.op("U16_TO_F32", [packed.with_lane(half)]) for half in ("h0", "h1")]
    return [e.multiply(axis, words.real(1 / 256)) for axis in fixed]


def _compute_value(e: Emitter, name: str) -> list[Source]:
    words, size = e.words, e.shader.local_size
    if name == "load_work_group_id":
        return [preloaded(e, GROUP_ID + axis) for axis in range(3)]
    if name == "load_global_invocation_id":
        return [preloaded(e, GLOBAL_ID + axis) for axis in range(3)]
    if name == "load_num_work_groups":
        return words.system(SystemValue("NUM_WORK_GROUPS"), 3)
    if name == "load_local_group_size":
        return [words.integer(extent) for extent in size]
    warp = e.gpu.warp_size
    if name == "load_num_subgroups":
        return [words.integer((size[0] * size[1] * size[2] + warp - 1) // warp)]
    halves = [
        preloaded(e, LOCAL_XY, "h0"),
        preloaded(e, LOCAL_XY, "h1"),
        preloaded(e, LOCAL_Z, "h0"),
    ]
    ids = [e.op("U16_TO_U32", [halves[i]]) if size[i] > 1 else words.zero for i in range(3)]
    if name == "load_local_invocation_id":
        return ids
    index = ids[0]
    for axis, stride in ((1, size[0]), (2, size[0] * size[1])):
        if size[axis] > 1:
            index = e.add(index, e.op("IMUL.i32", [ids[axis], words.integer(stride)]))
    if name == "load_subgroup_id":
        return [e.shift("R", index, warp.bit_length() - 1)]
    return [index] if name == "load_local_invocation_index" else []
