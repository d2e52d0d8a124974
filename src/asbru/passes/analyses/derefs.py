"""Analyses derefs: the chains of indices and members that lead from a variable to a part of it."""

from __future__ import annotations

from itertools import accumulate

from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Function, Instr, Shader, Variable
from asbru.nir.op import DEREF_ARRAY, LOAD_CONST
from asbru.source.types import Type


class ScalarCounts:
    """Lays types out as their scalars, in declaration order."""

    def __init__(self) -> None:
        self._counts: dict[Type, int] = {}
        self._field_starts: dict[Type, list[int]] = {}

    def of(self, type: Type) -> int:
        count = self._counts.get(type)
        if count is None:
            if type.base == "struct":
                count = self.before_field(type, len(type.fields))
            elif type.base == "array":
                count = type.length * self.of(type.inner)
            else:
                count = type.rows * type.columns
            self._counts[type] = count
        return count

    def before_field(self, type: Type, number: int) -> int:
        if type not in self._field_starts:
            sizes = [self.of(field.type) for field in type.fields]
            self._field_starts[type] = list(accumulate(sizes, initial=0))
        return self._field_starts[type][number]

    def before(self, path: list[Deref]) -> int:
        """The offset of a deref in scalars, counting only its constant indices."""
        count = 0
        for step in path[1:]:
            if step.op is not DEREF_ARRAY:
                count += self.before_field(as_deref(step.srcs[0]).type, step.values[0])
            elif not is_dynamic(step):
                count += step.srcs[1].values[0] * self.of(step.type)
        return count

    def byte_offset(self, builder: Builder, path: list[Deref], start: int, size: int) -> Instr:
        """A deref's address, if its variable is at `start` and a scalar takes `size` bytes."""
        mediump, builder.mediump = builder.mediump, False
        offset = builder.imm_int(start + self.before(path) * size)
        for step in path:
            if is_dynamic(step):
                offset = builder.iadd(builder.imul(step.srcs[1], self.of(step.type) * size), offset)
        builder.mediump = mediump
        return offset


def as_deref(instr: Instr) -> Deref:
    assert isinstance(instr, Deref)
    return instr


def is_leaf(type: Type) -> bool:
    """Whether it is a scalar or a vector, which one load can read."""
    return type.base != "struct" and type.base != "array" and type.columns == 1


def path_to(deref: Instr) -> list[Deref]:
    """The chain of derefs, starting with that of the variable."""
    path = [as_deref(deref)]
    while path[-1].srcs:
        path.append(as_deref(path[-1].srcs[0]))
    path.reverse()
    return path


def root_variable(deref: Instr) -> Variable | None:
    while deref.srcs:
        deref = deref.srcs[0]
    return as_deref(deref).variable


def is_dynamic(step: Deref) -> bool:
    return step.op is DEREF_ARRAY and step.srcs[1].op is not LOAD_CONST


def picks_component(step: Deref) -> bool:
    return step.op is DEREF_ARRAY and is_leaf(as_deref(step.srcs[0]).type)


def select_count(path: list[Deref]) -> int:
    """How many selects it would take to replace the indices that are not constant."""
    choices = 1
    for step in path:
        if is_dynamic(step):
            choices *= as_deref(step.srcs[0]).type.length
    return (choices - 1) * path[-1].type.rows


def widest_scalar(type: Type) -> int:
    """The bits of the type's widest scalar, or 32 if that is more."""
    if type.base == "struct":
        return max([widest_scalar(field.type) for field in type.fields], default=32)
    return widest_scalar(type.inner) if type.base == "array" else max(type.bits, 32)


def temporaries(shader: Shader, function: Function) -> list[Variable]:
    """The variables that no other function can name."""
    shared = shader.variables if len(shader.functions) == 1 else []
    return [variable for variable in function.variables + shared if variable.mode == "temp"]


def forget_variables(shader: Shader, function: Function, gone: set[Variable]) -> None:
    function.variables = [variable for variable in function.variables if variable not in gone]
    shader.variables = [variable for variable in shader.variables if variable not in gone]
