"""Valhall's loads, stores and atomics. Shared and private memory are ordinary addresses."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from asbru.execute.errors import ExecutionError
from asbru.execute.resources.memory import NOWHERE
from asbru.execute.simulator.group import Access
from asbru.execute.simulator.messages.memory import (
    ATOMICS,
    address_words,
    atomic,
    atomic_wide,
    extend_loaded,
    global_address,
    load,
    locate,
    read_uniforms,
    store,
)
from asbru.execute.simulator.messages.site import Effect, tainted
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.valhall.records import is_output, store_output
from asbru.execute.simulator.valhall.site import ProgramEffects, ProgramSite, changed, index_in
from asbru.execute.simulator.values import (
    ZERO,
    Array,
    Mask,
    Word,
    causes_of,
    constant,
    either,
    make_taint,
)
from asbru.isa.valhall import abi

EFFECTS: Final = ProgramEffects()

# Where shared (wls) and private (tl) memory appear. Neither crosses a 4 GiB boundary.
SEGMENT_BASES: Final = {"wls": 0xFFF0_5A00_0000, "tl": 0xFFF4_A500_0000}
_UNIFORM_BUFFERS: Final = 0xFFE0_0000_0000  # each is mapped when its address is first asked for
_ALL_ONES: Final = constant(0xFFFF_FFFF)


def offset_address(site: ProgramSite, low: Word, high: Word) -> Array:
    addresses, offset = global_address(low, high), site.instruction.immediates["offset"]
    if not offset:
        return addresses
    return np.where(addresses == NOWHERE, addresses, addresses + np.uint64(offset % (1 << 64)))


def _locate(
    threads: Threads, site: ProgramSite, low: Word, high: Word, size: int, writes: bool
) -> Access:
    addresses, causes = offset_address(site, low, high), causes_of(low, high)
    access = locate(threads, "global", addresses, causes, size, writes)
    if access.space == "tl":
        crosses = access.addresses % abi.PRIVATE_PIECE_BYTES + size > abi.PRIVATE_PIECE_BYTES
        message = "an access to private memory crosses a 16-byte boundary"
        threads.forbid(crosses, message, threads.effective(threads.defined(causes)))
    return access


def storing_lanes(threads: Threads, site: ProgramSite) -> Mask:
    return threads.group.mask if site.variant["memory_access"] == "force" else threads.effective()


def _placed(site: ProgramSite, words: list[Word]) -> list[Word]:
    """Loaded bytes as they arrive in registers."""
    variant = site.variant
    if variant.bits == 48:
        taint = make_taint(words[1].half_causes(0), site.padding())
        return [words[0], Word(words[1].bits(), None, taint)]
    if variant["lane_dest"] == "identity" or (variant.bits, variant["lane_dest"]) == (32, "w0"):
        return words
    extension = "zext" if variant.has("unsigned") else "sext"
    return extend_loaded(replace(site, variant=changed(variant, extend=extension)), words[0])


@EFFECTS.define("LOAD")
def _load(site: ProgramSite) -> Effect:
    size = site.variant.bits // 8

    def effect(threads: Threads, low: Word, high: Word) -> None:
        causes = causes_of(low, high)
        access, mask = _locate(threads, site, low, high, size, False), threads.defined(causes)
        words = load(threads, site, access, mask) if mask.any() else [low] * ((size + 3) // 4)
        threads.deliver(site.staging, tainted(_placed(site, words), causes))

    return effect


@EFFECTS.define("STORE")
def _store(site: ProgramSite) -> Effect:
    size = site.variant.bits // 8

    def effect(threads: Threads, low: Word, high: Word) -> None:
        words = threads.staged(site.staging, (size + 3) // 4)
        if is_output(threads, high):
            threads.require(causes_of(low, high), "the address")
            store_output(threads, site, offset_address(site, low, high), words, size)
        else:
            access = _locate(threads, site, low, high, size, True)
            store(threads, access, words, storing_lanes(threads, site))

    return effect


def _names_uniforms(threads: Threads, handles: Word) -> bool:
    """Whether the first lane that matters names a uniform buffer. The others must agree."""
    first = int(np.argmax(threads.effective()))
    table = int(handles.bits().take(first, mode="clip")) >> abi.TABLE_SHIFT
    return table == abi.UNIFORM_BUFFER_TABLE


def _buffer_addresses(threads: Threads, offsets: Array, handles: Word, size: int) -> list[Word]:
    """NOWHERE, in the lanes where `size` bytes from the offset are not all in the buffer."""
    resources, is_uniform = threads.resources, _names_uniforms(threads, handles)
    what = "uniform buffer" if is_uniform else "storage buffer"

    def find(index: int, _: Mask) -> list[Word]:
        if index not in (resources.ubos if is_uniform else resources.ssbos):
            raise ExecutionError(f"{what} {index} is not bound")
        if is_uniform:
            data = resources.ubos[index].copy()
            start, length = resources.memory.map(data, _UNIFORM_BUFFERS + (index << 24)), len(data)
        else:
            start, length = resources.ssbos[index].address, resources.ssbos[index].size
        wide = offsets.astype(np.uint64)
        return address_words(np.where(wide + size <= length, wide + start, np.uint64(NOWHERE)))

    table = abi.UNIFORM_BUFFER_TABLE if is_uniform else abi.STORAGE_BUFFER_TABLE
    threads.require(handles.causes(), "the buffer's handle")
    indices = index_in(threads, handles, table, f"{what}s").bits()
    return threads.for_each(indices, threads.group.mask, 2, find)


@EFFECTS.define("LEA_BUFFER")
def _buffer_address(site: ProgramSite) -> Effect:
    def effect(threads: Threads, offset: Word, handles: Word) -> None:
        words = _buffer_addresses(threads, offset.bits(), handles, 1)
        threads.deliver(site.staging, tainted(words, offset.causes()))

    return effect


def _load_storage(
    threads: Threads, site: ProgramSite, offset: Word, handles: Word, size: int
) -> list[Word]:
    starts = global_address(*_buffer_addresses(threads, offset.bits(), handles, 1))
    whole = global_address(*_buffer_addresses(threads, offset.bits(), handles, size))
    access, mask = locate(threads, "global", starts, None, size, False), threads.group.mask
    if (starts == whole).all():
        return load(threads, site, access, mask)
    words = []  # The end of the buffer cuts through the access: each word is in or out by itself.
    for at in range(0, size, 4):
        piece = min(size - at, 4)
        addresses = global_address(*_buffer_addresses(threads, offset.bits() + at, handles, piece))
        addresses = np.where(starts == NOWHERE, starts, addresses)
        words += load(threads, site, Access("global", addresses, piece, False), mask)
    return words


@EFFECTS.define("LD_BUFFER")
def _load_buffer(site: ProgramSite) -> Effect:
    size = site.variant.bits // 8

    def effect(threads: Threads, offset: Word, handles: Word) -> None:
        if _names_uniforms(threads, handles):
            indices = index_in(threads, handles, abi.UNIFORM_BUFFER_TABLE, "uniform buffers")
            words = read_uniforms(threads, offset, indices, size)
        else:
            words = _load_storage(threads, site, offset, handles, size)
        causes = either(offset.causes(), handles.causes())
        threads.deliver(site.staging, tainted(_placed(site, words), causes))

    return effect


@EFFECTS.define("ATOM", "ATOM_RETURN", "ATOM1_RETURN")
def _atomic(site: ProgramSite) -> Effect:
    instruction, count, option = site.instruction, site.variant.bits // 32, site.variant["atomic"]
    if option != "axchg":
        site.variant.refuse("compare")
    operation = "cmpxchg" if site.variant.has("compare") else ATOMICS[option]
    implied = [_ALL_ONES, _ALL_ONES] if option == "adec" else [constant(1), ZERO]

    def effect(threads: Threads, low: Word, high: Word) -> None:
        words = threads.staged(instruction.staging, instruction.staging_count) or implied[:count]
        access = _locate(threads, site, low, high, 4 * count, True)
        threads.forbid(access.addresses % (4 * count) != 0, "misaligned atomic")
        if count == 2:
            old = atomic_wide(threads, site, access, words[:2], words[2:], operation)
        else:
            old = [atomic(threads, access, operation, *words)]
        threads.deliver(instruction.destination, old[: instruction.result_count])

    return effect
