"""An instruction without its operands: a name and modifiers, from which an operation is built.

Modifiers have Bifrost's names. One that ends in a digit belongs to that operand.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final, NamedTuple, TypeAlias

from asbru.execute.simulator.catalogue import Catalogue
from asbru.execute.simulator.values import Word

Operation: TypeAlias = Callable[..., Word]
"""Takes one `Word` for each operand."""

_TYPE: Final = re.compile(r"(?:v(\d))?([fisu])(\d+)")
_SELECTORS: Final = ("swz", "widen", "lane", "lanes", "swap", "replicate")


class UnknownBehaviourError(Exception):
    """Nobody has published what this instruction, or this use of it, does."""


class FloatMode(NamedTuple):
    """What a clause or program says about all its floats. Those of the `flushed` widths have no
    denormals.
    """

    flushed: tuple[int, ...] = ()
    suppress_inf: bool = False
    suppress_nan: bool = False


class Variant:
    """`kind` (f, s or u), `bits` and `lanes` describe the type that ends the name."""

    __slots__ = ("bits", "kind", "lanes", "mode", "modifiers", "name")

    def __init__(self, name: str, modifiers: dict[str, str], mode: FloatMode) -> None:
        self.name = name
        self.modifiers = modifiers
        self.mode = mode
        self.lanes, element = parse_type(name.partition(".")[2] or "u32")
        self.kind, self.bits = element[0], int(element[1:])

    def __hash__(self) -> int:
        return hash((self.name, self.mode, *self.modifiers.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variant) and all(
            getattr(self, field) == getattr(other, field) for field in ("name", "modifiers", "mode")
        )

    @property
    def stem(self) -> str:
        return self.name.partition(".")[0]

    @property
    def type(self) -> str:
        return f"{self.kind}{self.bits}"

    def __getitem__(self, modifier: str) -> str:
        return self.modifiers.get(modifier, "none")

    def has(self, modifier: str) -> bool:
        return self[modifier] != "none"

    def refuse(self, modifier: str, *options: str) -> None:
        """Stop if `modifier` is one of `options`, or is set at all if none are given."""
        if self[modifier] in options if options else self.has(modifier):
            raise UnknownBehaviourError(f"{self.name} with {modifier} = {self[modifier]}")

    def part(self, operand: int, lane: int, bits: int) -> tuple[int, int]:
        """The width and number of the part of an operand that feeds a lane of `bits` bits."""
        for selector in _SELECTORS:
            option = self[f"{selector}{operand}"]
            if option != "none":
                return 16 if option[0] == "h" else 8, int(option[1 + lane])
        return bits, lane


def parse_type(text: str) -> tuple[int, str]:
    """`v2i16` is 2 lanes of `u16`: where the sign does not matter, lanes are unsigned."""
    found = _TYPE.fullmatch(text.lower())
    assert found, text
    return int(found[1] or 1), found[2].replace("i", "u") + found[3]


Builder: TypeAlias = Callable[[Variant], Operation]
Operations = Catalogue[Builder]
