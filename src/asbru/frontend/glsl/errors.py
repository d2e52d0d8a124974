"""Collecting several errors in one run."""

from __future__ import annotations

from asbru.frontend.glsl.preprocess.lexer import SourceMap
from asbru.source import limits
from asbru.source.diagnostics import Diagnostic, SourceError


class Rejected(Exception):
    """Abandons the current directive, statement or declaration.

    The message is empty when the fault merely follows from one that was already reported.
    """

    def __init__(self, message: str, place: int) -> None:
        super().__init__(message)
        self.message = message
        self.place = place


class ErrorLog:
    def __init__(self, source_map: SourceMap) -> None:
        self.source_map = source_map
        self._found: list[Diagnostic] = []
        self._last_place = -1

    def add(self, message: str, place: int) -> None:
        if message and place != self._last_place:
            self._last_place = place
            self._found.append(Diagnostic(message, self.source_map.position(place)))
            if len(self._found) >= limits.REPORTED_ERRORS:
                self.raise_if_any()

    def fatal(self, message: str, place: int) -> SourceError:
        """The error to raise when reading on would be useless or costly."""
        self._found.append(Diagnostic(message, self.source_map.position(place)))
        return self._error()

    def raise_if_any(self) -> None:
        if self._found:
            raise self._error()

    def _error(self) -> SourceError:
        first = self._found[0]
        return SourceError(first.message, first.position, self._found[1:])
