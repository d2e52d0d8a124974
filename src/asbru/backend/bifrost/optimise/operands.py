"""Copies to registers the constants and uniforms that an instruction cannot read directly.

A tuple reads one pair of words from the FAU: two constants, or an aligned pair of pushed uniforms.

    a = FMA u0[0], u0[4], u0[8]    ->    t = MOV u0[0]
                                         a = FMA t, u0[4], u0[8]

The pairs that single instructions need are added to the push list.
"""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.bifrost.placements import Placements, placements_of
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import IGNORED, LATE, REGISTER, Instr, Program, Source, Value, move
from asbru.backend.mir.pool import SIGN


def legalise_operands(program: Program, job: Job) -> None:
    for block in sorted(program.blocks, key=lambda each: -each.loop_depth):
        instrs, block.instrs = block.instrs, []
        moved: dict[Value, tuple[Value, int]] = {}
        wanted = _crowded_words(instrs)
        for index, instr in enumerate(instrs):
            if instr.op is ops.ATEST:
                _share_alpha(program, instr, instrs[index:], block.instrs)
            while True:
                movable = _obstacles(instr, job)
                if not movable:
                    break
                word = max(movable, key=lambda w: (w in moved, wanted.get(w, 0)))
                if word not in moved or index - moved[word][1] > tuning.MOVED_OPERAND_REACH:
                    register = program.new_value()
                    block.instrs.append(move(register, Source(word), instr.position))
                else:
                    register = moved[word][0]
                moved[word] = (register, index)
                instr.srcs = [s.with_value(register) if s.value is word else s for s in instr.srcs]
            block.instrs.append(instr)


def _crowded_words(instrs: list[Instr]) -> dict[Value, int]:
    """How often each word meets another. Moving the most frequent serves most instructions."""
    counts: dict[Value, int] = {}
    for instr in instrs:
        words = [s.value for s in instr.srcs if s.value.kind != REGISTER and s.constant() & ~SIGN]
        for word in words if len(words) > 1 else []:
            counts[word] = counts.get(word, 0) + 1
    return counts


def _share_alpha(program: Program, test: Instr, rest: list[Instr], earlier: list[Instr]) -> None:
    """A constant alpha needs a register for ATEST and for BLEND; one can serve both."""
    alpha = test.srcs[1].value
    blend = next((instr for instr in rest if instr.op is ops.BLEND), None)
    if alpha.kind == REGISTER or blend is None:
        return
    place = 4 if blend.staged == 2 else 6
    if blend.srcs[place].value is alpha:
        register = program.new_value()
        earlier.append(move(register, Source(alpha), test.position))
        test.srcs[1], blend.srcs[place] = test.srcs[1].with_value(register), Source(register)


def _needs(ways: Placements) -> list[list[Value]]:
    """The FAU words of each way to issue it."""
    needs = [way.words for way in (ways.fma, ways.add) if way is not None]
    return [list(dict.fromkeys(needs[0] + needs[1]))] if ways.glued else needs


def _obstacles(instr: Instr, job: Job) -> list[Value]:
    """The words of which one must move. With none, the push list now suits the instruction."""
    operands = [src.value for src in instr.srcs[: len(instr.srcs) - instr.staged]]
    outside = [value for value in operands if value.kind != REGISTER and value.kind != IGNORED]
    if not outside:
        return []
    if instr.op is ops.ATEST or (instr.op is ops.CLPER and outside[0] is operands[0]):
        return outside[:1]
    if len(outside) == 1:
        return []
    needs = sorted(_needs(placements_of(instr, job)), key=len)
    if len(needs[0]) < 2:
        return []
    pairs = [need for need in needs if len(need) == 2]
    if pairs:
        first, second = min(pairs, key=lambda pair: job.push.price(pair[0], pair[1]))
        if job.push.price(first, second) <= job.push.room:
            job.push = job.push.with_pair(first, second)
            return []
    return [word for word in needs[0] if word in outside and word.kind != LATE]
