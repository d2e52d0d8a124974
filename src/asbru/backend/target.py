"""What the shared back end asks of an architecture."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from asbru.backend import tuning
from asbru.backend.mir.ir import Instr, Source
from asbru.backend.mir.ops import Op, OpTable
from asbru.backend.mir.pool import OperandPool
from asbru.isa.gpus import Gpu
from asbru.nir import ir

if TYPE_CHECKING:
    from asbru.backend.pipeline import Step
    from asbru.backend.select.emitter import Emitter
    from asbru.backend.select.textures import Sample


class Target(ABC):
    """`steps` is the whole pipeline. The two ids are registers that a vertex shader gets."""

    def __init__(
        self, gpu: Gpu, ops: OpTable, steps: list[Step], vertex_id: int, instance_id: int
    ) -> None:
        self.gpu = gpu
        self.ops = ops
        self.steps = steps
        self.vertex_id = vertex_id
        self.instance_id = instance_id
        self.draw_id = -1  # Its register, if it is not a system value.
        self.vertex_id_has_base = (
            False  # Whether the register counts from the first vertex or from 0.
        )
        # Whether staging vectors start at even registers, and results are apart from inputs.
        self.aligns_vectors = False
        self.images_are_attributes = True
        self.varyings_have_offsets = False
        self.multiply_cost = tuning.INSTRUCTION_COST

    # Which instructions exist.

    @abstractmethod
    def fits(self, op: Op, srcs: list[Source], modifiers: dict[str, str]) -> bool:
        """Whether arithmetic can be encoded with these modifiers, its operands' included."""

    @abstractmethod
    def widens(self, instr: Instr, operand: int) -> bool:
        """Whether a 32-bit float operand can read a 16-bit float at no cost."""

    def reads_pair(self, instr: Instr) -> bool:
        """Whether its first two operands must be in an aligned pair of registers."""
        return False

    @abstractmethod
    def narrow_sample(self, sample: Instr, pool: OperandPool) -> None:
        """Makes a texture instruction return 16-bit floats."""

    # Selection of what the architectures do differently.

    @abstractmethod
    def select_sample(self, sample: Sample) -> Instr:
        """The message whose four results are the texel."""

    @abstractmethod
    def select_lod_query(self, sample: Sample, clamped: bool) -> Instr:
        """The message whose first result has the level of detail in its low half, as 8.8."""

    @abstractmethod
    def select_cube_face(self, e: Emitter, direction: list[Source]) -> list[Source]:
        """The largest magnitude among the coordinates, and the face in bits 31:29."""

    @abstractmethod
    def select_image(
        self, e: Emitter, image: Source, texel: list[Source], is_load: bool, kind: str, count: int
    ) -> Instr:
        """Loads `count` channels, or else gives the texel's address and its format for ST_CVT.

        `texel` is x and y in the halves of a word, then z, then the layer.
        """

    @abstractmethod
    def select_buffer_address(self, e: Emitter, buffer: ir.Instr, offset: Source) -> list[Source]:
        """The global address of a byte of a storage buffer."""

    @abstractmethod
    def select_atomic(
        self, e: Emitter, operation: str, address: list[Source], data: list[Source], space: int
    ) -> Source:
        """The value found. For `comp_swap`, `data` is the expected value and then the new one."""

    @abstractmethod
    def select_vertex_output(self, e: Emitter, slot: int, data: list[Source]) -> None: ...

    @abstractmethod
    def select_bytes(self, e: Emitter, parts: list[Source]) -> Source:
        """One word from the low bytes of four."""

    @abstractmethod
    def select_clock(self, e: Emitter) -> list[Source]: ...

    def select_approximation(self, e: Emitter, name: str, x: Source) -> Source | None:
        """frcp, frsq, fexp2 or flog2, on a GPU that lacks the usual instruction for it."""
        return None


def target_for(gpu: Gpu) -> Target:
    if gpu.architecture == "Valhall":
        from asbru.backend.valhall.target import Valhall

        return Valhall(gpu)
    from asbru.backend.bifrost.target import Bifrost

    return Bifrost(gpu)
