"""Finds the instructions that may run in 16 bits.

One must be `mediump` and not exact, and have a 16-bit form. Its constants must fit in 16 bits, and
if it only copies a value, nothing may depend on that value's bits.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import CONSTANT, HALF, REGISTER, UNIFORM, Instr, Source, Value
from asbru.backend.mir.pool import SIGN, OperandPool
from asbru.nir.floats import from_bits

_SMALLEST_HALF: Final = 2.0**-14
_LARGEST_HALF: Final = 65504.0
ONE_LANE: Final = (ops.FRCP, ops.FRSQ)  # Their 16-bit forms have one lane.


def is_load(instr: Instr) -> bool:
    """Whether it is a message that can return 16-bit floats."""
    return instr.op.is_texture or instr.op is ops.LD_VAR or instr.op is ops.LD_ATTR


def is_one_word(first: Value, second: Value) -> bool:
    """Whether both are 16-bit uniforms that are stored together."""
    is_near = first.buffer == second.buffer and first.number >> 2 == second.number >> 2
    return first.kind == HALF and second.kind == HALF and is_near


def is_data_operand(instr: Instr, index: int) -> bool:
    """Whether the operand has the instruction's own width."""
    if instr.op is ops.MUX:
        return index < 2
    return 3 <= index <= 6 if instr.op is ops.BLEND else not is_load(instr)


def data_operands(instr: Instr) -> list[int]:
    return [index for index in range(len(instr.srcs)) if is_data_operand(instr, index)]


def find_eligible(
    instrs: list[Instr], users: list[list[Instr]], pool: OperandPool
) -> dict[Instr, None]:
    not_floats = _not_floats(instrs)
    return {instr: None for instr in instrs if _may_narrow(instr, not_floats, users, pool)}


def _not_floats(instrs: list[Instr]) -> set[Value]:
    """The values whose bits something may read, so that they cannot change format."""
    work: list[Value] = []
    for instr in instrs:
        if instr.op is ops.MUX:
            work += [src.value for src in instr.srcs[0 if instr.modifiers else 2 :]]
        elif instr.op is ops.BLEND and not instr.mediump:
            work += [src.value for src in instr.srcs]
        elif instr.op is not ops.PHI and instr.op is not ops.V2F32_TO_V2F16:
            work += [src.value for src in instr.srcs if src.lane or not instr.op.reads_floats]
    found: set[Value] = set()
    while work:
        value = work.pop()
        if value not in found:
            found.add(value)
            if value.definition is not None and value.definition.op.copies:
                work += [src.value for src in value.definition.srcs]
    return found


def _may_narrow(
    instr: Instr, not_floats: set[Value], users: list[list[Instr]], pool: OperandPool
) -> bool:
    op = instr.op
    if not instr.mediump or instr.exact:
        return False
    readers = [user for value in instr.defs for user in users[value.number]]
    if op is not ops.BLEND and any(src.lane for user in readers for src in user.srcs):
        return False
    if is_load(instr):
        # Texture coordinates keep their bits when they come straight from a varying.
        return op.is_texture or not any(user.op.takes_coordinates for user in readers)
    if op.copies:
        if instr.defs[0] in not_floats:
            return False
    elif op is not ops.BLEND and (op.half is None or not _encodes_in_halves(instr)):
        return False
    operands = [instr.srcs[index] for index in data_operands(instr)]
    if any(src.lane or not _fits_half(src) for src in operands):
        return False
    if op is ops.FMA:
        _settle_sign(instr, pool)
    return True


def _encodes_in_halves(instr: Instr) -> bool:
    absolutes = sum([src.abs for src in instr.srcs])
    if instr.op is ops.FCMP and instr.modifiers.get("result_type") != "f1":
        return False
    if instr.op in (ops.FMIN, ops.FMAX) and instr.modifiers:
        return False
    return absolutes < (1 if instr.op is ops.FMA else 2)


def _fits_half(src: Source) -> bool:
    if src.value.kind != CONSTANT:
        return src.value.kind in (REGISTER, UNIFORM, HALF)
    size = abs(from_bits(src.value.number, 32))
    return size == 0 or _SMALLEST_HALF <= size <= _LARGEST_HALF


def _settle_sign(fma: Instr, pool: OperandPool) -> None:
    """Puts the product's sign in a constant factor, or else on the first."""
    first, second = fma.srcs[0], fma.srcs[1]
    if first.value.kind == CONSTANT:
        first, second = second, first
    if second.value.kind == CONSTANT:
        second = pool.integer(second.constant() ^ (SIGN if first.neg else 0))
        first = Source(first.value)
    elif second.neg:
        first, second = first.negated(), second.negated()
    fma.srcs = [first, second, fma.srcs[2]]
