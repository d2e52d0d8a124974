"""Checks the shaders of a git revision out into a scratch folder, to be the baseline.

Only shaders and what they include are taken, since a game's repository is mostly other things.
"""

from __future__ import annotations

import contextlib
import io
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from asbru.driver.includes import dependencies
from asbru.driver.inputs import file_input, has_shader_suffix
from asbru.driver.options import Options
from asbru.source.diagnostics import SourceError, printable, whole_file
from asbru.source.files import make_folder, write_file


def _git(folder: Path, *arguments: str, input: bytes = b"") -> bytes | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, input=input, capture_output=True)
    except OSError:
        return None
    return None if done.returncode else done.stdout


class Revision:
    """`name` in the repository that holds `path`. Raises SourceError if there is no such thing."""

    def __init__(self, name: str, path: Path) -> None:
        self._path = path.resolve()
        folder = self._path if self._path.is_dir() else self._path.parent
        top = _git(folder, "rev-parse", "--show-toplevel")
        tree = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{tree}}")
        if top is None or tree is None:
            message = f"cannot read: no such file, nor a revision in git of {printable(str(path))}"
            raise SourceError(message, whole_file(name))
        self._top = Path(os.fsdecode(top.rstrip(b"\r\n"))).resolve()
        listing = _git(self._top, "ls-tree", "-r", "-z", tree.decode().strip()) or b""
        self._blobs: dict[Path, bytes] = {}
        for entry in filter(None, listing.split(b"\0")):
            facts, _, file = entry.partition(b"\t")
            mode, _, blob = facts.split()
            if mode.startswith(b"100"):  # Not a link or a submodule.
                self._blobs[Path(os.fsdecode(file))] = blob

    @contextlib.contextmanager
    def checked_out(self, options: Options) -> Iterator[tuple[Path | None, tuple[str, ...]]]:
        """Gives the path as it was, or None if it had no shader, and the folders for includes.

        Inside, the current folder is the scratch copy of itself, so that names stay as they are.
        """
        with tempfile.TemporaryDirectory() as scratch:
            root, here = Path(scratch).resolve(), Path.cwd()
            start = root / (here.relative_to(self._top) if here.is_relative_to(self._top) else "")
            start.mkdir(parents=True, exist_ok=True)

            def moved(path: Path) -> Path:
                if not path.is_relative_to(self._top):
                    return path
                return Path(os.path.relpath(root / path.relative_to(self._top), start))

            folders = tuple(str(moved(Path(each).resolve())) for each in options.include_dirs)
            wanted = self._path.relative_to(self._top)
            below = [each for each in self._blobs if each.is_relative_to(wanted)]
            shaders = [each for each in below if each == wanted or has_shader_suffix(each)]
            with contextlib.chdir(start):
                self._write(root, shaders, replace(options, include_dirs=folders))
                yield moved(self._path) if shaders else None, folders

    def _write(self, root: Path, files: list[Path], options: Options) -> None:
        written: set[Path] = set()
        while files := [each for each in files if each not in written and ".." not in each.parts]:
            names = b"".join(self._blobs[each] + b"\n" for each in files)
            contents = io.BytesIO(_git(self._top, "cat-file", "--batch", input=names) or b"")
            for file in files:
                header = contents.readline().split()
                if len(header) != 3:
                    raise SourceError(
                        "git cannot read this file's old version", whole_file(str(file))
                    )
                make_folder(root / file.parent)
                write_file(root / file, contents.read(int(header[2]) + 1)[:-1])
            written.update(files)
            sought = {
                Path(path).resolve()
                for file in files
                for path, data in dependencies(file_input(root / file), options)
                if data is None
            }
            inside = [
                each.relative_to(root) for each in sorted(sought) if each.is_relative_to(root)
            ]
            files = [each for each in inside if each in self._blobs]
