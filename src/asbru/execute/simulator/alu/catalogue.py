"""Finds the operation for a decoded arithmetic instruction."""

from __future__ import annotations

from typing import Final

from asbru.execute.simulator.alu import conversions, floats, integers, segments, selection, special
from asbru.execute.simulator.alu.form import (
    BUILDERS,
    Builder,
    FloatMode,
    Form,
    Operation,
    UnknownBehaviourError,
)
from asbru.isa.bifrost.program import Instruction

# Importing a module registers its instructions.
_MODULES: Final = (conversions, floats, integers, segments, selection, special)

SECOND_HALVES: Final[dict[str, tuple[str, Builder]]] = {
    "+CUBEFACE2": ("CUBEFACE1", special.cube_face),
    "+SHADDXH.i32": ("SHADDXL", integers.shift_add_high),
    "+SEG_ADD": ("SEG_ADD", segments.segment_high_word),
    "+SEG_SUB": ("SEG_SUB", segments.segment_high_word),
}
"""ADD instructions that go on from their tuple's FMA instruction, and are built from its form."""

_operations: Final[dict[object, Operation]] = {}


def form_of(instruction: Instruction, mode: FloatMode) -> Form:
    modifiers = {name: instruction.modifier(name) for name in instruction.spec.modifiers}
    modifiers.update((name, str(value)) for name, value in instruction.immediates.items())
    return Form(instruction.spec.name, modifiers, mode)


def operation_for(instruction: Instruction, mode: FloatMode) -> Operation:
    """Operations depend only on the name and modifiers, so all programs share them."""
    spec = instruction.spec
    key = (spec.key, mode, *instruction.modifiers.items(), *instruction.immediates.values())
    if key not in _operations:
        builder = BUILDERS.get(spec.name) or BUILDERS.get(spec.mnemonic)
        if builder is None:
            raise UnknownBehaviourError(spec.key)
        _operations[key] = builder(form_of(instruction, mode))
    return _operations[key]
