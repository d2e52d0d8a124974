"""Names and default precisions, in nested scopes."""

from __future__ import annotations

from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.tree import Symbol
from asbru.source.types import Type


class Scopes:
    """One table of the visible names; each scope records what it shadows. Depth 0 is global."""

    def __init__(self, precisions: dict[str, int]) -> None:
        self.visible: dict[str, Symbol | Type] = {}
        self.precisions = precisions
        self._hidden: list[dict[str, Symbol | Type | None]] = [{}]
        self._outer_precisions: list[dict[str, int]] = []

    def depth(self) -> int:
        return len(self._outer_precisions)

    def push(self) -> None:
        self._hidden.append({})
        self._outer_precisions.append(self.precisions)

    def pop(self) -> None:
        for name, hidden in self._hidden.pop().items():
            if hidden is None:
                del self.visible[name]
            else:
                self.visible[name] = hidden
        self.precisions = self._outer_precisions.pop()

    def declared_here(self, name: str) -> bool:
        return name in self._hidden[-1]

    def declare(self, name: str, meaning: Symbol | Type, place: int) -> None:
        if self.declared_here(name):
            raise Rejected(f"'{name}' is already declared in this scope", place)
        self._hidden[-1][name] = self.visible.get(name)
        self.visible[name] = meaning

    def set_precision(self, type_name: str, precision: int) -> None:
        self.precisions = self.precisions | {type_name: precision}
