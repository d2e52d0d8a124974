"""The work that instructions do, and from it the static figures of Mesa's shader-db."""

from __future__ import annotations

from typing import Final

from asbru.isa.abi import HALF_REGISTERS
from asbru.isa.metadata import PartStatistics
from asbru.isa.valhall import table
from asbru.isa.valhall.instruction import Instruction
from asbru.isa.valhall.staging import component_count, register_format
from asbru.isa.work import COORDINATE_CHANNELS, Work, cycles_for, total_work

# Mesa divides by these for every GPU. They are its idea of what a G78 does in a clock.
_RATES: Final = Work(load_store=1, varying=16, texture=4, fma=64, cvt=64, sfu=16)
_ONE_ON: Final = {
    table.FMA: Work(arithmetic=1, fma=1),
    table.CVT: Work(arithmetic=1, cvt=1),
    table.SFU: Work(arithmetic=1, sfu=1),
    table.LOAD_STORE: Work(load_store=1),
    table.TEXTURE: Work(texture=1),
    table.VARYING_TEXTURE: Work(varying=COORDINATE_CHANNELS, texture=1),
}


def work_of(instruction: Instruction) -> Work:
    """A 64-bit result counts twice, and so does a 32-bit component of a varying."""
    form = instruction.form
    if form.unit == table.VARYING:
        is_half = register_format(form, instruction.modifiers).endswith("16")
        return Work(varying=component_count(instruction.modifiers) * (1 if is_half else 2))
    work = _ONE_ON.get(form.unit) or Work()
    return total_work([work, work]) if form.destination_words == 2 else work


def part_statistics(
    part: str, program: list[Instruction], code_size: int, work_registers: int
) -> PartStatistics:
    """`code_size` includes padding. The caller knows `loops`, `spills` and `fills`."""
    stats = PartStatistics(part, len(program), quadwords=code_size // 16)
    cycles = cycles_for(total_work([work_of(instruction) for instruction in program]), _RATES)
    stats.fma, stats.cvt, stats.sfu = cycles.fma, cycles.cvt, cycles.sfu
    stats.vary, stats.texture, stats.ldst = cycles.varying, cycles.texture, cycles.load_store
    stats.arith, stats.cycles = max(cycles.fma, cycles.cvt, cycles.sfu), max(cycles)
    stats.threads = 2 if work_registers <= HALF_REGISTERS else 1
    return stats
