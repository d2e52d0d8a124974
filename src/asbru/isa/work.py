"""What code asks of each pipeline of a shader core. The pipelines run side by side."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

# What a sample straight from a varying interpolates: two coordinates of 32 bits.
COORDINATE_CHANNELS: Final = 4


class Work(NamedTuple):
    """For one thread: arithmetic steps, memory accesses, 16-bit varying channels and samples.

    On Valhall, each arithmetic step also counts on the one of three units that runs it.
    """

    arithmetic: float = 0
    load_store: float = 0
    varying: float = 0
    texture: float = 0
    fma: float = 0
    cvt: float = 0
    sfu: float = 0


def total_work(pieces: Iterable[Work]) -> Work:
    return Work(*[sum(column) for column in zip(*pieces, strict=True)])


def cycles_for(work: Work, rates: Work) -> Work:
    return Work(*[count / rate if rate else 0.0 for count, rate in zip(work, rates, strict=True)])
