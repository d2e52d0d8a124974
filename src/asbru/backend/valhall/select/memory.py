"""Selects Valhall's buffer addresses, atomics, image accesses and vertex outputs."""

from __future__ import annotations

from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Source
from asbru.backend.select.emitter import Emitter, results_of
from asbru.backend.select.memory import ATOMIC_OPERATIONS, mark_write
from asbru.backend.valhall import ops as valhall
from asbru.isa.valhall import abi as tables
from asbru.source import slots


def _handle(e: Emitter, table: int, index: Source) -> Source:
    return e.add(index, e.pool.integer(tables.handle(table, 0)))


def select_buffer_address(e: Emitter, buffer: Source, offset: Source) -> list[Source]:
    operands = [offset, _handle(e, tables.STORAGE_BUFFER_TABLE, buffer)]
    return results_of(e.shared(valhall.LEA_BUFFER, 2, operands))


def select_atomic(
    e: Emitter, operation: str, address: list[Source], data: list[Source], space: int
) -> Source:
    modifiers = {"seg": "wls" if space == ops.SHARED else "none"}
    if operation == "add" and data[0].constant() == 1:
        message = e.append(valhall.ATOM_ONE, 1, address, modifiers | {"atomic": "ainc"})
    else:
        modifiers["atomic"] = ATOMIC_OPERATIONS.get(operation, "axchg")
        message = e.append(valhall.ATOM, 1, address + data[::-1], modifiers)
    return Source(mark_write(message, space).defs[0])


def select_image(
    e: Emitter, image: Source, texel: list[Source], is_load: bool, kind: str, count: int
) -> Instr:
    xy, z, layer = texel
    if layer.constant() != 0:
        z = e.pack_halves(z.with_lane("h0"), layer.with_lane("h0"))
    operands = [xy, z, _handle(e, tables.IMAGE_TABLE, image)]
    if not is_load:
        return e.shared(valhall.LEA_TEX, 3, operands)
    load = e.append(valhall.LD_TEX, count, operands, {"register_format": kind})
    load.components = count
    return load


def select_vertex_output(e: Emitter, slot: int, data: list[Source]) -> None:
    """The hardware allocates the memory for outputs, and gives each vertex an index into it."""
    index, bits, offset = e.preloaded(tables.OUTPUT_INDEX), 32 * len(data), 0
    if slot == slots.POINT_SIZE:
        index, bits = e.add(index, e.pool.integer(tables.POINT_SIZE_INDEX)), 16
        data = [e.op(ops.V2F32_TO_V2F16, data * 2)]
    elif slot != slots.POSITION:
        offset = e.info.varying_offset(slot)
    address = results_of(e.shared(valhall.LEA_OUTPUT, 2, [index]))
    hint = "estream" if slot >= slots.FIRST_VARYING else "istream"
    modifiers = {"seg": "none", "memory_access": hint}
    e.append(ops.STORE, 0, address + data, modifiers, {"offset": offset}).bits = bits
