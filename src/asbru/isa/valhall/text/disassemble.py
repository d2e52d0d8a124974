"""One program as lines of text. Labels only show where branches go; offsets stay as numbers."""

from __future__ import annotations

from asbru.isa.architecture import ListedProgram
from asbru.isa.valhall.encoding import WORD_BYTES, decode, padding_after, word_at
from asbru.isa.valhall.errors import ValhallError
from asbru.isa.valhall.graph import branch_target
from asbru.isa.valhall.instruction import Instruction
from asbru.isa.valhall.rules.operands import operand_error
from asbru.isa.valhall.text.syntax import format_instruction, label_at


def disassemble(code: bytes, offset: int) -> ListedProgram:
    program, problem = _valid_prefix(code, offset)
    targets = [branch_target(program, index) for index in range(len(program))]
    labelled = {target for target in targets if target is not None and 0 <= target < len(program)}
    lines = []
    for index, (instruction, target) in enumerate(zip(program, targets, strict=True)):
        lines += [f"{label_at(index)}:"] * (index in labelled)
        note = f"  // to {label_at(target)}" if target is not None and target in labelled else ""
        lines.append(f"    {format_instruction(instruction)}{note}")
    size = len(program) * WORD_BYTES
    return ListedProgram(lines + [""] * bool(lines), offset + size, padding_after(size), problem)


def _valid_prefix(code: bytes, offset: int) -> tuple[list[Instruction], str]:
    """The instructions that the assembler would accept, and what is wrong with the next word."""
    program: list[Instruction] = []
    for at in range(offset, len(code), WORD_BYTES):
        if not (word := word_at(code, at)):
            break
        if at + WORD_BYTES > len(code):
            return program, "the code ends within an instruction"
        try:
            instruction = decode(word)
        except ValhallError as invalid:
            return program, invalid.explanation()
        if error := operand_error(instruction):
            return program, f"{format_instruction(instruction)}: {error.explanation()}"
        program.append(instruction)
    return program, ""
