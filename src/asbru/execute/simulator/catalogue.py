"""A table from instruction names to the functions that give them their meaning."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

_Builder = TypeVar("_Builder")


class Catalogue(dict[str, _Builder]):
    """A name with no type, such as FADD, stands for all its types."""

    def define(self, *names: str) -> Callable[[_Builder], _Builder]:
        def add(builder: _Builder) -> _Builder:
            self.update(dict.fromkeys(names, builder))
            return builder

        return add

    def find(self, name: str) -> _Builder | None:
        return self.get(name) or self.get(name.partition(".")[0])
