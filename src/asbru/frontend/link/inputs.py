"""Assigns attribute indices, and emits the loads of attributes and interpolated varyings."""

from __future__ import annotations

from typing import Final

from asbru.frontend.link.matching import Problems
from asbru.frontend.link.ports import Port, Vector, assign_locations
from asbru.frontend.link.usage import is_vector, root_of
from asbru.frontend.shapes import innermost
from asbru.nir import op
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr
from asbru.passes.analyses.derefs import path_to
from asbru.source.diagnostics import SourceError
from asbru.source.interface import Attribute

_ATTRIBUTE_LOCATIONS: Final = 32


def place_attributes(ports: list[Port], may_alias: bool, problems: Problems) -> list[Attribute]:
    """Number the locations that are read densely, in order."""
    ports = [port for port in ports if port.used]
    assign_locations(ports, _ATTRIBUTE_LOCATIONS, problems, may_alias)
    read = [
        (location, vector)
        for port in ports
        for location, vector in enumerate(port.vectors, port.location)
        if vector.first_use is not None
    ]
    locations = sorted({location for location, _ in read})
    for location, vector in read:
        vector.slot = locations.index(location)
    attributes = []
    for port in sorted(ports, key=lambda port: port.location):
        type, first = innermost(port.type), port.vectors[0]
        base = first.word_type.removesuffix("32")
        indices = [vector.slot for vector in port.vectors]
        attributes.append(
            Attribute(
                port.name, base, type.rows, type.columns, port.location, indices, first.component
            )
        )
    return attributes


def narrowed(b: Builder, words: Instr, vector: Vector) -> Instr:
    """Converts 32-bit components to the vector's declared width."""
    if vector.type.bits == 32:
        return words
    if vector.type.base == "float16":
        return b.f2f16(words)
    return b.u2u16(words) if vector.type.bits == 16 else b.u2u8(words)


def load_flat(b: Builder, vector: Vector) -> Instr:
    return b.intrinsic(
        "load_input",
        [b.imm_int(0)],
        vector.type.rows,
        base=vector.slot,
        component=vector.component,
        dest_type=vector.word_type,
    )


class FragmentInputs:
    def __init__(self, ports: list[Port]) -> None:
        self._vectors = [vector for port in ports for vector in port.vectors]
        highp = {
            v.slot for v in self._vectors if not v.mediump or v.interpolation == "noperspective"
        }
        for vector in self._vectors:
            vector.mediump = vector.slot not in highp

    def load(
        self, b: Builder, vector: Vector, place: str = "", where: Instr | None = None
    ) -> Instr:
        """`place` is the suffix of a `load_barycentric_*` intrinsic; by default as declared."""
        b.mediump = vector.mediump
        if vector.slot < 0:
            # The vertex shader never writes it.
            return b.constant((0,) * vector.type.rows, 32)
        if vector.interpolation == "flat":
            return load_flat(b, vector)
        place = place or str(vector.qualifiers.get("sampling", "pixel"))
        if place == "sample":
            b.shader.properties["sample_shading"] = 1
        b.mediump = False
        weights = b.intrinsic(f"load_barycentric_{place}", [where] if where else [], 2)
        b.mediump = vector.mediump
        value = b.intrinsic(
            "load_interpolated_input",
            [weights, b.imm_int(0)],
            vector.type.rows,
            base=vector.slot,
            component=vector.component,
        )
        if vector.interpolation != "noperspective":
            return value
        return b.fmul(value, _reciprocal_w(b, where if place == "at_offset" else None))

    def interpolate_at(self, b: Builder, instr: Instr) -> Instr:
        """Lowers `interp_deref_at_*`. A dynamic index selects among every element it could name."""
        path, variable = path_to(instr.srcs[0]), root_of(instr.srcs[0])
        component = path.pop() if len(path) > 1 and is_vector(path[-2].type) else None
        place = instr.op.name.removeprefix("interp_deref_").replace("at_centroid", "centroid")
        result: Instr | None = None
        for vector in self._vectors:
            if vector.variable is not variable:
                continue
            chosen = _is_named_by(b, vector, path)
            if chosen.op is op.LOAD_CONST and not chosen.values[0]:
                continue
            words = self.load(b, vector, place, instr.srcs[1] if len(instr.srcs) > 1 else None)
            value = narrowed(b, words, vector)
            result = value if result is None else b.bcsel(chosen, value, result)
        if result is None:
            raise SourceError("only a fragment shader's input can be interpolated", b.position)
        return result if component is None else pick_component(b, result, component.srcs[1])


def pick_component(b: Builder, vector: Instr, index: Instr) -> Instr:
    picked = b.channel(vector, 0)
    for number in range(1, vector.components):
        picked = b.bcsel(b.ieq(index, number), b.channel(vector, number), picked)
    return picked


def _is_named_by(b: Builder, vector: Vector, path: list[Deref]) -> Instr:
    condition = b.imm_bool(True)
    for number, step in zip(vector.steps, path[1:], strict=False):
        if step.op is op.DEREF_ARRAY:
            condition = b.iand(condition, b.ieq(step.srcs[1], number))
        elif step.values[0] != number:
            return b.imm_bool(False)
    return condition


def _reciprocal_w(b: Builder, offset: Instr | None) -> Instr:
    centre = b.channel(b.intrinsic("load_frag_coord", [], 4), 3)
    if offset is None:
        return centre
    # 1/w is linear in the window, so its derivatives carry it to the offset exactly.
    across = b.fmul(b.fddx(centre), b.channel(offset, 0))
    return b.fadd(b.fadd(centre, across), b.fmul(b.fddy(centre), b.channel(offset, 1)))
