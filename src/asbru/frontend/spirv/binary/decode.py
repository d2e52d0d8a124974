"""Splitting a module's bytes into instructions."""

from __future__ import annotations

import struct
from typing import Final

from asbru.frontend.spirv.binary.grammar import OPCODES
from asbru.source.diagnostics import Position, SourceError, whole_file

_MAGIC: Final = 0x07230203
_HEADER_WORDS: Final = 5


def error_at(offset: int, cause: str, file: Position) -> SourceError:
    return SourceError(f"word {offset}: {cause}", file)


class Instruction:
    """`name` lacks its `Op`; `words` are the operands; `offset` counts words from the header."""

    __slots__ = ("file", "name", "offset", "position", "words")

    def __init__(self, name: str, offset: int, words: tuple[int, ...], file: Position) -> None:
        self.name = name
        self.offset = offset
        self.words = words
        self.file = file
        self.position = file

    def error(self, cause: str) -> SourceError:
        return error_at(self.offset, f"Op{self.name}: {cause}", self.position)

    def word(self, index: int) -> int:
        if index >= len(self.words):
            raise self.error("an operand is missing")
        return self.words[index]

    def text(self, index: int) -> tuple[str, int]:
        """The string that starts at an operand, and the index of the operand after it."""
        words = self.words[index:]
        data, terminator, _ = struct.pack(f"<{len(words)}I", *words).partition(b"\0")
        if not terminator:
            raise self.error("a string has no end")
        return data.decode(errors="replace"), index + len(data) // 4 + 1


def split(data: bytes, name: str) -> list[Instruction]:
    file = whole_file(name)
    order = ">" if data[:4] == _MAGIC.to_bytes(4, "big") else "<"
    count = len(data) // 4
    words: tuple[int, ...] = struct.unpack_from(f"{order}{count}I", data)
    if not words or words[0] != _MAGIC:
        raise error_at(0, "not SPIR-V: the magic number is wrong", file)
    if count < _HEADER_WORDS or len(data) % 4:
        raise error_at(count, "the module is cut short", file)
    major, minor = words[1] >> 16, words[1] >> 8 & 0xFF
    if major != 1 or minor > 6:
        raise error_at(1, f"SPIR-V {major}.{minor} is not supported, only 1.0 to 1.6", file)
    instructions: list[Instruction] = []
    offset = _HEADER_WORDS
    while offset < count:
        length, opcode = words[offset] >> 16, words[offset] & 0xFFFF
        if length == 0:
            raise error_at(offset, "an instruction has a length of zero", file)
        if offset + length > count:
            cause = f"the module is cut short: this instruction needs {length} words"
            raise error_at(offset, cause, file)
        operands = words[offset + 1 : offset + length]
        instructions.append(Instruction(OPCODES.get(opcode, f"#{opcode}"), offset, operands, file))
        offset += length
    return instructions
