"""Assigns render targets to a fragment shader's outputs, and emits either stage's output stores."""

from __future__ import annotations

from typing import Final

from asbru.frontend.link.fixed_function import FixedFunction
from asbru.frontend.link.matching import Problems
from asbru.frontend.link.ports import Port, Vector, assign_locations
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr
from asbru.source import slots, state

VERTEX_SLOTS: Final = {"gl_Position": slots.POSITION, "gl_PointSize": slots.POINT_SIZE}
_FRAGMENT_SLOTS: Final = {
    "gl_FragColor": 0,
    "gl_FragData": 0,
    "gl_FragDepth": slots.DEPTH,
    "gl_FragDepthEXT": slots.DEPTH,
    "gl_FragStencilRefARB": slots.STENCIL,
    "gl_SampleMask": slots.SAMPLE_MASK,
    "gl_SecondaryFragColorEXT": slots.SECOND_SOURCE,
    "gl_SecondaryFragDataEXT": slots.SECOND_SOURCE,
}
_CLAMPED: Final = (
    "gl_FrontColor",
    "gl_BackColor",
    "gl_FrontSecondaryColor",
    "gl_BackSecondaryColor",
)


def place_fragment_outputs(ports: list[Port], fixed: FixedFunction, problems: Problems) -> None:
    if any("pixel_local" in port.qualifiers for port in ports):
        ports = [port for port in ports if port.used]
        for port in ports:
            is_colour = _FRAGMENT_SLOTS.get(port.name, 0) in (0, slots.SECOND_SOURCE)
            if is_colour and "pixel_local" not in port.qualifiers:
                message = f"cannot write both '{port.name}' and pixel local storage"
                problems.add(message, port.position)
    for port in ports:
        if port.name == "gl_FragColor" and port.used:
            port.repeat(fixed.consult(state.RENDER_TARGETS, 1))
        if port.name in _FRAGMENT_SLOTS:
            port.place(_FRAGMENT_SLOTS[port.name])
            room = slots.RENDER_TARGETS if _FRAGMENT_SLOTS[port.name] == 0 else 1
            for vector in port.vectors[room:]:
                vector.slot = -1
        elif port.built_in and port.used:
            problems.add(f"{port.name} is not supported", port.position)
    for index, first_slot, room in [(0, 0, slots.RENDER_TARGETS), (1, slots.SECOND_SOURCE, 1)]:
        declared = [p for p in ports if not p.built_in and p.qualifiers.get("index", 0) == index]
        assign_locations(declared, room, problems)
        for port in declared:
            port.place(first_slot + port.location)


def _widened(b: Builder, vector: Vector) -> Instr:
    value = b.load_deref(vector.deref(b))
    if value.bits == 32:
        return value
    if vector.word_type == "float32":
        return b.f2f32(value)
    return b.i2i32(value) if vector.word_type == "int32" else b.u2u32(value)


def _final_value(b: Builder, port: Port, vector: Vector, position: Vector | None) -> Instr:
    value = _widened(b, vector)
    if port.name in _CLAMPED:
        value = b.fsat(value)
    if position is not None and vector.interpolation == "noperspective":
        # The hardware always divides by w as it interpolates.
        b.mediump = vector.mediump = False
        value = b.fmul(value, b.channel(b.load_deref(position.deref(b)), 3))
    return value


def store_outputs(b: Builder, ports: list[Port]) -> None:
    """One store for each slot that is written, in the order of slots."""
    position = next((p.vectors[0] for p in ports if p.name == "gl_Position" and p.used), None)
    by_slot: dict[int, list[tuple[Vector, Instr]]] = {}
    for port in ports:
        for vector in port.vectors:
            if vector.slot >= 0 and vector.first_use is not None:
                b.position, b.mediump, b.exact = vector.first_use, vector.mediump, vector.exact
                value = _final_value(b, port, vector, position)
                by_slot.setdefault(vector.slot, []).append((vector, value))
    for slot in sorted(by_slot):
        _store_slot(b, slot, by_slot[slot])


def _store_slot(b: Builder, slot: int, parts: list[tuple[Vector, Instr]]) -> None:
    first, whole = parts[0]
    b.position = first.first_use or b.position
    b.mediump = all(vector.mediump for vector, _ in parts)
    b.exact = any(vector.exact for vector, _ in parts)
    mask = (1 << whole.components) - 1
    if len(parts) > 1 or first.component:
        channels = {
            vector.component + index: b.channel(value, index)
            for vector, value in parts
            for index in range(value.components)
        }
        mask = sum([1 << component for component in channels])
        whole = b.vec([channels.get(n) or b.undef(1, 32) for n in range(mask.bit_length())])
    b.intrinsic(
        "store_output",
        [whole, b.imm_int(0)],
        base=slot,
        component=0,
        write_mask=mask,
        src_type=first.word_type,
    )
