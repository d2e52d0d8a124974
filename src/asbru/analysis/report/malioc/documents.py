"""malioc's JSON."""

from __future__ import annotations

import re
from typing import Final

from asbru.analysis.report import labels
from asbru.analysis.report.document import compiler_version
from asbru.analysis.report.malioc import facts
from asbru.analysis.report.model import UNITS, Column, Cost, Cycles, ShaderReport
from asbru.isa.gpus import GPUS, Gpu

Json = dict[str, object]

_SCHEMA_VERSION: Final = 1
_DESCRIPTIONS: Final = {
    "arithmetic": "Computes on floats and integers.",
    "fma": "Multiplies and adds floats.",
    "cvt": "Moves, compares, converts, adds integers and branches.",
    "sfu": "Computes special functions and shifts, and multiplies integers.",
    "load_store": "Reads and writes attributes, buffers, images and the stack.",
    "varying": "Interpolates a fragment's inputs.",
    "texture": "Samples and filters textures.",
    "has_uniform_computation": "Some work depends only on uniforms, and is done once a draw.",
    "has_side_effects": "The shader writes to buffers or images.",
    "modifies_coverage": "The shader can discard, or writes the sample mask.",
    "uses_late_zs_test": "Depth and stencil are tested only after the shader has run.",
    "uses_late_zs_update": "Depth and stencil are written only after the shader has run.",
    "reads_color_buffer": "The shader reads the colour that is already in the framebuffer.",
    "work_registers_used": "The 32-bit registers that each thread has to itself.",
    "uniform_registers_used": "The 32-bit registers that hold uniforms, for all threads.",
    "thread_occupancy": "The percentage of the core's threads that can be resident.",
    "has_stack_spilling": "Some values did not fit in registers.",
    "stack_spill_bytes": "The size of each thread's stack, if it spills.",
    "fp16_arithmetic": "The percentage of floating-point instructions that work on 16 bits.",
}


def core_list() -> Json:
    apis = ["OpenGL ES", "Vulkan"]
    cores = [{"core": gpu.name, "architecture": gpu.architecture, "apis": apis} for gpu in GPUS]
    return _envelope("list") | {"cores": cores}


def core_info(gpu: Gpu) -> Json:
    opengles = {"max_version": facts.OPENGLES_VERSION, "extensions": facts.opengles_extensions()}
    vulkan = {"max_version": facts.VULKAN_VERSION, "extensions": []}
    return _envelope("info") | {
        "driver": facts.driver(),
        "hardware": _hardware(gpu),
        "apis": {"opengles": opengles, "vulkan": vulkan},
    }


def performance(jobs: list[facts.Job], gpu: Gpu) -> Json:
    """As with malioc, the schema is named "error" if anything failed to compile."""
    common = {"driver": facts.driver(), "hardware": _hardware(gpu), "notes": [], "warnings": []}
    shaders: list[Json] = []
    for report, api, stage, locations in jobs:
        head = {"filename": report.file, **common}
        if report.error is not None:
            kind = {"api": api, "type": stage and stage.title()}
            shaders.append(head | {"shader": kind, "errors": report.error.split("\n")})
        shaders += [head | _shader(shader, api, locations) for shader in report.shaders]
    failed = any(job.report.error is not None for job in jobs)
    return _envelope("error" if failed else "performance") | {"shaders": shaders}


def _envelope(schema: str) -> Json:
    version = compiler_version()
    producer = {
        "name": "asbru",
        "version": [int(number) for number in re.findall(r"\d+", version)[:3]],
        "build": version,
        "documentation": "docs/report.md, in asbru's source",
    }
    return {"schema": {"name": schema, "version": _SCHEMA_VERSION}, "producer": producer}


def _pipeline_names(columns: list[Column]) -> dict[Column, str]:
    """Where there are units, the arithmetic pipeline is their total."""
    names = {name: f"arith_{name}" if name in UNITS else name for name in columns}
    return names | {"arithmetic": "arith_total"} if "fma" in names else names


def _hardware(gpu: Gpu) -> Json:
    names = _pipeline_names(labels.cycle_columns("fragment", gpu.rates.fma > 0))
    return {
        "architecture": gpu.architecture,
        "core": gpu.name,
        "revision": facts.revision(gpu),
        "pipelines": [
            _described(column, facts.column_title(column)) | {"name": name}
            for column, name in names.items()
        ],
    }


def _described(name: str, display_name: str) -> Json:
    return {"name": name, "display_name": display_name, "description": _DESCRIPTIONS[name]}


def _shader(shader: ShaderReport, api: str, locations: dict[str, int]) -> Json:
    properties = [
        _described(key, labels.PROPERTY_NAMES[key]) | {"value": getattr(shader.properties, key)}
        for key in facts.property_names(shader.stage)
    ]
    described: Json = {
        "shader": {"api": api, "type": shader.stage.title()},
        "properties": properties,
        "variants": [_variant(part.name, part.cost, shader.stage) for part in shader.parts],
    }
    if streams := shader.attribute_streams:
        described["attribute_streams"] = {
            stream: [{"location": locations.get(name), "symbol": name} for name in names]
            for stream, names in (("position", streams.position), ("nonposition", streams.other))
        }
    return described


def _variant(name: str, cost: Cost, stage: str) -> Json:
    pipelines = _pipeline_names(labels.cycle_columns(stage, bool(cost.total.units)))
    fp16_percent = cost.fp16_percent if cost.has_float_arithmetic else None
    properties = [
        ("work_registers_used", "Work registers used", cost.work_registers),
        ("uniform_registers_used", "Uniform registers used", facts.uniform_registers(cost)),
        ("thread_occupancy", "Thread occupancy", cost.occupancy_percent),
        ("has_stack_spilling", "Has stack spilling", cost.spills > 0),
        ("stack_spill_bytes", "Stack spill size", cost.stack_bytes if cost.spills else 0),
        ("fp16_arithmetic", "16-bit arithmetic", fp16_percent),
    ]
    return {
        "name": name.title(),
        "properties": [_described(key, label) | {"value": n} for key, label, n in properties],
        "performance": {
            "pipelines": list(pipelines.values()),
            "total_cycles": _cycles(cost.total, pipelines),
            "shortest_path_cycles": _cycles(cost.shortest_path, pipelines),
            "longest_path_cycles": _cycles(cost.longest_path, pipelines),
        },
    }


def _cycles(cycles: Cycles | None, pipelines: dict[Column, str]) -> Json:
    if cycles is None:
        return {"cycle_count": [None] * len(pipelines), "bound_pipelines": [None]}
    counts = [cycles.on(name) for name in pipelines]
    bound = facts.bound_columns(cycles, list(pipelines)) or pipelines
    return {"cycle_count": counts, "bound_pipelines": [pipelines[name] for name in bound]}
