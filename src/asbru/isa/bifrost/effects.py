"""Which registers an instruction reads and writes, as 64-bit masks, staging included."""

from __future__ import annotations

from typing import Final

from asbru.isa.abi import REGISTERS, register_format_of, register_range
from asbru.isa.bifrost.encoding.table import BY_CONTEXT, BY_FORMAT
from asbru.isa.bifrost.program import (
    CONSTANT,
    PASSTHROUGH,
    REGISTER,
    T0,
    T1,
    Clause,
    Instruction,
    Tuple,
)
from asbru.isa.bifrost.texture_descriptor import decode_descriptor, decode_dual

UNKNOWN: Final = -1

_COMPONENTS: Final = {"none": 1, "v2": 2, "v3": 3, "v4": 4}
_HALF_FORMATS: Final = ("f16", "s16", "u16")


class Staging:
    """The staging registers of a clause's message.

    Where a descriptor is not a constant, `reads` and `writes` hold only what is certain, and
    `may_write` all that is possible. `implicit_lod` is true only if it is certain, too.
    """

    __slots__ = ("implicit_lod", "may_write", "reads", "samples", "tuple_index", "writes")

    def __init__(self) -> None:
        self.tuple_index = -1
        self.reads = 0
        self.writes = 0
        self.may_write = 0
        self.implicit_lod = False
        self.samples = 1  # 2 for a dual TEXC


def port_reads(pair: Tuple) -> int:
    mask = 0
    for instruction in pair.instructions():
        for operand in instruction.operands:
            if operand.kind == REGISTER:
                mask |= 1 << operand.value
    return mask


def port_writes(pair: Tuple) -> int:
    return destination_mask(pair.fma) | destination_mask(pair.add)


def destination_mask(instruction: Instruction | None) -> int:
    return 0 if instruction is None or instruction.destination < 0 else 1 << instruction.destination


def component_count(instruction: Instruction) -> int:
    return _COMPONENTS[instruction.modifier("vecsize")]


def clause_staging(clause: Clause) -> Staging:
    staging = Staging()
    for index, pair in enumerate(clause.tuples):
        if pair.add is not None and pair.add.spec.message:
            staging.tuple_index = index
            _fill_staging(staging, clause, pair.add)
            break
    return staging


def _fill_staging(staging: Staging, clause: Clause, message: Instruction) -> None:
    spec = message.spec
    base = clause.header.staging_register
    if spec.name == "TEXC":
        _fill_texture_staging(staging, base, _descriptor(clause, staging.tuple_index, message))
        return
    least = most = spec.staging_count
    if spec.staging_count == BY_FORMAT:
        least, most = _formatted_count(message, _descriptor(clause, staging.tuple_index, message))
    elif spec.staging_count == BY_CONTEXT:
        least, most = 2, 4 if spec.name == "BLEND" else 2
    elif message.modifiers.get("lane_dest") == "d0":
        least = most = 2
    reads = least if "r" in spec.staging else 0
    if spec.name == "ATOM_CX":
        operation = clause.tuples[staging.tuple_index].fma
        name = "" if operation is None else operation.spec.mnemonic
        reads = 0 if "C1" in name else 1
        least = most = 2 if "RETURN" in name else 0
    elif spec.mnemonic == "ACMPXCHG":
        least = most = least // 2
    staging.reads = register_range(base, reads)
    if "w" in spec.staging:
        staging.writes = register_range(base, least)
        staging.may_write = register_range(base, most)
    staging.implicit_lod = (
        spec.mnemonic == "TEXS_CUBE" or message.modifier("lod_mode") == "computed_lod"
    )


def _formatted_count(message: Instruction, descriptor: int) -> tuple[int, int]:
    """The fewest and the most registers that the message's vector may take."""
    whole = component_count(message)
    packed = (whole + 1) // 2
    if "register_format" in message.spec.modifiers:
        half = message.modifier("register_format") in _HALF_FORMATS
    elif descriptor != UNKNOWN:
        half = register_format_of(descriptor) in _HALF_FORMATS
    else:
        return packed, whole
    return (packed, packed) if half else (whole, whole)


def _descriptor(clause: Clause, index: int, message: Instruction) -> int:
    """Operand 2, if it is a constant or the previous tuple moves one there."""
    if len(message.operands) < 3:
        return UNKNOWN
    operand = message.operands[2]
    if operand.kind == PASSTHROUGH and operand.value in (T0, T1) and index > 0:
        previous = clause.tuples[index - 1]
        source = previous.fma if operand.value == T0 else previous.add
        if source is not None and source.spec.name == "MOV.i32":
            operand = source.operands[0]
    return operand.value if operand.kind == CONSTANT else UNKNOWN


def _fill_texture_staging(staging: Staging, base: int, bits: int) -> None:
    dual = [] if bits == UNKNOWN else decode_dual(bits, base)
    descriptor = None if bits == UNKNOWN else decode_descriptor(bits)
    if dual:
        for sample in dual:
            staging.writes |= sample.result.registers(sample.register)
        staging.may_write, staging.implicit_lod, staging.samples = staging.writes, True, 2
    elif descriptor is None:
        staging.may_write = register_range(base, min(4, REGISTERS - base))
    else:
        staging.reads = register_range(base, len(descriptor.staging_inputs()))
        staging.may_write = descriptor.result.registers(base)
        staging.writes = 1 << base if descriptor.gives_lod() else staging.may_write
        staging.implicit_lod = descriptor.needs_helpers()
