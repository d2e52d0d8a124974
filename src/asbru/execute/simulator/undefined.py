"""Why a value is undefined: one number that travels with it, and is explained if it does harm."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Final


class Reason(IntEnum):
    """Where two undefined values meet, the later reason here is the one that is kept."""

    PADDING = 1
    FAU = 2
    UNSET = 3
    BLENDED = 4
    SKIPPED = 5
    PRIVATE = 6
    SHARED = 7
    RACE = 8
    BARYCENTRICS = 9
    PASSTHROUGH = 10
    LATENCY = 11
    VARYING = 12
    LAST_USE = 13
    NOT_WAITED = 14


_TEXTS: Final = {
    Reason.PADDING: "the message in {place} leaves that part of its result undefined",
    Reason.FAU: "it comes from a FAU word that nothing fills",
    Reason.UNSET: "r{register} is neither preloaded nor written before it is read",
    Reason.BLENDED: "the BLEND in {place} destroyed r{register}",
    Reason.SKIPPED: "a texture instruction with skip gives helper lanes no result",
    Reason.PRIVATE: "it comes from thread-local memory that was never stored",
    Reason.SHARED: "it comes from shared memory that was never stored",
    Reason.BARYCENTRICS: "{place} retrieves barycentrics that are not stored",
    Reason.PASSTHROUGH: "{place} reads a passthrough that carries no result",
    Reason.LATENCY: "{place} reads r{register} through a port in the tuple after its write",
    Reason.VARYING: "it comes from a varying that the vertex shader stored undefined",
    Reason.LAST_USE: "r{register} is read after {place} marked its last use",
    Reason.NOT_WAITED: "missing wait: r{register} is read while the message in {place} "
    "may still be writing it",
}
_PLACE_MASK: Final = (1 << 22) - 1


def cause(reason: Reason, offset: int = 0, register: int = 0) -> int:
    """`offset` is that of the code to blame, a multiple of 8 bytes."""
    return reason << 28 | (offset >> 3 & _PLACE_MASK) << 6 | register


def reason_of(number: int) -> Reason:
    return Reason(number >> 28)


def explain(number: int, name_of: Callable[[int], str]) -> str:
    """For every reason but a race, which has two places."""
    place = name_of((number >> 6 & _PLACE_MASK) << 3)
    return _TEXTS[reason_of(number)].format(place=place, register=number & 63)
