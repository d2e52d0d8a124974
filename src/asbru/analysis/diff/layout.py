"""A comparison as sentences and tables, then as text or Markdown."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from asbru.analysis.diff.blame import blame
from asbru.analysis.diff.budget import Budget
from asbru.analysis.diff.compare import Addition, Change, Comparison, Total, growth, percent
from asbru.analysis.diff.sides import Side
from asbru.analysis.report import labels
from asbru.analysis.report.model import PIPELINES, UNITS
from asbru.analysis.report.text.terminal import columns, harmless, heading, shortened, styled

_BACKTICKS: Final = re.compile("`+")


class Verbatim(str):
    """A user's text, which Markdown must not interpret."""


class Section(NamedTuple):
    """A title, a table whose `alignment` has a < or > for each column, and a closing note."""

    title: str
    style: str = ""
    header: tuple[str, ...] = ()
    alignment: str = ""
    rows: tuple[tuple[str, ...], ...] = ()
    note: str = ""


def sections(
    comparison: Comparison, verdict: Section, top: int, extras: list[Section], notes: list[str]
) -> list[Section]:
    """Each list has `top` rows at most, or all if that is 0. Failures are never cut short."""
    helped, hurt = comparison.with_verdict("helped"), comparison.with_verdict("hurt")
    headline = (
        f"{labels.counted(len(comparison.changes), 'shader')} compared: {len(helped)} helped, "
        f"{len(hurt)} hurt, {len(comparison.changes) - len(helped) - len(hurt)} unchanged; "
        f"{len(comparison.gained)} gained, {len(comparison.lost)} lost."
    )
    tables = [
        _absences("Not compiling", "red", comparison.broken, Verbatim),
        _shortened(_changes("Hurt", "red", hurt), top),
        *(_shortened(each, 3 * top) for each in extras),
        _shortened(_changes("Helped", "green", helped), top),
        _shortened(_additions(comparison.gained), top),
        _shortened(_absences("Renamed", "bold", comparison.renamed, Verbatim), top),
        _shortened(_absences("Lost", "bold", comparison.lost), top),
        *(_totals(core, totals, comparison) for core, totals in comparison.totals().items()),
    ]
    if any(change.by_total for change in helped + hurt):
        notes = [*notes, "* counts a loop of unknown length once; --loop-count gives it a length."]
    found = [verdict, Section(headline), *(table for table in tables if table.rows)]
    return found + [Section("", note=note) for note in notes]


def _totals(core: str, totals: list[Total], comparison: Comparison) -> Section:
    several = sum(change.subject.core == core for change in comparison.changes) > 1

    def row(total: Total) -> tuple[str, ...]:
        digits = 2 if total.measure.endswith("cycles") else 0
        amounts = f"{total.old:,.{digits}f}", f"{total.new:,.{digits}f}"
        mean = "-" if total.mean_growth is None else percent(total.mean_growth)
        spread = (mean, str(total.helped), str(total.hurt)) * several
        return total.measure, *amounts, percent(growth(total.old, total.new)), *spread

    header = ("", "Old", "New", "Change", *("Geomean", "Helped", "Hurt") * several)
    rows = tuple(row(total) for total in totals if total.old or total.new)
    return Section(f"Totals on {core}", "bold", header, "<" + ">" * (len(header) - 1), rows)


def _changes(title: str, style: str, changes: list[Change]) -> Section:
    rows = tuple(
        (
            Verbatim(change.subject.name),
            f"{change.old.cycles.most:.2f}",
            f"{change.new.cycles.most:.2f}",
            percent(change.growth) + ("*" if change.by_total else ""),
            _details(change),
        )
        for change in changes
    )
    header = ("Shader", "Old", "New", "Change", "")
    return Section(f"{title}, in cycles of the bound", style, header, "<>>><", rows)


def _details(change: Change) -> str:
    old, new = change.old, change.new
    bounds = dict.fromkeys(labels.bound_names(side.cycles) for side in (old, new))
    phrases = ["bound by " + ", then by ".join(bounds)] if change.growth else []
    phrases += [
        f"{labels.in_prose(name)} {old.cycles.on(name):.2f} -> {value:.2f}"
        for name in PIPELINES + UNITS
        if not change.growth and (value := new.cycles.on(name)) != old.cycles.on(name)
    ]
    if old.occupancy_percent != new.occupancy_percent:
        phrases.append(f"occupancy {old.occupancy_percent}% -> {new.occupancy_percent}%")
    if old.spills != new.spills:
        phrases.append(f"spills {old.spills} -> {new.spills}")
    phrases += sorted(new.late_depth - old.late_depth)
    phrases += ["depth is earlier"] * bool(old.late_depth - new.late_depth)
    return "; ".join(phrases)


def _additions(additions: list[Addition]) -> Section:
    rows = tuple(
        (
            Verbatim(subject.name),
            f"{figures.cycles.most:.2f}",
            labels.bound_names(figures.cycles),
            str(figures.registers),
            f"{figures.occupancy_percent}%",
            reason + f", {labels.counted(figures.spills, 'spill')}" * (figures.spills > 0),
        )
        for subject, figures, reason in sorted(
            additions, key=lambda each: -each.figures.cycles.most
        )
    )
    header = ("Shader", "Cycles", "Bound", "Registers", "Occupancy", "")
    return Section("Gained", "bold", header, "<><>><", rows)


def blame_section(comparison: Comparison, old: Side, new: Side) -> Section:
    rows = []
    for change in comparison.with_verdict("hurt"):
        texts = (
            old.texts.get(change.subject.old_program, {}),
            new.texts.get(change.subject.program, {}),
        )
        for place, why, text in blame(change, *texts):
            where = f"{new.relative(place.file)}:{place.line}"
            why += f" on {change.subject.core}" * (
                len(comparison.cores) > 1 and why.endswith("cycles")
            )
            rows.append((Verbatim(where), why, Verbatim(shortened(text)) if text else ""))
    return Section(
        "Lines to blame", "red", ("Line", "Why", "Source"), "<<<", tuple(dict.fromkeys(rows))
    )


def pictures_section(seen: dict[str, str]) -> Section:
    return _absences("Pictures", "bold", list(seen.items()), Verbatim)


def _absences(
    title: str, style: str, absences: Sequence[tuple[str, str]], kind: type[str] = str
) -> Section:
    rows = tuple((Verbatim(name), kind(reason)) for name, reason in absences)
    return Section(title, style, (), "<<", rows)


def _shortened(section: Section, top: int) -> Section:
    if not 0 < top < len(section.rows):
        return section
    note = f"{len(section.rows) - top:,} more; --top 0 lists all."
    return section._replace(rows=section.rows[:top], note=note)


def verdict_section(comparison: Comparison, limit: float | None, budget: Budget | None) -> Section:
    if failures := comparison.failures(limit, budget):
        return _absences(f"Failed: {labels.counted(len(failures), 'shader')}", "red", failures)
    if comparison.broken:
        return Section("Failed: not everything compiles.", "red")
    rules = (
        [] if limit is None else [f"has bound cycles up by over {limit:g}% or another regression"]
    )
    rules += ["goes over the budget"] * (budget is not None)
    if rules:
        return Section(f"Passed: no shader {', or '.join(rules)}.", "green")
    helped, hurt = comparison.with_verdict("helped"), comparison.with_verdict("hurt")
    setbacks = list(dict.fromkeys(each for change in hurt for each in change.setbacks))
    if hurt:
        title = f"Worse: {labels.counted(len(hurt), 'shader')}"
        return Section(
            f"{title}, with {labels.listed(setbacks)}." if setbacks else f"{title}.", "red"
        )
    return Section("Better: no shader is hurt." if helped else "No change in cost.", "green")


def as_text(parts: list[Section]) -> list[str]:
    lines = []
    for section in parts:
        rows = [heading(*section.header)] if section.header else []
        rows += [[harmless(cell) for cell in row] for row in section.rows]
        lines += [styled(section.title, section.style)] * bool(section.title)
        lines += columns(rows, section.alignment)
        lines += ["  " * bool(rows) + harmless(section.note)] * bool(section.note)
        lines.append("")
    return lines


def as_markdown(parts: list[Section]) -> list[str]:
    lines = []
    for section in parts:
        if section.title:
            lines += [f"**{section.title}**", ""]
        if section.header:
            rule = tuple("--:" if side == ">" else "---" for side in section.alignment)
            table = (section.header, rule, *section.rows)
            lines += [f"| {' | '.join(map(_table_cell, row))} |" for row in table]
        else:
            lines += [f"- {': '.join(map(_inline, row))}" for row in section.rows]
        lines += [""] * bool(section.rows)
        lines += [_inline(section.note), ""] * bool(section.note)
    return lines


def _table_cell(text: str) -> str:
    return _inline(text).replace("|", r"\|")


def _inline(text: str) -> str:
    if not isinstance(text, Verbatim):
        return text.replace("*", r"\*").replace("->", "→")
    ticks = max(map(len, _BACKTICKS.findall(text)), default=0)
    fence, gap = "`" * (ticks + 1), " " * bool(ticks)
    return f"{fence}{gap}{harmless(text)}{gap}{fence}"
