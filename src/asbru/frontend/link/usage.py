"""Finds which variables a shader accesses, and which array elements and members of them."""

from __future__ import annotations

from asbru.frontend.shapes import vector_count
from asbru.nir import op, ops, walk
from asbru.nir.ir import Deref, Instr, Shader, Variable
from asbru.passes.analyses.derefs import path_to, root_variable
from asbru.source.diagnostics import Position
from asbru.source.types import Type


def root_of(deref: Instr) -> Variable:
    variable = root_variable(deref)
    assert variable is not None
    return variable


def constant_index(step: Deref) -> int:
    """The element that a `deref_array` picks, or -1 if that is not known yet."""
    index = step.srcs[1]
    return index.values[0] if index.op is op.LOAD_CONST else -1


def is_vector(type: Type) -> bool:
    """True for scalars too."""
    return type.columns == 1 and type.is_numeric


def vectors_before(struct: Type, field: int) -> int:
    return sum([vector_count(earlier.type) for earlier in struct.fields[:field]])


def vector_range(path: list[Deref]) -> range:
    """The vectors of its variable, numbered in declaration order, that `path` may reach."""
    first, type = 0, path[0].type
    for step in path[1:]:
        if step.op is op.DEREF_STRUCT:
            first += vectors_before(type, step.values[0])
        elif is_vector(type) or not 0 <= constant_index(step) < type.length:
            break
        else:
            first += constant_index(step) * vector_count(step.type)
        type = step.type
    return range(first, first + vector_count(type))


class Usage:
    """`derefs` holds, for each variable that is not a temporary, the places that are accessed.

    `stored` has those that are written.
    """

    __slots__ = ("derefs", "shader", "stored")

    def __init__(self, shader: Shader) -> None:
        self.shader = shader
        self.derefs: dict[Variable, list[Instr]] = {}
        self.stored: set[Instr] = set()
        walk.resolve(shader.main)
        for block in walk.blocks(shader.main.body):
            for instr in block.instrs:
                if instr.op.kind == op.INTRINSIC or instr.op.kind == op.TEXTURE:
                    for source in instr.srcs:
                        if source.op.kind == op.DEREF:
                            variable = root_of(source)
                            if variable.mode != "temp":
                                self.derefs.setdefault(variable, []).append(source)
                    if instr.op is ops.store_deref:
                        self.stored.add(instr.srcs[0])

    def variables(self, *modes: str) -> list[Variable]:
        """The used variables of these modes, in declaration order."""
        return [v for v in self.shader.variables if v.mode in modes and v in self.derefs]

    def writes_member(self, variable: Variable, member: int) -> bool:
        paths = [path_to(deref) for deref in self.derefs.get(variable, []) if deref in self.stored]
        return any(path[1].values[0] == member for path in paths)

    def vectors(self, variable: Variable) -> dict[int, Position]:
        """The vectors that may be accessed, each with the place of its first access."""
        found: dict[int, Position] = {}
        for deref in self.derefs.get(variable, []):
            for number in vector_range(path_to(deref)):
                found.setdefault(number, deref.position)
        return found
