"""Prints machine IR as text, which `parser` reads back. docs/machine-ir.md has the syntax."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import (
    CONSTANT,
    HALF,
    LATE,
    PUSHED_CONSTANT,
    REGISTER,
    SPECIAL,
    UNIFORM,
    Block,
    Instr,
    Program,
    Source,
    Value,
)
from asbru.backend.mir.pool import SPECIALS
from asbru.nir.floats import from_bits, to_bits

VERSION: Final = 1
FLAGS: Final = ("effect", "needs_helpers", "mediump", "exact")
SPACES: Final = ("global", "shared", "scratch", "spills", "coverage")  # in the order of their bits
_LARGEST_DECIMAL: Final = 4096


def format_program(program: Program) -> str:
    header = f"program {program.name}"
    header += f" scratch={program.scratch_size}" if program.scratch_size else ""
    lines = [f"mir {VERSION}", header if program.is_ssa else header + " no_ssa"]
    labels = {block: f"b{index}" for index, block in enumerate(program.blocks)}
    values = [value for instr in program.instructions() for value in instr.defs]
    for group in {value.group: None for value in values if not value.is_physical}:
        if group is not None:
            members = [f"{_value(v)}@{offset}" for offset, v in sorted(group.members.items())]
            parity = [f"even={group.parity}"] * (group.parity >= 0)
            lines.append(" ".join(["group", *members, *parity]))
    lines += ["preload " + format_instr(message, labels) for message in program.preloads]
    for block in program.blocks:
        depth = f" depth={block.loop_depth}" if block.loop_depth else ""
        loop = f" loop={labels[block.loop]}" if block.loop in labels and block.loop else ""
        lines.append(f"{labels[block]}:{depth}{loop}")
        lines += ["    " + format_instr(instr, labels) for instr in block.phis + block.instrs]
        if block.follow is not None:
            lines.append(f"    then {labels[block.follow]}")
        if block.target is not None:
            at = len(lines) - 1 - int(block.follow is not None)
            lines[at] = lines[at].replace("label", labels[block.target], 1)
    return "\n".join(lines) + "\n"


def format_instr(instr: Instr, labels: dict[Block, str]) -> str:
    operands = [_source(src, instr.op.reads_floats) for src in instr.srcs]
    if instr.op is ops.PHI:
        operands = [f"{labels[p]}:{each}" for p, each in zip(instr.preds, operands, strict=True)]
    text = f"{instr.op.name} {', '.join(operands)}".rstrip()
    if instr.defs:
        text = f"{', '.join([_value(value) for value in instr.defs])} = {text}"
    attributes = _attributes(instr)
    return f"{text} {{{' '.join(attributes)}}}" if attributes else text


def _attributes(instr: Instr) -> list[str]:
    found = [f"{name}={option}" for name, option in instr.modifiers.items()]
    numbers = {"components": instr.components, "bits": instr.bits, "second": instr.second_vector}
    numbers = instr.immediates | {name: number for name, number in numbers.items() if number}
    found += [
        f"{name}={number:#x}" if name == "constant" else f"{name}={number}"
        for name, number in numbers.items()
    ]
    for name, spaces in (("reads", instr.reads), ("writes", instr.writes)):
        if spaces:
            names = [space for bit, space in enumerate(SPACES) if spaces >> bit & 1]
            found.append(f"{name}={'+'.join(names)}")
    flags = (instr.effect and not instr.op.effect, instr.needs_helpers, instr.mediump, instr.exact)
    return found + [name for name, is_set in zip(FLAGS, flags, strict=True) if is_set]


def _source(src: Source, is_float: bool) -> str:
    text = _value(src.value, is_float and not src.lane)
    text = f"|{text}|" if src.abs else text
    return ("-" if src.neg else "") + text + (f".{src.lane}" if src.lane else "")


def _value(value: Value, is_float: bool = False) -> str:
    if value.kind == REGISTER:
        return f"r{value.offset}" if value.is_physical else f"%{value.number}"
    if value.kind == CONSTANT:
        return _constant(value.number, is_float)
    if value.kind == UNIFORM or value.kind == HALF:
        return f"{'u' if value.kind == UNIFORM else 'h'}{value.buffer}[{value.number}]"
    if value.parts is not None:
        return f"halves({_value(value.parts[0], True)} {_value(value.parts[1], True)})"
    if value.kind == SPECIAL:
        return f"{SPECIALS[value.number >> 1]}[{value.number & 1}]"
    if value.kind == PUSHED_CONSTANT:
        return f"pushed({value.number:#x})"
    if value.kind == LATE:
        return "label" if value.number < 0 else f"late({value.number:#x})"
    return "_"


def _constant(bits: int, is_float: bool) -> str:
    """A leading minus sign is the modifier, so a negative float has brackets."""
    if bits < _LARGEST_DECIMAL:
        return str(bits)
    short = f"{from_bits(bits, 32):.6}"
    if is_float and short[-1].isdigit() and to_bits(float(short), 32) == bits:
        return f"({short})" if short[0] == "-" else short
    return f"{bits:#010x}"
