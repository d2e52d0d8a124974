"""malioc's text layout, which scripts read by its labels."""

from __future__ import annotations

from itertools import groupby

from asbru.analysis.report import labels
from asbru.analysis.report.document import compiler_version
from asbru.analysis.report.malioc import facts
from asbru.analysis.report.model import Cost, Cycles, Pipeline, ShaderReport
from asbru.analysis.report.text.terminal import harmless
from asbru.isa.abi import PUSH_WORDS
from asbru.isa.gpus import GPUS, Gpu

_LABEL_WIDTH = 25


def banner() -> list[str]:
    return [
        f"asbru-malioc v{compiler_version()}",
        "The figures are those of asbru's compiler, not of Arm's driver",
        "",
    ]


def core_list() -> list[str]:
    lines = banner()
    for architecture, gpus in groupby(GPUS, lambda gpu: gpu.architecture):
        lines += _section(f"{architecture} architecture")
        lines += [*(f"{gpu.name} (OpenGL ES, Vulkan)" for gpu in gpus), ""]
    return lines[:-1]


def core_info(gpu: Gpu) -> list[str]:
    version = facts.OPENGLES_VERSION
    return [
        *banner(),
        *_configuration(gpu),
        "",
        *_section("OpenGL ES"),
        f"Max version: {version // 100}.{version // 10 % 10}",
        "Extensions:",
        *(f"  {name}" for name in facts.opengles_extensions()),
        "",
        *_section("Vulkan"),
        f"Max version: {facts.VULKAN_VERSION}",
    ]


def performance(jobs: list[facts.Job], gpu: Gpu) -> list[str]:
    lines = banner()
    for report, api, _ in jobs:
        for shader in report.shaders:
            lines += _configuration(gpu)
            lines += [f"File: {harmless(report.file)}"] * (len(jobs) > 1)
            lines += [f"Shader type: {api} {shader.stage.title()}", "", *_shader(shader, gpu)]
    return lines


def _section(title: str, rule: str = "=") -> list[str]:
    return [title, rule * len(title), ""]


def _configuration(gpu: Gpu) -> list[str]:
    return [
        *_section("Configuration"),
        f"Hardware: {gpu.name} {facts.REVISION}",
        f"Architecture: {gpu.architecture}",
        f"Driver: {facts.driver()}",
    ]


def _shader(shader: ShaderReport, gpu: Gpu) -> list[str]:
    lines = _section("Main shader")
    for part in shader.parts:
        lines += _section(f"{part.name.title()} variant", "-") * (part.name != "main")
        lines += [*_resources(part.cost, gpu), "", *_cycle_table(shader.stage, part.cost), ""]
    lines += _section("Shader properties")
    lines += [
        f"{labels.PROPERTY_NAMES[key]}: {str(getattr(shader.properties, key)).lower()}"
        for key in labels.stage_properties(shader.stage)
    ]
    if streams := shader.attribute_streams:
        lines += ["", *_section("Recommended attribute streams"), "Position attributes"]
        lines += [f"  - {harmless(name)}" for name in streams.position or ["None"]]
        lines += ["", "Non-position attributes"]
        lines += [f"  - {harmless(name)}" for name in streams.other or ["None"]]
    return [*lines, ""]


def _resources(cost: Cost, gpu: Gpu) -> list[str]:
    available = 32 if gpu.has_32_register_mode and cost.occupancy_percent == 100 else 64
    work = f"{100 * cost.work_registers // available}% used at {cost.occupancy_percent}% occupancy"
    uniform = f"{100 * cost.uniform_registers // PUSH_WORDS}% used"
    return [
        f"Work registers: {cost.work_registers} ({work})",
        f"Uniform registers: {cost.uniform_registers} ({uniform})",
        f"Stack spilling: {f'{cost.stack_bytes} bytes' if cost.spills else 'false'}",
        f"16-bit arithmetic: {cost.fp16_percent}%",
    ]


def _cycle_table(stage: str, cost: Cost) -> list[str]:
    pipelines = labels.stage_pipelines(stage)
    letters = [labels.PIPELINE_LETTERS[name] for name in pipelines]
    legend = [
        f"{letter} = {labels.PIPELINE_NAMES[name].title()}"
        for letter, name in zip(letters, pipelines, strict=True)
    ]
    return [
        _row("", letters, "Bound"),
        _cycle_row("Total instruction cycles:", cost.total, pipelines),
        _cycle_row("Shortest path cycles:", cost.shortest_path, pipelines),
        _cycle_row("Longest path cycles:", cost.longest_path, pipelines),
        "",
        ", ".join(legend),
    ]


def _cycle_row(label: str, cycles: Cycles | None, pipelines: list[Pipeline]) -> str:
    if cycles is None:
        return _row(label, ["N/A"] * len(pipelines), "N/A")
    bound = labels.bound_letters(cycles) if cycles.bound else "N/A"
    return _row(label, [f"{cycles.on(name):.2f}" for name in pipelines], bound)


def _row(label: str, cells: list[str], bound: str) -> str:
    return label.ljust(_LABEL_WIDTH) + "".join(f" {cell:>7}" for cell in cells) + f" {bound:>8}"
