"""Waits for a shader, or a file that it includes, to change."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from asbru.driver.includes import dependencies
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.source.diagnostics import SourceError

_POLL_SECONDS = 0.2

_Stamps = dict[str, tuple[int, int] | None]


def changed_inputs(find: Callable[[], list[Input]], options: Options) -> Iterator[list[Input]]:
    """Yield every input, then for ever those that have changed or that `find` newly gives."""
    known: dict[str, _Stamps] = {}
    inputs = find()
    while True:
        changed = [program for program in inputs if _has_changed(known.get(program.name))]
        for program in changed:
            known[program.name] = _stamps(program, options)
        if changed:
            yield changed
        time.sleep(_POLL_SECONDS)
        try:
            inputs = find()
        except SourceError:  # An editor may remove a file for a moment as it saves.
            inputs = []


def _has_changed(stamps: _Stamps | None) -> bool:
    return stamps is None or any(_stamp(path) != stamp for path, stamp in stamps.items())


def _stamps(program: Input, options: Options) -> _Stamps:
    try:
        paths = [path for path, _ in dependencies(program, options)]
    except SourceError:
        paths = [file.path for file in program.files]
    return {path: _stamp(path) for path in paths}


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
