"""Decides which candidates to narrow, by counting instructions and the conversions between widths.

A 32-bit operand can often widen a half for nothing, and one conversion packs two floats. So a
lone instruction usually stays in 32 bits, and a pair pays off when its neighbours are pairs.
The choice is a local search that flips one unit at a time.
"""

from __future__ import annotations

from typing import Final

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import CONSTANT, HALF, REGISTER, UNIFORM, Block, Instr, Value
from asbru.backend.narrow.eligible import (
    ONE_LANE,
    data_operands,
    is_data_operand,
    is_load,
    is_one_word,
)
from asbru.backend.narrow.explicit import is_packing
from asbru.backend.narrow.pairing import Conversion, Pairing, Unit

# How two values come to be the halves of one register.
CONSTANTS: Final = 0  # embedded together
UNIFORMS: Final = 1  # converted by the driver, and pushed as one word
TOGETHER: Final = 2  # they are already, perhaps the other way round
CONVERT: Final = 3  # one conversion of two floats
MERGE: Final = 4  # MKVEC, after converting whichever is still a float
_WIDEN: Final = 5  # the other way: a half for a reader that cannot widen it

# Where a narrowed value is in its register.
LOW: Final = 0
HIGH: Final = 1
BOTH: Final = 2

_IDENTITIES: Final = 1 << 24  # More than twice the values of any program.
_NO_LANES: Final[list[tuple[int, int]]] = []


def lane_operands(unit: Unit) -> list[tuple[int, int]]:
    """For each narrow operand, the source of the first instruction and of the last."""
    if unit.instrs[0].op is ops.BLEND:
        return [(3, 4), (5, 6)]
    return [(index, index) for index in data_operands(unit.instrs[0])]


def operand_block(instr: Instr, operand: int) -> Block:
    block = instr.preds[operand] if instr.op is ops.PHI else instr.block
    assert block is not None
    return block


class Widths:
    def __init__(self, pairing: Pairing, job: Job) -> None:
        self.units = pairing.units
        self.pairing = pairing
        self.job = job
        self.target = job.target
        self.conversions: dict[int, Conversion] = {}
        self.total = 0
        # By register number: the unit that may narrow it, and where it would then be.
        self.owners: list[Unit | None] = [None] * len(pairing.users)
        self.places: dict[Value, tuple[Value, int]] = {}
        for unit in pairing.candidates:
            for instr in unit.instrs:
                for value in instr.defs:
                    if value.definition is instr:
                        self.owners[value.number] = unit
                        self.places[value] = _place(unit, value)
        for instr in pairing.given:
            unit = self.owners[instr.defs[0].number] = Unit(instr)
            unit.is_narrow, half = True, instr.srcs[0]
            self.places[instr.defs[0]] = half.value, HIGH if half.lane == "h1" else LOW

    def narrow_unit(self, value: Value) -> Unit | None:
        unit = self.owners[value.number] if value.kind == REGISTER else None
        return unit if unit is not None and unit.is_narrow else None

    def place(self, value: Value) -> tuple[Value, int]:
        """A narrowed value's register, named by the value in its low half, and its lane."""
        return self.places[value]

    def is_free(self, value: Value) -> bool:
        """Whether it can be had as a half with no instruction."""
        if value.kind == UNIFORM:
            return value.buffer == 0 and self.job.adds_words
        return value.kind == CONSTANT or value.kind == HALF

    def is_half(self, value: Value) -> bool:
        """Whether it exists only in 16 bits."""
        if value.kind == HALF:
            return value not in self.job.optional_halves
        return self.narrow_unit(value) is not None

    def route(self, low: Value, high: Value) -> int:
        if low.kind == CONSTANT and high.kind == CONSTANT:
            return CONSTANTS
        if low.kind == HALF or high.kind == HALF:
            return UNIFORMS if is_one_word(low, high) else MERGE
        if self.is_free(low) and self.is_free(high):
            return UNIFORMS
        if self.narrow_unit(low) is None or self.narrow_unit(high) is None:
            return MERGE if self.narrow_unit(low) or self.narrow_unit(high) else CONVERT
        return TOGETHER if self.place(low)[0] is self.place(high)[0] else MERGE

    def needs_swizzle(self, unit: Unit, low: Value, high: Value) -> bool:
        """Whether halves that are together are in the wrong lanes for a unit that only copies."""
        op = unit.instrs[0].op
        if not op.copies and op is not ops.BLEND:
            return False
        lanes = self.place(low)[1], self.place(high)[1]
        if op is not ops.BLEND and len(unit.instrs) == 1:
            return lanes[0] == HIGH and op is ops.PHI
        if lanes == (HIGH, LOW):
            return op is not ops.MUX
        return lanes[0] == HIGH or lanes[1] == LOW

    def packs_halves(self, instr: Instr) -> bool:
        """Whether it converts two floats that have both been narrowed."""
        return is_packing(instr) and all(self.narrow_unit(src.value) for src in instr.srcs)

    def are_in_place(self, low: Value, high: Value) -> bool:
        """Whether two narrowed values are the low and the high half of one register."""
        (first, low_lane), (second, high_lane) = self.place(low), self.place(high)
        return first is second and low_lane != HIGH and high_lane != LOW

    def price(self, unit: Unit) -> None:
        """Finds the cost of its own instructions, and the conversions that others may share."""
        first, last = unit.instrs[0], unit.instrs[-1]
        unit.cost, unit.conversions = 0, []
        if self.packs_halves(first):
            if not self.are_in_place(first.srcs[0].value, first.srcs[1].value):
                unit.cost = tuning.INSTRUCTION_COST * operand_block(first, 0).weight
            return
        for instr in unit.instrs:
            if instr.op is not ops.PHI and instr.block is not None:
                cost = self.target.multiply_cost if instr.op is ops.FMA else tuning.INSTRUCTION_COST
                if instr.op is ops.LD_VAR and not unit.is_narrow:
                    cost += tuning.WIDE_VARYING_COST * len(instr.defs)
                unit.cost += cost * instr.block.weight
            for index, src in enumerate(instr.srcs):
                if unit.is_narrow and is_data_operand(instr, index):
                    continue
                if self.is_half(src.value) and not self.target.widens(instr, index):
                    self.share(unit, operand_block(instr, index), _WIDEN, src.value, src.value)
                elif _is_copied(instr, index, src.value):
                    unit.cost += tuning.INSTRUCTION_COST * operand_block(instr, index).weight
            if unit.is_narrow:
                break
        for low, high in unit.lanes if unit.is_narrow else _NO_LANES:
            block = operand_block(first, low)
            self.price_lanes(unit, block, first.srcs[low].value, last.srcs[high].value)

    def price_lanes(self, unit: Unit, block: Block, low: Value, high: Value) -> None:
        route = self.route(low, high)
        if route in (CONSTANTS, UNIFORMS):
            if unit.instrs[0].op in (ops.PHI, ops.BLEND):
                unit.cost += tuning.INSTRUCTION_COST * block.weight
        elif route != TOGETHER or self.needs_swizzle(unit, low, high):
            self.share(unit, block, route, low, high)
        if route == MERGE:
            for value in (low, high):
                if self.narrow_unit(value) is None and not self.is_free(value):
                    self.share(unit, block, CONVERT, value, value)

    def share(self, unit: Unit, block: Block, route: int, low: Value, high: Value) -> None:
        first, second = min(low.identity, high.identity), max(low.identity, high.identity)
        key = ((block.index * _IDENTITIES + first) * _IDENTITIES + second) * 8 + route
        conversion = self.conversions.get(key)
        if conversion is None:
            conversion = self.conversions[key] = Conversion(tuning.INSTRUCTION_COST * block.weight)
        unit.conversions.append(conversion)

    def count(self, unit: Unit, sign: int) -> None:
        """Adds the unit to the total, or takes it out."""
        self.total += sign * unit.cost
        for conversion in unit.conversions:
            conversion.users += sign
            if conversion.users == (1 if sign > 0 else 0):
                self.total += sign * conversion.cost

    def refresh(self, units: list[Unit]) -> None:
        for unit in units:
            self.count(unit, -1)
            unit.old_cost, unit.old_conversions = unit.cost, unit.conversions
            self.price(unit)
            self.count(unit, 1)

    def undo_refresh(self, units: list[Unit]) -> None:
        for unit in units:
            self.count(unit, -1)
            unit.cost, unit.conversions = unit.old_cost, unit.old_conversions
            self.count(unit, 1)

    def choose(self, rounds: int) -> None:
        """Improves each connected set of units one flip at a time, from several starts."""
        for component in self.components():
            gaining = [_gains(unit) for unit in component]
            starts = [[False] * len(component)]
            starts += [gaining] if any(gaining) else []
            starts += [[True] * len(component)] if any(gaining) and not all(gaining) else []
            touched = list(dict.fromkeys([u for each in component for u in each.touches]))
            best, lowest = starts[0], 0
            for start in starts:
                self.set_widths(component, start, touched)
                if start is not starts[0]:
                    self.descend(component, rounds)
                if start is starts[0] or self.total < lowest:
                    best, lowest = [unit.is_narrow for unit in component], self.total
            if best != [unit.is_narrow for unit in component]:
                self.set_widths(component, best, touched)

    def choose_greedily(self) -> None:
        """Narrows whatever is cheaper in itself, and ignores the conversions."""
        for component in self.components():
            for unit in component:
                unit.is_narrow = _gains(unit)

    def set_widths(self, units: list[Unit], narrow: list[bool], touched: list[Unit]) -> None:
        for index, unit in enumerate(units):
            unit.is_narrow, unit.is_settled = narrow[index], False
        self.refresh(touched)

    def descend(self, component: list[Unit], rounds: int) -> None:
        for _ in range(rounds):
            at_start = self.total
            for unit in component:
                if not unit.is_settled:
                    self.try_flip(unit)
            if self.total == at_start:
                return

    def try_flip(self, unit: Unit) -> None:
        before = self.total
        unit.is_narrow = not unit.is_narrow
        self.refresh(unit.touches)
        # At equal cost, 32 bits are the more accurate.
        if self.total > before or (self.total == before and unit.is_narrow):
            unit.is_narrow = not unit.is_narrow
            self.undo_refresh(unit.touches)
        else:
            for touched in unit.touches:
                touched.is_settled = False
                for neighbour in touched.neighbours:
                    neighbour.is_settled = False
        unit.is_settled = True

    def components(self) -> list[list[Unit]]:
        candidates = self.pairing.candidates
        eligible = self.pairing.eligible
        for unit in candidates:
            values = [v for instr in unit.instrs for v in instr.defs if not v.is_physical]
            readers = [self.units[u] for v in values for u in self.pairing.users[v.number]]
            unit.touches = list(dict.fromkeys([unit, *readers]))
            unit.lanes = lane_operands(unit)
            for reader in unit.touches[1:]:
                if reader.instrs[0] in eligible:
                    unit.neighbours.append(reader)
                    reader.neighbours.append(unit)
        found: list[list[Unit]] = []
        for seed in candidates:
            if seed.component < 0:
                seed.component = len(found)
                members = [seed]
                for member in members:
                    for other in member.neighbours:
                        if other.component < 0:
                            other.component = len(found)
                            members.append(other)
                found.append(sorted(members, key=lambda unit: unit.instrs[0].order))
        return found


def _gains(unit: Unit) -> bool:
    """Whether it is cheaper in itself when narrow."""
    first = unit.instrs[0]
    return len(unit.instrs) == 2 or is_load(first) or first.op is ops.BLEND


def _place(unit: Unit, value: Value) -> tuple[Value, int]:
    first = unit.instrs[0]
    if is_load(first):
        index = first.defs.index(value)
        return first.defs[index & ~1], index & 1
    if len(unit.instrs) == 2:
        return first.defs[0], int(value is not first.defs[0])
    fills_both = not first.op.copies and first.op not in ONE_LANE
    return value, BOTH if fills_both else LOW


def _is_copied(instr: Instr, operand: int, value: Value) -> bool:
    """Whether the operand of a phi or a blend will need a move."""
    if instr.op is ops.PHI:
        return value.kind != REGISTER
    if instr.op is not ops.BLEND or operand < 3:
        return False
    return value.kind != REGISTER or any(src.value is value for src in instr.srcs[3:operand])
