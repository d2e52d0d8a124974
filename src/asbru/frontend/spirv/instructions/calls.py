"""Passing arguments and results. Aggregates go vector by vector; a result, through a deref."""

from __future__ import annotations

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.module import Routine
from asbru.frontend.spirv.context import Context, Handler, Result
from asbru.frontend.spirv.instructions import memory
from asbru.frontend.spirv.interface import qualifiers_of
from asbru.frontend.spirv.type_table import same_shape
from asbru.frontend.spirv.values import Handle, Pointer
from asbru.nir.access import access_bits
from asbru.nir.ir import Deref, Instr
from asbru.source import types
from asbru.source.types import Type


def _referenced_type(c: Context, parameter: Instruction) -> Type | None:
    """What a parameter points to, if it is passed as a deref."""
    pointer = c.types.pointers.get(parameter.word(0))
    if pointer is not None:
        return pointer.target
    type = c.result_type(parameter)
    return type if type.is_opaque else None


def receive_parameters(c: Context, routine: Routine) -> Deref | None:
    """Define a function's parameters. Returns the place for its result, if it has one."""
    b, number = c.b, 0
    for parameter in routine.parameters:
        c.begin(parameter, parameter.word(1))
        referenced = _referenced_type(c, parameter)
        if referenced is None:
            leaves = c.types.leaves(parameter, c.result_type(parameter))
            c.spend(parameter, len(leaves))
            values = [b.parameter(n, leaf.rows, leaf.bits) for n, leaf in enumerate(leaves, number)]
            c.define(parameter, values)
            number += len(leaves)
        else:
            access = access_bits(qualifiers_of(c.module.decorations(parameter.word(1))))
            pointer = Pointer(b.reference_parameter(number, referenced), [], referenced, access)
            c.define(
                parameter, pointer if parameter.word(0) in c.types.pointers else Handle(pointer)
            )
            number += 1
    result = c.result_type(routine.declaration)
    return None if result is types.VOID else b.reference_parameter(number, result)


def _argument(c: Context, i: Instruction, index: int, parameter: Instruction) -> list[Instr]:
    referenced = _referenced_type(c, parameter)
    if referenced is None:
        return c.vectors(i, index, c.result_type(parameter))
    if parameter.word(0) in c.types.pointers:
        pointer = c.pointer(i, index)
    else:
        handle = c.handle(i, index)
        if handle.sampler is not None:
            raise i.error("the result of OpSampledImage cannot be passed to a function")
        pointer = handle.image
    if not same_shape(pointer.type, referenced):
        raise i.error(f"%{i.word(index)} is not a {referenced}")
    return [c.deref(i, pointer)]


def _call(c: Context, i: Instruction) -> Result:
    routine, function = c.module.routines[i.word(2)], c.functions[i.word(2)]
    if len(i.words) != 3 + len(routine.parameters):
        raise i.error(f"the function takes {len(routine.parameters)} arguments")
    arguments: list[Instr] = []
    for index, parameter in enumerate(routine.parameters, 3):
        arguments += _argument(c, i, index, parameter)
    type = c.result_type(routine.declaration)
    if type is types.VOID:
        c.b.call(function, arguments)
        return None
    c.types.leaves(i, type)
    result = c.b.local("result", type)
    c.b.call(function, [*arguments, c.b.deref_var(result)])
    return memory.load(c, i, c.b.deref_var(result))


def handlers() -> dict[str, Handler]:
    return {"FunctionCall": _call}
