"""The state of one run, and the table of what each intrinsic does to it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Final, TypeVar

import numpy as np

from asbru.execute.arrays import EVERY, Indices, Mask
from asbru.execute.engine import Batch, ComputeBatch, FragmentBatch, VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.interpreter.model import Model
from asbru.execute.interpreter.values import Vector
from asbru.execute.resources.memory import Memory
from asbru.nir.ir import Instr, Shader

_Stage = TypeVar("_Stage", bound=Batch)


class Threads:
    """The threads of a run. `mask` marks the active ones; the others' results are ignored.

    A discarded fragment goes on as a helper, but leaves loops unless it was `demoted`.
    """

    def __init__(self, shader: Shader, batch: Batch, model: Model, subgroup_size: int) -> None:
        self.shader = shader
        self.batch = batch
        self.model = model
        self.subgroup_size = subgroup_size
        self.is_vulkan = "vulkan" in shader.properties
        self.count = batch.count
        self.resources = batch.resources
        self.mask: Mask = EVERY
        self.terminated: Mask | None = None
        self.local_memory = Memory()
        self.local_addresses: dict[str, int] = {}

    @property
    def vertices(self) -> VertexBatch:
        return self._stage(VertexBatch, "vertex")

    @property
    def fragments(self) -> FragmentBatch:
        return self._stage(FragmentBatch, "fragment")

    @property
    def workgroups(self) -> ComputeBatch:
        return self._stage(ComputeBatch, "compute")

    @property
    def helpers(self) -> Mask:
        if not isinstance(self.batch, FragmentBatch):
            return ~EVERY
        uncovered = ~self.batch.inputs.covered
        return uncovered if self.batch.discarded is None else uncovered | self.batch.discarded

    @property
    def writers(self) -> Mask:
        """The running threads that may change memory."""
        return self.mask & ~self.helpers

    @property
    def broken_quads(self) -> Mask:
        """Threads of quads that do not run together, whose derivatives are undefined."""
        running = self.mask if self.terminated is None else self.mask & ~self.terminated
        if len(running) == 1 or len(running) % 4:
            return ~running
        return ~np.repeat(running.reshape(-1, 4).all(axis=1), 4)

    @cached_property
    def numbers(self) -> Indices:
        return np.arange(self.count)

    @cached_property
    def group_size(self) -> int:
        return self.batch.group_size if isinstance(self.batch, ComputeBatch) else self.count

    @cached_property
    def lane(self) -> Indices:
        """Each thread's place in its subgroup."""
        return self.numbers % self.group_size % self.subgroup_size

    def _stage(self, kind: type[_Stage], name: str) -> _Stage:
        if not isinstance(self.batch, kind):
            raise ExecutionError(f"only a {name} shader can do this")
        return self.batch


Handler = Callable[[Threads, Instr, list[Vector]], Vector]
"""Takes an instruction and the values of its sources. No result is an empty vector."""

HANDLERS: Final[dict[str, Handler]] = {}


def handles(*names: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register
