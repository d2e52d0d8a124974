"""What the editor shows of one shader, as text for each line. This runs in the worker.

Lines and columns count from 0, in characters. What happens in an included file is shown at its
`#include`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Final

from msgspec.structs import replace

from asbru.analysis.report import labels
from asbru.analysis.report.build import Request, report_on
from asbru.analysis.report.lines import located_steps
from asbru.analysis.report.model import Column, Cycles, Part
from asbru.driver.compile import compile_input
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.isa.architecture import architecture_of
from asbru.isa.binary import Program
from asbru.source.diagnostics import Diagnostic, SourceError
from asbru.source.files import decode_text

_MAIN: Final = re.compile(r"\s*void\s+main\b")
_INCLUDE: Final = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
_HOVER_INSTRUCTIONS: Final = 60  # More would not fit on a screen.


@dataclass
class Problem:
    line: int
    column: int
    message: str


@dataclass
class Annotations:
    problems: list[Problem] = field(default_factory=list)
    hints: dict[int, str] = field(default_factory=dict)
    hovers: dict[int, str] = field(default_factory=dict)  # Markdown
    lenses: list[tuple[int, str]] = field(default_factory=list)


def annotate(options: Options, source: Input) -> Annotations:
    file = source.files[0]
    document = _Document(file.path, decode_text(file.read()).split("\n"))
    try:
        program = compile_input(source, replace(options, debug=True))
    except SourceError as error:
        return Annotations([document.problem(each) for each in error.diagnostics])
    report = report_on(program, source, options, Request(lines=True, uniform_work=False))
    found = Annotations()
    hints: dict[int, list[str]] = defaultdict(list)
    hovers: dict[int, list[str]] = defaultdict(list)
    for stage, shader in enumerate(report.shaders):
        pipelines = labels.stage_pipelines(shader.stage)
        columns = labels.cycle_columns(shader.stage, shader.parts[0].cost.total.units is not None)
        for index, part in enumerate(shader.parts):
            label = labels.part_label(shader.stage, part.name)
            costs = document.costs(part)
            code = _code_by_line(document, program, stage, index)
            for line, cycles in costs.items():
                if short := _spelled(cycles, pipelines, labels.PIPELINE_LETTERS):
                    hints[line].append(f"{part.name}: " * (len(shader.parts) > 1) + short)
                long = (
                    _spelled(cycles, columns, {name: labels.in_prose(name) for name in columns})
                    or "no"
                )
                hovers[line].append(f"**{label}**: {long} cycles\n{_listing(code[line])}")
            totals = f"{label} on {report.core}: {_totals(part)}"
            found.lenses.append((document.main_before(max(costs, default=0)), totals))
    found.hints = {line: "; ".join(each) for line, each in sorted(hints.items())}
    found.hovers = {line: "\n".join(each) for line, each in hovers.items()}
    return found


class _Document:
    def __init__(self, path: str, lines: list[str]) -> None:
        self._path = path
        self._mains = [number for number, line in enumerate(lines) if _MAIN.match(line)]
        self._includes = {
            PurePath(found[1]).name: number
            for number, line in enumerate(lines)
            if (found := _INCLUDE.match(line))
        }

    def line_of(self, file: str, line: int) -> int | None:
        """Where to show a source line. A nested include is shown at the first `#include`."""
        if not line:
            return None
        if file == self._path:
            return line - 1
        return self._includes.get(PurePath(file).name, min(self._includes.values(), default=None))

    def problem(self, diagnostic: Diagnostic) -> Problem:
        at = diagnostic.position
        line = self.line_of(at.file.name, at.line) or 0
        if at.file.name == self._path:
            return Problem(line, max(at.column - 1, 0), diagnostic.message)
        return Problem(line, 0, str(diagnostic))

    def costs(self, part: Part) -> dict[int, list[Cycles]]:
        costs = defaultdict(list)
        for each in part.lines:
            if (line := self.line_of(each.file, each.line)) is not None:
                costs[line].append(each.cycles)
        return costs

    def main_before(self, line: int) -> int:
        """The line of the `main` that a line belongs to, since a file may hold two stages."""
        return max(
            (main for main in self._mains if main <= line), default=min(self._mains, default=0)
        )


def _code_by_line(
    document: _Document, program: Program, stage: int, part: int
) -> dict[int | None, list[str]]:
    shader = program.shaders[stage]
    code = defaultdict(list)
    for node in located_steps(shader, architecture_of(program.gpu).part_steps(shader), part):
        for operation, place in (each for step in node for each in step.operations):
            if not operation.is_filler:
                code[document.line_of(place.file, place.line)].append(operation.text())
    return code


def _listing(code: list[str]) -> str:
    shown = code[:_HOVER_INSTRUCTIONS]
    shown += [f"... and {len(code) - len(shown)} more"] * (len(code) > len(shown))
    return "\n".join(["```text", *shown, "```", ""]) if code else ""


def _spelled(cycles: list[Cycles], pipelines: Sequence[Column], names: dict[Column, str]) -> str:
    sums = {name: sum(each.on(name) for each in cycles) for name in pipelines}
    return ", ".join(f"{total:.2f} {names[name]}" for name, total in sums.items() if total)


def _totals(part: Part) -> str:
    cost = part.cost
    cycles = f"{cost.worst.most:.2f}{'' if cost.longest_path else '+'} cycles"
    facts = [
        cycles + f" ({labels.bound_names(cost.worst)})" * bool(cost.worst.bound),
        labels.counted(cost.work_registers, "register"),
        f"{cost.occupancy_percent}% occupancy",
    ]
    return ", ".join(facts + [labels.counted(cost.spills, "spill")] * (cost.spills > 0))
