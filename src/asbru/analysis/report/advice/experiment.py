"""Measures a proposed change to one shader, by compiling a changed copy of its NIR."""

from __future__ import annotations

import copy
from collections.abc import Iterable

from msgspec.structs import replace

from asbru.analysis.report.advice.gain import gain
from asbru.analysis.report.build import describe_shaders
from asbru.analysis.report.loops import loop_bounds
from asbru.analysis.report.model import Advice, AdviceKind, Place, ShaderReport
from asbru.driver.compile import Compilation, run_steps
from asbru.isa import metadata
from asbru.nir import ir, walk
from asbru.nir.builder import Builder
from asbru.nir.clone import clone_shader
from asbru.nir.structure import first_block
from asbru.passes.simplify.dead_code import remove_dead_code


def place_of(instr: ir.Instr) -> Place:
    return Place(instr.position.file.name, instr.position.line)


class Experiment:
    """`report` is that of the stage as it is, and `shader` its optimised NIR, not to be changed."""

    def __init__(
        self, report: ShaderReport, optimised: Compilation, loop_count: int | None
    ) -> None:
        self.report = report
        self.source = optimised.input
        self.options = optimised.options
        self.shader = next(each for each in optimised.shaders if each.stage == report.stage)
        self.interface = optimised.interface
        self._loop_count = loop_count

    def draft(self) -> Compilation:
        """A copy of the optimised stage, to change and then `measure`."""
        shaders, interface = [clone_shader(self.shader)], copy.deepcopy(self.interface)
        return Compilation(self.source, self.options, None, shaders, interface, [])

    def measure(self, optimised: Compilation) -> ShaderReport:
        optimised.shaders = [each for each in optimised.shaders if each.stage == self.report.stage]
        walk.resolve(optimised.shaders[0].main)
        remove_dead_code(optimised.shaders[0])
        bounds = loop_bounds(optimised)
        program = run_steps(optimised, ["generate_code"]).program()
        return describe_shaders(program, bounds, self._loop_count)[0]

    def code_with_lines(self) -> metadata.Shader:
        draft = self.draft()
        draft.options = replace(self.options, debug=True)
        return run_steps(draft, ["generate_code"]).compiled[0]

    def advice(
        self, kind: AdviceKind, places: Iterable[Place], message: str, after: ShaderReport
    ) -> Advice:
        """The advice for whichever entry point gains most from the change."""
        changed = {part.name: part.cost for part in after.parts}
        known = [place for place in dict.fromkeys(places) if place.line]
        where = known or [Place(self.source.name, 0)]
        options = [
            Advice(
                kind,
                where,
                message,
                part.name,
                part.cost,
                changed.get(part.name, part.cost),
                after.properties,
            )
            for part in self.report.parts
        ]
        return max(options, key=gain)


def new_uniform(draft: Compilation, like: ir.Instr) -> ir.Instr:
    """A stand-in for a 32-bit scalar, which takes no work and no register."""
    body = draft.shaders[0].main.body
    builder = Builder(draft.shaders[0])
    builder.place(body, first_block(body), 0)
    builder.mediump = like.mediump
    return builder.intrinsic("load_ubo", [0, draft.interface.reserve(4, 4)], 1, 32, align_mul=4)


def is_word(instr: ir.Instr) -> bool:
    return instr.components == 1 and instr.bits == 32
