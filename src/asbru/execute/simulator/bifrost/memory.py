"""Bifrost's loads, stores and atomics."""

from __future__ import annotations

from typing import Final

from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.bifrost.site import ClauseEffects, ClauseSite
from asbru.execute.simulator.group import Access
from asbru.execute.simulator.messages.memory import (
    ATOMICS,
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
from asbru.execute.simulator.values import (
    Word,
    causes_of,
    constant,
)

EFFECTS: Final = ClauseEffects()

# For each operation, the value that leaves any other unchanged.
_IDENTITIES: Final = {
    "imin": 0x7FFF_FFFF,
    "imax": 0x8000_0000,
    "umin": 0xFFFF_FFFF,
    "iand": 0xFFFF_FFFF,
}


def _locate(
    threads: Threads, site: ClauseSite, low: Word, high: Word, size: int, writes: bool
) -> Access:
    address = global_address(low, high)
    return locate(threads, site.variant["seg"], address, causes_of(low, high), size, writes)


@EFFECTS.define("LOAD")
def _load(site: ClauseSite) -> Effect:
    size = site.variant.bits // 8

    def effect(threads: Threads, low: Word, high: Word) -> None:
        causes = causes_of(low, high)
        if site.variant["seg"] == "ubo":
            words = read_uniforms(threads, low, high, size)
        else:
            mask = threads.defined(causes)
            access = _locate(threads, site, low, high, size, False)
            words = load(threads, site, access, mask) if mask.any() else [low] * ((size + 3) // 4)
        if site.variant.has("lane_dest"):
            words = extend_loaded(site, words[0])
        threads.deliver(site.staging, tainted(words, causes))

    return effect


@EFFECTS.define("STORE")
def _store(site: ClauseSite) -> Effect:
    size = site.variant.bits // 8

    def effect(threads: Threads, low: Word, high: Word) -> None:
        words = threads.staged(site.staging, (size + 3) // 4)
        access = _locate(threads, site, low, high, size, True)
        store(
            threads,
            access,
            words,
            threads.effective() if access.space == "global" else threads.group.mask,
        )

    return effect


@EFFECTS.define("AXCHG", "ACMPXCHG", "ACMPSTORE")
def _exchange(site: ClauseSite) -> Effect:
    count, compares = site.variant.bits // 32, site.variant.stem != "AXCHG"

    def effect(threads: Threads, low: Word, high: Word) -> None:
        words = threads.staged(site.staging, 2 * count if compares else count)
        access = _locate(threads, site, low, high, 4 * count, True)
        if count == 2:
            old = atomic_wide(threads, site, access, words[:2], words[2:])
        else:
            old = [atomic(threads, access, "cmpxchg" if compares else "xchg", *words)]
        if site.variant.stem != "ACMPSTORE":
            threads.deliver(site.staging, old)

    return effect


@EFFECTS.define("ATOM_CX")
def _atomic(site: ClauseSite) -> Effect:
    """Its operands are followed by those of the tuple's ATOM_C, which must be the same."""
    first = site.partner
    if first is None or not first.stem.startswith("ATOM_C") or first.bits != 32:
        raise UnknownBehaviourError("ATOM_CX without a 32-bit ATOM_C in its tuple")
    option, implied = first["atom_opc"], first.stem.startswith("ATOM_C1")
    operation, step = ATOMICS[option], constant(0xFFFF_FFFF if option == "adec" else 1)

    def effect(threads: Threads, low: Word, high: Word, given: Word, *mirrored: Word) -> None:
        value = step if implied else threads.staged(site.staging, 1)[0]
        pairs = [*zip((low, high, value), mirrored, strict=False)]
        for ours, theirs in pairs if implied else [*pairs, (value, given)]:
            message = f"{first.name}, ATOM_CX and its staging register must have the same operands"
            threads.forbid(ours.bits() != theirs.bits(), message)
        old = atomic(threads, _locate(threads, site, low, high, 4, True), operation, value)
        if first.stem.endswith("RETURN"):
            # Only ATOM_POST may combine the two, so the old value is not where one would guess.
            threads.deliver(site.staging, [constant(_IDENTITIES.get(operation, 0)), old])

    return effect


@EFFECTS.define("LD_GCLK")
def _clock(site: ClauseSite) -> Effect:
    def effect(threads: Threads) -> None:
        issued = threads.batch.counts.tuples
        threads.deliver(site.staging, [constant(issued & 0xFFFF_FFFF), constant(issued >> 32)])

    return effect
