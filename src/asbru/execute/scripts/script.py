"""Reads the `[test]` and `[vertex data]` sections, and runs them on a device."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

import numpy as np

from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.gl.context import Context, Device, VertexArrays
from asbru.execute.gl.objects import RGBA8
from asbru.execute.scripts import drawing, probes, texturing
from asbru.execute.scripts.arguments import Arguments
from asbru.execute.scripts.session import Handler, Mismatch, Session
from asbru.source import state
from asbru.source.diagnostics import NOWHERE, SourceError
from asbru.source.shader_test import ShaderTest

_COMMANDS: Final = {**drawing.COMMANDS, **texturing.COMMANDS, **probes.COMMANDS}
_LONGEST_NAME: Final = max(map(len, _COMMANDS))
_DEFAULT_SIZE: Final = (250, 250)
_COLUMN: Final = re.compile(r"([^/\[]+)(?:\[(\d{1,3})\])?/(\w+)/(\w+)(?:/(\d{1,3}))?")
_COLUMN_SHAPE: Final = re.compile(r"([1-4])|float|u?int|[iu]?vec([2-4])|mat([2-4])(?:x([2-4]))?")
# Words that make a longer command of piglit's out of one that we know.
_UNKNOWN_VARIANTS: Final = ("patch", "group", "buffer", "CubeArray")


class Script:
    """Raises `Unsupported` for a command that we lack, before anything is compiled or run."""

    def __init__(self, test: ShaderTest) -> None:
        self._test = test
        self._commands = [(*_find(line), line) for line in _lines(test, "test")]
        with np.errstate(over="ignore"):
            self._vertex_data = _vertex_data(list(_lines(test, "vertex data")))

    def start(self, device: Device, format: str = RGBA8) -> Context:
        """The state before the first command."""
        width, height = _DEFAULT_SIZE
        for line in _lines(self._test, "require"):
            if line.words[0] == "SIZE":
                line.seek(1)
                width, height = line.integer(1, 4096), line.integer(1, 4096)
        context = Context.create(device, width, height, format)
        is_desktop = not self._test.language()[1] and not context.is_vulkan
        context.seamless_cube_maps = context.program_point_size = not is_desktop
        if any(handler is drawing.switch_clip_plane for handler, _, _ in self._commands):
            context.compiled_state[state.CLIP_PLANES] = 0
        return context

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        """Run every command. Returns what the first probe that failed saw, or None."""
        session = Session(device, context, self._vertex_data, self._test.language())
        mismatch = None
        for handler, length, line in self._commands:
            if (mismatch or not probing) and "probe" in line.words[:2]:
                continue
            line.seek(length)
            try:
                with np.errstate(all="ignore"):
                    handler(session, line)
            except Mismatch as error:
                mismatch = f"{line.position()}: {error}"
            except ExecutionError as error:
                raise ExecutionError(f"{line.position()}: {error}") from error
            except SourceError as error:
                if error.diagnostics[0].position is not NOWHERE:
                    raise
                raise SourceError(str(error), line.position()) from None
        return mismatch


def _lines(test: ShaderTest, name: str) -> Iterator[Arguments]:
    for section in test.sections:
        if section.name == name:
            for number, text in enumerate(section.text.split("\n"), section.first_line):
                if (line := Arguments(text, test.file, number)).words:
                    yield line


def _find(line: Arguments) -> tuple[Handler, int]:
    """The handler with the longest name that the line starts with, and that name's length."""
    for length in range(min(_LONGEST_NAME, len(line.words)), 0, -1):
        handler = _COMMANDS.get(tuple(line.words[:length]))
        if handler is not None:
            line.seek(length)
            if line.peek() not in _UNKNOWN_VARIANTS:
                return handler, length
            break
    name = re.split(r"\s+[-(\d]", line.text.strip(), maxsplit=1)[0]
    raise Unsupported(f"command '{name}'")


def _vertex_data(lines: list[Arguments]) -> VertexArrays:
    """A heading such as `colour/float/4` or `weights/float/mat2/1` for each column, then rows."""
    if not lines:
        return {}
    heading, *rows = lines
    arrays: VertexArrays = {}
    while heading.remaining():
        column = _COLUMN.fullmatch(heading.word())
        shape = column and _COLUMN_SHAPE.fullmatch(column[4])
        if not column or not shape:
            raise heading.error("expected a column such as 'position/float/3'")
        name, element, base, _, number = column.groups()
        if base not in drawing.SCALAR_TYPES:
            raise Unsupported(f"vertex data of type {base}")
        count = int(shape[1] or shape[2] or shape[4] or shape[3] or 1)
        place = int(element or 0) * int(shape[3] or 1) + int(number or 0)
        arrays[name, place] = np.reshape([row.typed(base, count) for row in rows], (-1, count))
    return arrays
