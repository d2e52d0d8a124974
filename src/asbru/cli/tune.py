"""`asbru tune`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asbru.cli import options as shared
from asbru.cli.output import print_json_line, write_output
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.files import read_bytes, rewrite_input

if TYPE_CHECKING:
    from asbru.analysis.tune.search import Tuning


def _parse_tolerance(text: str) -> float:
    with contextlib.suppress(ValueError, ZeroDivisionError):
        numerator, _, denominator = text.partition("/")
        if 0 <= (value := float(numerator) / float(denominator or 1)) < 1:
            return value
    raise typer.BadParameter(f"'{text}' is not a share of full scale, such as 2/255 or 0.01")


def tune_command(
    *,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="The GLSL files of one program.", readable=False),
    ],
    write: Annotated[
        bool, typer.Option("--write", help="Change the files, and print no diff.")
    ] = False,
    tolerance: Annotated[
        float | None,
        typer.Option(
            metavar="ERROR",
            parser=_parse_tolerance,
            help="How far a pixel may move, such as 2/255. The default is 1/255.",
        ),
    ] = None,
    drawn: shared.SceneFlags,
    seed: shared.SeedOption = 0,
    loop_count: shared.LoopCountOption = None,
    format: shared.FormatOption = shared.Format.text,
    core: shared.CoreOption = shared.DEFAULT_CORE,
    level: shared.LevelOption = shared.DEFAULT_LEVEL,
    flags: shared.CompileFlags,
    link: Annotated[
        bool, typer.Option("--link", help="Accepted; the files are always linked.")
    ] = True,
) -> None:
    """Make a fragment shader cheaper with the same picture, and print the diff.

    \b
    asbru tune water.frag > water.patch
    asbru tune lit.vert lit.frag --scene lit.scene.json --write
    """
    from asbru.analysis.report.text.terminal import unstyled
    from asbru.analysis.tune.edits import unified_diff
    from asbru.analysis.tune.search import DEFAULT_TOLERANCE, STEPS, Goal, tune
    from asbru.analysis.tune.text import tuning_text
    from asbru.cli.batches import find_programs

    if any(path.is_dir() for path in files):
        raise typer.BadParameter("give the files of one program, not a folder", param_hint="FILE")
    if write and not all(path.is_file() for path in files if path.exists() or str(path) == "-"):
        raise typer.BadParameter("only a file can be rewritten", param_hint="--write")
    tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
    options = flags.options(core, level)
    source = find_programs(files, options, link=True)[0]
    with _progress_bar(list(STEPS)) as progress:
        tuning = tune(
            options, Goal(drawn.settings(), tolerance, seed, loop_count), source, progress
        )
    patch = unified_diff(tuning.original, tuning.tuned)
    if write:
        _write(tuning)
    if format is shared.Format.json:
        print_json_line(_json_line(tuning, patch))
        return
    print(
        unstyled("\n".join(tuning_text(tuning, tolerance))),
        end="\n\n" if patch else "\n",
        file=sys.stderr,
    )
    if patch and not write:
        write_output(None, patch)


def _write(tuning: Tuning) -> None:
    pairs = zip(tuning.original.files, tuning.tuned.files, strict=True)
    changed = [(Path(old.path), old.read(), new.read()) for old, new in pairs if old != new]
    for path, old, _ in changed:
        if read_bytes(path) != old:
            raise SourceError(
                "it was saved meanwhile, so nothing is written", whole_file(str(path))
            )
    for path, _, new in changed:
        rewrite_input(path, new)


def _json_line(tuning: Tuning, patch: bytes) -> dict[str, object]:
    from asbru.analysis.tune.bench import cost_of

    changes = [
        {
            "kind": change.kind,
            "applied": change.source is not None,
            "message": change.message,
            "places": change.places,
            "before": cost_of(change.before),
            "after": cost_of(change.after),
            "inputs": dict(change.tried),
        }
        for change in tuning.changes
    ]
    costs = {"before": cost_of(tuning.before), "after": cost_of(tuning.after)}
    found = {
        "worst_error": tuning.error,
        "changes": changes,
        "diff": patch.decode(errors="replace"),
    }
    return {
        "version": 1,
        "file": tuning.original.name,
        "core": tuning.before.core,
        **costs,
        **found,
    }


@contextlib.contextmanager
def _progress_bar(steps: list[str]) -> Iterator[Callable[[int], object]]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), *Progress.get_default_columns()[:2], TimeElapsedColumn()
    console, is_hidden = Console(stderr=True), not sys.stderr.isatty()
    with Progress(*columns, console=console, transient=True, disable=is_hidden) as bar:
        task = bar.add_task("Compiling", total=len(steps))
        yield lambda number: bar.update(task, completed=number, description=steps[number])
