"""Turns a coloured schedule into the instruction set's symbolic clauses."""

from __future__ import annotations

from typing import Final

from asbru.backend.bifrost.placements import is_free_zero
from asbru.backend.bifrost.schedule.clauses import ScheduledBlock, ScheduledTuple, Slot
from asbru.backend.lower.push import PushLayout
from asbru.backend.mir import ops
from asbru.backend.mir.ir import CONSTANT, IGNORED, LATE, REGISTER, Block, Instr, Value
from asbru.backend.mir.pool import ATEST_DATUM, BLEND_DESCRIPTOR, LANE_ID
from asbru.isa.bifrost import program as isa
from asbru.isa.bifrost.encoding.header import FLOW_END, FLOW_RECONVERGE
from asbru.isa.bifrost.encoding.table import ADD, lookup

_SECOND_RESULT_SHIFT: Final = 12
_SUBTRACT: Final = lookup(ADD, ops.ISUB.name)
_SPECIALS: Final = {LANE_ID: isa.FAU_LANE_ID, ATEST_DATUM: isa.FAU_ATEST}


class Emitted:
    """`issues[i]` is what clause i was made from."""

    def __init__(self) -> None:
        self.clauses: list[isa.Clause] = []
        self.issues: list[list[ScheduledTuple]] = []

    def message(self, index: int) -> Instr | None:
        messages = [issue.message() for issue in self.issues[index]]
        return next((message for message in messages if message is not None), None)


def emit_clauses(blocks: list[ScheduledBlock], push: PushLayout, leading_nop: bool) -> Emitted:
    """With `leading_nop`, an empty clause comes first to carry the waits of the second."""
    emitted = Emitted()
    if leading_nop:
        emitted.issues.append([ScheduledTuple(None, None)])
    starts: dict[Block, int] = {}
    owners: list[Block | None] = [None] * len(emitted.issues)
    for scheduled in blocks:
        block, clauses = scheduled.block, scheduled.clauses
        falls_in = any(pred.follow is block for pred in block.preds)
        if not clauses and block.follow is None and falls_in:
            clauses = [[ScheduledTuple(None, None)]]
        is_there = bool(clauses) or block.follow is not None
        starts[block] = len(emitted.issues) if is_there else isa.END
        emitted.issues += clauses
        owners += [block] * len(clauses)
    for index, issues in enumerate(emitted.issues):
        owner = owners[index]
        target = starts[owner.target] if owner and owner.target else isa.END
        clause = isa.Clause([_tuple(issue, push, target) for issue in issues])
        message = emitted.message(index)
        if message is not None and (message.staged or message.staging_outputs()):
            first = (message.staging_inputs() or message.defs)[0]
            clause.header.staging_register = first.register
        is_last = index + 1 == len(owners) or owners[index + 1] is not owner
        if is_last and owner is not None and not owner.successors():
            clause.header.flow = FLOW_END
        emitted.clauses.append(clause)
    _mark_reconvergence(emitted.clauses)
    return emitted


def _mark_reconvergence(clauses: list[isa.Clause]) -> None:
    successors = [isa.successors(clauses, index) for index in range(len(clauses))]
    arrivals = [int(index == 0) for index in range(len(clauses))]
    for targets in successors:
        for target in targets:
            arrivals[target] += 1
    for clause, targets in zip(clauses, successors, strict=True):
        if clause.branch() is not None or any(arrivals[target] > 1 for target in targets):
            clause.header.flow = FLOW_RECONVERGE


def _tuple(issue: ScheduledTuple, push: PushLayout, target: int) -> isa.Tuple:
    words = list({word: None for slot in issue.slots() for word in slot.placement.words})
    pushed = push.indices(words)
    fma = None if issue.fma is None else _instruction(issue.fma, pushed, target)
    add = None if issue.add is None else _instruction(issue.add, pushed, target)
    if fma and add and issue.add is not None and issue.add.placement.clears:
        for word in [each for each in fma.operands if _is_word(each)][:1]:
            assert _SUBTRACT is not None
            add = isa.Instruction(_SUBTRACT, [word, word], {}, {}, add.destination)
    return isa.Tuple(fma, add)


def _is_word(operand: isa.Operand) -> bool:
    if operand.kind == isa.CONSTANT:
        return operand.value != 0
    return operand.kind in (isa.UNIFORM, isa.SPECIAL)


def _instruction(slot: Slot, pushed: dict[Value, int], target: int) -> isa.Instruction:
    placement, instr = slot.placement, slot.instr
    operands: list[isa.Operand] = []
    for index, src in enumerate(placement.srcs):
        if slot.passthroughs[index] >= 0:
            operands.append(isa.Operand(isa.PASSTHROUGH, slot.passthroughs[index]))
        elif src.value in pushed and not is_free_zero(placement.spec, index, src.value):
            operands.append(isa.Operand(isa.UNIFORM, pushed[src.value]))
        else:
            operands.append(_operand(src.value, instr, target))
    immediates = instr.immediates if placement.spec.immediates else {}
    if instr.op.unit == ops.LOAD_STORE and immediates:
        immediates = {"attribute_index": immediates["index"]}
    destination = -1 if slot.result is None else slot.result.register
    return isa.Instruction(placement.spec, operands, placement.modifiers, immediates, destination)


def _operand(value: Value, instr: Instr, target: int) -> isa.Operand:
    if value.kind == REGISTER:
        return isa.Operand(isa.REGISTER, value.register)
    if value.kind == CONSTANT:
        return isa.Operand(isa.CONSTANT, value.number)
    if value.kind == IGNORED:
        return isa.Operand(isa.ANY)
    if value.kind != LATE:
        special, word = divmod(value.number, 2)
        index = _SPECIALS.get(special, isa.FAU_BLEND + special - BLEND_DESCRIPTOR)
        return isa.Operand(isa.SPECIAL, 2 * index + word)
    if value.number < 0:
        return isa.Operand(isa.LABEL, target)
    second = instr.defs[instr.second_vector].register
    return isa.Operand(isa.CONSTANT, value.number | second << _SECOND_RESULT_SHIFT)
