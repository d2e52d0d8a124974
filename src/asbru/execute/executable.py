"""A linked program, loaded into one of the two engines."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from asbru.execute.engine import Program, Resources, Triple
from asbru.execute.pipeline.state import Stage
from asbru.isa import metadata
from asbru.isa.gpus import gpu_with_id
from asbru.source.diagnostics import SourceError
from asbru.source.interface import ProgramInterface


@dataclass(slots=True)
class LoadedShader:
    """`binary` is the metadata of machine code; the interpreter's shaders have none."""

    program: Program
    binary: metadata.Shader | None = None
    local_size: Triple = (1, 1, 1)
    reads_framebuffer: bool = False
    early_fragment_tests: bool = False

    def stage(self, resources: Resources) -> Stage:
        outputs = self.binary.varyings_out if self.binary else []
        indices = {output.slot: output.index for output in outputs}
        return Stage(
            self.program,
            resources,
            indices.get("POS"),
            indices.get("PSIZ"),
            self.reads_framebuffer,
            self.early_fragment_tests,
        )


@dataclass(slots=True)
class Executable:
    """`shaders` is by stage. It can be drawn with any number of scripts and scenes."""

    interface: ProgramInterface
    shaders: dict[str, LoadedShader]


def load_shader(shader: metadata.Shader) -> LoadedShader:
    from asbru.execute.simulator.bifrost.program import SimulatedProgram

    if gpu_with_id(shader.gpu_id).arch != shader.arch:
        raise SourceError(f"the {shader.stage} shader's architecture is not its GPU's")
    return LoadedShader(
        SimulatedProgram(shader),
        shader,
        shader.cs.local_size if shader.cs else (1, 1, 1),
        bool(shader.fs and shader.fs.outputs_read),
        bool(shader.fs and shader.fs.early_fragment_tests),
    )


def load_binary(shaders: Iterable[metadata.Shader], interface: ProgramInterface) -> Executable:
    """Machine code, for the simulator."""
    return Executable(interface, {shader.stage: load_shader(shader) for shader in shaders})
