"""What a pass may know beyond its own shader."""

from __future__ import annotations

from asbru.nir.ir import Shader
from asbru.source.interface import ProgramInterface


class Linked:
    """The stages of one program, vertex first."""

    def __init__(self, shaders: list[Shader], interface: ProgramInterface) -> None:
        self.shaders = shaders
        self.interface = interface
