"""`asbru report`."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Final

import typer

from asbru.cli import options as shared
from asbru.cli.output import EXIT_OK
from asbru.cli.reporting import Batch, write_lines

if TYPE_CHECKING:
    from asbru.analysis.report.build import Request
    from asbru.analysis.report.model import Report
    from asbru.driver.inputs import Input
    from asbru.driver.options import Options

_HINT: Final = "--lines gives each line's cost; --advice tries changes and measures them."


class ReportFormat(StrEnum):
    text = "text"
    json = "json"
    shader_db = "shader-db"
    html = "html"


class Order(StrEnum):
    cycles = "cycles"
    arithmetic = "arithmetic"
    load_store = "load-store"
    varying = "varying"
    texture = "texture"
    registers = "registers"
    spills = "spills"
    fp16 = "fp16"
    tuples = "tuples"
    by_name = "name"


def _show_schema(wanted: bool) -> None:
    if wanted:
        from asbru.analysis.report.document import report_schema

        print(report_schema())
        raise typer.Exit


def report_command(
    *,
    files: shared.FilesArgument,
    format: Annotated[
        ReportFormat,
        typer.Option(
            "--format", metavar="FORM", help="text, json, shader-db, or html: one offline page."
        ),
    ] = ReportFormat.text,
    output: shared.OutputOption = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Show cycles and live registers for each line.")
    ] = False,
    advice: Annotated[
        bool | None,
        typer.Option(
            "--advice/--no-advice",
            help="Try changes, measuring each by compiling again. On for one program's html.",
        ),
    ] = None,
    loop_count: shared.LoopCountOption = None,
    sort: Annotated[
        Order | None,
        typer.Option(
            metavar="KEY",
            help=f"Give a row for each shader, as for a folder, by {', '.join(Order)}.",
        ),
    ] = None,
    schema: Annotated[
        bool,
        typer.Option(
            "--schema", callback=_show_schema, is_eager=True, help="Print the JSON schema."
        ),
    ] = False,
    cores: shared.CoresOption = None,
    level: shared.LevelOption = shared.DEFAULT_LEVEL,
    flags: shared.CompileFlags,
    link: shared.LinkOption = False,
    variants: shared.VariantsOption = None,
    jobs: shared.JobsOption = 0,
    no_cache: shared.NoCacheOption = False,
    watch: shared.WatchOption = False,
    cluster: shared.ClusterOption = None,
) -> None:
    """Show what shaders cost, and what would make them cheaper.

    \b
    asbru report water.frag --lines --advice
    asbru report water.frag -c g31 -c g52 -c g76
    asbru report --link water.vert water.frag --format html -o water.html
    asbru report shaders/ --sort registers
    asbru report water.bin listing.asm capture.g52.json.gz
    """
    from msgspec.structs import replace

    from asbru.analysis.report.build import Request
    from asbru.cli.batches import input_rounds
    from asbru.driver.inputs import find_inputs

    options = flags.options(level=level)
    targets = [replace(options, core=core) for core in shared.chosen_cores(cores)]
    if format is ReportFormat.shader_db and len(targets) > 1:
        raise typer.BadParameter("shader-db's lines are for one GPU", param_hint="-c")
    if format is ReportFormat.html and output is None and sys.stdout.isatty():
        raise typer.BadParameter("html needs a file to go to", param_hint="-o")
    status = EXIT_OK
    for changed in input_rounds(files, options, link, variants, watch):
        # A file that is written again must still hold the programs that were not saved.
        inputs = find_inputs(files, link, variants) if watch and output else changed
        batch = Batch(inputs, targets, jobs, cluster)
        is_many = not link and (len(inputs) > len(files) or any(path.is_dir() for path in files))
        order = sort or (Order.cycles if is_many else None)
        is_summary = order is not None and format is ReportFormat.text and not (lines or advice)
        # A bar would be torn by text that comes to the terminal as it is ready.
        streams = (
            format in (ReportFormat.text, ReportFormat.shader_db)
            and not is_summary
            and output is None
        )
        batch.shows_progress = not (streams and sys.stdout.isatty())
        request = Request(
            loop_count=loop_count,
            lines=lines,
            advice=format is ReportFormat.html and len(inputs) == 1 if advice is None else advice,
            uniform_work=not is_summary,
            use_cache=not no_cache,
        )
        if request.advice and sys.stderr.isatty():
            print("Trying changes and drawing them, which takes a moment ...", file=sys.stderr)
        if format is ReportFormat.text:
            write_lines(output, _text(batch, request, order, is_summary))
        else:
            writers: dict[ReportFormat, Callable[[Batch, Request], Iterator[str]]] = {
                ReportFormat.json: _json,
                ReportFormat.shader_db: _shader_db,
                ReportFormat.html: functools.partial(_html, order=sort or Order.cycles),
            }
            write_lines(output, writers[format](batch, request))
        status = batch.status
    raise typer.Exit(status)


def _text(batch: Batch, request: Request, order: Order | None, is_summary: bool) -> Iterator[str]:
    from asbru.analysis.report.text.terminal import styled

    kept: list[Report] = []
    any_compiled = False
    for source, reports in batch.reports(request):
        kept += reports if order else []
        if not is_summary and (compiled := [each for each in reports if each.error is None]):
            any_compiled |= compiled[0].driver is not None  # Machine code has no lines.
            yield from _details(source, compiled, batch.targets[0], request)
    if order:
        from asbru.analysis.report.text.tables import summary_text

        yield from summary_text(kept, order.value)
    elif any_compiled and not (request.lines or request.advice):
        yield styled(_HINT, "dim")


def _details(
    source: Input, reports: list[Report], options: Options, request: Request
) -> Iterator[str]:
    """`reports` are of one input, on each GPU."""
    from asbru.analysis.report.text.program import report_text

    if request.lines or request.advice:
        from asbru.analysis.report.sources import source_lines

        sources = source_lines(source, options)
        for report in reports:
            yield from report_text(report, sources, request.loop_count, request.advice)
    elif len(reports) == 1:
        yield from report_text(reports[0], {}, request.loop_count, advised=False)
    if len(reports) > 1:
        from asbru.analysis.report.text.tables import across_gpus_text

        yield from across_gpus_text(reports, request.loop_count)


def _json(batch: Batch, request: Request) -> Iterator[str]:
    from asbru.analysis.report.document import encode_document
    from asbru.analysis.report.model import Settings

    settings = Settings(
        batch.targets[0].level, batch.targets[0].contract.runs_pilots, request.loop_count
    )
    yield encode_document(batch.all_reports(request), settings)


def _shader_db(batch: Batch, request: Request) -> Iterator[str]:
    from asbru.analysis.report.text.shader_db import shader_db_lines

    work = functools.partial(shader_db_lines, use_cache=request.use_cache)
    for _, (lines,) in batch.run(work):
        if not isinstance(lines, str):
            yield from lines


def _html(batch: Batch, request: Request, order: Order) -> Iterator[str]:
    from asbru.analysis.report.page.data import program_data
    from asbru.analysis.report.page.render import render_page

    work = functools.partial(program_data, request=request)
    results = [(source.name, each) for source, on_gpus in batch.run(work) for each in on_gpus]
    programs = [each for _, each in results if not isinstance(each, str)]
    failures = [(name, each) for name, each in results if isinstance(each, str)]
    yield render_page(programs, failures, order.value)
