"""One entry point of a binary: decoded and checked at once, translated as it is reached."""

from __future__ import annotations

from typing import Final

from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.bifrost.blocks import Block, translate
from asbru.execute.simulator.causes import clause_name
from asbru.isa.bifrost.encoding.table import ADD, FMA
from asbru.isa.bifrost.encoding.unpack import decode_program
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.program import Clause
from asbru.isa.bifrost.rules.legality import check_program
from asbru.isa.bifrost.text.syntax import format_slot
from asbru.isa.environment import environment_of
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import Part, Shader

# Running code that breaks these shows in which thread the harm is done, and where it comes out.
_RULES_SHOWN_BY_RUNNING: Final = (
    Rule.WRITE_LATENCY,
    Rule.NO_RESULT,
    Rule.WAIT_FOR_RESULT,
    Rule.WAIT_FOR_READ,
    Rule.MEMORY_ORDER,
    Rule.BLEND_CALL,
    Rule.UNDEFINED_REGISTER,
)


class Code:
    """Raises `ExecutionError` for code that cannot be decoded or is illegal.

    `latent` is a broken rule that is to be reported if a run comes to no harm from it.
    """

    def __init__(self, shader: Shader, part: Part, gpu: Gpu) -> None:
        self.part = part
        self._stage = shader.stage
        try:
            self._program = decode_program(shader.machine_code(), part.offset, part.end)
        except BifrostError as error:
            reason = f"invalid code in the {part.name} program: {error}"
            raise ExecutionError(f"{shader.stage} shader: {reason}") from None
        self.clauses = {clause.offset: clause for clause in self._program}
        self._blocks: dict[int, Block] = {}

        violations = check_program(self._program, part.end, gpu, environment_of(shader, part, gpu))
        for violation in violations:
            if violation.rule not in _RULES_SHOWN_BY_RUNNING:
                raise ExecutionError(self._describe(violation))
        self.latent = self._describe(violations[0]) if violations else None

    def block_at(self, offset: int) -> Block:
        block = self._blocks.get(offset)
        if block is None:
            if offset not in self.clauses:
                raise ExecutionError("execution runs past the last clause")
            block = self._blocks[offset] = translate(self.clauses[offset], self._program)
        return block

    def tuple_text(self, clause: Clause, index: int) -> str:
        pair = clause.tuples[index]
        slots = ((FMA, pair.fma), (ADD, pair.add))
        return "  ".join(format_slot(unit, each, clause, self._program) for unit, each in slots)

    def _describe(self, violation: BifrostError) -> str:
        where = ""
        if violation.clause >= 0:
            where = f", {clause_name(self._program[violation.clause].offset)}"
        if violation.tuple_index >= 0:
            where += f", tuple {violation.tuple_index}"
        return f"{self._stage} shader{where}: illegal code: {violation.explanation()}"
