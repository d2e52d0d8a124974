"""The simulator as an engine of the pipeline."""

from __future__ import annotations

from collections.abc import Iterator

from asbru.execute.engine import Batch, ComputeBatch, FragmentBatch, VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.bifrost.code import Code
from asbru.execute.simulator.bifrost.entry import preload_registers, preloaded_messages
from asbru.execute.simulator.bifrost.scheduler import Scheduler
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.trace import TraceStep
from asbru.isa.gpus import gpu_with_id
from asbru.isa.metadata import Shader
from asbru.source import limits


class SimulatedProgram:
    """Runs a shader from its bits and its metadata. Code that cannot run is an `ExecutionError`."""

    def __init__(self, shader: Shader, step_limit: int = limits.SIMULATED_TUPLES) -> None:
        self.shader = shader
        self._gpu = gpu_with_id(shader.gpu_id)
        self._step_limit = step_limit
        if shader.message_preloads and not self._gpu.has_message_preload:
            raise ExecutionError(f"{self._gpu.name} cannot preload messages")
        self._messages = preloaded_messages(shader.message_preloads)
        self._parts = [Code(shader, part, self._gpu) for part in shader.parts()]

    def run_vertex(self, batch: VertexBatch) -> None:
        self._run(batch)

    def run_fragment(self, batch: FragmentBatch) -> None:
        self._run(batch)

    def run_compute(self, batch: ComputeBatch) -> None:
        self._run(batch)

    def steps(self, batch: Batch, watched: int | None) -> Iterator[TraceStep]:
        """Run the batch, pausing after each tuple that the thread `watched` takes part in."""
        for code in self._parts:
            if not (code.clauses and batch.count):
                continue
            threads = Threads(batch, self.shader, self._gpu)
            preload_registers(threads, code.part)
            for message in self._messages:
                message(threads)
            lane = None if watched is None else threads.lane_of(watched)
            yield from Scheduler(code, threads, self._step_limit).run(lane)
            if code.latent is not None:
                raise ExecutionError(code.latent)

    def _run(self, batch: Batch) -> None:
        watch = batch.watch
        for step in self.steps(batch, watch.thread if watch else None):
            if watch:
                watch.report(step)
