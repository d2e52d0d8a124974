"""Moves work out of the fragment shader, to where it runs less often.

Interpolation is linear, so an expression that is linear in the varyings gives the same value if
the vertex shader computes it:

    in vec4 world;  f(matrix * world);    ->    in vec4 v_moved;  f(v_moved);

An expression of uniforms alone belongs in the application. That, and a vertex shader that was not
given, is beyond the files at hand, so those changes are only measured, as advice.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Final

import numpy as np

from asbru.analysis.report.labels import listed
from asbru.analysis.report.model import Place, Report
from asbru.analysis.tune.bench import Bench, Change, is_as_good, is_better
from asbru.analysis.tune.edits import Edit, edited
from asbru.analysis.tune.parsed import Parsed, Span, children, nodes, roots, statements
from asbru.analysis.tune.trials import kinds_of
from asbru.frontend.builtins.overload import IN
from asbru.frontend.glsl import tree
from asbru.frontend.glsl.preprocess.lexer import clean
from asbru.frontend.shapes import is_basic, is_vector, scalar_count
from asbru.nir.floats import from_bits, signed

_MOST_TRIED: Final = 8  # Each takes a compile.
_LONGEST_TEXT: Final = 240  # characters, with local variables replaced by their values
_MOST_VARYINGS: Final = 15  # vectors, which GLSL ES 3.00 guarantees
_TRIALS: Final = 24
_QUALIFIERS: Final = ("interpolation", "sampling")


class _Degree(IntEnum):
    CONSTANT = 0
    UNIFORM = 1
    LINEAR = 2
    OTHER = 3


@dataclass
class _Candidate:
    """All the occurrences of one expression. `text` spells it in uniforms and varyings alone."""

    text: str
    expression: tree.Expression
    spans: list[Span]
    work: int
    name: str = ""


def move_to_vertex_shader(bench: Bench, tolerance: float) -> Iterator[Change]:
    """A `mediump` expression rounds differently there, so a second try leaves those out."""
    finder = _Finder(bench.fragment)
    every = finder.candidates(_Degree.LINEAR)
    highp = {
        each.text: each
        for each in every
        if all(node.precision != tree.MEDIUM for node in finder.expanded(each.expression))
    }
    for candidates in [every, list(highp.values())][: 1 + (len(highp) < len(every))]:
        chosen, after = _choose(bench, finder, candidates, _Degree.LINEAR)
        if after is None:
            return
        texts = listed([f"`{each.text}`" for each in chosen])
        message = f"Compute {texts} in the vertex shader: linear work can be interpolated."
        change = Change("vertex", message, _places(bench, chosen), bench.report, after)
        if bench.vertex is not None:
            edits = _edits(bench, finder, chosen, _Degree.LINEAR) or []
            # In 32 bits the stresses would show only the last bit of rounding, magnified.
            is_narrow = any(each.text not in highp for each in chosen)
            varied = [each for each in bench.maker.varied(_TRIALS) if is_narrow or not each.stress]
            trials = bench.usable(bench.maker.as_given() + varied)
            change.error = bench.confirmed_error(edits, trials, tolerance)
            if change.error > tolerance:
                continue
            change.source, change.tried = edited(bench.source, edits), kinds_of(trials)
        yield change
        return


def move_to_application(bench: Bench, tolerance: float) -> Iterator[Change]:
    finder = _Finder(bench.fragment)
    chosen, after = _choose(bench, finder, finder.candidates(_Degree.UNIFORM), _Degree.UNIFORM)
    if after is not None:
        texts = listed([f"`{each.text}`" for each in chosen], _MOST_TRIED)
        message = (
            f"Every thread computes {texts} from uniforms alone. Do that once on the CPU, and pass "
            "in the result. (Arm's driver needs no help.)"
        )
        yield Change("uniform", message, _places(bench, chosen), bench.report, after)


def _places(bench: Bench, chosen: list[_Candidate]) -> list[Place]:
    spans = [span for each in chosen for span in each.spans]
    return bench.dear_places(bench.fragment.line(index) for span in spans for index in span)


def _choose(
    bench: Bench, finder: _Finder, candidates: list[_Candidate], degree: _Degree
) -> tuple[list[_Candidate], Report | None]:
    """Adds candidates while they do no harm, since only several together may free a varying."""
    taken = {*bench.fragment.tokens, *(bench.vertex.tokens if bench.vertex else ())}
    names = (name for n in range(1, 1000) if (name := f"moved{n}") not in taken)
    if degree is _Degree.LINEAR:
        candidates = candidates[: max(_MOST_VARYINGS - finder.varying_count(), 0)]
    for candidate, name in zip(candidates, names, strict=False):
        candidate.name = name
    chosen: list[_Candidate] = []
    kept: list[_Candidate] = []
    last = best = bench.report
    for candidate in candidates[:_MOST_TRIED]:
        edits = _edits(bench, finder, [*chosen, candidate], degree)
        after = bench.measure(edits) if edits else None
        if after is not None and is_as_good(after, last):
            chosen, last = [*chosen, candidate], after
            # A varying that saves the fragment shader nothing still costs the vertex shader.
            if is_better(after, best, least=0) or degree is _Degree.UNIFORM or not bench.vertex:
                kept, best = chosen, after
    return kept, best if is_better(best, bench.report) else None


def _edits(
    bench: Bench, finder: _Finder, chosen: list[_Candidate], degree: _Degree
) -> list[Edit] | None:
    fragment, vertex = bench.fragment, bench.vertex
    language = fragment.unit.language
    storage = (
        "uniform" if degree is _Degree.UNIFORM else "in" if language.since(130, 300) else "varying"
    )
    edits = [fragment.replacing(span, each.name) for each in chosen for span in each.spans]
    declared = [(_type_of(each.expression, language.es), each.name) for each in chosen]
    first = min(span[0] for each in chosen for span in each.spans)
    edits.append(
        _declare(fragment, first, [f"{storage} {type} {name};" for type, name in declared])
    )
    if degree is _Degree.LINEAR and vertex is not None:
        storage = "out" if vertex.unit.language.since(130, 300) else "varying"
        used = {
            each.name: each
            for candidate in chosen
            for each in finder.uniforms(candidate.expression)
        }
        lines = [
            f"uniform {_type_of(symbol, language.es)} {name};"
            for name, symbol in used.items()
            if name not in vertex.tokens and is_basic(symbol.type)
        ]
        lines += [f"{storage} {type} {name};" for type, name in declared]
        start, end = vertex.definition_of(vertex.functions[0])
        edits += [_declare(vertex, start, lines), _append(vertex, (start, end), chosen)]
    return [edit for edit in edits if edit] if all(edits) else None


def _type_of(value: tree.Expression | tree.Symbol, is_es: bool) -> str:
    return f"{'mediump' if value.precision == tree.MEDIUM else 'highp'} " * is_es + value.type.name


def _declare(parsed: Parsed, before: int, lines: list[str]) -> Edit | None:
    """Puts the lines in front of the function that holds a token."""
    spans = map(parsed.definition_of, parsed.functions)
    offset = parsed.offset(next(start for start, end in spans if start <= before <= end))
    if offset is None:
        return None
    return Edit(
        parsed.file, offset, offset, "".join(f"{x}\n{parsed.indent_at(offset)}" for x in lines)
    )


def _append(vertex: Parsed, main: Span, chosen: list[_Candidate]) -> Edit | None:
    """Assigns the new varyings at the end of `main`, where the old ones have their values."""
    brace, last = vertex.offset(main[1]), vertex.offset(main[1] - 1)
    if brace is None or last is None or "return" in vertex.tokens[main[0] : main[1]]:
        return None
    outer = vertex.indent_at(brace)
    is_own_line = vertex.text[:brace].rstrip(" \t").endswith(("\n", "\r"))
    if not is_own_line:
        return Edit(vertex.file, brace, brace, "".join(f"{x.name} = {x.text}; " for x in chosen))
    lines = "".join(f"{vertex.indent_at(last)}{each.name} = {each.text};\n" for each in chosen)
    return Edit(vertex.file, brace - len(outer), brace - len(outer), lines)


class _Finder:
    """Sees through variables that never change, and parameters of functions with one call."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self._degrees: dict[tree.Expression, _Degree] = {}
        self._values: dict[tree.Symbol, tree.Expression] = {}
        calls = [each for each in parsed.expressions() if isinstance(each, tree.Call)]
        counts = Counter(call.function for call in calls)
        for call in (call for call in calls if counts[call.function] == 1):
            self._values.update(zip(call.function.parameters, call.operands, strict=True))
        for function in parsed.functions:
            for each in statements(function.body or []):
                if isinstance(each, tree.Declare) and each.symbol.initialiser is not None:
                    self._values[each.symbol] = each.symbol.initialiser
        self._values = {symbol: x for symbol, x in self._values.items() if not symbol.written}
        for root in (root for each in parsed.functions for root in roots(each.body or [])):
            for expression in reversed(list(nodes(root))):  # Operands first, to recurse little.
                self._degree(expression)

    def varying_count(self) -> int:
        inputs = [each for each in self._parsed.unit.globals if each.storage == "in" and each.used]
        return sum(-(-scalar_count(each.type) // 4) for each in inputs)

    def candidates(self, degree: _Degree) -> list[_Candidate]:
        """The largest expressions of a degree, those with most work first."""
        found: dict[str, _Candidate] = {}
        pending = [root for each in self._parsed.functions for root in roots(each.body or [])]
        while pending:
            expression = pending.pop()
            fits = is_vector if degree is _Degree.LINEAR else is_basic
            is_float = expression.type.base == "float" and fits(expression.type)
            text = None
            if is_float and self._degree(expression) is degree and _does_work(expression):
                text = self._text(expression, _LONGEST_TEXT)
            if text is None:
                pending += children(expression)
                continue
            work = sum(map(_work, self.expanded(expression)))
            candidate = found.setdefault(text, _Candidate(text, expression, [], work))
            candidate.spans.append(self._parsed.span(expression))
        return sorted(found.values(), key=lambda each: -each.work)

    def uniforms(self, expression: tree.Expression) -> list[tree.Symbol]:
        names = [each for each in self.expanded(expression) if isinstance(each, tree.Name)]
        return [each.symbol for each in names if each.symbol.storage == "uniform"]

    def expanded(self, expression: tree.Expression) -> Iterator[tree.Expression]:
        for each in nodes(expression):
            yield each
            if isinstance(each, tree.Name) and each.symbol in self._values:
                yield from self.expanded(self._values[each.symbol])

    def _degree(self, expression: tree.Expression) -> _Degree:
        if expression not in self._degrees:
            self._degrees[expression] = self._find_degree(expression)
        return self._degrees[expression]

    def _find_degree(self, expression: tree.Expression) -> _Degree:
        if expression.constant:
            return _Degree.CONSTANT
        if isinstance(expression, tree.Name):
            symbol = expression.symbol
            if symbol in self._values:
                return self._degree(self._values[symbol])
            if symbol.storage in ("uniform", "ubo"):
                return _Degree.UNIFORM
            is_plain = (
                symbol.qualifiers.keys().isdisjoint(_QUALIFIERS) and symbol.type.base == "float"
            )
            is_varying = symbol.storage == "in" and not symbol.name.startswith("gl_")
            return _Degree.LINEAR if is_varying and is_plain else _Degree.OTHER
        degrees = [self._degree(each) for each in children(expression)]
        highest = max(degrees, default=_Degree.OTHER)
        if isinstance(expression, tree.Call | tree.Assign) or _is_per_fragment(expression):
            return _Degree.OTHER
        if highest is _Degree.LINEAR and not _keeps_linear(expression, degrees):
            return _Degree.OTHER
        return highest

    def _text(self, expression: tree.Expression, room: int) -> str | None:
        """None if it is too long, or if a macro had a part in it."""
        parsed = self._parsed
        span = parsed.span(expression)
        extent = parsed.extent(span)
        if extent is None or extent[1] - extent[0] > room:
            return None
        text, room = parsed.text[slice(*extent)], room - (extent[1] - extent[0])
        leaves = {parsed.index(x.place): x for x in nodes(expression) if not children(x)}
        for index, leaf in sorted(leaves.items(), reverse=True):
            token, inner = parsed.tokens[index], None
            if isinstance(leaf, tree.Name) and leaf.symbol in self._values:
                value = self._values[leaf.symbol]
                if (inner := self._text(value, room - 2)) is None:
                    return None
                inner = f"({inner})" if isinstance(value, tree.Operator) else inner
            elif isinstance(leaf, tree.Constant) and token.isidentifier() and is_basic(leaf.type):
                inner = _spelled(leaf)
            if inner is not None:
                start = (parsed.offset(index) or 0) - extent[0]
                text, room = text[:start] + inner + text[start + len(token) :], room - len(inner)
        return " ".join(clean(text).split())


def _spelled(constant: tree.Constant) -> str:
    """A named constant's value, since the vertex shader may not have the name."""
    if constant.type.base == "float":
        numbers = [str(np.float32(from_bits(each, 32))) for each in constant.patterns]
    else:
        numbers = [str(signed(each, 32)) for each in constant.patterns]
    is_plain = constant.type.name in ("float", "int") and not numbers[0].startswith("-")
    return numbers[0] if is_plain else f"{constant.type.name}({', '.join(numbers)})"


def _is_per_fragment(expression: tree.Expression) -> bool:
    if not isinstance(expression, tree.BuiltinCall):
        return False
    overload = expression.overload
    return not overload.constant or any(way != IN for way in overload.passing)


def _keeps_linear(expression: tree.Expression, degrees: list[_Degree]) -> bool:
    linear = [degree is _Degree.LINEAR for degree in degrees]
    if expression.type.base != "float":
        return False
    if isinstance(expression, tree.Part):
        return not any(linear[1:])
    if isinstance(expression, tree.Operator):
        rules = {
            "+": True,
            "-": True,
            "*": not all(linear),
            "/": not linear[-1],
            "?": not linear[0],
        }
        return rules.get(expression.operator, False)
    if isinstance(expression, tree.BuiltinCall):
        name = expression.overload.name
        is_product = name in ("dot", "cross") and not all(linear)
        return is_product or (name == "mix" and not (linear[2] and any(linear[:2])))
    return isinstance(expression, tree.Construct)


def _does_work(expression: tree.Expression) -> bool:
    return sum(map(_work, nodes(expression))) > 0


def _work(expression: tree.Expression) -> int:
    """Roughly the instructions of one node, to rank candidates by."""
    if expression.constant or not isinstance(expression, tree.Operator | tree.BuiltinCall):
        return 0
    size = max(scalar_count(each.type) for each in [expression, *expression.operands])
    if isinstance(expression, tree.BuiltinCall):
        return 3 * size
    return size * (len(expression.operands) > 1)
