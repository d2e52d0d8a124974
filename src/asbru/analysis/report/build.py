"""From one input to its report."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from asbru.analysis.report.costs import (
    attribute_streams,
    computations,
    part_cost,
    pilot_steps,
    shader_properties,
)
from asbru.analysis.report.lines import line_costs, located_steps
from asbru.analysis.report.machine_code import NEEDS_SOURCE, stored_program
from asbru.analysis.report.model import PIPELINES, Part, Report, ShaderReport
from asbru.analysis.report.paths import LoopBounds
from asbru.driver.cache import compile_cached
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.isa.architecture import architecture_of
from asbru.isa.binary import Program
from asbru.isa.metadata import Shader
from asbru.source.diagnostics import SourceError, whole_file

Bounds = dict[str, list[list[LoopBounds]]]
"""For each stage, and each of its entry points, the loops in source order."""


class Request(Struct, frozen=True, kw_only=True):
    """What to put in a report."""

    loop_count: int | None = None
    lines: bool = False
    advice: bool = False
    uniform_work: bool = True
    use_cache: bool = True


def build_report(source: Input, options: Options, request: Request) -> Report:
    """Raises SourceError if the input is wrong."""
    if program := stored_program(source, options.gpu):
        if request.lines or request.advice:
            raise SourceError(NEEDS_SOURCE, whole_file(source.name))
        return Report(
            source.name, program.gpu.name, describe_shaders(program, {}, request.loop_count)
        )
    options = replace(options, debug=request.lines)
    return report_on(compile_cached(source, options, request.use_cache), source, options, request)


def report_on(program: Program, source: Input, options: Options, request: Request) -> Report:
    """`program` is what `source` and `options` gave."""
    bounds: Bounds = {}
    if any(stats.loops for shader in program.shaders for stats in shader.stats):
        from asbru.analysis.report.loops import loop_bounds
        from asbru.driver.compile import optimise_input

        bounds = loop_bounds(optimise_input(source, options))
    shaders = describe_shaders(program, bounds, request.loop_count, request.lines)
    reads_uniforms = any(shader.push or shader.ubo_mask for shader in program.shaders)
    if request.uniform_work and reads_uniforms and not options.contract.runs_pilots:
        piloted = compile_cached(
            source, replace(options, driver="arm", debug=False), request.use_cache
        )
        _add_uniform_work(shaders, describe_shaders(piloted, bounds, request.loop_count))
    report = Report(source.name, program.gpu.name, shaders, driver=program.interface.driver)
    report.features = program.interface.features
    if request.advice:
        from asbru.analysis.report.advice.advise import add_advice

        add_advice(report, source, replace(options, debug=False), request.loop_count)
    return report


def describe_shaders(
    program: Program, bounds: Bounds, loop_count: int | None, lines: bool = False
) -> list[ShaderReport]:
    return [
        _describe(shader, program, bounds.get(shader.stage, []), loop_count, lines)
        for shader in program.shaders
    ]


def _describe(
    shader: Shader,
    program: Program,
    bounds: list[list[LoopBounds]],
    loop_count: int | None,
    lines: bool,
) -> ShaderReport:
    gpu, architecture = program.gpu, architecture_of(program.gpu)
    code = architecture.part_steps(shader)
    pilot = pilot_steps(shader, gpu)
    report = ShaderReport(shader.stage, [], shader_properties(shader, bool(computations(pilot))))
    report.pilot_tuples = pilot.step_count()
    for index, (part, steps) in enumerate(zip(shader.parts(), code, strict=True)):
        cost = part_cost(shader, index, steps, gpu, bounds[index] if bounds else [], loop_count)
        by_line = line_costs(shader, located_steps(shader, code, index), gpu) if lines else []
        report.parts.append(Part(part.name, cost, lines=by_line))
    # A capture does not name the attributes that its code reads.
    is_named = bool(program.interface.attributes) or not shader.attribute_count
    if shader.vs is not None and shader.vs.idvs and is_named:
        report.attribute_streams = attribute_streams(code[0], program.interface)
    return report


def _add_uniform_work(shaders: list[ShaderReport], piloted: list[ShaderReport]) -> None:
    for shader, moved in zip(shaders, piloted, strict=True):
        if moved.properties.has_uniform_computation:
            shader.properties.has_uniform_computation = True
            shader.pilot_tuples = moved.pilot_tuples
            for part, moved_part in zip(shader.parts, moved.parts, strict=True):
                old, new = part.cost.total, moved_part.cost.total
                if any(new.on(name) < old.on(name) for name in PIPELINES):
                    part.with_pilot = moved_part.cost
