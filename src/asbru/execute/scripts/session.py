"""The state of a running script, and the table of commands."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from asbru.execute.gl.context import Context, Device, VertexArrays
from asbru.execute.gl.objects import TextureObject
from asbru.execute.scripts.arguments import Arguments


class Mismatch(Exception):
    """A probe saw something other than it expected."""


@dataclass(slots=True)
class Session:
    device: Device
    context: Context
    vertex_data: VertexArrays
    language: tuple[int, bool]
    """The GLSL version, and whether it is ES."""
    clear_color: list[float] | None = None
    clear_depth: float | None = None
    tolerance: list[float] = field(default_factory=lambda: [0.01] * 4)
    block_element: int = 0
    active_unit: int = 0
    latest_textures: dict[int, TextureObject] = field(default_factory=dict)


Handler = Callable[[Session, Arguments], None]


class Commands(dict[tuple[str, ...], Handler]):
    """Handlers by their leading words."""

    def add(self, *names: str) -> Callable[[Handler], Handler]:
        def enter(handler: Handler) -> Handler:
            self.update({tuple(name.split()): handler for name in names})
            return handler

        return enter
