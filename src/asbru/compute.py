"""Run compute code, assembled or compiled, on NumPy arrays."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from asbru.execute.engine import ComputeBatch, Counts, Races, Resources, StorageBuffer, Triple
from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.gl import sysvals
from asbru.execute.gl.uniforms import Uniforms
from asbru.execute.pipeline.state import Framebuffer, Viewport
from asbru.execute.simulator.machine import Machine, machine_for
from asbru.execute.simulator.trace import TraceStep
from asbru.isa.binary import Program
from asbru.source import limits

__all__ = ["Counts", "ExecutionError", "Kernel", "Launch", "TraceStep"]

Argument = NDArray[Any] | np.generic | int | float

_BATCH_THREADS: Final = 1 << 14


class Kernel:
    """The compute shader of a program from `asbru.compile` or `asbru.assemble`.

    `step_limit` bounds the steps that a batch of workgroups may run for.
    """

    def __init__(self, program: Program, step_limit: int = limits.SIMULATED_TUPLES) -> None:
        shader = program.shader("compute")
        if shader is None:
            raise ValueError("the program has no compute shader")
        self._interface = program.interface
        self._program = machine_for(shader, step_limit)

    def bind(
        self,
        *arguments: Argument,
        groups: int | Sequence[int] = 1,
        local_size: int | Sequence[int] | None = None,
        buffers: Mapping[int | str, NDArray[Any]] | None = None,
        uniforms: Mapping[str, ArrayLike] | None = None,
    ) -> Launch:
        """Give the code its data. Arrays are used in place, so results appear in them.

        Compiled code takes `buffers`, by binding or block name, and `uniforms`, by name.
        Hand-written code takes `arguments`, which fill uniform buffer 0 and so `u0.w0` on: a number
        takes one word, and an array the next whole pair, for its address.
        """
        shader = self._program.shader
        grid = _triple(groups, "groups")
        declared = shader.cs.local_size if shader.cs else 1
        size = _triple(declared if local_size is None else local_size, "local_size")
        if not 0 < math.prod(size) <= _BATCH_THREADS:
            raise ValueError(f"a workgroup has 1 to {_BATCH_THREADS} invocations")
        if math.prod(grid) * math.prod(size) > limits.DISPATCH_THREADS:
            raise ValueError(f"more than {limits.DISPATCH_THREADS} invocations")

        values = Uniforms(self._interface)
        for name, value in (uniforms or {}).items():
            if not values.set(name, value):
                raise ValueError(f"the shader uses no uniform '{name}'")
        resources = Resources()
        self._bind_buffers(resources, buffers or {}, values)
        resources.ubos = values.upload()
        if not self._interface.uniform_blocks:
            words = _argument_words(resources, arguments)
            needed = max((offset // 4 + 1 for ubo, offset in shader.push if ubo == 0), default=0)
            if len(words) < needed and shader.sysval_ubo != 0:
                raise ValueError(f"the code reads {needed} words of arguments, not {len(words)}")
            resources.ubos[0] = words.view(np.uint8)
        elif arguments:
            raise ValueError("compiled code takes `buffers` and `uniforms`, not arguments")
        state = sysvals.DriverState(Framebuffer(0, 0, {}, None), Viewport.whole(0, 0), grid=grid)
        try:
            sysvals.complete(resources, shader, state)
        except Unsupported as error:
            raise ExecutionError(f"the kernel needs the {error}, which is not modelled") from None
        return Launch(self._program, resources, grid, size)

    def _bind_buffers(
        self, resources: Resources, buffers: Mapping[int | str, NDArray[Any]], values: Uniforms
    ) -> None:
        for key, array in buffers.items():
            blocks = [b for b in self._interface.storage_blocks if key in (b.binding, b.name)]
            pointer = values.find(str(key))
            if pointer is not None and pointer[0].base == "uint64":
                values.set(str(key), np.uint64(_map(resources, array)))
            elif not blocks:
                raise ValueError(f"the shader uses no storage buffer {key!r}")
            for block in blocks:
                resources.ssbos[block.index] = StorageBuffer(_map(resources, array), array.nbytes)


class Launch:
    """A kernel with its data, from `Kernel.bind`. A fault raises `ExecutionError`."""

    def __init__(
        self, program: Machine, resources: Resources, grid: Triple, local_size: Triple
    ) -> None:
        self._program = program
        self._resources = resources
        self._grid = grid
        self._local_size = local_size
        self._races: Races = {}

    @property
    def warnings(self) -> list[str]:
        """The data races that its runs have shown."""
        return list(self._races.values())

    def run(self) -> Counts:
        """Run every workgroup, and return what the warps issued."""
        counts = Counts()
        with np.errstate(all="ignore"):
            for batch in self._batches(counts):
                self._program.run_compute(batch)
        return counts

    def steps(self, invocation: int | Sequence[int] = 0) -> Iterator[TraceStep]:
        """Run every workgroup, pausing after each step of the one with this global id."""
        place = (*np.ravel(invocation).tolist(), 0, 0)[:3]
        extents = zip(place, self._grid, self._local_size, strict=True)
        if not all(0 <= at < groups * size for at, groups, size in extents):
            raise ValueError(f"the launch has no invocation {place}")
        for batch in self._batches(Counts()):
            axes = zip(batch.global_id(), place, strict=True)
            found = np.flatnonzero(np.all([axis == at for axis, at in axes], axis=0))
            steps = self._program.steps(batch, int(found[0]) if found.size else None)
            while True:
                with np.errstate(all="ignore"):  # Not held while the caller has control.
                    step = next(steps, None)
                if step is None:
                    break
                yield step

    def _batches(self, counts: Counts) -> Iterator[ComputeBatch]:
        size, groups = math.prod(self._local_size), math.prod(self._grid)
        for first in range(0, groups, _BATCH_THREADS // size):
            yield ComputeBatch(
                count=min(_BATCH_THREADS // size, groups - first) * size,
                resources=self._resources,
                counts=counts,
                races=self._races,
                grid=self._grid,
                local_size=self._local_size,
                first_group=first,
            )


def _triple(extent: int | Sequence[int], name: str) -> Triple:
    sizes = [int(size) for size in np.ravel(extent)]
    if not 1 <= len(sizes) <= 3 or min(sizes) < 0:
        raise ValueError(f"{name} must be one to three numbers, none negative")
    x, y, z = (*sizes, 1, 1)[:3]
    return x, y, z


def _map(resources: Resources, array: NDArray[Any]) -> int:
    if not (array.flags.c_contiguous and array.flags.writeable):
        raise ValueError("arrays are used in place, so they must be contiguous and writable")
    return resources.memory.map(array.reshape(-1).view(np.uint8))


def _argument_words(resources: Resources, arguments: Sequence[Argument]) -> NDArray[np.uint32]:
    words: list[int] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            address = _map(resources, argument)
            words += [0] * (len(words) % 2) + [address & 0xFFFF_FFFF, address >> 32]
        elif isinstance(argument, float | np.floating):
            words.append(int(np.float32(argument).view(np.uint32)))
        elif isinstance(argument, int | np.integer) and -(1 << 31) <= int(argument) < 1 << 32:
            words.append(int(argument) & 0xFFFF_FFFF)
        else:
            raise ValueError(f"{argument!r} is neither an array nor a 32-bit number")
    return np.array(words, np.uint32)
