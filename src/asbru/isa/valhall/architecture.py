"""Valhall behind the `Architecture` interface. The text modules load only when they are used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from asbru.isa.architecture import Architecture, Assembler, ListedProgram
from asbru.isa.environment import Environment
from asbru.isa.errors import IsaError
from asbru.isa.metadata import PartStatistics, Shader
from asbru.isa.steps import StepGraph
from asbru.isa.valhall.encoding import WORD_BYTES, decode_program
from asbru.isa.valhall.steps import step_graph


class Valhall(Architecture):
    word_bytes = WORD_BYTES
    step_name = "instruction"
    code_title = "Instructions", "^ marks the last use of a register, @ a message's registers"
    statistic_names: ClassVar[Mapping[str, str]] = {"vary": "v", "texture": "t", "ldst": "ls"}

    def assembler(self) -> Assembler:
        from asbru.isa.valhall.text.assemble import ValhallAssembler

        return ValhallAssembler()

    def infer_metadata(self, shader: Shader, given: set[str]) -> None:
        from asbru.isa.valhall.text.inference import infer_metadata

        infer_metadata(shader, given)

    def disassemble(self, code: bytes, offset: int) -> ListedProgram:
        from asbru.isa.valhall.text.disassemble import disassemble

        return disassemble(code, offset)

    def check(self, code: bytes, environment: Environment) -> Sequence[IsaError]:
        from asbru.isa.valhall.rules.legality import check_code

        return check_code(code, self.gpu, environment)

    def steps(self, code: bytes, start: int, end: int) -> StepGraph:
        return step_graph(decode_program(code, start, end))

    def shader_db_figures(self, stats: PartStatistics) -> str:
        return (
            f"{stats.instructions} inst, {stats.cycles:f} cycles, {stats.fma:f} fma, "
            f"{stats.cvt:f} cvt, {stats.sfu:f} sfu, {stats.vary:f} v, {stats.texture:f} t, "
            f"{stats.ldst:f} ls, {stats.quadwords} quadwords, {stats.threads} threads"
        )
