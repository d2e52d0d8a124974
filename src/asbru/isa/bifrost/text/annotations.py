"""Annotations in square brackets, which fix choices that Mesa's syntax does not show."""

from __future__ import annotations

from asbru.isa.bifrost.encoding.table import FMA
from asbru.isa.bifrost.errors import BifrostError
from asbru.isa.bifrost.program import (
    ADDRESS,
    ADDRESS_HIGH,
    ANY,
    CONSTANT,
    END,
    FAU_ZERO,
    LABEL,
    SPECIAL,
    Clause,
    Instruction,
    Operand,
    Tuple,
)
from asbru.isa.syntax import parse_integer, parse_register


def split_annotations(line: str) -> tuple[str, list[list[str]]]:
    """The text before the annotations, and the words of each."""
    text, *pieces = line.split("[")
    notes: list[list[str]] = []
    for piece in pieces:
        inside, bracket, after = piece.partition("]")
        if not bracket or after.strip() or not inside.split():
            raise BifrostError("an annotation is [NAME VALUE...], at the end of its line")
        notes.append(inside.split())
    return text.strip(), notes


def _number(pin: list[str], bits: int) -> int:
    value = parse_integer(" ".join(pin[1:]))
    if not 0 <= value < 1 << bits:
        raise BifrostError(f"[{pin[0]}] takes a number of {bits} bits")
    return value


def annotate_clause(clause: Clause, notes: list[list[str]]) -> None:
    for pin in notes:
        if pin[0] == "constants":
            clause.constants = [_number([pin[0], word], 64) & ~15 for word in pin[1:]]
        elif pin[0] == "mode":
            clause.inline_mode = _number(pin, 8)
        elif pin[0] == "staging":
            clause.header.staging_register = parse_register(" ".join(pin[1:]))
        else:
            raise BifrostError(f"a clause has no annotation [{pin[0]}]")


def annotate_tuple(pair: Tuple, instruction: Instruction, notes: list[list[str]]) -> None:
    for pin in notes:
        if pin[0] == "word":
            instruction.word = _number(pin, 23 if instruction.spec.unit == FMA else 20)
        elif pin[0] == "fau":
            pair.fau = _number(pin, 8)
        elif pin[0] == "block":
            pair.block = _number(pin, 27) << 8
        elif pin[0] == "ports" and len(pin) == 4:
            ports = [-1 if word == "-" else parse_register(word) for word in pin[1:]]
            pair.ports = (ports[0], ports[1], ports[2])
        else:
            raise BifrostError(f"an instruction has no annotation [{' '.join(pin)}]")


def check_annotations(written: list[Clause], from_bits: list[Clause]) -> None:
    """Refuse annotated code whose bits do not mean what its text says, as after an edit."""
    for index, (clause, decoded) in enumerate(zip(written, from_bits, strict=True)):
        for at, (pair, actual) in enumerate(zip(clause.tuples, decoded.tuples, strict=True)):
            annotated = clause.constants is not None or pair.fau >= 0 or pair.ports is not None
            annotated = annotated or any(other.block >= 0 for other in clause.tuples)
            for mine, theirs in ((pair.fma, actual.fma), (pair.add, actual.add)):
                if (annotated or (mine is not None and mine.word >= 0)) and not _agree(
                    mine, theirs, decoded.offset
                ):
                    reason = "the annotations of this clause contradict its text; remove them"
                    raise BifrostError(reason, None, index, at)


def _agree(written: Instruction | None, decoded: Instruction | None, offset: int) -> bool:
    if written is None or decoded is None:
        other = written or decoded
        return other is None or (other.spec.name == "NOP" and other.destination < 0)
    if (written.destination, written.write_mask) != (decoded.destination, decoded.write_mask):
        return False
    stated = [_meaning(operand, offset) for operand in written.operands if operand.kind != ANY]
    found = [_meaning(operand, 0) for operand in decoded.operands]
    if written.word < 0:  # The encoder may have exchanged operands.
        return all(meaning in found for meaning in stated)
    return (
        stated == found
        and written.spec is decoded.spec
        and written.modifiers == decoded.modifiers
        and written.immediates == decoded.immediates
    )


def _meaning(operand: Operand, offset: int) -> tuple[int, int]:
    kind, value = operand.kind, operand.value
    if (kind == SPECIAL and value >> 1 == FAU_ZERO) or (kind == LABEL and value == END):
        return CONSTANT, 0
    return kind, value + offset if kind in (ADDRESS, ADDRESS_HIGH) else value
