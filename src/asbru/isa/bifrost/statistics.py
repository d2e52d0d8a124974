"""The work that clauses do, and from it the static figures of Mesa's shader-db."""

from __future__ import annotations

from typing import Final

from asbru.isa.abi import HALF_REGISTERS
from asbru.isa.bifrost.effects import component_count
from asbru.isa.bifrost.encoding.header import MESSAGE_TYPES
from asbru.isa.bifrost.encoding.pack import message_type
from asbru.isa.bifrost.program import Clause, Instruction
from asbru.isa.gpus import G52, Gpu
from asbru.isa.metadata import MessagePreload, PartStatistics
from asbru.isa.work import COORDINATE_CHANNELS, Work, cycles_for, total_work

_LOAD_STORE: Final = ("attribute", "load", "store", "atomic")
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
    work = [clause_work(clause) for clause in clauses]
    for clause in clauses:
        stats.tuples += len(clause.tuples)
        stats.instructions += sum([len(pair.instructions()) for pair in clause.tuples])
    if not gpu.has_first_clause_waits and clauses and _only_waits(clauses[0]):
        stats.instructions += 1
        work.append(Work(arithmetic=1))
    cycles = cycles_for(total_work(work), G52.rates)  # shader-db uses these for every GPU.
    stats.arith, stats.ldst = cycles.arithmetic, cycles.load_store
    stats.vary, stats.texture, stats.cycles = cycles.varying, cycles.texture, max(cycles)
    stats.threads = 2 if gpu.has_32_register_mode and work_registers <= HALF_REGISTERS else 1
    for preload in preloads:
        stats.preloads += _SAMPLING_PRELOAD if preload.texture else int(preload.work().varying)
    return stats


def _only_waits(clause: Clause) -> bool:
    """A first clause of NOPs that carries waits. shader-db counts it as one instruction."""
    return clause.header.wait != 0 and not any(pair.instructions() for pair in clause.tuples)


def message_or_discard(clause: Clause) -> Instruction | None:
    for pair in clause.tuples:
        if pair.add is not None and (pair.add.spec.message or pair.add.spec.mnemonic == "DISCARD"):
            return pair.add
    return None


def clause_work(clause: Clause) -> Work:
    """Every tuple is arithmetic but one that only sends a message, or NOPs where none is sent."""
    sender = message_or_discard(clause)
    if sender is None:
        return Work(arithmetic=len([pair for pair in clause.tuples if pair.instructions()]))
    kind = MESSAGE_TYPES[message_type(clause)]
    channels = COORDINATE_CHANNELS if kind == "vartex" else 0
    if kind == "varying":
        is_half = sender.modifier("register_format").endswith("16")
        channels = component_count(sender) * (1 if is_half else 2)
    tuples = [pair for pair in clause.tuples if pair.fma is not None or pair.add is not sender]
    return Work(len(tuples), int(kind in _LOAD_STORE), channels, int(kind in ("tex", "vartex")))
