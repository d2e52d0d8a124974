"""The one interface through which reports and commands reach an instruction set."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from asbru.isa.environment import Environment, environment_of
from asbru.isa.errors import IsaError
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import PartStatistics, Shader
from asbru.isa.steps import StepGraph
from asbru.source.diagnostics import Position


class ListedProgram(NamedTuple):
    """The valid code up to byte `end`, and what is wrong with the bytes there, unless padding."""

    lines: list[str]
    end: int
    padding: int
    problem: str


class Assembler(ABC):
    """Assembles one program. Directives and comments have been dealt with."""

    @abstractmethod
    def add_line(self, line: str, position: Position) -> None:
        """Raises IsaError."""

    @abstractmethod
    def guess_stage(self) -> str: ...

    @abstractmethod
    def finish(self, padded: bool, fragment: bool) -> bytes:
        """Raises SourceError."""

    @abstractmethod
    def position_of(self, error: IsaError) -> Position:
        """The line to blame for an error that `Architecture.check` found in the finished code."""


class Architecture(ABC):
    """The instruction set of one GPU."""

    word_bytes: ClassVar[int]
    step_name: ClassVar[str]
    code_title: ClassVar[tuple[str, str]]
    """A heading for a listing of steps, and a hint on how to read it."""
    statistic_names: ClassVar[Mapping[str, str]] = {}
    """What a capture calls the fields of `PartStatistics`, where that differs."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu

    @abstractmethod
    def assembler(self) -> Assembler: ...

    @abstractmethod
    def infer_metadata(self, shader: Shader, given: set[str]) -> None:
        """Fill in what an assembled shader's code implies, apart from the fields in `given`."""

    @abstractmethod
    def disassemble(self, code: bytes, offset: int) -> ListedProgram:
        """The program that starts at `offset`, as text that assembles to the same bytes."""

    @abstractmethod
    def check(self, code: bytes, environment: Environment) -> Sequence[IsaError]:
        """The rules broken by one program, which starts at byte 0 and ends with its padding."""

    @abstractmethod
    def steps(self, code: bytes, start: int, end: int) -> StepGraph: ...

    @abstractmethod
    def shader_db_figures(self, stats: PartStatistics) -> str:
        """The figures of shader-db's line, up to the count of loops."""

    def check_shader(self, shader: Shader) -> list[IsaError]:
        """Every violation in a shader's parts and its pilot. Each says which part it is in."""
        code = shader.machine_code()
        programs = [
            (part.name, code[part.offset : part.end], environment_of(shader, part, self.gpu))
            for part in shader.parts()
        ]
        if shader.pilot is not None:
            programs.append(("pilot", bytes.fromhex(shader.pilot.code), Environment()))
        found = []
        for name, program, environment in programs:
            for error in self.check(program, environment):
                error.reason += f" (in the {name} program)" * (name != "main")
                found.append(error)
        return found

    def part_steps(self, shader: Shader) -> list[StepGraph]:
        code = shader.machine_code()
        return [self.steps(code, part.offset, part.end) for part in shader.parts()]


def architecture_of(gpu: Gpu) -> Architecture:
    """Only the architecture that is asked for gets loaded."""
    if gpu.architecture == "Valhall":
        from asbru.isa.valhall.architecture import Valhall

        return Valhall(gpu)
    from asbru.isa.bifrost.architecture import Bifrost

    return Bifrost(gpu)
