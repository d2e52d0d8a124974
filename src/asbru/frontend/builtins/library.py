"""Finding built-in functions by name, and emitting calls to them."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import Final

from asbru.frontend.builtins.declaration import FAMILIES, Family
from asbru.frontend.builtins.overload import ARGUMENTS, Language, Overload, Value
from asbru.nir.builder import Builder

# Importing these declares their functions.
_CHAPTERS: Final = (
    "arithmetic transcendental geometry matrices bits fragments memory subgroups textures images"
    " yuv"
)
for _chapter in _CHAPTERS.split():
    import_module(f"asbru.frontend.builtins.{_chapter}")


@cache
def _merge(families: tuple[Family, ...]) -> list[Overload]:
    by_parameters: dict[str, Overload] = {}
    for family in families:
        for overload in family.overloads():
            by_parameters.setdefault(repr(overload.parameters), overload)
    return list(by_parameters.values())


def overloads(name: str, language: Language) -> list[Overload]:
    """The signatures that `language` has under `name`; none if it has no such built-in.

    The list is shared: do not change it.
    """
    families = FAMILIES.get(name)
    if families is None:
        return []
    return _merge(tuple([family for family in families if family.since.allows(language)]))


def every_overload(name: str) -> list[Overload]:
    """The signatures that any language has under `name`."""
    return _merge(tuple(FAMILIES.get(name, [])))


def requirement(name: str) -> str:
    """For error messages: what makes `name` available. Empty if no language has it."""
    return str(FAMILIES[name][0].since) if name in FAMILIES else ""


def emit(b: Builder, overload: Overload, arguments: list[Value]) -> Value | None:
    """Expand a call whose arguments already have the parameters' types. None for `void`.

    Set `b.mediump` first, to whether all the `precision_arguments` that have a precision are
    mediump or lowp, even when the result is a bool. It is ignored unless `precision` is ARGUMENTS.
    """
    mediump = b.mediump
    b.mediump = mediump and overload.precision == ARGUMENTS
    try:
        return overload.expansion(b, overload, arguments)
    finally:
        b.mediump = mediump
