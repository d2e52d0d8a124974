"""Selects Bifrost's atomics, image accesses and vertex outputs."""

from __future__ import annotations

from asbru.backend.bifrost import ops as bifrost
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Source
from asbru.backend.mir.pool import ONE
from asbru.backend.select.emitter import Emitter, results_of
from asbru.backend.select.inputs import attribute_message
from asbru.backend.select.memory import ATOMIC_OPERATIONS, mark_write
from asbru.isa.abi import POSITION_FORMAT, conversion_descriptor
from asbru.isa.bifrost import abi


def select_atomic(
    e: Emitter, operation: str, address: list[Source], data: list[Source], space: int
) -> Source:
    if operation not in ATOMIC_OPERATIONS:
        op = bifrost.AXCHG if operation == "exchange" else bifrost.ACMPXCHG
        segment = {"seg": "wls" if space == ops.SHARED else "none"}
        swap = e.append(op, len(data), address + data[::-1], segment)
        return Source(mark_write(swap, space).defs[0])
    if space == ops.SHARED:  # Arithmetic atomics take only global addresses.
        address = results_of(e.shared(bifrost.SEG_ADD, 2, address, {"seg": "wls"}))
    modifiers = {"atom_opc": ATOMIC_OPERATIONS[operation]}
    if operation == "add" and data[0].constant() == 1:
        message = e.append(bifrost.ATOM_ONE, 2, address, {"atom_opc": "ainc"})
    else:
        message = e.append(bifrost.ATOM, 2, address + data * 2, modifiers)
    return e.op(bifrost.ATOM_POST, results_of(mark_write(message, space)), modifiers)


def select_image(
    e: Emitter, image: Source, texel: list[Source], is_load: bool, kind: str, count: int
) -> Instr:
    """Images follow the vertex attributes in one table."""
    operands = [
        texel[0],
        e.add(texel[1], texel[2]),
        e.add(image, e.pool.integer(e.info.attribute_count)),
    ]
    if not is_load:
        return e.shared(bifrost.LEA_IMAGE, 3, operands, {"register_format": kind})
    load = e.append(bifrost.LD_ATTR_TEX, count, operands, {"register_format": kind})
    load.components = count
    return load


def select_vertex_output(e: Emitter, slot: int, data: list[Source]) -> None:
    if e.program.name == "position":
        format = conversion_descriptor("f32", POSITION_FORMAT, e.gpu.arch)
        address = [e.preloaded(abi.POSITION_ADDRESS + word) for word in (0, 1)]
        place = [*address, e.pool.integer(format)]
        if data[3].constant() == ONE:  # A move would keep the viewport's uniforms out of its tuple.
            instance = e.preloaded(abi.INSTANCE_ID)  # As a float it is no NaN, so equals itself.
            data[3] = e.op(ops.FCMP, [instance, instance], {"cmpf": "eq", "result_type": "f1"})
    else:
        index = e.info.output_slots.index(slot)
        place = results_of(attribute_message(e, bifrost.LEA_ATTR, 3, index, "auto"))
    e.append(ops.ST_CVT, 0, place + data).components = len(data)
