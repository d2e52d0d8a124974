"""Edits to a program's text, which leave every other byte as it is, and their diff."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from asbru.driver.inputs import Input, InputFile


class Edit(NamedTuple):
    """Replaces the characters from `start` up to `end` of a file's `raw_text`."""

    file: str
    start: int
    end: int
    text: str


def raw_text(file: InputFile) -> str:
    """The file with its own line ends, BOM and stray bytes, which encodes to the same bytes."""
    return file.read().decode(errors="surrogateescape")


def edited(source: Input, edits: Iterable[Edit]) -> Input:
    """The edits must not overlap. Their line ends become those of the file."""
    ordered = sorted(dict.fromkeys(edits), key=lambda edit: edit[:3])
    files = []
    for file in source.files:
        text = raw_text(file)
        line_end = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        pieces, done = [], 0
        for edit in (edit for edit in ordered if edit.file == file.path):
            pieces += [text[done : edit.start], re.sub(r"\r\n?|\n", line_end, edit.text)]
            done = edit.end
        data = "".join([*pieces, text[done:]]).encode(errors="surrogateescape")
        files.append(InputFile(file.path, data))
    return replace(source, files=tuple(files))


def unified_diff(old: Input, new: Input) -> bytes:
    """A patch that `git apply` takes in the current folder."""
    return b"".join(
        line for pair in zip(old.files, new.files, strict=True) for line in _diff(*pair)
    )


def _diff(old: InputFile, new: InputFile) -> Iterator[bytes]:
    path = Path(old.path).resolve()  # git follows no link, and takes no `..`.
    base = Path.cwd() if path.is_relative_to(Path.cwd()) else path.anchor
    name = os.fsencode(path.relative_to(base).as_posix())
    before, after = (re.findall(rb"[^\n]*\n|[^\n]+", file.read()) for file in (old, new))
    names = _git_name(b"a/" + name), _git_name(b"b/" + name)
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, *names):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _git_name(name: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], name)
    return b'"%s"' % escaped if escaped != name else name + b"\t" * (b" " in name)
