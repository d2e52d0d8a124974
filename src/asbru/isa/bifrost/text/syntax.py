"""The keywords of assembly text, and how instructions and headers print in Mesa's syntax."""

from __future__ import annotations

import struct
from typing import Final

from asbru.isa.bifrost.encoding.header import Header
from asbru.isa.bifrost.encoding.selectors import FREE_ZERO
from asbru.isa.bifrost.encoding.table import FMA
from asbru.isa.bifrost.program import (
    ADDRESS,
    ADDRESS_HIGH,
    CONSTANT,
    END,
    HIGH_HALF,
    LABEL,
    LOW_HALF,
    PASSTHROUGH,
    REGISTER,
    SPECIAL,
    T0,
    T1,
    UNIFORM,
    WHOLE,
    Clause,
    Instruction,
    Operand,
    T,
)

PASSTHROUGH_NAMES: Final = {T: "t", T0: "t0", T1: "t1"}
HALF_NAMES: Final = {WHOLE: "", LOW_HALF: ".h0", HIGH_HALF: ".h1"}
# Each of these is indexed by its field's value.
SPECIAL_NAMES: Final = [
    *["#0", "lane_id", "warp_id", "core_id", "framebuffer_size", "atest_datum", "sample", ""],
    *[f"blend_descriptor_{target}" for target in range(8)],
]
FLOW_NAMES: Final = [
    "eos", "nbb br_pc", "nbb r_uncond", "nbb", "bb r_uncond", "bb", "we r_uncond", "we"
]  # fmt: skip
FLUSH_NAMES: Final = ["", "ftz_dx11", "ftz_hsa", "ftz_au"]
EXCEPTION_NAMES: Final = ["", "fpe_ts", "fpe_pd", "fpe_psqr"]
MESSAGE_NAMES: Final = [
    "", "vary", "attr", "tex", "vartex", "load", "store", "atomic",
    "barrier", "blend", "tile", "reserved", "z_stencil", "atest", "job", "64",
]  # fmt: skip


def format_header(header: Header) -> str:
    waits = ", ".join([str(slot) for slot in range(8) if header.wait >> slot & 1])
    words = [
        f"ds({header.slot})",
        "osrb" * header.staging_barrier,
        FLOW_NAMES[header.flow],
        "inf_suppress" * header.suppress_inf,
        "nan_suppress" * header.suppress_nan,
        FLUSH_NAMES[header.flush_to_zero],
        EXCEPTION_NAMES[header.float_exceptions],
        MESSAGE_NAMES[max(header.message_type, 0)],
        "td" * header.terminate,
        "ncph" * (header.prefetch > 0),
        f"next_{MESSAGE_NAMES[header.next_message_type]}" * (header.next_message_type > 0),
        f"dwb({waits})" * (header.wait != 0),
    ]
    return " ".join([word for word in words if word])


def label_at(offset: int) -> str:
    return f"clause_{offset // 16}"


def format_slot(
    unit: str, instruction: Instruction | None, clause: Clause, program: list[Clause]
) -> str:
    """One unit's half of a tuple of `clause`, whose labels index `program`."""
    if instruction is None:
        return "*NOP t0" if unit == FMA else "+NOP t1"
    spec = instruction.spec
    suffixes = [""] * (len(instruction.operands) + 1)  # The last is the instruction's own.
    for name, modifier in spec.modifiers.items():
        value = instruction.modifiers.get(name, modifier.default)
        if value != modifier.default:
            suffixes[modifier.operand] += f".{value}"
    result = "t0" if unit == FMA else "t1"
    if instruction.destination >= 0:
        result = f"r{instruction.destination}:{result}{HALF_NAMES[instruction.write_mask]}"
    fields = [result]
    for index, operand in enumerate(instruction.operands):
        selector = instruction.word >> spec.operand_starts[index] & 7
        unstored = unit == FMA and selector == FREE_ZERO if instruction.word >= 0 else True
        zero = operand.kind == CONSTANT and operand.value == 0 and unstored
        fields.append(
            ("#0" if zero else _format_operand(operand, clause, program)) + suffixes[index]
        )
    fields += [f"{name}:{instruction.immediates[name]}" for name in spec.immediates]
    if spec.staging:
        fields.append(f"@r{clause.header.staging_register}")
    return f"{spec.key}{suffixes[-1]} {', '.join(fields)}"


def _format_operand(operand: Operand, clause: Clause, program: list[Clause]) -> str:
    kind, value = operand.kind, operand.value
    if kind == REGISTER:
        return f"r{value}"
    if kind == PASSTHROUGH:
        return PASSTHROUGH_NAMES[value]
    if kind == UNIFORM:
        return f"u{value >> 1}.w{value & 1}"
    if kind == SPECIAL:
        return f"{SPECIAL_NAMES[value >> 1]}.{'xy'[value & 1]}"
    if kind == LABEL:
        return "end" if value == END else label_at(program[value].offset)
    if kind in (ADDRESS, ADDRESS_HIGH):
        return f"{'pc' if kind == ADDRESS else 'pc_high'}({value - clause.offset})"
    if kind == CONSTANT:
        number: float = struct.unpack("<f", value.to_bytes(4, "little"))[0]
        sign = "-" if number != number and value >> 31 else ""
        return f"0x{value:08x} /* {sign}{number:f} */"
    return "_"
