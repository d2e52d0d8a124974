"""The state of a translation: ids and their values, each checked as it is read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, TypeAlias

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.module import Module
from asbru.frontend.spirv.type_table import TypeTable
from asbru.frontend.spirv.values import Data, Handle, Pointer, Region, Site, Strided, Texel
from asbru.nir import op
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Function, Instr, Shader, Variable
from asbru.source import limits
from asbru.source.types import Type

Meaning: TypeAlias = Data | Pointer | Strided | Handle | Texel
Result: TypeAlias = Instr | list[Instr] | Pointer | Strided | Handle | Texel | None
Handler: TypeAlias = Callable[["Context", Instruction], Result]

FLOAT: Final = "float"
INTEGER: Final = "integer"
BOOLEAN: Final = "bool"
ANY: Final = ""


def kind_of(type: Type) -> str:
    if type.base == "bool":
        return BOOLEAN
    return FLOAT if type.base.startswith("float") else INTEGER


class Context:
    """Methods that take an instruction and an index read that operand."""

    def __init__(self, module: Module, shader: Shader) -> None:
        self.module = module
        self.shader = shader
        self.types = TypeTable(module)
        # Until a function begins, what is built only serves to fold constants.
        self.b = Builder(shader, Function("constants"))
        self.region = Region()
        self.globals: dict[int, Meaning] = {}
        self.locals: dict[int, Meaning] = {}
        self.functions: dict[int, Function] = {}
        self.used_variables: set[Variable] = set()
        self.tables: dict[int, Variable] = {}
        self.address_access: dict[int, int] = {}  # The qualifiers of members on the way to an id.
        self.all_exact = False
        self._steps = limits.SPIRV_STEPS + limits.SPIRV_STEPS_PER_WORD * module.word_count

    def spend(self, i: Instruction, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise i.error("the module grows too large as it is translated")

    def meaning(self, i: Instruction, id: int) -> Meaning:
        found = self.locals.get(id) or self.globals.get(id)
        if found is None:
            raise i.error(f"%{id} is used before it is defined")
        return found

    def data(self, i: Instruction, id: int) -> Data:
        found = self.meaning(i, id)
        if not isinstance(found, Data):
            raise i.error(f"%{id} is not a number, vector or aggregate")
        return found

    def type_of(self, i: Instruction, index: int) -> Type:
        return self.data(i, i.word(index)).type

    def result_type(self, i: Instruction) -> Type:
        return self.types.get(i, 0)

    def part(self, i: Instruction, data: Data, start: int, stop: int) -> list[Instr]:
        """Some of a value's vectors, as SSA values that dominate the cursor."""
        b = self.b
        self.spend(i, stop - start)
        if data.constants is not None:
            return [
                b.constant(made.values, made.bits)
                if made.op is op.LOAD_CONST
                else b.undef(made.components, made.bits)
                for made in data.constants[start:stop]
            ]
        if data.sites[-1].region.open:
            return data.sites[-1].vectors[start:stop]
        if data.homes is None:
            data.homes = self.new_homes(i, data.type, data.mediump)
            for site in data.sites:
                self._send_home(i, data.homes, site)
        return [b.load_var(home) for home in data.homes[start:stop]]

    def new_homes(self, i: Instruction, type: Type, mediump: bool) -> list[Variable]:
        """Makes a local variable to spill each vector of a value to."""
        homes = [self.b.local("", leaf) for leaf in self.types.leaves(i, type)]
        self.spend(i, len(homes))
        for home in homes:
            home.mediump = mediump
        return homes

    def _send_home(self, i: Instruction, homes: list[Variable], site: Site) -> None:
        self.spend(i, len(homes))
        there = Builder(self.shader, self.b.function)
        before_jump = len(site.block.instrs) - (site.block.jump() is not None)
        there.place(site.body, site.block, before_jump)
        for home, vector in zip(homes, site.vectors, strict=True):
            there.position, there.mediump = vector.position, home.mediump
            there.store_var(home, vector)

    def whole(self, i: Instruction, data: Data) -> list[Instr]:
        return self.part(i, data, 0, self.types.facts(data.type).vectors)

    def vectors(self, i: Instruction, index: int, wanted: Type) -> list[Instr]:
        """An operand of any type, which must have the shape of `wanted`."""
        found = self.whole(i, self.data(i, i.word(index)))
        self._check_shape(i, found, wanted, f"%{i.word(index)}")
        return found

    def vector_by_id(self, i: Instruction, id: int, kind: str = ANY, rows: int = 0) -> Instr:
        data = self.data(i, id)
        type = data.type
        fits = type.is_numeric and type.columns == 1 and rows in (0, type.rows)
        if not fits or kind not in (ANY, kind_of(type)):
            raise i.error(f"%{id} cannot be a {type}")
        return self.part(i, data, 0, 1)[0]

    def vector(self, i: Instruction, index: int, kind: str = ANY, rows: int = 0) -> Instr:
        """A scalar or vector; of `rows` components, unless that is 0."""
        return self.vector_by_id(i, i.word(index), kind, rows)

    def words_by_id(self, i: Instruction, id: int, kind: str, rows: int = 0) -> Instr:
        """The float or integer vector with this id, converted to 32 bits."""
        value, b = self.vector_by_id(i, id, kind, rows), self.b
        if value.bits == 32:
            return value
        if kind == FLOAT:
            return b.f2f32(value)
        return b.u2u32(value) if self.data(i, id).type.base[0] == "u" else b.i2i32(value)

    def words(self, i: Instruction, index: int, kind: str, rows: int = 0) -> Instr:
        return self.words_by_id(i, i.word(index), kind, rows)

    def matrix(self, i: Instruction, index: int) -> list[Instr]:
        data = self.data(i, i.word(index))
        if data.type.columns == 1:
            raise i.error(f"%{i.word(index)} is not a matrix")
        return self.whole(i, data)

    def integer(self, i: Instruction, id: int) -> int:
        """The bits of a scalar integer constant."""
        data = self.data(i, id)
        scalar = data.type.is_numeric and data.type.length == 0 and kind_of(data.type) == INTEGER
        if not scalar or not data.constants or data.constants[0].op is not op.LOAD_CONST:
            raise i.error(f"%{id} must be an integer constant")
        return data.constants[0].values[0]

    def pointer(self, i: Instruction, index: int) -> Pointer:
        found = self.meaning(i, i.word(index))
        if not isinstance(found, Pointer):
            raise i.error(f"%{i.word(index)} is not a pointer to a variable")
        return found

    def handle(self, i: Instruction, index: int) -> Handle:
        found = self.meaning(i, i.word(index))
        if not isinstance(found, Handle):
            raise i.error(f"%{i.word(index)} is not an image or sampler")
        return found

    def deref(self, i: Instruction, pointer: Pointer) -> Deref:
        b, root = self.b, pointer.root
        if isinstance(root, Variable):
            self.used_variables.add(root)
        place = b.deref_var(root) if isinstance(root, Variable) else root
        for id in pointer.indices:
            if place.type.base == "struct":
                place = b.deref_struct(place, self.integer(i, id))
            else:
                place = b.deref_array(place, self.words_by_id(i, id, INTEGER, 1))
        return place

    def _check_shape(self, i: Instruction, vectors: list[Instr], type: Type, what: str) -> None:
        leaves = self.types.leaves(i, type)
        if len(vectors) != len(leaves) or any(
            vector.components != leaf.rows or vector.bits != leaf.bits
            for vector, leaf in zip(vectors, leaves, strict=True)
        ):
            raise i.error(f"{what} is not a {type}")

    def begin(self, i: Instruction, result: int) -> None:
        """Gives what is built next the position of `i` and the decorations of `result`."""
        decorations = self.module.decorations(result)
        self.b.position = i.position
        self.b.mediump = "RelaxedPrecision" in decorations
        self.b.exact = self.all_exact or "NoContraction" in decorations

    def define(self, i: Instruction, result: Result) -> None:
        """Binds an instruction's result id to its value."""
        if result is None:
            return
        id = i.word(1)
        if id in self.globals:
            raise i.error(f"%{id} is defined twice")
        if not isinstance(result, Instr | list):
            self.locals[id] = result
            return
        vectors = [result] if isinstance(result, Instr) else result
        type = self.result_type(i)
        self._check_shape(i, vectors, type, "the result")
        data = self.locals.get(id)
        if not isinstance(data, Data):
            mediump = "RelaxedPrecision" in self.module.decorations(id)
            data = self.locals[id] = Data(type, mediump)
        elif data.type is not type:
            raise i.error(f"%{id} is defined twice")
        data.sites.append(Site(vectors, self.region, self.b.body, self.b.block))
        if data.homes is not None:
            self._send_home(i, data.homes, data.sites[-1])

    def define_constant(self, i: Instruction, result: Result) -> None:
        vectors = [result] if isinstance(result, Instr) else result
        if not isinstance(vectors, list) or any(
            vector.op is not op.LOAD_CONST and vector.op is not op.UNDEF for vector in vectors
        ):
            raise i.error("the result is not a constant")
        data = Data(self.result_type(i), True)
        self._check_shape(i, vectors, data.type, "the result")
        data.constants = vectors
        self.define_global(i, data)

    def define_global(self, i: Instruction, meaning: Meaning) -> None:
        if i.word(1) in self.globals:
            raise i.error(f"%{i.word(1)} is defined twice")
        self.globals[i.word(1)] = meaning
