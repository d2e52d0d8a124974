"""Reads the user's files and writes ours: whole or not at all, and never over an input.

Every output goes through `write_file`. Inside `protecting_inputs`, as every command runs, it
refuses to replace a file that was read or was named to `protect`. Files are compared by device and
inode, so links and other spellings of a path make no difference.
"""

from __future__ import annotations

import contextlib
import io
import os
import stat
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, Final

from asbru.source import limits
from asbru.source.diagnostics import SourceError, SourceFile, printable, whole_file

_Identity = tuple[int, int]

# The names of the protected files. It is None outside a command: a program that uses the API may
# well load a binary and save it again.
_PROTECTED: Final[ContextVar[dict[_Identity, str] | None]] = ContextVar("protected", default=None)


@contextlib.contextmanager
def protecting_inputs() -> Iterator[None]:
    token = _PROTECTED.set({})
    try:
        yield
    finally:
        _PROTECTED.reset(token)


def protect(path: Path) -> None:
    """Protect a file that will be read later, or by another process. It need not exist."""
    _protect(path, str(path))


def read_bytes(path: Path) -> bytes:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise _cannot("read", str(path), error) from None
    with stream:
        return read_stream(stream, str(path))


def read_stream(stream: BinaryIO, name: str) -> bytes:
    with contextlib.suppress(io.UnsupportedOperation):  # A stream in memory has no descriptor.
        _protect(stream.fileno(), name)
    try:
        data = stream.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise _cannot("read", name, error) from None
    if len(data) > limits.FILE_BYTES:
        raise SourceError(f"larger than {limits.FILE_BYTES >> 20} MiB", whole_file(name))
    return data


def decode_text(data: bytes) -> str:
    """UTF-8 with any line ends. Other bytes become U+FFFD, which only a comment may hold."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()


def read_text(path: Path) -> SourceFile:
    return SourceFile(str(path), decode_text(read_bytes(path)))


def check_not_input(path: Path) -> None:
    """The check that `write_file` makes, for a command that wants it before its long work."""
    protected, identity = _PROTECTED.get(), _identity(path)
    if protected is not None and identity is not None and identity in protected:
        message = f"the output would replace the input {printable(protected[identity])}"
        raise SourceError(message, whole_file(str(path)))


def write_file(path: Path, data: bytes) -> None:
    target = Path(os.path.realpath(path))  # A link stays a link.
    check_not_input(path)
    check_not_input(target)  # `absent/../a.frag` does not exist, yet it resolves to a file.
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A device or a pipe cannot be replaced.
            return
        # The name is this writer's alone, among threads and among machines that share a folder.
        partial = target.with_name(f".{os.urandom(8).hex()}.asbru.partial")
        try:
            partial.write_bytes(data)
            if target.exists():
                partial.chmod(stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot("write", str(path), error) from None
    # Under --watch, the new file may reuse the inode of an input that an editor has replaced.
    protected, identity = _PROTECTED.get(), _identity(target)
    if protected is not None and identity is not None:
        protected.pop(identity, None)


def rewrite_input(path: Path, data: bytes) -> None:
    """The one exception, for a user who asks that a source file be changed."""
    with protecting_inputs():
        write_file(path, data)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _cannot("write", str(path), error) from None


def _protect(file: Path | int, name: str) -> None:
    protected = _PROTECTED.get()
    if protected is not None and (identity := _identity(file)) is not None:
        protected.setdefault(identity, name)


def _identity(file: Path | int) -> _Identity | None:
    """None unless this path or descriptor is a regular file."""
    try:
        status = os.stat(file)  # noqa: PTH116 (it also takes a descriptor)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _cannot(verb: str, name: str, error: OSError) -> SourceError:
    return SourceError(f"cannot {verb}: {error.strerror}", whole_file(name))
