"""The back end's entry: NIR in core form goes in, machine code and metadata come out."""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.contract import ARM, has_room
from asbru.backend.describe import finish_shader
from asbru.backend.job import Job, OutOfRegisters
from asbru.backend.mir.ir import Program
from asbru.backend.narrow.uniforms import halvable_floats
from asbru.backend.pipeline import LEAVE_SSA, AfterStep, run_steps
from asbru.backend.shader_info import ShaderInfo
from asbru.backend.strategy import Settings, strategies
from asbru.backend.target import target_for
from asbru.isa import abi, metadata
from asbru.nir.ir import Shader
from asbru.source.diagnostics import SourceError
from asbru.source.interface import ProgramInterface


def compile_program(
    shaders: list[Shader],
    interface: ProgramInterface,
    settings: Settings,
    after_step: AfterStep | None = None,
) -> list[metadata.Shader]:
    """Adds to the interface what the code wants in the default block, and which driver it needs."""
    compiled: list[metadata.Shader] = []
    for shader in shaders:
        job = _best_job(shader, shaders, interface, settings, after_step)
        compiled.append(finish_shader(job))
        job.release()
        compiled[-1].id = len(compiled)
    fits = all(has_room(settings.contract, shader) for shader in compiled)
    interface.driver = (settings.contract if fits and not interface.features else ARM).name
    return compiled


def optimised_programs(
    shader: Shader, stages: list[Shader], interface: ProgramInterface, settings: Settings
) -> list[Program]:
    """The machine IR that the register allocator gets."""
    job = _best_job(shader, stages, interface, settings, None).restarted()
    run_steps(job, job.target.steps[: job.target.steps.index(LEAVE_SSA[0])])
    return job.programs + (job.pilot.programs if job.pilot else [])


def _best_job(
    shader: Shader,
    stages: list[Shader],
    interface: ProgramInterface,
    settings: Settings,
    after_step: AfterStep | None,
) -> Job:
    info, target, gpu = ShaderInfo(shader, interface), target_for(settings.gpu), settings.gpu
    if info.workgroup_size > gpu.max_threads:
        raise SourceError(
            f"a workgroup of {info.workgroup_size} invocations is more than "
            f"the {gpu.max_threads} that {gpu.name} can run"
        )
    if info.has_mediump and settings.level > 0 and not settings.contract.adds_words:
        info.halvable = halvable_floats(shader, stages, interface)
    most_registers = abi.REGISTERS if info.may_use_whole_file(gpu) else abi.HALF_REGISTERS
    finished: list[Job] = []
    for strategy in strategies(info, settings):
        for limit in [each for each in tuning.LIVE_LIMITS if each < most_registers]:
            job = Job(info, target, settings, strategy, limit)
            try:
                run_steps(job, target.steps, after_step)
            except OutOfRegisters:
                job.release()
                continue
            finished.append(job)
            break
    best = min(finished, key=Job.cost)
    for job in finished:
        if job is not best:
            job.release()
    return best
