"""The rules about messages in flight: results, staging inputs, barriers, memory and varyings.

What is in flight is one bit set that flows along the graph. It has a field for each of the three
slots, so a wait clears whole fields.
"""

from __future__ import annotations

from typing import Final

from asbru.isa.abi import ALL_REGISTERS, BARRIER_SLOT, REGISTERS, lowest_register
from asbru.isa.dataflow import FlowGraph
from asbru.isa.valhall.errors import Rule, ValhallError
from asbru.isa.valhall.flow import MESSAGE_SLOTS, RECONVERGE, WAIT_ALL, slots_waited
from asbru.isa.valhall.graph import Graph
from asbru.isa.valhall.instruction import REGISTER, Instruction

# A slot's field: the registers being written, those being read, and then these.
_ANY_MESSAGE: Final = 1 << 2 * REGISTERS
_VARYING: Final = _ANY_MESSAGE << 1
_ATEST: Final = _ANY_MESSAGE << 2
_FIELD_BITS: Final = 2 * REGISTERS + 3
_FIELD: Final = (1 << _FIELD_BITS) - 1
# For each set of the three slots, the fields that outlive a wait for it.
_KEPT: Final = [
    sum([_FIELD << _FIELD_BITS * slot for slot in range(MESSAGE_SLOTS) if not waited >> slot & 1])
    for waited in range(1 << MESSAGE_SLOTS)
]


def weights_update(instruction: Instruction) -> str:
    """What a varying load does to the hidden interpolation weights: store, retrieve or clobber."""
    update = instruction.modifiers.get("update") or instruction.modifier("sample_and_update")
    update = update.rpartition("_")[2]
    if instruction.modifier("source_format").startswith("src_flat"):
        return "none" if update == "retrieve" else "clobber"
    return update


def _sent(instruction: Instruction) -> int:
    if not instruction.form.is_message or instruction.slot >= MESSAGE_SLOTS:
        return 0
    field = instruction.written() | instruction.staged() << REGISTERS | _ANY_MESSAGE
    field |= _VARYING if weights_update(instruction) != "none" else 0
    field |= _ATEST if instruction.form.name == "ATEST" else 0
    return field << _FIELD_BITS * instruction.slot


def _on_any_slot(state: int) -> int:
    return (state | state >> _FIELD_BITS | state >> 2 * _FIELD_BITS) & _FIELD


def _slot_with(state: int, bits: int) -> int:
    return (
        lowest_register(state & (bits | bits << _FIELD_BITS | bits << 2 * _FIELD_BITS))
        // _FIELD_BITS
    )


def check_waits(graph: Graph) -> list[ValhallError]:
    program = graph.program
    sent = [_sent(instruction) for instruction in program]
    kept = [_KEPT[slots_waited(instruction.flow) & 7] for instruction in program]
    before = graph.forward(0, lambda index, state: (state | sent[index]) & kept[index])
    changes = [weights_update(each) in ("store", "clobber") for each in program]
    last_change = max([index for index, change in enumerate(changes) if change], default=-1)
    errors: list[ValhallError] = []
    for index, instruction in enumerate(program):
        state, flying = before[index], _on_any_slot(before[index])
        if early := flying & (graph.reads[index] | graph.writes[index]):
            slot, number = _slot_with(state, early & -early), lowest_register(early)
            reason = f"r{number} is used before slot {slot}, which delivers it, is waited for"
            errors.append(ValhallError(reason, Rule.WAIT_FOR_RESULT, index))
        staged = flying >> REGISTERS & ALL_REGISTERS | instruction.staged()
        if staged and (dropped := staged & instruction.last_used()):
            reason = (
                f"r{lowest_register(dropped)} is marked while a message may still be reading it"
            )
            errors.append(ValhallError(reason, Rule.LAST_USE_OF_STAGING, index))
        if flying & _VARYING and changes[index]:
            reason = "the interpolation weights change while an earlier varying load is in flight"
            errors.append(ValhallError(reason, Rule.VARYING_ORDER, index))
        splits = instruction.form.is_branch or instruction.flow == RECONVERGE
        left = _on_any_slot((state | sent[index]) & kept[index]) if splits else 0
        if left & _VARYING and index < last_change:
            reason = "a varying load is still in flight where other lanes may take over"
            errors.append(ValhallError(reason, Rule.VARYING_AT_BRANCH, index))
        if instruction.form.is_message:
            errors += _check_message(instruction, index, flying)
    return errors + _check_memory_order(graph)


def _check_message(instruction: Instruction, index: int, flying: int) -> list[ValhallError]:
    name, errors = instruction.form.name, []
    if (name == "BARRIER") != (instruction.slot == BARRIER_SLOT):
        reason = "BARRIER uses slot 7, and nothing else does"
        errors.append(ValhallError(reason, Rule.BARRIER_WAITS, index))
    if name == "BARRIER" and (flying or instruction.flow != WAIT_ALL):
        reason = "all messages are waited for before a BARRIER, and it has the flow `wait`"
        errors.append(ValhallError(reason, Rule.BARRIER_WAITS, index))
    if flying & (_ANY_MESSAGE if name == "ATEST" else _ATEST):
        reason = "no other message may be in flight together with ATEST"
        errors.append(ValhallError(reason, Rule.ATEST_WAITS, index))
    return errors


def check_weights(graph: Graph, dividing: dict[int, int]) -> list[ValhallError]:
    """The weights belong to the quad: they also pass from one side of an `if` to the other."""
    updates = [weights_update(instruction) for instruction in graph.program]
    if "retrieve" not in updates:
        return []
    effects = {"store": 0, "clobber": 1}
    edges = [each.copy() for each in graph.successors]
    for index, target in dividing.items():
        if index < target < len(edges):
            edges[target - 1].append(target)
    lost = FlowGraph(edges, [], []).forward(
        1, lambda index, state: effects.get(updates[index], state)
    )
    reason = "on some path, no load has stored the interpolation weights that this one retrieves"
    return [
        ValhallError(reason, Rule.VARYING_ORDER, index)
        for index, update in enumerate(updates)
        if update == "retrieve" and lost[index]
    ]


def _check_memory_order(graph: Graph) -> list[ValhallError]:
    """Finds the accesses that plainly overlap: in straight-line code, from one base address.

    Only a run can tell about the others, and the simulator does.
    """
    errors: list[ValhallError] = []
    # For each byte in flight, by its base and offset: the slots that read it and that write it.
    flying: dict[tuple[int, int], dict[int, tuple[int, int]]] = {}
    for index, instruction in enumerate(graph.program):
        form = instruction.form
        if graph.predecessors[index] != [index - 1]:
            flying = {}
        if (form.reads_memory or form.writes_memory) and "offset" in form.immediates:
            base, first = instruction.sources[0], instruction.immediates["offset"]
            used, slot = flying.setdefault((base.kind, base.index), {}), 1 << instruction.slot
            clashes = 0
            for byte in range(first, first + (form.size // 8 if form.type else 1)):
                readers, writers = used.get(byte, (0, 0))
                clashes |= writers | (readers if form.writes_memory else 0)
                used[byte] = readers | slot, writers | (slot if form.writes_memory else 0)
            if clashes:
                reason = (
                    f"an access to the same bytes is in flight on slot {lowest_register(clashes)}"
                )
                errors.append(ValhallError(reason, Rule.MEMORY_ORDER, index))
        if flying:
            flying = _still_flying(flying, graph.writes[index], slots_waited(instruction.flow))
    return errors


def _still_flying(
    flying: dict[tuple[int, int], dict[int, tuple[int, int]]], written: int, waited: int
) -> dict[tuple[int, int], dict[int, tuple[int, int]]]:
    kept = {}
    for (kind, index), used in flying.items():
        if waited:
            used = {at: (r & ~waited, w & ~waited) for at, (r, w) in used.items() if r & ~waited}
        if used and not (kind == REGISTER and written >> index & 3):
            kept[kind, index] = used
    return kept
