"""Tuples, clauses and headers for hand-written code that gives only its instructions.

Instructions keep their order and share a tuple or clause whenever the rules allow. Each message
ends its clause and is waited for at once: simple and safe, rather than fast.
"""

from __future__ import annotations

from asbru.isa.abi import BARRIER_SLOT
from asbru.isa.bifrost.effects import destination_mask
from asbru.isa.bifrost.encoding.header import FLOW_END, FLOW_NEXT, FLOW_RECONVERGE
from asbru.isa.bifrost.encoding.pack import ClausePlan
from asbru.isa.bifrost.encoding.table import FMA
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.graph import Graph
from asbru.isa.bifrost.program import (
    PASSTHROUGH,
    REGISTER,
    T0,
    T1,
    WHOLE,
    Clause,
    Instruction,
    Operand,
    T,
    Tuple,
)
from asbru.isa.bifrost.rules.clauses import check_clause
from asbru.isa.bifrost.rules.scoreboard import required_waits
from asbru.isa.gpus import Gpu


def extend_clause(clause: Clause, group: list[Instruction], gpu: Gpu) -> Clause:
    """A copy of the clause with one more instruction, or FMA and ADD pair; else a BifrostError."""
    tuples = clause.tuples
    fma = group[0] if group[0].spec.unit == FMA else None
    add = group[-1] if group[-1].spec.unit != FMA else None
    if fma is None and tuples and tuples[-1].add is None:
        try:
            return _with_tuple(clause, tuples[:-1], tuples[-1].fma, add, gpu)
        except BifrostError:
            pass
    previous = tuples[-1] if tuples else Tuple()
    return _with_tuple(clause, tuples, _forwarded(fma, previous, None), add, gpu)


def ends_clause(instruction: Instruction) -> bool:
    spec = instruction.spec
    return spec.unit != FMA and (spec.last or bool(spec.message) or spec.mnemonic == "DISCARD")


def closed(clause: Clause) -> Clause:
    """The clause, with a tuple of NOPs if its last would write two registers."""
    last = clause.tuples[-1]
    if destination_mask(last.fma) and destination_mask(last.add):
        return Clause([*clause.tuples, Tuple()], clause.header)
    return clause


def _with_tuple(
    clause: Clause, earlier: list[Tuple], fma: Instruction | None, add: Instruction | None, gpu: Gpu
) -> Clause:
    pair = Tuple(fma, _forwarded(add, earlier[-1] if earlier else Tuple(), fma))
    extended = Clause([*earlier, pair], clause.header)
    ClausePlan(closed(extended))
    for error in check_clause(closed(extended), gpu):
        raise error
    return extended


def _forwarded(
    instruction: Instruction | None, previous: Tuple, partner: Instruction | None
) -> Instruction | None:
    """A copy that reads from passthroughs what is too new to be in a register."""
    if instruction is None:
        return None
    operands: list[Operand] = []
    for operand in instruction.operands:
        for writer, name in ((partner, T), (previous.add, T1), (previous.fma, T0)):
            if operand.kind == REGISTER and writer and writer.destination == operand.value:
                if writer.write_mask != WHOLE:
                    raise BifrostError("a half write has no passthrough", Rule.WRITE_LATENCY)
                operand = Operand(PASSTHROUGH, name)
        operands.append(operand)
    copy = Instruction(
        instruction.spec,
        operands,
        instruction.modifiers,
        instruction.immediates,
        instruction.destination,
    )
    copy.write_mask = instruction.write_mask
    return copy


def fill_headers(clauses: list[Clause], automatic: list[bool], fragment: bool) -> None:
    """Set flow, slots, waits and td in the clauses whose header the author left out."""
    if clauses and automatic[-1] and clauses[-1].branch() is None:
        clauses[-1].header.flow = FLOW_END
    graph = Graph(clauses)
    helpers = graph.reaches([graph.may_need_helpers(index) for index in range(len(clauses))])
    for index, clause in enumerate(clauses):
        if not automatic[index]:
            continue
        header, following = clause.header, graph.successors[index]
        if header.flow != FLOW_END:
            joins = any(len(graph.predecessors[other]) > 1 for other in following)
            header.flow = FLOW_RECONVERGE if joins or clause.branch() is not None else FLOW_NEXT
        header.terminate = fragment and not helpers[index]
        message = clause.message()
        if message is not None:
            header.slot = BARRIER_SLOT if message.spec.name == "BARRIER" else 0
            header.wait = 1 << header.slot
        for other in following:
            header.wait |= required_waits(clauses[other].message())
