"""A linked program, loaded into one of the two engines."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from asbru.execute.engine import Program, Resources, Triple
from asbru.execute.pipeline.state import Stage
from asbru.execute.simulator.machine import Machine, machine_for
from asbru.isa import metadata
from asbru.source.interface import ProgramInterface
from asbru.source.state import State


@dataclass(slots=True)
class LoadedShader:
    """`binary` is the metadata of machine code; the interpreter's shaders have none."""

    program: Program
    binary: metadata.Shader | None = None
    local_size: Triple = (1, 1, 1)
    reads_framebuffer: bool = False
    early_fragment_tests: bool = False

    @property
    def machine(self) -> Machine | None:
        return self.program if isinstance(self.program, Machine) else None

    def stage(self, resources: Resources) -> Stage:
        machine = self.machine
        return Stage(
            self.program,
            resources,
            machine.output_index("POS") if machine else None,
            machine.output_index("PSIZ") if machine else None,
            self.reads_framebuffer,
            self.early_fragment_tests,
            machine.record_bytes if machine else None,
        )


@dataclass(slots=True)
class Executable:
    """`shaders` is by stage. It can be drawn with any number of scripts and scenes.

    `variant` compiles the program again for other state, if its source is at hand.
    """

    interface: ProgramInterface
    shaders: dict[str, LoadedShader]
    variant: Callable[[State], Executable] | None = None


def load_shader(shader: metadata.Shader) -> LoadedShader:
    return LoadedShader(
        machine_for(shader),
        shader,
        shader.cs.local_size if shader.cs else (1, 1, 1),
        bool(shader.fs and shader.fs.outputs_read),
        bool(shader.fs and shader.fs.early_fragment_tests),
    )


def load_binary(shaders: Iterable[metadata.Shader], interface: ProgramInterface) -> Executable:
    """Machine code, for the simulator."""
    return Executable(interface, {shader.stage: load_shader(shader) for shader in shaders})
