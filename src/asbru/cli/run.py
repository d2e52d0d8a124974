"""`asbru run` and `asbru replay`."""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeVar

import typer

from asbru.cli import options as shared
from asbru.cli.options import Format
from asbru.cli.output import EXIT_FAILED, EXIT_OK, print_failure, print_json_line
from asbru.source.diagnostics import printable
from asbru.source.files import make_folder, protect, write_file

if TYPE_CHECKING:
    from asbru.execute.pipeline.gpu import Trace
    from asbru.execute.results import RunResult

_Item = TypeVar("_Item")


class Engine(StrEnum):
    bifrost = "bifrost"
    nir = "nir"


PngOption = Annotated[
    Path | None,
    typer.Option(metavar="OUT", help="Save the picture: a file, or a folder for several inputs."),
]
TraceOption = Annotated[
    str | None,
    typer.Option(
        metavar="THREAD", help="Follow a pixel X,Y, or vertex:N[,INSTANCE], or invocation:X[,Y,Z]."
    ),
]


def run_command(
    *,
    files: shared.FilesArgument,
    engine: Annotated[
        Engine, typer.Option(help="Simulate the machine code, or interpret the optimised NIR.")
    ] = Engine.bifrost,
    drawn: shared.SceneFlags,
    png: PngOption = None,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a capture, NAME.GPU.json.gz, here.")
    ] = None,
    trace: TraceOption = None,
    format: shared.FormatOption = Format.text,
    core: shared.CoreOption = shared.DEFAULT_CORE,
    level: shared.LevelOption = shared.DEFAULT_LEVEL,
    flags: shared.CompileFlags,
    link: shared.LinkOption = False,
    jobs: shared.JobsOption = 0,
    no_cache: shared.NoCacheOption = False,
) -> None:
    """Compile shaders and run them: a test section, a scene, or a fragment shader over a quad.

    \b
    asbru run tests/*.shader_test
    asbru run plasma.frag --size 640x360 --uniform time=1.5 --png plasma.png
    asbru run --link lit.vert lit.frag --scene lit.scene.json --trace 40,25
    """
    from asbru.cli.batches import find_programs
    from asbru.execute.run import data_files, run_input

    if record and engine is Engine.nir:
        raise typer.BadParameter("only machine code can be recorded", param_hint="--record")
    options = flags.options(core, level)
    settings = replace(
        drawn.settings(),
        engine="nir" if engine is Engine.nir else "bifrost",
        record=record is not None,
        trace=_parse_trace(trace, format) if trace else None,
        picture=png is not None,
        use_cache=not no_cache,
    )
    inputs = find_programs(files, options, link)
    for program in inputs:
        for path in data_files(program, settings):
            protect(path)
    outputs = _outputs([(each.name, each.path.stem) for each in inputs], png, record)
    work = functools.partial(run_input, options, settings)
    _finish(work, inputs, outputs, format, jobs, settings.trace)


def replay_command(
    captures: Annotated[
        list[Path],
        typer.Argument(
            metavar="CAPTURE...", help="NAME.GPU.json.gz files, or folders of them.", readable=False
        ),
    ],
    scene: shared.SceneOption = None,
    png: PngOption = None,
    trace: TraceOption = None,
    format: shared.FormatOption = Format.text,
    jobs: shared.JobsOption = 0,
) -> None:
    """Simulate captured machine code, and check it by the test or scene of the same name.

    \b
    asbru replay water.g52.json.gz --png water.png
    """
    from asbru.execute.replay import capture_name, data_files, find_captures, replay

    paths = [found for path in captures for found in find_captures(path)]
    for path in paths:
        for each in (path, *data_files(path, scene)):
            protect(each)
    follower = _parse_trace(trace, format) if trace else None
    work = functools.partial(replay, scene=scene, trace=follower, picture=png is not None)
    outputs = _outputs([(str(path), capture_name(path)) for path in paths], png, None)
    _finish(work, paths, outputs, format, jobs, follower)


class _Output(NamedTuple):
    """What one input is called, and where its files go. `capture` lacks its suffixes."""

    name: str
    picture: Path | None
    capture: Path | None

    def save(self, result: RunResult) -> None:
        from asbru.execute.resources.pictures import write_png

        if self.picture and result.pixels is not None:
            write_png(self.picture, result.pixels)
        if self.capture and result.recording:
            gpu, data = result.recording
            write_file(Path(f"{self.capture}.{gpu}.json.gz"), data)


def _outputs(inputs: list[tuple[str, str]], png: Path | None, record: Path | None) -> list[_Output]:
    """Plans the output files. `inputs` has each input's name, and the stem of its files."""
    pictures = png if png and (len(inputs) > 1 or png.is_dir()) else None
    if pictures and pictures.suffix.lower() == ".png":
        raise typer.BadParameter("several pictures need a folder", param_hint="--png")
    commonest, uses = Counter(stem for _, stem in inputs).most_common(1)[0]
    for option, folder in (("--record", record), ("--png", pictures)):
        if folder and uses > 1:
            message = f"{uses} inputs are all named '{commonest}'"
            raise typer.BadParameter(message, param_hint=option)
        if folder:
            make_folder(folder)
    return [
        _Output(name, pictures / f"{stem}.png" if pictures else png, record and record / stem)
        for name, stem in inputs
    ]


def _finish(
    work: Callable[[_Item], RunResult],
    items: Sequence[_Item],
    outputs: list[_Output],
    format: Format,
    jobs: int,
    trace: Trace | None,
) -> None:
    """Run everything, print a line for each input, and exit."""
    from asbru.driver.batch import attempt, run_batch
    from asbru.execute.results import RunResult

    status, tally = EXIT_OK, Counter[str]()
    with contextlib.closing(run_batch(work, items, 1 if trace else jobs)) as outcomes:
        for output, (_, result, failure) in zip(outputs, outcomes, strict=True):
            if result:
                failure = attempt(output.save, result).failure
            if failure or result is None:
                status = max(status, print_failure(failure) if failure else EXIT_FAILED)
                result = RunResult("fail", failure.message if failure else "")
            if format is Format.json:
                print_json_line(_json_line(output.name, result))
            elif not failure:
                print(_text_line(printable(output.name), result), flush=True)
            for warning in result.warnings:
                print(printable(f"{output.name}: warning: {warning}"), file=sys.stderr)
            tally[result.result] += 1
            status = max(status, EXIT_FAILED if result.is_failure else EXIT_OK)
    if format is Format.text and len(items) > 1:
        print(f"{tally['pass']} passed, {tally['fail']} failed, {tally['skip']} skipped")
    if trace and not trace.hits and not tally["fail"]:
        print(f"asbru: the traced {trace.target.kind} never ran", file=sys.stderr)
    raise typer.Exit(status)


def _json_line(name: str, result: RunResult) -> dict[str, object]:
    line: dict[str, object] = {"file": name, "result": result.result}
    if result.message:
        line["message"] = result.message
    if result.unmet_requirement:
        line["unmet_requirement"] = result.unmet_requirement
    if result.warnings:
        line["warnings"] = result.warnings
    if result.executed.tuples:
        pilot = {"pilot_tuples": result.pilot.tuples} if result.pilot.tuples else {}
        counts = {"tuples": result.executed.tuples, "clauses": result.executed.clauses}
        line["executed"] = counts | pilot
    elif result.executed.instructions:
        line["executed"] = {"instructions": result.executed.instructions} | (
            {"pilot_instructions": result.pilot.instructions} if result.pilot.instructions else {}
        )
    return line


def _text_line(name: str, result: RunResult) -> str:
    if result.message:
        separator = "" if result.message.startswith(name) else f"{name}: "
        return f"{result.result}  {separator}{result.message}"
    counts = result.executed
    work = f": {counts.tuples:,} tuples in {counts.clauses:,} clauses" if counts.tuples else ""
    work += f": {counts.instructions:,} instructions" if counts.instructions else ""
    steps, name_of_steps = result.pilot.tuples, "tuples"
    if result.pilot.instructions:
        steps, name_of_steps = result.pilot.instructions, "instructions"
    pilot = f", and {steps:,} {name_of_steps} in pilots" if steps else ""
    return f"{result.result}  {name}{work}{pilot}"


def _parse_trace(text: str, format: Format) -> Trace:
    from asbru.execute.pipeline.gpu import Trace
    from asbru.execute.pipeline.state import Target

    found = re.fullmatch(r"(?:(pixel|vertex|invocation)[:=])?(\d{1,9}(?:,\d{1,9}){0,2})", text)
    if not found:
        message = f"'{text}' is not X,Y, vertex:N or invocation:X,Y,Z"
        raise typer.BadParameter(message, param_hint="--trace")
    x, y, z, *_ = (*map(int, found[2].split(",")), 0, 0)
    stream = sys.stderr if format is Format.json else sys.stdout
    return Trace(Target(found[1] or "pixel", (x, y, z)), functools.partial(print, file=stream))
