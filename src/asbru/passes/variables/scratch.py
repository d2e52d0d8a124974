"""Moves the local variables that could not be promoted to scratch memory, a thread's stack.

    x = a[i];    ->    x = load_scratch(start + 4*i);

Each scalar gets a word, or two if it has 64 bits. Needs `indexing` before it, so that every access
is to a whole vector.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr, Shader, Variable
from asbru.nir.opcodes import alu_op
from asbru.nir.structure import first_block
from asbru.passes.analyses.derefs import (
    ScalarCounts,
    forget_variables,
    is_leaf,
    path_to,
    root_variable,
    temporaries,
    widest_scalar,
)
from asbru.source import limits
from asbru.source.diagnostics import SourceError
from asbru.source.types import Type


def lower_to_scratch(shader: Shader) -> bool:
    variables = temporaries(shader, shader.main)
    if not variables:
        return False
    layout = _Layout(shader, variables)
    walk.rewrite(shader, layout.visit)
    layout.initialise()
    forget_variables(shader, shader.main, set(variables))
    return True


class _Layout:
    def __init__(self, shader: Shader, variables: list[Variable]) -> None:
        self._shader = shader
        self._counts = ScalarCounts()
        self._starts: dict[Variable, int] = {}
        size = shader.properties.get("scratch_size", 0)
        for variable in variables:
            self._starts[variable] = size
            size += (self._counts.of(variable.type) * widest_scalar(variable.type) // 8 + 15) & ~15
            if size > limits.SCRATCH_BYTES:
                message = f"indexed variables need over {limits.SCRATCH_BYTES} bytes"
                raise SourceError(message, variable.position)
        shader.properties["scratch_size"] = size

    def visit(self, builder: Builder, instr: Instr) -> Instr | None:
        if isinstance(instr, Deref):
            return walk.REMOVE if root_variable(instr) in self._starts else None
        if instr.op is not ops.load_deref and instr.op is not ops.store_deref:
            return None
        variable = root_variable(instr.srcs[0])
        if variable is None or variable not in self._starts:
            return None
        path, size = path_to(instr.srcs[0]), widest_scalar(variable.type) // 8
        offset = self._counts.byte_offset(builder, path, self._starts[variable], size)
        if instr.op is ops.store_deref:
            _store(builder, instr.srcs[1], offset, instr.number("write_mask"))
            return walk.REMOVE
        loaded = builder.intrinsic(
            ops.load_scratch, [offset], instr.components, max(instr.bits, 32)
        )
        if instr.bits >= 32:
            return loaded
        return builder.ine(loaded, 0) if instr.bits == 1 else _resized(builder, loaded, instr.bits)

    def initialise(self) -> None:
        builder = Builder(self._shader)
        builder.place(builder.body, first_block(builder.body), 0)
        for variable, start in self._starts.items():
            if variable.initial is not None:
                builder.position = variable.position
                self._initialise(builder, variable, variable.initial, start)

    def _initialise(
        self, builder: Builder, variable: Variable, patterns: list[int], start: int
    ) -> None:
        if widest_scalar(variable.type) == 32:
            runs = [(min(4, len(patterns) - first), 32) for first in range(0, len(patterns), 4)]
        else:
            runs = [(leaf.rows, max(leaf.bits, 32)) for leaf in _leaves(variable.type)]
        first = 0
        for count, bits in runs:
            offset = builder.imm_int(start + first * widest_scalar(variable.type) // 8)
            _store(builder, builder.constant(patterns[first : first + count], bits), offset, -1)
            first += count


def _leaves(type: Type) -> list[Type]:
    if is_leaf(type):
        return [type]
    if type.base == "struct":
        return [leaf for field in type.fields for leaf in _leaves(field.type)]
    return _leaves(type.inner) * type.length


def _resized(builder: Builder, value: Instr, bits: int) -> Instr:
    return builder.alu(alu_op(f"u2u{bits}"), [value])


def _store(builder: Builder, value: Instr, offset: Instr, mask: int) -> None:
    if value.bits < 32:
        value = builder.b2i32(value) if value.bits == 1 else _resized(builder, value, 32)
    mask &= (1 << value.components) - 1
    builder.intrinsic(ops.store_scratch, [value, offset], write_mask=mask)
