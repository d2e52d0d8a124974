"""Running a command's work over its inputs: locally or on a cluster, once or on every save."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import typer
from msgspec.structs import replace

from asbru.driver.batch import Outcome, run_batch
from asbru.driver.includes import protect_sources
from asbru.driver.inputs import STANDARD_INPUT, Input, InputFile, find_inputs
from asbru.driver.options import Options
from asbru.source.diagnostics import SourceError

Value = TypeVar("Value")

_LONG_BATCH = 12


def find_programs(
    paths: Sequence[Path | InputFile],
    options: Options,
    link: bool = False,
    variants: Path | None = None,
) -> list[Input]:
    """The programs to work on, with their files and includes protected from being written over."""
    inputs = find_inputs(paths, link, variants)
    protect_sources(inputs, options)
    return inputs


def input_rounds(
    paths: list[Path], options: Options, link: bool, variants: Path | None, watch: bool
) -> Iterator[list[Input]]:
    """All the inputs; then, with `watch`, those that have been saved, until Ctrl-C."""
    if not watch:
        yield find_programs(paths, options, link, variants)
        return
    if any(str(path) == STANDARD_INPUT for path in paths):
        raise typer.BadParameter("standard input cannot be watched", param_hint="--watch")
    from asbru.driver.watch import changed_inputs

    for inputs in changed_inputs(lambda: find_inputs(paths, link, variants), options):
        protect_sources(inputs, options)
        yield inputs
        sys.stdout.flush()
        print("Watching for changes; Ctrl-C stops.", file=sys.stderr)


@contextlib.contextmanager
def outcomes(
    work: Callable[[Input], Value], inputs: list[Input], jobs: int, cluster: str | None = None
) -> Iterator[Iterator[Outcome[Input, Value]]]:
    """The outcome of `work` for each input, in order. Leaving the block stops every worker."""
    with contextlib.ExitStack() as stack:
        executor = None
        if cluster is not None:
            from asbru.driver.workers import dask_cluster

            executor, jobs = stack.enter_context(dask_cluster(cluster))
            inputs = [_with_contents(program) for program in inputs]
        yield stack.enter_context(contextlib.closing(run_batch(work, inputs, jobs, executor)))


def with_progress(items: Iterable[Value], total: int) -> Iterator[Value]:
    """Pass the items on, under a bar if they are many and standard error is a terminal."""
    if total < _LONG_BATCH or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    # With no refreshing thread, worker processes can still be forked safely.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        console=console, auto_refresh=False, transient=True, redirect_stdout=False
    ) as progress:
        yield from progress.track(items, total, description="Compiling")


def _with_contents(program: Input) -> Input:
    """The program with its files' bytes, to send to a remote worker. A missing file fails there."""
    try:
        return replace(program, files=tuple(InputFile(f.path, f.read()) for f in program.files))
    except SourceError:
        return program
