"""Tries each kind of change in turn, and keeps those that gain."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final

from msgspec.structs import replace

from asbru.analysis.report.model import Report
from asbru.analysis.tune.bench import Bench, Change, fragment_of
from asbru.analysis.tune.edits import edited
from asbru.analysis.tune.flow import Flow
from asbru.analysis.tune.hoist import move_to_application, move_to_vertex_shader
from asbru.analysis.tune.parsed import parse_stage
from asbru.analysis.tune.precision import narrow_variables
from asbru.analysis.tune.taps import merge_taps
from asbru.analysis.tune.trials import SIDE, TrialMaker
from asbru.driver.compile import link_input
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.execute.errors import Unsupported
from asbru.execute.gl.binding import why_undrawable
from asbru.execute.run import Settings, find_playable
from asbru.execute.scenes.quad import Quad, WithValues
from asbru.source.diagnostics import SourceError, whole_file

DEFAULT_TOLERANCE: Final = 1 / 255

# Moving comes after narrowing, which decides whether arithmetic is still the bound.
STEPS: Final = {
    "Merging taps": merge_taps,
    "Trying mediump": narrow_variables,
    "Moving work to the vertex shader": move_to_vertex_shader,
    "Looking for work on uniforms": move_to_application,
}


class Untunable(SourceError):
    """The program compiles, but is not of a kind that can be tuned."""


@dataclass(frozen=True)
class Goal:
    drawn: Settings = field(default_factory=Settings)
    tolerance: float = DEFAULT_TOLERANCE
    seed: int = 0
    loop_count: int | None = None


@dataclass
class Tuning:
    """Each change builds on the last that has a `source`. `problem` may say why none has."""

    original: Input
    tuned: Input
    before: Report
    after: Report
    changes: list[Change]
    problem: str = ""

    @property
    def applied(self) -> list[Change]:
        return [change for change in self.changes if change.source]

    @property
    def error(self) -> float:
        """At most this, since each change was compared with the one before."""
        return sum(change.error for change in self.applied)


def tune(
    options: Options, goal: Goal, source: Input, progress: Callable[[int], object] = int
) -> Tuning:
    """`progress` is called often, with the index of the step in `STEPS`."""
    number = 0
    bench = make_bench(options, goal, source, lambda: progress(number))
    tuning = Tuning(bench.source, bench.source, bench.report, bench.report, [])
    if not bench.usable(bench.maker.as_given() or bench.maker.varied(4)):
        tuning.problem = (
            "Nothing was drawn on these inputs; a --scene that shows the shader would help."
        )
    for step in STEPS.values():
        for change in step(bench, goal.tolerance - tuning.error):
            tuning.changes.append(change)
            if change.source:
                tuning.tuned, tuning.after = change.source, change.after
        if tuning.tuned is not bench.source:
            bench = bench.of(tuning.tuned)
        number += 1
    return tuning


def separate_changes(options: Options, goal: Goal, source: Input) -> list[Change]:
    """Each kind of change, made alone to the program as it is."""
    bench = make_bench(options, goal, source, int)
    return [change for step in STEPS.values() for change in step(bench, goal.tolerance)]


def make_bench(options: Options, goal: Goal, source: Input, tick: Callable[[], object]) -> Bench:
    source = edited(source, [])  # Read once, in case a file is saved meanwhile.
    options = replace(options, debug=False)
    linked = link_input(source, options)
    stages = [parse_stage(source, options, shader.stage) for shader in linked.shaders]
    where = whole_file(source.name)
    if linked.shaders[-1].stage != "fragment" or not stages[-1] or not all(stages):
        message = "tune needs a fragment shader in OpenGL's GLSL, with one source for each stage"
        raise Untunable(message, where)
    if reason := why_undrawable(linked.interface):
        raise Untunable(f"tune compares pictures, and {reason}", where)
    try:
        playable = find_playable(source, goal.drawn)
    except Unsupported:  # A test script that cannot run is no reason not to tune.
        playable = None
    given = None
    if playable or goal.drawn.uniforms or goal.drawn.textures:
        given = WithValues(playable or Quad((SIDE, SIDE)), goal.drawn.uniforms, goal.drawn.textures)
    maker = TrialMaker(linked.interface, given, Flow(stages[-1]).phases, goal.seed)
    bench = Bench(source, options, maker, goal.loop_count, tick)
    if fragment_of(bench.report).properties.has_side_effects:
        raise Untunable("tune compares pictures, and this shader also writes to memory", where)
    return bench
