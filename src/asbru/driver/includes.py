"""Every file that a program's `#include` lines could read, found without preprocessing."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Final

from asbru.driver.inputs import Input, is_hlsl
from asbru.driver.options import Options
from asbru.source import limits
from asbru.source.diagnostics import SourceError
from asbru.source.files import decode_text, read_bytes

_CONTINUATION: Final = re.compile(rb"\\(?:\r\n?|\n)")
_INCLUDE: Final = re.compile(
    rb'include\b(?:\s|/\*.{0,400}?\*/)*["<]([^">\r\n\0]{1,400})[">]', re.DOTALL
)
_IMPORT: Final = re.compile(rb'(?:import|__include)\s+"?([\w./-]{1,400})"?\s*;')


def dependencies(program: Input, options: Options) -> list[tuple[str, bytes | None]]:
    """The path and bytes of the program's files, then of each place where an include is sought.

    Conditionals are ignored, so there may be too many but never too few. Places with no file
    are listed too, with None, since a new file there would change the program.
    """
    files = [(file.path, file.read()) for file in program.files]
    is_foreign = options.vulkan or any(is_hlsl(path) for path, _ in files)
    found = _walk(files, options.include_dirs, is_foreign)
    if not is_foreign and len(found) > len(files):
        from asbru.driver.formats import has_vulkan_words

        # Vulkan GLSL goes to glslang even if nobody asks.
        if any(data and has_vulkan_words(decode_text(data)) for _, data in found):
            return _walk(files, options.include_dirs, True)
    return found


def _walk(
    files: list[tuple[str, bytes]], include_dirs: tuple[str, ...], is_foreign: bool
) -> list[tuple[str, bytes | None]]:
    """`is_foreign` says that another compiler will do the including."""
    places: dict[str, tuple[str, bytes | None]] = {}
    # glslang also searches beside every source file, and beside each file on the way to an include.
    outermost = frozenset(_folder(path) for path, _ in files if is_foreign)
    pending = [(path, data, outermost) for path, data in files]
    seen: set[tuple[str, frozenset[str]]] = set()
    for path, data, outer in pending:  # The list grows as it is walked.
        for name in _included_names(data) + (_imported_names(data) if is_foreign else []):
            for folder in (Path(path).parent, *include_dirs, *sorted(outer)):
                for candidate in _candidates(str(folder), name, is_foreign):
                    identity = f"{_folder(candidate)}/{Path(candidate).name}"
                    inner = outer | {_folder(path)} if is_foreign else outer
                    if (identity, inner) in seen or len(seen) >= limits.INCLUDES:
                        continue
                    seen.add((identity, inner))
                    if identity not in places:
                        places[identity] = candidate, _read_if_present(Path(candidate))
                    if text := places[identity][1]:
                        pending.append((candidate, text, inner))
    return [*files, *places.values()]


def protect_sources(programs: Iterable[Input], options: Options) -> None:
    """Read every file and include here and now, so that no output can replace one of them.

    Compiling would not do: it may happen later, in a worker or glslang, or be saved by the cache.
    """
    for program in {program.files: program for program in programs}.values():
        with contextlib.suppress(SourceError):  # The compile reports it.
            dependencies(program, options)


def _included_names(data: bytes) -> list[str]:
    text = _CONTINUATION.sub(b"", data)
    return [os.fsdecode(name) for name in _INCLUDE.findall(text)] if b"include" in text else []


def _imported_names(data: bytes) -> list[str]:
    """Slang finds the module `a.b_c` in a/b_c.slang or a/b-c.slang."""
    names = []
    for module in map(os.fsdecode, _IMPORT.findall(data)):
        stem = module.removesuffix(".slang")
        for path in (stem, stem.replace(".", "/")):
            names += [f"{path}.slang", f"{path.replace('_', '-')}.slang"]
    return names


def _candidates(folder: str, name: str, is_foreign: bool) -> list[str]:
    """glslang takes a backslash as a slash, and may put even an absolute name below the folder."""
    names = [name, name.replace("\\", "/").lstrip("/")] if is_foreign else [name]
    return [str(Path(folder, each)) for each in names]


def _folder(path: str) -> str:
    return os.path.realpath(Path(path).parent)


def _read_if_present(path: Path) -> bytes | None:
    try:
        return read_bytes(path) if path.is_file() else None
    except (OSError, SourceError):
        return None
