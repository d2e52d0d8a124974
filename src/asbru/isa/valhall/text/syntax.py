"""One instruction as a line of text.

FMA.f32.clamp_0_1.wait1 r2, ^r0.neg.abs.h1, u8, 0x0.neg
LOAD.i64.unsigned.slot1 @r4:r5, ^r2, offset:-8
"""

from __future__ import annotations

from typing import Final

from asbru.isa.valhall.fau import CONSTANT_INDEX, CONSTANTS
from asbru.isa.valhall.flow import FLOW_NAMES
from asbru.isa.valhall.instruction import (
    BOTH_HALVES,
    CONSTANT,
    HIGH_HALF,
    LOW_HALF,
    REGISTER,
    UNIFORM,
    Instruction,
    Source,
)
from asbru.isa.valhall.table import Immediate

HALF_SUFFIXES: Final = {BOTH_HALVES: "", LOW_HALF: ".h0", HIGH_HALF: ".h1"}
# Mesa prints both zeros of the constant table alike, which would not assemble to the same bits.
SECOND_ZERO: Final = "second_zero"


def label_at(index: int) -> str:
    return f"L{index}"


def format_instruction(instruction: Instruction) -> str:
    form = instruction.form
    words = [form.name]
    for field in form.modifiers.values():
        if instruction.modifiers[field.name] != field.default:
            words.append(instruction.modifiers[field.name])
    if instruction.flow:
        words.append(FLOW_NAMES[instruction.flow])
    operands = []
    if form.destination_words:
        operands.append(f"r{instruction.destination}{HALF_SUFFIXES[instruction.halves]}")
    if form.staging_written is not None:
        operands.append(_format_run(instruction.destination, instruction.result_count))
    if form.staging_read is not None:
        operands.append(_format_run(instruction.staging, instruction.staging_count))
    operands += [format_source(source) for source in instruction.sources]
    for name, immediate in form.immediates.items():
        operands.append(_format_immediate(immediate, instruction.immediates[name]))
    return f"{'.'.join(words)} {', '.join(operands)}".rstrip()


def format_source(source: Source) -> str:
    if source.kind == REGISTER:
        text = "^" * source.last_use + f"r{source.index}"
    elif source.kind == UNIFORM:
        text = f"u{source.index}"
    elif source.kind == CONSTANT:
        value = CONSTANTS[source.index]
        text = f"0x{value:X}" if CONSTANT_INDEX[value] == source.index else SECOND_ZERO
    else:
        text = f"{source.special_name()}.w{source.index & 1}"
    text += ".neg" * source.negate + ".abs" * source.absolute
    return text + f".{source.swizzle}" * bool(source.swizzle) + ".not" * source.invert


def _format_run(first: int, count: int) -> str:
    return "@" + ":".join(f"r{number}" for number in range(first, first + count))


def _format_immediate(immediate: Immediate, value: int) -> str:
    if immediate.name == "constant":
        return f"#0x{value:X}"
    return f"{immediate.name}:{value}" if immediate.signed else f"{immediate.name}:0x{value:X}"
