"""Compiled programs on disk, keyed by content, includes, options and the compiler's own files.

An entry is a checksummed container that appears by an atomic rename, so concurrent runs, kills
and damage can cost a compile but never give wrong code.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import shutil
import sys
from pathlib import Path

import msgspec

from asbru.driver.includes import dependencies
from asbru.driver.inputs import Input, is_hlsl
from asbru.driver.options import Options
from asbru.isa.binary import Program, load_program, save_program
from asbru.source import limits
from asbru.source.diagnostics import SourceError
from asbru.source.files import write_file

# Entries are spread evenly over folders named by their key's first two digits. Holding each
# folder to its share of the cap needs no lock and no scan of the whole cache.
_FOLDERS = 256


def cache_directory() -> Path:
    if chosen := os.environ.get("ASBRU_CACHE_DIR"):
        return Path(chosen)
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    in_home = "Library/Caches" if sys.platform == "darwin" else ".cache"
    return Path(os.environ.get(variable) or Path.home() / in_home) / "asbru"


def compile_cached(program: Input, options: Options, use_cache: bool = True) -> Program:
    """`compile_input`, which is not even imported if the cache has the answer."""
    if not use_cache:
        return _compile(program, options)
    key = cache_key(program, options)
    entry = cache_directory() / key[:2] / f"{key[2:]}.asbru"
    with contextlib.suppress(OSError, SourceError):
        cached = load_program(entry.read_bytes())
        entry.touch()
        return cached
    compiled = _compile(program, options)
    # A file that was saved during the compile must not be stored under its old content's key.
    with contextlib.suppress(OSError, SourceError):
        if cache_key(program, options) == key:
            entry.parent.mkdir(parents=True, exist_ok=True)
            write_file(entry, save_program(compiled))
            _evict(entry.parent, limits.CACHE_BYTES // _FOLDERS)
    return compiled


def cache_key(program: Input, options: Options) -> str:
    files = [(os.fsencode(path), data) for path, data in dependencies(program, options)]
    settings = ascii((options, program.defines, program.index))
    uses_slang = any(is_hlsl(file.path) for file in program.files)
    tools = [
        _compiler_fingerprint(),
        _slang_fingerprint() if uses_slang else _glslang_fingerprint(),
    ]
    return hashlib.sha256(msgspec.msgpack.encode([tools, settings, files])).hexdigest()


def _compile(program: Input, options: Options) -> Program:
    from asbru.driver.compile import compile_input

    return compile_input(program, options)


@functools.cache
def _compiler_fingerprint() -> str:
    """Sizes and times of the package's files, so that an edited checkout misses too."""
    stamps = []
    for folder, children, names in os.walk(Path(__file__).parents[1]):
        children[:] = [child for child in children if child != "__pycache__"]
        stamps += [_stamp(Path(folder, name)) for name in names]
    return hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()


@functools.cache
def _glslang_fingerprint() -> str:
    tools = [shutil.which(name) for name in ("glslang", "glslangValidator")]
    return ascii([_stamp(Path(tool)) for tool in tools if tool])


@functools.cache
def _slang_fingerprint() -> str:
    from asbru.frontend.spirv.slang import library

    path = library()
    return ascii(path and _stamp(path))


def _stamp(path: Path) -> tuple[str, int, int]:
    try:
        status = path.stat()
    except OSError:
        return str(path), 0, 0
    return str(path), status.st_size, status.st_mtime_ns


def _evict(folder: Path, capacity: int) -> None:
    """Remove the entries that were used longest ago, and what killed writers left."""
    stamps = [_stamp(path) for path in folder.iterdir() if ".asbru" in path.name]
    total = sum(size for _, size, _ in stamps)
    for path, size, _ in sorted(stamps, key=lambda stamp: stamp[2]):
        if total <= capacity:
            break
        Path(path).unlink(missing_ok=True)
        total -= size
