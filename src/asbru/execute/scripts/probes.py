"""Commands that check pixels and buffers."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Final

import numpy as np

from asbru.execute.arrays import DTYPES, Bytes
from asbru.execute.resources import formats
from asbru.execute.scripts.arguments import Arguments
from asbru.execute.scripts.drawing import SCALAR_TYPES, buffer_word
from asbru.execute.scripts.session import Commands, Mismatch, Session

COMMANDS: Final = Commands()

_RELATIONS: Final = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CHANNELS: Final = ("rgb", "rgba")


@COMMANDS.add("tolerance")
def _tolerance(session: Session, arguments: Arguments) -> None:
    session.tolerance = arguments.reals(4)


@COMMANDS.add(*(f"probe all {name}" for name in _CHANNELS))
def _all(session: Session, arguments: Arguments) -> None:
    buffers = session.context.read_framebuffer.buffers
    _check_colors(session, arguments, 0, 0, buffers.width, buffers.height)


@COMMANDS.add(*(f"probe {name}" for name in _CHANNELS))
def _pixel(session: Session, arguments: Arguments) -> None:
    x, y = arguments.naturals(2)
    _check_colors(session, arguments, x, y, 1, 1)


@COMMANDS.add(*(f"probe rect {name}" for name in _CHANNELS))
def _rectangle(session: Session, arguments: Arguments) -> None:
    _check_colors(session, arguments, *arguments.naturals(4))


@COMMANDS.add(*(f"relative probe {name}" for name in _CHANNELS))
def _relative_pixel(session: Session, arguments: Arguments) -> None:
    buffers = session.context.read_framebuffer.buffers
    x, y = _scaled_pair(session, arguments)
    _check_colors(session, arguments, min(x, buffers.width - 1), min(y, buffers.height - 1), 1, 1)


@COMMANDS.add(*(f"relative probe rect {name}" for name in (*_CHANNELS, "rgba int")))
def _relative_rectangle(session: Session, arguments: Arguments) -> None:
    corner, size = _scaled_pair(session, arguments), _scaled_pair(session, arguments)
    _check_colors(session, arguments, *corner, *size)


@COMMANDS.add("probe depth")
def _depth(session: Session, arguments: Arguments) -> None:
    depth = session.context.read_framebuffer.buffers.depth
    (x, y), expected = arguments.naturals(2), arguments.real()
    if depth is None or y >= depth.shape[0] or x >= depth.shape[1]:
        raise arguments.error(f"the framebuffer has no depth at ({x}, {y})")
    if not abs(depth[y, x] - expected) < 0.01:
        raise Mismatch(f"probe at ({x}, {y}): expected depth {expected:g}, got {depth[y, x]:g}")


@COMMANDS.add("probe ssbo")
def _storage(session: Session, arguments: Arguments) -> None:
    base, (binding, offset) = arguments.choice(SCALAR_TYPES), arguments.naturals(2)
    word = buffer_word(session, arguments, "storage", binding, offset)
    _check_word(arguments, word, base, f"probe at byte {offset} of ssbo {binding}")


@COMMANDS.add("probe atomic counter")
def _counter(session: Session, arguments: Arguments) -> None:
    index = arguments.natural()
    word = buffer_word(session, arguments, "atomic_counter", 0, 4 * index)
    _check_word(arguments, word, "uint", f"probe of atomic counter {index}")


def _check_word(arguments: Arguments, word: Bytes, base: str, where: str) -> None:
    symbol = arguments.peek()
    relation, expected = arguments.choice(_RELATIONS), arguments.typed(base, 1)
    found = word.view(expected.dtype)[0]
    if not relation(found, expected[0]):
        raise Mismatch(f"{where}: expected {symbol} {expected[0]}, got {found}")


def _scaled_pair(session: Session, arguments: Arguments) -> list[int]:
    buffers = session.context.read_framebuffer.buffers
    fractions = arguments.typed("float", 2)
    if not ((fractions >= 0) & (fractions <= 1)).all():
        raise arguments.error("a relative probe takes numbers from 0 to 1")
    return [int(fractions[0] * buffers.width), int(fractions[1] * buffers.height)]


def _check_colors(
    session: Session, arguments: Arguments, x: int, y: int, width: int, height: int
) -> None:
    surface = session.context.read_framebuffer.buffers.targets[0]
    region = surface.texels[y : y + height, x : x + width]
    if region.shape[:2] != (height, width) or not region.size:
        raise arguments.error("the probe is empty or lies outside the framebuffer")
    expected = arguments.reals(4 if "rgba" in arguments.words else 3)
    # Most regions have one colour, and comparing bytes finds that far sooner than arithmetic.
    if region.tobytes() == region[0, 0].tobytes() * (width * height):
        region = region[:1, :1]
    colors = region.view(DTYPES[formats.kind(surface.format)])[..., : len(expected)]
    good = (abs(colors - np.array(expected)) <= session.tolerance[: len(expected)]).all(2)
    if not good.all():
        row, column = divmod(int(good.argmin()), good.shape[1])
        raise Mismatch(
            f"probe at ({x + column}, {y + row}): expected {_shown(expected)}, "
            f"got {_shown(colors[row, column])}"
        )


def _shown(color: Iterable[float]) -> str:
    return "(" + ", ".join(f"{channel:.4g}" for channel in color) + ")"
