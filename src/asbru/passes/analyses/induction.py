"""Induction variables: the range of a counter that a loop tests at its top and then increments."""

from __future__ import annotations

from asbru.nir import ops
from asbru.nir.ir import If, Loop, Phi
from asbru.nir.op import BREAK, LOAD_CONST
from asbru.nir.structure import last_block
from asbru.passes.analyses.intervals import INT_MAX, Range, integer_constant


def counter_range(loop: Loop, phi: Phi) -> Range | None:
    """The range of a loop's phi, if it is a counter that cannot overflow; else None."""
    if phi.components > 1 or phi.bits != 32 or len(phi.srcs) != 2:
        return None
    start, following = phi.srcs if phi.srcs[0].op is LOAD_CONST else phi.srcs[::-1]
    if start.op is not LOAD_CONST or following.op is not ops.iadd:
        return None
    if following.srcs[0] is not phi or following.srcs[1].op is not LOAD_CONST:
        return None
    first, step = integer_constant(start.values[0]), integer_constant(following.srcs[1].values[0])
    last = _last_value(loop, phi) + step.low
    return (
        Range(first.low, max(first.low, last), True) if step.low > 0 and last <= INT_MAX else None
    )


def _last_value(loop: Loop, phi: Phi) -> float:
    """The highest value with which the counter passes the loop's first test."""
    test = loop.body[1] if len(loop.body) > 1 else None
    if not isinstance(test, If):
        return INT_MAX
    stays = last_block(test.else_body).jump() is BREAK
    if not stays and last_block(test.then_body).jump() is not BREAK:
        return INT_MAX
    condition = test.condition
    if condition.op is ops.inot:
        condition, stays = condition.srcs[0], not stays
    if condition.op is not ops.ilt and condition.op is not ops.ige:
        return INT_MAX
    strict = stays == (condition.op is ops.ilt)
    counter, bound = condition.srcs if strict else condition.srcs[::-1]
    if counter is not phi:
        return INT_MAX
    limit = integer_constant(bound.values[0]).high if bound.op is LOAD_CONST else INT_MAX
    return limit - 1 if strict else limit
