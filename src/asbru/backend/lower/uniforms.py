"""Chooses which uniforms are pushed, and loads the others, up to four words at a time.

    a = FADD u1[0], u1[4]     ->    x, y = LOAD 0, 1 {seg=ubo}
                                    a = FADD x, y

A pushed uniform is an operand that costs nothing, but there is room for only 128 words.
"""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.lower.push import PushList
from asbru.backend.mir.cfg import count_uses, dominates
from asbru.backend.mir.ir import (
    HALF_PAIR,
    UNIFORM,
    Block,
    Instr,
    Program,
    Source,
    Value,
    load_words,
)
from asbru.backend.mir.pool import OperandPool
from asbru.isa.abi import PUSH_WORDS


def choose_pushed(job: Job) -> None:
    job.pushed = _most_used(job.programs, job.pool)
    job.push = PushList({}, dict.fromkeys(job.pushed), job.adds_words)


def _most_used(programs: list[Program], pool: OperandPool) -> list[Value]:
    """The most used vectors win, since a vector is what one load would fetch."""
    weights: dict[Value, int] = {}
    for program in programs:
        for block in program.blocks:
            for instr in block.phis + block.instrs:
                for src in instr.srcs:
                    if src.value.kind in (UNIFORM, HALF_PAIR):
                        weights[src.value] = weights.get(src.value, 0) + block.weight
    pushed = [value for value in weights if value.kind == HALF_PAIR]
    wanted = [value for value in weights if value.kind == UNIFORM and pool.can_push(value)]
    if len(pushed) + len(wanted) <= PUSH_WORDS:
        return pushed + wanted
    vectors = _vectors(wanted)
    vectors.sort(key=lambda vector: -max([weights[value] for value in vector]) / len(vector))
    for vector in vectors:
        if len(pushed) + len(vector) <= PUSH_WORDS:
            pushed += vector
    return pushed


def _vectors(uniforms: list[Value]) -> list[list[Value]]:
    """The fewest runs, each within sixteen bytes."""
    vectors: list[list[Value]] = []
    for value in sorted(uniforms, key=lambda each: (each.buffer, each.number)):
        first = vectors[-1][0] if vectors else None
        if first is not None and first.buffer == value.buffer and value.number < first.number + 16:
            vectors[-1].append(value)
        else:
            vectors.append([value])
    return vectors


class _Load:
    """One run of words in registers. It grows to cover the words that are read from it."""

    def __init__(self, instr: Instr, block: Block, order: int) -> None:
        self.instr = instr
        self.block = block
        self.last_use = order
        self.values: dict[int, Value] = {}


def load_unpushed(program: Program, job: Job) -> None:
    count_uses(program)
    free = set(job.pushed)
    needed = {
        src.value: None
        for instr in program.instructions()
        for src in instr.srcs
        if src.value.kind == UNIFORM and src.value not in free
    }
    if not needed:
        return
    loader = _Loader(program, {v: run[0] for run in _vectors(list(needed)) for v in run})
    for block in program.blocks:
        instrs, block.instrs = block.instrs, []
        branch = instrs.pop() if block.target is not None else None
        for instr in instrs:
            loader.feed(instr, block, list(range(len(instr.srcs))))
            block.instrs.append(instr)
        for successor in block.successors():
            for phi in successor.phis:
                loader.feed(phi, block, [i for i, p in enumerate(phi.preds) if p is block])
        if branch is not None:
            loader.feed(branch, block, [0])
            block.instrs.append(branch)
    for first, load in loader.loads:
        low, high = min(load.values), max(load.values)
        offsets = range(low, high + 4, 4)
        load.instr.redefine([load.values.get(at) or program.new_value() for at in offsets])
        load.instr.bits = 32 * len(offsets)
        load.instr.srcs = [job.pool.integer(low), job.pool.integer(first.buffer)]


class _Loader:
    def __init__(self, program: Program, run_of: dict[Value, Value]) -> None:
        self.program = program
        self.run_of = run_of
        self.loads: list[tuple[Value, _Load]] = []
        self.latest: dict[Value, list[_Load]] = {}
        self.order = 0

    def feed(self, reader: Instr, block: Block, operands: list[int]) -> None:
        self.order += 1
        for index in operands:
            src: Source = reader.srcs[index]
            if src.value in self.run_of:
                load = self.load(self.run_of[src.value], reader, block)
                if src.value.number not in load.values:
                    load.values[src.value.number] = self.program.new_value()
                reader.srcs[index] = src.with_value(load.values[src.value.number])

    def load(self, first: Value, reader: Instr, block: Block) -> _Load:
        earlier = self.latest.setdefault(first, [])
        while earlier and not dominates(earlier[-1].block, block):
            earlier.pop()
        if not earlier or self.order - earlier[-1].last_use > tuning.LOADED_UNIFORM_REACH:
            instr = load_words([], [], "ubo", reader.position)
            block.instrs.append(instr)
            earlier.append(_Load(instr, block, self.order))
            self.loads.append((first, earlier[-1]))
        earlier[-1].last_use = self.order
        return earlier[-1]
