"""A report as data. These types are the JSON format: a new field needs a default."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Final, Literal

from msgspec import Meta, Struct

from asbru.isa.gpus import Gpu
from asbru.isa.work import Work, cycles_for

VERSION: Final = 1
MOST_LOOP_COUNT: Final = 1_000_000

Pipeline = Literal["arithmetic", "load_store", "varying", "texture"]
PIPELINES: Final[tuple[Pipeline, ...]] = ("arithmetic", "load_store", "varying", "texture")
Column = Pipeline | Literal["fma", "cvt", "sfu"]
UNITS: Final[tuple[Column, ...]] = ("fma", "cvt", "sfu")

_Amount = Annotated[float, Meta(ge=0, le=1e300)]
_Count = Annotated[int, Meta(ge=0, le=2**53)]
_Percent = Annotated[int, Meta(ge=0, le=100)]

AdviceKind = Literal["registers", "precision", "uniform", "depth", "indexing", "taps", "vertex"]


class Units(Struct):
    """Cycles on each of Valhall's arithmetic units."""

    fma: _Amount
    cvt: _Amount
    sfu: _Amount


class Cycles(Struct):
    """Shader-core cycles for one thread on each pipeline. `bound` names the busiest.

    On Valhall, `arithmetic` is that of the busiest of the `units`, or on v10 of issuing them all.
    """

    arithmetic: _Amount
    load_store: _Amount
    varying: _Amount
    texture: _Amount
    bound: list[Pipeline]
    units: Units | None = None

    @classmethod
    def of(cls, count: Callable[[Column], float], with_units: bool) -> Cycles:
        counts = [count(name) for name in PIPELINES]
        busiest = [name for name, n in zip(PIPELINES, counts, strict=True) if n == max(counts) > 0]
        units = Units(*map(count, UNITS)) if with_units else None
        return cls(counts[0], counts[1], counts[2], counts[3], busiest, units)

    @classmethod
    def spent(cls, work: Work, gpu: Gpu, whole: Work | None = None) -> Cycles:
        """A share of the `whole` counts arithmetic on whatever limits that, so shares add up."""
        cycles = cycles_for(work, gpu.rates)._asdict()
        limits = cycles_for(whole or work, gpu.rates)._asdict()
        cycles["arithmetic"] = cycles[max(("arithmetic", *UNITS), key=limits.__getitem__)]
        return cls.of(cycles.__getitem__, gpu.rates.fma > 0)

    def has(self, column: Column) -> bool:
        return self.units is not None or column not in UNITS

    def on(self, column: Column) -> float:
        value: float = getattr(self.units if column in UNITS else self, column, 0.0)
        return value

    @property
    def busiest_units(self) -> list[Column]:
        return [name for name in UNITS if self.on(name) == self.arithmetic > 0]

    @property
    def most(self) -> float:
        """The cycles of the bound pipeline."""
        return max(self.arithmetic, self.load_store, self.varying, self.texture)


class Loop(Struct):
    """A loop that was not unrolled. `iterations` is the most it can make, or null if unknown."""

    file: str
    line: int
    iterations: int | None


class Cost(Struct):
    """The figures of one entry point. `longest_path` is null if a loop's length is unknown."""

    work_registers: _Count
    occupancy_percent: _Percent
    uniform_registers: _Count
    stack_bytes: _Count
    spills: _Count
    fp16_percent: _Percent
    instructions: _Count
    tuples: _Count
    clauses: _Count
    total: Cycles
    shortest_path: Cycles | None
    longest_path: Cycles | None
    loops: list[Loop]
    has_float_arithmetic: bool = True

    @property
    def steps(self) -> int:
        """The length of the code: tuples where the architecture has them, or else instructions."""
        return self.tuples or self.instructions

    @property
    def worst(self) -> Cycles:
        """What comparisons go by: the longest path if it is known, or else the total."""
        return self.longest_path or self.total


class Line(Struct):
    """A source line's share of the total cycles. Line 0 is code that comes from no line."""

    file: str
    line: int
    cycles: Cycles
    live_registers: int


class Part(Struct):
    """An entry point: main, or the position or varying half of a vertex shader.

    `with_pilot` is the cost once the work that depends only on uniforms is moved out.
    """

    name: str
    cost: Cost
    with_pilot: Cost | None = None
    lines: list[Line] = []


class Properties(Struct):
    """Facts about a shader that change how the GPU schedules it."""

    has_uniform_computation: bool
    has_side_effects: bool
    modifies_coverage: bool
    uses_late_zs_test: bool
    uses_late_zs_update: bool
    reads_color_buffer: bool


class AttributeStreams(Struct):
    """The attributes that gl_Position needs, and the others: best kept in separate buffers."""

    position: list[str]
    other: list[str]


class Place(Struct, frozen=True, order=True):
    """A source line."""

    file: str
    line: int


class Advice(Struct):
    """A change, with the cost of `part` before it and, as compiled again, after it."""

    kind: AdviceKind
    places: list[Place]
    message: str
    part: str
    before: Cost
    after: Cost
    properties_after: Properties


class ShaderReport(Struct):
    """One stage. `pilot_tuples` counts the steps of the program that would run once a draw."""

    stage: str
    parts: list[Part]
    properties: Properties
    attribute_streams: AttributeStreams | None = None
    pilot_tuples: int = 0
    advice: list[Advice] = []


class Report(Struct):
    """One program on one GPU. If it does not compile, `error` says why and there are no shaders.

    `driver` is the one that the code is for: panfrost or arm. `features` are those that the
    program uses and Panfrost lacks.
    """

    file: str
    core: str
    shaders: list[ShaderReport] = []
    error: str | None = None
    driver: str | None = None
    features: list[str] = []


class Settings(Struct, frozen=True):
    """The choices that move every figure. Two reports are comparable if these agree."""

    level: Annotated[int, Meta(ge=0, le=3)] = 2
    pilot: bool = False
    loop_count: Annotated[int, Meta(ge=1, le=MOST_LOOP_COUNT)] | None = None


class Document(Struct):
    """What `asbru report --format json` writes. `compiler` is the release of asbru."""

    format: Literal["asbru-report"]
    version: Literal[1]
    compiler: str
    settings: Settings
    programs: list[Report]
