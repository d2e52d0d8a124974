"""Bifrost as a target: its pipeline, and its answers to the shared back end."""

from __future__ import annotations

from typing import Final

from asbru.backend import pipeline, tuning
from asbru.backend.bifrost import ops as bifrost
from asbru.backend.bifrost.encodings import encodings
from asbru.backend.bifrost.optimise import messages
from asbru.backend.bifrost.optimise.operands import legalise_operands
from asbru.backend.bifrost.optimise.scales import fuse_scales
from asbru.backend.bifrost.optimise.selects import fuse_selects
from asbru.backend.bifrost.schedule.registers import schedule_and_colour
from asbru.backend.bifrost.select import memory, textures
from asbru.backend.bifrost.select.approximations import APPROXIMATIONS
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Source
from asbru.backend.mir.ops import Op
from asbru.backend.mir.pool import OperandPool
from asbru.backend.pipeline import Step
from asbru.backend.select.emitter import Emitter, results_of
from asbru.backend.select.memory import offset_address, storage_buffer
from asbru.backend.select.textures import Sample
from asbru.backend.target import Target
from asbru.isa.bifrost import abi
from asbru.isa.gpus import Gpu
from asbru.nir import ir

STEPS: Final = [
    pipeline.SELECT,
    pipeline.DCE,
    pipeline.FUSE,
    pipeline.COLLECT,
    pipeline.NARROW,  # After fusing: an FMA converts three operands, where two steps convert four.
    pipeline.WIDEN_UNIFORMS,
    Step("number_varyings", messages.order_varyings),  # Once their widths are known.
    pipeline.SKIP_HELPERS,
    Step("preload", messages.preload_messages, level=1),
    Step("merge_textures", messages.merge_textures, level=1),  # A preload is cheaper still.
    Step("large_indices", messages.index_by_operand),
    pipeline.PILOT,
    pipeline.PLACE_UNIFORMS,
    Step("fuse_selects", fuse_selects, level=1),  # Needs to know which operands are registers.
    Step("fuse_scales", fuse_scales, level=1),
    pipeline.SINK,
    pipeline.ORDER,
    Step("legalise", legalise_operands),  # After ordering, so that neighbours share a move.
    *pipeline.LEAVE_SSA,
    pipeline.LAY_OUT,
    Step("schedule", schedule_and_colour),
]

_WIDENING: Final = (
    *(ops.FADD, ops.FMA, ops.FCMP, ops.FROUND, ops.FREXPE, ops.FREXPM),
    *(ops.ATEST, ops.F32_TO_S32, ops.F32_TO_U32),
)


class Bifrost(Target):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu, bifrost.TABLE, STEPS, abi.VERTEX_ID, abi.INSTANCE_ID)
        self.multiply_cost = tuning.BIFROST_MULTIPLY_COST

    def fits(self, op: Op, srcs: list[Source], modifiers: dict[str, str]) -> bool:
        found = encodings(op.name, srcs, modifiers)
        return found[0] is not None or found[1] is not None

    def widens(self, instr: Instr, operand: int) -> bool:
        return instr.op in _WIDENING and operand < 2

    def narrow_sample(self, sample: Instr, pool: OperandPool) -> None:
        textures.narrow_sample(sample, pool)

    def select_sample(self, sample: Sample) -> Instr:
        return textures.select_sample(sample)

    def select_lod_query(self, sample: Sample, clamped: bool) -> Instr:
        return textures.select_lod_query(sample, clamped)

    def select_cube_face(self, e: Emitter, direction: list[Source]) -> list[Source]:
        return results_of(e.shared(bifrost.CUBEFACE, 2, direction))

    def select_image(
        self, e: Emitter, image: Source, texel: list[Source], is_load: bool, kind: str, count: int
    ) -> Instr:
        return memory.select_image(e, image, texel, is_load, kind, count)

    def select_buffer_address(self, e: Emitter, buffer: ir.Instr, offset: Source) -> list[Source]:
        return offset_address(e, storage_buffer(e, buffer, 2), offset)

    def select_atomic(
        self, e: Emitter, operation: str, address: list[Source], data: list[Source], space: int
    ) -> Source:
        return memory.select_atomic(e, operation, address, data, space)

    def select_vertex_output(self, e: Emitter, slot: int, data: list[Source]) -> None:
        memory.select_vertex_output(e, slot, data)

    def select_bytes(self, e: Emitter, parts: list[Source]) -> Source:
        if parts[3].constant() == 0:  # A tuple can read only three registers.
            return e.op(bifrost.MKVEC_V4I8, parts)
        low, high = (e.pack_bytes(parts[i : i + 2]).with_lane("h0") for i in (0, 2))
        return e.pack_halves(low, high)

    def select_clock(self, e: Emitter) -> list[Source]:
        clock = e.append(bifrost.LD_GCLK, 2, [], {"source": "cycle_counter"})
        clock.writes = ops.EVERYTHING
        return results_of(clock)

    def select_approximation(self, e: Emitter, name: str, x: Source) -> Source | None:
        return None if self.gpu.has_fast_functions else APPROXIMATIONS[name](e, e.plain(x))
