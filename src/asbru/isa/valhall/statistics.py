"""The static figures of Mesa's shader-db."""

from __future__ import annotations

from typing import Final

from asbru.isa.abi import HALF_REGISTERS
from asbru.isa.metadata import PartStatistics
from asbru.isa.valhall import table
from asbru.isa.valhall.instruction import Instruction
from asbru.isa.valhall.staging import component_count, register_format
from asbru.isa.work import COORDINATE_CHANNELS

# Mesa divides by these for every GPU. They are its idea of what a G78 does in a clock.
_RATES: Final = {table.FMA: 64, table.CVT: 64, table.SFU: 16, table.VARYING: 16, table.TEXTURE: 4}


def varying_channels(instruction: Instruction) -> int:
    """The 16-bit channels that it interpolates; a 32-bit component is two."""
    form = instruction.form
    if form.unit != table.VARYING:
        return COORDINATE_CHANNELS if form.unit == table.VARYING_TEXTURE else 0
    is_half = register_format(form, instruction.modifiers).endswith("16")
    return component_count(instruction.modifiers) * (1 if is_half else 2)


def part_statistics(
    part: str, program: list[Instruction], code_size: int, work_registers: int
) -> PartStatistics:
    """`code_size` includes padding. The caller knows `loops`, `spills` and `fills`."""
    counts = dict.fromkeys(_RATES, 0)
    stats = PartStatistics(part, len(program), quadwords=code_size // 16)
    for instruction in program:
        form = instruction.form
        if not form.is_message:
            counts[form.unit] += max(form.destination_words, 1)
        counts[table.VARYING] += varying_channels(instruction)
        counts[table.TEXTURE] += int(form.unit in (table.TEXTURE, table.VARYING_TEXTURE))
        stats.ldst += int(form.unit == table.LOAD_STORE)
    cycles = [counts[unit] / rate for unit, rate in _RATES.items()]
    stats.fma, stats.cvt, stats.sfu, stats.vary, stats.texture = cycles
    stats.arith, stats.cycles = max(cycles[:3]), max([*cycles, stats.ldst])
    stats.threads = 2 if work_registers <= HALF_REGISTERS else 1
    return stats
