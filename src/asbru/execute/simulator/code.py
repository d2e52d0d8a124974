"""One entry point of a binary: decoded and checked at once, and translated as it is reached."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container
from enum import IntEnum

from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.blocks import Block
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import Word
from asbru.isa.errors import IsaError
from asbru.isa.metadata import Part, Shader


class Code(ABC):
    """Offsets are in bytes, from the start of the shader's code."""

    step_name: str
    is_empty: bool

    def __init__(self, shader: Shader, part: Part) -> None:
        self.shader = shader
        self.part = part
        self.latent: str | None = None
        """A broken rule that is to be reported if a run comes to no harm from it."""
        self._blocks: dict[int, Block] = {}

    @abstractmethod
    def start(self, threads: Threads) -> None:
        """Set up what the threads find on entry."""

    @abstractmethod
    def translate(self, offset: int) -> Block: ...

    @abstractmethod
    def input_word(self, threads: Threads, kind: int, value: int) -> Word:
        """An operand that depends on the draw: a uniform, a special value or a code address."""

    @abstractmethod
    def branch_target(self, address: int, offset: int) -> int | None:
        """Where a branch to `address`, which is `offset` into the code, goes; None is the end."""

    @abstractmethod
    def name_of(self, offset: int) -> str:
        """What messages call the code at `offset`."""

    @abstractmethod
    def message_step(self, offset: int) -> tuple[int, int]:
        """Which of the program's steps sends the message at `offset`, and from which slot."""

    def source_of(self, offset: int) -> str:
        """The file and line of the message at `offset`; without a table of lines, its name."""
        debug = self.shader.debug
        number, slot = self.message_step(offset)
        # Only a shader in one part can write memory, so no other's lines are ever asked for.
        if debug and not self.part.offset and number < len(debug.tuples):
            step = debug.tuples[number]
            file, line = (step.add_file, step.add_line) if slot else (step.fma_file, step.fma_line)
            if line and 0 <= file < len(debug.files):
                return f"{debug.files[file]}:{line}"
        return self.name_of(offset)

    def block_at(self, offset: int) -> Block:
        if offset not in self._blocks:
            self._blocks[offset] = self.translate(offset)
        return self._blocks[offset]

    def invalid(self, error: IsaError) -> ExecutionError:
        reason = f"invalid code in the {self.part.name} program: {error}"
        return ExecutionError(f"{self.shader.stage} shader: {reason}")

    def reject(
        self, violation: IsaError, where: str, shown_by_running: Container[IntEnum | None]
    ) -> None:
        """For some rules a run says more: in which thread the harm is done, and where it shows."""
        message = f"{self.shader.stage} shader{where}: illegal code: {violation.explanation()}"
        if violation.rule not in shown_by_running:
            raise ExecutionError(message)
        self.latent = self.latent or message
