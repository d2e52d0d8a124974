"""`asbru diff`."""

from __future__ import annotations

import contextlib
import math
import os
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
    from asbru.analysis.diff.compare import Comparison
    from asbru.analysis.diff.sides import Side
    from asbru.analysis.report.build import Request
    from asbru.driver.options import Options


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
        Path,
        typer.Argument(
            metavar="OLD", help="A JSON report, a shader, a folder, or a git revision of NEW."
        ),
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
            help="Exit 1 if a shader's bound grows by more, or on any other regression.",
        ),
    ] = None,
    top: Annotated[
        int, typer.Option(min=0, metavar="N", help="The rows of each list; 0 gives all.")
    ] = 20,
    pictures: Annotated[
        bool, typer.Option("--pictures", help="Draw both versions, and show where they differ.")
    ] = False,
    pictures_dir: Annotated[
        Path, typer.Option(metavar="DIR", help="Where those pictures go.")
    ] = Path("asbru-pictures"),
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
    asbru diff origin/main shaders/ --pictures
    asbru diff baseline.json shaders/ --fail-above 2
    asbru diff main/shaders branch/shaders -c g31 -c g52 --format markdown
    """
    from msgspec.structs import replace

    from asbru.analysis.diff import layout
    from asbru.analysis.diff.budget import find_budget
    from asbru.analysis.diff.compare import compare
    from asbru.analysis.diff.revision import Revision
    from asbru.analysis.diff.sides import Side
    from asbru.analysis.diff.stored import StoredReports
    from asbru.analysis.report.build import Request
    from asbru.cli.batches import find_programs
    from asbru.driver.inputs import InputFile, input_file

    revision = None if str(old) == "-" or os.path.lexists(old) else Revision(old.as_posix(), new)
    sides = dict.fromkeys([new] if revision else [old, new])
    files = {path: input_file(path) for path in sides if not path.is_dir()}
    stored = StoredReports(files)
    pilot = flags.options().contract.runs_pilots if flags.pilot or flags.driver else None
    settings = stored.settings(level, pilot, loop_count)
    options = replace(flags.options(level=settings.level), pilot=settings.pilot)
    targets = [replace(options, core=core) for core in shared.chosen_cores(cores or stored.cores())]
    request = Request(loop_count=settings.loop_count, uniform_work=False, use_cache=not no_cache)
    statuses = [EXIT_OK]

    variants = variants and variants.resolve()
    if pictures and any(path in stored for path in sides):
        raise typer.BadParameter("a report cannot be drawn", param_hint="--pictures")

    def side_at(path: Path | InputFile, targets: list[Options]) -> Side:
        batch = Batch(find_programs([path], targets[0], link, variants), targets, jobs)
        side = _compiled_side(batch, request, pictures)
        if batch.status == EXIT_BUG:  # That the old side does not compile is no failure.
            statuses.append(EXIT_BUG)
        return side

    def given_side(path: Path) -> Side:
        if path in stored:
            return Side(stored.reports(path, [target.gpu.name for target in targets]))
        return side_at(files.get(path, path), targets)

    if revision is None:
        before = given_side(old)
    elif new in stored:
        raise typer.BadParameter("with a revision, give shaders and not a report", param_hint="NEW")
    else:
        with revision.checked_out(options) as (path, folders):
            before = (
                side_at(path, [replace(each, include_dirs=folders) for each in targets])
                if path
                else Side([])
            )
    after = given_side(new)
    comparison = compare(before, after, same_names=revision is not None)
    budget = find_budget(new) or find_budget(Path())
    is_budgeted = budget is not None and any(
        budget.covers(each.subject) for each in comparison.gained
    )
    if not (comparison.changes or comparison.broken or is_budgeted):
        side, cause = new, f"no shader here matches one of {old}"
        if all(report.error for report in before.reports):
            side, cause = old, "no shader here compiles" if before.reports else f"it has no {new}"
        error = SourceError(f"{cause}, so nothing was compared", whole_file(str(side)))
        print(error, file=sys.stderr)
        raise typer.Exit(max(*statuses, EXIT_FAILED))
    extras = [layout.blame_section(comparison, before, after)]
    if pictures:
        extras.append(layout.pictures_section(_draw(comparison, before, after, pictures_dir)))
    verdict = layout.verdict_section(comparison, fail_above, budget)
    sections = layout.sections(comparison, verdict, top, extras, stored.notes([old, new]))
    as_lines = layout.as_text if format is DiffFormat.text else layout.as_markdown
    write_lines(output, as_lines(sections))
    if comparison.broken or comparison.failures(fail_above, budget):
        statuses.append(EXIT_FAILED)
    raise typer.Exit(max(statuses))


def _compiled_side(batch: Batch, request: Request, keeps_binaries: bool) -> Side:
    from msgspec.structs import replace

    from asbru.analysis.diff.sides import Side
    from asbru.analysis.report.machine_code import is_machine_code
    from asbru.analysis.report.sources import source_lines
    from asbru.driver.cache import compile_cached

    files = [file for program in batch.inputs for file in program.files]
    for file in files:
        file.read()  # A shader that cannot be read is a mistake, not one that was gained.
    has_source = not any(map(is_machine_code, files))
    side = Side(batch.all_reports(replace(request, lines=has_source)))
    options = replace(batch.targets[0], debug=True)  # As for the report, so the cache has it.
    for program in batch.inputs if has_source else ():
        with contextlib.suppress(SourceError):
            side.inputs[program.name] = program
            side.texts[program.name] = source_lines(program, options)
            if keeps_binaries:
                side.binaries[program.name] = compile_cached(program, options, request.use_cache)
    return side


def _draw(comparison: Comparison, old: Side, new: Side, folder: Path) -> dict[str, str]:
    """What was seen of each program whose text has changed."""
    from asbru.analysis.diff.pictures import compare_pictures

    pairs = {each.subject.program: each.subject.old_program for each in comparison.changes}
    return {
        new.relative(name): compare_pictures(
            old.binaries[was], new.binaries[name], new.inputs[name], folder
        )
        for name, was in pairs.items()
        if was in old.binaries and name in new.binaries
        if list(old.texts[was].values()) != list(new.texts[name].values())
    }
