"""Makes every operand one that its instruction can read.

An instruction reads at most two words that are not registers: built-in constants, and uniforms of
one aligned pair. Any other constant is an immediate of an addition, or else comes from a register.

    a = FADD x, 0.3          ->    a = FADD_IMM x {0.3}
    b = FMA x, 0.3, u0[0]    ->    t = IADD_IMM 0 {0.3};  b = FMA x, t, u0[0]

This runs after spilling, so that a constant is kept in a register only where there is room.
"""

from __future__ import annotations

from typing import Final

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import CONSTANT, IGNORED, REGISTER, SPECIAL, Instr, Program, Source, Value
from asbru.backend.mir.liveness import find_liveness
from asbru.backend.mir.pool import ALL_ONES
from asbru.backend.valhall import ops as valhall
from asbru.backend.valhall.constants import FLOAT, PLAIN, WORD, Reading
from asbru.backend.valhall.forms import spelling_of
from asbru.backend.valhall.lower.messages import SEGMENT_POINTERS, immediate_index
from asbru.backend.valhall.lower.registers import Registers
from asbru.isa.valhall.fau import CONSTANTS

_MOST_WORDS: Final = 2
_ALPHA: Final = Reading(FLOAT, False)
_WITH_IMMEDIATE: Final = {
    ops.FADD: valhall.FADD_IMM,
    ops.FADD_V2F16: valhall.FADD_IMM_V2F16,
    ops.IADD: valhall.IADD_IMM,
    ops.IADD_U32: valhall.IADD_IMM,
    ops.ISUB: valhall.IADD_IMM,
    ops.ISUB_U32: valhall.IADD_IMM,
}


def legalise_operands(program: Program, job: Job) -> None:
    find_liveness(program)
    _Legaliser(program, job).run()


def reads_pair(instr: Instr) -> bool:
    """Whether its first two operands are one 64-bit source, in a pair of registers."""
    if instr.op.is_texture:
        return instr.srcs[0].constant() < 0 or instr.srcs[1].constant() != 0
    return instr.op in valhall.ADDRESSED and instr.modifiers.get("seg", "none") == "none"


def _readings(instr: Instr) -> list[tuple[int, Reading]]:
    """The operands that take a source of their own."""
    op = instr.op
    if op is ops.JUMP or op is ops.BLEND or op.is_texture:
        return []
    if op is valhall.SHADDX:
        return [(0, PLAIN)]
    if not op.is_message:
        spelling = spelling_of(op)
        return [(operand, spelling.readings[place]) for place, operand in enumerate(spelling.order)]
    if op is ops.ATEST:
        return [(1, _ALPHA)]
    first = 2 if reads_pair(instr) or instr.modifiers.get("seg") in SEGMENT_POINTERS else 0
    end = len(op.operands) - int(immediate_index(instr) >= 0)
    return [(operand, PLAIN) for operand in range(first, end)]


class _Legaliser:
    def __init__(self, program: Program, job: Job) -> None:
        self.program = program
        self.job = job
        self.pool = job.pool
        self.registers = Registers(program, job.pool)
        self.crowded: dict[Value, int] = {}  # How often each word meets too many others.
        self.whole: set[int] = set()  # The constants that some operand cannot take from a half.

    def run(self) -> None:
        work: dict[Instr, list[tuple[int, Reading]]] = {}
        for instr in self.program.instructions():
            if instr.op is not ops.MOV and any(src.value.kind != REGISTER for src in instr.srcs):
                work[instr] = self.survey(instr)
        for block in self.program.blocks:
            for instr in block.instrs:
                self.registers.stand_at(block, instr)
                if instr.op.is_texture and instr.srcs[0].constant() >= 0:
                    instr.srcs[:2] = self.registers.handles(instr.srcs[0].constant())
                elif work.get(instr):
                    self.legalise(instr, work[instr])
        self.registers.finish()
        for instr in self.program.instructions():
            bits = instr.srcs[0].constant() if instr.op is ops.MOV else -1
            if bits >= 0 and PLAIN.in_table(bits, self.pool) is None:
                instr.op, instr.srcs = valhall.IADD_IMM, [self.pool.zero]
                instr.immediates = {"constant": bits}

    def survey(self, instr: Instr) -> list[tuple[int, Reading]]:
        """Puts in built-in constants and immediates. Returns the operands outside registers."""
        if instr.modifiers.get("seg") == "ubo" and instr.srcs[1].constant() >= 0:
            instr.immediates = {"buffer": instr.srcs[1].constant()}
        found: list[tuple[int, Reading]] = []
        for operand, reading in _readings(instr):
            src = instr.srcs[operand]
            if src.value.kind == CONSTANT:
                value = reading.value_of(src)
                built_in = reading.in_table(value, self.pool)
                if built_in is not None:
                    instr.srcs[operand] = built_in
                elif _take_immediate(instr, operand, value):
                    return self.survey(instr)
                elif reading.kind == WORD:
                    self.whole.add(value)
            if src.value.kind != REGISTER and src.value.kind != IGNORED:
                found.append((operand, reading))
        if len(found) > _MOST_WORDS:
            _share_word_with_zero(instr, found)
            for operand, _ in found:
                word = instr.srcs[operand].value
                self.crowded[word] = self.crowded.get(word, 0) + 1
        return found

    def legalise(self, instr: Instr, operands: list[tuple[int, Reading]]) -> None:
        for operand, reading in operands:
            src = instr.srcs[operand]
            if src.value.kind == CONSTANT:
                value = reading.value_of(src)
                if reading.in_table(value, self.pool) is None:
                    instr.srcs[operand] = self.constant(instr, value, reading)
        _reuse_constant_for_zero(instr)
        while True:
            outside = [instr.srcs[operand].value for operand, _ in operands]
            words = list({word: None for word in outside if word.kind != REGISTER})
            movable = self.too_many(instr, words)
            if not movable:
                return
            moved = max(movable, key=lambda w: (self.registers.has(w), self.crowded.get(w, 0)))
            register = self.registers.word(moved)
            for operand, _ in operands:
                if instr.srcs[operand].value is moved:
                    instr.srcs[operand] = instr.srcs[operand].with_value(register)

    def constant(self, instr: Instr, value: int, reading: Reading) -> Source:
        job = self.job
        found = self.registers.existing_constant(value, reading)
        if found is None and job.adds_words and instr.op is not ops.ATEST:
            word = self.pool.pushed_constant(value).value
            if job.push.room > tuning.PUSHED_CONSTANT_MARGIN or job.push.holds(word):
                job.push = job.push.with_word(word)
                return Source(word)
        return found or self.registers.new_constant(value, reading, value not in self.whole)

    def too_many(self, instr: Instr, words: list[Value]) -> list[Value]:
        """The words of which one must move. If there are none, the push list now suits them."""
        if instr.op is valhall.SHADDX or len(words) > _MOST_WORDS:
            return words
        uniforms = [word for word in words if word.kind != CONSTANT]
        if instr.op is ops.ATEST:  # It reads a special value too.
            return uniforms
        if instr.op.is_message and any(word.kind == SPECIAL for word in words):
            return uniforms
        if len(uniforms) == 2:
            push = self.job.push
            if push.price(uniforms[0], uniforms[1]) > push.room:
                return uniforms
            self.job.push = push.with_pair(uniforms[0], uniforms[1])
        return []


def _take_immediate(instr: Instr, operand: int, value: int) -> bool:
    if instr.op not in _WITH_IMMEDIATE or instr.modifiers or not instr.srcs[1 - operand].is_plain:
        return False
    if not instr.op.commutes:
        if operand == 0:
            return False
        value = -value & ALL_ONES
    instr.op, instr.srcs = _WITH_IMMEDIATE[instr.op], [instr.srcs[1 - operand]]
    instr.immediates = {"constant": value}
    return True


def _share_word_with_zero(instr: Instr, operands: list[tuple[int, Reading]]) -> None:
    """Most built-in floats have a low half of zero, which spares reading another word for it."""
    words = [instr.srcs[operand].value for operand, _ in operands]
    donors = [w for w in words if w.kind == CONSTANT and w.number and not w.number & 0xFFFF]
    donors = [word for word in donors if word.number in CONSTANTS]
    for operand, reading in operands if donors else []:
        src = instr.srcs[operand]
        if src.value.kind == CONSTANT and not src.value.number and reading.as_half(0) == 0:
            instr.srcs[operand] = Source(donors[0], "h0", src.neg, src.abs)


def _reuse_constant_for_zero(compare: Instr) -> None:
    """(test OR 0) is (test AND k) for any other k, such as one that the test reads already."""
    if compare.op in valhall.WITH_AND and compare.srcs[2].constant() == 0:
        for src in compare.srcs[:2]:
            if src.value.kind == CONSTANT and src.value.number:
                compare.op, compare.srcs[2] = valhall.WITH_AND[compare.op], Source(src.value)
                return
