"""Reads the text that `printer` writes."""

from __future__ import annotations

import re
from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import LANES, Block, Group, Instr, Program, Source, Value
from asbru.backend.mir.ops import OpTable
from asbru.backend.mir.pool import SPECIALS, OperandPool
from asbru.backend.mir.printer import FLAGS, SPACES, VERSION
from asbru.isa import abi
from asbru.source.diagnostics import Position, SourceError, SourceFile

PROGRAM_NAMES: Final = ("vertex", "position", "varying", "fragment", "compute", "pilot")
_MOST_VALUES: Final = 1 << 20
_NUMBER: Final = r"\d{1,9}"
_INSTRUCTION: Final = re.compile(r"(?:([%r\d, ]*)= *)?([A-Z][\w.+]*)([^{]*)(?:\{(.*)\})?")
_SOURCE: Final = re.compile(rf"(-?)(\|?)(.*?)\2(?:\.({'|'.join(LANES)}))?")
_FLOAT: Final = re.compile(r"\(?(-?\d{1,9}(\.\d*)?(e[-+]?\d\d)?)\)?")


def parse_program(text: str, file: str, table: OpTable, pool: OperandPool) -> Program:
    """Checks only the syntax. `validate` checks the rest."""
    return _Parser(SourceFile(file, text), table, pool).run()


class _Parser:
    def __init__(self, file: SourceFile, table: OpTable, pool: OperandPool) -> None:
        self.file = file
        self.table = table
        self.pool = pool
        self.position = Position(file, 1, 1)
        self.program = Program("")
        self.blocks: dict[str, Block] = {}

    def error(self, message: str, word: str = "") -> SourceError:
        line = self.position.line
        column = self.file.line(line).find(word) + 1 if word else self.position.column
        return SourceError(message, Position(self.file, line, max(column, 1)))

    def run(self) -> Program:
        lines = [line.partition("//")[0].strip() for line in self.file.text.split("\n")]
        numbers = [int(n) for n in re.findall(f"%({_NUMBER})", "\n".join(lines))]
        for _ in range(min(max(numbers, default=-1) + 1, _MOST_VALUES)):
            self.program.new_value()
        self.blocks = {
            line.partition(":")[0]: Block() for line in lines if re.match(r"b\d+:", line)
        }
        for number, line in enumerate(lines, 1):
            if line:
                self.position = Position(self.file, number, self.file.line(number).find(line) + 1)
                self.line(line)
        if not self.program.name or not self.program.blocks:
            raise self.error("expected `program NAME`, and then a block such as `b0:`")
        for block in self.program.blocks:
            for successor in block.successors():
                successor.preds.append(block)
        return self.program

    def line(self, line: str) -> None:
        program, (keyword, *words) = self.program, line.split()
        if keyword == "mir":
            if words != [str(VERSION)]:
                raise self.error(f"this release reads version {VERSION} of machine IR")
        elif keyword == "program":
            self.header(words)
        elif keyword == "group":
            group = Group()
            if words and words[-1] in ("even=0", "even=1"):
                group.parity = int(words.pop()[-1])
            for word in words:
                name, _, offset = word.partition("@")
                sign = -1 if offset.startswith("-") else 1
                group.place(self.register(name), sign * self.number(offset.removeprefix("-")))
        elif keyword == "preload":
            program.preloads.append(self.instruction(" ".join(words), Block()))
        elif keyword.endswith(":"):
            self.start_block(keyword[:-1], words)
        elif not program.blocks:
            raise self.error("expected a block such as `b0:`")
        elif keyword == "then":
            program.blocks[-1].follow = self.block(" ".join(words))
        else:
            block = program.blocks[-1]
            instr = self.instruction(line, block)
            (block.phis if instr.op is ops.PHI else block.instrs).append(instr)

    def header(self, words: list[str]) -> None:
        if self.program.name or not words or words[0] not in PROGRAM_NAMES:
            raise self.error(f"a file has one program, called {', '.join(PROGRAM_NAMES)}")
        self.program.name = words[0]
        for word in words[1:]:
            if word == "no_ssa":
                self.program.is_ssa = False
            else:
                self.program.scratch_size = self.number(word.removeprefix("scratch="))

    def start_block(self, label: str, words: list[str]) -> None:
        block = self.block(label)
        if block.index or self.program.blocks[:1] == [block]:
            raise self.error(f"there is already a block {label}")
        block.index = len(self.program.blocks)
        self.program.blocks.append(block)
        for word in words:
            if word.startswith("loop="):
                block.loop = self.block(word.removeprefix("loop="))
            else:
                block.loop_depth = self.number(word.removeprefix("depth="))

    def block(self, label: str) -> Block:
        if label not in self.blocks:
            raise self.error(f"there is no block '{label}'", label)
        return self.blocks[label]

    def number(self, word: str) -> int:
        if not re.fullmatch(_NUMBER, word):
            raise self.error(f"expected a number, not '{word}'", word)
        return int(word)

    def instruction(self, line: str, block: Block) -> Instr:
        found = _INSTRUCTION.fullmatch(line)
        if found is None:
            raise self.error("expected an instruction, such as `%2 = FADD.f32 %0, %1`")
        if found[2] not in self.table.by_name:
            stem = found[2].split(".")[0]
            alike = [name for name in self.table.by_name if name.split(".")[0] == stem]
            hint = f"; it has {', '.join(alike)}" if alike else ""
            raise self.error(f"this GPU has no operation {found[2]}{hint}", found[2])
        defs = [self.register(word) for word in _split(found[1] or "")]
        instr = Instr(self.table.by_name[found[2]], defs, [], {}, self.position)
        instr.immediates, instr.preds = {}, []
        for word in _split(found[3]):
            if instr.op is ops.PHI:
                label, _, word = word.partition(":")
                instr.preds.append(self.block(label))
            elif instr.op.is_branch and word in self.blocks:
                block.target, word = self.blocks[word], "label"
            instr.srcs.append(self.source(word))
        for word in (found[4] or "").split():
            self.attribute(instr, word)
        return instr

    def attribute(self, instr: Instr, word: str) -> None:
        name, _, option = word.partition("=")
        if word in FLAGS:
            setattr(instr, word, True)
        elif name in ("reads", "writes") and set(option.split("+")) <= set(SPACES):
            setattr(instr, name, sum({1 << SPACES.index(space) for space in option.split("+")}))
        elif name in ("components", "bits", "second"):
            setattr(instr, "second_vector" if name == "second" else name, self.number(option))
        elif not option or name in ("reads", "writes"):
            raise self.error(f"'{word}' is not an attribute", word)
        elif re.fullmatch("0x[0-9a-f]{1,8}", option):
            instr.immediates[name] = int(option, 16)
        elif option.isdigit():
            instr.immediates[name] = self.number(option)
        else:
            instr.modifiers[name] = option

    def source(self, word: str) -> Source:
        found = _SOURCE.fullmatch(word)
        assert found is not None
        return Source(self.value(found[3]), found[4] or "", bool(found[1]), bool(found[2]))

    def register(self, word: str) -> Value:
        if re.fullmatch(f"r{_NUMBER}", word) and int(word[1:]) < abi.REGISTERS:
            return self.program.physical(int(word[1:]))
        if not re.fullmatch(f"%{_NUMBER}", word) or int(word[1:]) >= _MOST_VALUES:
            raise self.error(f"expected %0 to %{_MOST_VALUES - 1} or r0 to r63, not '{word}'", word)
        return self.program.values[int(word[1:])]

    def value(self, word: str) -> Value:
        pool = self.pool
        if word in ("_", "label"):
            return (pool.ignored if word == "_" else pool.late()).value
        if re.fullmatch(rf"{_NUMBER}|0x[0-9a-fA-F]{{1,8}}", word):
            return pool.integer(int(word, 16 if "x" in word else 10)).value
        if found := _FLOAT.fullmatch(word):
            return pool.real(float(found[1])).value
        if found := re.fullmatch(rf"([uh])(\d\d?)\[({_NUMBER})\]", word):
            make = pool.uniform if found[1] == "u" else pool.half
            return make(int(found[2]), int(found[3])).value
        if found := re.fullmatch(r"halves\(([^ h]+) ([^ h]+)\)", word):
            return pool.half_pair(self.value(found[1]), self.value(found[2])).value
        if found := re.fullmatch(r"(late|pushed)\((0x[0-9a-f]{1,8})\)", word):
            return (pool.late if found[1] == "late" else pool.pushed_constant)(
                int(found[2], 16)
            ).value
        if word[:-3] in SPECIALS and word[-3:] in ("[0]", "[1]"):
            return pool.special(SPECIALS.index(word[:-3]), int(word[-2])).value
        return self.register(word)


def _split(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")] if text.strip() else []
