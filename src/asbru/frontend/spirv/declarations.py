"""Translates module-level types, constants and variables."""

from __future__ import annotations

from typing import Final

from asbru.frontend.link.matching import array_shape
from asbru.frontend.shapes import innermost
from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.enumerations import STORAGE_CLASSES
from asbru.frontend.spirv.binary.grammar import OPCODES
from asbru.frontend.spirv.context import FLOAT, Context, Result, kind_of
from asbru.frontend.spirv.instructions import composites, memory
from asbru.frontend.spirv.instructions.dispatch import evaluate
from asbru.frontend.spirv.interface import built_in_name, qualifiers_of, user_name
from asbru.frontend.spirv.values import Data, Pointer
from asbru.nir import op
from asbru.nir.floats import to_bits
from asbru.nir.ir import Variable
from asbru.source import limits, types
from asbru.source.diagnostics import SourceError
from asbru.source.types import Type

_MODES: Final = {
    "UniformConstant": "uniform",
    "Input": "in",
    "Uniform": "ubo",
    "Output": "out",
    "Workgroup": "shared",
    "Private": "temp",
    "PushConstant": "push_const",
    "AtomicCounter": "uniform",
    "StorageBuffer": "ssbo",
}
_UNSIZED_TABLES: Final = ("sampler", "texture", "sampler_state")
_WORKGROUP_SIZE: Final = 25
_TRUTHS: Final = {"true": 1, "1": 1, "false": 0, "0": 0}
_SCALAR_CONSTANTS: Final = ("Constant", "ConstantTrue", "ConstantFalse")


def scalar_patterns(data: Data) -> list[int]:
    """The bits of each scalar of a constant; zero where it is undefined."""
    assert data.constants is not None
    return [
        pattern
        for vector in data.constants
        for pattern in (vector.values if vector.op is op.LOAD_CONST else (0,) * vector.components)
    ]


def _parse_value(text: str, type: Type) -> int:
    """The bits of a specialization constant's text. Raises ValueError or KeyError."""
    if type is types.BOOL:
        return _TRUTHS[text.lower()]
    if kind_of(type) == FLOAT:
        return to_bits(float(text), type.bits)
    value = int(text, 0)
    least = 0 if type.base[0] == "u" else -(1 << (type.bits - 1))
    if not least <= value < least + (1 << type.bits):
        raise ValueError(text)
    return value


class Declarations:
    """`variables` maps ids to all that the module declares, whichever entry point uses them."""

    def __init__(self, c: Context, specializations: dict[int, str]) -> None:
        self.c = c
        self.variables: dict[int, Variable] = {}
        self.initialised_outputs: list[Instruction] = []
        self.workgroup_size: list[int] = []
        self._specializations = specializations
        for i in c.module.declarations:
            c.begin(i, -1)
            if i.name.startswith("Type"):
                c.types.declare(i, self._array_length(i) if i.name == "TypeArray" else 0)
            elif i.name == "Variable":
                self._variable(i)
            else:
                c.define_constant(i, self._constant(i))
                self._note_workgroup_size(i)

    def _array_length(self, i: Instruction) -> int:
        length = self.c.integer(i, i.word(2))
        if not 0 < length < 1 << 31:
            raise i.error(f"an array cannot have {length} elements")
        return length

    def _note_workgroup_size(self, i: Instruction) -> None:
        if self.c.module.decorations(i.word(1)).get("BuiltIn") == _WORKGROUP_SIZE:
            self.workgroup_size = scalar_patterns(self.c.data(i, i.word(1)))
            if len(self.workgroup_size) != 3:
                raise i.error("the workgroup size needs three components")

    def _constant(self, i: Instruction) -> Result:
        c, name = self.c, i.name.removeprefix("Spec")
        if name in _SCALAR_CONSTANTS:
            type = c.result_type(i)
            if not type.is_numeric or type.length or (type is types.BOOL) == (name == "Constant"):
                raise i.error(f"the result cannot be a {type}")
            return c.b.imm_int(self._scalar(i, type), type.bits)
        if name == "ConstantComposite":
            return composites.construct(c, i)
        if name == "ConstantNull":
            leaves = c.types.leaves(i, c.result_type(i))
            c.spend(i, len(leaves))
            return [c.b.constant((0,) * leaf.rows, leaf.bits) for leaf in leaves]
        if name == "Undef":
            return composites.undefined(c, i)
        operation = OPCODES.get(i.word(2), "") if name == "ConstantOp" else ""
        if operation in ("", "FunctionCall", "Variable"):
            raise i.error("this instruction is not supported here")
        return evaluate(c, Instruction(operation, i.offset, i.words[:2] + i.words[3:], i.position))

    def _scalar(self, i: Instruction, type: Type) -> int:
        number = self.c.module.decorations(i.word(1)).get("SpecId", -1)
        text = self._specializations.get(number) if i.name.startswith("Spec") else None
        if text is not None:
            try:
                return _parse_value(text, type)
            except (ValueError, KeyError):
                message = f"specialization constant {number} is a {type}, which '{text}' is not"
                raise SourceError(message, i.position) from None
        if type is types.BOOL:
            return int(i.name.endswith("True"))
        return i.word(2) | (i.word(3) << 32 if type.bits == 64 else 0)

    def _variable(self, i: Instruction) -> None:
        c, id, storage_class = self.c, i.word(1), STORAGE_CLASSES.accept(i, i.word(2))
        if storage_class not in _MODES:
            raise i.error(f"a variable outside any function cannot be in {storage_class}")
        variable = self.variables[id] = memory.new_variable(c, i, _MODES[storage_class])
        decorations = c.module.decorations(id)
        variable.name = user_name(variable.name)
        variable.qualifiers = qualifiers_of(decorations)
        if storage_class == "AtomicCounter":
            variable.type = _counters(variable.type)
            variable.qualifiers["offset"] = decorations.get("Offset", 0)
        if variable.mode in ("ubo", "ssbo", "push_const"):
            self._describe_block(i, variable)
        elif variable.mode in ("in", "out"):
            self._describe_port(i, variable)
        else:
            self._describe_plain(i, variable)
        c.define_global(i, Pointer(variable, [], variable.type))
        if len(i.words) > 3:
            self._initialise(i, variable)

    def _describe_block(self, i: Instruction, variable: Variable) -> None:
        block = innermost(variable.type)
        facts = self.c.types.facts(block)
        if block.base != "struct" or not facts.explicit:
            raise i.error("a buffer needs a struct with valid offsets and strides")
        shape = array_shape(variable.type)
        if 0 in shape or (shape and variable.mode == "push_const"):
            raise i.error("only an array of textures or samplers can be unsized")
        if facts.block == "BufferBlock":
            variable.mode = "ssbo"
        variable.qualifiers["packing"] = "explicit"

    def _describe_port(self, i: Instruction, variable: Variable) -> None:
        number = self.c.module.decorations(i.word(1)).get("BuiltIn")
        if number is not None:
            variable.name = built_in_name(i, number, variable.type, variable.mode == "out")
            if variable.name == "gl_ViewIndex" and variable.mode == "in":
                variable.mode, variable.qualifiers = "uniform", {}  # Each view is drawn by itself.
        elif variable.type.base == "struct" and self.c.types.facts(variable.type).block:
            variable.qualifiers["block"] = 1
        variable.name = variable.name or f"{variable.mode}{i.word(1)}"
        leaves = self.c.types.leaves(i, variable.type)
        if number is None and (not leaves or any(leaf.base == "bool" for leaf in leaves)):
            raise i.error(f"an input or output cannot be a {variable.type}")

    def _describe_plain(self, i: Instruction, variable: Variable) -> None:
        element, qualifiers = innermost(variable.type), variable.qualifiers
        if element.base in _UNSIZED_TABLES and array_shape(variable.type) == [0]:
            variable.type = types.array(element, limits.UNSIZED_DESCRIPTORS)
            qualifiers["unsized"] = 1
        if variable.type is types.VOID or 0 in array_shape(variable.type):
            raise i.error(f"a variable cannot be a {variable.type}")
        if variable.mode == "shared" and not self.c.types.facts(variable.type).loadable:
            raise i.error(f"shared memory cannot hold a {variable.type}")
        if element.base == "image" and self.c.types.facts(element).format:
            qualifiers["format"] = self.c.types.facts(element).format
        if element.is_opaque and not variable.name:
            variable.name = f"set{qualifiers.get('set', 0)}_binding{qualifiers.get('binding', 0)}"
        variable.name = variable.name or f"{variable.mode}{i.word(1)}"

    def _initialise(self, i: Instruction, variable: Variable) -> None:
        self.c.vectors(i, 3, variable.type)
        if variable.mode == "out":
            self.initialised_outputs.append(i)
        elif variable.mode in ("temp", "uniform"):
            variable.initial = scalar_patterns(self.c.data(i, i.word(3)))
        else:
            raise i.error("a variable of this storage class cannot have an initialiser")


def _counters(type: Type) -> Type:
    if type.base == "array":
        return types.array(_counters(type.inner), type.length)
    return types.ATOMIC_UINT
