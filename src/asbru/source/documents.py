"""Reads versioned JSON files: scenes, captures and reports."""

from __future__ import annotations

import gzip
import io
import json
import re
import zlib
from pathlib import Path
from typing import Final, TypeVar

import msgspec

from asbru.source import limits
from asbru.source.diagnostics import Position, SourceError, SourceFile, whole_file
from asbru.source.files import read_bytes

_Document = TypeVar("_Document")

_GZIP_MAGIC: Final = b"\x1f\x8b"
_OBJECT_START: Final = re.compile(r'\s*\{\s*"\w+"')
_BAD_FIELD: Final = re.compile(r"`\$([^`]*)`$")
_FIELD_STEP: Final = re.compile(r"\.(\w+)|\[(\d+)\]")
_PUNCTUATION: Final = re.compile(r"[\s,:]*")


class _Versioned(msgspec.Struct):
    version: int = 1


def is_document(name: str, data: bytes) -> bool:
    """Whether a file is meant as a JSON object, however broken it may be."""
    start = data[:256].decode(json.detect_encoding(data), "ignore")
    is_named = name.lower().endswith(".json")
    return is_named or data.startswith(_GZIP_MAGIC) or _OBJECT_START.match(start) is not None


def read_document(path: Path, schema: type[_Document], newest: int) -> _Document:
    return decode_document(read_bytes(path), str(path), schema, newest)


def decode_document(data: bytes, name: str, schema: type[_Document], newest: int) -> _Document:
    """Decode JSON, gzipped or not, into `schema`. A file with no `version` has version 1."""
    file = SourceFile(name, document_text(data, name))
    try:
        content = json.loads(file.text)
        version = msgspec.convert(content, _Versioned).version
        if version > newest:
            raise SourceError(f"format version {version} needs a newer asbru", whole_file(name))
        return msgspec.convert(content, schema)
    except json.JSONDecodeError as error:
        raise SourceError(f"this is not JSON: {error.msg}", _position(file, error.pos)) from None
    except (ValueError, RecursionError) as error:
        position = _position(file, _offset_of_field(file.text, str(error)))
        raise SourceError(str(error), position) from None


def document_text(data: bytes, name: str) -> str:
    if data.startswith(_GZIP_MAGIC):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.DOCUMENT_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise SourceError(f"cannot unpack: {error}", whole_file(name)) from None
        if len(data) > limits.DOCUMENT_BYTES:
            message = f"unpacks to more than {limits.DOCUMENT_BYTES >> 20} MiB"
            raise SourceError(message, whole_file(name))
    return data.decode(json.detect_encoding(data), "replace")


def _position(file: SourceFile, offset: int) -> Position:
    line_start = file.text.rfind("\n", 0, offset) + 1
    return Position(file, file.text.count("\n", 0, offset) + 1, offset - line_start + 1)


def _offset_of_field(text: str, message: str) -> int:
    """Where the value starts that a message of msgspec's names, as in `$.draws[2].mode`.

    msgspec gives a dictionary's key as `[...]`, so the search ends at that dictionary.
    """
    decoder = json.JSONDecoder()

    def skip_punctuation(offset: int) -> int:
        found = _PUNCTUATION.match(text, offset)
        return found.end() if found else offset

    def skip_value(offset: int) -> int:
        return skip_punctuation(decoder.raw_decode(text, offset)[1])

    path = _BAD_FIELD.search(message)
    offset = skip_punctuation(0)
    for key, index in _FIELD_STEP.findall(path[1].partition("[...]")[0] if path else ""):
        offset = skip_punctuation(offset + 1)
        while key and decoder.raw_decode(text, offset)[0] != key:
            offset = skip_value(skip_value(offset))
        for _ in range(1 if key else int(index)):
            offset = skip_value(offset)
    return offset
