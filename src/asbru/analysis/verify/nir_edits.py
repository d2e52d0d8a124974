"""Ways to make a NIR shader smaller. Some results are not valid, which the parser then finds."""

from __future__ import annotations

from collections.abc import Iterator

from asbru.nir import op
from asbru.nir.alu import AluOp
from asbru.nir.builder import Builder
from asbru.nir.clone import clone_shader
from asbru.nir.floats import to_bits
from asbru.nir.ir import Deref, Instr, Phi, Shader
from asbru.nir.walk import REMOVE, instructions, rewrite
from asbru.passes.simplify.dead_code import remove_dead_code


def smaller_shaders(shader: Shader, first: int, count: int) -> Iterator[Shader]:
    """Copies in which `count` instructions from number `first` are gone or are constants.

    A single instruction is also replaced by each of its sources that has its shape.
    """
    chosen = instructions(shader)[first : first + count]
    for source in [None, *(range(len(chosen[0].srcs)) if len(chosen) == 1 else ())]:
        copy = clone_shader(shader)
        if _simplify(copy, set(instructions(copy)[first : first + count]), source):
            remove_dead_code(copy)
            yield copy


def _simplify(shader: Shader, chosen: set[Instr], source: int | None) -> bool:
    def visit(b: Builder, instr: Instr) -> Instr | None:
        fixed = instr.op.kind in (op.CONSTANT, op.JUMP) or isinstance(instr, Deref | Phi)
        if instr not in chosen or fixed:
            return None
        if source is not None:
            value = instr.srcs[source]
            fits = (value.components, value.bits) == (instr.components, instr.bits)
            return value if fits and not isinstance(value, Deref) else None
        if not instr.components:
            return REMOVE
        pattern = to_bits(1.0, instr.bits) if _is_float(instr) else int(instr.bits > 1)
        return b.constant([pattern] * instr.components, instr.bits)

    return rewrite(shader, visit)


def _is_float(instr: Instr) -> bool:
    return isinstance(instr.op, AluOp) and instr.op.output.base == "float"
