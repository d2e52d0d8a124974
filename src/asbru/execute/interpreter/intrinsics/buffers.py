"""Uniform and storage buffers, and global, shared and scratch memory."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

import numpy as np

from asbru.execute.arrays import Addresses, Bytes, Mask, Words
from asbru.execute.engine import StorageBuffer
from asbru.execute.errors import ExecutionError
from asbru.execute.interpreter.threads import Threads, handles
from asbru.execute.interpreter.values import UNSIGNED, Lanes, Vector, by_value, constant, width
from asbru.execute.resources.memory import NOWHERE, Memory, load_uniform
from asbru.nir.ir import Instr

ATOMICS: Final = {
    "add": "iadd",
    "and": "iand",
    "or": "ior",
    "xor": "ixor",
    "exchange": "xchg",
    "comp_swap": "cmpxchg",
    **{name: name for name in ("imin", "imax", "umin", "umax")},
}
_BARRIERS: Final = """control_barrier scoped_barrier group_memory_barrier memory_barrier nop
    memory_barrier_atomic_counter memory_barrier_buffer memory_barrier_image
    memory_barrier_shared"""
_UNSTATED_SIZE: Final = 1 << 12


@dataclass(slots=True)
class _Place:
    memory: Memory
    addresses: Addresses


def _unpacked(words: list[Words], instr: Instr) -> Vector:
    if instr.bits == 32:
        return words
    rows = np.stack(np.broadcast_arrays(*words), 1).view(UNSIGNED[instr.bits])
    return list(np.ascontiguousarray(rows.T[: instr.components]))


def _packed(value: Vector) -> list[Words]:
    padding = [np.zeros(1, value[0].dtype)] * (
        -len(value) * width(value[0]) % 32 // width(value[0])
    )
    rows = np.stack(np.broadcast_arrays(*value, *padding), 1)
    return list(rows.view(np.uint32).T)


def _result_size(instr: Instr) -> int:
    if instr.bits == 1:
        raise ExecutionError("a boolean in memory has 32 bits")
    return instr.components * instr.bits // 8


def _uniform_buffer(threads: Threads, index: int) -> Bytes:
    if index not in threads.resources.ubos:
        raise ExecutionError(f"uniform buffer {index} is not bound")
    return threads.resources.ubos[index]


def _storage_buffer(threads: Threads, index: int) -> StorageBuffer:
    if index not in threads.resources.ssbos:
        raise ExecutionError(f"storage buffer {index} is not bound")
    return threads.resources.ssbos[index]


def _read_uniform(threads: Threads, instr: Instr, indices: Lanes, offsets: Lanes) -> Vector:
    size = _result_size(instr)

    def read(index: int, mask: Mask) -> Vector:
        data = _uniform_buffer(threads, index)
        value = _unpacked(load_uniform(data, offsets, size), instr)
        return threads.model.spoiled(value, offsets > len(data) - size)

    return by_value(indices, threads.mask, read)


@handles("load_ubo")
def _load_ubo(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    return _read_uniform(threads, instr, sources[0][0], sources[1][0])


@handles("load_ubo_vec4")
def _load_ubo_vec4(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    offsets = sources[1][0] * 16 + instr.number("component") * instr.bits // 8
    return _read_uniform(threads, instr, sources[0][0], offsets)


@handles("load_uniform", "load_push_constant", "load_kernel_input")
def _load_default_block(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    return _read_uniform(threads, instr, constant(0), sources[0][0] + instr.number("base"))


@handles("get_ubo_size", "get_ssbo_size", "load_ssbo_address")
def _describe_buffer(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    def describe(index: int, mask: Mask) -> Vector:
        if instr.op.name == "get_ubo_size":
            return [constant(len(_uniform_buffer(threads, index)))]
        buffer = _storage_buffer(threads, index)
        if instr.op.name == "get_ssbo_size":
            return [constant(buffer.size)]
        return _unpacked(
            [constant(buffer.address & 0xFFFFFFFF), constant(buffer.address >> 32)], instr
        )

    return by_value(sources[0][0], threads.mask, describe)


def _checked(threads: Threads, start: Lanes, offsets: Lanes, size: int, limit: Lanes) -> Addresses:
    """Checks that accesses lie within `limit` bytes of `start`.

    Helper lanes outside are masked off.
    """
    offsets = offsets.astype(np.uint64)
    outside = offsets + np.uint64(size) > limit
    addresses = start.astype(np.uint64) + offsets
    if not outside.any():
        return addresses
    if (faults := outside & threads.writers).any():
        thread = int(np.argmax(faults))
        offset, end = (int(lanes[thread % len(lanes)]) for lanes in (offsets, limit))
        raise ExecutionError(f"offset {offset} is out of bounds: there are {end} bytes", thread)
    return np.where(outside, np.uint64(NOWHERE), addresses)


def _in_ssbo(threads: Threads, instr: Instr, where: list[Vector], size: int) -> _Place:
    def bounds(index: int, mask: Mask) -> Vector:
        buffer = _storage_buffer(threads, index)
        return [constant(buffer.address, 64), constant(buffer.size, 64)]

    start, limit = by_value(where[0][0], threads.mask, bounds)
    return _Place(threads.resources.memory, _checked(threads, start, where[1][0], size, limit))


def _in_global(threads: Threads, instr: Instr, where: list[Vector], size: int) -> _Place:
    addresses = where[0][0].astype(np.uint64) + np.uint64(instr.number("base"))
    return _Place(threads.resources.memory, addresses)


def _in_local(threads: Threads, space: str, owners: Lanes, offsets: Lanes, size: int) -> _Place:
    """Addresses in shared or scratch memory, where each workgroup or thread has a slice of one
    buffer.
    """
    limit = threads.shader.properties.get(f"{space}_size") or _UNSTATED_SIZE
    stride = limit + -limit % 16
    if space not in threads.local_addresses:
        data = threads.model.fresh_memory(stride * (int(owners[-1]) + 1))
        threads.local_addresses[space] = threads.local_memory.map(data)
    start = owners * stride + threads.local_addresses[space]
    return _Place(threads.local_memory, _checked(threads, start, offsets, size, constant(limit)))


def _in_shared(threads: Threads, instr: Instr, where: list[Vector], size: int) -> _Place:
    groups = threads.numbers // threads.workgroups.group_size
    return _in_local(threads, "shared", groups, where[0][0] + instr.number("base"), size)


def _in_scratch(threads: Threads, instr: Instr, where: list[Vector], size: int) -> _Place:
    """Addresses in scratch memory. GLSL makes an index out of bounds undefined, but no fault."""
    last = max((threads.shader.properties.get("scratch_size") or _UNSTATED_SIZE) - size, 0)
    return _in_local(threads, "scratch", threads.numbers, np.minimum(where[0][0], last), size)


_SPACES: Final[dict[str, Callable[[Threads, Instr, list[Vector], int], _Place]]] = {
    "ssbo": _in_ssbo,
    "global": _in_global,
    "shared": _in_shared,
    "scratch": _in_scratch,
}


@handles("load_global_constant", *(f"load_{space}" for space in _SPACES))
def _load(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    size = _result_size(instr)
    place = _SPACES[instr.op.name.split("_")[1]](threads, instr, sources, size)
    return _unpacked(place.memory.load(place.addresses, size, threads.mask), instr)


@handles(*(f"store_{space}" for space in _SPACES))
def _store(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    space, value = instr.op.name.removeprefix("store_"), sources[0]
    step, every = value[0].itemsize, (1 << len(value)) - 1
    written = instr.number("write_mask") & every or every
    place = _SPACES[space](threads, instr, sources[1:], step * written.bit_length())
    mask = threads.mask if space == "scratch" else threads.writers
    mask = mask & (place.addresses != NOWHERE)
    order = thread_order(threads)
    parts = [(0, value)]
    if written != every:
        parts = [(n, [lanes]) for n, lanes in enumerate(value) if written >> n & 1]
    for first, part in parts:
        addresses = place.addresses + np.uint64(first * step)
        words = [word[order] for word in _packed(part)]
        lasting = threads.model.lasting(addresses, mask) if space in ("ssbo", "global") else mask
        place.memory.store(addresses[order], words, step * len(part), lasting[order])
    return []


def thread_order(threads: Threads) -> slice:
    return slice(None, None, -1 if threads.model.reverses_threads else 1)


def atomic(
    threads: Threads, name: str, memory: Memory, addresses: Addresses, operands: list[Vector]
) -> Vector:
    if width(operands[0][0]) != 32:
        raise ExecutionError("only 32-bit atomics are supported")
    order = thread_order(threads)
    mask = np.broadcast_to(threads.writers, threads.count)[order]
    expected = operands[0][0][order] if name == "comp_swap" else None
    old = memory.atomic(ATOMICS[name], addresses[order], operands[-1][0][order], mask, expected)
    return threads.model.spoiled([old[order]], threads.helpers)


@handles(*(f"{space}_atomic_{name}" for space in ("ssbo", "global", "shared") for name in ATOMICS))
def _atomic(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    space, _, name = instr.op.name.partition("_atomic_")
    place = _SPACES[space](threads, instr, sources, 4)
    operands = sources[-2:] if name == "comp_swap" else sources[-1:]
    return atomic(threads, name, place.memory, place.addresses, operands)


@handles(*_BARRIERS.split())
def _barrier(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    """Nothing to wait for: threads run in lockstep, so all stores are visible."""
    threads.model.barrier()
    return []
