"""Maps symbols to NIR variables, and loads and stores whole values. A *place* is a deref."""

from __future__ import annotations

from itertools import accumulate

from asbru.frontend.glsl.preprocess.lexer import SourceMap
from asbru.frontend.glsl.tree import MEDIUM, Symbol
from asbru.frontend.shapes import contains, is_basic, is_vector, vectors
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr, Shader, Variable
from asbru.source.types import Type


def fits_in_values(type: Type) -> bool:
    """Whether a symbol that never changes can be SSA values, with no variable."""
    return is_basic(type) or not contains(type, ("array", "sampler", "image", "atomic_uint"))


def constant_value(b: Builder, type: Type, patterns: tuple[int, ...]) -> list[Instr]:
    if is_vector(type):
        return [b.constant(patterns, 1 if type.base == "bool" else 32)]
    value: list[Instr] = []
    start = 0
    for vector in vectors(type):
        value.append(b.constant(patterns[start : start + vector.rows], vector.bits))
        start += vector.rows
    return value


def _vector_places(b: Builder, place: Deref, found: list[Deref]) -> None:
    type = place.type
    if is_vector(type):
        found.append(place)
    elif type.base == "struct":
        for number in range(type.length):
            _vector_places(b, b.deref_struct(place, number), found)
    else:
        for number in range(type.length):
            _vector_places(b, b.deref_array(place, number), found)


def load(b: Builder, place: Deref) -> list[Instr]:
    if is_vector(place.type):
        return [b.load_deref(place)]
    places: list[Deref] = []
    _vector_places(b, place, places)
    return [b.load_deref(part) for part in places]


def store(b: Builder, place: Deref, value: list[Instr]) -> None:
    places: list[Deref] = []
    _vector_places(b, place, places)
    for number, part in enumerate(places):
        b.store_deref(part, value[number])


class Target:
    """An l-value: a deref, or the listed `components` of one."""

    __slots__ = ("components", "place")

    def __init__(self, place: Deref, components: list[int]) -> None:
        self.place = place
        self.components = components

    def read(self, b: Builder) -> list[Instr]:
        value = load(b, self.place)
        return [b.swizzle(value[0], self.components)] if self.components else value

    def write(self, b: Builder, value: list[Instr]) -> None:
        components = self.components
        if not components:
            store(b, self.place, value)
            return
        rows = range(self.place.type.rows)
        spread = [components.index(row) if row in components else 0 for row in rows]
        mask = sum([1 << component for component in components])
        b.store_deref(self.place, b.swizzle(value[0], spread), mask)


class Globals:
    """The shader's variables. `aliases` maps a declaration to its twin in an earlier source."""

    def __init__(self, shader: Shader, source_map: SourceMap) -> None:
        self.shader = shader
        self.source_map = source_map
        self.aliases: dict[Symbol, Symbol] = {}
        self._variables: dict[Symbol, Variable] = {}
        self._tables: dict[tuple[str, tuple[int, ...]], Variable] = {}
        self._field_starts: dict[Type, list[int]] = {}

    def first_vector(self, struct: Type, field: int) -> int:
        """Where a member starts in a value of the struct."""
        if struct not in self._field_starts:
            sizes = [len(vectors(each.type)) for each in struct.fields]
            self._field_starts[struct] = list(accumulate(sizes, initial=0))
        return self._field_starts[struct][field]

    def variable(self, symbol: Symbol) -> Variable:
        symbol = self.aliases.get(symbol, symbol)
        found = self._variables.get(symbol)
        if found is None:
            mode = "temp" if symbol.storage == "global" else symbol.storage
            position = self.source_map.position(symbol.place)
            found = Variable(symbol.name, symbol.type, mode, symbol.precision == MEDIUM, position)
            found.qualifiers = dict(symbol.qualifiers)
            self._variables[symbol] = found
            self.shader.variables.append(found)
        return found

    def table(self, b: Builder, type: Type, patterns: tuple[int, ...]) -> Variable:
        """A variable that holds a constant, so that it can be indexed."""
        found = self._tables.get((type.name, patterns))
        if found is None or not _same_structs(found.type, type):
            found = Variable("constant", type, "temp", False, b.position)
            found.initial = list(patterns)
            self._tables[type.name, patterns] = found
            self.shader.variables.append(found)
        return found


def _same_structs(first: Type, second: Type) -> bool:
    """Whether two types of one name are the same; scopes may give a name to several."""
    return _same_structs(first.inner, second.inner) if first.base == "array" else first is second
