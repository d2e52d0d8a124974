"""`asbru verify`: a program's optimised NIR, and its binary, against its unoptimised NIR."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final, Literal

from msgspec import json, structs

from asbru.analysis.verify.reference import Reference
from asbru.driver.compile import Compilation, link_input, run_steps
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.executable import Executable, LoadedShader
from asbru.execute.interpreter.trial.harness import interpreted, interpreters
from asbru.execute.simulator.machine import machine_for
from asbru.nir.clone import clone_shader
from asbru.nir.ir import Shader
from asbru.nir.walk import instructions
from asbru.source.diagnostics import SourceError, whole_file

VERSION: Final = 1
DEFAULT_TRIALS: Final = 32
BACK_END: Final = "the back end"

_STEP_ALLOWANCE: Final = 10  # One NIR instruction can become many.
_SUBGROUP_OPERATION: Final = re.compile(
    r"subgroup|ballot|vote|shuffle|elect$|reduce|_scan|(first|last|read)_invocation"
)

Result = Literal["pass", "differs", "faults", "inconclusive"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """Of `outputs` results over `trials` input sets, `compared` could be told from rounding.

    `coverage` is the share of the NIR's instructions that ran. `first_pass` is the step after
    which the program first went wrong.
    """

    core: str
    level: int
    result: Result
    outputs: int = 0
    compared: int = 0
    trials: int = 0
    coverage: float = 0.0
    message: str = ""
    first_pass: str = ""

    @property
    def has_failed(self) -> bool:
        return self.result in ("differs", "faults")


@dataclass(frozen=True, slots=True)
class Settings:
    """With `nir_only`, the optimised NIR stands in for the binary."""

    seed: int = 0
    trials: int = DEFAULT_TRIALS
    nir_only: bool = False
    finds_pass: bool = True


def verify(targets: Sequence[Options], settings: Settings, program: Input) -> list[Verdict]:
    """A verdict for each target. Targets may differ only in GPU, level and driver."""
    verification = _Verification(link_input(program, targets[0]), settings)
    try:
        return [verification.verdict_on(options) for options in targets]
    except Unsupported as error:
        raise SourceError(f"cannot be verified: {error}", whole_file(program.name)) from None


class _Verification:
    """Does once what several targets share: the reference, the passes and runs of equal code."""

    def __init__(self, linked: Compilation, settings: Settings) -> None:
        self._linked, self._settings = linked, settings
        self._uses_subgroups = _uses_subgroups(linked.shaders)
        self._references: dict[int, Reference] = {}
        self._optimised: dict[int, Compilation] = {}
        self._verdicts: dict[tuple[int, bytes], Verdict] = {}

    def verdict_on(self, options: Options) -> Verdict:
        if options.level not in self._optimised:
            self._optimised[options.level] = run_steps(fork(self._linked, options), ["optimise"])
        optimised = self._optimised[options.level]
        verdict = self._verdict(replace(optimised, options=options))
        if not verdict.has_failed and not self._settings.nir_only:
            state = run_steps(fork(optimised, options), ["generate_code", "check_code"])
            verdict = self._verdict(state)
        return replace(verdict, core=options.gpu.short_name)

    def _verdict(self, state: Compilation) -> Verdict:
        warp_size = state.options.gpu.warp_size if self._uses_subgroups else 4
        key = warp_size, _behaviour(state)
        if key not in self._verdicts:
            self._verdicts[key] = self._judge(state, warp_size)
        return self._verdicts[key]

    def _judge(self, state: Compilation, warp_size: int) -> Verdict:
        linked, settings = self._linked, self._settings
        if warp_size not in self._references:
            self._references[warp_size] = Reference(
                linked.shaders, linked.interface, warp_size, settings.seed, settings.trials
            )
        reference = self._references[warp_size]
        verdict = judge(reference, state)
        if not verdict.has_failed or not settings.finds_pass:
            return verdict
        if state.compiled:
            return replace(verdict, first_pass=BACK_END)
        culprit = _first_wrong_pass(fork(linked, state.options), reference)
        return replace(verdict, first_pass=culprit)


def _behaviour(state: Compilation) -> bytes:
    """A key that is equal for two compiles that must run alike, so that only one is run."""
    options = state.options
    shaders = [structs.replace(shader, gpu_id=0) for shader in state.compiled]
    version = options.gpu.product_id >> 8 if shaders else 0
    return json.encode([version, options.level, shaders, state.interface])


def _uses_subgroups(shaders: Sequence[Shader]) -> bool:
    names = {instr.op.name for shader in shaders for instr in instructions(shader)}
    return any(_SUBGROUP_OPERATION.search(name) for name in names)


def fork(linked: Compilation, options: Options) -> Compilation:
    shaders = [clone_shader(shader) for shader in linked.shaders]
    return replace(
        linked, options=options, shaders=shaders, interface=copy.deepcopy(linked.interface)
    )


def _load(state: Compilation, step_limit: int) -> Executable:
    if not state.compiled:
        executable = interpreted(state.shaders, state.interface, state.options.gpu.warp_size)
        for program in interpreters(executable):
            program.step_limit = step_limit
        return executable
    shaders = {
        shader.stage: LoadedShader(
            machine_for(shader, step_limit),
            shader,
            shader.cs.local_size if shader.cs else (1, 1, 1),
        )
        for shader in state.compiled
    }
    return Executable(state.interface, shaders)


def judge(reference: Reference, state: Compilation) -> Verdict:
    """Runs the machine code, or the NIR if compiling has not got that far."""
    core, level = state.options.gpu.short_name, state.options.level
    try:
        judged = reference.judge(_load(state, _STEP_ALLOWANCE * reference.step_limit))
    except ExecutionError as error:
        return Verdict(core, level, "faults", message=str(error))
    found, trials, coverage = judged.comparison, judged.trials, round(judged.coverage, 3)
    verdict = Verdict(core, level, "pass", found.total, found.compared, trials, coverage)
    if found.wrong:
        message = f"{found.wrong} wrong, such as {found.example}"
        return replace(verdict, result="differs", message=message)
    if not found.compared:
        reason = "every output is undefined or hangs on rounding" if trials else reference.obstacle
        return replace(verdict, result="inconclusive", message=reason)
    return verdict


def _first_wrong_pass(state: Compilation, reference: Reference) -> str:
    """A pass across stages is seen once for each, so only the last of equal names counts."""
    wrong_since = ""

    def check(name: str, shader: object) -> None:
        nonlocal wrong_since
        if wrong_since and name != wrong_since:
            return
        verdict = judge(reference, fork(state, state.options))
        wrong_since = name if verdict.has_failed else ""

    state.after_pass = check
    run_steps(state, ["optimise"])
    return wrong_since
