"""The static figures of Mesa's shader-db, counted from clauses."""

from __future__ import annotations

from typing import Final

from asbru.isa.bifrost.effects import component_count
from asbru.isa.bifrost.encoding.header import MESSAGE_TYPES
from asbru.isa.bifrost.encoding.pack import message_type
from asbru.isa.bifrost.program import Clause, Instruction
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import MessagePreload, PartStatistics

# shader-db uses these rates, which are a three-engine G52's, for every GPU.
_TUPLES_PER_CYCLE: Final = 24
_TEXELS_PER_CYCLE: Final = 2
_VARYING_HALVES_PER_CYCLE: Final = 16

_LOAD_STORE: Final = ("attribute", "load", "store", "atomic")
_SAMPLED_VARYING_HALVES: Final = 4
_SAMPLING_PRELOAD: Final = 12


def part_statistics(
    part: str,
    clauses: list[Clause],
    code_size: int,
    gpu: Gpu,
    work_registers: int,
    preloads: list[MessagePreload],
) -> PartStatistics:
    """`code_size` includes padding. The caller knows `loops`, `spills` and `fills`."""
    stats = PartStatistics(part, clauses=len(clauses), quadwords=code_size // 16)
    arithmetic = samples = halves = accesses = 0
    for clause in clauses:
        message = clause.message()
        kind = MESSAGE_TYPES[message_type(clause)]
        stats.tuples += len(clause.tuples)
        stats.instructions += sum([len(pair.instructions()) for pair in clause.tuples])
        arithmetic += arithmetic_tuples(clause)
        samples += int(kind in ("tex", "vartex"))
        accesses += int(kind in _LOAD_STORE)
        if message is not None and kind in ("varying", "vartex"):
            halves += varying_halves(message)
    if not gpu.has_first_clause_waits and clauses and _only_waits(clauses[0]):
        stats.instructions += 1
        arithmetic += 1
    stats.arith = arithmetic / _TUPLES_PER_CYCLE
    stats.texture = samples / _TEXELS_PER_CYCLE
    stats.vary = halves / _VARYING_HALVES_PER_CYCLE
    stats.ldst = float(accesses)
    stats.cycles = max(stats.arith, stats.texture, stats.vary, stats.ldst)
    stats.threads = 2 if gpu.has_32_register_mode and work_registers <= 32 else 1
    for preload in preloads:
        size = preload.num_components * (1 if preload.fp16 else 2)
        stats.preloads += _SAMPLING_PRELOAD if preload.texture else size
    return stats


def _only_waits(clause: Clause) -> bool:
    """The NOP clause of rule 43, which shader-db counts as one instruction."""
    return clause.header.wait != 0 and not any(pair.instructions() for pair in clause.tuples)


def arithmetic_tuples(clause: Clause) -> int:
    """All tuples but one that only sends a message, or NOPs in a clause that sends none."""
    for pair in clause.tuples:
        if pair.add is not None and (pair.add.spec.message or pair.add.spec.mnemonic == "DISCARD"):
            return len(clause.tuples) - int(pair.fma is None)
    return sum([int(pair.fma is not None or pair.add is not None) for pair in clause.tuples])


def varying_halves(message: Instruction) -> int:
    """How many 16-bit channels a varying load or VAR_TEX interpolates."""
    if message.spec.message == "vartex":
        return _SAMPLED_VARYING_HALVES
    half = message.modifier("register_format").endswith("16")
    return component_count(message) * (1 if half else 2)
