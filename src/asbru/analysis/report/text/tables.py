"""Many reports at a glance: one program across GPUs, or a row for each shader."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NamedTuple

from asbru.analysis.report import labels
from asbru.analysis.report.model import Cost, Cycles, Part, Report
from asbru.analysis.report.text.program import cycle_cell, note_lines, occupancy, title
from asbru.analysis.report.text.terminal import columns, harmless, heading, styled

_SORT_KEYS: Final[dict[str, Callable[[Cost], float]]] = {
    "cycles": lambda cost: cost.worst.most,
    "arithmetic": lambda cost: cost.worst.arithmetic,
    "load-store": lambda cost: cost.worst.load_store,
    "varying": lambda cost: cost.worst.varying,
    "texture": lambda cost: cost.worst.texture,
    "registers": lambda cost: cost.work_registers,
    "spills": lambda cost: cost.spills,
    "fp16": lambda cost: cost.fp16_percent,
    "tuples": lambda cost: cost.steps,
}


class _Row(NamedTuple):
    report: Report
    stage: str
    part: Part


def _part_rows(reports: list[Report], sort: str) -> list[_Row]:
    """By name, or with the largest first. Ties stay in the order of the input."""
    rows = [
        _Row(report, shader.stage, part)
        for report in reports
        for shader in report.shaders
        for part in shader.parts
    ]
    if sort == "name":
        return sorted(rows, key=lambda row: row.report.file)
    return sorted(rows, key=lambda row: -_SORT_KEYS[sort](row.part.cost))


def summary_text(reports: list[Report], sort: str) -> list[str]:
    rows = _part_rows(reports, sort)
    if not rows:
        return []
    cores = list(dict.fromkeys(report.core for report in reports))
    shown = labels.cycle_columns("fragment", any(row.part.cost.total.units for row in rows))
    letters = [labels.PIPELINE_LETTERS[name] for name in shown]
    table = [heading("Cycles", "Bound", *letters, "Regs", "Occ.", "Spills", "16-bit", "Shader")]
    for report, stage, part in rows:
        cost, cycles = part.cost, part.cost.worst
        label = labels.part_label(stage, part.name) + f", {report.core}" * (len(cores) > 1)
        table.append(
            [
                styled(f"{cycles.most:.2f}", "bold") + (" " if cost.longest_path else "+"),
                labels.bound_letters(cycles),
                *(f"{cycles.on(name):.2f}" if cycles.has(name) else "-" for name in shown),
                str(cost.work_registers),
                occupancy(cost),
                styled(str(cost.spills), "red") if cost.spills else "-",
                f"{cost.fp16_percent}%",
                f"{harmless(report.file)}  {styled(label, 'dim')}",
            ]
        )
    table[0][0] += " "
    costs = [row.part.cost for row in rows]
    programs = labels.counted(len({row.report.file for row in rows}), "program")
    failed = len({report.file for report in reports if report.error is not None})
    notes = [
        f"{programs} on {labels.listed(cores)}; cycles are those of the longest path.",
        f"Of {labels.counted(len(rows), 'shader')}, "
        f"{sum(cost.occupancy_percent < 100 for cost in costs)} at half occupancy and "
        f"{sum(cost.spills > 0 for cost in costs)} with spills.",
    ]
    notes += labels.driver_note(rows[0].report)
    if any(cost.longest_path is None for cost in costs):
        notes.append("+ counts a loop of unknown length once; see --loop-count.")
    if failed:
        notes.append(styled(f"{labels.counted(failed, 'program')} did not compile.", "red"))
    return [*columns(table, "><" + ">" * (len(shown) + 4) + "<", indent=""), "", *notes]


def across_gpus_text(reports: list[Report], loop_count: int | None) -> list[str]:
    """`reports` are of one program, and all compiled."""
    lines = []
    for at, shader in enumerate(reports[0].shaders):
        for index, part in enumerate(shader.parts):
            parts = [report.shaders[at].parts[index] for report in reports]
            rows = [heading("", *(report.core for report in reports))]
            rows += _gpu_rows(shader.stage, parts)
            lines += [title(reports[0], shader.stage, part.name, core=""), ""]
            lines += [*columns(rows, "<" + ">" * len(reports)), ""]
            lines += note_lines(parts[0], loop_count)
    return [*lines, *labels.driver_note(reports[0])]


def _gpu_rows(stage: str, parts: list[Part]) -> list[list[str]]:
    costs = [part.cost for part in parts]

    def bound(cycles: Cycles | None) -> str:
        return "N/A" if cycles is None else f"{cycles.most:.2f}"

    rows = [
        ["Work registers", *(str(cost.work_registers) for cost in costs)],
        ["Occupancy", *(occupancy(cost) for cost in costs)],
        ["Uniform registers", *(str(cost.uniform_registers) for cost in costs)],
        ["Spills", *(str(cost.spills) for cost in costs)],
        ["16-bit arithmetic", *(f"{cost.fp16_percent}%" for cost in costs)],
        [],
        *(
            [f"{labels.PIPELINE_NAMES[name]} cycles", *(cycle_cell(c.total, name) for c in costs)]
            for name in labels.cycle_columns(stage, any(cost.total.units for cost in costs))
        ),
        ["Bound", *(labels.bound_letters(cost.total) for cost in costs)],
        [],
        ["Shortest path", *(bound(cost.shortest_path) for cost in costs)],
        ["Longest path", *(bound(cost.longest_path) for cost in costs)],
    ]
    if any(part.with_pilot for part in parts):
        moved = [(part.with_pilot or part.cost).total for part in parts]
        rows.append(["Total without work on uniforms", *map(bound, moved)])
    return rows
