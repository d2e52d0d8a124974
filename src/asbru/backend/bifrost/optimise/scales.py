"""Merges a multiplication by a power of two into the arithmetic that feeds it.

    t = FMA x, y, -0
    u = FMA t, 2.0, -1.0      ->    u = FMA_RSCALE x, y, -0.5, 1      which is (x*y - 0.5) * 2^1

The exponent is a constant, and a tuple that reads constants reads no uniforms. So this runs once it
is known which operands are registers. Needs SSA form.
"""

from __future__ import annotations

from math import frexp, ldexp
from typing import Final

from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import only_producer
from asbru.backend.mir.ir import CONSTANT, REGISTER, Instr, Program, Source
from asbru.backend.mir.pool import SIGN, OperandPool
from asbru.backend.optimise.dead_code import remove_dead_code
from asbru.nir.floats import from_bits

# With exponents this small, moving the scale past the addition can neither overflow nor underflow.
_MODERATE: Final = 32


class Scaling:
    """An FMA as (value + addend) * 2^exponent."""

    def __init__(self, value: Source, addend: Source, exponent: int) -> None:
        self.value = value
        self.addend = addend
        self.exponent = exponent


def as_scaling(fma: Instr, pool: OperandPool) -> Scaling | None:
    """If a factor is a power of two, of either sign, and the addend is a constant."""
    value, factor, addend = fma.srcs[0], fma.srcs[1], fma.srcs[2]
    if factor.value.kind != CONSTANT:
        value, factor = factor, value
    bits = factor.constant()
    if bits < 0 or bits & 0x7FFFFF or addend.constant() < 0:
        return None
    exponent = (bits >> 23 & 255) - 127
    if abs(exponent) > _MODERATE:
        return None
    if addend.constant() != SIGN:
        number = from_bits(addend.constant(), 32)
        if not 0 < abs(number) < ldexp(1.0, _MODERATE) or frexp(number)[1] < -_MODERATE:
            return None
        addend = pool.real(ldexp(number, -exponent))
    return Scaling(value.negated() if bits & SIGN else value, addend, exponent)


def fuse_scales(program: Program, job: Job) -> None:
    changed = False
    for block in program.blocks:
        for instr in block.instrs:
            if instr.op is ops.FMA and not instr.exact:
                scaling = as_scaling(instr, job.pool)
                if scaling is not None and _absorb(instr, scaling, job):
                    changed = True
    if changed:
        remove_dead_code(program)


def _absorb(scale: Instr, scaling: Scaling, job: Job) -> bool:
    src, pool = scaling.value, job.pool
    inner = only_producer(scale, src)
    if inner is None or inner.exact or inner.modifiers or src.abs or src.lane:
        return False
    if inner.op is ops.FMA:
        first, second, addend = inner.srcs
    elif inner.op is ops.FADD:
        first, second, addend = inner.srcs[0], pool.real(1.0), inner.srcs[1]
    else:
        return False
    if src.neg:
        first = first.negated()
    if addend.constant() == SIGN:
        addend = scaling.addend
    elif scaling.addend.constant() != SIGN:
        return False
    elif src.neg:
        addend = addend.negated()
    srcs = [first, second, addend, pool.integer(scaling.exponent)]
    words = {each.value for each in srcs if each.value.kind != REGISTER} - {pool.zero.value}
    if len(words) > 2 or any(word.kind != CONSTANT for word in words):
        return False
    if not job.target.fits(ops.FMA_RSCALE, srcs, scale.modifiers):
        return False
    scale.op, scale.srcs = ops.FMA_RSCALE, srcs
    return True
