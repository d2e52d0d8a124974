"""Valhall behind the `Machine` interface."""

from __future__ import annotations

from typing import Final

from msgspec.structs import replace

from asbru.execute.engine import Batch, FragmentBatch, VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.resources.textures import Sampler
from asbru.execute.simulator import entry
from asbru.execute.simulator.alu.variant import FloatMode
from asbru.execute.simulator.blocks import Block
from asbru.execute.simulator.code import Code
from asbru.execute.simulator.machine import Machine
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.valhall.memory import SEGMENT_BASES
from asbru.execute.simulator.valhall.records import output_indices
from asbru.execute.simulator.valhall.translate import ADDRESS_HIGH, Listing, translate
from asbru.execute.simulator.values import ZERO, Word
from asbru.isa.abi import COVERAGE, SAMPLE
from asbru.isa.environment import environment_of
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import Part, Shader, Varying
from asbru.isa.valhall import abi
from asbru.isa.valhall.encoding import WORD_BYTES, decode_program
from asbru.isa.valhall.errors import Rule, ValhallError
from asbru.isa.valhall.fau import SPECIAL_NAMES
from asbru.isa.valhall.graph import branch_target
from asbru.isa.valhall.instruction import SPECIAL, UNIFORM
from asbru.isa.valhall.rules.legality import check_padding, check_program

_SHOWN_BY_RUNNING: Final = (
    Rule.WAIT_FOR_RESULT,
    Rule.MEMORY_ORDER,
    Rule.READ_AFTER_LAST_USE,
    Rule.UNDEFINED_REGISTER,
    Rule.RECONVERGE,
)
_SEGMENT_POINTERS: Final = {"thread_local_pointer": "tl", "workgroup_local_pointer": "wls"}


class ValhallMachine(Machine):
    images_follow_attributes = False

    def __init__(self, shader: Shader, gpu: Gpu, step_limit: int) -> None:
        super().__init__(shader, gpu, step_limit)
        varyings, parts = shader.varyings_in + shader.varyings_out, shader.parts()
        self.record_bytes = abi.record_bytes(each.offset for each in varyings)
        self._for_points: list[Code] = [_Program(shader, part, gpu) for part in parts]
        self._usual = self._for_points
        if shader.vs is not None and shader.vs.no_psiz_offset:
            copy = replace(parts[0], offset=shader.vs.no_psiz_offset)
            self._usual = [_Program(shader, copy, gpu), *self._for_points[1:]]

    def programs_for(self, batch: Batch) -> list[Code]:
        is_points = isinstance(batch, VertexBatch) and batch.draws_points
        return self._for_points if is_points else self._usual

    def output_index(self, slot: str) -> int | None:
        return None

    def varying_index(self, varying: Varying) -> int | None:
        return None if varying.offset is None else varying.offset // abi.VARYING_SLOT_BYTES


class _Program(Code):
    step_name = "instruction"

    def __init__(self, shader: Shader, part: Part, gpu: Gpu) -> None:
        super().__init__(shader, part)
        self._gpu, code = gpu, shader.machine_code()[: part.end]
        try:
            program = decode_program(code, part.offset)
        except ValhallError as error:
            raise self.invalid(error) from None
        self.is_empty = not program
        self._offsets = range(part.offset, part.offset + WORD_BYTES * len(program), WORD_BYTES)
        flushed = (16, 32) if shader.ftz_fp16 else (32,) if shader.ftz_fp32 else ()
        targets = {branch_target(program, index) for index in range(len(program))}
        self._listing = Listing(
            program, part.offset, part.name, FloatMode(flushed), targets, self.name_of
        )
        violations = check_program(program, gpu, environment_of(shader, part, gpu))
        for found in violations + (check_padding(code, part.offset, program) if code else []):
            place = self.name_of(part.offset + WORD_BYTES * found.index)
            self.reject(found, f", {place}", _SHOWN_BY_RUNNING)

    def start(self, threads: Threads) -> None:
        batch, offered, wanted = threads.batch, entry.common_preloads(threads), self.part.preload
        if isinstance(batch, VertexBatch):
            offered = {abi.VERTEX_ID: batch.vertex_id.view, abi.INSTANCE_ID: batch.instance_id.view}
            if self.part.name != "main":
                offered[abi.OUTPUT_INDEX] = lambda: output_indices(threads, self.part.name)
            if self._gpu.arch >= 10:
                offered[abi.DRAW_ID] = ZERO.bits
        elif isinstance(batch, FragmentBatch):
            offered[abi.LAYER] = ZERO.bits
            wanted |= 1 << COVERAGE | 1 << SAMPLE
        threads.segments = SEGMENT_BASES
        threads.resources.samplers.setdefault(
            0, Sampler()
        )  # The driver always has it, for fetches.
        entry.preload(threads, offered, wanted)

    def translate(self, offset: int) -> Block:
        if offset not in self._offsets:
            raise ExecutionError("execution runs past the last instruction")
        return translate(self._listing, offset)

    def input_word(self, threads: Threads, kind: int, value: int) -> Word:
        if kind == UNIFORM:
            return entry.uniform_word(threads, value)
        if kind != SPECIAL:
            return entry.word_of(threads.resources.code_address + value, kind == ADDRESS_HIGH)
        name = SPECIAL_NAMES[value & ~1]
        if name in _SEGMENT_POINTERS:
            return entry.word_of(SEGMENT_BASES[_SEGMENT_POINTERS[name]], value & 1)
        # The layout of warp_id is unknown here.
        return entry.UNFILLED if name == "warp_id" else entry.special_word(threads, name, value & 1)

    def branch_target(self, address: int, offset: int) -> int | None:
        if offset not in self._offsets:
            raise ExecutionError(f"no instruction lies at the target, {address:#x}")
        return offset

    def message_step(self, offset: int) -> tuple[int, int]:
        return (offset - self.part.offset) // WORD_BYTES, 0

    def name_of(self, offset: int) -> str:
        part = "" if self.part.name == "main" else f" of the {self.part.name} program"
        return f"instruction {(offset - self.part.offset) // WORD_BYTES}{part}"
