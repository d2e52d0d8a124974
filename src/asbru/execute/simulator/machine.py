"""The one interface through which the pipeline and the driver reach a simulated GPU."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from asbru.execute.engine import Batch, ComputeBatch, FragmentBatch, VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.code import Code
from asbru.execute.simulator.scheduler import Scheduler
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.trace import TraceStep
from asbru.isa.gpus import Gpu, gpu_with_id
from asbru.isa.metadata import Shader, Varying
from asbru.source import limits
from asbru.source.diagnostics import SourceError


class Machine(ABC):
    """Runs one shader, from its bits and its metadata, on warps of its GPU's width.

    Code that cannot run raises `ExecutionError`.
    """

    images_follow_attributes: ClassVar[bool]
    """Whether a vertex shader's images are numbered after its attributes, in one table."""
    record_bytes: int | None = None
    """How much of a vertex's record of varyings it uses; None where descriptors link varyings."""

    def __init__(self, shader: Shader, gpu: Gpu, step_limit: int) -> None:
        self.shader = shader
        self.gpu = gpu
        self._step_limit = step_limit

    @abstractmethod
    def programs_for(self, batch: Batch) -> list[Code]:
        """The entry points that run on a batch, in order."""

    @abstractmethod
    def output_index(self, slot: str) -> int | None:
        """The varying that holds POS or PSIZ, if that is stored as one."""

    @abstractmethod
    def varying_index(self, varying: Varying) -> int | None:
        """The index by which the pipeline knows one of the shader's varyings."""

    def run_vertex(self, batch: VertexBatch) -> None:
        self._run(batch)

    def run_fragment(self, batch: FragmentBatch) -> None:
        self._run(batch)

    def run_compute(self, batch: ComputeBatch) -> None:
        self._run(batch)

    def steps(self, batch: Batch, watched: int | None) -> Iterator[TraceStep]:
        """Run the batch, pausing after each step that the thread `watched` takes part in."""
        for code in self.programs_for(batch):
            if code.is_empty or not batch.count:
                continue
            threads = Threads(batch, self.shader, self.gpu.warp_size, code.name_of, code.source_of)
            code.start(threads)
            lane = None if watched is None else threads.lane_of(watched)
            yield from Scheduler(code, threads, self._step_limit).run(lane)
            if code.latent is not None:
                raise ExecutionError(code.latent)

    def _run(self, batch: Batch) -> None:
        watch = batch.watch
        for step in self.steps(batch, watch.thread if watch else None):
            if watch:
                watch.report(step)


def machine_for(shader: Shader, step_limit: int = limits.SIMULATED_TUPLES) -> Machine:
    """Only the architecture that is asked for gets loaded."""
    gpu = gpu_with_id(shader.gpu_id)
    if gpu.arch != shader.arch:
        raise SourceError(f"the {shader.stage} shader's architecture is not its GPU's")
    if gpu.architecture == "Valhall":
        from asbru.execute.simulator.valhall.machine import ValhallMachine

        return ValhallMachine(shader, gpu, step_limit)
    from asbru.execute.simulator.bifrost.machine import BifrostMachine

    return BifrostMachine(shader, gpu, step_limit)
