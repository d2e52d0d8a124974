"""Sends each intrinsic to the code that selects it, and selects discards and barriers."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import Source
from asbru.backend.select import inputs, memory
from asbru.backend.select.emitter import Emitter, results_of
from asbru.backend.select.functions import read_lane
from asbru.backend.select.images import select_image
from asbru.nir import ir

_DISCARDS: Final = ("discard", "discard_if", "demote", "demote_if", "terminate", "terminate_if")


def is_memory_barrier(name: str) -> bool:
    return "memory_barrier" in name


def select_intrinsic(e: Emitter, instr: ir.Instr) -> list[Source]:
    name = instr.op.name
    verb, _, rest = name.partition("_")
    if verb == "load" and rest in memory.SPACES:
        return memory.select_load(e, instr, rest)
    if name in ("load_input", "load_interpolated_input"):
        return inputs.select_input(e, instr)
    if name.startswith("load_barycentric_"):
        return inputs.select_barycentric(e, instr)
    if name == "load_output" and e.shader.stage == "fragment":
        return inputs.select_framebuffer_read(e, instr)
    if name == "load_ssbo_address":
        return memory.storage_buffer(e, instr.srcs[0], 2)
    if verb == "load":
        return inputs.select_system_value(e, instr)
    if verb in memory.SPACES and rest.startswith("atomic_"):
        return memory.select_atomic(e, instr, verb, rest.removeprefix("atomic_"))
    if verb == "image" and (rest in ("load", "store", "size", "samples") or rest[:6] == "atomic"):
        return select_image(e, instr, rest)
    if name == "get_ssbo_size":
        return memory.storage_buffer(e, instr.srcs[0], 3)[2:]
    if name in ("shuffle", "ballot", "shader_clock"):
        return _across_lanes(e, instr)
    if name == "store_output" and e.shader.stage != "compute":
        e.outputs.append(instr)
    elif verb == "store" and rest in memory.SPACES:
        memory.select_store(e, instr, rest)
    elif name in _DISCARDS and e.shader.stage == "fragment":
        _discard(e, e.get(instr.srcs[0]) if instr.srcs else e.pool.zero.negated())
    elif name == "control_barrier" and e.shader.stage == "compute":
        e.append(ops.BARRIER, 0, []).writes = ops.EVERYTHING
    elif not is_memory_barrier(name) and name != "nop":
        raise e.unsupported(f"the intrinsic {name}")
    return []


def _across_lanes(e: Emitter, instr: ir.Instr) -> list[Source]:
    """What these give depends on where they stand, so they keep their place."""
    size = e.gpu.warp_size
    e.open_scope()
    if instr.op.name == "shuffle":
        found = [
            read_lane(e, value, e.word(instr.srcs[1]), size) for value in e.words_of(instr.srcs[0])
        ]
    elif instr.op.name == "ballot":
        ballot = e.append(
            ops.WMASK, 1, [e.word(instr.srcs[0])], {"subgroup": f"subgroup{size}"}, {"fill": 0}
        )
        ballot.reads = ops.COVERAGE
        found = results_of(ballot) + [e.pool.zero] * (instr.components - 1)
    else:
        found = e.target.select_clock(e)
    e.close_scope()
    return found


def _discard(e: Emitter, condition: Source) -> None:
    # All ones is a NaN, so a true boolean is unequal to zero.
    srcs, test = [Source(condition.value), e.pool.zero], "eq" if condition.neg else "ne"
    compare = condition.value.definition
    if compare is not None and compare.op is ops.FCMP and not condition.neg:
        is_simple = all(src.is_plain for src in compare.srcs)
        if is_simple and compare.modifiers.get("result_type") == "m1":
            srcs, test = list(compare.srcs), compare.modifiers["cmpf"]
    e.append(ops.DISCARD, 0, srcs, {"cmpf": test}).writes = ops.COVERAGE
