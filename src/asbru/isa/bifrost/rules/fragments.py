"""The rules of fragment shaders: the epilogue's order and registers, and helper lanes."""

from __future__ import annotations

from typing import Final

from asbru.isa.abi import BLEND_COLOUR, BLEND_RETURN, CLOBBERED_BY_BLEND, lowest_register
from asbru.isa.bifrost.effects import destination_mask, port_reads, port_writes
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.graph import Graph
from asbru.isa.bifrost.program import (
    FAU_BLEND,
    PASSTHROUGH,
    REGISTER,
    SPECIAL,
    T0,
    T1,
    Clause,
    Instruction,
    T,
)

# The steps of the epilogue, in order. Each is also a bit of the data flow.
_STEPS: Final = ("a memory write or DISCARD", "ATEST", "ZS_EMIT", "BLEND")
_UNTESTED: Final = 1 << len(_STEPS)
# Passthroughs follow the 64 registers in a set of needed values.
_T: Final = 1 << 64 + T
_T0: Final = 1 << 64 + T0
_T1: Final = 1 << 64 + T1


def check_fragment(graph: Graph) -> list[BifrostError]:
    return _check_order(graph) + _check_blends(graph) + _check_helpers(graph) + _check_skips(graph)


def blend_target(clause: Clause) -> int:
    """The render target of the clause's BLEND; -1 if it has none with a driver's descriptor."""
    message = clause.message()
    if message is None or message.spec.name != "BLEND":
        return -1
    low, high = message.operands[1], message.operands[2]
    paired = low.kind == high.kind == SPECIAL and low.value % 2 == 0 and high.value == low.value + 1
    return low.value // 2 - FAU_BLEND if paired and low.value // 2 >= FAU_BLEND else -1


def _step(clause: Clause) -> int:
    for pair in clause.tuples:
        if pair.add is not None:
            spec = pair.add.spec
            writes = spec.message in ("store", "atomic") and pair.add.modifier("seg") != "tl"
            if writes or spec.mnemonic == "DISCARD":
                return 0
            if spec.name in _STEPS:
                return _STEPS.index(spec.name)
    return -1


def _check_order(graph: Graph) -> list[BifrostError]:
    steps = [_step(clause) for clause in graph.clauses]

    def run(index: int, done: int) -> int:
        step = steps[index]
        return done if step < 0 else (done & ~_UNTESTED if step == 1 else done) | 1 << step

    found: list[BifrostError] = []
    for index, done in enumerate(graph.forward(_UNTESTED, run)):
        step = steps[index]
        latest = (done & ~_UNTESTED).bit_length() - 1
        if 0 <= step < latest or step == latest == 1:
            found.append(
                BifrostError(
                    f"{_STEPS[step]} comes after {_STEPS[latest]}", Rule.FRAGMENT_ORDER, index
                )
            )
        elif step > 1 and done & _UNTESTED:
            found.append(
                BifrostError(f"{_STEPS[step]} is reached without ATEST", Rule.FRAGMENT_ORDER, index)
            )
    return found


def _check_blends(graph: Graph) -> list[BifrostError]:
    blends = [_step(clause) == _STEPS.index("BLEND") for clause in graph.clauses]

    def run(index: int, lost: int) -> int:
        return CLOBBERED_BY_BLEND if blends[index] else lost & ~graph.definitions[index]

    found: list[BifrostError] = []
    for index, lost in enumerate(graph.forward(0, run)):
        clause = graph.clauses[index]
        for at, pair in enumerate(clause.tuples):
            if conflict := port_reads(pair) & lost:
                reason = f"r{lowest_register(conflict)} does not survive a BLEND"
                found.append(BifrostError(reason, Rule.BLEND_CALL, index, at))
            lost &= ~port_writes(pair)
        message = clause.message()
        if blends[index] and message is not None:
            at = graph.staging[index].tuple_index
            if blend_target(clause) < 0:
                found.append(
                    BifrostError(
                        "BLEND must read a blend descriptor", Rule.BLEND_DESCRIPTOR, index, at
                    )
                )
            if (
                clause.header.staging_register != BLEND_COLOUR
                or message.destination != BLEND_RETURN
            ):
                found.append(
                    BifrostError(
                        "BLEND must stage from r0 and write r48", Rule.BLEND_CALL, index, at
                    )
                )
    return found


def _check_helpers(graph: Graph) -> list[BifrostError]:
    indices = range(len(graph.clauses))
    needed = graph.reaches([graph.needs_helpers(index) for index in indices])
    possible = graph.reaches([graph.may_need_helpers(index) for index in indices])
    found: list[BifrostError] = []
    for index, clause in enumerate(graph.clauses):
        if clause.header.terminate and needed[index]:
            found.append(
                BifrostError("td ends helper lanes that are still needed", Rule.HELPER_LANES, index)
            )
        elif not clause.header.terminate and not possible[index] and not graph.successors[index]:
            found.append(
                BifrostError(
                    "td is never set, so discarded threads go on", Rule.HELPER_LANES, index
                )
            )
    return found


def _check_skips(graph: Graph) -> list[BifrostError]:
    found: list[BifrostError] = []
    after = graph.backward(lambda index, needed: _needed_by_helpers(graph, index, needed))
    for index, needed in enumerate(after):
        message, staging = graph.clauses[index].message(), graph.staging[index]
        if message is not None and "skip" in message.modifiers and needed & staging.writes:
            reason = "helper lanes need the result that `skip` denies them"
            found.append(BifrostError(reason, Rule.SKIP, index, staging.tuple_index))
    return found


def _sources(instruction: Instruction) -> int:
    mask = 0
    for operand in instruction.operands:
        if operand.kind in (REGISTER, PASSTHROUGH):
            mask |= 1 << (operand.value if operand.kind == REGISTER else 64 + operand.value)
    return mask


def _needed_by_helpers(graph: Graph, index: int, needed: int) -> int:
    """From the values that helper lanes need after a clause, those that they need before it."""
    clause, staging = graph.clauses[index], graph.staging[index]
    for at in range(len(clause.tuples) - 1, -1, -1):
        fma, add = clause.tuples[at].fma, clause.tuples[at].add
        written = port_writes(clause.tuples[at]) | _T0 | _T1
        sources = 0
        if add is not None and at == staging.tuple_index:
            written |= staging.may_write
            if needed & staging.writes:
                sources = _sources(add) | staging.reads
            elif staging.implicit_lod:
                sources = _sources(add)
        elif add is not None:
            steers = add.spec.is_branch or add.spec.name.startswith("CLPER")
            if steers or needed & (destination_mask(add) | _T1):
                sources = _sources(add)
        if fma is not None and (sources & _T or needed & (destination_mask(fma) | _T0)):
            sources |= _sources(fma)
        needed = needed & ~written | sources & ~_T
    return needed & ~(_T0 | _T1)
