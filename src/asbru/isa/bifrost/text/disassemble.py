"""Machine code to text that assembles to the same bytes, whatever those bytes are."""

from __future__ import annotations

from typing import Final

from asbru.isa.architecture import ListedProgram
from asbru.isa.bifrost.encoding.constants import store_constants
from asbru.isa.bifrost.encoding.pack import ClausePlan
from asbru.isa.bifrost.encoding.quadwords import QUADWORD, padding_after, unpack_clause
from asbru.isa.bifrost.encoding.selectors import FAU_LOW, FREE_ZERO
from asbru.isa.bifrost.encoding.table import ADD, FMA
from asbru.isa.bifrost.encoding.unpack import decode_clause, find_labels
from asbru.isa.bifrost.errors import BifrostError
from asbru.isa.bifrost.program import (
    CONSTANT,
    FAU_ZERO,
    SPECIAL,
    Clause,
    Instruction,
    Operand,
    Tuple,
)
from asbru.isa.bifrost.text.syntax import format_header, format_slot, label_at

_BLOCK: Final = (1 << 35) - 256
_FMA_WORD: Final = (1 << 23) - 1 << 35
_ADD_WORD: Final = (1 << 20) - 1 << 58


def disassemble(code: bytes, offset: int) -> ListedProgram:
    clauses: list[Clause] = []
    problem = ""
    try:
        while any(code[offset : offset + QUADWORD]):
            clauses.append(decode_clause(code, offset))
            offset += clauses[-1].size
    except BifrostError as error:
        problem = error.explanation()
    find_labels(clauses)
    lines = [line for clause in clauses for line in _clause_lines(code, clause, clauses)]
    return ListedProgram(lines, offset, padding_after(clauses[-1].size) if clauses else 0, problem)


def _clause_lines(code: bytes, clause: Clause, program: list[Clause]) -> list[str]:
    for pair in clause.tuples:
        _name_fau_zeros(pair)
    annotated = _with_fewest_annotations(clause, unpack_clause(code, clause.offset).tuples, program)
    header = format_header(clause.header)
    message = clause.message()
    if clause.header.staging_register and (message is None or not message.spec.staging):
        header += f" [staging r{clause.header.staging_register}]"
    lines = [f"{label_at(clause.offset)}:", header, "{"]
    for pair, forced in zip(clause.tuples, annotated.tuples, strict=True):
        notes = f" [fau {forced.fau:#04x}]" if forced.fau >= 0 else ""
        if forced.ports is not None:
            notes += f" [ports {' '.join([f'r{r}' if r >= 0 else '-' for r in forced.ports])}]"
        if forced.block >= 0:
            notes += f" [block {forced.block >> 8:#x}]"
        lines.append(f"    {format_slot(FMA, pair.fma, clause, program)}{_word(forced.fma)}{notes}")
        lines.append(f"    {format_slot(ADD, pair.add, clause, program)}{_word(forced.add)}")
    closing = "}"
    if annotated.constants is not None:
        closing += f" [constants{''.join([f' {value:#018x}' for value in annotated.constants])}]"
        closing += f" [mode {clause.inline_mode:#x}]" if clause.inline_mode else ""
    return [*lines, closing, ""]


def _word(instruction: Instruction | None) -> str:
    return f" [word {instruction.word:#x}]" if instruction and instruction.word >= 0 else ""


def _name_fau_zeros(pair: Tuple) -> None:
    """Mesa writes the two words of FAU index 0 as `#0.x` and `#0.y`."""
    if pair.fau != FAU_ZERO:
        return
    for instruction in pair.instructions():
        for index, operand in enumerate(instruction.operands):
            selector = instruction.word >> instruction.spec.operand_starts[index] & 7
            if operand.kind == CONSTANT and selector != FREE_ZERO:
                instruction.operands[index] = Operand(SPECIAL, selector - FAU_LOW)


def _without_encoding(instruction: Instruction | None) -> Instruction | None:
    if instruction is None:
        return None
    copy = Instruction(
        instruction.spec,
        instruction.operands,
        instruction.modifiers,
        instruction.immediates,
        instruction.destination,
    )
    copy.write_mask = instruction.write_mask
    return copy


def _with_fewest_annotations(clause: Clause, wanted: list[int], program: list[Clause]) -> Clause:
    """A copy of a decoded clause that forces only what the packer would choose differently."""
    for constants in (None, clause.constants):
        copy = Clause(
            [
                Tuple(_without_encoding(pair.fma), _without_encoding(pair.add))
                for pair in clause.tuples
            ]
        )
        copy.constants, copy.inline_mode = constants, clause.inline_mode
        try:
            if _force_differences(copy, clause, wanted, program):
                return copy
        except BifrostError:
            continue
    for pair, bits in zip(clause.tuples, wanted, strict=True):
        pair.block = bits & _BLOCK
    return clause


def _force_differences(
    copy: Clause, clause: Clause, wanted: list[int], program: list[Clause]
) -> bool:
    """Force what differs in the copy's tuples. True if it then packs to the same bits."""
    plan = ClausePlan(copy)
    if copy.constants is None:
        distance = program[plan.label].offset - clause.offset if plan.label >= 0 else 0
        constants, inline_mode = store_constants(plan.stored, len(wanted), distance)
        if constants != clause.constants or inline_mode != clause.inline_mode:
            return False
    # Each choice depends on those before it, so they are settled in this order.
    for field in (0xFF, _BLOCK, _FMA_WORD, _ADD_WORD):
        wrong = [at for at, bits in enumerate(wanted) if (bits ^ plan.tuples[at]) & field]
        for at in wrong:
            _force(copy.tuples[at], clause.tuples[at], field)
        if wrong:
            plan = ClausePlan(copy)
    return plan.tuples == wanted


def _force(pair: Tuple, original: Tuple, field: int) -> None:
    if field == 0xFF:
        pair.fau = original.fau
    elif field == _BLOCK:
        pair.ports = original.ports
    elif field == _FMA_WORD:
        pair.fma = original.fma
    else:
        pair.add = original.add
