"""Range analysis: bounds on values, computed on demand from their definitions."""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.ir import Instr, Shader
from asbru.nir.op import LOAD_CONST, Op
from asbru.passes import tuning
from asbru.passes.analyses.intervals import (
    ANY_FLOAT,
    ANY_INT,
    INFINITY,
    INT_MAX,
    INT_MIN,
    ROUNDINGS,
    Range,
    added,
    float_constant,
    floor,
    greatest,
    integer_constant,
    least,
    magnitude,
    multiplied,
    negated,
    of_float_function,
    of_integer_operation,
    union,
)
from asbru.passes.editing import is_constant

_BOOLEAN: Final = Range(0.0, 1.0, True)
_FRACTION: Final = Range(0.0, 1.0, nan=True)
_PIXEL: Final = Range(0.0, 65536.0)
# Leaves room for the error of the hardware's approximation.
_WAVE: Final = Range(-1.001, 1.001, nan=True)


class Ranges:
    """Caches its answers, so it is valid only until the instructions change."""

    def __init__(self, shader: Shader) -> None:
        self._local_size = shader.local_size
        self._floats: dict[Instr, Range] = {}
        self._integers: dict[Instr, Range] = {}
        # What `_integers` held before each change that rests on an assumption.
        self._undo: list[tuple[Instr, Range | None]] = []

    def mark(self) -> int:
        return len(self._undo)

    def roll_back(self, mark: int) -> None:
        """Drops the assumptions made since `mark`, and all that may follow from them."""
        while len(self._undo) > mark:
            value, earlier = self._undo.pop()
            if earlier is None:
                self._integers.pop(value, None)
            else:
                self._integers[value] = earlier

    def assume(self, test: Instr, holds: bool) -> None:
        """Assumes an integer comparison's outcome, which narrows the ranges of its operands."""
        signs = test.op is ops.ilt or test.op is ops.ige
        if not (signs or test.op is ops.ult or test.op is ops.uge) or test.srcs[0].bits != 32:
            return
        strict = holds == (test.op is ops.ilt or test.op is ops.ult)
        lesser, greater = test.srcs if strict else test.srcs[::-1]
        below, above = self.of_integer(lesser), self.of_integer(greater)
        gap = 1.0 if strict else 0.0
        if signs:
            self.narrow(lesser, Range(INT_MIN, above.high - gap))
            self.narrow(greater, Range(below.low + gap, INT_MAX))
        elif above.low >= 0:
            self.narrow(lesser, Range(0.0, above.high - gap))

    def narrow(self, value: Instr, bounds: Range) -> None:
        """Assumes that an integer is within bounds."""
        known = self.of_integer(value)
        low, high = max(known.low, bounds.low), min(known.high, bounds.high)
        if low <= high:
            self._undo.append((value, self._integers.get(value)))
            self._integers[value] = Range(low, high, True)

    def of_float(self, value: Instr, depth: int = tuning.RANGE_DEPTH) -> Range:
        found = self._floats.get(value)
        if found is None:
            if depth == 0:
                return ANY_FLOAT
            found = self._floats[value] = self._float_range(value, depth - 1)
        return found

    def of_integer(self, value: Instr, depth: int = tuning.RANGE_DEPTH) -> Range:
        """The range of a 32-bit integer, read as signed."""
        found = self._integers.get(value)
        if found is None:
            if depth == 0:
                return ANY_INT
            found = self._integer_range(value, depth - 1)
            if found.low < INT_MIN or found.high > INT_MAX:
                found = ANY_INT
            self._integers[value] = found
            if self._undo:
                self._undo.append((value, None))
        return found

    def _float_range(self, value: Instr, depth: int) -> Range:
        op, srcs = value.op, value.srcs
        if op is LOAD_CONST:
            return float_constant(value.values[0], value.bits)
        if op is ops.fmul:
            left = self.of_float(srcs[0], depth)
            if srcs[0] is srcs[1]:
                left = magnitude(left)
                return multiplied(left, left)
            return left if left is ANY_FLOAT else multiplied(left, self.of_float(srcs[1], depth))
        if op is ops.ffract or _is_fraction(value):
            return _FRACTION
        if op is ops.fadd:
            left = self.of_float(srcs[0], depth)
            return left if left is ANY_FLOAT else added(left, self.of_float(srcs[1], depth))
        if op is ops.fmin or op is ops.fmax:
            left, right = self.of_float(srcs[0], depth), self.of_float(srcs[1], depth)
            return least(left, right) if op is ops.fmin else greatest(left, right)
        if op is ops.bcsel:
            return union(self.of_float(srcs[1], depth), self.of_float(srcs[2], depth))
        if op is ops.b2f32 or op is ops.b2f16:
            return _BOOLEAN
        if op is ops.fsin or op is ops.fcos:
            return _WAVE
        if op is ops.mov and srcs[0].op is ops.load_frag_coord and value.values[0] < 2:
            return _PIXEL
        if op is ops.fsign:
            return Range(-1.0, 1.0, True)
        if op is ops.i2f32 or op is ops.u2f32:
            # Float bounds are kept for good, so they must not rest on an assumption.
            usable = srcs[0].bits == 32 and not self._undo
            found = self.of_integer(srcs[0], depth) if usable else ANY_INT
            if op is ops.u2f32 and found.low < 0:
                return Range(0.0, INFINITY, True)
            exact = found.low >= -16777216.0 and found.high <= 16777216.0
            return found if exact else Range(0.0 if found.low >= 0 else -INFINITY, INFINITY, True)
        if op is ops.fpow:
            positive = self.of_float(srcs[0], depth).low > 0
            return Range(0.0, INFINITY, nan=True) if positive else ANY_FLOAT
        if op in _UNARY_FLOATS:
            return of_float_function(op, self.of_float(srcs[0], depth))
        return ANY_FLOAT

    def _integer_range(self, value: Instr, depth: int) -> Range:
        op, srcs = value.op, value.srcs
        if op is LOAD_CONST:
            return integer_constant(value.values[0])
        if op is ops.b2i32:
            return _BOOLEAN
        if op is ops.bcsel:
            return union(self.of_integer(srcs[1], depth), self.of_integer(srcs[2], depth))
        if op is ops.f2i32 or op is ops.f2u32:
            # NaN converts to zero.
            found = self.of_float(srcs[0], depth)
            if not found.is_bounded():
                return ANY_INT
            return Range(min(floor(found.low), 0.0), max(-floor(-found.high), 0.0), True)
        if op is ops.iabs or op is ops.ineg:
            found = self.of_integer(srcs[0], depth)
            return magnitude(found) if op is ops.iabs else negated(found)
        if op is ops.isub and (divisor := _divisor_of_remainder(value)):
            found, limit = self.of_integer(srcs[0], depth), float(divisor - 1)
            return Range(max(min(found.low, 0.0), -limit), min(max(found.high, 0.0), limit), True)
        if op in _BINARY_INTEGERS:
            left, right = self.of_integer(srcs[0], depth), self.of_integer(srcs[1], depth)
            return of_integer_operation(op, left, right)
        if op is ops.mov:
            return self._of_system_value(srcs[0].op, value.values[0])
        return _FIXED_INTEGERS.get(op) or self._of_system_value(op, 0)

    def _of_system_value(self, op: Op, axis: int) -> Range:
        x, y, z = self._local_size
        if op is ops.load_local_invocation_id:
            return Range(0.0, float([x, y, z][axis] - 1), True)
        if op is ops.load_local_invocation_index:
            return Range(0.0, float(x * y * z - 1), True)
        if op is ops.load_work_group_id or op is ops.load_num_work_groups:
            return Range(0.0, 65535.0, True)
        if op is ops.load_global_invocation_id:
            return Range(0.0, float(65535 * [x, y, z][axis]), True)
        return ANY_INT


_UNARY_FLOATS: Final[set[Op]] = {
    *ROUNDINGS,
    *[ops.fneg, ops.fabs, ops.fsat, ops.frcp, ops.frsq, ops.fsqrt, ops.fexp2],
}
_BINARY_INTEGERS: Final[set[Op]] = {
    *[ops.iadd, ops.isub, ops.imul, ops.imin, ops.imax, ops.umin, ops.udiv, ops.umod],
    ops.idiv,
    *[ops.iand, ops.ior, ops.ixor, ops.ishl, ops.ishr, ops.ushr],
}
_FIXED_INTEGERS: Final[dict[Op, Range]] = {
    ops.extract_u8: Range(0.0, 255.0, True),
    ops.extract_u16: Range(0.0, 65535.0, True),
    ops.bit_count: Range(0.0, 64.0, True),
    ops.load_instance_id: Range(0.0, INT_MAX, True),
}


def _is_fraction(value: Instr) -> bool:
    """Whether it is `x + -floor(x)`."""
    if value.op is not ops.fadd or value.srcs[1].op is not ops.fneg:
        return False
    floor = value.srcs[1].srcs[0]
    return floor.op is ops.ffloor and floor.srcs[0] is value.srcs[0]


def _divisor_of_remainder(difference: Instr) -> int:
    """k, if it is `x - x / k * k` for a positive constant k; else 0."""
    product = difference.srcs[1]
    if product.op is not ops.imul and product.op is not ops.ishl:
        return 0
    quotient, factor = product.srcs
    if quotient.op is not ops.idiv or quotient.srcs[0] is not difference.srcs[0]:
        return 0
    if factor.op is not LOAD_CONST:
        return 0
    divisor = factor.values[0] if product.op is ops.imul else 1 << (factor.values[0] & 31)
    return divisor if divisor <= INT_MAX and is_constant(quotient.srcs[1], divisor) else 0
