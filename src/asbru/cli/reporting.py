"""What the commands that make reports share: batches over GPUs, and output."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from asbru.cli.output import EXIT_OK, print_failure, write_output

if TYPE_CHECKING:
    from asbru.analysis.report.build import Request
    from asbru.analysis.report.model import Report
    from asbru.driver.batch import Failure
    from asbru.driver.inputs import Input
    from asbru.driver.options import Options

Value = TypeVar("Value")


class Batch:
    """Inputs, their GPUs, and how to spread the work. `status` is the exit status so far."""

    def __init__(
        self, inputs: list[Input], targets: list[Options], jobs: int = 0, cluster: str | None = None
    ) -> None:
        self.inputs = inputs
        self.targets = targets
        self.status = EXIT_OK
        self.shows_progress = True
        self._jobs = jobs
        self._cluster = cluster

    def run(
        self, work: Callable[[Input, Options], Value]
    ) -> Iterator[tuple[Input, list[Value | str]]]:
        """Each input, with its result or error message on each GPU. Errors are printed too."""
        from asbru.cli.batches import outcomes, with_progress

        on_each_gpu = functools.partial(_attempts, work, self.targets)
        with outcomes(on_each_gpu, self.inputs, self._jobs, self._cluster) as arriving:
            total = len(self.inputs) * self.shows_progress
            for source, tried, lost in with_progress(arriving, total):
                attempts = tried or [(None, lost)] * len(self.targets)
                # An error is told once, however many GPUs meet it.
                for failure in dict.fromkeys(failure for _, failure in attempts if failure):
                    self.status = max(self.status, print_failure(failure))
                yield source, [_result(*each) for each in attempts]

    def reports(self, request: Request) -> Iterator[tuple[Input, list[Report]]]:
        from asbru.analysis.report.build import build_report
        from asbru.analysis.report.model import Report

        for source, results in self.run(functools.partial(build_report, request=request)):
            reports = [
                Report(source.name, target.gpu.name, error=each) if isinstance(each, str) else each
                for target, each in zip(self.targets, results, strict=True)
            ]
            yield source, reports

    def all_reports(self, request: Request) -> list[Report]:
        return [report for _, reports in self.reports(request) for report in reports]


def _attempts(
    work: Callable[[Input, Options], Value], targets: list[Options], source: Input
) -> list[tuple[Value | None, Failure | None]]:
    from asbru.driver.batch import attempt

    def on(target: Options) -> tuple[Value | None, Failure | None]:
        return attempt(lambda each: work(each, target), source)[1:]

    return [on(target) for target in targets]


def _result(value: Value | None, failure: Failure | None) -> Value | str:
    if failure is not None:
        return failure.message
    assert value is not None
    return value


def write_lines(output: Path | None, lines: Iterable[str]) -> None:
    """To standard output as they come, or to a file whole. Blank lines at the end are dropped.

    Colour survives only on a terminal, and not if NO_COLOR is set.
    """
    from asbru.analysis.report.text.terminal import unstyled

    in_colour = output is None and _shows_colour()
    held: list[str] = []
    for line in lines:
        held.append(line if in_colour else unstyled(line))
        if output is None and line:
            write_output(None, _encoded(held))
            held = []
    if any(held):
        write_output(output, _encoded(held))


def _shows_colour() -> bool:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return False
    if sys.platform == "win32":  # Its old console prints escape codes as they are.
        from rich.console import Console

        return not Console().legacy_windows
    return True


def _encoded(lines: list[str]) -> bytes:
    return ("\n".join(lines).rstrip("\n") + "\n").encode(errors="backslashreplace")
