"""`asbru diff`."""

from __future__ import annotations

import math
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asbru.cli import options as shared
from asbru.cli.output import EXIT_BUG, EXIT_FAILED, EXIT_OK
from asbru.cli.reporting import Batch, write_lines
from asbru.source.diagnostics import SourceError, whole_file

if TYPE_CHECKING:
    from asbru.analysis.report.model import Report


class DiffFormat(StrEnum):
    text = "text"
    markdown = "markdown"


def _parse_percent(text: str) -> float:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise typer.BadParameter(f"'{text}' is not a percentage, such as 0 or 2.5")
    return value


def diff_command(
    *,
    old: Annotated[
        Path, typer.Argument(metavar="OLD", help="A JSON report, a shader or a folder.")
    ],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Likewise; the kinds may differ.")],
    format: Annotated[
        DiffFormat,
        typer.Option("--format", metavar="FORM", help="text, or markdown for a pull request."),
    ] = DiffFormat.text,
    output: shared.OutputOption = None,
    fail_above: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=_parse_percent,
            help="Exit 1 if a shader's bound grows by more, or it spills more or loses occupancy.",
        ),
    ] = None,
    top: Annotated[
        int, typer.Option(min=0, metavar="N", help="The rows of each list; 0 gives all.")
    ] = 20,
    loop_count: shared.LoopCountOption = None,
    cores: shared.CoresOption = None,
    level: Annotated[
        int | None, shared.level_option(help="As in the other side's report, or else 2.")
    ] = None,
    flags: shared.CompileFlags,
    link: shared.LinkOption = False,
    variants: shared.VariantsOption = None,
    jobs: shared.JobsOption = 0,
    no_cache: shared.NoCacheOption = False,
) -> None:
    """Compare the costs of two reports, shaders, binaries or folders.

    \b
    asbru diff before.frag after.frag
    asbru diff mesa.g52.json.gz water.shader_test
    asbru diff baseline.json shaders/ --fail-above 2
    asbru diff main/shaders branch/shaders -c g31 -c g52 --format markdown
    """
    from msgspec.structs import replace

    from asbru.analysis.diff import layout
    from asbru.analysis.diff.compare import compare
    from asbru.analysis.diff.stored import StoredReports
    from asbru.analysis.report.build import Request
    from asbru.cli.batches import find_programs
    from asbru.driver.inputs import input_file

    files = {path: input_file(path) for path in dict.fromkeys([old, new]) if not path.is_dir()}
    stored = StoredReports(files)
    pilot = flags.options().contract.runs_pilots if flags.pilot or flags.driver else None
    settings = stored.settings(level, pilot, loop_count)
    options = replace(flags.options(level=settings.level), pilot=settings.pilot)
    targets = [replace(options, core=core) for core in shared.chosen_cores(cores or stored.cores())]
    request = Request(loop_count=settings.loop_count, uniform_work=False, use_cache=not no_cache)
    statuses = [EXIT_OK]

    def reports_at(path: Path) -> list[Report]:
        if path in stored:
            return stored.reports(path, [target.gpu.name for target in targets])
        inputs = find_programs([files.get(path, path)], options, link, variants)
        for file in (file for program in inputs for file in program.files):
            file.read()  # A shader that cannot be read is a mistake, not one that was gained.
        batch = Batch(inputs, targets, jobs)
        reports = batch.all_reports(request)
        if batch.status == EXIT_BUG:  # That the old side does not compile is no failure.
            statuses.append(EXIT_BUG)
        return reports

    before, after = reports_at(old), reports_at(new)
    comparison = compare(before, after)
    if not (comparison.changes or comparison.broken):
        side, cause = new, f"no shader here matches one of {old}"
        if all(report.error for report in before):
            side, cause = old, "no shader here compiles"
        error = SourceError(f"{cause}, so nothing was compared", whole_file(str(side)))
        print(error, file=sys.stderr)
        raise typer.Exit(max(*statuses, EXIT_FAILED))
    sections = layout.sections(comparison, fail_above, top, stored.notes([old, new]))
    write_lines(
        output, (layout.as_text if format is DiffFormat.text else layout.as_markdown)(sections)
    )
    if comparison.broken or (fail_above is not None and comparison.failures(fail_above)):
        statuses.append(EXIT_FAILED)
    raise typer.Exit(max(statuses))
