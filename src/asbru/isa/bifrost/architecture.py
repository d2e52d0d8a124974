"""Bifrost behind the `Architecture` interface. The text modules load only when they are used."""

from __future__ import annotations

from collections.abc import Sequence

from asbru.isa.architecture import Architecture, Assembler, ListedProgram
from asbru.isa.bifrost.encoding.quadwords import QUADWORD
from asbru.isa.bifrost.encoding.unpack import decode_program
from asbru.isa.bifrost.steps import step_graph
from asbru.isa.environment import Environment
from asbru.isa.errors import IsaError
from asbru.isa.metadata import PartStatistics, Shader
from asbru.isa.steps import StepGraph


class Bifrost(Architecture):
    word_bytes = QUADWORD
    step_name = "tuple"
    code_title = "Clauses", "* is the FMA unit, + the ADD unit"

    def assembler(self) -> Assembler:
        from asbru.isa.bifrost.text.assemble import BifrostAssembler

        return BifrostAssembler(self.gpu)

    def infer_metadata(self, shader: Shader, given: set[str]) -> None:
        from asbru.isa.bifrost.text.inference import infer_metadata

        infer_metadata(shader, self.gpu, given)

    def disassemble(self, code: bytes, offset: int) -> ListedProgram:
        from asbru.isa.bifrost.text.disassemble import disassemble

        return disassemble(code, offset)

    def check(self, code: bytes, environment: Environment) -> Sequence[IsaError]:
        from asbru.isa.bifrost.rules.legality import check_code

        return check_code(code, self.gpu, environment)

    def steps(self, code: bytes, start: int, end: int) -> StepGraph:
        return step_graph(decode_program(code, start, end))

    def shader_db_figures(self, stats: PartStatistics) -> str:
        return (
            f"{stats.instructions} inst, {stats.tuples} tuples, {stats.clauses} clauses, "
            f"{stats.cycles:f} cycles, {stats.arith:f} arith, {stats.texture:f} texture, "
            f"{stats.vary:f} vary, {stats.ldst:f} ldst, {stats.quadwords} quadwords, "
            f"{stats.threads} threads"
            + f", {stats.preloads} preloads"
            * self.gpu.has_message_preload
        )
