"""Flattens a stage's input and output variables into the units that get locations and slots.

A `Port` is what matches between stages: a variable, or one member of an interface block. A `Vector`
is what fills one slot: `out mat3 m[2]` is one port of six vectors.
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.link.matching import Problems, public_name
from asbru.frontend.link.usage import Usage, is_vector
from asbru.frontend.shapes import innermost, vector_count
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Shader, Variable
from asbru.source import limits
from asbru.source.diagnostics import Position, SourceError
from asbru.source.interface import CLIP_TEST, CULL_TEST
from asbru.source.types import Type

_ATTRIBUTES: Final = ("gl_Vertex", "gl_Normal", "gl_Color", "gl_SecondaryColor", "gl_FogCoord")
# Each built-in fragment input that is a varying, with the vertex output that feeds it.
BUILT_IN_VARYINGS: Final = {
    "gl_Color": "gl_FrontColor",
    "gl_SecondaryColor": "gl_FrontSecondaryColor",
    **{name: name for name in ("gl_BackColor", "gl_BackSecondaryColor")},
    **{name: name for name in ("gl_TexCoord", "gl_FogFragCoord")},
    **{name: name for name in ("gl_ClipDistance", "gl_CullDistance", CLIP_TEST, CULL_TEST)},
}


class Vector:
    """A scalar, vector or column, reached from `variable` by the fields and elements in `steps`.

    `first_use` is None if the shader never touches it. `slot` is -1 until it has a place.
    """

    __slots__ = (
        "component",
        "first_use",
        "mediump",
        "qualifiers",
        "slot",
        "steps",
        "type",
        "variable",
    )

    def __init__(
        self,
        variable: Variable,
        steps: list[int],
        type: Type,
        mediump: bool,
        qualifiers: dict[str, int | str],
    ) -> None:
        self.variable = variable
        self.steps = steps
        self.type = type
        self.mediump = mediump or type.bits == 16
        self.qualifiers = qualifiers
        self.first_use: Position | None = None
        self.slot = -1
        self.component = int(qualifiers.get("component", 0))

    @property
    def interpolation(self) -> str:
        if not self.type.base.startswith("float"):
            return "flat"
        return str(self.qualifiers.get("interpolation", "smooth"))

    @property
    def exact(self) -> bool:
        return "invariant" in self.qualifiers or "precise" in self.qualifiers

    @property
    def word_type(self) -> str:
        """The 32-bit type in which it is loaded or stored."""
        return self.type.base.rstrip("0123456789") + "32"

    def deref(self, b: Builder) -> Deref:
        place = b.deref_var(self.variable)
        for step in self.steps:
            if place.type.base == "struct":
                place = b.deref_struct(place, step)
            else:
                place = b.deref_array(place, b.imm_int(step))
        return place


class Port:
    """An input or output variable, or one member of an input or output block."""

    __slots__ = ("location", "name", "position", "qualifiers", "type", "vectors")

    def __init__(
        self,
        name: str,
        variable: Variable,
        steps: list[int],
        type: Type,
        mediump: bool,
        qualifiers: dict[str, int | str],
    ) -> None:
        self.name = name
        self.type = type
        self.position = variable.position
        self.qualifiers = qualifiers
        self.location = int(qualifiers.get("location", -1))
        self.vectors: list[Vector] = []
        self._flatten(variable, steps, type, mediump, qualifiers)

    def _flatten(
        self,
        variable: Variable,
        steps: list[int],
        type: Type,
        mediump: bool,
        qualifiers: dict[str, int | str],
    ) -> None:
        if is_vector(type):
            self.vectors.append(Vector(variable, steps, type, mediump, qualifiers))
        elif type.base == "struct":
            for number, field in enumerate(type.fields):
                merged = {**qualifiers, **field.qualifiers}
                self._flatten(variable, [*steps, number], field.type, field.mediump, merged)
        elif not type.length:
            raise SourceError(f"'{self.name}' needs an array size", self.position)
        else:
            for number in range(type.length):
                self._flatten(variable, [*steps, number], type.inner, mediump, qualifiers)

    @property
    def built_in(self) -> bool:
        return self.name.startswith("gl_")

    @property
    def used(self) -> bool:
        return any(vector.first_use is not None for vector in self.vectors)

    def repeat(self, count: int) -> None:
        """Broadcasts the port's one vector to `count` slots, as for gl_FragColor."""
        only = self.vectors[0]
        for _ in range(count - 1):
            self._flatten(only.variable, only.steps, only.type, only.mediump, only.qualifiers)
            self.vectors[-1].first_use = only.first_use

    def place(self, first_slot: int) -> None:
        for number, vector in enumerate(self.vectors):
            vector.slot = first_slot + number


def _members(variable: Variable) -> list[Port]:
    ports: list[Port] = []
    location = int(variable.qualifiers.get("location", -1))
    for number, field in enumerate(variable.type.fields):
        built_in = field.name.startswith("gl_")
        name = field.name if built_in else f"{variable.type.name}.{field.name}"
        qualifiers = {**variable.qualifiers, "location": location, **field.qualifiers}
        port = Port(name, variable, [number], field.type, field.mediump, qualifiers)
        ports.append(port)
        location = port.location + len(port.vectors) if port.location >= 0 else -1
    return ports


def ports_of(usage: Usage, *modes: str) -> list[Port]:
    """Every port that is declared, used or not."""
    ports: list[Port] = []
    for variable in usage.shader.variables:
        if variable.mode not in modes:
            continue
        name, type = public_name(variable), variable.type
        if vector_count(type) > limits.INTERFACE_ENTRIES:
            message = f"'{name}' has more than {limits.INTERFACE_ENTRIES} vectors"
            raise SourceError(message, variable.position)
        if innermost(type).bits == 64:
            message = f"'{name}': 64-bit inputs and outputs are not supported"
            raise SourceError(message, variable.position)
        if "block" in variable.qualifiers and type.base == "struct":
            own = _members(variable)
        else:
            own = [Port(name, variable, [], type, variable.mediump, variable.qualifiers)]
        uses = usage.vectors(variable)
        for number, vector in enumerate([vector for port in own for vector in port.vectors]):
            vector.first_use = uses.get(number)
        ports.extend(own)
    return ports


class StagePorts:
    """`inputs` holds attributes or varyings, and `system` all else that is only read."""

    def __init__(self, shader: Shader) -> None:
        self.shader = shader
        self.usage = Usage(shader)
        self.inputs: list[Port] = []
        self.system: list[Port] = []
        for port in ports_of(self.usage, "in", "system"):
            (self.inputs if _is_fed(port, shader.stage) else self.system).append(port)
        self.outputs: list[Port] = []
        for port in ports_of(self.usage, "out"):
            first = port.vectors[0]
            is_local = "pixel_local" in port.qualifiers
            is_kept = is_local and not self.usage.writes_member(first.variable, first.steps[0])
            (self.system if is_kept else self.outputs).append(port)


def _is_fed(port: Port, stage: str) -> bool:
    """Whether an input is an attribute or a varying, rather than a system value."""
    if stage == "vertex":
        name = port.name
        return not port.built_in or name in _ATTRIBUTES or name.startswith("gl_MultiTexCoord")
    return stage == "fragment" and (not port.built_in or port.name in BUILT_IN_VARYINGS)


def assign_locations(
    ports: list[Port], most: int, problems: Problems, may_alias: bool = False
) -> None:
    """Check the explicit locations, and give the other ports the lowest ones that are free."""
    taken: dict[int, int] = {}
    for port in sorted(ports, key=lambda port: port.location < 0):
        count = len(port.vectors)
        if port.location < 0:
            port.location = 0
            while any(port.location + number in taken for number in range(count)):
                port.location += 1
        if port.location + count > most:
            problems.add(f"'{port.name}' does not fit in the {most} locations", port.position)
            return
        for location, vector in enumerate(port.vectors, port.location):
            mask = ((1 << vector.type.rows) - 1) << vector.component
            if mask > 15 or (taken.get(location, 0) & mask and not may_alias):
                what = "overflows" if mask > 15 else "overlaps another variable at"
                problems.add(f"'{port.name}' {what} location {location}", port.position)
                break
            taken[location] = taken.get(location, 0) | mask
