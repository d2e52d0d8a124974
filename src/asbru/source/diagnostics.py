"""Source positions, and the errors that point at them."""

from __future__ import annotations

import re
from typing import Final

_CONTEXT: Final = 120  # characters shown on each side of a caret: a minified shader is one line
_CONTROL: Final = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\u2028\\u2029]")


def printable(text: str) -> str:
    """A user's text, such as a file name, with nothing that ends a line or drives a terminal."""
    return _CONTROL.sub("?", text)


class SourceFile:
    """A named text. The sections of a `.shader_test` share one, so lines count from its top."""

    __slots__ = ("_lines", "name", "text")

    def __init__(self, name: str, text: str = "") -> None:
        self.name = name
        self.text = text
        self._lines: list[str] | None = None

    def line(self, number: int) -> str:
        """The text of a line, counted from 1; empty if there is no such line."""
        if self._lines is None:
            self._lines = self.text.split("\n")
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""


class Position:
    """Lines and columns count from 1. Line 0 means the file as a whole."""

    __slots__ = ("column", "file", "line")

    def __init__(self, file: SourceFile, line: int = 0, column: int = 0) -> None:
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        name = printable(self.file.name)
        return f"{name}:{self.line}:{self.column}" if self.line else name


NOWHERE: Final = Position(SourceFile(""))


def whole_file(name: str) -> Position:
    return Position(SourceFile(name))


class Diagnostic:
    __slots__ = ("message", "position")

    def __init__(self, message: str, position: Position = NOWHERE) -> None:
        self.message = message
        self.position = position

    def __str__(self) -> str:
        where = str(self.position)
        return f"{where}: {self.message}" if where else self.message

    def render(self) -> str:
        """The message, then the line with a caret under the column."""
        line = self.position.file.line(self.position.line)
        if not line:
            return str(self)
        at = max(self.position.column - 1, 0)
        before, after = line[:at], line[at:]
        if len(before) > _CONTEXT:
            before = "..." + before[-_CONTEXT:]
        if len(after) > _CONTEXT:
            after = after[:_CONTEXT] + "..."
        shown = "".join(c if c.isprintable() or c == "\t" else "\ufffd" for c in before + after)
        indent = "".join(c if c == "\t" else " " for c in before)
        return f"{self}\n{shown}\n{indent}^"


class SourceError(Exception):
    """The user's input is wrong, or asks for what asbru does not support."""

    def __init__(
        self, message: str, position: Position = NOWHERE, more: list[Diagnostic] | None = None
    ) -> None:
        self.diagnostics: list[Diagnostic] = [Diagnostic(message, position), *(more or [])]
        super().__init__("\n".join(str(diagnostic) for diagnostic in self.diagnostics))

    def render(self) -> str:
        return "\n".join(diagnostic.render() for diagnostic in self.diagnostics)

    def __reduce__(self) -> tuple[object, ...]:
        """Compiled classes do not pickle by themselves, and an error may come from a worker."""
        places = [(each.message, each.position) for each in self.diagnostics]
        rows = [(text, at.file.name, at.file.text, at.line, at.column) for text, at in places]
        return _unpickled_error, (rows,)


def _unpickled_error(rows: list[tuple[str, str, str, int, int]]) -> SourceError:
    first, *rest = [
        Diagnostic(message, Position(SourceFile(name, text), line, column))
        for message, name, text, line, column in rows
    ]
    return SourceError(first.message, first.position, rest)
