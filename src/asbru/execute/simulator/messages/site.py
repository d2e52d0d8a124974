"""A message instruction at its place in the code, and how its data is packed in registers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from asbru.execute.arrays import Kind
from asbru.execute.simulator.alu.rounding import nearest_half
from asbru.execute.simulator.alu.variant import Variant
from asbru.execute.simulator.catalogue import Catalogue
from asbru.execute.simulator.undefined import Reason, cause
from asbru.execute.simulator.values import ZERO, Array, Causes, Half, Word, make_taint

Effect: TypeAlias = Callable[..., Word | None]
"""Takes the `Threads`, then a `Word` for each operand. Returns the ordinary result, if any."""


@dataclass(frozen=True, slots=True)
class Site:
    """`offset` locates it in the code, and `staging` is its first staging register."""

    variant: Variant
    offset: int
    staging: int

    @property
    def components(self) -> int:
        return 1 if self.variant["vecsize"] == "none" else int(self.variant["vecsize"][1])

    def padding(self) -> Causes:
        return np.array([cause(Reason.PADDING, self.offset)], np.uint32)


Effects = Catalogue[Callable[[Site], Effect]]


def is_narrow(register_format: str) -> bool:
    return register_format.endswith("16")


def kind_of(register_format: str) -> Kind:
    kinds: dict[str, Kind] = {"f": "f32", "s": "s32"}
    return kinds.get(register_format[0], "u32")


def register_count(components: int, register_format: str) -> int:
    return (components + 1) // 2 if is_narrow(register_format) else components


def to_registers(site: Site, components: Sequence[Array], register_format: str) -> list[Word]:
    """Pack 32-bit components as a message delivers them."""
    if not is_narrow(register_format):
        return [Word(component.view(np.uint32)) for component in components]
    if register_format == "f16":
        halves = [Half(value=nearest_half(component.view(np.float32))) for component in components]
    else:
        halves = [Half(component.astype(np.uint16)) for component in components]
    words = [Word(None, pair) for pair in zip(halves[::2], halves[1::2], strict=False)]
    if len(halves) % 2:
        words.append(Word(None, (halves[-1], ZERO.halves()[0]), make_taint(None, site.padding())))
    return words


def from_registers(words: Sequence[Word], count: int, register_format: str) -> list[Word]:
    """Unpack `count` components, widened to 32 bits."""
    if not is_narrow(register_format):
        return list(words[:count])
    components = []
    for index in range(count):
        word = words[index // 2]
        half = word.halves()[index % 2]
        if register_format == "f16":
            wide = half.value()
        else:
            wide = half.bits().view(np.int16 if register_format == "s16" else np.uint16)
            wide = wide.astype(np.int32)
        components.append(Word(wide.view(np.uint32)).tainted(word.half_causes(index % 2)))
    return components


def fixed_point(word: Word, half: int = 0) -> Array:
    """A signed 8.8 number."""
    value: Array = word.halves()[half].bits().view(np.int16) / np.float32(256)
    return value


def tainted(words: Sequence[Word], causes: Causes) -> list[Word]:
    return [word.tainted(causes) for word in words]
