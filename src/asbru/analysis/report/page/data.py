"""What the page shows of one program. Its script only lays this out."""

from __future__ import annotations

from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from asbru.analysis.report import labels
from asbru.analysis.report.advice import wording
from asbru.analysis.report.build import Request, report_on
from asbru.analysis.report.lines import located_steps
from asbru.analysis.report.model import Cost, Cycles, Pipeline, ShaderReport
from asbru.analysis.report.page.code import BlockData, NodeData, block_data, node_data
from asbru.analysis.report.page.passes import PassRecorder, Snapshot
from asbru.analysis.report.page.places import Places
from asbru.analysis.report.sources import source_lines
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.isa.architecture import architecture_of
from asbru.isa.gpus import find_gpu
from asbru.isa.metadata import Shader

MOST_PROGRAMS_WITH_PASSES: Final = 8


class LineData(Struct, array_like=True):
    place: int
    cycles: list[float]
    live: int


class AdviceData(Struct):
    places: list[int]
    location: str
    message: str
    saving: str


class PartData(Struct):
    label: str
    cost: Cost
    resources: list[tuple[str, str]]
    paths: list[tuple[str, Cycles | None]]
    notes: list[str]
    lines: list[LineData]
    nodes: list[NodeData]
    blocks: list[BlockData]


class StageData(Struct):
    """`advice` is None if none was sought."""

    pipelines: list[Pipeline]
    properties: list[tuple[str, str]]
    advice: list[AdviceData] | None
    passes: list[Snapshot]
    parts: list[PartData]


class ProgramData(Struct):
    """Everything else names a source line by its index in `places`; 0 is no line."""

    file: str
    core: str
    step_name: str
    code_title: tuple[str, str]
    sources: dict[str, list[str]]
    places: list[tuple[str, int]]
    stages: list[StageData]


def program_data(
    source: Input, options: Options, request: Request, every_pass: bool
) -> ProgramData:
    """Without `every_pass`, only the NIR that the back end gets is kept."""
    places = Places()
    recorder = PassRecorder(places, every_pass)
    program = recorder.compile(source, replace(options, debug=True))
    report = report_on(program, source, options, replace(request, lines=True))
    stages = [
        StageData(
            labels.stage_pipelines(shader.stage),
            labels.property_rows(shader, report.core),
            _advice(shader, places) if request.advice else None,
            recorder.snapshots[shader.stage],
            _parts(shader, code, report.core, places, request.loop_count),
        )
        for shader, code in zip(report.shaders, program.shaders, strict=True)
    ]
    named = {file for file, _ in places.listed()} | {file.path for file in source.files}
    sources = {name: text for name, text in source_lines(source, options).items() if name in named}
    architecture = architecture_of(program.gpu)
    names = report.file, report.core, architecture.step_name, architecture.code_title
    return ProgramData(*names, sources, places.listed(), stages)


def _advice(shader: ShaderReport, places: Places) -> list[AdviceData]:
    return [
        AdviceData(
            [places.number(place.file, place.line) for place in advice.places],
            wording.location(advice),
            advice.message,
            wording.saving(advice),
        )
        for advice in shader.advice
    ]


def _parts(
    shader: ShaderReport, code: Shader, core: str, places: Places, loop_count: int | None
) -> list[PartData]:
    pipelines = labels.stage_pipelines(shader.stage)
    graphs = architecture_of(find_gpu(core)).part_steps(code)
    return [
        PartData(
            labels.part_label(shader.stage, part.name),
            part.cost,
            labels.resource_rows(part.cost, core),
            labels.path_rows(part),
            labels.notes(part, loop_count),
            [
                LineData(
                    places.number(line.file, line.line),
                    [line.cycles.on(name) for name in pipelines],
                    line.live_registers,
                )
                for line in part.lines
            ],
            [
                node_data(node, steps, places)
                for node, steps in zip(graph.nodes, located_steps(code, graphs, index), strict=True)
            ],
            block_data(graph.flow.successors),
        )
        for index, (part, graph) in enumerate(zip(shader.parts, graphs, strict=True))
    ]
