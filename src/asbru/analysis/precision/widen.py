"""Runs explicit 16-bit float arithmetic in 32 bits, as a reference to compare it with.

A 16-bit value gets a 32-bit twin that was never rounded, and float operations read the twins:

    16 %h = f2f16 %x                    16 %h = f2f16 %x
    16 %s = fadd %h, %h        ->       32 %w = fadd %x, %x
    32 %y = f2f32 %s                    16 %s = f2f16 %w        (and %w stands for %y)

The 16-bit value stays for readers that need its bits, so what is stored in memory is still rounded.
The shader must be scalarised.
"""

from __future__ import annotations

from collections.abc import Callable

from asbru.nir import ops, walk
from asbru.nir.alu import AluOp
from asbru.nir.builder import Builder
from asbru.nir.ir import Block, Instr, Phi, Shader


def is_half_operation(instr: Instr) -> bool:
    """Whether it rounds a float to 16 bits, or computes with 16-bit floats."""
    op = instr.op
    if not isinstance(op, AluOp) or op.sizing_input < 0 or op is ops.f2f32:
        return False
    if op.output.base == "float" and op.output.bits == 16:
        return True
    # The parts of a float depend on its format.
    reads_floats = op.inputs[op.sizing_input].base == "float" and not op.name.startswith("frexp")
    return reads_floats and instr.srcs[op.sizing_input].bits == 16


def widen_halves(shader: Shader, stays_narrow: Callable[[Instr], bool]) -> None:
    widener = _Widener(stays_narrow)
    walk.rewrite(shader, widener.visit)
    for phi, twin in widener.phis:
        twin.preds = list(phi.preds)
        twin.srcs = [
            widener.twins.get(source) or _converted_at_end(block, source)
            for block, source in zip(phi.preds, phi.srcs, strict=True)
        ]


class _Widener:
    def __init__(self, stays_narrow: Callable[[Instr], bool]) -> None:
        self._stays_narrow = stays_narrow
        self.twins: dict[Instr, Instr] = {}
        self.phis: list[tuple[Phi, Phi]] = []

    def visit(self, builder: Builder, instr: Instr) -> Instr | None:
        builder.mediump = False
        op = instr.op

        def wide_sources() -> list[Instr]:
            return [
                self.twins.get(source) or builder.f2f32(source) if source.bits == 16 else source
                for source in instr.srcs
            ]

        if isinstance(instr, Phi) and instr.bits == 16:
            twin = self.twins[instr] = Phi(instr.components, 32)
            builder.block.instrs.append(twin)
            self.phis.append((instr, twin))
        elif op is ops.f2f32:
            return self.twins.get(instr.srcs[0])
        elif op is ops.bcsel and instr.bits == 16:
            self.twins[instr] = builder.alu(op, wide_sources())
        elif is_half_operation(instr) and not self._stays_narrow(instr):
            assert isinstance(op, AluOp)
            if op.output.bits == 16 and op.output.base == "float":  # a conversion
                self.twins[instr] = builder.alu(f"{op.family[0]}2f32", wide_sources())
            elif op.output.bits:
                return builder.alu(op, wide_sources())
            else:
                wide = builder.alu(op, wide_sources())
                rounded = builder.f2f16(wide)
                self.twins[rounded] = wide
                return rounded
        return None


def _converted_at_end(block: Block, value: Instr) -> Instr:
    wide = Instr(ops.f2f32, [value], value.components, 32)
    block.instrs.insert(len(block.instrs) - (block.jump() is not None), wide)
    return wide
