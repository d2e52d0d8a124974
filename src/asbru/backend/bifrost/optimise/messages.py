"""Makes Bifrost's varying loads and texture samples fewer and cheaper.

    s, t = LD_VAR 0
    c = TEXS_2D s, t          ->    c = VAR_TEX 0

Two samples at one place become a *dual* TEXC, and on v7 two messages can be *preloaded*: run by the
hardware before the shader starts. Needs SSA form.
"""

from __future__ import annotations

from typing import Final

from asbru.backend import tuning
from asbru.backend.bifrost import ops as bifrost
from asbru.backend.job import Job
from asbru.backend.lower.varyings import number_varyings
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import count_uses, find_users
from asbru.backend.mir.ir import Instr, Program, Source, move
from asbru.backend.mir.pool import OperandPool
from asbru.backend.optimise.dead_code import remove_dead_code
from asbru.isa.bifrost.texture_descriptor import PlainSample, TexelResult, encode_dual

# How many of each the instructions' fields can name.
_IMMEDIATE_VARYINGS: Final = 20
_IMMEDIATE_ATTRIBUTES: Final = 16
_VAR_TEX_VARYINGS: Final = 8
_MERGED_TEXTURES: Final = 4
_PRELOAD_REGISTERS: Final = (0, 4)


def order_varyings(program: Program, job: Job) -> None:
    """Texture coordinates get the lowest indices, which VAR_TEX can reach."""
    loads = [_coordinate_load(instr) for instr in program.instructions()]
    number_varyings(program, job, [load for load in loads if load is not None])


def index_by_operand(program: Program, job: Job) -> None:
    """An index that is too large for its field becomes an operand."""
    for instr in program.instructions():
        if instr.op in bifrost.INDEXED:
            index = instr.immediates["index"]
            is_varying = instr.op.unit == ops.VARYING
            if index >= (_IMMEDIATE_VARYINGS if is_varying else _IMMEDIATE_ATTRIBUTES):
                instr.op, instr.immediates = bifrost.INDEXED[instr.op], {}
                instr.srcs = [*instr.srcs, job.pool.integer(index)]


def _is_centre_load(instr: Instr) -> bool:
    is_centre = instr.op is ops.LD_VAR and instr.modifiers["sample"] == "center"
    return is_centre and instr.immediates["index"] < _IMMEDIATE_VARYINGS


def _coordinate_load(sample: Instr) -> Instr | None:
    """The load whose first two components are the coordinates of a sample that VAR_TEX can do."""
    if sample.op is not bifrost.TEXS_2D:
        return None
    indices = sample.immediates
    load = sample.srcs[0].value.definition
    if not indices["texture_index"] == indices["sampler_index"] < _MERGED_TEXTURES:
        return None
    if load is None or load.op is not ops.LD_VAR or load.modifiers["sample"] != "center":
        return None
    is_whole = load.defs[:2] == [src.value for src in sample.srcs]
    return load if is_whole and load.modifiers["register_format"] == "f32" else None


def _only_coordinates(load: Instr, users: list[list[Instr]]) -> bool:
    return all(_coordinate_load(user) is load for v in load.defs for user in users[v.number])


def _as_var_tex(sample: Instr) -> bool:
    load = _coordinate_load(sample)
    if load is None or load.immediates["index"] >= _VAR_TEX_VARYINGS:
        return False
    sample.op, sample.srcs = bifrost.VAR_TEX, []
    sample.modifiers = sample.modifiers | {"update": "store", "sample": "center"}
    texture = sample.immediates["texture_index"]
    sample.immediates = {"varying_index": load.immediates["index"], "texture_index": texture}
    return True


def preload_messages(program: Program, job: Job) -> None:
    """Moves the two most useful messages ahead of the shader, where they take no tuple."""
    is_possible = program.name == "fragment" and job.info.can_preload(job.target.gpu)
    if not (is_possible and job.strategy.preloads):
        return
    entry = program.blocks[0]
    chosen: list[Instr] = []
    # Varyings that arithmetic reads come first, for that work can then hide a sample's latency.
    users = find_users(program)
    places = len(_PRELOAD_REGISTERS)
    for load in program.instructions():
        if _is_centre_load(load) and not _only_coordinates(load, users):
            places -= 1
    for sample in entry.instrs:
        if len(chosen) < places and _as_var_tex(sample):
            chosen.append(sample)
    remove_dead_code(program)
    users = find_users(program)
    loads = [instr for instr in program.instructions() if _is_centre_load(instr)]
    loads.sort(key=lambda load: min([u.order for v in load.defs for u in users[v.number]]))
    chosen += loads[: len(_PRELOAD_REGISTERS) - len(chosen)]
    # What goes straight to BLEND is best found in r0 already.
    chosen.sort(key=lambda m: all(u.op is not ops.BLEND for u in users[m.defs[0].number]))
    copies: list[Instr] = []
    for message, register in zip(chosen, _PRELOAD_REGISTERS, strict=False):
        assert message.block is not None
        message.block.instrs.remove(message)
        program.preloads.append(message)
        results = message.defs
        message.defs = [program.physical(register + word) for word in range(len(results))]
        for value, arrives in zip(results, message.defs, strict=True):
            copies.append(move(value, Source(arrives), message.position))
    entry.instrs[:0] = copies
    remove_dead_code(program)


def merge_textures(program: Program, job: Job) -> None:
    """Two samples at one place become a dual TEXC; a lone one at a varying becomes VAR_TEX."""
    if not any(instr.op is bifrost.TEXS_2D for instr in program.instructions()):
        return
    count_uses(program)
    is_fragment = program.name == "fragment"
    for block in program.blocks:
        waiting: dict[object, Instr] = {}
        for sample in block.instrs:
            if sample.op is not bifrost.TEXS_2D or sample.needs_helpers != is_fragment:
                continue
            if max(sample.immediates.values()) < _MERGED_TEXTURES:
                place = (sample.srcs[0].key(), sample.srcs[1].key())
                first = waiting.pop(place, None)
                if first is None or sample.order - first.order > tuning.DUAL_TEXTURE_DISTANCE:
                    waiting[place] = sample
                else:
                    _make_dual(first, sample, job.pool)
    remove_dead_code(program)
    users = find_users(program)
    for load in program.instructions():
        if _is_centre_load(load) and _only_coordinates(load, users):
            for sample in users[load.defs[0].number]:
                _as_var_tex(sample)
    remove_dead_code(program)


def _plain_sample(sample: Instr) -> PlainSample:
    indices, result = sample.immediates, TexelResult(sample.modifiers.get("register_format", "f32"))
    return PlainSample(indices["texture_index"], indices["sampler_index"], result)


def _make_dual(first: Instr, second: Instr, pool: OperandPool) -> None:
    descriptor = encode_dual(_plain_sample(first), _plain_sample(second))
    skips = "skip" in first.modifiers and "skip" in second.modifiers
    first.op, first.immediates = bifrost.TEXC, {}
    first.modifiers = {"skip": "skip"} if skips else {}
    first.srcs = [*first.srcs, pool.late(descriptor)]
    first.second_vector = len(first.defs)
    first.redefine(first.defs + second.defs)
