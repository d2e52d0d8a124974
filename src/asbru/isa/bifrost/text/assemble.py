"""Assembles one program, written as explicit clauses or as a plain list of instructions."""

from __future__ import annotations

import re
from typing import Final

from asbru.isa.architecture import Assembler
from asbru.isa.bifrost.encoding.header import Header
from asbru.isa.bifrost.encoding.pack import pack_program
from asbru.isa.bifrost.encoding.quadwords import MAX_TUPLES
from asbru.isa.bifrost.encoding.table import FMA
from asbru.isa.bifrost.encoding.unpack import decode_program
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.program import END, LABEL, PASSTHROUGH, Clause, Instruction, Tuple
from asbru.isa.bifrost.rules.clauses import leads_pair
from asbru.isa.bifrost.rules.scoreboard import required_waits
from asbru.isa.bifrost.text.annotations import (
    annotate_clause,
    annotate_tuple,
    check_annotations,
    split_annotations,
)
from asbru.isa.bifrost.text.arrange import closed, ends_clause, extend_clause, fill_headers
from asbru.isa.bifrost.text.parse import (
    Statement,
    is_label_name,
    parse_header,
    parse_statement,
)
from asbru.isa.errors import IsaError
from asbru.isa.gpus import Gpu
from asbru.source.diagnostics import Position, SourceError

_LABEL: Final = re.compile(r"(\w+)\s*:(.*)")
_HEADER: Final = re.compile(r"(ds\(|(eos|nbb|bb|we|osrb)\b)")


class _Written:
    """Where a clause and each of its tuples come from, and whether its header was left out."""

    def __init__(self, position: Position, automatic: bool) -> None:
        self.position = position
        self.automatic = automatic
        self.tuples: list[Position] = []


def _unless_nop(instruction: Instruction | None) -> Instruction | None:
    if instruction is None or instruction.destination >= 0 or instruction.word >= 0:
        return instruction
    return None if instruction.spec.name == "NOP" else instruction


class BifrostAssembler(Assembler):
    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self.clauses: list[Clause] = []
        self._written: list[_Written] = []
        self._labels: dict[str, int] = {}
        self._references: list[tuple[Statement, Position]] = []
        self._header: Header | None = None
        self._in_braces = False
        self._extensible = False  # The last clause is hand-written and has room.
        self._leader: Instruction | None = None  # The FMA half of a pair, awaiting the other.
        self._last_position: Position | None = None

    def add_line(self, line: str, position: Position) -> None:
        self._last_position = position
        label = _LABEL.fullmatch(line)
        if label is not None:
            self._add_label(label[1])
            line = label[2].strip()
        if line.startswith("}"):
            self._close_braces(line[1:])
        elif line.endswith("{") or _HEADER.match(line):
            self._open_clause(line, position)
        elif line:
            text, notes = split_annotations(line)
            if not text:
                raise BifrostError("an annotation must follow what it applies to")
            statement = parse_statement(text)
            if statement.label:
                self._references.append((statement, position))
            if self._in_braces:
                self._add_to_tuple(statement, notes, position)
            elif notes or self._header is not None:
                raise BifrostError("headers and annotations need their clause in braces")
            else:
                self._arrange(statement, position)

    def guess_stage(self) -> str:
        messages = [clause.message() for clause in self.clauses]
        names = {message.spec.name for message in messages if message is not None}
        return "fragment" if names & {"ATEST", "BLEND"} else "compute"

    def finish(self, padded: bool, fragment: bool) -> bytes:
        if self._last_position is None:
            return b""
        try:
            self._end_run()
        except BifrostError as error:
            raise SourceError(error.explanation(), self._last_position) from None
        last = self._written[-1] if self._written else None
        if len(self.clauses) in self._labels.values() or (
            last is not None and last.automatic and self.clauses[-1].branch() is not None
        ):
            self._add_clause(Clause([Tuple()]), self._last_position, True)
        self._resolve_labels()
        fill_headers(self.clauses, [written.automatic for written in self._written], fragment)
        try:
            code = pack_program(self.clauses, padded).code
            check_annotations(self.clauses, decode_program(code))
        except BifrostError as error:
            raise SourceError(error.explanation(), self.position_of(error)) from None
        return code

    def position_of(self, error: IsaError) -> Position:
        assert isinstance(error, BifrostError)
        written = self._written[min(max(error.clause, 0), len(self._written) - 1)]
        known = 0 <= error.tuple_index < len(written.tuples)
        return written.tuples[error.tuple_index] if known else written.position

    def _resolve_labels(self) -> None:
        for statement, position in self._references:
            if statement.label not in self._labels:
                raise SourceError(f"there is no label '{statement.label}'", position)
            for operand in statement.candidates[0].operands:
                if operand.kind == LABEL and operand.value != END:
                    operand.value = self._labels[statement.label]

    def _add_label(self, name: str) -> None:
        if self._in_braces:
            raise BifrostError("a label must be at the start of a clause", Rule.BRANCH_TARGET)
        if name in self._labels or not is_label_name(name):
            raise BifrostError(f"the name '{name}' is taken, or cannot be a label")
        self._end_run()
        self._labels[name] = len(self.clauses)

    def _add_clause(self, clause: Clause, position: Position, automatic: bool) -> None:
        self.clauses.append(clause)
        self._written.append(_Written(position, automatic))

    def _end_run(self) -> None:
        """Close the current clause, so that the next instruction starts another."""
        if self._in_braces or self._header is not None:
            raise BifrostError(
                "expected '}'" if self._in_braces else "expected '{' after the header"
            )
        if self._leader is not None:
            raise BifrostError(
                f"{self._leader.spec.key} must be followed by its ADD half", Rule.PAIRED_UNITS
            )
        if self._extensible:
            self.clauses[-1] = closed(self.clauses[-1])
        self._extensible = False

    # Clauses in braces, where the author gives the tuples.

    def _open_clause(self, line: str, position: Position) -> None:
        text, notes = split_annotations(line.removesuffix("{").strip())
        if text or self._header is None:
            self._end_run()
            clause = Clause([], parse_header(text) if text else None)
            annotate_clause(clause, notes)
            self._add_clause(clause, position, not text)
            self._header = clause.header
        if line.endswith("{"):
            self._header = None
            self._in_braces = True

    def _close_braces(self, rest: str) -> None:
        text, notes = split_annotations(rest)
        if not self._in_braces or text:
            raise BifrostError(f"unexpected '{text or '}'}'")
        if not self.clauses[-1].tuples:
            raise BifrostError("a clause needs at least one tuple", Rule.ENCODING)
        annotate_clause(self.clauses[-1], notes)
        for pair in self.clauses[-1].tuples:
            pair.fma, pair.add = _unless_nop(pair.fma), _unless_nop(pair.add)
        self._in_braces = False

    def _add_to_tuple(
        self, statement: Statement, notes: list[list[str]], position: Position
    ) -> None:
        if len(statement.candidates) > 1:
            raise BifrostError("both units have this instruction: start it with * (FMA) or + (ADD)")
        instruction = statement.candidates[0]
        clause = self.clauses[-1]
        on_fma = instruction.spec.unit == FMA
        if on_fma or not clause.tuples or clause.tuples[-1].add is not None:
            if len(clause.tuples) == MAX_TUPLES:
                raise BifrostError(f"a clause has at most {MAX_TUPLES} tuples", Rule.ENCODING)
            clause.tuples.append(Tuple())
            self._written[-1].tuples.append(position)
        pair = clause.tuples[-1]
        if on_fma:
            pair.fma = instruction
        else:
            pair.add = instruction
            if pair.fma is not None and pair.fma.spec.name == "NOP":
                self._written[-1].tuples[-1] = position
        annotate_tuple(pair, instruction, notes)
        if statement.staging_register >= 0:
            clause.header.staging_register = statement.staging_register

    # Bare instructions, which are put into tuples and clauses here.

    def _arrange(self, statement: Statement, position: Position) -> None:
        first = statement.candidates[0]
        if self._leader is None and leads_pair(first.spec):
            self._leader = first
            return
        if self._leader is None:
            if any(operand.kind == PASSTHROUGH for operand in first.operands):
                raise BifrostError("outside braces, read registers: passthroughs are found for you")
            # The ADD unit comes first if it can complete the current tuple.
            half_full = self._extensible and self.clauses[-1].tuples[-1].add is None
            groups = [[one] for one in statement.candidates[:: -1 if half_full else 1]]
        elif statement.candidates[-1].spec.unit == FMA:
            raise BifrostError(
                f"{self._leader.spec.key} must be followed by its ADD half", Rule.PAIRED_UNITS
            )
        else:
            groups = [[self._leader, statement.candidates[-1]]]
        self._leader = None
        if required_waits(first) and not self.clauses:
            self._add_clause(Clause([Tuple()]), position, True)  # It carries the waits.
        elif required_waits(first) and len(self.clauses) == 1:
            self._end_run()
        self._place(groups, Header(staging_register=max(statement.staging_register, 0)), position)
        if ends_clause(statement.candidates[-1]):
            self._end_run()

    def _place(self, groups: list[list[Instruction]], header: Header, position: Position) -> None:
        refusals: list[BifrostError] = []
        for fresh in (False, True) if self._extensible else (True,):
            base = Clause([] if fresh else self.clauses[-1].tuples, header)
            for group in groups:
                try:
                    extended = extend_clause(base, group, self.gpu)
                except BifrostError as error:
                    refusals.append(error)
                    continue
                if fresh:
                    self._end_run()
                    self._add_clause(extended, position, True)
                self.clauses[-1] = extended
                lines = self._written[-1].tuples
                lines += [position] * (len(extended.tuples) - len(lines))
                self._extensible = True
                return
        raise refusals[-1]
