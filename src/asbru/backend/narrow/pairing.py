"""Pairs mediump operations so that one 16-bit instruction does both.

A register holds one 32-bit float or two 16-bit ones, and FADD.v2f16 adds both halves at once:

    a = FADD.f32 x0, y0
    b = FADD.f32 x1, y1     ->    ab = FADD.v2f16 x01, y01

This file only finds the candidates; `costs` decides whether the conversions are worth it.
Neither member of a pair depends on the other.
"""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Final

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import count_uses, find_users
from asbru.backend.mir.ir import CONSTANT, HALF, REGISTER, Instr, Program, Source, Value
from asbru.backend.mir.pool import SIGN
from asbru.backend.narrow.eligible import (
    ONE_LANE,
    data_operands,
    find_eligible,
    is_load,
    is_one_word,
)
from asbru.backend.narrow.explicit import expose_halves, is_packing


class Conversion:
    """An instruction that changes widths or lanes, and the number of operands that need it."""

    def __init__(self, cost: int) -> None:
        self.cost = cost
        self.users = 0


_NO_CONVERSIONS: Final[list[Conversion]] = []


class Unit:
    """What narrows as one: a message, an instruction, or two that become lanes 0 and 1."""

    def __init__(self, instr: Instr) -> None:
        self.instrs = [instr]
        self.is_narrow = False
        self.level = 0  # Above that of everything in its block that it must follow.
        # The rest is for `Widths`.
        self.component = -1
        self.is_settled = False
        self.cost = self.old_cost = 0
        self.conversions = self.old_conversions = _NO_CONVERSIONS
        self.lanes: list[tuple[int, int]] = []
        self.touches: list[Unit] = []  # Those whose cost depends on its width, itself first.
        self.neighbours: list[Unit] = []


class Pairing:
    """`units` has every instruction; `candidates` are the units that may narrow.

    `given` are the conversions that stand for values which have 16 bits already: see `explicit`.
    """

    def __init__(self, program: Program, job: Job) -> None:
        self.given = dict.fromkeys(expose_halves(program))
        count_uses(program)
        self.job = job
        self.users = find_users(program)
        instrs = program.instructions()
        self.eligible = find_eligible(instrs, self.users, job.pool)
        self.units = {instr: Unit(instr) for instr in instrs if self.eligible or self.given}
        self.next_ordered: dict[Instr, Instr] = {}
        self.depths: dict[Instr, int] = {}  # The length of the chain of FMAs that ends there.
        self.work: list[tuple[Instr, Instr]] = []
        if self.eligible:
            self.set_levels(program)
            self.pair_all()
        self.candidates = list(dict.fromkeys([self.units[instr] for instr in self.eligible]))

    def set_levels(self, program: Program) -> None:
        for block in program.blocks:
            ordered: Instr | None = None
            for instr in block.instrs:
                before = [src.value.definition for src in instr.srcs]
                if not instr.is_pure:
                    if ordered is not None:
                        self.next_ordered[ordered] = instr
                    before, ordered = [*before, ordered], instr
                if instr.op is ops.FMA:
                    addend = instr.srcs[2].value.definition
                    is_chained = addend is not None and addend.position is instr.position
                    self.depths[instr] = 1 + (
                        self.depths.get(addend, 0) if addend and is_chained else 0
                    )
                levels = [self.units[i].level for i in before if i and i.block is block]
                self.units[instr].level = 1 + max(levels, default=0)

    def pair_all(self) -> None:
        """Pairs spread from the colour outputs, then from loads, then from the source's vectors."""
        for instr in self.eligible:
            if instr.op is ops.BLEND:
                for index in (3, 5):
                    self.propose(instr.srcs[index].value, instr.srcs[index + 1].value)
        for instr in self.units:
            if is_packing(instr):
                self.propose(instr.srcs[0].value, instr.srcs[1].value)
        self.spread()
        lows = {i.srcs[0].value: i.defs[0] for i in self.given if i.srcs[0].lane == "h0"}
        for instr in self.given:
            if instr.srcs[0].lane == "h1" and instr.srcs[0].value in lows:
                self.propose_readers(lows[instr.srcs[0].value], instr.defs[0])
                self.spread()
        for instr in self.eligible:
            if is_load(instr):
                for index in range(0, len(instr.defs) - 1, 2):
                    self.propose_readers(instr.defs[index], instr.defs[index + 1])
                self.spread()
        # The rows of a matrix product have one position, but only equal steps of them line up.
        for by_depth in (True, False):
            waiting: dict[object, Instr] = {}
            for instr in self.eligible:
                if len(self.units[instr].instrs) == 1:
                    key = (instr.position, instr.op, self.depths.get(instr) if by_depth else 0)
                    other = waiting.pop(key, None)
                    if other and self.may_pay(other, instr) and self.try_pair(other, instr):
                        self.spread()
                    else:
                        waiting[key] = instr

    def may_pay(self, low: Instr, high: Instr) -> bool:
        """A constant beside a variable takes a merge, which pays only to spare a dear multiply."""
        if self.job.target.multiply_cost > tuning.INSTRUCTION_COST:
            return True
        constants = [src.value.kind == CONSTANT for src in low.srcs]
        orders = (high.srcs, _commuted(high))
        return any(constants == [src.value.kind == CONSTANT for src in srcs] for srcs in orders)

    def propose(self, low: Value, high: Value) -> None:
        if low.definition is not None and high.definition is not None:
            self.work.append((low.definition, high.definition))

    def propose_readers(self, low: Value, high: Value) -> None:
        others = self.users[high.number][:8]
        for reader in self.users[low.number][:8]:
            matches = [
                other
                for other in others
                if _is_like(reader, other) and self.depths.get(reader) == self.depths.get(other)
            ]
            if matches:
                best = max(matches, key=lambda other: self.best_alignment(reader, other))
                if self.best_alignment(reader, best) > 0:
                    self.work.append((reader, best))

    def spread(self) -> None:
        """Operands first: a pair is worth most when its operands come paired."""
        paired: list[Unit] = []
        for_readers = 0
        while self.work or for_readers < len(paired):
            work, self.work = self.work, []
            paired += [self.units[low] for low, high in work if self.try_pair(low, high)]
            if not self.work and for_readers < len(paired):
                low, high = paired[for_readers].instrs
                self.propose_readers(low.defs[0], high.defs[0])
                for_readers += 1

    def try_pair(self, low: Instr, high: Instr) -> bool:
        if low not in self.eligible or high not in self.eligible or not _is_like(low, high):
            return False
        first, second = self.units[low], self.units[high]
        if len(first.instrs) > 1 or len(second.instrs) > 1:
            return False
        if (
            abs(low.order - high.order) > tuning.LANE_PAIR_DISTANCE
            or self.best_alignment(low, high) < 0
        ):
            return False
        lower, higher = (first, second) if first.level <= second.level else (second, first)
        if self.reaches(lower, higher):
            return False
        if self.alignment(low, high.srcs) < self.best_alignment(low, high):
            high.srcs = _commuted(high)
        first.instrs.append(high)
        self.units[high] = first
        self.raise_level(first, higher.level)
        for index in data_operands(low):
            self.propose(low.srcs[index].value, high.srcs[index].value)
        return True

    def best_alignment(self, low: Instr, high: Instr) -> int:
        return max(self.alignment(low, high.srcs), self.alignment(low, _commuted(high)))

    def alignment(self, low: Instr, srcs: list[Source]) -> int:
        """How well the operands line up as lanes; -1 if their modifiers cannot be shared."""
        score = 0
        for index in data_operands(low):
            first, second = low.srcs[index], srcs[index]
            if shared_modifiers(first, second) is None:
                return -1
            score += self.affinity(first.value, second.value)
        return max(score, 0)

    def affinity(self, first: Value, second: Value) -> int:
        if first.kind != REGISTER and second.kind != REGISTER:
            if self.job.adds_words or first.kind == second.kind == CONSTANT:
                return 2
            return (
                2 if is_one_word(first, second) else -2 if HALF in (first.kind, second.kind) else 0
            )
        low, high = first.definition, second.definition
        if low is None or high is None:
            return -2
        if self.units[low] is self.units[high]:
            return 2
        if low in self.given and high in self.given:
            return 2 if low.srcs[0].value is high.srcs[0].value else -1
        is_free = len(self.units[low].instrs) == len(self.units[high].instrs) == 1
        return 1 if is_free and _is_like(low, high) else -1

    def followers(self, unit: Unit) -> list[Unit]:
        found: list[Unit] = []
        for instr in unit.instrs:
            later = [user for value in instr.defs for user in self.users[value.number]]
            if instr in self.next_ordered:
                later.append(self.next_ordered[instr])
            found += [
                self.units[i] for i in later if i.block is instr.block and i.op is not ops.PHI
            ]
        return found

    def reaches(self, start: Unit, goal: Unit) -> bool:
        work, seen = [start], {start}
        while work and start.level < goal.level:
            for unit in self.followers(work.pop()):
                if unit is goal:
                    return True
                if unit.level < goal.level and unit not in seen:
                    seen.add(unit)
                    work.append(unit)
        return False

    def raise_level(self, unit: Unit, level: int) -> None:
        """Visits in the order of the old levels, so each unit is settled the first time."""
        unit.level = level
        seen = {unit}
        units, work = [unit], [(level, 0)]
        while work:
            earlier = units[heappop(work)[1]]
            for later in self.followers(earlier):
                if later.level <= earlier.level:
                    if later not in seen:
                        seen.add(later)
                        heappush(work, (later.level, len(units)))
                        units.append(later)
                    later.level = earlier.level + 1


def shared_modifiers(first: Source, second: Source) -> Source | None:
    """A source whose neg and abs can serve both lanes, once a constant has been adjusted."""
    if first.value.kind == CONSTANT and second.value.kind == CONSTANT:
        return Source(first.value)
    if first.value.kind == CONSTANT or second.value.kind == CONSTANT:
        constant, other = (first, second) if first.value.kind == CONSTANT else (second, first)
        return None if other.abs and bool(constant.constant() & SIGN) != other.neg else other
    return first if first.neg == second.neg and first.abs == second.abs else None


def _is_like(low: Instr, high: Instr) -> bool:
    if low is high or low.op is not high.op or low.block is not high.block:
        return False
    if low.op.copies:
        return low.op is ops.PHI or low.srcs[2].value is high.srcs[2].value
    return low.op.half is not None and low.op not in ONE_LANE and low.modifiers == high.modifiers


def _commuted(instr: Instr) -> list[Source]:
    srcs = instr.srcs
    if not instr.op.commutes:
        return srcs
    if instr.op is ops.FMA and srcs[0].neg:
        return [srcs[1].negated(), srcs[0].negated(), srcs[2]]
    return [srcs[1], srcs[0], *srcs[2:]]
