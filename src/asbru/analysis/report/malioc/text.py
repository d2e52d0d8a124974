"""malioc's text layout, which scripts read by its labels."""

from __future__ import annotations

from itertools import groupby

from asbru.analysis.report import labels
from asbru.analysis.report.document import compiler_version
from asbru.analysis.report.malioc import facts
from asbru.analysis.report.model import Column, Cost, Cycles, ShaderReport
from asbru.analysis.report.text.terminal import harmless
from asbru.isa.abi import HALF_REGISTERS, REGISTERS
from asbru.isa.gpus import GPUS, Gpu

_LABEL_WIDTH = 25
_UNIFORM_REGISTERS = 64  # What malioc 7.7 takes as 100%.


def banner() -> list[str]:
    return [
        f"asbru-malioc v{compiler_version()}, compatible with Arm's Mali Offline Compiler",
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


def performance(jobs: list[facts.Job], gpu: Gpu, detailed: bool) -> list[str]:
    """With `detailed`, Valhall's three arithmetic units have columns."""
    lines = banner()
    for report, api, _, locations in jobs:
        for shader in report.shaders:
            lines += _configuration(gpu)
            lines += [f"File: {harmless(report.file)}"] * (len(jobs) > 1)
            lines += [f"Shader type: {api} {shader.stage.title()}", ""]
            lines += _shader(shader, locations, detailed)
    return lines


def _section(title: str, rule: str = "=") -> list[str]:
    return [title, rule * len(title), ""]


def _configuration(gpu: Gpu) -> list[str]:
    return [
        *_section("Configuration"),
        f"Hardware: {gpu.name} {facts.revision(gpu)}",
        f"Architecture: {gpu.architecture}",
        f"Driver: {facts.driver()}",
    ]


def _shader(shader: ShaderReport, locations: dict[str, int], detailed: bool) -> list[str]:
    def attributes(names: list[str]) -> list[str]:
        lines = [f"  - {harmless(n)} (location={locations.get(n, 'dynamic')})" for n in names]
        return lines or ["  - None"]

    lines = _section("Main shader")
    for part in shader.parts:
        lines += _section(f"{part.name.title()} variant", "-") * (part.name != "main")
        shown = labels.cycle_columns(shader.stage, detailed and bool(part.cost.total.units))
        lines += [*_resources(part.cost), "", *_cycle_table(part.cost, shown), ""]
    lines += _section("Shader properties")
    lines += [
        f"{labels.PROPERTY_NAMES[key]}: {str(getattr(shader.properties, key)).lower()}"
        for key in facts.property_names(shader.stage)
    ]
    if streams := shader.attribute_streams:
        lines += ["", *_section("Recommended attribute streams"), "Position attributes"]
        lines += [*attributes(streams.position), "", "Non-position attributes"]
        lines += attributes(streams.other)
    return [*lines, ""]


def _resources(cost: Cost) -> list[str]:
    available = HALF_REGISTERS if cost.occupancy_percent == 100 else REGISTERS
    work = f"{100 * cost.work_registers // available}% used at {cost.occupancy_percent}% occupancy"
    uniforms = facts.uniform_registers(cost)
    return [
        f"Work registers: {cost.work_registers} ({work})",
        f"Uniform registers: {uniforms} ({100 * uniforms // _UNIFORM_REGISTERS}% used)",
        f"Stack spilling: {f'{cost.stack_bytes} bytes' if cost.spills else 'false'}",
        f"16-bit arithmetic: {f'{cost.fp16_percent}%' if cost.has_float_arithmetic else 'N/A'}",
    ]


def _cycle_table(cost: Cost, pipelines: list[Column]) -> list[str]:
    letters = [labels.PIPELINE_LETTERS[name] for name in pipelines]
    legend = [
        f"{letter} = {facts.column_title(name)}"
        for letter, name in zip(letters, pipelines, strict=True)
    ]
    return [
        _row("", letters, "Bound"),
        _cycle_row("Total instruction cycles:", cost.total, pipelines),
        _cycle_row("Shortest path cycles:", cost.shortest_path, pipelines),
        _cycle_row("Longest path cycles:", cost.longest_path, pipelines),
        "",
        *", ".join(legend).replace("SFU, ", "SFU,\n").split("\n"),
    ]


def _cycle_row(label: str, cycles: Cycles | None, pipelines: list[Column]) -> str:
    if cycles is None:
        return _row(label, ["N/A"] * len(pipelines), "N/A")
    bound = [labels.PIPELINE_LETTERS[name] for name in facts.bound_columns(cycles, pipelines)]
    return _row(label, [f"{cycles.on(name):.2f}" for name in pipelines], ", ".join(bound) or "N/A")


def _row(label: str, cells: list[str], bound: str) -> str:
    return label.ljust(_LABEL_WIDTH) + "".join(f" {cell:>7}" for cell in cells) + f" {bound:>8}"
