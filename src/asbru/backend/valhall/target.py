"""Valhall as a target: its pipeline, and its answers to the shared back end."""

from __future__ import annotations

from typing import Final

from asbru.backend import pipeline
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Source
from asbru.backend.mir.ops import Op
from asbru.backend.mir.pool import OperandPool
from asbru.backend.pipeline import Step
from asbru.backend.select.emitter import Emitter
from asbru.backend.select.textures import Sample
from asbru.backend.target import Target
from asbru.backend.valhall import forms
from asbru.backend.valhall import ops as valhall
from asbru.backend.valhall.emit.parts import assign_registers
from asbru.backend.valhall.lower.arithmetic import lower_arithmetic
from asbru.backend.valhall.lower.messages import lower_messages, reach_far_spills
from asbru.backend.valhall.lower.operands import legalise_operands, reads_pair
from asbru.backend.valhall.optimise.conditions import fuse_conditions
from asbru.backend.valhall.optimise.latency import hoist_messages
from asbru.backend.valhall.optimise.units import avoid_shifts, balance_units
from asbru.backend.valhall.select import memory, textures
from asbru.isa.gpus import Gpu
from asbru.isa.valhall import abi as registers
from asbru.nir import ir

STEPS: Final = [
    pipeline.SELECT,
    pipeline.DCE,
    pipeline.FUSE,
    pipeline.COLLECT,
    pipeline.NARROW,
    pipeline.WIDEN_UNIFORMS,
    pipeline.SKIP_HELPERS,
    pipeline.PILOT,
    pipeline.PLACE_UNIFORMS,
    Step("lower_messages", lower_messages),  # Before the shifts that it can absorb are rewritten.
    Step("fuse_conditions", fuse_conditions, level=1),
    Step("avoid_shifts", avoid_shifts, level=1),
    Step("lower_arithmetic", lower_arithmetic),
    pipeline.SINK,
    pipeline.ORDER,
    *pipeline.LEAVE_SSA,
    pipeline.LAY_OUT,
    Step("far_spills", reach_far_spills),
    Step("hoist_messages", hoist_messages, level=1),
    Step("legalise", legalise_operands),  # Once the pressure at each point is known.
    Step("balance_units", balance_units, level=1),
    Step("assign_registers", assign_registers),
]

_WIDENING: Final = (
    *(ops.FADD, ops.FMA, ops.FMIN, ops.FMAX, ops.FCMP, ops.FROUND, ops.FREXPE, ops.FREXPM),
    *(ops.FRCP, ops.FRSQ, ops.FLOGD, ops.DISCARD, ops.ATEST, ops.F32_TO_S32, ops.F32_TO_U32),
)


class Valhall(Target):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu, valhall.TABLE, STEPS, registers.VERTEX_ID, registers.INSTANCE_ID)
        self.draw_id = registers.DRAW_ID if gpu.arch >= 10 else -1
        self.vertex_id_has_base = True
        self.aligns_vectors = True
        self.images_are_attributes = False
        self.varyings_have_offsets = True

    def fits(self, op: Op, srcs: list[Source], modifiers: dict[str, str]) -> bool:
        return forms.fits(op, srcs, modifiers)

    def widens(self, instr: Instr, operand: int) -> bool:
        return instr.op in _WIDENING

    def reads_pair(self, instr: Instr) -> bool:
        return reads_pair(instr)

    def narrow_sample(self, sample: Instr, pool: OperandPool) -> None:
        sample.modifiers = sample.modifiers | {"register_format": "f16"}

    def select_sample(self, sample: Sample) -> Instr:
        return textures.select_sample(sample)

    def select_lod_query(self, sample: Sample, clamped: bool) -> Instr:
        return textures.select_lod_query(sample, clamped)

    def select_cube_face(self, e: Emitter, direction: list[Source]) -> list[Source]:
        return [e.op(valhall.CUBEFACE1, direction), e.op(valhall.CUBEFACE2, direction)]

    def select_image(
        self, e: Emitter, image: Source, texel: list[Source], is_load: bool, kind: str, count: int
    ) -> Instr:
        return memory.select_image(e, image, texel, is_load, kind, count)

    def select_buffer_address(self, e: Emitter, buffer: ir.Instr, offset: Source) -> list[Source]:
        return memory.select_buffer_address(e, e.word(buffer), offset)

    def select_atomic(
        self, e: Emitter, operation: str, address: list[Source], data: list[Source], space: int
    ) -> Source:
        return memory.select_atomic(e, operation, address, data, space)

    def select_vertex_output(self, e: Emitter, slot: int, data: list[Source]) -> None:
        memory.select_vertex_output(e, slot, data)

    def select_bytes(self, e: Emitter, parts: list[Source]) -> Source:
        known = [part.constant() for part in parts[2:]]
        if min(known) >= 0:
            high = e.pool.integer(known[0] & 255 | (known[1] & 255) << 8)
        else:
            high = e.op(valhall.MKVEC_V2I8, [parts[2], parts[3], e.pool.zero])
        return e.op(valhall.MKVEC_V2I8, [parts[0], parts[1], high])

    def select_clock(self, e: Emitter) -> list[Source]:
        raise e.unsupported("reading the clock")
