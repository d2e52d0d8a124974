"""Moves large constant arrays with a dynamic index to the default uniform block.

    const float k[16] = ...;  x = k[i];    ->    x = load_ubo(0, start + 4*i);

The arrays become uniforms with initial values, so no thread has to fill them. One that does not
fit there gets blocks of its own. Needs scalar code, and the program's interface.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr, Shader, Variable
from asbru.nir.op import LOAD_CONST
from asbru.nir.values import is_vec
from asbru.passes import tuning
from asbru.passes.analyses.derefs import (
    ScalarCounts,
    forget_variables,
    is_dynamic,
    path_to,
    root_variable,
    select_count,
    temporaries,
    widest_scalar,
)
from asbru.passes.program import Linked
from asbru.source import limits
from asbru.source.interface import Block, ProgramInterface, Uniform

_BLOCK_SHIFT: Final = limits.UNIFORM_BLOCK_BYTES.bit_length() - 1


def move_tables(shader: Shader, program: Linked) -> list[Shader]:
    if not program.interface.uniform_blocks:
        return []
    finder = _TableFinder(shader)
    starts: dict[Variable, tuple[int, int]] = {}
    for variable, words in finder.tables().items():
        place = _store(words, program.interface)
        if place is not None:
            starts[variable] = place
    if not starts:
        return []

    def visit(builder: Builder, instr: Instr) -> Instr | None:
        accesses = instr.op is ops.load_deref or instr.op is ops.store_deref
        if not accesses and not isinstance(instr, Deref):
            return None
        variable = root_variable(instr.srcs[0] if accesses else instr)
        if variable is None or variable not in starts:
            return None
        if instr.op is not ops.load_deref:
            return walk.REMOVE
        block, start = starts[variable]
        offset = finder.counts.byte_offset(builder, path_to(instr.srcs[0]), start, 4)
        if block == 0:
            return builder.intrinsic(ops.load_ubo, [0, offset], instr.components, 32)
        loaded: list[Instr] = []
        for component in range(instr.components):  # A vector may straddle two blocks.
            at = builder.iadd(offset, 4 * component)
            index = builder.iadd(builder.ushr(at, _BLOCK_SHIFT), block)
            within = builder.iand(at, limits.UNIFORM_BLOCK_BYTES - 1)
            loaded.append(builder.intrinsic(ops.load_ubo, [index, within], 1, 32))
        return builder.vec(loaded)

    walk.rewrite(shader, visit)
    forget_variables(shader, shader.main, set(starts))
    return [shader]


def _store(words: list[int], interface: ProgramInterface) -> tuple[int, int] | None:
    """The first block and the offset in it, if there is room."""
    blocks, each = interface.uniform_blocks, limits.UNIFORM_BLOCK_BYTES // 4
    if blocks[0].size + 15 + 4 * len(words) <= limits.UNIFORM_BLOCK_BYTES:
        start = interface.reserve(4 * len(words), 16)
        blocks[0].members = [*blocks[0].members, _member(f"table@{start}", start, words)]
        return 0, start
    first = len(blocks)
    if first + (len(words) + each - 1) // each >= limits.UNIFORM_BLOCKS:
        return None
    for start in range(0, len(words), each):
        name, part = f"table@block{len(blocks)}", words[start : start + each]
        blocks.append(Block(name, len(blocks), 4 * len(part), members=[_member(name, 0, part)]))
    return first, 0


def _member(name: str, offset: int, words: list[int]) -> Uniform:
    return Uniform(name, "uint", 1, 1, offset, len(words), 4, initial=words)


class _TableFinder:
    """Finds the tables: variables in which each scalar is only ever given one constant."""

    def __init__(self, shader: Shader) -> None:
        self.counts = ScalarCounts()
        self._words: dict[Variable, dict[int, int]] = {
            variable: dict(enumerate(variable.initial or []))
            for variable in temporaries(shader, shader.main)
            if widest_scalar(variable.type) == 32
        }
        self._costly: set[Variable] = set()
        for instr in walk.instructions(shader):
            if instr.op is ops.load_deref or instr.op is ops.store_deref:
                path = path_to(instr.srcs[0])
                variable = path[0].variable
                if variable is not None and variable in self._words:
                    self._visit(instr, path, variable)

    def _visit(self, access: Instr, path: list[Deref], variable: Variable) -> None:
        if path[-1].type.bits != 32:
            del self._words[variable]
        elif access.op is ops.store_deref:
            if not self._note_store(access, path, self._words[variable]):
                del self._words[variable]
        elif select_count(path) > tuning.TABLE_LEAST_SELECTS:
            self._costly.add(variable)

    def _note_store(self, store: Instr, path: list[Deref], words: dict[int, int]) -> bool:
        if any(is_dynamic(step) for step in path):
            return False
        value, first = store.srcs[1], self.counts.before(path)
        for number, scalar in enumerate(value.srcs if is_vec(value) else [value]):
            if store.number("write_mask") >> number & 1:
                if scalar.op is not LOAD_CONST or scalar.components > 1:
                    return False
                if words.setdefault(first + number, scalar.values[0]) != scalar.values[0]:
                    return False
        return True

    def tables(self) -> dict[Variable, list[int]]:
        return {
            variable: [words.get(number, 0) for number in range(self.counts.of(variable.type))]
            for variable, words in self._words.items()
            if variable in self._costly
        }
