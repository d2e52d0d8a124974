"""The one interface through which the pipeline runs a stage over many threads.

An engine turns a shader into a `Program`: `simulator.machine.machine_for(shader)` or
`interpreter.program.InterpretedProgram(shader)`. A program is built once and run many times.

Conventions, here and in `memory`, `textures` and `sampling`:

- A per-thread value is a 1-D array of `batch.count` elements, **or of one element when it is the
  same in every thread**. Both sides may give either, masks included, and both should keep values
  of size 1 as long as they can: most of a typical test's work is uniform.
- Data crosses as `Words`, the bits of 32-bit values (`.view(np.float32)` for floats); an engine
  widens 16-bit values first. A vector is a list of such arrays.
- An array that has crossed the interface is never changed in place, by either side.
- An `index` is the hardware's for the simulator, and the slot, location or binding for the
  interpreter. The pipeline fills the tables to suit.
- A warp is a run of consecutive threads; the last may be partial. Fragment thread `4q + i` is
  pixel `(i & 1, i >> 1)` of quad `q`.
- The pipeline runs programs with NumPy's floating-point warnings off.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from asbru.execute.arrays import EVERY, ZERO, Bytes, Floats, Kind, Mask, Words, merge
from asbru.execute.errors import ExecutionError
from asbru.execute.resources.memory import Memory
from asbru.execute.resources.textures import Image, Sampler, Texture

__all__ = [
    "Attribute",
    "Batch",
    "ComputeBatch",
    "Counts",
    "ExecutionError",
    "FragmentBatch",
    "Fragments",
    "Program",
    "Resources",
    "StorageBuffer",
    "VertexBatch",
    "Watch",
]

Triple = tuple[int, int, int]
Races = dict[tuple[str, ...], str]


@dataclass(slots=True)
class Counts:
    """What each warp issued, summed over warps. The interpreter leaves these alone.

    Bifrost issues tuples in clauses, and Valhall instructions.
    """

    tuples: int = 0
    clauses: int = 0
    thread_instructions: int = 0
    instructions: int = 0

    def add(self, other: Counts, warps: int = 1, threads: int = 1) -> None:
        self.tuples += other.tuples * warps
        self.clauses += other.clauses * warps
        self.instructions += other.instructions * warps
        self.thread_instructions += other.thread_instructions * threads


@dataclass(frozen=True, slots=True)
class Watch:
    """Follow one thread: the engine calls `report` after each step. `str(step)` is printed."""

    thread: int
    report: Callable[[object], None]


@dataclass(frozen=True, slots=True)
class StorageBuffer:
    """Where a storage or atomic counter buffer lies in `Resources.memory`."""

    address: int
    size: int


@dataclass(frozen=True, slots=True)
class Attribute:
    """`values` has four words a row. A single row serves every vertex."""

    values: Words
    kind: Kind = "f32"
    per_instance: bool = False


@dataclass(slots=True)
class Resources:
    """What one stage of one draw can reach. An index that is absent is unbound.

    For the simulator, sysvals are already in their UBO and pushed words in `fau`, the
    fast-access uniform memory.
    """

    memory: Memory = field(default_factory=Memory)
    ubos: dict[int, Bytes] = field(default_factory=dict)
    fau: Words = field(default_factory=lambda: np.zeros(0, np.uint32))
    ssbos: dict[int, StorageBuffer] = field(default_factory=dict)
    attributes: dict[int, Attribute] = field(default_factory=dict)
    textures: dict[int, Texture] = field(default_factory=dict)
    samplers: dict[int, Sampler] = field(default_factory=dict)
    images: dict[int, Image] = field(default_factory=dict)
    viewport_offset: tuple[float, float, float] = (0, 0, 0)
    """For the interpreter."""
    code_address: int = 0x1000_0000
    blend_descriptors: dict[int, int] = field(default_factory=dict)
    """64 bits for each render target."""


@dataclass(slots=True, kw_only=True)
class Batch:
    """Threads that run together. The engine adds its work to `counts`.

    Given `races`, the simulator adds a warning for each pair of places in the code that race.
    """

    count: int
    resources: Resources
    counts: Counts = field(default_factory=Counts)
    watch: Watch | None = None
    races: Races | None = None


@dataclass(slots=True, kw_only=True)
class VertexBatch(Batch):
    """Every vertex of every instance. A split shader runs both of its programs on all of them.

    `vertex_id` is preloaded, or for the interpreter is gl_VertexID. The position goes to one of
    `store_position`, `store_clip_position` or, if not split, its own index of `store_varying`.
    """

    vertex_id: Words
    instance_id: Words
    first_vertex: int = 0
    draws_points: bool = False
    varyings: dict[int, list[Words]] = field(default_factory=dict)
    position: list[Words] | None = None
    clip_position: list[Words] | None = None
    point_size: Words | None = None

    def attribute(
        self, index: int, vertex_id: Words | None = None, instance_id: Words | None = None
    ) -> list[Words]:
        """Four components of the attribute's own kind; by default each thread's own vertex."""
        attribute = self.resources.attributes.get(index)
        if attribute is None:
            raise ExecutionError(f"attribute {index} is not bound")
        if len(attribute.values) == 1:
            return list(attribute.values.T)
        if attribute.per_instance:
            rows = self.instance_id if instance_id is None else instance_id
        else:
            rows = self.vertex_id if vertex_id is None else vertex_id
            rows = rows - np.uint32(self.first_vertex)
        return list(attribute.values.T.take(rows, axis=1, mode="clip"))

    def store_varying(
        self, index: int, values: Sequence[Words], mask: Mask = EVERY, component: int = 0
    ) -> None:
        """Store 32-bit components from `component` on. The pipeline converts to the format."""
        self.varyings[index] = _stored(self.varyings.get(index), values, mask, component)

    def store_position(
        self, values: Sequence[Words], mask: Mask = EVERY, component: int = 0
    ) -> None:
        """Store (x, y, z, 1/w) after the viewport transform. The pipeline snaps it."""
        self.position = _stored(self.position, values, mask, component)

    def store_clip_position(
        self, values: Sequence[Words], mask: Mask = EVERY, component: int = 0
    ) -> None:
        """Store gl_Position as the source wrote it."""
        self.clip_position = _stored(self.clip_position, values, mask, component)

    def store_point_size(self, value: Words, mask: Mask = EVERY) -> None:
        self.point_size = merge(self.point_size, value, mask)


class Fragments(Protocol):
    """The inputs of a batch of quads. Each is computed when first asked for.

    An `offset` is (x, y) in pixels from the pixel's centre. Row 0 is the bottom one, so that
    gl_FragCoord.xy is (x + 0.5, y + 0.5) for the interpreter.
    """

    @property
    def x(self) -> Words: ...

    @property
    def y(self) -> Words: ...

    @property
    def covered(self) -> Mask:
        """False in helper lanes."""

    @property
    def front_facing(self) -> Mask: ...

    @property
    def primitive_id(self) -> Words: ...

    def varying(
        self,
        index: int,
        component: int,
        offset: tuple[Floats, Floats] | None = None,
        perspective: bool = True,
        half: int | None = None,
    ) -> Floats:
        """One interpolated component, or the f16 in one `half` of it.

        Only the interpreter turns `perspective` off.
        """

    def flat_varying(self, index: int, component: int) -> Words: ...

    def frag_z(self) -> Floats: ...

    def frag_w(self, offset: tuple[Floats, Floats] | None = None) -> Floats: ...

    def point_coord(self) -> list[Floats]: ...

    def read_color(self, target: int) -> list[Words]:
        """Framebuffer fetch: four components of the target's kind, as before this batch."""


@dataclass(slots=True, kw_only=True)
class FragmentBatch(Batch):
    """Whole 2x2 quads with one sample a pixel.

    Writes are only noted. Afterwards the pipeline drops helpers and discarded lanes, tests depth
    and stores the colours in primitive order. So `mask` may include helper lanes.
    """

    inputs: Fragments
    colors: dict[int, list[Words]] = field(default_factory=dict)
    color_kinds: dict[int, Kind] = field(default_factory=dict)
    color_masks: dict[int, Mask] = field(default_factory=dict)
    depth: Words | None = None
    discarded: Mask | None = None

    def write_color(
        self,
        target: int,
        values: Sequence[Words],
        kind: Kind = "f32",
        mask: Mask = EVERY,
        component: int = 0,
    ) -> None:
        self.colors[target] = _stored(self.colors.get(target), values, mask, component)
        self.color_kinds[target] = kind
        earlier = self.color_masks.get(target)
        self.color_masks[target] = mask if earlier is None else earlier | mask

    def write_depth(self, value: Words, mask: Mask = EVERY) -> None:
        self.depth = merge(self.depth, value, mask)

    def discard(self, mask: Mask) -> None:
        """Drop these lanes' fragments: for `discard`, and for a cleared coverage bit."""
        self.discarded = mask if self.discarded is None else self.discarded | mask


@dataclass(slots=True, kw_only=True)
class ComputeBatch(Batch):
    """Whole workgroups, numbered from `first_group` with x fastest, as are threads in a group.

    Shared and thread-local memory are the engine's own. A warp never spans two groups, so an
    engine that counts warps pads each group itself.
    """

    grid: Triple
    local_size: Triple
    first_group: int = 0

    @property
    def group_size(self) -> int:
        return self.local_size[0] * self.local_size[1] * self.local_size[2]

    def local_id(self) -> list[Words]:
        return _split(np.arange(self.count) % self.group_size, self.local_size)

    def workgroup_id(self) -> list[Words]:
        return _split(np.arange(self.count) // self.group_size + self.first_group, self.grid)

    def global_id(self) -> list[Words]:
        axes = zip(self.workgroup_id(), self.local_size, self.local_id(), strict=True)
        return [group * np.uint32(size) + local for group, size, local in axes]


class Program(Protocol):
    """One stage's shader, ready to run. A fault raises `ExecutionError`."""

    def run_vertex(self, batch: VertexBatch) -> None: ...

    def run_fragment(self, batch: FragmentBatch) -> None: ...

    def run_compute(self, batch: ComputeBatch) -> None: ...


def _stored(
    old: list[Words] | None, values: Sequence[Words], mask: Mask, component: int
) -> list[Words]:
    new = list(old) if old else [ZERO] * 4
    for place, value in enumerate(values, component):
        new[place] = merge(None if new[place] is ZERO else new[place], value, mask)
    return new


def _split(numbers: np.ndarray, size: Triple) -> list[Words]:
    axes = np.unravel_index(numbers, size[::-1])
    return [axis.astype(np.uint32) for axis in reversed(axes)]
