"""The builder's methods for constants, swizzles, vectors and ALU instructions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, TypeAlias

from asbru.nir.alu import AluOp
from asbru.nir.cursor import Cursor
from asbru.nir.floats import number_to_bits, to_bits
from asbru.nir.folding import fold_instr
from asbru.nir.ir import Function, Instr, Shader
from asbru.nir.op import LOAD_CONST, UNDEF, Op
from asbru.nir.opcodes import alu_op

Operand: TypeAlias = Instr | int | float

_MOV: Final = alu_op("mov")
_VEC2: Final = alu_op("vec2")
_VEC3: Final = alu_op("vec3")
_VEC4: Final = alu_op("vec4")


def is_vec(instr: Instr) -> bool:
    return instr.op is _VEC2 or instr.op is _VEC3 or instr.op is _VEC4


class ValueBuilder(Cursor):
    """While `fold` is true, an ALU instruction of constants becomes a constant."""

    def __init__(self, shader: Shader, function: Function | None = None) -> None:
        super().__init__(shader, function)
        self.fold = True

    def constant(self, patterns: Sequence[int], bits: int) -> Instr:
        """From the unsigned bit pattern of each component."""
        instr = Instr(LOAD_CONST, [], len(patterns), bits)
        instr.values = tuple(patterns)
        return self.insert(instr)

    def imm_float(self, value: int | float, bits: int = 32) -> Instr:
        return self.constant((to_bits(float(value), bits),), bits)

    def imm_int(self, value: int, bits: int = 32) -> Instr:
        return self.constant((value & ((1 << bits) - 1),), bits)

    def imm_bool(self, value: bool) -> Instr:
        return self.constant((1 if value else 0,), 1)

    def undef(self, components: int = 1, bits: int = 32) -> Instr:
        return self.insert(Instr(UNDEF, [], components, bits))

    def channel(self, value: Instr, index: int) -> Instr:
        """One component. Looks through vectors, moves and constants."""
        return self.swizzle(value, (index,))

    def channels(self, value: Instr) -> list[Instr]:
        return [self.swizzle(value, (index,)) for index in range(value.components)]

    def swizzle(self, value: Instr, indices: Sequence[int]) -> Instr:
        """The components at `indices`, as a vector."""
        chosen = tuple(indices)
        while True:
            while value.forward is not None:
                value = value.forward
            if len(chosen) == value.components and chosen == (0, 1, 2, 3)[: len(chosen)]:
                return value
            if value.op is _MOV:
                chosen = tuple([value.values[index] for index in chosen])
                value = value.srcs[0]
            elif len(chosen) == 1 and is_vec(value):
                value, chosen = value.srcs[chosen[0]], (0,)
            else:
                break
        if value.op is LOAD_CONST:
            return self.constant([value.values[index] for index in chosen], value.bits)
        if value.op is UNDEF:
            return self.undef(len(chosen), value.bits)
        move = Instr(_MOV, [value], len(chosen), value.bits)
        move.values = chosen
        return self.insert(move)

    def vec(self, scalars: Sequence[Operand]) -> Instr:
        """A vector of one to four scalars."""
        if len(scalars) == 1:
            only = scalars[0]
            return only if isinstance(only, Instr) else self.operand(only)
        return self.alu((_VEC2, _VEC3, _VEC4)[len(scalars) - 2], scalars)

    def operand(self, source: Operand, base: str = "uint", bits: int = 32) -> Instr:
        """An instruction as it is, or a Python number as a constant."""
        if isinstance(source, Instr):
            return source
        return self.constant((number_to_bits(source, base, bits),), bits)

    def alu(self, op: Op | str, srcs: Sequence[Operand]) -> Instr:
        """Python numbers become constants of the right width, and scalars are broadcast."""
        if isinstance(op, str):
            op = alu_op(op)
        assert isinstance(op, AluOp), f"{op.name} is not an ALU opcode"
        if len(srcs) != len(op.inputs):
            raise TypeError(f"{op.name} takes {len(op.inputs)} sources, not {len(srcs)}")
        bits, components = 0, 1
        for place in range(len(srcs)):
            source = srcs[place]
            if isinstance(source, Instr):
                if not op.inputs[place].bits:
                    bits = source.bits
                components = max(components, source.components)
        if not bits:
            bits = 1 if op.sizing_input >= 0 and isinstance(srcs[op.sizing_input], bool) else 32
        sources: list[Instr] = []
        for place in range(len(srcs)):
            kind = op.inputs[place]
            value = self.operand(srcs[place], kind.base, kind.bits or bits)
            wanted = kind.size or components
            if wanted > 1 and value.components == 1:
                value = self.swizzle(value, (0,) * wanted)
            sources.append(value)
        instr = Instr(op, sources, op.output.size or components, op.output.bits or bits)
        if op is _MOV:
            instr.values = tuple(range(components))
        if self.fold and sources[0].op is LOAD_CONST:
            folded = fold_instr(instr)
            if folded is not None:
                return self.constant(folded, instr.bits)
        return self.insert(instr)
