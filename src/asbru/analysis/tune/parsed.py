"""One stage's syntax tree, with the way back from its nodes to the user's text.

A *span* is the indices of a first and a last token. It is *literal* if those very tokens stand in
one of the program's own files: no macro made them, and no include holds them. Only that is edited.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from asbru.analysis.report.model import Place
from asbru.analysis.tune.edits import Edit, raw_text
from asbru.driver.formats import points_at_vulkan
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.driver.read import glsl_stages
from asbru.frontend.glsl import tree
from asbru.frontend.glsl.errors import ErrorLog
from asbru.frontend.glsl.parse.source import parse_source
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.preprocess.lexer import SourceMap, clean, words
from asbru.source.diagnostics import SourceError
from asbru.source.stages import ShaderSource

Span = tuple[int, int]

OPENERS: Final = ("(", "[", "{")
CLOSERS: Final = (")", "]", "}")


def parse_stage(source: Input, options: Options, stage: str) -> Parsed | None:
    """None unless the program has the stage, as one source in OpenGL's GLSL."""
    for sources, defines in [] if options.vulkan else glsl_stages(source, options):
        if [each.stage for each in sources] == [stage]:
            try:
                return Parsed(source, sources[0], defines, options)
            except SourceError as error:
                if not points_at_vulkan(error):
                    raise
    return None


class Parsed:
    def __init__(
        self, program: Input, source: ShaderSource, defines: dict[str, str], options: Options
    ) -> None:
        self.log = ErrorLog(SourceMap())
        folders = [Path(folder) for folder in options.include_dirs]
        self.unit: Unit = parse_source(source, defines, folders, self.log)
        self.log.raise_if_any()
        self.stage = source.stage
        self.tokens = self.unit.texts
        self.file = source.file.name
        self.text = next((raw_text(file) for file in program.files if file.path == self.file), "")
        first = int(self.text.startswith("\ufeff"))
        self._line_starts = [first, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text))]
        self._indices = {place: at for at, place in reversed(list(enumerate(self.unit.places)))}
        self.partner = _bracket_partners(self.tokens)
        self.functions = _reachable(self.unit)

    def index(self, place: int) -> int:
        return self._indices.get(place, 0)

    def line(self, index: int) -> Place:
        position = self.log.source_map.position(self.unit.places[index])
        return Place(position.file.name, position.line)

    def offset(self, index: int) -> int | None:
        """Where a token is in `text`; None unless it is literal."""
        position = self.log.source_map.position(self.unit.places[index])
        if position.file.name != self.file or not 0 < position.line <= len(self._line_starts):
            return None
        offset = self._line_starts[position.line - 1] + position.column - 1
        return offset if self.text.startswith(self.tokens[index], offset) else None

    def extent(self, span: Span) -> tuple[int, int] | None:
        """Where a span starts and ends in `text`; None unless it is literal."""
        start, last = self.offset(span[0]), self.offset(span[1])
        if start is None or last is None:
            return None
        end = last + len(self.tokens[span[1]])
        is_same = words(clean(self.text[start:end])) == self.tokens[span[0] : span[1] + 1]
        return (start, end) if is_same else None

    def replacing(self, span: Span, text: str) -> Edit | None:
        extent = self.extent(span)
        return extent and Edit(self.file, *extent, text)

    def indent_at(self, offset: int) -> str:
        start = max(start for start in self._line_starts if start <= offset)
        line = self.text[start:offset]
        return line[: len(line) - len(line.lstrip())]

    def span(self, expression: tree.Expression) -> Span:
        marks = []
        for node in nodes(expression):
            marks.append(at := self.index(node.place))
            is_call = isinstance(node, tree.Call | tree.BuiltinCall | tree.Construct)
            if self.tokens[at] == "." or (is_call and self.tokens[at + 1] == "("):
                marks.append(at + 1)
        first, last = min(marks), max(marks)
        partners = [self.partner.get(index, index) for index in range(first, last + 1)]
        return min(first, *partners), max(last, *partners)

    def definition_of(self, function: tree.Function) -> Span:
        """From the start of the function's result type, with its qualifiers, to its last brace."""
        first = name = self.index(function.place)
        while first and self.tokens[first - 1] not in (";", "}"):
            first -= 1
        return first, self.partner[self.partner[name + 1] + 1]

    def expressions(self) -> Iterator[tree.Expression]:
        """All those that `main` can reach, each before its operands."""
        for function in self.functions:
            for root in roots(function.body or []):
                yield from nodes(root)


def children(expression: tree.Expression) -> list[tree.Expression]:
    if isinstance(expression, tree.Index):
        return [expression.base, expression.index]
    if isinstance(expression, tree.Part):
        return [expression.base]
    return expression.operands if isinstance(expression, tree.Operation) else []


def nodes(expression: tree.Expression) -> Iterator[tree.Expression]:
    pending = [expression]
    while pending:
        yield pending[-1]
        pending += reversed(children(pending.pop()))


def statements(body: list[tree.Statement]) -> Iterator[tree.Statement]:
    """Nested ones too."""
    for statement in body:
        yield statement
        if isinstance(statement, tree.Branch):
            yield from statements(statement.then_body + statement.else_body)
        elif isinstance(statement, tree.Loop):
            yield from statements(statement.body + statement.step)
        elif isinstance(statement, tree.Switch):
            yield from statements([each for case in statement.cases for each in case.body])


def root_of(statement: tree.Statement) -> tree.Expression | None:
    """The expression that a statement itself evaluates."""
    if isinstance(statement, tree.Evaluate):
        return statement.expression
    if isinstance(statement, tree.Declare):
        return statement.symbol.initialiser
    if isinstance(statement, tree.Branch):
        return statement.condition
    if isinstance(statement, tree.Switch):
        return statement.selector
    return statement.value if isinstance(statement, tree.Jump) else None


def roots(body: list[tree.Statement]) -> list[tree.Expression]:
    return [root for root in map(root_of, statements(body)) if root is not None]


def _reachable(unit: Unit) -> list[tree.Function]:
    """`main` comes first."""
    found = list(unit.functions.get("main", []))
    for function in found:  # The list grows as it is walked.
        called = dict.fromkeys(call.function for call in function.calls)
        found += [each for each in called if each not in found]
    return found


def _bracket_partners(tokens: list[str]) -> dict[int, int]:
    partner, opened = {}, []
    for index, token in enumerate(tokens):
        if token in OPENERS:
            opened.append(index)
        elif token in CLOSERS and opened:
            partner[index], partner[opened[-1]] = opened[-1], index
            opened.pop()
    return partner
