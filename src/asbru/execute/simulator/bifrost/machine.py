"""Bifrost behind the `Machine` interface."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.execute.engine import Batch, FragmentBatch, VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator import entry
from asbru.execute.simulator.alu.variant import FloatMode, Variant
from asbru.execute.simulator.bifrost.alu import SEGMENT_BASES
from asbru.execute.simulator.bifrost.attributes import POSITION_ADDRESS
from asbru.execute.simulator.bifrost.site import ClauseSite
from asbru.execute.simulator.bifrost.translate import EFFECTS, translate
from asbru.execute.simulator.blocks import Block
from asbru.execute.simulator.code import Code
from asbru.execute.simulator.machine import Machine
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import ZERO, Word
from asbru.isa.abi import COVERAGE
from asbru.isa.bifrost import abi, program
from asbru.isa.bifrost.encoding.unpack import decode_program
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.rules.legality import check_program
from asbru.isa.bifrost.text.syntax import SPECIAL_NAMES, label_at
from asbru.isa.environment import environment_of
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import MessagePreload, Part, Shader, Varying

_SHOWN_BY_RUNNING: Final = (
    Rule.WRITE_LATENCY,
    Rule.NO_RESULT,
    Rule.WAIT_FOR_RESULT,
    Rule.WAIT_FOR_READ,
    Rule.MEMORY_ORDER,
    Rule.BLEND_CALL,
    Rule.UNDEFINED_REGISTER,
)


class BifrostMachine(Machine):
    images_follow_attributes = True

    def __init__(self, shader: Shader, gpu: Gpu, step_limit: int) -> None:
        super().__init__(shader, gpu, step_limit)
        self._parts: list[Code] = [_Clauses(shader, part, gpu) for part in shader.parts()]

    def programs_for(self, batch: Batch) -> list[Code]:
        return self._parts

    def output_index(self, slot: str) -> int | None:
        return next((each.index for each in self.shader.varyings_out if each.slot == slot), None)

    def varying_index(self, varying: Varying) -> int | None:
        return varying.index


class _Clauses(Code):
    step_name = "tuple"

    def __init__(self, shader: Shader, part: Part, gpu: Gpu) -> None:
        super().__init__(shader, part)
        self._messages = [_preloaded_message(preload) for preload in shader.message_preloads]
        try:
            self._program = decode_program(shader.machine_code(), part.offset, part.end)
        except BifrostError as error:
            raise self.invalid(error) from None
        self._clauses = {clause.offset: clause for clause in self._program}
        self.is_empty = not self._program
        for found in check_program(self._program, part.end, gpu, environment_of(shader, part, gpu)):
            where = f", {label_at(self._program[found.clause].offset)}" if found.clause >= 0 else ""
            where += f", tuple {found.tuple_index}" * (found.tuple_index >= 0)
            self.reject(found, where, _SHOWN_BY_RUNNING)

    def start(self, threads: Threads) -> None:
        batch, offered = threads.batch, entry.common_preloads(threads)
        if isinstance(batch, VertexBatch):
            offered = {abi.VERTEX_ID: batch.vertex_id.view, abi.INSTANCE_ID: batch.instance_id.view}
            for high in (0, 1) if self.part.name == "position" else ():
                offered[abi.POSITION_ADDRESS + high] = entry.word_of(POSITION_ADDRESS, high).bits
        threads.segments = SEGMENT_BASES
        always = isinstance(batch, FragmentBatch) << COVERAGE
        entry.preload(threads, offered, self.part.preload | always)
        for message in self._messages:
            message(threads)

    def translate(self, offset: int) -> Block:
        if offset not in self._clauses:
            raise ExecutionError("execution runs past the last clause")
        return translate(self._clauses[offset], self._program)

    def input_word(self, threads: Threads, kind: int, value: int) -> Word:
        if kind == program.UNIFORM:
            return entry.uniform_word(threads, value)
        if kind == program.SPECIAL:
            return entry.special_word(threads, SPECIAL_NAMES[value >> 1], value & 1)
        return entry.word_of(threads.resources.code_address + value, kind == program.ADDRESS_HIGH)

    def branch_target(self, address: int, offset: int) -> int | None:
        if address and offset not in self._clauses:
            raise ExecutionError(f"no clause starts at the target, {address:#x}")
        return offset if address else None

    def message_step(self, offset: int) -> tuple[int, int]:
        before = sum(len(clause.tuples) for clause in self._program if clause.offset < offset)
        adds = enumerate(pair.add for pair in self._clauses[offset].tuples)
        return before + next((index for index, add in adds if add and add.spec.message), 0), 1

    def name_of(self, offset: int) -> str:
        return label_at(offset)


def _preloaded_message(preload: MessagePreload) -> Callable[[Threads], object]:
    """A message that runs before a fragment shader, as the instruction that it stands for."""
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
    variant = Variant(name, modifiers, FloatMode())
    effect = EFFECTS[variant.stem](ClauseSite(variant, 0, preload.register))
    return lambda threads: effect(threads, *operands)
