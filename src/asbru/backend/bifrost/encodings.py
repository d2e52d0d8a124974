"""Whether a unit can encode an instruction with its operands' modifiers, and how."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir.ir import Source
from asbru.isa.bifrost.encoding.fields import encodable
from asbru.isa.bifrost.encoding.table import ADD, FMA, Spec, lookup

_LANE_MODIFIERS: Final = ("widen", "swz", "lane", "lanes", "swap", "replicate")


class Encoding:
    __slots__ = ("modifiers", "spec")

    def __init__(self, spec: Spec, modifiers: dict[str, str]) -> None:
        self.spec = spec
        self.modifiers = modifiers


class _Known:
    """A tree with a level for the name, and for each modifier. Finding a leaf allocates nothing."""

    __slots__ = ("by_shapes", "children")

    def __init__(self) -> None:
        self.children: dict[str, _Known] = {}
        self.by_shapes: dict[int, list[Encoding | None]] = {}

    def child(self, word: str) -> _Known:
        found = self.children.get(word)
        if found is None:
            found = self.children[word] = _Known()
        return found


_MEMO: Final = _Known()


def encodings(name: str, srcs: list[Source], modifiers: dict[str, str]) -> list[Encoding | None]:
    """The encoding on the FMA unit and that on the ADD unit, where there is one."""
    known = _MEMO.child(name)
    if modifiers:
        for modifier, option in modifiers.items():
            known = known.child(modifier).child(option)
    shapes = 0
    for src in reversed(srcs):
        shapes = shapes * 64 + src.shape()
    found = known.by_shapes.get(shapes)
    if found is None:
        found = [_encode(lookup(unit, name), srcs, modifiers) for unit in (FMA, ADD)]
        known.by_shapes[shapes] = found
    return found


def _encode(spec: Spec | None, srcs: list[Source], given: dict[str, str]) -> Encoding | None:
    if spec is None:
        return None
    wanted = dict(given)
    for index, src in enumerate(srcs):
        if src.neg:
            wanted[f"neg{index}"] = "neg"
        if src.abs:
            wanted[f"abs{index}"] = "abs"
        if src.lane:
            names = [f"{n}{index}" for n in _LANE_MODIFIERS if f"{n}{index}" in spec.modifiers]
            if not names:
                return None
            # An instruction on pairs reads a lone half in both lanes.
            options = spec.modifiers[names[0]].options
            wanted[names[0]] = src.lane if src.lane in options else src.lane + src.lane[1:]
    modifiers: dict[str, str] = {}
    for name, option in wanted.items():
        declared = spec.modifiers.get(name)
        if declared is None or option not in declared.options:
            return None
        if option != declared.default:
            modifiers[name] = option
    return Encoding(spec, modifiers) if encodable(spec, modifiers) else None
