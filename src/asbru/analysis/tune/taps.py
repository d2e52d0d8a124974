"""Merges neighbouring taps of a filter, by letting the bilinear sampler do their weighting.

A sample between two texels gives their weighted mean, so two taps, or a block of four, become one:

    0.3 * texture(t, uv) + 0.1 * texture(t, uv + texel)    ->    0.4 * texture(t, uv + 0.25 * texel)

That needs a linear filter, taps one texel apart, and a coordinate at a texel's centre.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Final

from asbru.analysis.tune.bench import Bench, Change, is_better
from asbru.analysis.tune.edits import Edit, edited
from asbru.analysis.tune.parsed import OPENERS, Parsed, Span, nodes, roots
from asbru.analysis.tune.symbolic import (
    Evaluator,
    Monomial,
    Polynomial,
    TooComplex,
    Unknown,
    Vector,
)
from asbru.analysis.tune.trials import SIDE, Trial, kinds_of
from asbru.frontend.glsl import tree
from asbru.frontend.shapes import is_vector

_Point = tuple[float, float]
_Grid = dict[_Point, float]  # the weight at each offset
_Statement = tuple[Span, list[tree.Statement]]

_MOST_STATEMENTS_AFTER: Final = 4  # that may add up samples which earlier ones took
_COMMENT: Final = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_CONDITIONS: Final = (
    "The sampler must filter linearly, the taps must be one texel apart along an axis, and the "
    "coordinate must be at a texel's centre."
)


def merge_taps(bench: Bench, tolerance: float) -> Iterator[Change]:
    parsed = bench.fragment
    for function in parsed.functions:
        for span, merger in _filters(parsed, function):
            start, last = parsed.offset(span[0]), parsed.offset(span[1])
            if start is None or last is None:
                continue
            comments = _COMMENT.findall(parsed.text, start, last)
            note = "// Neighbouring taps are merged: this needs a linear filter."
            text = f"\n{parsed.indent_at(start)}".join([*comments, note, *merger.lines])
            edits = [Edit(parsed.file, start, last + 1, text)]
            after = bench.measure(edits)
            if after is None or not is_better(after, bench.report):
                continue
            aligned = bench.usable(bench.maker.aligned(merger.steps) for _ in range(2))
            if not aligned or bench.error(edits, aligned, tolerance)[1] is not None:
                continue
            message = f"Merge {merger.before} taps into {merger.after} by bilinear filtering. "
            places = bench.dear_places(map(parsed.line, range(span[0], span[1] + 1)))
            change = Change("taps", message + _CONDITIONS, places, bench.report, after)
            trials: list[Trial] = bench.usable(bench.maker.as_given()) + aligned
            change.error = bench.confirmed_error(edits, trials, tolerance)
            if change.error > tolerance:
                change.message += " With the inputs given, they are not."
            elif parsed.extent(span) is None:
                change.message += " The code uses macros, so it is not rewritten here."
            else:
                change.source = edited(bench.source, edits)
                change.tried = kinds_of(trials)
            yield change
            return


def _filters(parsed: Parsed, function: tree.Function) -> Iterator[tuple[Span, _Merger]]:
    """Runs of statements that start with a sample, and in which some taps can merge."""
    body = _top_level(parsed, function)
    sampling = [n for n, (_, each) in enumerate(body) if _samples(each)]
    runs: list[list[int]] = []
    for number in sampling:
        if runs and _evaluated(body[runs[-1][0] : number + 1]):
            runs[-1].append(number)
        else:
            runs.append([number])
    for run in runs:
        for last in range(run[-1], min(run[-1] + _MOST_STATEMENTS_AFTER + 1, len(body))):
            evaluator = _evaluated(body[run[0] : last + 1])
            if evaluator is None:
                break
            span = body[run[0]][0][0], body[last][0][1]
            try:
                merger = _Merger(parsed, evaluator, span, parsed.definition_of(function)[1])
            except TooComplex:
                continue
            if merger.after < merger.before:
                yield span, merger
                break


def _samples(statements: list[tree.Statement]) -> bool:
    calls = (each for root in roots(statements) for each in nodes(root))
    return any(
        isinstance(x, tree.BuiltinCall)
        and x.overload.name.startswith("texture")
        and x.type.base == "float"
        for x in calls
    )


def _evaluated(body: list[_Statement]) -> Evaluator | None:
    evaluator = Evaluator()
    try:
        return None if evaluator.run([each for _, made in body for each in made]) else evaluator
    except (TooComplex, RecursionError):
        return None


def _top_level(parsed: Parsed, function: tree.Function) -> list[_Statement]:
    """Each statement of a function as it is written, with what the parser made of it."""
    tokens, end = parsed.tokens, parsed.definition_of(function)[1]
    spans, start = [], parsed.partner[end] + 1
    at = start
    while at < end:
        at = parsed.partner[at] if tokens[at] in OPENERS else at
        goes_on = tokens[at + 1] == "else" or (tokens[start] == "do" and tokens[at + 1] == "while")
        if tokens[at] in (";", "}") and not goes_on:
            spans.append((start, at))
            start = at + 1
        at += 1
    indices = [(parsed.index(each.place), each) for each in function.body or []]
    return [(span, [each for at, each in indices if span[0] <= at <= span[1]]) for span in spans]


class _Merger:
    """Spells the results of some statements anew, in `lines`. Raises `TooComplex`.

    `steps` has values for the uniforms in the offsets that make one step one texel of a trial.
    """

    def __init__(self, parsed: Parsed, evaluator: Evaluator, span: Span, end: int) -> None:
        self._evaluator = evaluator
        self.before, self.after = len(evaluator.taps), 0
        self.lines: list[str] = []
        self.steps: dict[str, _Point] = {}
        later = set(parsed.tokens[span[1] + 1 : end])
        for symbol, value in list(evaluator.values.items()):
            at = parsed.index(symbol.place)
            if symbol.storage != "local" or not span[0] <= at <= span[1]:
                self._assign(symbol, value, "")
            elif symbol.name in later and "for" not in parsed.tokens[max(at - 3, 0) : at]:
                precision = ("", "mediump ", "highp ")[symbol.precision * parsed.unit.language.es]
                self._assign(symbol, value, f"{precision}{symbol.type.name} ")

    def _assign(self, symbol: tree.Symbol, value: Vector, declaration: str) -> None:
        """Each component must be the same sum of samples, a constant, and perhaps its old value."""
        if not is_vector(symbol.type) or symbol.type.base != "float":
            raise TooComplex
        old = [((Unknown(symbol.name, n, len(value)), 1),) for n in range(len(value))]
        rests = [dict(each) for each in value]
        kept = {rest.pop(monomial, 0.0) for rest, monomial in zip(rests, old, strict=True)}
        constants = [rest.pop((), 0.0) for rest in rests]
        taps = [_taps_in(rest) for rest in rests]
        weights = [{tap: weight for tap, (weight, _) in each.items()} for each in taps]
        if kept not in ({0.0}, {1.0}) or any(each != weights[0] for each in weights):
            raise TooComplex
        swizzles = {"".join("rgba"[each[tap][1]] for each in taps) for tap in weights[0]}
        if len(swizzles) > 1:
            raise TooComplex
        swizzle = "".join(f".{each}" for each in swizzles - {"rgba"})
        terms = [
            f"{_literal(weight)} * {call}{swizzle}" for weight, call in self._merged(weights[0])
        ]
        if any(constants) or not terms:
            numbers = ", ".join(map(_literal, constants))
            terms.append(numbers if len(value) == 1 else f"{symbol.type.name}({numbers})")
        for number, term in enumerate(terms):
            adds = number or kept == {1.0}
            self.lines.append(
                f"{'' if adds else declaration}{symbol.name} {'+=' if adds else '='} {term};"
            )

    def _merged(self, weights: dict[int, float]) -> Iterator[tuple[float, str]]:
        if not weights:
            return
        taps = [self._evaluator.taps[number] for number in weights]
        first = taps[0]
        if any(tap.sampler is not first.sampler for tap in taps):
            raise TooComplex
        terms = [_by_spelling(tap.coordinate) for tap in taps]
        spellings = list(dict.fromkeys(key for each in terms for key in each))
        varying = [key for key in spellings if len({each.get(key, (0, 0)) for each in terms}) > 1]
        if len(varying) > 1 or () in varying:  # A constant step says nothing of the texture's size.
            raise TooComplex
        step = varying[0] if varying else ()
        grid: _Grid = defaultdict(float)
        for each, weight in zip(terms, weights.values(), strict=True):
            grid[each.get(step, (0.0, 0.0))] += weight
        is_diagonal = all(x == y for x, y in grid)
        self._align(step, is_diagonal)
        for offset, weight in _merge(grid, [(1, 1)] if is_diagonal else [(1, 0), (0, 1)]):
            self.after += 1
            ordered = {key: terms[0][key] for key in spellings if key != step} | {step: offset}
            yield weight, f"{first.function}({first.sampler.name}, {_coordinate(ordered)})"

    def _align(self, step: _Spelling, is_direction: bool) -> None:
        """Finds the uniforms behind the step, through variables, and makes it 1 / SIDE.

        A step that both axes take together is a direction, as in a separable blur, and is along x.
        """
        powers: Counter[str] = Counter()
        pending = list(step)
        for name, power in pending:  # The list grows as it is walked.
            symbol = self._evaluator.read.get(name.partition(".")[0])
            if symbol is not None and symbol.initialiser is not None and not symbol.written:
                inner = Evaluator()
                monomials = list(inner.value(symbol.initialiser)[0])
                self._evaluator.read |= inner.read
                pending += [(x.name, power * n) for x, n in monomials[0]] if monomials else []
            else:
                powers[symbol.name if symbol else ""] += power
        is_settled = bool(powers.pop("", 0))  # by textureSize
        for name, power in powers.items():
            value = 1.0 if is_settled or not power else SIDE ** (-1 / power)
            self.steps[name] = value, 0.0 if is_direction and power > 0 else value
            is_settled = is_settled or bool(power)


_Spelling = tuple[tuple[str, int], ...]


def _taps_in(polynomial: Polynomial) -> dict[int, tuple[float, int]]:
    """The weight and the component of each sample in a sum of nothing else."""
    found = {}
    for monomial, weight in polynomial.items():
        (sample, power), *others = monomial
        if others or power != 1 or sample.tap < 0 or sample.tap in found:
            raise TooComplex
        found[sample.tap] = weight, sample.component
    return found


def _by_spelling(coordinate: Vector) -> dict[_Spelling, _Point]:
    """The terms of both axes, where `v.x` on the first and `v.y` on the second are just `v`."""

    def spelling(monomial: Monomial, axis: int) -> _Spelling:
        if any(each.tap >= 0 for each, _ in monomial):
            raise TooComplex
        is_whole = [x.size == 1 or (x.size, x.component) == (2, axis) for x, _ in monomial]
        return tuple(
            (each.name + f".{'xyzw'[each.component]}" * (not whole), power)
            for (each, power), whole in zip(monomial, is_whole, strict=True)
        )

    x, y = ({spelling(m, axis): f for m, f in coordinate[axis].items()} for axis in range(2))
    return {key: (x.get(key, 0.0), y.get(key, 0.0)) for key in x | y}


def _merge(grid: _Grid, directions: list[tuple[int, int]]) -> Iterator[tuple[_Point, float]]:
    """Greedily, row by row: a block of four if its weights are a product, or else a pair."""
    left = dict(sorted(grid.items(), key=lambda item: item[0][::-1]))
    is_lattice = all(value.is_integer() for point in left for value in point)
    shapes = [[each] for each in directions] * is_lattice
    if len(shapes) == 2:
        shapes.insert(0, [*directions, (1, 1)])
    while left:
        x, y = start = next(iter(left))
        for shape in [*shapes, []]:
            points = [start, *((x + dx, y + dy) for dx, dy in shape)]
            w = [left.get(point, 0.0) for point in points]
            is_product = len(w) < 4 or math.isclose(w[0] * w[3], w[1] * w[2], rel_tol=1e-4)
            if is_product and all(each * w[0] > 0 for each in w[1:]):
                break
        total = sum(left.pop(point) for point in points)
        if total:
            u, v = (
                sum(p[axis] * each for p, each in zip(points, w, strict=True)) for axis in range(2)
            )
            yield (u / total, v / total), total


def _coordinate(terms: dict[_Spelling, _Point]) -> str:
    parts = []
    for spelling, (x, y) in terms.items():
        factors = [
            f" {'*' if n > 0 else '/'} {name}" for name, n in spelling for _ in range(abs(n))
        ]
        if (
            (x, y) == (1, 1)
            and len(spelling) == 1
            and spelling[0][1] == 1
            and "." not in factors[0]
        ):
            parts.append(spelling[0][0])
        elif x or y:
            parts.append(f"vec2({_literal(x)}, {_literal(y)}){''.join(factors)}")
    return " + ".join(parts) or "vec2(0.0)"


def _literal(value: float) -> str:
    return repr(float(f"{value:.7g}"))
