"""Moves arithmetic on uniforms alone into a *pilot*: a program that runs once for each draw.

    t = FMA u0[0], u0[4], -0          pilot:   t = FMA u0[0], u0[4], -0;  STORE t
    c = FADD v, t               ->    shader:  c = FADD v, u2[0]

The pilot stores its results in a buffer of their own, from which the driver pushes them.
"""

from __future__ import annotations

from collections.abc import Container

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import CONSTANT, HALF_PAIR, UNIFORM, Block, Instr, Program, Source, Value
from asbru.backend.optimise.dead_code import remove_dead_code
from asbru.backend.select.emitter import Emitter
from asbru.backend.select.memory import offset_address, store
from asbru.isa import abi
from asbru.isa.metadata import Sysval


def extract_pilot(job: Job) -> None:
    if not job.settings.contract.runs_pilots:
        return
    program = Program("pilot")
    job.pilot_words = _Builder(Emitter(job, job.info.shader, program)).extract(job.programs)
    if job.pilot_words:
        job.pilot = job.restarted()
        job.pilot.pool, job.pilot.programs = job.pool, [program]


def is_uniform(instr: Instr, block: Block, results: Container[Value]) -> bool:
    """Whether a pilot can run it, given the `results` that a pilot has so far."""
    if not instr.is_pure or instr.needs_helpers or instr.op is ops.MOV:
        return False
    for src in instr.srcs:
        if src.value.kind not in (CONSTANT, UNIFORM, HALF_PAIR) and src.value not in results:
            return False
    if instr.modifiers.get("seg") == "ubo":
        return block.index == 0  # Elsewhere, a condition may be what keeps it in bounds.
    return not instr.op.is_per_thread


class _Builder:
    """Builds the pilot in `emitter.program`. The parts of a shader share its results."""

    def __init__(self, emitter: Emitter) -> None:
        self.e = emitter
        self.pool = emitter.pool
        self.twins: dict[Value, Value] = {}
        self.results: dict[Value, int] = {}
        emitter.program.blocks.append(emitter.block)

    def extract(self, programs: list[Program]) -> int:
        """Returns the number of words that the pilot stores: 0 if there is nothing for it."""
        for program in programs:
            for block in program.blocks:
                for instr in block.instrs:
                    if is_uniform(instr, block, self.twins):
                        self.copy(instr)
            for instr in program.instructions():
                if not (instr.defs and instr.defs[0] in self.twins):
                    self.read_results(instr, self.twins)
            remove_dead_code(program)
        self.push_other_buffers(programs)
        self.store_results()
        return len(self.results)

    def copy(self, instr: Instr) -> None:
        srcs = [src.with_value(self.twins.get(src.value, src.value)) for src in instr.srcs]
        self.e.position = instr.position
        twin = self.e.shared(instr.op, len(instr.defs), srcs, instr.modifiers, instr.immediates)
        twin.bits = instr.bits
        self.twins.update(zip(instr.defs, twin.defs, strict=True))

    def read_results(self, instr: Instr, moved: dict[Value, Value]) -> None:
        for index, src in enumerate(instr.srcs):
            if src.value in moved:
                word = self.results.setdefault(moved[src.value], len(self.results))
                result = self.pool.uniform(self.pool.pilot_buffer, 4 * word)
                instr.srcs[index] = src.with_value(result.value)

    def push_other_buffers(self, programs: list[Program]) -> None:
        """The driver cannot push from them, but it can push the pilot's copies."""
        instrs = [instr for program in programs for instr in program.instructions()]
        read = {
            s.value: None for i in instrs for s in i.srcs if s.value.kind in (UNIFORM, HALF_PAIR)
        }
        loaded = [word for word in read if not self.pool.can_push(word)]
        room = abi.PUSH_WORDS - tuning.PILOT_SPARE_WORDS - (len(read) - len(loaded))
        loaded.sort(key=lambda word: (word.buffer, word.number))
        copied = {word: word for word in loaded[: max(room, 0)]}
        for instr in instrs:
            self.read_results(instr, copied)

    def store_results(self) -> None:
        e, results = self.e, [Source(value) for value in self.results]
        for first in range(0, len(results), 4):
            base = self.pool.system(Sysval("PILOT_RESULTS"), 2)
            address = offset_address(e, base, self.pool.integer(4 * first))
            data = results[first : first + 4]
            store(e, "global", address, data, 32 * len(data))
        remove_dead_code(e.program)
