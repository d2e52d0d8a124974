"""Spilling: keeps values in thread-local memory until no more than a given number are live at once.

A spilled register is stored after each write and loaded before its reads, so its live range
shrinks to almost nothing; that is why spilling always succeeds. A value that came from a uniform or
a constant is rematerialised instead. Needs a program without phis.
"""

from __future__ import annotations

from bisect import bisect_right
from heapq import nlargest
from typing import Final

from asbru.backend import tuning
from asbru.backend.allocate.coalesce import coalesce
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import REGISTER, Block, Instr, Program, Source, Value, load_words, move
from asbru.backend.mir.liveness import find_liveness, peak_pressure, pressures
from asbru.backend.mir.pool import OperandPool
from asbru.isa import abi

_NOWHERE: Final[list[int]] = []


def relieve_pressure(program: Program, job: Job) -> None:
    """Spills down to the job's limit, or reloads uniforms if that may win full occupancy."""
    find_liveness(program)
    if peak_pressure(program) <= min(abi.HALF_REGISTERS - 1, job.live_limit):
        return
    coalesce(program, physical=False)  # The copies of phis exaggerate the pressure.
    find_liveness(program)
    peak = peak_pressure(program)
    can_gain = job.target.gpu.has_32_register_mode and job.settings.level > 0
    if peak > job.live_limit:
        _spill(program, job.pool, job.live_limit, may_store=True)
    elif abi.HALF_REGISTERS <= peak <= tuning.RELOAD_REACH and can_gain:
        _spill(program, job.pool, abi.HALF_REGISTERS - 2, may_store=False)


def _spill(program: Program, pool: OperandPool, limit: int, may_store: bool) -> None:
    """Without `may_store`, only values that can be recomputed are given up. Needs liveness."""
    reach = tuning.SPILL_REUSE_DISTANCE if limit >= tuning.SCARCE_REGISTERS else 0
    for _ in range(tuning.SPILL_ROUNDS):
        spiller = _Spiller(program, pool, may_store)
        for block in program.blocks if may_store or spiller.makers else []:
            spiller.choose(block, limit)
        if not spiller.victims:
            return
        for block in program.blocks:
            spiller.rewrite(block, reach)
        reach //= 4
        find_liveness(program)


class _Spiller:
    def __init__(self, program: Program, pool: OperandPool, may_store: bool) -> None:
        self.program = program
        self.pool = pool
        self.may_store = may_store
        self.victims: dict[Value, int] = {}  # The offset in memory, or -1.
        self.makers = _makers(program)
        # By number, for each value that may be spilled: where it is used, and how often.
        self.places: list[list[int]] = [_NOWHERE] * len(program.values)
        self.costs = [0] * len(program.values)
        self.size = 0
        for block in program.blocks if may_store or self.makers else []:
            for instr in block.instrs:
                instr.order = self.size
                self.size += 1
                for value in _registers(instr):
                    if (may_store or value in self.makers) and not value.is_physical:
                        if not self.costs[value.number]:
                            self.places[value.number] = []
                        self.places[value.number].append(instr.order)
                        self.costs[value.number] += block.weight

    def choose(self, block: Block, limit: int) -> None:
        counts = pressures(block.instrs, block.live_out)
        if max([len(block.live_in), *counts]) <= limit:
            return
        live = {value: None for value in block.live_out if value not in self.victims}
        for instr in reversed(block.instrs):
            here = _registers(instr)
            for value in instr.defs:
                live.pop(value, None)
            extra = max(len(instr.defs), len([value for value in here if value not in live]))
            self.relieve(live, limit - extra, instr.order, here)
            live.update(dict.fromkeys(here[len(instr.defs) :]))
            for value in here:
                if value in self.victims:
                    live.pop(value, None)

    def relieve(self, live: dict[Value, None], limit: int, order: int, busy: list[Value]) -> None:
        excess = len(live) - limit
        if excess <= 0:
            return
        gains = {v: self.gain(v, order) for v in live if self.costs[v.number] and v not in busy}
        for victim in nlargest(excess, gains, key=gains.__getitem__) if gains else []:
            if gains[victim] > 0:
                del live[victim]
                self.victims[victim] = -1
                if victim not in self.makers:
                    self.victims[victim] = self.program.scratch_size
                    self.program.scratch_size += 4

    def gain(self, value: Value, order: int) -> float:
        """How long the register would be free, for each load or store that this costs."""
        places = self.places[value.number]
        index = bisect_right(places, order)
        previous = places[index - 1] if index else 0
        following = places[index] if index < len(places) else self.size
        return (
            (following - previous) * (2 if value in self.makers else 1) / self.costs[value.number]
        )

    def rewrite(self, block: Block, reach: int) -> None:
        instrs, block.instrs = block.instrs, []
        nearby: dict[Value, tuple[Value, int]] = {}
        for index, instr in enumerate(instrs):
            srcs = list(instr.srcs)
            for place, src in enumerate(srcs):
                if src.value in self.victims:
                    if src.value in nearby and index - nearby[src.value][1] <= reach:
                        register = nearby[src.value][0]
                    else:
                        register = self.program.new_value()
                        block.instrs.append(self.reload(src.value, register, instr))
                    nearby[src.value] = (register, index)
                    srcs[place] = src.with_value(register)
            instr.srcs = srcs
            if instr.is_pure and all(self.victims.get(value) == -1 for value in instr.defs):
                continue
            block.instrs.append(instr)
            for place, value in enumerate(instr.defs):
                if self.victims.get(value, -1) >= 0:
                    instr.defs[place] = self.program.new_value()
                    nearby[value] = (instr.defs[place], index)
                    block.instrs.append(self.store(value, instr.defs[place], instr))

    def address(self, value: Value) -> list[Source]:
        return [self.pool.integer(self.victims[value]), self.pool.zero]

    def store(self, value: Value, register: Value, writer: Instr) -> Instr:
        self.program.spills += 1
        srcs = [*self.address(value), Source(register)]
        store = Instr(ops.STORE, [], srcs, {"seg": "tl"}, writer.position)
        store.bits, store.writes = 32, ops.SPILLS
        return store

    def reload(self, value: Value, register: Value, reader: Instr) -> Instr:
        if self.victims[value] >= 0:
            self.program.fills += 1
            load = load_words([register], self.address(value), "tl", reader.position)
            load.reads = ops.SPILLS
            return load
        writer = self.makers[value]
        if writer.op is ops.MOV:
            return move(register, writer.srcs[0], writer.position)
        offset = self.pool.integer(writer.srcs[0].constant() + 4 * writer.defs.index(value))
        return load_words([register], [offset, writer.srcs[1]], "ubo", writer.position)


def _makers(program: Program) -> dict[Value, Instr]:
    """The values that only one instruction writes, and one that can run anywhere."""
    writes = [0] * len(program.values)
    found: dict[Value, Instr] = {}
    for instr in program.instructions():
        is_cheap = instr.op is ops.MOV or instr.is_uniform_load()
        for value in instr.defs:
            writes[value.number] += 1
            if is_cheap and instr.srcs[0].value.kind != REGISTER:
                found[value] = instr
    return {value: instr for value, instr in found.items() if writes[value.number] == 1}


def _registers(instr: Instr) -> list[Value]:
    """What it writes, then what it reads."""
    return instr.defs + [src.value for src in instr.srcs if src.value.kind == REGISTER]
