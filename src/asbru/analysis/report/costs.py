"""The figures of a compiled shader, read from its machine code and metadata."""

from __future__ import annotations

from asbru.analysis.report.model import AttributeStreams, Cost, Cycles, Loop, Properties
from asbru.analysis.report.paths import Flow, LoopBounds, Runs
from asbru.analysis.report.work import Work, clause_work, fp16_percent, preload_work, total_work
from asbru.isa.bifrost.encoding.unpack import lift_program
from asbru.isa.bifrost.program import Clause
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import FragmentInfo, Shader
from asbru.source.interface import ProgramInterface


def part_clauses(shader: Shader) -> list[list[Clause]]:
    code = shader.machine_code()
    return [lift_program(code, part.offset, part.end) for part in shader.parts()]


def part_cost(
    shader: Shader,
    index: int,
    clauses: list[Clause],
    gpu: Gpu,
    bounds: list[LoopBounds],
    loop_count: int | None,
) -> Cost:
    """`loop_count` stands in for the length of each loop that `bounds` does not know."""
    stats, flow = shader.stats[index], Flow(clauses)
    if len(bounds) != len(flow.loops):
        bounds = [LoopBounds()] * len(flow.loops)
    fewest = [Runs(bound.fewest, bound.tests_last) for bound in bounds]
    most = [
        Runs(times, bound.tests_last)
        for bound in bounds
        if (times := loop_count if bound.most is None else bound.most) is not None
    ]
    work = [clause_work(clause) for clause in clauses]
    preloads = [preload_work(preload) for preload in shader.message_preloads]

    def cycles(path: Work | None) -> Cycles | None:
        return None if path is None else total_work([path, *preloads]).cycles(gpu)

    registers = shader.parts()[index].work_registers
    return Cost(
        work_registers=registers if gpu.has_32_register_mode else stats.registers_used,
        occupancy_percent=50 if gpu.has_32_register_mode and registers > 32 else 100,
        uniform_registers=len(shader.push),
        stack_bytes=shader.tls_size if _uses_stack(clauses) else 0,
        spills=stats.spills,
        fp16_percent=fp16_percent(clauses),
        instructions=stats.instructions,
        tuples=stats.tuples,
        clauses=stats.clauses,
        total=total_work(work + preloads).cycles(gpu),
        shortest_path=cycles(flow.shortest(work, fewest)),
        longest_path=cycles(flow.longest(work, most)) if len(most) == len(bounds) else None,
        loops=[Loop(bound.file, bound.line, bound.most) for bound in bounds],
    )


def _uses_stack(clauses: list[Clause]) -> bool:
    """The halves of a vertex shader share one stack size, though only one may need it."""
    return any(
        instruction.modifier("seg") == "tl"
        for clause in clauses
        for pair in clause.tuples
        for instruction in pair.instructions()
    )


def shader_properties(shader: Shader, has_uniform_computation: bool) -> Properties:
    info = shader.fs or FragmentInfo()
    may_be_late = shader.fs is not None and not info.early_fragment_tests
    decides_test = info.writes_depth or info.writes_stencil or shader.writes_global
    modifies_coverage = info.can_discard or info.writes_coverage
    return Properties(
        has_uniform_computation=has_uniform_computation,
        has_side_effects=shader.writes_global,
        modifies_coverage=modifies_coverage,
        uses_late_zs_test=may_be_late and decides_test,
        uses_late_zs_update=may_be_late and (decides_test or modifies_coverage),
        reads_color_buffer=info.outputs_read != 0,
    )


def attribute_streams(position: list[Clause], interface: ProgramInterface) -> AttributeStreams:
    """From the attributes that the position half of a vertex shader loads."""
    loaded = set()
    for clause in position:
        message = clause.message()
        if message is not None and message.spec.name == "LD_ATTR_IMM":
            loaded.add(message.immediates["attribute_index"])
    read = [each for each in interface.attributes if max(each.indices, default=-1) >= 0]
    return AttributeStreams(
        position=[each.name for each in read if loaded.intersection(each.indices)],
        other=[each.name for each in read if not loaded.intersection(each.indices)],
    )
