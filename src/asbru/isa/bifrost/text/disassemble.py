"""Machine code to text that assembles to the same bytes, whatever those bytes are."""

from __future__ import annotations

from typing import Final

from asbru.isa.bifrost.encoding.constants import store_constants
from asbru.isa.bifrost.encoding.pack import ClausePlan
from asbru.isa.bifrost.encoding.quadwords import FETCH_BYTES, QUADWORD, unpack_clause
from asbru.isa.bifrost.encoding.selectors import FAU_LOW, FREE_ZERO
from asbru.isa.bifrost.encoding.table import ADD, FMA
from asbru.isa.bifrost.encoding.unpack import find_labels, lift_clause
from asbru.isa.bifrost.program import (
    CONSTANT,
    FAU_ZERO,
    SPECIAL,
    Clause,
    Instruction,
    Operand,
    Tuple,
)
from asbru.isa.bifrost.text.syntax import clause_label, format_header, format_slot
from asbru.isa.errors import IsaError

_BLOCK: Final = (1 << 35) - 256
_FMA_WORD: Final = (1 << 23) - 1 << 35
_ADD_WORD: Final = (1 << 20) - 1 << 58


class Disassembly:
    """`problems` says, with byte offsets, what could be shown only as raw bytes."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.problems: list[str] = []
        self.programs: list[tuple[int, int]] = []  # where each starts and ends


def disassemble_code(code: bytes, result: Disassembly, start: int = 0, end: int = -1) -> None:
    """Add to `result` the programs, each with its padding, between two byte offsets."""
    code = code if end < 0 else code[:end]
    offset = start
    after_program = False
    while offset < len(code):
        clauses, problem = _lift_run(code, offset)
        if not clauses:
            if problem:
                result.problems.append(f"byte {offset}: {problem}")
            note = f"  // {problem}" if problem else ""
            result.lines.append(f".bytes {code[offset : offset + QUADWORD].hex()}{note}")
            offset += QUADWORD
            after_program = False
            continue
        if after_program:
            result.lines += [".part", ""]
        for clause in clauses:
            result.lines += _clause_lines(code, clause, clauses)
        offset = clauses[-1].offset + clauses[-1].size
        padding = bytes(FETCH_BYTES - clauses[-1].size)
        after_program = code.startswith(padding, offset)
        if after_program:
            offset += len(padding)
        else:
            result.lines.append(".unpadded")
        result.programs.append((clauses[0].offset, offset))


def _lift_run(code: bytes, offset: int) -> tuple[list[Clause], str]:
    """Clauses up to padding or invalid bits, and what is wrong with the latter."""
    clauses: list[Clause] = []
    problem = ""
    try:
        while any(code[offset : offset + QUADWORD]):
            clauses.append(lift_clause(code, offset))
            offset += clauses[-1].size
    except IsaError as error:
        problem = error.explanation()
    find_labels(clauses)
    return clauses, problem


def _clause_lines(code: bytes, clause: Clause, program: list[Clause]) -> list[str]:
    for pair in clause.tuples:
        _name_fau_zeros(pair)
    pinned = _with_fewest_pins(clause, unpack_clause(code, clause.offset).tuples, program)
    header = format_header(clause.header)
    message = clause.message()
    if clause.header.staging_register and (message is None or not message.spec.staging):
        header += f" [staging r{clause.header.staging_register}]"
    lines = [f"{clause_label(clause)}:", header, "{"]
    for pair, pins in zip(clause.tuples, pinned.tuples, strict=True):
        notes = f" [fau {pins.fau:#04x}]" if pins.fau >= 0 else ""
        if pins.ports is not None:
            notes += f" [ports {' '.join([f'r{r}' if r >= 0 else '-' for r in pins.ports])}]"
        if pins.block >= 0:
            notes += f" [block {pins.block >> 8:#x}]"
        lines.append(f"    {format_slot(FMA, pair.fma, clause, program)}{_word(pins.fma)}{notes}")
        lines.append(f"    {format_slot(ADD, pair.add, clause, program)}{_word(pins.add)}")
    closing = "}"
    if pinned.constants is not None:
        closing += f" [constants{''.join([f' {value:#018x}' for value in pinned.constants])}]"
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


def _unpinned(instruction: Instruction | None) -> Instruction | None:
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


def _with_fewest_pins(clause: Clause, wanted: list[int], program: list[Clause]) -> Clause:
    """A copy of a lifted clause that forces only what the packer would choose differently."""
    for constants in (None, clause.constants):
        copy = Clause([Tuple(_unpinned(pair.fma), _unpinned(pair.add)) for pair in clause.tuples])
        copy.constants, copy.inline_mode = constants, clause.inline_mode
        try:
            if _pin_tuples(copy, clause, wanted, program):
                return copy
        except IsaError:
            continue
    for pair, bits in zip(clause.tuples, wanted, strict=True):
        pair.block = bits & _BLOCK
    return clause


def _pin_tuples(copy: Clause, clause: Clause, wanted: list[int], program: list[Clause]) -> bool:
    """Pin what differs in the copy's tuples. True if it then packs to the same bits."""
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
            _pin(copy.tuples[at], clause.tuples[at], field)
        if wrong:
            plan = ClausePlan(copy)
    return plan.tuples == wanted


def _pin(pair: Tuple, original: Tuple, field: int) -> None:
    if field == 0xFF:
        pair.fau = original.fau
    elif field == _BLOCK:
        pair.ports = original.ports
    elif field == _FMA_WORD:
        pair.fma = original.fma
    else:
        pair.add = original.add
