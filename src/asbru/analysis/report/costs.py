"""The figures of a compiled shader, read from its machine code and metadata."""

from __future__ import annotations

from typing import Final

from asbru.analysis.report.model import AttributeStreams, Cost, Cycles, Loop, Properties
from asbru.analysis.report.paths import LoopBounds, Paths, Runs
from asbru.isa.abi import HALF_REGISTERS
from asbru.isa.architecture import architecture_of
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import FragmentInfo, Shader
from asbru.isa.steps import StepGraph
from asbru.isa.work import Work, total_work
from asbru.source.interface import ProgramInterface

_COPIES: Final = ("NOP", "MOV", "MKVEC", "SWZ")


def part_cost(
    shader: Shader,
    index: int,
    code: StepGraph,
    gpu: Gpu,
    bounds: list[LoopBounds],
    loop_count: int | None,
) -> Cost:
    """`loop_count` stands in for the length of each loop that `bounds` does not know."""
    stats, paths = shader.stats[index], Paths(code)
    if len(bounds) != len(paths.loops):
        bounds = [LoopBounds()] * len(paths.loops)
    fewest = [Runs(bound.fewest, bound.tests_last) for bound in bounds]
    most = [
        Runs(times, bound.tests_last)
        for bound in bounds
        if (times := loop_count if bound.most is None else bound.most) is not None
    ]
    work = [node.work() for node in code.nodes]
    preloads = [preload.work() for preload in shader.message_preloads]

    def cycles(path: Work | None) -> Cycles | None:
        return None if path is None else Cycles.spent(total_work([path, *preloads]), gpu)

    registers = shader.parts()[index].work_registers
    # The parts of a vertex shader share one stack size, though only one may need it.
    uses_stack = any(operation.uses_stack for operation in code.operations())
    floats = _float_instructions(code)
    return Cost(
        work_registers=registers if gpu.has_32_register_mode else stats.registers_used,
        occupancy_percent=50 if gpu.has_32_register_mode and registers > HALF_REGISTERS else 100,
        uniform_registers=len(shader.push),
        stack_bytes=shader.tls_size if uses_stack else 0,
        spills=stats.spills,
        fp16_percent=round(100 * sum(name.endswith("16") for name in floats) / (len(floats) or 1)),
        instructions=stats.instructions,
        tuples=stats.tuples,
        clauses=stats.clauses,
        total=Cycles.spent(total_work(work + preloads), gpu),
        shortest_path=cycles(paths.shortest(work, fewest)),
        longest_path=cycles(paths.longest(work, most)) if len(most) == len(bounds) else None,
        loops=[Loop(bound.file, bound.line, bound.most) for bound in bounds],
        has_float_arithmetic=bool(floats),
    )


def _float_instructions(code: StepGraph) -> list[str]:
    return [name for name in computations(code) if name.startswith("F")]


def computations(code: StepGraph) -> list[str]:
    """The names of the arithmetic instructions that do more than copy or convert a value."""
    names = [each.name for each in code.operations() if not each.is_message]
    return [name for name in names if not name.startswith(_COPIES) and "_TO_" not in name]


def pilot_steps(shader: Shader, gpu: Gpu) -> StepGraph:
    """Empty if there is no pilot."""
    code = bytes.fromhex(shader.pilot.code if shader.pilot else "")
    return architecture_of(gpu).steps(code, 0, len(code))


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


def attribute_streams(position: StepGraph, interface: ProgramInterface) -> AttributeStreams:
    """From the attributes that the position half of a vertex shader loads."""
    loaded = {operation.attribute for operation in position.operations()}
    read = [each for each in interface.attributes if max(each.indices, default=-1) >= 0]
    return AttributeStreams(
        position=[each.name for each in read if loaded.intersection(each.indices)],
        other=[each.name for each in read if not loaded.intersection(each.indices)],
    )
