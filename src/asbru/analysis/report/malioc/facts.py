"""What malioc's text and JSON both say about the tool, a GPU and a shader's kind."""

from __future__ import annotations

from typing import Final, NamedTuple

from asbru.analysis.report.document import compiler_version
from asbru.analysis.report.model import Report

REVISION: Final = "r0p0"  # The figures are the same for every revision.
OPENGLES_VERSION: Final = 310
VULKAN_VERSION: Final = 1.1


class Job(NamedTuple):
    """`api` is OpenGL ES or Vulkan. `stage` is what was asked for, in case nothing compiled."""

    report: Report
    api: str
    stage: str | None


def driver() -> str:
    return f"asbru {compiler_version()}"


def opengles_extensions() -> list[str]:
    from asbru.frontend.glsl.language.extensions import supported_extensions

    versions = (100, OPENGLES_VERSION)
    return sorted({name for version in versions for name in supported_extensions(version, True)})
