"""What the page shows of one program. Its script only lays this out, and names no pipeline."""

from __future__ import annotations

import base64
import json
import zlib
from collections import defaultdict

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from asbru.analysis.report import labels
from asbru.analysis.report.advice import wording
from asbru.analysis.report.build import Request, report_on
from asbru.analysis.report.lines import located_steps
from asbru.analysis.report.machine_code import NEEDS_SOURCE, is_machine_code
from asbru.analysis.report.model import Column, Cycles, Report, ShaderReport
from asbru.analysis.report.page.code import BlockData, NodeData, block_data, node_data
from asbru.analysis.report.page.history import History, Row
from asbru.analysis.report.page.places import Places
from asbru.analysis.report.sources import source_lines
from asbru.driver.compile import optimise_input, run_steps
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.isa.architecture import architecture_of
from asbru.isa.gpus import find_gpu
from asbru.isa.metadata import Shader
from asbru.nir import ir
from asbru.source.diagnostics import SourceError, whole_file


class PipelineData(Struct):
    """A pipeline, or one of the units within it. `words` is its name within a sentence."""

    key: str
    name: str
    words: str
    letter: str


class PathData(Struct):
    """`cycles` is in the order of the part's pipelines, or None if unknown. `bound` has indices."""

    label: str
    cycles: list[float] | None
    bound: list[int]


class PartSummary(Struct):
    """A row of the folder's table. Unless `is_exact`, `worst` counts some loop only once."""

    label: str
    pipelines: list[PipelineData]
    worst: PathData
    is_exact: bool
    registers: int
    occupancy: int
    spills: int
    fp16: int
    steps: int


class ProgramData(Struct):
    """`details` is a `Details` as deflated JSON in Base64: the page unpacks only what is opened."""

    file: str
    core: str
    step_name: str
    parts: list[PartSummary]
    details: str


class LineData(Struct):
    place: int
    cycles: list[float]
    live: int


class AdviceData(Struct):
    places: list[int]
    location: str
    message: str
    saving: str


class PartData(Struct):
    """`paths` starts with total, shortest and longest. `advice` is None if none was sought."""

    stage: str
    paths: list[PathData]
    facts: list[tuple[str, str]]
    notes: list[str]
    advice: list[AdviceData] | None
    lines: list[LineData]
    nodes: list[NodeData]
    blocks: list[BlockData]


class StageHistory(Struct):
    passes: list[str]
    rows: list[Row]


class Details(Struct):
    """Everything else names a source line by its index in `places`; 0 is no line."""

    code_title: tuple[str, str]
    sources: dict[str, list[str]]
    places: list[tuple[str, int]]
    histories: dict[str, StageHistory]
    parts: list[PartData]


def program_data(source: Input, options: Options, request: Request) -> ProgramData:
    if any(is_machine_code(file) for file in source.files):
        raise SourceError(NEEDS_SOURCE, whole_file(source.name))
    places = Places()
    histories: dict[str, History] = defaultdict(lambda: History(places))

    def record(name: str, shader: object) -> None:
        assert isinstance(shader, ir.Shader)
        histories[shader.stage].record(name, shader)

    optimised = optimise_input(source, replace(options, debug=True), record)
    optimised.after_pass = None
    program = run_steps(optimised, ["generate_code"]).program()
    report = report_on(program, source, options, replace(request, lines=True))
    parts = [
        part
        for shader, code in zip(report.shaders, program.shaders, strict=True)
        for part in _parts(shader, code, report, places, request)
    ]
    named = {file for file, _ in places.listed()} | {file.path for file in source.files}
    architecture = architecture_of(program.gpu)
    details = Details(
        architecture.code_title,
        {name: text for name, text in source_lines(source, options).items() if name in named},
        places.listed(),
        {stage: StageHistory(each.passes, each.rows) for stage, each in histories.items()},
        [part for _, part in parts],
    )
    # Through `json`, since a file's name may hold surrogates, which msgspec refuses.
    packed = base64.b64encode(zlib.compress(json.dumps(msgspec.to_builtins(details)).encode()))
    summaries = [summary for summary, _ in parts]
    return ProgramData(report.file, report.core, architecture.step_name, summaries, packed.decode())


def _parts(
    shader: ShaderReport, code: Shader, report: Report, places: Places, request: Request
) -> list[tuple[PartSummary, PartData]]:
    core = report.core
    pipelines = labels.cycle_columns(shader.stage, shader.parts[0].cost.total.units is not None)
    graphs = architecture_of(find_gpu(core)).part_steps(code)
    properties = [row for row in labels.property_rows(shader, core) if row[1] != "no"]
    parts = []
    for index, (part, graph) in enumerate(zip(shader.parts, graphs, strict=True)):
        cost, steps = part.cost, located_steps(code, graphs, index)
        summary = PartSummary(
            labels.part_label(shader.stage, part.name),
            [
                PipelineData(
                    p, labels.PIPELINE_NAMES[p], labels.in_prose(p), labels.PIPELINE_LETTERS[p]
                )
                for p in pipelines
            ],
            _path("", cost.worst, pipelines),
            cost.longest_path is not None,
            cost.work_registers,
            cost.occupancy_percent,
            cost.spills,
            cost.fp16_percent,
            cost.steps,
        )
        lines = [
            LineData(
                places.number(line.file, line.line),
                [line.cycles.on(name) for name in pipelines],
                line.live_registers,
            )
            for line in part.lines
        ]
        data = PartData(
            shader.stage,
            [_path(label, cycles, pipelines) for label, cycles in labels.path_rows(part)],
            labels.resource_rows(cost, core) + properties,
            labels.notes(part, request.loop_count) + labels.driver_note(report),
            _advice(shader, places) if request.advice else None,
            lines,
            [node_data(*each, places) for each in zip(graph.nodes, steps, strict=True)],
            block_data(graph.flow.successors),
        )
        parts.append((summary, data))
    return parts


def _path(label: str, cycles: Cycles | None, pipelines: list[Column]) -> PathData:
    if cycles is None:
        return PathData(label, None, [])
    bound = [index for index, name in enumerate(pipelines) if name in cycles.bound]
    return PathData(label, [cycles.on(name) for name in pipelines], bound)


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
