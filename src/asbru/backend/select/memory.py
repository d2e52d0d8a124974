"""Selects loads, stores and atomics on buffers, shared memory and private memory."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Source
from asbru.backend.select.emitter import Emitter, results_of
from asbru.backend.select.runs import Run
from asbru.isa.metadata import Sysval
from asbru.nir import ir
from asbru.nir.access import is_volatile
from asbru.source.limits import UNIFORM_BLOCK_BYTES

# For each of NIR's address spaces: the `seg` modifier, and what orders its accesses.
SPACES: Final = {
    "ubo": ("ubo", 0),
    "shared": ("wls", ops.SHARED),
    "scratch": ("tl", ops.SCRATCH),
    "ssbo": ("none", ops.GLOBAL),
    "global": ("none", ops.GLOBAL),
}
ATOMIC_OPERATIONS: Final = {
    "add": "aadd",
    "imin": "asmin",
    "imax": "asmax",
    "umin": "aumin",
    "umax": "aumax",
    "and": "aand",
    "or": "aor",
    "xor": "axor",
}


def system_words(e: Emitter, first: Sysval, index: Source, total: int, count: int) -> list[Source]:
    """Words of the system value `index` places after `first`, in a row of `total`."""
    pool = e.pool
    if index.constant() >= 0:
        number = first.index + index.constant()
        return pool.system(Sysval(first.name, number, first.dimensions, first.array), count)
    row = pool.integer(pool.system_offset(first, total))
    srcs = [e.add(e.shift_left(index, 4), row), pool.integer(pool.system_buffer)]
    return constant_words(e, srcs, "ubo", count)


def constant_words(e: Emitter, address: list[Source], segment: str, count: int) -> list[Source]:
    load = e.shared(ops.LOAD, count, address, {"seg": segment})
    load.bits = 32 * count
    return results_of(load)


def storage_buffer(e: Emitter, index: ir.Instr, count: int) -> list[Source]:
    """The first `count` of: address low, address high, size."""
    return system_words(e, Sysval("SSBO"), e.word(index), len(e.interface.storage_blocks), count)


def offset_address(e: Emitter, base: list[Source], offset: Source) -> list[Source]:
    """A 64-bit addition."""
    if offset.constant() == 0:
        return base
    low = e.add(base[0], offset)
    carry = e.op(ops.ICMP_U32, [low, offset], {"cmpf": "lt"})
    return [low, e.add(base[1], carry)]


def _address(e: Emitter, space: str, srcs: list[ir.Instr], offset: int) -> list[Source]:
    """The two address operands, from the address sources of an intrinsic."""
    constant = e.pool.integer(offset)
    if space == "global":
        return offset_address(e, e.results[srcs[0]], constant)
    return _located(e, space, srcs[:-1], e.add(e.word(srcs[-1]), constant))


def _located(e: Emitter, space: str, buffer: list[ir.Instr], offset: Source) -> list[Source]:
    if space == "ssbo":
        return e.target.select_buffer_address(e, buffer[0], offset)
    return [offset, e.word(buffer[0]) if space == "ubo" else e.pool.zero]


def _lanes(registers: list[Source], count: int, bits: int) -> list[Source]:
    if bits == 32:
        return registers
    each, prefix = 32 // bits, "h" if bits == 16 else "b"
    return [registers[i // each].with_lane(f"{prefix}{i % each}") for i in range(count)]


def _block_size(e: Emitter, index: int) -> int:
    """A block with no members was inferred from NIR, and its size is only a guess."""
    blocks = e.interface.uniform_blocks
    is_declared = index < len(blocks) and len(blocks[index].members) > 0
    return blocks[index].size if is_declared else UNIFORM_BLOCK_BYTES


def mark_access(load: Instr, space: int, origin: ir.Instr) -> Instr:
    """A volatile load is ordered like a write, and stays even if its result is unused."""
    load.reads = space
    if space and is_volatile(origin):
        load.writes, load.effect = space, True
    return load


def mark_write(instr: Instr, space: int) -> Instr:
    """A write stays on its side of every discard, except that private memory is never seen."""
    instr.writes = space
    instr.reads = 0 if space == ops.SCRATCH else ops.COVERAGE
    return instr


def _load(e: Emitter, space: str, address: list[Source], bits: int, origin: ir.Instr) -> Instr:
    load = e.append(ops.LOAD, (bits + 31) // 32, address, {"seg": SPACES[space][0]})
    load.bits = bits
    return mark_access(load, SPACES[space][1], origin)


def store(e: Emitter, space: str, address: list[Source], data: list[Source], bits: int) -> None:
    message = e.append(ops.STORE, 0, address + data, {"seg": SPACES[space][0]})
    mark_write(message, SPACES[space][1]).bits = bits


def _uniform(e: Emitter, buffer: int, offset: int) -> Source:
    word = e.pool.uniform(buffer, offset)
    if buffer or offset not in e.info.halvable:
        return word
    uniform, place = e.info.halvable[offset]
    half = e.pool.half(0, place)
    e.job.optional_halves[half.value] = (uniform, word.value)
    return half


def select_load(e: Emitter, instr: ir.Instr, space: str) -> list[Source]:
    """Words of a uniform buffer become operands. `lower.uniforms` loads those not pushed."""
    bits = instr.components * instr.bits
    address = _address(e, space, instr.srcs, instr.number("base"))
    offset, buffer = address[0].constant(), address[1].constant()
    if space == "ubo" and buffer >= 0 and offset >= 0 and offset % 4 == 0:
        # An unrolled iteration that never runs may read past the block, and pushing always reads.
        end = _block_size(e, buffer)
        words = [
            _uniform(e, buffer, at) if at < end else e.pool.zero
            for at in range(offset, offset + (bits + 7) // 8, 4)
        ]
    else:
        words = results_of(_load(e, space, address, bits, instr))
    return _lanes(words, instr.components, instr.bits)


def packed_words(e: Emitter, value: ir.Instr) -> list[Source]:
    parts = e.results[value]
    if value.bits == 32 or len(parts) == 1:
        return e.words_of(value)
    if value.bits == 8:
        return [e.pack_bytes(e.words_of(value))]
    pairs = [e.pack_halves(parts[i], parts[i + 1]) for i in range(0, len(parts) - 1, 2)]
    return [*pairs, e.raw(parts[-1], 16)] if len(parts) % 2 else pairs


def select_store(e: Emitter, instr: ir.Instr, space: str) -> None:
    value = instr.srcs[0]
    data = packed_words(e, value)
    address = _address(e, space, instr.srcs[1:], instr.number("base"))
    store(e, space, address, data, value.components * value.bits)


def select_run(e: Emitter, run: Run) -> None:
    """One message for all the accesses. Sets the results of each load."""
    leader = run.leader
    space = leader.instr.op.name.partition("_")[2]
    root = e.pool.zero if leader.root is None else e.word(leader.root)
    address = _located(e, space, leader.buffer, e.add(root, e.pool.integer(run.start)))
    if leader.is_store:
        data = [word for access in run.accesses for word in e.words_of(access.instr.srcs[0])]
        store(e, space, address, data, 32 * run.words)
        return
    words = results_of(_load(e, space, address, 32 * run.words, leader.instr))
    for access in run.accesses:
        first, last = (access.start - run.start) // 4, (access.end - run.start) // 4
        e.results[access.instr] = words[first:last]


def select_atomic(e: Emitter, instr: ir.Instr, space: str, operation: str) -> list[Source]:
    count = 2 if space == "ssbo" else 1
    address = _address(e, space, instr.srcs[:count], instr.number("base"))
    return atomic(e, operation, address, instr.srcs[count:], SPACES[space][1])


def atomic(
    e: Emitter, operation: str, address: list[Source], data: list[ir.Instr], space: int
) -> list[Source]:
    if data[0].bits != 32 or operation not in {*ATOMIC_OPERATIONS, "exchange", "comp_swap"}:
        raise e.unsupported(f"the {data[0].bits}-bit atomic operation '{operation}'")
    return [e.target.select_atomic(e, operation, address, [e.word(each) for each in data], space)]
