"""Fills in each instruction's flow field: waits for messages, reconvergence, and the end.

The hardware does not track a message's registers. The message names one of three *slots*, and the
instruction before the first that needs its result waits for that slot. No message is left in flight
at the end of a block. An instruction has one flow value, so a NOP carries any second one.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.allocate.colour import register_mask
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Block, Instr, Program
from asbru.isa import abi
from asbru.isa.valhall import flow
from asbru.isa.valhall import instruction as isa

# What is in flight on a slot is a bit set: the registers that it writes, the memory spaces that it
# writes and those that it reads, and then these.
_WRITES: Final = abi.REGISTERS
_READS: Final = _WRITES + 8
_VARYING: Final = 1 << _READS + 8
_ANY: Final = _VARYING << 1
_MEMORY: Final = ops.EVERYTHING & ~ops.COVERAGE


class Line:
    """An instruction, what it came from, and the count of registers live after it."""

    def __init__(self, instruction: isa.Instruction, origin: Instr | None, live: int = 0) -> None:
        self.instruction = instruction
        self.origin = origin
        self.live = live


def _nop(value: int, beside: Line | None) -> Line:
    origin, live = (beside.origin, beside.live) if beside else (None, 0)
    return Line(isa.build("NOP", flow=value), origin, live)


def add_waits(lines: list[Line], last_flow: int) -> list[Line]:
    """One block, whose last instruction gets `last_flow`."""
    done: list[Line] = []
    pending = [0] * flow.MESSAGE_SLOTS
    turn, has_weights = 0, False
    for line in lines:
        instruction, instr = line.instruction, line.origin
        assert instr is not None
        blocking = instruction.read() | instruction.written()
        if instr.op.is_message:
            blocking |= (instr.reads | instr.writes) << _WRITES | instr.writes << _READS
            if instr.op is ops.BLEND:
                blocking |= abi.CLOBBERED_BY_BLEND
            elif instr.op.unit == ops.VARYING:
                has_weights = _share_weights(instruction, instr, has_weights)
                blocking |= 0 if instruction.modifier("update") == "retrieve" else _VARYING
        is_last = line is lines[-1] and last_flow != flow.END
        if (is_last and instr.op.is_branch) or instr.op is ops.ATEST or instr.op is ops.BARRIER:
            blocking = _ANY
        wanted = _slots_with(pending, blocking) | _older_fragments(instr)
        if wanted:
            _wait(done, wanted, pending, line)
        done.append(line)
        if instr.op is ops.ATEST or instr.op is ops.BARRIER:
            instruction.flow = flow.WAIT_ALL  # Which also lets any BLEND follow.
        elif instr.op.is_message:
            if instr.op is not ops.ZS_EMIT:
                turn = pending.index(0) if 0 in pending else (turn + 1) % flow.MESSAGE_SLOTS
                instruction.slot = turn
            pending[instruction.slot] |= _in_flight(instruction, instr)
    _end_block(done, pending, last_flow)
    return done


def _share_weights(load: isa.Instruction, instr: Instr, held: bool) -> bool:
    """Interpolation weights stay in the hardware, so the next load at the centre can reuse them."""
    if instr.modifiers["sample"] == "flat":
        return held
    is_centre = instr.op is not ops.LD_VAR_SPECIAL and instr.modifiers["sample"] == "center"
    if is_centre and held:
        load.modifiers["update"] = "retrieve"
    return is_centre


def _in_flight(instruction: isa.Instruction, instr: Instr) -> int:
    memory = (instr.writes & _MEMORY) << _WRITES | (instr.reads & _MEMORY) << _READS
    return instruction.written() | memory | _ANY | (_VARYING if instr.op.unit == ops.VARYING else 0)


def _older_fragments(instr: Instr) -> int:
    if instr.op is ops.LD_TILE:
        return 1 << abi.COLOUR_SLOT
    return 1 << abi.DEPTH_SLOT if instr.op is ops.ATEST else 0


def _slots_with(pending: list[int], bits: int) -> int:
    return sum([1 << slot for slot in range(flow.MESSAGE_SLOTS) if pending[slot] & bits])


def _wait(done: list[Line], slots: int, pending: list[int], needy: Line) -> None:
    # A BLEND ignores its flow when it calls a blend shader.
    if not done or done[-1].instruction.form.name == "BLEND":
        done.append(_nop(flow.NO_FLOW, needy))
    last = done[-1].instruction
    last.flow = flow.wait_for(slots | flow.slots_waited(last.flow))
    for slot in range(flow.MESSAGE_SLOTS):
        if flow.slots_waited(last.flow) >> slot & 1:
            pending[slot] = 0


def _end_block(done: list[Line], pending: list[int], last_flow: int) -> None:
    last = done[-1] if done else None
    if last is not None and last_flow != flow.END and any(pending):
        is_in_flight = last.instruction.form.is_message
        if last_flow == flow.NO_FLOW or is_in_flight:
            _wait(done, _slots_with(pending, _ANY), pending, last)
        else:
            _wait(done, _slots_with(pending, _ANY), pending, done.pop())
            done.append(last)
    if last_flow == flow.NO_FLOW:
        return
    is_free = last is not None and last.instruction.flow == flow.NO_FLOW
    if last is not None and (
        is_free or (last_flow == flow.END and last.instruction.form.name == "ATEST")
    ):
        last.instruction.flow = last_flow
    else:
        done.append(_nop(last_flow, last))


def end_helpers(program: Program, blocks: list[list[Line]]) -> None:
    """Ends helper and discarded lanes once nothing needs them, where a flow field is free."""
    needed = [any(instr.needs_helpers for instr in block.instrs) for block in program.blocks]
    later = [False] * len(needed)
    changed = True
    while changed:
        changed = False
        for block in reversed(program.blocks):
            if not later[block.index] and any(
                needed[b.index] or later[b.index] for b in block.successors()
            ):
                later[block.index] = changed = True
    for lines, is_needed_later in zip(blocks, later, strict=True):
        free: Line | None = None
        for line in [] if is_needed_later else reversed(lines):
            instr = line.origin
            if instr is not None and instr.op.unit == ops.FIXED_FUNCTION:
                free = None
            elif line.instruction.flow == flow.NO_FLOW:
                free = line
            if instr is not None and (instr.needs_helpers or instr.op is ops.DISCARD):
                if free is not None:
                    free.instruction.flow = flow.DISCARD
                if instr.needs_helpers:
                    break


def mark_last_uses(lines: list[Line], block: Block, kept: int) -> None:
    """A mark lets the hardware drop a value. `kept` are registers that must never have one."""
    staged, in_flight = [], [0] * 8
    for line in lines:
        instruction = line.instruction
        if instruction.staging_count:
            in_flight[instruction.slot] |= instruction.staged()
        staged.append(in_flight[0] | in_flight[1] | in_flight[2])
        for slot in range(flow.MESSAGE_SLOTS if instruction.flow else 0):
            if flow.slots_waited(instruction.flow) >> slot & 1:
                in_flight[slot] = 0
    live = register_mask(block.live_out)
    for index in range(len(lines) - 1, -1, -1):
        instruction, instr = lines[index].instruction, lines[index].origin
        live &= ~instruction.written()
        if instr is not None and instr.op is ops.BLEND:
            live |= abi.register_range(abi.BLEND_COLOUR, instr.staged) | 1 << abi.COVERAGE
        for place, source in enumerate(instruction.sources):
            if source.kind == isa.REGISTER:
                registers = abi.register_range(source.index, instruction.form.sources[place].words)
                if not registers & (live | kept | staged[index]):
                    instruction.sources[place] = source.last()
        live |= instruction.read()
