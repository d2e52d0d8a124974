"""Loads, stores and atomics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from asbru.execute.errors import ExecutionError
from asbru.execute.resources.memory import load_uniform
from asbru.execute.simulator.alu.form import UnknownBehaviourError
from asbru.execute.simulator.alu.segments import SEGMENT_BASES
from asbru.execute.simulator.bifrost.scoreboard import start_access
from asbru.execute.simulator.group import Access
from asbru.execute.simulator.messages.private import load_private, store_private
from asbru.execute.simulator.messages.site import Effect, Site, does, tainted
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.words import Array, Mask, Word, causes_of, constant, make_taint

# For each `atom_opc`: the operation on memory, and the value that leaves any other unchanged.
_ATOMICS: Final = {
    "aadd": ("iadd", 0),
    "asmin": ("imin", 0x7FFF_FFFF),
    "asmax": ("imax", 0x8000_0000),
    "aumin": ("umin", 0xFFFF_FFFF),
    "aumax": ("umax", 0),
    "aand": ("iand", 0xFFFF_FFFF),
    "aor": ("ior", 0),
    "axor": ("ixor", 0),
}


def global_address(low: Word, high: Word) -> Array:
    address: Array = high.bits().astype(np.uint64) << 32 | low.bits()
    return address


def _locate(threads: Threads, site: Site, low: Word, high: Word, size: int, writes: bool) -> Access:
    """Which memory an address lies in, and where."""
    space, addresses = site.form["seg"], global_address(low, high)
    if space not in SEGMENT_BASES:
        space = "global"
        first = addresses.item(int(np.argmax(threads.real())) if addresses.size > 1 else 0)
        for segment, base in SEGMENT_BASES.items():
            if 0 <= first - base < 1 << 32:
                space, addresses = segment, addresses - np.uint64(base)
    access = Access(space, addresses, size, writes)
    # A wild address in a segment is harmless until the value that it loads is used.
    if writes or space == "global":
        threads.require(causes_of(low, high), "the address")
    start_access(threads, access)
    return access


def _read(threads: Threads, site: Site, access: Access, mask: Mask) -> list[Word]:
    space, addresses, size, _ = access
    if space == "tl":
        return load_private(threads, addresses, size, mask)
    if space == "wls":
        return threads.shared.load(addresses, size, mask, site.clause)
    try:
        loaded = threads.resources.memory.load(addresses, size, mask)
    except ExecutionError:
        # A helper's address may be extrapolated to anything.
        loaded = threads.resources.memory.load(addresses, size, threads.real(mask))
    return [Word(bits) for bits in loaded]


def _write(threads: Threads, access: Access, words: Sequence[Word], mask: Mask) -> None:
    space, addresses, size, _ = access
    if space == "tl":
        store_private(threads, addresses, words, size, mask)
    elif space == "wls":
        threads.shared.store(addresses, words, size, mask)
    else:
        for number, word in enumerate(words):
            causes = word.causes() if size - 4 * number > 2 else word.half_causes(0)
            threads.require(causes, "the value stored")
        threads.resources.memory.store(
            addresses, [word.bits() for word in words], size, threads.real(mask)
        )


def _read_uniforms(threads: Threads, offset: Word, buffer: Word, size: int) -> list[Word]:
    def read(index: int, _: Mask) -> list[Word]:
        data = threads.resources.ubos.get(index)
        if data is None:
            raise ExecutionError(f"uniform buffer {index} is not bound")
        if threads.shader.ubo_count and not threads.shader.ubo_mask >> index & 1:
            raise ExecutionError(f"uniform buffer {index} is not in `ubo_mask`, so it is not bound")
        return [Word(bits) for bits in load_uniform(data, offset.bits(), size)]

    threads.require(buffer.causes(), "the uniform buffer's number")
    return threads.for_each(buffer.bits(), threads.group.mask, (size + 3) // 4, read)


def _placed(site: Site, loaded: Word) -> list[Word]:
    """Extend a scalar, or move it to its byte or half, as `lane_dest` says."""
    form, place = site.form, site.form["lane_dest"]
    wide = loaded.bits().astype(np.int64)
    if form["extend"] == "sext":
        wide = wide << 64 - form.bits >> 64 - form.bits
    causes = loaded.causes() if form.bits == 32 else loaded.half_causes(0)
    if place[0] in "wd":
        words = [wide, wide >> 32] if place[0] == "d" else [wide]
        return tainted([Word(word.astype(np.uint32)) for word in words], causes)
    width = 8 if place[0] == "b" else 16
    shift = width * int(place[1])
    bits = ((wide & (1 << width) - 1) << shift).astype(np.uint32)
    halves = (causes, site.padding()) if shift < 16 else (site.padding(), causes)
    return [Word(bits, None, make_taint(*halves))]


@does("LOAD")
def _load(site: Site) -> Effect:
    size = site.form.bits // 8

    def effect(threads: Threads, low: Word, high: Word) -> None:
        causes = causes_of(low, high)
        if site.form["seg"] == "ubo":
            words = _read_uniforms(threads, low, high, size)
        else:
            mask = threads.defined(causes)
            access = _locate(threads, site, low, high, size, False)
            words = _read(threads, site, access, mask) if mask.any() else [low] * ((size + 3) // 4)
        if site.form.has("lane_dest"):
            words = _placed(site, words[0])
        threads.deliver(site.staging, tainted(words, causes))

    return effect


@does("STORE")
def _store(site: Site) -> Effect:
    size = site.form.bits // 8

    def effect(threads: Threads, low: Word, high: Word) -> None:
        words = threads.staged(site.staging, (size + 3) // 4)
        _write(threads, _locate(threads, site, low, high, size, True), words, threads.group.mask)

    return effect


def _update(
    threads: Threads, access: Access, operation: str, value: Word, expected: Word | None = None
) -> Word:
    """A 32-bit atomic. Gives the old values."""
    threads.require(causes_of(value, expected or value), "the atomic's operand")
    mask = np.broadcast_to(threads.real(), threads.count)
    wanted = None if expected is None else expected.bits()
    if access.space == "tl":
        raise UnknownBehaviourError("an atomic on thread-local memory")
    if access.space == "wls":
        return threads.shared.atomic(operation, access.addresses, value.bits(), mask, wanted)
    memory = threads.resources.memory
    return Word(memory.atomic(operation, access.addresses, value.bits(), mask, wanted))


def _exchange_wide(
    threads: Threads, site: Site, access: Access, new: list[Word], expected: list[Word]
) -> list[Word]:
    """A 64-bit exchange, in rounds in which no two lanes share an address."""
    threads.require(causes_of(*new, *expected), "the atomic's operand")
    waiting = np.broadcast_to(threads.real(), threads.count).copy()
    addresses = np.broadcast_to(access.addresses, threads.count)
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
            _write(threads, access, new, turn)
    return old


@does("AXCHG", "ACMPXCHG", "ACMPSTORE")
def _exchange(site: Site) -> Effect:
    count, compares = site.form.bits // 32, site.form.stem != "AXCHG"

    def effect(threads: Threads, low: Word, high: Word) -> None:
        words = threads.staged(site.staging, 2 * count if compares else count)
        access = _locate(threads, site, low, high, 4 * count, True)
        if count == 2:
            old = _exchange_wide(threads, site, access, words[:2], words[2:])
        else:
            old = [_update(threads, access, "cmpxchg" if compares else "xchg", *words)]
        if site.form.stem != "ACMPSTORE":
            threads.deliver(site.staging, old)

    return effect


@does("ATOM_CX")
def _atomic(site: Site) -> Effect:
    """Its operands are followed by those of the tuple's ATOM_C, which must be the same."""
    first = site.partner
    if first is None or not first.stem.startswith("ATOM_C") or first.bits != 32:
        raise UnknownBehaviourError("ATOM_CX without a 32-bit ATOM_C in its tuple")
    option, implied = first["atom_opc"], first.stem.startswith("ATOM_C1")
    operation, identity = _ATOMICS["aadd" if option in ("ainc", "adec") else option.rstrip("1")]
    step = constant(0xFFFF_FFFF if option == "adec" else 1)

    def effect(threads: Threads, low: Word, high: Word, given: Word, *mirrored: Word) -> None:
        value = step if implied else threads.staged(site.staging, 1)[0]
        pairs = [*zip((low, high, value), mirrored, strict=False)]
        for ours, theirs in pairs if implied else [*pairs, (value, given)]:
            message = f"{first.name}, ATOM_CX and its staging register must have the same operands"
            threads.forbid(ours.bits() != theirs.bits(), message)
        old = _update(threads, _locate(threads, site, low, high, 4, True), operation, value)
        if first.stem.endswith("RETURN"):
            # Only ATOM_POST may combine the two, so the old value is not where one would guess.
            threads.deliver(site.staging, [constant(identity), old])

    return effect


@does("LD_GCLK")
def _clock(site: Site) -> Effect:
    def effect(threads: Threads) -> None:
        issued = threads.batch.counts.tuples
        threads.deliver(site.staging, [constant(issued & 0xFFFF_FFFF), constant(issued >> 32)])

    return effect
