"""What malioc's text and JSON both say about the tool, a GPU and a shader's kind."""

from __future__ import annotations

from typing import Final, NamedTuple

from asbru.analysis.report import labels
from asbru.analysis.report.document import compiler_version
from asbru.analysis.report.model import UNITS, Column, Cost, Cycles, Report
from asbru.isa.gpus import Gpu

# Those that malioc 7.7 prints, where it is not r0p0. Our figures are the same for every revision.
_REVISIONS: Final = {
    "g71": "r0p1",
    "g72": "r0p3",
    "g51": "r1p1",
    "g52": "r1p0",
    "g57": "r0p1",
    "g68": "r1p1",
    "g77": "r0p2",
    "g78": "r1p1",
    "g78ae": "r1p0",
}
OPENGLES_VERSION: Final = 310
VULKAN_VERSION: Final = 1.1


class Job(NamedTuple):
    """`api` is OpenGL ES or Vulkan. `stage` is what was asked for, in case nothing compiled.

    `locations` has the attributes that the source gives one; the others are the linker's to place.
    """

    report: Report
    api: str
    stage: str | None
    locations: dict[str, int]


def revision(gpu: Gpu) -> str:
    return _REVISIONS.get(gpu.short_name, "r0p0")


def column_title(column: Column) -> str:
    name = labels.PIPELINE_NAMES[column]
    return f"Arith {name}" if column in UNITS else name.title()


def bound_columns(cycles: Cycles, shown: list[Column]) -> list[Column]:
    """All that tie for the most cycles."""
    return [name for name in shown if cycles.on(name) == cycles.most > 0]


def uniform_registers(cost: Cost) -> int:
    """They are allocated in pairs."""
    return cost.uniform_registers + cost.uniform_registers % 2


def property_names(stage: str) -> list[str]:
    return labels.stage_properties(stage)[: 1 if stage == "vertex" else None]


def driver() -> str:
    return f"asbru {compiler_version()}"


def opengles_extensions() -> list[str]:
    from asbru.frontend.glsl.language.extensions import supported_extensions

    versions = (100, OPENGLES_VERSION)
    return sorted({name for version in versions for name in supported_extensions(version, True)})
