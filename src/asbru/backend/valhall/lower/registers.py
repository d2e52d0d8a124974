"""Keeps constants and uniforms in registers, for the instructions that cannot read them directly.

One move serves many readers, for as long as registers are to spare, and a move for a loop goes
ahead of it. Two constants that fit in 16 bits share a register, and so a move.
"""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.mir.cfg import dominates
from asbru.backend.mir.ir import Block, Instr, Program, Source, Value, group_values, move
from asbru.backend.mir.liveness import pressures
from asbru.backend.mir.pool import OperandPool
from asbru.backend.valhall.constants import Reading
from asbru.isa import abi
from asbru.source.diagnostics import NOWHERE


class _Held:
    """A register that `move` fills, and that is needed up to the instruction numbered `until`."""

    def __init__(self, move: Instr, block: Block, until: int) -> None:
        self.move = move
        self.block = block
        self.until = until

    def read(self, lane: str = "", negated: bool = False) -> Source:
        return Source(self.move.defs[0], lane, negated)


class Registers:
    """Call `stand_at` for each instruction in order, and then `finish`. Needs liveness."""

    def __init__(self, program: Program, pool: OperandPool) -> None:
        self._program = program
        self._pool = pool
        self._pressure: list[int] = []
        self._ends: dict[Block, int] = {}
        for block in program.blocks:
            self._pressure += pressures(block.instrs, block.live_out)
            self._ends[block] = len(self._pressure)
        self._loop_ends = dict(self._ends)  # For a block in a loop, the end of the outermost one.
        for index in range(len(program.blocks) - 2, -1, -1):
            block, following = program.blocks[index], program.blocks[index + 1]
            if block.loop_depth and following.loop_depth:
                self._loop_ends[block] = self._loop_ends[following]
        self._limit = spare_limit(max(self._pressure, default=0))
        self._held: dict[Value, _Held] = {}
        self._halves: dict[int, tuple[_Held, str]] = {}
        self._half_full: _Held | None = None
        self._handles: tuple[_Held, Value, int, Block] | None = None
        self._ahead: dict[Instr, list[Instr]] = {}
        self._at_end: list[_Held] = []
        self._block = program.blocks[0]
        self._reader = move(program.new_value(), pool.zero, NOWHERE)
        self._place = -1

    def stand_at(self, block: Block, instr: Instr) -> None:
        self._block, self._reader = block, instr
        self._place += 1

    def finish(self) -> None:
        for block in self._program.blocks:
            block.instrs = [i for old in block.instrs for i in (*self._ahead.get(old, []), old)]
        for held in self._at_end:
            held.block.append(held.move)

    def has(self, word: Value) -> bool:
        return word in self._held and self._can_reach(self._held[word])

    def word(self, word: Value) -> Value:
        if not (word in self._held and self._reach(self._held[word])):
            self._held[word] = self._fill(word)
        return self._held[word].move.defs[0]

    def existing_constant(self, value: int, reading: Reading) -> Source | None:
        for negated in (False, True) if reading.negates else (False,):
            wanted = value ^ reading.sign if negated else value
            held = self._held.get(self._pool.integer(wanted).value)
            if held is not None and self._reach(held):
                return held.read("", negated)
            half = self._halves.get(reading.as_half(wanted))
            if half is not None and self._reach(half[0]):
                return half[0].read(half[1], negated)
        return None

    def new_constant(self, value: int, reading: Reading, may_halve: bool) -> Source:
        half = reading.as_half(value) if may_halve else -1
        if half < 0:
            return Source(self.word(self._pool.integer(value).value))
        held, lane = self._half_full, "h1"
        if held is not None and self._reach(held):
            held.move.srcs = [self._pool.integer(held.move.srcs[0].constant() | half << 16)]
            self._half_full = None
        else:
            held, lane = self._fill(self._pool.integer(half).value), "h0"
            self._half_full = held
        self._halves[half] = (held, lane)
        return held.read(lane)

    def handles(self, low: int) -> list[Source]:
        """A pair of registers with a constant and zero. Later samples share the zero."""
        if self._handles is not None:
            high, register, holds, written_in = self._handles
            is_there = holds == low and written_in is self._block
            if self._reach(high, 2 if is_there else 1):
                if not is_there:
                    self._put_ahead(register, self._pool.integer(low))
                self._handles = (high, register, low, self._block)
                return [Source(register), high.read()]
        pair = [self._program.new_value(), self._program.new_value()]
        group_values(pair, is_aligned=True)
        self._put_ahead(pair[0], self._pool.integer(low))
        high = _Held(self._put_ahead(pair[1], self._pool.zero), self._block, self._place)
        self._handles = (high, pair[0], low, self._block)
        return [Source(pair[0]), high.read()]

    def _put_ahead(self, register: Value, source: Source) -> Instr:
        made = move(register, source, self._reader.position)
        self._ahead.setdefault(self._reader, []).append(made)
        if self._place > 0:
            self._pressure[self._place - 1] += 1
        return made

    def _fill(self, word: Value) -> _Held:
        register, home = self._program.new_value(), self._block
        while home.loop_depth and home.dominator is not None:
            home = home.dominator
        if home is not self._block and not home.loop_depth:
            held = _Held(
                move(register, Source(word), self._reader.position), home, self._ends[home]
            )
            if self._reach(held):
                self._at_end.append(held)
                return held
        return _Held(self._put_ahead(register, Source(word)), self._block, self._place)

    def _needed_until(self, held: _Held) -> int:
        enters_loop = self._block.loop_depth > held.block.loop_depth
        return self._loop_ends[self._block] if enters_loop else self._place

    def _can_reach(self, held: _Held, count: int = 1) -> bool:
        end = self._needed_until(held)
        if end - held.until > tuning.HELD_WORD_REACH or not dominates(held.block, self._block):
            return False
        return end <= held.until or max(self._pressure[held.until : end]) + count <= self._limit

    def _reach(self, held: _Held, count: int = 1) -> bool:
        """Keeps the register live for this instruction too, if there is room all the way."""
        if not self._can_reach(held, count):
            return False
        end = self._needed_until(held)
        for place in range(held.until, end):
            self._pressure[place] += count
        held.until = max(held.until, end)
        return True


def spare_limit(peak: int) -> int:
    """How many values may be live where something is kept in a register by choice."""
    file_size = abi.HALF_REGISTERS if peak < abi.HALF_REGISTERS else abi.REGISTERS
    return file_size - tuning.FRAGMENTATION
