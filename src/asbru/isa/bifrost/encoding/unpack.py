"""Machine code to symbolic clauses."""

from __future__ import annotations

from asbru.isa.bifrost.encoding.constants import (
    FAU_CONSTANT_SLOTS,
    PC_64,
    PC_BOTH,
    PC_HIGH,
    PLAIN,
    constant_modes,
    sign_extend,
)
from asbru.isa.bifrost.encoding.fields import ADD_NOP, FMA_NOP, decode
from asbru.isa.bifrost.encoding.header import unpack_header
from asbru.isa.bifrost.encoding.ports import Ports, unpack_ports
from asbru.isa.bifrost.encoding.quadwords import clause_size, unpack_clause
from asbru.isa.bifrost.encoding.table import ADD, FMA
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.program import (
    ADDRESS,
    ADDRESS_HIGH,
    CONSTANT,
    FAU_ZERO,
    LABEL,
    PASSTHROUGH,
    REGISTER,
    SPECIAL,
    UNIFORM,
    Clause,
    Instruction,
    Operand,
    Tuple,
)


def decode_program(code: bytes, start: int = 0, end: int = -1) -> list[Clause]:
    """The clauses from byte `start` up to padding or `end`. Invalid bits raise BifrostError.

    Labels index the list. A branch to the end of the program has the CONSTANT 0 as its target.
    """
    limit = len(code) if end < 0 else min(end, len(code))
    clauses: list[Clause] = []
    offset = start
    while offset < limit and any(code[offset : offset + 4]):
        try:
            clause = decode_clause(code, offset)
        except BifrostError as error:
            error.clause = len(clauses)
            raise
        clauses.append(clause)
        offset += clause.size
    find_labels(clauses)
    return clauses


def decode_clause(code: bytes, offset: int) -> Clause:
    """One clause, with every PC-relative operand as an ADDRESS. All its choices are recorded."""
    bits = unpack_clause(code, offset)
    count = len(bits.tuples)
    clause = Clause([], unpack_header(bits.header))
    clause.offset = offset
    clause.size = clause_size(count, len(bits.constants))
    clause.constants = bits.constants
    clause.inline_mode = bits.inline_mode
    modes = constant_modes(count, bits.constants, bits.inline_mode)
    blocks = [unpack_ports(word, index == 0) for index, word in enumerate(bits.tuples)]
    for index, word in enumerate(bits.tuples):
        try:
            fau = _fau_operands(word & 0xFF, bits.constants, modes, offset)
            clause.tuples.append(
                _decode_tuple(word, blocks[index], blocks[(index + 1) % count], fau)
            )
        except BifrostError as error:
            error.tuple_index = index
            raise
    return clause


def find_labels(clauses: list[Clause]) -> None:
    """Turn addresses into labels where they have the form that the packer gives a label."""
    indices = {clause.offset: index for index, clause in enumerate(clauses)}
    for clause in clauses:
        last = clause.tuples[-1]
        for instruction in last.instructions():
            for operand in instruction.operands:
                if operand.kind == ADDRESS and operand.value in indices:
                    constants = clause.constants or []
                    modes = constant_modes(len(clause.tuples), constants, clause.inline_mode)
                    if modes[FAU_CONSTANT_SLOTS.index(last.fau & 0xF0)] == PC_HIGH:
                        operand.kind = LABEL
                        operand.value = indices[operand.value]


def _fau_operands(fau: int, constants: list[int], modes: list[int], pc: int) -> list[Operand]:
    """The low and the high word that an FAU index selects."""
    if fau >= 0x80:
        return [Operand(UNIFORM, 2 * (fau - 0x80)), Operand(UNIFORM, 2 * (fau - 0x80) + 1)]
    if fau == FAU_ZERO:
        return [Operand(CONSTANT, 0), Operand(CONSTANT, 0)]
    if fau == 7 or 0x10 <= fau < 0x20:
        raise BifrostError(f"the FAU index {fau:#04x} is reserved", Rule.ONE_FAU)
    if fau < 0x10:
        return [Operand(SPECIAL, 2 * fau), Operand(SPECIAL, 2 * fau + 1)]
    slot = FAU_CONSTANT_SLOTS.index(fau & 0xF0)
    if slot >= len(constants):
        raise BifrostError(f"the clause has no constant {slot}", Rule.CONSTANT_SPACE)
    value = constants[slot] | fau & 15
    mode = modes[slot]
    if mode == PC_64:
        address = pc + sign_extend(value, 60)
        return [Operand(ADDRESS, address), Operand(ADDRESS_HIGH, address)]
    low, high = Operand(CONSTANT, value & 0xFFFFFFFF), Operand(CONSTANT, value >> 32)
    if mode == PC_BOTH:
        low = Operand(ADDRESS, pc + sign_extend(value, 28))
    if mode != PLAIN:
        high = Operand(ADDRESS, pc + sign_extend(value >> 32, 28))
    return [low, high]


def _decode_tuple(word: int, ports: Ports, following: Ports, fau: list[Operand]) -> Tuple:
    fma_word, add_word = word >> 35 & 0x7FFFFF, word >> 58
    pair = Tuple(None, None, word & 0xFF)
    pair.ports = ports.reads
    if fma_word != FMA_NOP or following.fma_mask:
        pair.fma = _decode_instruction(FMA, fma_word, ports, fau)
        if following.fma_mask:
            pair.fma.destination, pair.fma.write_mask = following.fma_write, following.fma_mask
    if add_word != ADD_NOP or following.add_mask:
        pair.add = _decode_instruction(ADD, add_word, ports, fau)
        if following.add_mask:
            pair.add.destination, pair.add.write_mask = following.add_write, following.add_mask
    return pair


def _decode_instruction(unit: str, word: int, ports: Ports, fau: list[Operand]) -> Instruction:
    decoded = decode(unit, word)
    operands: list[Operand] = []
    for selector in decoded.selectors:
        if selector < 3:
            register = ports.reads[selector]
            if register < 0:
                raise BifrostError(
                    f"{decoded.spec.key} reads port {selector}, which is off", Rule.PORT_ENABLED
                )
            operands.append(Operand(REGISTER, register))
        elif selector in (4, 5):
            operands.append(Operand(fau[selector - 4].kind, fau[selector - 4].value))
        elif selector == 3 and unit == FMA:
            operands.append(Operand(CONSTANT, 0))
        else:
            operands.append(Operand(PASSTHROUGH, selector))
    instruction = Instruction(
        decoded.spec, operands, dict(decoded.modifiers), dict(decoded.immediates)
    )
    instruction.word = word
    return instruction
