"""The function behind `asbru.report`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from asbru.analysis.report.build import Request, build_report, describe_shaders
from asbru.analysis.report.model import MOST_LOOP_COUNT, Report
from asbru.driver.api import AnyPath, program_input
from asbru.driver.options import Options
from asbru.isa.binary import Program


def report(
    source: AnyPath | Sequence[AnyPath] | Mapping[str, str | bytes] | Program,
    options: Options | None = None,
    *,
    lines: bool = False,
    advice: bool = False,
    loop_count: int | None = None,
) -> Report:
    """The costs of one program, compiled or as for `compile`, as in the JSON report.

    Raises SourceError if the input is wrong.
    """
    if loop_count is not None and not 1 <= loop_count <= MOST_LOOP_COUNT:
        raise ValueError(f"the loop count is from 1 to {MOST_LOOP_COUNT}, not {loop_count}")
    if isinstance(source, Program):
        if advice or options:
            raise ValueError("advice and options need the source, not a Program")
        if lines and not all(shader.debug for shader in source.shaders):
            raise ValueError("lines need a Program that was compiled with Options(debug=True)")
        return Report("<program>", source.gpu.name, describe_shaders(source, {}, loop_count, lines))
    request = Request(loop_count=loop_count, lines=lines, advice=advice, use_cache=False)
    return build_report(program_input(source), options or Options(), request)
