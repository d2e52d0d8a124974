"""Fragments with no rasteriser: each quad lies in a triangle of its own, and none is clipped."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Final

import numpy as np

from asbru.execute.arrays import ZERO, Floats, Kind, Words, widened_half

_WINDOWS: Final = ((16, 8), (16, 8), (4, 4), (256, 128))
_HELPER_SHARE: Final = 0.06


@lru_cache(maxsize=8)
def _weights(seed: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Quads range from a sliver of their triangle to all of it, so levels of detail vary."""
    lane = np.arange(count)
    extent = np.exp2(np.random.default_rng(seed).uniform(-7, -1, count))[lane & ~3]
    return extent * (lane & 1), extent * (lane >> 1 & 1)


def spread_over_quads(vertices: Words, seed: int, flat: bool = False) -> Words:
    """Interpolate across each quad between the first three of its own four vertices."""
    if len(vertices) == 1:
        return vertices
    first = np.arange(len(vertices)) & ~3
    if flat:
        return vertices.take(first)
    a, b, c = (vertices.view(np.float32).take(first + n, mode="clip") for n in range(3))
    across, up = _weights(seed, len(vertices))
    with np.errstate(all="ignore"):  # The words may be integers, and so any float.
        return np.asarray(a + (b - a) * across + (c - a) * up, np.float32).view(np.uint32)


@dataclass
class GivenFragments:
    """The engines' `Fragments`, with `varyings` that are per pixel or, failing that, per vertex."""

    count: int
    seed: int
    varyings: dict[int, list[Words]]
    per_vertex: bool
    targets: dict[int, Kind] = field(default_factory=dict)
    with_helpers: bool = True

    def __post_init__(self) -> None:
        random, lane = np.random.default_rng(self.seed), np.arange(self.count)
        first = lane & ~3
        window = _WINDOWS[random.integers(len(_WINDOWS))]
        x, y = (2 * random.integers(side // 2, size=self.count)[first] for side in window)
        self.x: Words = (x + (lane & 1)).astype(np.uint32)
        self.y: Words = (y + (lane >> 1 & 1)).astype(np.uint32)
        helpers = (random.random(self.count) < _HELPER_SHARE) & (lane != first)
        self.covered = ~(helpers & self.with_helpers)
        self.front_facing = (random.random(self.count) < 0.5)[first]
        self.primitive_id: Words = (lane >> 2).astype(np.uint32)
        corners = random.uniform(0.1, 1, (4, self.count)).astype(np.float32).view(np.uint32)
        self._z, self._w, *self._point = (
            spread_over_quads(row, self.seed).view(np.float32) for row in corners
        )

    def varying(
        self,
        index: int,
        component: int,
        offset: tuple[Floats, Floats] | None = None,
        perspective: bool = True,
        half: int | None = None,
    ) -> Floats:
        return self._moved(self._values(index, component, False, half).view(np.float32), offset)

    def flat_varying(self, index: int, component: int) -> Words:
        return self._values(index, component, flat=True)

    def frag_z(self) -> Floats:
        return self._z

    def frag_w(self, offset: tuple[Floats, Floats] | None = None) -> Floats:
        return self._moved(self._w, offset)

    def point_coord(self) -> list[Floats]:
        return self._point

    def read_color(self, target: int) -> list[Words]:
        numbers = np.random.default_rng([self.seed, target]).integers(64, size=(4, self.count))
        if self.targets.get(target, "f32") == "f32":
            return list((numbers / 64).astype(np.float32).view(np.uint32))
        return list(numbers.astype(np.uint32))

    def _values(self, index: int, component: int, flat: bool, half: int | None = None) -> Words:
        values = self.varyings[index][component] if index in self.varyings else ZERO
        values = widened_half(values, half)
        return spread_over_quads(values, self.seed, flat) if self.per_vertex else values

    def _moved(self, centres: Floats, offset: tuple[Floats, Floats] | None) -> Floats:
        if offset is None:
            return centres
        first = np.arange(len(centres)) & ~3
        origin, right, above = (centres.take(first + n, mode="clip") for n in range(3))
        return centres + (right - origin) * offset[0] + (above - origin) * offset[1]
