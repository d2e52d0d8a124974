"""Source text for a terminal: annotated with each line's cost, or a few lines of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Final

from asbru.analysis.report import labels
from asbru.analysis.report.model import Line, Part, Place
from asbru.analysis.report.text.terminal import columns, harmless, heading, shortened, styled
from asbru.isa.abi import HALF_REGISTERS

_HOT_SHARE: Final = 0.1
_BAR_CELLS: Final = 6
_CONTEXT_LINES: Final = 2
_LONGEST_GAP: Final = 12
_LINES_QUOTED: Final = 4

Sources = Mapping[str, list[str]]
"""The lines of each source file, by its name."""


def excerpt(places: Sequence[Place], sources: Sources, indent: str) -> list[str]:
    """The first few of these lines, if their text is known."""
    rows = [
        [styled(str(place.line), "dim"), shortened(text.strip())]
        for place in places[:_LINES_QUOTED]
        for text in sources.get(place.file, [])[place.line - 1 : place.line]
    ]
    return columns(rows, "><", indent)


def annotated_source(program: str, stage: str, part: Part, sources: Sources) -> list[str]:
    """The bars are for the bound pipeline."""
    total = part.cost.total
    pipelines = labels.cycle_columns(stage, bool(total.units))
    bound = total.bound[0] if total.bound else "arithmetic"
    costliest = max(line.cycles.on(bound) for line in part.lines)

    def figures(line: Line) -> list[str]:
        spent = line.cycles.on(bound)
        bar = "#" * round(_BAR_CELLS * spent / costliest) if costliest else ""
        return [
            *(f"{value:.2f}" if (value := line.cycles.on(name)) else "" for name in pipelines),
            styled(
                str(line.live_registers or ""), "yellow" * (line.live_registers > HALF_REGISTERS)
            ),
            styled(bar, "red" if spent >= _HOT_SHARE * total.most else "dim"),
        ]

    blank = [""] * (len(pipelines) + 2)
    letters = [labels.PIPELINE_LETTERS[name] for name in pipelines]
    rows = [heading(*letters, "Live", "", "Line", "")]
    files = list(dict.fromkeys(line.file for line in part.lines if line.line))
    for file in files:
        costed = {line.line: line for line in part.lines if line.file == file}
        text = sources.get(file, [])
        if files != [program]:
            rows.append([*blank, "", styled(harmless(file), "bold")])
        for number in _shown_lines(list(costed), len(text)):
            if number is None:
                rows.append([*blank, styled("...", "dim")])
                continue
            source = shortened("".join(text[number - 1 : number]))
            cells = figures(costed[number]) if number in costed else blank
            rows.append([*cells, styled(str(number), "dim"), source])
    for line in part.lines:
        if not line.line and line.cycles.most:
            rows.append([*figures(line), "", styled("(code that belongs to no line)", "dim")])
    rows.append(
        [*(styled(f"{total.on(name):.2f}", "bold") for name in pipelines), *blank[:3], "total"]
    )
    hint = ["", "  The input records no lines. For SPIR-V, compile with -g."] * (not files)
    return [*columns(rows, ">" * (len(pipelines) + 1) + "<><"), *hint]


def _shown_lines(costed: list[int], length: int) -> list[int | None]:
    """Lines with a cost, and what lies near them; None stands for a long stretch with none."""
    shown: list[int | None] = []
    last = 0
    for number in costed:
        start = last + 1
        if number - last > _LONGEST_GAP or not length:
            shown += range(start, min(start + _CONTEXT_LINES * (last > 0), length + 1))
            shown += [None] * bool(length)
            start = number - _CONTEXT_LINES * bool(length)
        shown += range(start, number + 1)
        last = number
    return [*shown, *range(last + 1, min(last + _CONTEXT_LINES, length + 1))]
