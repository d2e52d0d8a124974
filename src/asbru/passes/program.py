"""What a pass may know beyond its own shader."""

from __future__ import annotations

from collections.abc import Callable

from asbru.nir.ir import Shader
from asbru.passes.rules.index import RuleSet
from asbru.source.interface import ProgramInterface


class Extension:
    """A user's additions to the optimiser. `rules` takes the place of the built-in rules."""

    def __init__(self, passes: list[Callable[[Shader], bool]], rules: RuleSet | None) -> None:
        self.passes = passes
        self.rules = rules


class Linked:
    """The stages of one program, vertex first."""

    def __init__(
        self, shaders: list[Shader], interface: ProgramInterface, extension: Extension | None = None
    ) -> None:
        self.shaders = shaders
        self.interface = interface
        self.extension = extension
