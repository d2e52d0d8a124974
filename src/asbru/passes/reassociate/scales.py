"""Folds a constant factor into the constants of the expression that it multiplies.

    (a*2 + b*3 + 1) * 4    ->    (a*8 + b*12 + 4) * 1

Needs scalar code, and `simplify` afterwards to remove the multiplication by 1.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.floats import from_bits, to_bits
from asbru.nir.ir import Instr, Shader
from asbru.nir.op import LOAD_CONST
from asbru.nir.structure import first_block
from asbru.passes import tuning
from asbru.passes.editing import constant, count_uses

# The magnitudes that a gathered constant may have, in 16 and in 32 bits.
_HALF_RANGE: Final = (2.0**-14, 65504.0)
_SINGLE_RANGE: Final = (1e-30, 1e30)


def gather_scales(shader: Shader) -> bool:
    changed = False
    for function in shader.functions:
        count_uses(function)
        made: list[Instr] = []
        for block in walk.blocks(function.body):
            for instr in block.instrs:
                if instr.op is ops.fmul and instr.components == 1 and not instr.exact:
                    _Search(instr).run(made)
        first_block(function.body).instrs[:0] = made
        changed |= bool(made)
    return changed


class _Search:
    """Changes constants in place, in instructions that only the product uses."""

    def __init__(self, product: Instr) -> None:
        self._product = product
        self._steps = tuning.SCALE_SEARCH_STEPS
        self._changes: list[tuple[Instr, int, float]] = []

    def run(self, made: list[Instr]) -> None:
        product = self._product
        for slot in (1, 0):
            holder, scale = self._scale_in(product, slot, 3)
            if scale != 1.0 and self._take(product, 1 - slot, scale):
                for reader, place, value in [*self._changes, (holder, 1, 1.0)]:
                    made.append(constant(to_bits(value, product.bits), product.bits))
                    reader.srcs[place] = made[-1]
                return

    def _scale_in(self, reader: Instr, slot: int, depth: int) -> tuple[Instr, float]:
        """A constant factor of a source, and the multiplication that holds it; 1 if none."""
        value = reader.srcs[slot]
        known = _value(value)
        if known is not None:
            return reader, known if slot == 1 else 1.0
        private = value.uses == 1 and not value.exact and value.mediump == reader.mediump
        if value.op is not ops.fmul or not private or depth == 0:
            return reader, 1.0
        found = self._scale_in(value, 1, depth - 1)
        return found if found[1] != 1.0 else self._scale_in(value, 0, depth - 1)

    def _take(self, reader: Instr, slot: int, scale: float) -> bool:
        """Whether a source can be scaled at no cost. If so, records the constants to change."""
        value = reader.srcs[slot]
        known = _value(value)
        if known is not None:
            low, high = _HALF_RANGE if reader.mediump or reader.bits == 16 else _SINGLE_RANGE
            if known and not low <= abs(known * scale) <= high:
                return False
            self._changes.append((reader, slot, known * scale))
            return True
        self._steps -= 1
        if self._steps < 0 or value.uses != 1 or value.exact:
            return False
        if value.mediump and not self._product.mediump and value.op is not ops.fneg:
            return False
        mark = len(self._changes)
        op = value.op
        if op is ops.fmul:
            taken = self._take(value, 1, scale) or self._take(value, 0, scale)
        elif op is ops.fadd or ((op is ops.fmin or op is ops.fmax) and scale > 0):
            taken = self._take(value, 1, scale) and self._take(value, 0, scale)
        elif op is ops.bcsel:
            taken = self._take(value, 1, scale) and self._take(value, 2, scale)
        elif op is ops.fneg or (op is ops.fabs and scale > 0):
            taken = self._take(value, 0, scale)
        else:
            taken = op is ops.frcp and scale != 0 and self._take(value, 0, 1 / scale)
        if not taken:
            del self._changes[mark:]
        return taken


def _value(instr: Instr) -> float | None:
    return from_bits(instr.values[0], instr.bits) if instr.op is LOAD_CONST else None
