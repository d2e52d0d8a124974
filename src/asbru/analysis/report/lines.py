"""Shares a part's total cycles among the source lines that its instructions came from."""

from __future__ import annotations

from collections import defaultdict
from typing import Final, NamedTuple

from asbru.analysis.report.model import Cycles, Line, Place
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import DebugInfo, Shader
from asbru.isa.steps import Operation, StepGraph
from asbru.isa.work import Work, total_work

NO_PLACE: Final = Place("", 0)


class LocatedStep(NamedTuple):
    """A step's instructions with their source lines, and the registers in use after it."""

    operations: list[tuple[Operation, Place]]
    live_registers: int


def located_steps(shader: Shader, parts: list[StepGraph], index: int) -> list[list[LocatedStep]]:
    """For each node of one part of a shader that was compiled with `debug`."""
    debug = shader.debug
    assert debug is not None
    entries = iter(debug.tuples[sum(part.step_count() for part in parts[:index]) :])

    def locate(step: list[Operation]) -> LocatedStep:
        entry = next(entries)
        sources = (entry.fma_file, entry.fma_line), (entry.add_file, entry.add_line)
        places = [_place(debug, file, line) for file, line in sources]
        return LocatedStep(list(zip(step, places, strict=False)), entry.live_registers)

    return [[locate(step) for step in node.steps] for node in parts[index].nodes]


def line_costs(shader: Shader, nodes: list[list[LocatedStep]], gpu: Gpu) -> list[Line]:
    shares: dict[Place, list[Work]] = defaultdict(list)
    live: dict[Place, int] = defaultdict(int)
    for step in (step for node in nodes for step in node):
        for operation, place in step.operations:
            if not operation.is_filler:
                shares[place].append(operation.work)
                live[place] = max(live[place], step.live_registers)
    assert shader.debug is not None
    for preload, (file, line) in zip(shader.message_preloads, shader.debug.preloads, strict=True):
        shares[_place(shader.debug, file, line)].append(preload.work())
    totals = {place: total_work(shares[place]) for place in sorted(shares)}
    whole = total_work(totals.values())
    return [
        Line(place.file, place.line, Cycles.spent(work, gpu, whole), live[place])
        for place, work in totals.items()
    ]


def _place(debug: DebugInfo, file: int, line: int) -> Place:
    return Place(debug.files[file], line) if line else NO_PLACE
