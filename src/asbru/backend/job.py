"""One attempt to compile one shader: the state that the back end's steps share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from asbru.backend import tuning
from asbru.backend.lower.push import PushLayout, PushList
from asbru.backend.mir.ir import Instr, Program, Value
from asbru.backend.mir.pool import OperandPool
from asbru.backend.shader_info import ShaderInfo
from asbru.backend.strategy import Settings, Strategy
from asbru.isa import abi, metadata
from asbru.source import limits
from asbru.source.interface import Uniform

if TYPE_CHECKING:
    from asbru.backend.allocate.check import AllocationCheck
    from asbru.backend.target import Target


class OutOfRegisters(Exception):
    """Colouring failed. The shader is compiled again, with more spilling."""


class VaryingUse:
    """How a fragment shader reads one slot."""

    def __init__(self, slot: int) -> None:
        self.slot = slot
        self.components = 0
        self.is_flat = False
        self.is_half = True


class Encoded:
    """The machine code of one program, and the facts that only its encoder knows.

    `lines` has, for each step of the code, the instructions in it and the registers then live.
    `entry_waits` is the set of scoreboard slots to wait for before the first instruction.
    """

    def __init__(self, code: bytes, preload: int, stats: metadata.PartStatistics) -> None:
        self.code = code
        self.preload = preload
        self.stats = stats
        self.lines: list[tuple[list[Instr | None], int]] = []
        self.entry_waits = 0
        self.no_point_size_offset = 0
        self.message_preloads: list[metadata.MessagePreload] = []
        self.blend_returns: dict[Instr, int] = {}


class Allocated(ABC):
    """A scheduled program whose values have their registers, of a file of 32 or 64."""

    def __init__(self, program: Program, file_size: int, values: list[Value]) -> None:
        self.program = program
        self.file_size = file_size
        self.registers_used = len({value.register for value in values})

    @abstractmethod
    def cost(self) -> int:
        """An integer, since Pythons differ in how they sum floats."""

    @abstractmethod
    def encode(self, job: Job, push: PushLayout) -> Encoded: ...

    def work_registers(self, job: Job) -> int:
        """The count is also how a driver learns which file to use."""
        if not job.target.gpu.has_32_register_mode:
            return abi.REGISTERS
        is_whole = self.file_size == abi.REGISTERS
        return max(self.registers_used, abi.HALF_REGISTERS + 1 if is_whole else 1)


class Job:
    """`programs` are the shader's entry points, which share a pool and a push list.

    Spilling leaves at most `live_limit` values live. A pilot is a job of its own.
    """

    def __init__(
        self,
        info: ShaderInfo,
        target: Target,
        settings: Settings,
        strategy: Strategy,
        live_limit: int,
    ) -> None:
        self.info = info
        self.target = target
        self.settings = settings
        self.strategy = strategy
        self.live_limit = live_limit
        self.pool = OperandPool(len(info.interface.uniform_blocks))
        # A shader and its pilot may each add a whole push list to the default block.
        blocks = info.interface.uniform_blocks
        room = limits.UNIFORM_BLOCK_BYTES - (blocks[0].size if blocks else 0)
        self.adds_words = settings.contract.adds_words and room > 2 * 4 * abi.PUSH_WORDS
        # The HALF values that may as well stay in 32 bits, with their uniforms and 32-bit forms.
        self.optional_halves: dict[Value, tuple[Uniform, Value]] = {}
        self.halved: dict[int, Uniform] = {}  # Those that will be stored in 16 bits, by offset.
        self.programs: list[Program] = []
        self.varyings: list[VaryingUse] = []
        self.pushed: list[Value] = []
        self.push = PushList({}, {})
        self.checks: dict[Program, AllocationCheck] = {}
        self.allocated: list[Allocated] = []
        self.pilot: Job | None = None
        self.pilot_words = 0

    def restarted(self) -> Job:
        return Job(self.info, self.target, self.settings, self.strategy, self.live_limit)

    def release(self) -> None:
        for program in self.programs:
            program.release()

    def cost(self) -> int:
        total = 0
        for part in self.allocated:
            is_slow = part.file_size == abi.REGISTERS and self.target.gpu.has_32_register_mode
            factor = tuning.HALF_OCCUPANCY_COST if is_slow else tuning.FULL_OCCUPANCY_COST
            total += part.cost() * factor
        return total
