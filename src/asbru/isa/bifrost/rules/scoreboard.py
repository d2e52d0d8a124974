"""The rules of waiting for messages, followed along every path."""

from __future__ import annotations

from typing import Final

from asbru.isa.abi import ALL_REGISTERS, BARRIER_SLOT, lowest_register
from asbru.isa.bifrost.effects import port_reads, port_writes
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.graph import Graph
from asbru.isa.bifrost.program import CONSTANT, REGISTER, UNIFORM, Instruction

# What is in flight is one bit set, with a group of bits for each slot: the registers that its
# messages will write, those that they have yet to read, and these flags.
_READS: Final = 64
_BUSY: Final = 1 << 128
_VARYING: Final = 1 << 129
_OLDER_FRAGMENTS: Final = 1 << 130
_GROUP: Final = 131
_GROUP_MASK: Final = (1 << _GROUP) - 1
_ALL_READS: Final = sum([ALL_REGISTERS << _READS << _GROUP * slot for slot in range(8)])

_TILE_WAITS: Final[dict[str, tuple[int, ...]]] = {
    "ATEST": (6,),
    "BLEND": (6, 7),
    "LD_TILE": (7,),
    "ST_TILE": (7,),
}


def required_waits(message: Instruction | None) -> int:
    """The slots of older fragments that must be waited for before this message."""
    slots = () if message is None else _TILE_WAITS.get(message.spec.name, ())
    return sum([1 << slot for slot in slots])


def check_scoreboard(graph: Graph, entry_waits: int) -> list[BifrostError]:
    """`entry_waits` has the slots, of 6 and 7, that are waited for before the first clause."""
    older = _OLDER_FRAGMENTS << _GROUP * 6 | _OLDER_FRAGMENTS << _GROUP * 7
    states = graph.forward(
        _wait(older, entry_waits), lambda index, state: _run(graph, index, state)
    )
    found: list[BifrostError] = []
    for index, state in enumerate(states):
        for error in _check_clause(graph, index, state):
            error.clause = index
            found.append(error)
    return found + _check_memory_order(graph)


def _wait(state: int, slots: int) -> int:
    for slot in range(8):
        if slots >> slot & 1:
            state &= ~(_GROUP_MASK << _GROUP * slot)
    return state


def _run(graph: Graph, index: int, state: int) -> int:
    clause, staging = graph.clauses[index], graph.staging[index]
    message = clause.message()
    if message is not None:
        group = _BUSY | staging.writes & ALL_REGISTERS | (staging.reads & ALL_REGISTERS) << _READS
        if message.spec.message == "varying":
            group |= _VARYING
        state |= group << _GROUP * clause.header.slot
    if clause.header.staging_barrier:
        state &= ~_ALL_READS
    return _wait(state, clause.header.wait)


def _check_clause(graph: Graph, index: int, state: int) -> list[BifrostError]:
    clause, staging = graph.clauses[index], graph.staging[index]
    message = clause.message()
    name = "" if message is None else message.spec.name
    found: list[BifrostError] = []
    for slot in range(8):
        group = state >> _GROUP * slot & _GROUP_MASK
        if not group:
            continue
        for at, pair in enumerate(clause.tuples):
            reads, writes = port_reads(pair), port_writes(pair)
            if at == staging.tuple_index:
                reads, writes = reads | staging.reads, writes | staging.writes
            if conflict := (reads | writes) & group & ALL_REGISTERS:
                reason = f"r{lowest_register(conflict)} is used before slot {slot} is waited for"
                found.append(BifrostError(reason, Rule.WAIT_FOR_RESULT, index, at))
            elif conflict := writes & group >> _READS & ALL_REGISTERS:
                reason = f"r{lowest_register(conflict)} is overwritten before a message has read it"
                found.append(BifrostError(reason, Rule.WAIT_FOR_READ, index, at))
        at = staging.tuple_index
        if group & _BUSY and (slot == BARRIER_SLOT or name == "BARRIER"):
            side = "after" if slot == BARRIER_SLOT else "before"
            found.append(
                BifrostError(
                    f"slot {slot} must be waited for {side} BARRIER", Rule.BARRIER_WAITS, index
                )
            )
        if group & _VARYING and message is not None and message.spec.message == "varying":
            found.append(
                BifrostError(
                    f"a varying load on slot {slot} is still in flight",
                    Rule.VARYING_ORDER,
                    index,
                    at,
                )
            )
        if group & _OLDER_FRAGMENTS and required_waits(message) >> slot & 1:
            reason = f"slot {slot} must be waited for before {name}"
            found.append(
                BifrostError(
                    reason, Rule.TILE_WAITS if index else Rule.FIRST_CLAUSE_WAITS, index, at
                )
            )
    return found


def _check_memory_order(graph: Graph) -> list[BifrostError]:
    """Overlapping accesses, where they are certain: the same address in straight-line code."""
    found: list[BifrostError] = []
    in_flight: dict[str, tuple[int, int, bool]] = {}  # address: slot, its registers, whether stored
    for index, clause in enumerate(graph.clauses):
        if graph.predecessors[index] != [index - 1]:
            in_flight = {}
        written = graph.definitions[index]
        message = clause.message()
        at = graph.staging[index].tuple_index
        address = "" if message is None else _address(message)
        if message is not None and address:
            registers = sum({1 << o.value for o in message.operands[:2] if o.kind == REGISTER})
            stores = message.spec.message != "load"
            earlier = in_flight.get(address)
            if earlier is not None and not registers & written and (stores or earlier[2]):
                reason = f"an access to the same address on slot {earlier[0]} is still in flight"
                found.append(BifrostError(reason, Rule.MEMORY_ORDER, index, at))
            in_flight[address] = (clause.header.slot, registers, stores)
        in_flight = {
            key: access
            for key, access in in_flight.items()
            if not (clause.header.wait >> access[0] & 1 or access[1] & written)
        }
    return found


def _address(message: Instruction) -> str:
    if message.spec.message not in ("load", "store", "atomic"):
        return ""
    operands = message.operands[:2]
    if any(operand.kind not in (REGISTER, UNIFORM, CONSTANT) for operand in operands):
        return ""
    return f"{message.modifier('seg')} {operands}"
