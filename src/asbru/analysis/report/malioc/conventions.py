"""A report with its figures counted as Arm's tool counts them.

Arm does not document these conventions. They are read from its published reports; docs/report.md
says how well they agree.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Final

from msgspec.structs import replace

from asbru.analysis.report.advice.experiment import Experiment
from asbru.analysis.report.build import Request, report_on
from asbru.analysis.report.costs import computations, pilot_steps
from asbru.analysis.report.model import UNITS, Column, Cost, Cycles, Report, ShaderReport
from asbru.backend.shader_info import ShaderInfo
from asbru.driver.cache import compile_cached
from asbru.driver.compile import optimise_input
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.isa.abi import HALF_REGISTERS
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import Shader
from asbru.nir import ir, ops, walk
from asbru.source import slots

# Arm's reports have no uniform computation where our pilot has up to 3 instructions of it, and
# always have from 6 on.
_WORTH_A_PILOT: Final = 5
# There they also have it for every shader that samples, as if a pilot fetched the descriptors.
_PILOT_FOR_TEXTURES: Final = ("Valhall",)
_STORE_BITS: Final = 128


def report_as_malioc(source: Input, options: Options) -> tuple[Report, dict[str, int]]:
    """Also gives the locations that the source states for attributes."""
    program = compile_cached(source, options)
    report, locations = report_on(program, source, options, Request()), dict[str, int]()

    def note_locations(name: str, shader: object) -> None:
        if name == "front_end" and isinstance(shader, ir.Shader) and shader.stage == "vertex":
            for each in shader.variables:
                if each.mode == "in" and "location" in each.qualifiers:
                    locations[each.name] = int(each.qualifiers["location"])

    for described, shader in zip(report.shaders, program.shaders, strict=True):
        described.properties.has_uniform_computation = _needs_pilot(described, shader, program.gpu)
        if described.parts[0].name == "position":
            experiment = Experiment(
                described, optimise_input(source, options, note_locations), None
            )
            described.parts[0].cost = _position_cost(experiment)
        if described.parts[-1].name == "varying":
            described.parts[-1].cost = _packed_cost(described.parts[-1].cost, shader)
        for part in described.parts:  # Arm halves it on v6 too, where Mesa has no such mode.
            part.cost.occupancy_percent = 50 if part.cost.work_registers > HALF_REGISTERS else 100
    return report, locations


def _needs_pilot(described: ShaderReport, shader: Shader, gpu: Gpu) -> bool:
    samples = any(part.cost.total.texture for part in described.parts)
    if samples and gpu.architecture in _PILOT_FOR_TEXTURES:
        return True
    return len(computations(pilot_steps(shader, gpu))) >= _WORTH_A_PILOT


def _position_cost(experiment: Experiment) -> Cost:
    """Arm counts neither the viewport transform nor the store of the position.

    So the arithmetic is that of the same value computed for a varying.
    """
    draft = experiment.draft()
    _, shader = ShaderInfo(draft.shaders[0], draft.interface).entry_points(draft.options.gpu)[0]
    draft.shaders = [shader]
    for instr in walk.instructions(shader):
        if instr.op is ops.store_output and instr.number("base") == slots.POSITION:
            instr.indices = instr.indices | {"base": slots.FIRST_VARYING}
    plain = experiment.measure(draft).parts[-1].cost

    def count(name: Column, real: Cycles, untransformed: Cycles) -> float:
        if name == "arithmetic" or name in UNITS:
            return min(untransformed.on(name), real.on(name))
        return max(real.on(name) - (name == "load_store"), 0)

    cost = _recounted(experiment.report.parts[0].cost, plain, count)
    cost.fp16_percent, cost.has_float_arithmetic = plain.fp16_percent, plain.has_float_arithmetic
    return cost


def _packed_cost(cost: Cost, shader: Shader) -> Cost:
    """Where varyings share a record, Arm packs them even with no fragment shader to agree with."""
    stored = [each for each in shader.varyings_out if each.offset is not None]
    bits = sum(int(width) for each in stored for width in re.findall(r"\d+", each.format))
    saved = len(stored) - math.ceil(bits / _STORE_BITS)

    def count(name: Column, own: Cycles, _: Cycles) -> float:
        return max(own.on(name) - saved * (name == "load_store"), 0)

    return _recounted(cost, cost, count)


def _recounted(cost: Cost, other: Cost, count: Callable[[Column, Cycles, Cycles], float]) -> Cost:
    """Each path's cycles, from its own and those of the same path in `other`."""

    def path(own: Cycles, theirs: Cycles | None) -> Cycles:
        return Cycles.of(lambda name: count(name, own, theirs or own), bool(own.units))

    return replace(
        cost,
        total=path(cost.total, other.total),
        shortest_path=cost.shortest_path and path(cost.shortest_path, other.shortest_path),
        longest_path=cost.longest_path and path(cost.longest_path, other.longest_path),
    )
