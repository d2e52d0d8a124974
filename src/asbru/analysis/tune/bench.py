"""Measures edits to a program: their cost by compiling, and their error by drawing."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final

import numpy as np

from asbru.analysis.report.advice.gain import comparable_cycles
from asbru.analysis.report.build import Request, build_report
from asbru.analysis.report.model import AdviceKind, Cost, Place, Report, ShaderReport
from asbru.analysis.tune.edits import Edit, edited
from asbru.analysis.tune.parsed import Parsed, parse_stage
from asbru.analysis.tune.strict import strict_nir
from asbru.analysis.tune.trials import Trial, TrialMaker
from asbru.driver.compile import Compilation, compile_input
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.execute.arrays import DTYPES, Floats, Kind
from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.executable import Executable, load_binary
from asbru.execute.gl.binding import CompiledDevice
from asbru.execute.gl.context import Attachment, FramebufferObject
from asbru.execute.gl.objects import RGBA32F, TextureObject
from asbru.execute.interpreter.trial.harness import interpreters
from asbru.execute.interpreter.trial.usage import kind_of
from asbru.execute.pipeline.gpu import Gpu
from asbru.execute.run import load_nir
from asbru.nir import ops, walk
from asbru.source import limits, slots
from asbru.source.diagnostics import SourceError

# Any edit moves a schedule a little, so a smaller share of the bound is no gain.
_LEAST_GAIN: Final = 0.02
# The cycles that more threads, or an end to spills, may cost. Cycles do not show what those gain.
_OCCUPANCY_WORTH: Final = 0.05
# A change may make a loop endless, and so may a large value in a uniform that bounds it. A draw
# that runs this many times as long as the longest ordinary one is given up.
_STEP_FACTOR: Final = 4
_FORMATS: Final = {"f32": RGBA32F, "s32": "r32g32b32a32_sint", "u32": "r32g32b32a32_uint"}


@dataclass
class Change:
    """A measured change. `source` is the changed program, or None if it is only advice."""

    kind: AdviceKind
    message: str
    places: list[Place]
    before: Report
    after: Report
    source: Input | None = None
    error: float = 0.0
    tried: Counter[str] = field(default_factory=Counter)


def fragment_of(report: Report) -> ShaderReport:
    return report.shaders[-1]


def cost_of(report: Report) -> Cost:
    return fragment_of(report).parts[0].cost


def is_better(new: Report, old: Report, least: float = _LEAST_GAIN) -> bool:
    """Spills count first, then occupancy, then the bound pipeline's cycles."""
    before, after = cost_of(old), cost_of(new)
    limits = [(not cost.spills, cost.occupancy_percent) for cost in (after, before)]
    was, now = comparable_cycles(before, after)
    if limits[0] != limits[1]:
        return limits[0] > limits[1] and now.most <= (1 + _OCCUPANCY_WORTH) * was.most
    return now.most < (1 - least) * was.most


def is_as_good(new: Report, old: Report) -> bool:
    before, after = cost_of(old), cost_of(new)
    was, now = comparable_cycles(before, after)
    keeps_limits = (
        after.occupancy_percent >= before.occupancy_percent and after.spills <= before.spills
    )
    return is_better(new, old, least=0) or (keeps_limits and now.most <= was.most)


class Bench:
    """One version of a program with a GLSL fragment shader. `tick` is called before slow steps."""

    def __init__(
        self,
        source: Input,
        options: Options,
        maker: TrialMaker,
        loop_count: int | None,
        tick: Callable[[], object],
    ) -> None:
        self.source = source
        self.options = options
        self.maker = maker
        self._loop_count = loop_count
        self._tick = tick
        self._pictures: dict[tuple[Trial, bool], Floats | None] = {}
        self._longest = 0

    def of(self, source: Input) -> Bench:
        return Bench(source, self.options, self.maker, self._loop_count, self._tick)

    @cached_property
    def fragment(self) -> Parsed:
        parsed = parse_stage(self.source, self.options, "fragment")
        assert parsed is not None
        return parsed

    @cached_property
    def vertex(self) -> Parsed | None:
        return parse_stage(self.source, self.options, "vertex")

    @cached_property
    def report(self) -> Report:
        return self._report(self.source, lines=True)

    def measure(self, edits: Iterable[Edit]) -> Report | None:
        """None if the edited program does not compile."""
        try:
            return self._report(edited(self.source, edits), lines=False)
        except SourceError:
            return None

    def _report(self, source: Input, lines: bool) -> Report:
        self._tick()
        request = Request(
            loop_count=self._loop_count, lines=lines, uniform_work=False, use_cache=False
        )
        return build_report(source, self.options, request)

    def dear_places(self, places: Iterable[Place]) -> list[Place]:
        """Those of the lines that cost something, the dearest first; or else the dearest of all."""
        lines = [line for line in fragment_of(self.report).parts[0].lines if line.line]
        ranked = [
            Place(line.file, line.line) for line in sorted(lines, key=lambda x: -x.cycles.most)
        ]
        wanted = set(places)
        return [place for place in ranked if place in wanted] or ranked[:1]

    def usable(self, trials: Iterable[Trial]) -> list[Trial]:
        """Those on which this version draws something. Others could show no difference."""
        pictures = [(trial, self._reference(trial, True)) for trial in trials]
        return [trial for trial, each in pictures if each is not None and np.nan_to_num(each).any()]

    def unexecuted_lines(self) -> set[Place]:
        """The lines with code that no draw so far has run."""
        program = interpreters(self._interpreted)[-1]
        return {
            Place(instr.position.file.name, instr.position.line)
            for block in walk.blocks(self._nir.shaders[-1].main.body)
            if block not in program.visited
            for instr in block.instrs
        }

    def confirmed_error(self, edits: list[Edit], trials: list[Trial], limit: float) -> float:
        """The worse of the interpreter's error and the simulator's; infinite with no trial."""
        worst = self.error(edits, trials, limit)[0] if trials else math.inf
        if worst > limit:
            return worst
        plain = [trial for trial in trials if not trial.stress] or trials
        return max(worst, self.difference(edited(self.source, edits), plain, limit, False)[0])

    def error(
        self, edits: Iterable[Edit], trials: Sequence[Trial], limit: float
    ) -> tuple[float, Trial | None]:
        return self.difference(edited(self.source, edits), trials, limit, strict=True)

    def difference(
        self, other: Input, trials: Sequence[Trial], limit: float, strict: bool
    ) -> tuple[float, Trial | None]:
        """The worst difference in a channel, and the trial at which it passed `limit`, if it did.

        With `strict`, all of `mediump` is in 16 bits; without, the compiled code is simulated.
        """
        self._tick()
        try:
            new = self._load(other, strict)
        except SourceError:
            return math.inf, trials[0]
        worst = 0.0
        for trial in trials:
            reference = self._reference(trial, strict)
            if reference is not None:
                self._limit_steps(new, _STEP_FACTOR * _STEP_FACTOR)
                worst = max(worst, _difference(reference, _draw(new, trial, self._targets)))
            if worst > limit:
                return worst, trial
        return worst, None

    @cached_property
    def _nir(self) -> Compilation:
        return strict_nir(self.source, self.options)

    @cached_property
    def _interpreted(self) -> Executable:
        return load_nir(self._nir.shaders, self._nir.interface, self.options.gpu.warp_size)

    @cached_property
    def _simulated(self) -> Executable:
        return self._load(self.source, strict=False)

    @cached_property
    def _targets(self) -> dict[int, Kind]:
        return {
            instr.number("base"): kind_of(instr.word("src_type"))
            for instr in walk.instructions(self._nir.shaders[-1])
            if instr.op is ops.store_output and instr.number("base") < slots.RENDER_TARGETS
        }

    def _load(self, source: Input, strict: bool) -> Executable:
        if strict:
            state = strict_nir(source, self.options)
            return load_nir(state.shaders, state.interface, self.options.gpu.warp_size)
        program = compile_input(source, self.options)
        return load_binary(program.shaders, program.interface)

    def _reference(self, trial: Trial, strict: bool) -> Floats | None:
        if (trial, strict) not in self._pictures:
            executable = self._interpreted if strict else self._simulated
            self._limit_steps(executable, _STEP_FACTOR if trial.stress else 0)
            self._pictures[trial, strict] = _draw(executable, trial, self._targets)
            for program in [] if trial.stress else interpreters(executable):
                self._longest = max(self._longest, program.steps)
        return self._pictures[trial, strict]

    def _limit_steps(self, executable: Executable, factor: int) -> None:
        """With a factor of 0, or no ordinary draw to go by, the usual limit holds."""
        limit = factor * self._longest
        for program in interpreters(executable):
            program.step_limit = limit + 1000 if limit else limits.INTERPRETER_STEPS


def _draw(executable: Executable, trial: Trial, targets: dict[int, Kind]) -> Floats | None:
    """Every render target, neither clamped nor rounded; None if the draw fails."""
    device = CompiledDevice(executable, Gpu())
    try:
        context = trial.start(device, RGBA32F)
        if targets != {0: "f32"}:
            blank = context.window.attachments[0].texture.levels[0]
            formats = [_FORMATS[targets.get(n, "f32")] for n in range(max(targets, default=0) + 1)]
            textures = [TextureObject("2d", format, [blank.copy()]) for format in formats]
            context.draw_to(FramebufferObject([Attachment(each) for each in textures], True))
        with np.errstate(all="ignore"):
            trial.play(device, context, probing=False)
    except (ExecutionError, Unsupported):
        return None
    surfaces = context.draw_framebuffer.buffers.targets
    pictures = [each.texels.view(DTYPES[targets.get(n, "f32")]) for n, each in surfaces.items()]
    return np.stack(pictures, dtype=np.float32, casting="unsafe")


def _difference(old: Floats, new: Floats | None) -> float:
    """Relative above 1, which a floating-point target keeps. Only finite `old` values count."""
    if new is None:
        return math.inf
    with np.errstate(all="ignore"):
        errors = (abs(new - old) / np.maximum(abs(old), 1))[np.isfinite(old)]
    return float(np.nan_to_num(errors, nan=math.inf, posinf=math.inf).max(initial=0))
