"""What a program finds when it starts: preloaded registers and messages, and the FAU."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

import numpy as np

from asbru.execute.engine import ComputeBatch, FragmentBatch, VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.alu.form import FloatMode, Form
from asbru.execute.simulator.causes import Reason, cause
from asbru.execute.simulator.messages.attributes import POSITION_ADDRESS
from asbru.execute.simulator.messages.fragment import BLEND_OFF
from asbru.execute.simulator.messages.site import EFFECTS, Site
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.words import ZERO, Array, Word, constant, undefined
from asbru.isa.bifrost import program
from asbru.isa.metadata import MessagePreload, Part

_UNFILLED: Final = undefined(cause(Reason.FAU))
_COVERAGE: Final = 60
_SAMPLE_POSITIONS: Final = 0xFFFC_0000_0000
_PIXEL_CENTRE: Final = (128, 128)  # in 8.8 fixed point

_Preloads = dict[int, Callable[[], Array]]


def _vertex_registers(batch: VertexBatch, part: Part) -> _Preloads:
    registers: _Preloads = {61: lambda: batch.vertex_id, 62: lambda: batch.instance_id}
    if part.name == "position":
        registers[58] = constant(POSITION_ADDRESS & 0xFFFF_FFFF).bits
        registers[59] = constant(POSITION_ADDRESS >> 32).bits
    return registers


def _fragment_registers(batch: FragmentBatch) -> _Preloads:
    inputs = batch.inputs
    return {
        57: lambda: inputs.primitive_id,
        58: lambda: (~inputs.front_facing).astype(np.uint32),
        59: lambda: inputs.y << 16 | inputs.x,
        60: lambda: inputs.covered.astype(np.uint32),
        61: lambda: inputs.covered.astype(np.uint32),
    }


def _compute_registers(batch: ComputeBatch, threads: Threads) -> _Preloads:
    x, y, z = batch.local_id()
    ids = [y << 16 | x, z, *batch.workgroup_id(), *batch.global_id()]
    return {register: threads.spread(values).view for register, values in enumerate(ids, start=55)}


def preload_registers(threads: Threads, part: Part) -> None:
    """Only registers in the preload mask are set, but for a fragment's coverage."""
    batch, mask = threads.batch, part.preload
    if isinstance(batch, VertexBatch):
        offered = _vertex_registers(batch, part)
    elif isinstance(batch, FragmentBatch):
        offered, mask = _fragment_registers(batch), mask | 1 << _COVERAGE
    else:
        offered = _compute_registers(threads.stage(ComputeBatch), threads)
    for register, make in offered.items():
        if mask >> register & 1:
            threads.group.registers[register] = Word(make())


def preloaded_messages(preloads: Sequence[MessagePreload]) -> list[Callable[[Threads], object]]:
    """The messages that run before a fragment shader, as the instructions that they stand for."""
    return [_message(preload) for preload in preloads]


def _message(preload: MessagePreload) -> Callable[[Threads], object]:
    if preload.register not in (0, 4) or not (preload.texture or 1 <= preload.num_components <= 4):
        raise ExecutionError("a preloaded message brings 1 to 4 components to r0 or r4")
    held = "f16" if preload.fp16 else "f32"
    modifiers = {"update": "clobber", "sample": "center"}
    if preload.texture:
        name, operands = f"VAR_TEX.{held}", []
        modifiers["varying_index"] = str(preload.varying_index)
        modifiers["texture_index"] = str(preload.texture_index)
        modifiers["skip"] = "skip" if preload.skip else "none"
        modifiers["lod_mode"] = "zero_lod" if preload.zero_lod else "computed_lod"
    else:
        name, operands = "LD_VAR_IMM", [ZERO]
        modifiers["index"] = str(preload.varying_index)
        modifiers["register_format"] = held
        modifiers["vecsize"] = f"v{preload.num_components}"
    form = Form(name, modifiers, FloatMode())
    effect = EFFECTS[form.stem](Site(form, 0, preload.register))
    return lambda threads: effect(threads, *operands)


def fau_word(threads: Threads, kind: int, value: int) -> Word:
    """An operand that depends on the draw: a uniform, a special value or a code address."""
    resources = threads.resources
    if kind == program.UNIFORM:
        return Word(resources.fau[value : value + 1]) if value < len(resources.fau) else _UNFILLED
    if kind == program.SPECIAL:
        return _special(threads, value >> 1, value & 1)
    address = resources.code_address + value
    return constant((address >> 32 if kind == program.ADDRESS_HIGH else address) & 0xFFFF_FFFF)


def _special(threads: Threads, index: int, high: int) -> Word:
    if index >= program.FAU_BLEND:
        pair = threads.resources.blend_descriptors.get(index - program.FAU_BLEND, BLEND_OFF)
    elif index == program.FAU_SAMPLE_POSITIONS:
        pair = _SAMPLE_POSITIONS
        threads.resources.memory.map(np.array(_PIXEL_CENTRE, np.uint16).view(np.uint8), pair)
    elif index == program.FAU_LANE_ID and not high:
        return Word(threads.lanes % threads.warp_size)
    elif index == program.FAU_WARP_ID and not high:
        return Word(threads.lanes // threads.warp_size)
    else:
        return ZERO if index == program.FAU_CORE_ID and not high else _UNFILLED
    return constant(pair >> 32 * high & 0xFFFF_FFFF)
