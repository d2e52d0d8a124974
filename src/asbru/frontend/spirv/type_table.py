"""A module's types."""

from __future__ import annotations

from typing import Final

from asbru.frontend.link.layout import size_of
from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.grammar import IMAGE_FORMATS
from asbru.frontend.spirv.binary.module import Decorations, Module
from asbru.frontend.spirv.interface import built_in_name, qualifiers_of, user_name
from asbru.source import limits, types
from asbru.source.types import Field, Type

_DIMENSIONS: Final = ("1d", "2d", "3d", "cube", "rect", "buffer", "subpass")
_PHYSICAL_STORAGE_BUFFER: Final = 5349


class PointerType:
    __slots__ = ("storage_class", "target")

    def __init__(self, storage_class: int, target: Type) -> None:
        self.storage_class = storage_class
        self.target = target


class Facts:
    """What is known of a type beyond its `Type`.

    `vectors` counts its scalars, vectors and columns, and `members` the fields of its structs, at
    any depth. It is `loadable` if it is sized and holds nothing opaque, and `explicit` if all its
    offsets and strides are given.
    """

    __slots__ = ("block", "depth", "explicit", "format", "loadable", "members", "vectors")

    def __init__(self, vectors: int, loadable: bool, explicit: bool) -> None:
        self.vectors = vectors
        self.loadable = loadable
        self.explicit = explicit
        self.members = 0
        self.depth = 0
        self.block = ""
        self.format = ""


class TypeTable:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._types: dict[int, Type] = {}
        self._facts: dict[Type, Facts] = {}
        self._leaves: dict[Type, list[Type]] = {}
        self.pointers: dict[int, PointerType] = {}
        # A pointer into PhysicalStorageBuffer is a uint64 with a `Type` of its own.
        self._pointees: dict[Type, Type | None] = {}

    def get(self, i: Instruction, index: int) -> Type:
        """The type that an operand names."""
        found = self._types.get(i.word(index))
        if found is None:
            if i.word(index) in self.pointers:
                raise i.error("a pointer cannot be used as a value (VariablePointers)")
            raise i.error(f"%{i.word(index)} is not a type")
        return found

    def pointer(self, i: Instruction, index: int) -> PointerType:
        found = self.pointers.get(i.word(index))
        if found is None:
            raise i.error(f"%{i.word(index)} is not a pointer type")
        return found

    def is_address(self, type: Type) -> bool:
        return type in self._pointees

    def pointee(self, i: Instruction, address: Type) -> Type:
        found = self._pointees.get(address)
        if found is None:
            raise i.error(f"a {address} points to nothing")
        return found

    def facts(self, type: Type) -> Facts:
        found = self._facts.get(type)
        if found is None:
            explicit = type.is_numeric and (type.columns == 1 or type.stride > 0)
            found = self._facts[type] = Facts(type.columns, type.is_numeric, explicit)
        return found

    def leaves(self, i: Instruction, type: Type) -> list[Type]:
        """The scalars, vectors and columns that a value of this type is made of."""
        found = self._leaves.get(type)
        if found is None:
            facts = self.facts(type)
            if not facts.loadable:
                raise i.error(f"a {type} cannot be used as a value")
            if facts.vectors > limits.COPIED_VECTORS:
                raise i.error(f"a value has more than {limits.COPIED_VECTORS} vectors")
            if type.base == "struct":
                found = [leaf for field in type.fields for leaf in self.leaves(i, field.type)]
            elif type.base == "array" or type.columns > 1:
                found = self.leaves(i, type.inner) * type.length
            else:
                found = [type]
            self._leaves[type] = found
        return found

    def declare(self, i: Instruction, length: int) -> None:
        """Records an `OpType*`. `length` is that of an `OpTypeArray`."""
        id, kind = i.word(0), i.name.removeprefix("Type")
        is_address = kind in ("Pointer", "ForwardPointer") and i.word(1) == _PHYSICAL_STORAGE_BUFFER
        earlier = self._types.get(id)
        is_announced = earlier is not None and self._pointees.get(earlier, earlier) is None
        if (earlier is not None and not (is_address and is_announced)) or id in self.pointers:
            raise i.error(f"%{id} is defined twice")
        if is_address:
            address = self._types[id] = earlier or Type("uint64", "uint64")
            address.stride = self._module.decorations(id).get("ArrayStride", 0)
            self._pointees[address] = self.get(i, 2) if kind == "Pointer" else None
        elif kind == "Pointer":
            self.pointers[id] = PointerType(i.word(1), self.get(i, 2))
        elif kind in ("Array", "RuntimeArray"):
            stride = self._module.decorations(id).get("ArrayStride", 0)
            self._types[id] = self._array(i, self.get(i, 1), length, stride)
        elif kind == "Struct":
            self._types[id] = self._struct(i)
        elif kind in ("Image", "Sampler", "SampledImage"):
            self._types[id] = self._opaque(i, kind)
        elif kind != "Function":
            self._types[id] = self._numeric(i, kind)

    def _numeric(self, i: Instruction, kind: str) -> Type:
        if kind in ("Void", "Bool"):
            return types.VOID if kind == "Void" else types.BOOL
        if kind in ("Int", "Float"):
            base = "float" if kind == "Float" else "int" if i.word(2) else "uint"
            if i.word(1) not in ((16, 32) if kind == "Float" else (8, 16, 32, 64)):
                raise i.error(f"a width of {i.word(1)} bits is not supported")
            return types.numeric(base if i.word(1) == 32 else f"{base}{i.word(1)}")
        if kind not in ("Vector", "Matrix"):
            raise i.error("this type is not supported")
        part, count = self.get(i, 1), i.word(2)
        if part.is_numeric and part.columns == 1 and 2 <= count <= 4:
            if kind == "Vector" and part.rows == 1:
                return types.numeric(part.base, count)
            if kind == "Matrix" and part.rows > 1 and part.base.startswith("float"):
                return types.numeric(part.base, part.rows, count)
        raise i.error(f"it cannot be made of {count} of {part}")

    def _opaque(self, i: Instruction, kind: str) -> Type:
        if kind == "Sampler":
            return types.opaque("sampler_state", "2d")
        part = self.get(i, 1)
        if kind == "SampledImage":
            if part.base != "texture":
                raise i.error(f"a {part} cannot be sampled")
            return retyped(part, "sampler", part.shadow)
        if part.name not in ("float", "int", "uint") or i.word(2) >= len(_DIMENSIONS):
            raise i.error("this kind of image is not supported")
        dimension, arrayed = _DIMENSIONS[i.word(2)], bool(i.word(4))
        # An input attachment is a texture that is read at the fragment's own position.
        base = "image" if i.word(6) == 2 and dimension != "subpass" else "texture"
        dimension = "2d" if dimension == "subpass" else dimension
        if (arrayed and dimension in ("3d", "rect", "buffer")) or (i.word(5) and dimension != "2d"):
            raise i.error("this kind of image does not exist")
        shadow = base == "texture" and i.word(3) == 1
        shared = types.opaque(base, "ms" if i.word(5) else dimension, part.base, arrayed, shadow)
        # A copy of its own, because the format and being an attachment are not part of a `Type`.
        made = Type(shared.base, shared.name)
        made.element, made.dimension = shared.element, shared.dimension
        made.arrayed, made.shadow = arrayed, shadow
        facts = self.facts(made)
        facts.format = "subpass" if i.word(2) == 6 else IMAGE_FORMATS.get(i.word(7), "")
        return made

    def _array(self, i: Instruction, element: Type, length: int, stride: int) -> Type:
        inner = self.facts(element)
        if element is types.VOID or not inner.vectors:
            raise i.error(f"there can be no array of {element}")
        made = types.array(element, length, stride)
        explicit = inner.explicit and stride >= max(size_of(element), 1)
        facts = Facts(inner.vectors * length, inner.loadable and length > 0, explicit)
        facts.members, facts.depth = inner.members, inner.depth + 1
        return self._checked(i, made, facts)

    def _struct(self, i: Instruction) -> Type:
        id, module = i.word(0), self._module
        fields: list[Field] = []
        facts = Facts(0, True, True)
        for number in range(len(i.words) - 1):
            decorations = module.decorations(id, number)
            type = self._with_matrix_layout(i, self.get(i, number + 1), decorations)
            if type is types.VOID:
                raise i.error("a member is void")
            name = user_name(module.name(id, number)) or f"member{number}"
            if "BuiltIn" in decorations:
                name = built_in_name(i, decorations["BuiltIn"], type, output=True)
            offset = decorations.get("Offset", -1)
            mediump = "RelaxedPrecision" in decorations
            fields.append(Field(name, type, mediump, offset, qualifiers_of(decorations)))
            inner = self.facts(type)
            facts.vectors += inner.vectors
            facts.members += inner.members + 1
            facts.depth = max(facts.depth, inner.depth + 1)
            facts.loadable = facts.loadable and inner.loadable
            facts.explicit = facts.explicit and inner.explicit and offset >= 0
        facts.block = next((k for k in ("Block", "BufferBlock") if k in module.decorations(id)), "")
        return self._checked(i, types.struct(module.name(id) or f"struct{id}", fields), facts)

    def _with_matrix_layout(self, i: Instruction, type: Type, decorations: Decorations) -> Type:
        if "MatrixStride" not in decorations:
            return type
        if type.base == "array":
            element = self._with_matrix_layout(i, type.inner, decorations)
            return self._array(i, element, type.length, type.stride)
        if type.columns == 1:
            return type
        return types.laid_out_matrix(type, decorations["MatrixStride"], "RowMajor" in decorations)

    def _checked(self, i: Instruction, type: Type, facts: Facts) -> Type:
        if facts.depth > limits.SPIRV_TYPE_NESTING:
            raise i.error(f"types nest more than {limits.SPIRV_TYPE_NESTING} deep")
        if facts.members > limits.STRUCT_MEMBERS or facts.vectors > limits.BUFFER_SCALARS:
            raise i.error("the type is too large")
        self._facts[type] = facts
        return type


def retyped(image: Type, base: str, shadow: bool) -> Type:
    return types.opaque(base, image.dimension, image.inner.base, image.arrayed, shadow)


def same_shape(one: Type, other: Type) -> bool:
    """Whether two types differ in layout and names at most."""
    if one is other:
        return True
    if one.base != other.base or one.length != other.length:
        return False
    if one.base == "array":
        return same_shape(one.inner, other.inner)
    if one.base != "struct":
        return one.name == other.name
    return all(same_shape(x.type, y.type) for x, y in zip(one.fields, other.fields, strict=True))
