"""Collects every kind of advice for each stage, and orders it."""

from __future__ import annotations

from asbru.analysis.report.advice.depth import advise_on_depth
from asbru.analysis.report.advice.experiment import Experiment
from asbru.analysis.report.advice.gain import gain
from asbru.analysis.report.advice.indexing import advise_on_indexing
from asbru.analysis.report.advice.registers import advise_on_registers
from asbru.analysis.report.advice.uniforms import (
    advise_on_uniform_arithmetic,
    advise_on_uniform_blocks,
)
from asbru.analysis.report.model import Advice, Report
from asbru.analysis.tune.bench import cost_of, fragment_of
from asbru.analysis.tune.search import Goal, Untunable, separate_changes
from asbru.analysis.tune.text import checked_text
from asbru.driver.compile import optimise_input
from asbru.driver.inputs import Input
from asbru.driver.options import Options

_ADVISERS = (advise_on_registers, advise_on_indexing, advise_on_uniform_blocks)


def add_advice(report: Report, source: Input, options: Options, loop_count: int | None) -> None:
    """The largest gain comes first. Depth comes last, since cycles do not measure it."""
    optimised = optimise_input(source, options)
    for shader in report.shaders:
        experiment = Experiment(shader, optimised, loop_count)
        found = _source_changes(source, options, loop_count) if shader.stage == "fragment" else None
        found = list(advise_on_uniform_arithmetic(experiment)) if found is None else found
        found += [advice for adviser in _ADVISERS for advice in adviser(experiment)]
        shader.advice = [*sorted(found, key=gain, reverse=True), *advise_on_depth(experiment)]


def _source_changes(source: Input, options: Options, loop_count: int | None) -> list[Advice] | None:
    """What `asbru tune` finds; None if it does not take the program."""
    try:
        changes = separate_changes(options, Goal(loop_count=loop_count), source)
    except Untunable:
        return None
    return [
        Advice(
            change.kind,
            change.places,
            change.message
            + f" {checked_text(change)} `asbru tune` gives the diff." * bool(change.source),
            "main",
            cost_of(change.before),
            cost_of(change.after),
            fragment_of(change.after).properties,
        )
        for change in changes
    ]
