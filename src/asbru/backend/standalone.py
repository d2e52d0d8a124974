"""Runs steps of the back end on machine IR in text form, for `asbru opt` and for tests."""

from __future__ import annotations

from typing import Final

from asbru.backend import tuning
from asbru.backend.contract import ARM, PANFROST
from asbru.backend.job import Job
from asbru.backend.mir.cfg import count_uses
from asbru.backend.mir.parser import parse_program
from asbru.backend.mir.pool import OperandPool
from asbru.backend.mir.printer import format_program
from asbru.backend.mir.validate import problems_in
from asbru.backend.pipeline import LEAVE_SSA, Step, run_steps
from asbru.backend.shader_info import ShaderInfo
from asbru.backend.strategy import Settings, Strategy
from asbru.backend.target import target_for
from asbru.isa.gpus import Gpu
from asbru.nir.ir import Shader
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.interface import ProgramInterface
from asbru.source.stages import Stage

_STAGES: Final[dict[str, Stage]] = {"fragment": "fragment", "compute": "compute"}


def text_steps(gpu: Gpu) -> dict[str, Step]:
    """Those that take machine IR and give machine IR, by name."""
    return {step.name: step for step in target_for(gpu).steps[1:-1] if not step.is_check}


def run_on_text(text: str, file: str, gpu: Gpu, names: list[str]) -> str:
    target, pool = target_for(gpu), OperandPool(1)
    program = parse_program(text, file, target.ops, pool)
    problems = problems_in(program, target)
    if problems:
        first = problems[0]
        at = first.position if first.position.line else whole_file(file)
        raise SourceError(first.message, at, problems[1:])
    info = ShaderInfo(Shader(_STAGES.get(program.name, "vertex")), ProgramInterface())
    contract = ARM if "pilot" in names or "collect" in names else PANFROST
    settings = Settings(gpu, contract=contract, validate=True)
    job = Job(info, target, settings, Strategy(settings.level, 0), tuning.LIVE_LIMITS[0])
    job.pool, job.programs = pool, [program]
    steps = text_steps(gpu)
    for name in names:
        needs_ssa = target.steps.index(steps[name]) <= target.steps.index(LEAVE_SSA[1])
        if needs_ssa != program.is_ssa:
            side = "before" if needs_ssa else "after"
            raise SourceError(f"{name} runs {side} eliminate_phis", whole_file(file))
        count_uses(program)
        run_steps(job, [steps[name]])
    return "".join(map(format_program, job.programs + (job.pilot.programs if job.pilot else [])))
