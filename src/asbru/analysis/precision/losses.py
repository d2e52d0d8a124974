"""`asbru precision`: runs a program with 32-bit and with 16-bit floats, and blames lines.

`mediump` operations are narrowed to 16 bits, and those on explicit 16-bit types are widened to 32.
A line's loss is measured, not estimated: the program runs again with only that line in 16 bits.
"""

from __future__ import annotations

import heapq
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Final

import numpy as np
from msgspec.structs import replace

from asbru.analysis.precision.subjects import GeneratedQuad, Subject, drawn, on_random_inputs
from asbru.analysis.precision.widen import is_half_operation, widen_halves
from asbru.driver.compile import Compilation, optimise_input
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.execute.arrays import Bytes, Floats, Mask
from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.interpreter.alu import evaluate
from asbru.execute.interpreter.model import Model
from asbru.execute.interpreter.trial.harness import interpreters
from asbru.execute.interpreter.values import Vector, floats, patterns, signed
from asbru.execute.resources.pictures import comparison_pictures, displayed
from asbru.execute.run import DEFAULT_SIZE, Settings, find_playable, load_nir
from asbru.execute.scenes.quad import WithValues
from asbru.nir.alu import AluOp
from asbru.nir.clone import clone_shader
from asbru.nir.floats import from_bits
from asbru.nir.ir import Instr, Shader
from asbru.nir.op import LOAD_CONST
from asbru.nir.walk import instructions
from asbru.passes.precision.narrow import narrow_mediump
from asbru.source.diagnostics import SourceError, whole_file

VERSION: Final = 1
_STEPS: Final = 255
_LARGEST_HALF: Final = 65504.0
_NEGLIGIBLE: Final = 0.01

Line = tuple[str, int]


@dataclass(frozen=True, slots=True, order=True)
class Loss:
    """Errors in 255ths of full scale. `share` is of the pixels that are off by more than 1."""

    mean: float = 0.0
    worst: float = 0.0
    share: float = 0.0


@dataclass(frozen=True, slots=True)
class Finding:
    """`overflow` is the largest magnitude on the line that a half could not hold, or 0."""

    file: str
    line: int
    text: str
    loss: Loss
    overflow: float


@dataclass(slots=True)
class PrecisionReport:
    """`pictures` are RGBA, bottom row first. `blank` says that every result is zero."""

    inputs: str
    mediump_lines: int
    blank: bool
    loss: Loss
    findings: list[Finding]
    pictures: dict[str, Bytes] = field(default_factory=dict)

    def failure(self, limit: float) -> str:
        """Why the program does not pass `--fail-above`; empty if it does."""
        if any(finding.overflow for finding in self.findings):
            return "a value overflows"
        if self.loss.worst > limit:
            return f"the worst error is above {limit:g}"
        return "nothing was compared" if self.blank and self.mediump_lines else ""


def analyse_precision(
    options: Options, settings: Settings, program: Input, top: int = 5, seed: int = 0
) -> PrecisionReport:
    """Finds every line that overflows, and the `top` lines that lose most."""
    # Optimising would merge lines, and run branches that are not taken.
    state = optimise_input(program, replace(options, level=0))
    if not _narrow_lines(state.shaders) and state.shaders[-1].stage != "fragment":
        return PrecisionReport("generated", 0, False, Loss(), [])
    try:
        with np.errstate(all="ignore"):
            inputs, subject = _subject(state, settings, seed)
            return _Experiment(state, subject).report(inputs, top)
    except (ExecutionError, Unsupported) as error:
        raise SourceError(f"cannot run: {error}", whole_file(program.name)) from None


def _subject(state: Compilation, settings: Settings, seed: int) -> tuple[str, Subject]:
    playable = find_playable(state.input, settings)
    if any(shader.stage == "fragment" for shader in state.shaders):
        chosen = playable or GeneratedQuad(settings.size or DEFAULT_SIZE, seed)
        subject = drawn(WithValues(chosen, settings.uniforms, settings.textures))
        return "scene" if playable else "generated", subject
    if settings.scene or settings.size or settings.uniforms or settings.textures:
        message = "with no fragment shader nothing is drawn, and all inputs are generated"
        raise SourceError(message, whole_file(state.input.name))
    executable = load_nir(state.shaders, state.interface)
    return "generated", on_random_inputs(state.shaders, executable, seed)


def _line(instr: Instr) -> Line:
    return instr.position.file.name, instr.position.line


def _narrow_lines(shaders: list[Shader]) -> dict[Line, str]:
    """The text of each line that may compute in 16 bits."""
    return {
        _line(instr): instr.position.file.line(instr.position.line).strip()
        for shader in shaders
        for instr in instructions(shader)
        if (instr.mediump and instr.op is not LOAD_CONST) or is_half_operation(instr)
    }


class _OverflowWatch(Model):
    """Notes where finite operands give a result that is too large for 16 bits."""

    def __init__(self, shaders: list[Shader]) -> None:
        self.overflows: dict[Line, float] = {}
        for instr in (instr for shader in shaders for instr in instructions(shader)):
            if instr.mediump and isinstance(instr.op, AluOp):
                for kind, source in zip(instr.op.inputs, instr.srcs, strict=True):
                    if kind.base == "float" and source.op is LOAD_CONST:
                        self._note(instr, abs(from_bits(source.values[0], source.bits)))

    def _note(self, instr: Instr, magnitude: float) -> None:
        if max(self.overflows.get(_line(instr), 0), _LARGEST_HALF) < magnitude < np.inf:
            self.overflows[_line(instr)] = magnitude

    def alu(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        result = super().alu(instr, sources, mask)
        op = instr.op
        assert isinstance(op, AluOp)
        if instr.bits == 16 and op.output.base == "float" and np.isinf(floats(result[0])).any():
            wide = [
                [patterns(floats(source[0]).astype(np.float32))] if kind.base == "float" else source
                for kind, source in zip(op.inputs, sources, strict=True)
            ]
            true = floats(evaluate(op, wide)[0])
            if op.output.bits:  # A conversion, whose operand is the true value.
                true = floats(wide[0][0]) if op.inputs[0].base == "float" else signed(wide[0][0])
            too_large = mask & np.isinf(floats(result[0])) & np.isfinite(true)
            self._note(instr, float(np.where(too_large, abs(true), 0).max()))
        return result


class _Experiment:
    def __init__(self, state: Compilation, subject: Subject) -> None:
        self._state, self._subject = state, subject
        self._texts = _narrow_lines(state.shaders)
        self._wide = self._run(())

    def report(self, inputs: str, top: int) -> PrecisionReport:
        watch = _OverflowWatch(self._state.shaders)
        narrow = self._run(self._texts, watch)
        total = self._loss(narrow)
        losses = self._worst_lines(total, top)
        for line in watch.overflows.keys() - losses.keys():
            losses[line] = self._loss(self._run([line]))
        findings = [
            Finding(*line, self._texts.get(line, ""), loss, watch.overflows.get(line, 0.0))
            for line, loss in sorted(losses.items())
        ]
        findings.sort(key=lambda finding: (finding.overflow > 0, finding.loss), reverse=True)
        blank = not (self._wide.any() or narrow.any())
        report = PrecisionReport(inputs, len(self._texts), blank, total, findings)
        if narrow.ndim == 3:
            pictures = comparison_pictures(self._wide, narrow)
            report.pictures = dict(zip(("32", "16", "difference"), pictures, strict=True))
        return report

    def _run(self, narrowed: Collection[Line], model: Model | None = None) -> Floats:
        shaders = [clone_shader(shader) for shader in self._state.shaders]
        for shader in shaders:
            widen_halves(shader, lambda instr: _line(instr) in narrowed)
            for instr in instructions(shader):
                instr.mediump = instr.mediump and _line(instr) in narrowed
            narrow_mediump(shader)
        executable = load_nir(shaders, self._state.interface, self._state.options.gpu.warp_size)
        for program in interpreters(executable):
            program.model = model or Model()
        return self._subject(executable)

    def _loss(self, found: Floats) -> Loss:
        if found.ndim == 3:
            errors = abs(displayed(found) - displayed(self._wide))
        else:
            errors = np.fmin(abs(found - self._wide) / np.maximum(abs(self._wide), 1), 1)
            errors[~np.isfinite(self._wide)] = 0
        steps = errors.max(axis=-1) * _STEPS
        return Loss(float(steps.mean()), float(steps.max()), float((steps > 1).mean()))

    def _worst_lines(self, total: Loss, top: int) -> dict[Line, Loss]:
        """Bisects the group of lines that loses most, so that few runs are needed."""
        found: dict[Line, Loss] = {}
        groups = [(-total.mean, sorted(self._texts), total)]
        while groups and len(found) < top:
            _, lines, loss = heapq.heappop(groups)
            if loss.worst < _NEGLIGIBLE:
                continue
            if len(lines) == 1:
                found[lines[0]] = loss
                continue
            for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
                part = self._loss(self._run(set(half)))
                heapq.heappush(groups, (-part.mean, half, part))
        return found
