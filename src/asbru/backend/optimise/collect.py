"""Collects the terms of a sum whose coefficients are uniform, for a pilot to combine them.

    z = a*x + b;  w = c*x + d;  r = 2*z - w        ->    r = (2*a - c)*x + (2*b - d)

That is more work in all, but less for each thread. The viewport transform is left out: every vertex
shader would then have a pilot, and be reported as having work on uniforms. Needs SSA form.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import count_uses
from asbru.backend.mir.ir import CONSTANT, NO_MODIFIERS, UNIFORM, Instr, Program, Source, Value
from asbru.backend.mir.pool import ONE
from asbru.backend.optimise.dead_code import remove_dead_code
from asbru.backend.optimise.pilot import is_uniform

_MOST_TERMS: Final = 4  # A row of a matrix. It keeps the work for each instruction bounded.


class _Sum:
    """Each variable times its coefficient, plus `offset`.

    `freed` is how many of each thread's instructions would go if it were computed that way.
    """

    def __init__(self, terms: dict[Value, Source], offset: Source, freed: int) -> None:
        self.terms = terms
        self.offset = offset
        self.freed = freed


def collect_terms(program: Program, job: Job) -> None:
    if not job.settings.contract.runs_pilots:
        return
    count_uses(program)
    collector = _Collector(program, job)
    for block in program.blocks:
        instrs, block.instrs = block.instrs, []
        collector.out, collector.sums = block.instrs, {}
        for instr in instrs:
            if is_uniform(instr, block, collector.uniform):
                collector.uniform.update(instr.defs)
            elif collector.is_plain_arithmetic(instr):
                collector.visit(instr)
            block.instrs.append(instr)
    remove_dead_code(program)


class _Collector:
    """It computes the coefficients of every sum that it tries. Most become dead code."""

    def __init__(self, program: Program, job: Job) -> None:
        self.program = program
        self.pool = job.pool
        self.uniform: set[Value] = set()
        self.sums: dict[Value, _Sum] = {}
        self.out: list[Instr] = []
        self.one, self.nothing = job.pool.integer(ONE), job.pool.negative_zero

    def is_plain_arithmetic(self, instr: Instr) -> bool:
        if instr.op not in (ops.FMA, ops.FADD) or instr.exact or instr.mediump or instr.modifiers:
            return False
        for src in instr.srcs:
            is_system = src.value.kind == UNIFORM and src.value.buffer == self.pool.system_buffer
            if is_system or src.abs or src.lane:
                return False
        return True

    def is_coefficient(self, src: Source) -> bool:
        return src.value.kind in (CONSTANT, UNIFORM) or src.value in self.uniform

    def visit(self, instr: Instr) -> None:
        first, second = instr.srcs[0], instr.srcs[1] if instr.op is ops.FMA else self.one
        if self.is_coefficient(first):
            first, second = second, first
        if not self.is_coefficient(second):
            return
        # A sum that others read too stays, so taking it apart pays only if its terms merge.
        tried = [self.combine(instr, first, second, opens) for opens in (False, True)]
        best = max(tried, key=lambda each: each.freed - len(each.terms))
        if best.freed > len(best.terms):
            self.rewrite(instr, best)
        if len(best.terms) <= _MOST_TERMS:
            self.sums[instr.defs[0]] = best

    def combine(self, instr: Instr, first: Source, factor: Source, opens_shared: bool) -> _Sum:
        total = _Sum({}, self.nothing, 1)
        for src, scale in ((instr.srcs[-1], self.one), (first, factor)):
            if self.is_coefficient(src):
                total.offset = self.fma(src, scale, total.offset, instr)
                continue
            part = self.sums.get(src.value) if opens_shared or src.value.uses == 1 else None
            part = part or _Sum({src.value: self.one}, self.nothing, 0)
            scale = scale.negated() if src.neg else scale
            for variable, coefficient in part.terms.items():
                so_far = total.terms.get(variable, self.nothing)
                total.terms[variable] = self.fma(coefficient, scale, so_far, instr)
            total.offset = self.fma(part.offset, scale, total.offset, instr)
            total.freed += part.freed if src.value.uses == 1 else 0
        return total

    def fma(self, a: Source, b: Source, c: Source, at: Instr) -> Source:
        if a is self.nothing:
            return c
        for sign, other in ((a, b), (b, a)):
            if c is self.nothing and sign.value is self.one.value:
                return other.negated() if sign.neg else other
        result = self.emit([a, b, c], at)
        self.uniform.add(result.value)
        return result

    def rewrite(self, instr: Instr, total: _Sum) -> None:
        srcs: list[Source] = []
        for variable, coefficient in total.terms.items():
            variable.uses += 1
            srcs = [Source(variable), coefficient, self.emit(srcs, instr) if srcs else total.offset]
        instr.op, instr.srcs, total.freed = ops.FMA, srcs, len(total.terms)

    def emit(self, srcs: list[Source], at: Instr) -> Source:
        made = Instr(ops.FMA, [self.program.new_value()], srcs, NO_MODIFIERS, at.position)
        self.out.append(made)
        return Source(made.defs[0])
