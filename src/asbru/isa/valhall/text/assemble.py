"""Lines of text to one program. `name:` is a label, which a branch may give as its `offset:`."""

from __future__ import annotations

import re
from typing import Final

from asbru.isa.architecture import Assembler
from asbru.isa.errors import IsaError
from asbru.isa.syntax import parse_integer
from asbru.isa.valhall.encoding import encode, encode_program
from asbru.isa.valhall.errors import ValhallError
from asbru.isa.valhall.instruction import Instruction
from asbru.isa.valhall.rules.operands import operand_error
from asbru.isa.valhall.table import VARYING, VARYING_TEXTURE
from asbru.isa.valhall.text.parse import parse_instruction
from asbru.source.diagnostics import Position, SourceError

_NAME: Final = re.compile(r"[A-Za-z_]\w*")
_LABEL: Final = re.compile(rf"({_NAME.pattern}):\s*")


class ValhallAssembler(Assembler):
    def __init__(self) -> None:
        self._program: list[Instruction] = []
        self._positions: list[Position] = []
        self._labels: dict[str, int] = {}
        self._branches: dict[int, str] = {}

    def add_line(self, line: str, position: Position) -> None:
        if label := _LABEL.match(line):
            if label[1] in self._labels:
                raise ValhallError(f"the label '{label[1]}' is defined twice")
            self._labels[label[1]] = len(self._program)
            line = line[label.end() :]
        if not line:
            return
        instruction = parse_instruction(line, self._offset_of)
        encode(instruction)
        if error := operand_error(instruction):
            raise error
        self._program.append(instruction)
        self._positions.append(position)

    def _offset_of(self, text: str) -> int:
        if not _NAME.fullmatch(text):
            return parse_integer(text)
        self._branches[len(self._program)] = text
        return 0

    def guess_stage(self) -> str:
        forms = {instruction.form for instruction in self._program}
        if any(form.unit in (VARYING, VARYING_TEXTURE) or form.name == "ATEST" for form in forms):
            return "fragment"
        is_vertex = any(form.name.startswith(("LD_ATTR", "LEA_BUF_IMM")) for form in forms)
        return "vertex" if is_vertex else "compute"

    def finish(self, padded: bool, fragment: bool) -> bytes:
        for index, label in self._branches.items():
            if label not in self._labels:
                raise SourceError(f"there is no label '{label}'", self._positions[index])
            self._program[index].immediates["offset"] = self._labels[label] - index - 1
        return encode_program(self._program, padded)

    def position_of(self, error: IsaError) -> Position:
        return self._positions[error.index if isinstance(error, ValhallError) else 0]
