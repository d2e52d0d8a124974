"""One program's report for a terminal."""

from __future__ import annotations

import textwrap
from typing import Final

from asbru.analysis.report import labels
from asbru.analysis.report.advice import wording
from asbru.analysis.report.model import (
    Column,
    Cost,
    Cycles,
    Part,
    Report,
    ShaderReport,
)
from asbru.analysis.report.text.listing import Sources, annotated_source, excerpt
from asbru.analysis.report.text.terminal import columns, harmless, heading, styled

_TEXT_WIDTH: Final = 88
_ADVICE_INDENT: Final = " " * 4


def report_text(
    report: Report, sources: Sources, loop_count: int | None, advised: bool
) -> list[str]:
    lines = []
    for shader in report.shaders:
        for part in shader.parts:
            lines += [title(report, shader.stage, part.name), ""]
            lines += [*_resources(part.cost, report.core), "", *_cycle_table(shader, part), ""]
            lines += note_lines(part, loop_count)
            if part.lines:
                lines += [*annotated_source(report.file, shader.stage, part, sources), ""]
        lines += [*_properties(shader, report.core), ""]
        lines += _advice(shader, sources) if advised else []
    lines += [*labels.driver_note(report), ""] if report.driver else []
    return lines


def title(report: Report, stage: str, part: str, core: str | None = None) -> str:
    what = f"{stage} shader" if part == "main" else f"{stage} shader, {part} half"
    where = report.core if core is None else core
    return f"{styled(harmless(report.file), 'bold')}: {what}" + f", on {where}" * bool(where)


def note_lines(part: Part, loop_count: int | None) -> list[str]:
    notes = [f"  {harmless(note)}" for note in labels.notes(part, loop_count)]
    return [*notes, ""] if notes else []


def occupancy(cost: Cost) -> str:
    return styled(f"{cost.occupancy_percent}%", "yellow" * (cost.occupancy_percent < 100))


def cycle_cell(cycles: Cycles, column: Column) -> str:
    if not cycles.has(column):
        return "-"
    units = cycles.busiest_units if "arithmetic" in cycles.bound else []
    return styled(f"{cycles.on(column):.2f}", "bold" * (column in (*cycles.bound, *units)))


def _resources(cost: Cost, core: str) -> list[str]:
    styles = {
        "Work registers": "yellow" * (cost.occupancy_percent < 100),
        "Spilling": "red" * (cost.spills > 0),
    }
    rows = [
        (name, styled(text, styles.get(name, "")))
        for name, text in labels.resource_rows(cost, core)
    ]
    return columns(rows, "<<")


def _cycle_table(shader: ShaderReport, part: Part) -> list[str]:
    pipelines = labels.cycle_columns(shader.stage, bool(part.cost.total.units))
    rows = [heading("Cycles", *(labels.PIPELINE_NAMES[name] for name in pipelines), "Bound")]
    for label, cycles in labels.path_rows(part):
        if cycles is None:
            rows.append([label, *("N/A" for _ in pipelines), "N/A"])
        else:
            cells = [cycle_cell(cycles, name) for name in pipelines]
            rows.append([label, *cells, labels.bound_names(cycles)])
    rows[0][0] += " " * (len("Uniform registers") - len("Cycles"))
    return columns(rows, "<" + ">" * len(pipelines) + "<")


def _properties(shader: ShaderReport, core: str) -> list[str]:
    rows = [
        (name, styled(harmless(answer), "dim" * (answer == "no")))
        for name, answer in labels.property_rows(shader, core)
    ]
    return columns(rows, "<<")


def _advice(shader: ShaderReport, sources: Sources) -> list[str]:
    if not shader.advice:
        return [f"  {wording.NO_ADVICE}", ""]
    lines = [f"  {styled('Advice', 'bold')}", ""]
    for advice in shader.advice:
        lines.append(f"  {styled(harmless(wording.location(advice)), 'bold')}")
        lines += excerpt(advice.places, sources, _ADVICE_INDENT)
        lines += _wrapped(advice.message)
        measured = _wrapped(wording.saving(advice))
        lines += [*(styled(line, "green") for line in measured), ""]
    return lines


def _wrapped(text: str) -> list[str]:
    lines = textwrap.wrap(harmless(text), _TEXT_WIDTH, break_on_hyphens=False)
    return [_ADVICE_INDENT + line for line in lines]
