"""Loads, stores and atomics, on global, shared (wls) and thread-local (tl) memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from asbru.execute.errors import ExecutionError
from asbru.execute.resources.memory import load_uniform
from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.group import Access
from asbru.execute.simulator.messages.private import load_private, store_private
from asbru.execute.simulator.messages.site import Site, tainted
from asbru.execute.simulator.races import Kind
from asbru.execute.simulator.scoreboard import start_access
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import (
    Array,
    Causes,
    Mask,
    Word,
    causes_of,
    make_taint,
)

ATOMICS: Final = {
    **dict.fromkeys(("aadd", "ainc", "adec"), "iadd"),
    "asmin": "imin",
    "asmax": "imax",
    "asmax1": "imax",
    "aumin": "umin",
    "aumax": "umax",
    "aumax1": "umax",
    "aand": "iand",
    "aor": "ior",
    "aor1": "ior",
    "axor": "ixor",
    "axchg": "xchg",
}
"""The operation of `Memory.atomic` for each modifier."""
_WIDE_ATOMICS: Final[dict[str, np.ufunc]] = {
    "iadd": np.add,
    **dict.fromkeys(("imin", "umin"), np.minimum),
    **dict.fromkeys(("imax", "umax"), np.maximum),
    "iand": np.bitwise_and,
    "ior": np.bitwise_or,
    "ixor": np.bitwise_xor,
}


def global_address(low: Word, high: Word) -> Array:
    address: Array = high.bits().astype(np.uint64) << 32 | low.bits()
    return address


def address_words(addresses: Array) -> list[Word]:
    return [Word(addresses.astype(np.uint32)), Word((addresses >> 32).astype(np.uint32))]


def locate(
    threads: Threads, space: str, addresses: Array, causes: Causes, size: int, writes: bool
) -> Access:
    """Start an access. A global address may turn out to lie in a segment."""
    if space not in threads.segments:
        space = "global"
        first = addresses.item(int(np.argmax(threads.effective())) if addresses.size > 1 else 0)
        for segment, base in threads.segments.items():
            if 0 <= first - base < 1 << 32:
                space, addresses = segment, addresses - np.uint64(base)
    access = Access(space, addresses, size, writes)
    # A wild address in a segment is harmless until the value that it loads is used.
    if writes or space == "global":
        threads.require(causes, "the address")
    start_access(threads, access)
    return access


def load(threads: Threads, site: Site, access: Access, mask: Mask) -> list[Word]:
    words = _read(threads, site, access, mask)
    threads.log(Kind.LOAD, access, mask)
    return words


def store(threads: Threads, access: Access, words: Sequence[Word], mask: Mask) -> None:
    _write(threads, access, words, mask)
    if access.space != "tl":
        threads.log(Kind.STORE, access, mask, [word.bits() for word in words])


def _read(threads: Threads, site: Site, access: Access, mask: Mask) -> list[Word]:
    space, addresses, size, _ = access
    if space == "tl":
        return load_private(threads, addresses, size, mask)
    if space == "wls":
        return threads.shared.load(addresses, size, mask, site.offset)
    try:
        loaded = threads.resources.memory.load(addresses, size, mask)
    except ExecutionError:
        # A helper's address may be extrapolated to anything.
        loaded = threads.resources.memory.load(addresses, size, threads.effective(mask))
    return [Word(bits) for bits in loaded]


def _write(threads: Threads, access: Access, words: Sequence[Word], mask: Mask) -> None:
    space, addresses, size, _ = access
    if space == "tl":
        store_private(threads, addresses, words, size, mask)
    elif space == "wls":
        threads.shared.store(addresses, words, size, mask, threads.sending.offset)
    else:
        for number, word in enumerate(words):
            causes = word.causes() if size - 4 * number > 2 else word.half_causes(0)
            threads.require(causes, "the value stored", mask)
        threads.resources.memory.store(addresses, [word.bits() for word in words], size, mask)


def read_uniforms(threads: Threads, offset: Word, buffer: Word, size: int) -> list[Word]:
    def read(index: int, _: Mask) -> list[Word]:
        data = threads.resources.ubos.get(index)
        if data is None:
            raise ExecutionError(f"uniform buffer {index} is not bound")
        if threads.shader.ubo_count and not threads.shader.ubo_mask >> index & 1:
            raise ExecutionError(f"uniform buffer {index} is not in `ubo_mask`, so it is not bound")
        return [Word(bits) for bits in load_uniform(data, offset.bits(), size)]

    threads.require(buffer.causes(), "the uniform buffer's number")
    return threads.for_each(buffer.bits(), threads.group.mask, (size + 3) // 4, read)


def extend_loaded(site: Site, loaded: Word) -> list[Word]:
    """Extend a scalar, or move it to its byte or half, as `lane_dest` says."""
    variant, place = site.variant, site.variant["lane_dest"]
    wide = loaded.bits().astype(np.int64)
    if variant["extend"] == "sext":
        wide = wide << 64 - variant.bits >> 64 - variant.bits
    causes = loaded.causes() if variant.bits == 32 else loaded.half_causes(0)
    if place[0] in "wd":
        words = [wide, wide >> 32] if place[0] == "d" else [wide]
        return tainted([Word(word.astype(np.uint32)) for word in words], causes)
    width = 8 if place[0] == "b" else 16
    shift = width * int(place[1])
    bits = ((wide & (1 << width) - 1) << shift).astype(np.uint32)
    halves = (causes, site.padding()) if shift < 16 else (site.padding(), causes)
    return [Word(bits, None, make_taint(*halves))]


def atomic(
    threads: Threads, access: Access, operation: str, value: Word, expected: Word | None = None
) -> Word:
    """A 32-bit atomic. Gives the old values."""
    threads.require(causes_of(value, expected or value), "the atomic's operand")
    mask = np.broadcast_to(threads.effective(), threads.count)
    wanted = None if expected is None else expected.bits()
    if access.space == "tl":
        raise UnknownBehaviourError("an atomic on thread-local memory")
    threads.log(Kind.ATOMIC if expected is None else Kind.SWAP, access, mask)
    if access.space == "wls":
        return threads.shared.atomic(operation, access.addresses, value.bits(), mask, wanted)
    memory = threads.resources.memory
    return Word(memory.atomic(operation, access.addresses, value.bits(), mask, wanted))


def atomic_wide(
    threads: Threads,
    site: Site,
    access: Access,
    new: list[Word],
    expected: list[Word],
    operation: str = "xchg",
) -> list[Word]:
    """A 64-bit atomic, in rounds in which no two lanes share an address."""
    threads.require(causes_of(*new, *expected), "the atomic's operand")
    waiting = np.broadcast_to(threads.effective(), threads.count).copy()
    addresses = np.broadcast_to(access.addresses, threads.count)
    threads.log(Kind.SWAP if expected else Kind.ATOMIC, access, threads.group.mask)
    old = new
    while waiting.any():
        lanes, turn = np.flatnonzero(waiting), np.zeros(threads.count, np.bool_)
        turn[lanes[np.unique(addresses[lanes], return_index=True)[1]]] = True
        found = [Word(word.bits()) for word in _read(threads, site, access, turn)]
        old = [word.where(turn, earlier) for word, earlier in zip(found, old, strict=True)]
        waiting &= ~turn
        for word, wanted in zip(found, expected, strict=False):
            turn &= word.bits() == wanted.bits()
        if turn.any():
            _write(threads, access, _updated(operation, found, new), turn)
    return old


def _updated(operation: str, old: list[Word], operand: list[Word]) -> list[Word]:
    if operation not in _WIDE_ATOMICS:
        return operand
    dtype = np.int64 if operation in ("imin", "imax") else np.uint64
    a, b = (global_address(*pair).view(dtype) for pair in (old, operand))
    return address_words(_WIDE_ATOMICS[operation](a, b))
