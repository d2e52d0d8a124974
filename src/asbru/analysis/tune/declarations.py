"""Finds the declarations in a fragment shader that could say `mediump`."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from asbru.analysis.tune.edits import Edit
from asbru.analysis.tune.parsed import CLOSERS, OPENERS, Parsed
from asbru.frontend.glsl import tree

_TYPE: Final = re.compile(r"float|vec[234]|mat[234](x[234])?|sampler(2D|3D|Cube|2DArray)")


@dataclass(eq=False)
class Declaration:
    """Declarations that must change together, as a function's do with its prototype's.

    `uses` are the expressions that read or write them, in code that `main` reaches.
    """

    names: list[str] = field(default_factory=list)
    edits: list[Edit | None] = field(default_factory=list)
    uses: list[tree.Expression] = field(default_factory=list)
    is_uniform: bool = False


def highp_declarations(fragment: Parsed, vertex: Parsed | None) -> list[Declaration]:
    uses = _uses(fragment)
    found: dict[object, Declaration] = defaultdict(Declaration)
    for type, names in _declarations(fragment):
        declaration = found[_parameter_key(fragment, type) or type]
        declaration.edits.append(_to_mediump(fragment, type))
        for index in names:
            name = fragment.tokens[index]
            is_named = (
                _is_member(fragment, type) or "const" in fragment.tokens[max(type - 2, 0) : type]
            )
            its_uses = uses.get(fragment.unit.places[index]) or uses.get(name, []) * is_named
            declaration.names += [name] * bool(its_uses)
            declaration.uses += its_uses
    chosen = [
        each for each in found.values() if any(use.precision == tree.HIGH for use in each.uses)
    ]
    for declaration in chosen:
        symbols = filter(None, map(tree.root_symbol, declaration.uses))
        declaration.is_uniform = any(each.storage in ("uniform", "ubo") for each in symbols)
    if vertex is not None:
        _match_vertex_shader(chosen, vertex)
    return [each for each in chosen if all(each.edits)]


def _match_vertex_shader(declarations: list[Declaration], vertex: Parsed) -> None:
    """A uniform has one precision in both stages, so one that the vertex shader uses must stay."""
    mentions = Counter(vertex.tokens)
    sites = {
        vertex.tokens[name]: (type, names)
        for type, names in _declarations(vertex)
        for name in names
    }
    shared = {(vertex.file, vertex.offset(type)) for type, _ in sites.values()}
    for declaration in declarations:
        if any(edit and (edit.file, edit.end) in shared for edit in declaration.edits):
            declaration.edits.append(None)  # One file holds both stages, and this text is in both.
        for name in declaration.names if declaration.is_uniform else ():
            if name in sites:
                type, names = sites[name]
                is_unused = mentions[name] == len(names) == 1
                declaration.edits.append(_to_mediump(vertex, type) if is_unused else None)


def _uses(parsed: Parsed) -> dict[int | str, list[tree.Expression]]:
    """By the place of the declaration. Members and constants have no symbol, so go by name."""
    uses: dict[int | str, list[tree.Expression]] = defaultdict(list)
    for expression in parsed.expressions():
        if isinstance(expression, tree.Name):
            uses[expression.symbol.place].append(expression)
        elif isinstance(expression, tree.Call):
            uses[expression.function.place].append(expression)
        elif isinstance(expression, tree.Member):
            uses[expression.base.type.fields[expression.field].name].append(expression)
        elif isinstance(expression, tree.Constant) and expression.precision:
            uses[parsed.tokens[parsed.index(expression.place)]].append(expression)
    return uses


def _declarations(parsed: Parsed) -> Iterator[tuple[int, list[int]]]:
    """The index of each floating-point type that starts a declaration, and those of its names."""
    tokens = parsed.tokens
    for type, token in enumerate(tokens):
        if not _TYPE.fullmatch(token):
            continue
        at = parsed.partner[type + 1] + 1 if tokens[type + 1] == "[" else type + 1
        if tokens[at] in (",", ")"):  # A prototype's parameter, with no name.
            yield type, []
        if not tokens[at].isidentifier():
            continue
        names = [at]
        while tokens[at] not in (";", "", *CLOSERS) and tokens[names[0] + 1] != "(":
            if tokens[at] == ",":
                if tokens[at + 2] not in ("=", ",", ";", "["):  # The next parameter.
                    break
                names.append(at + 1)
            at = (parsed.partner[at] if tokens[at] in OPENERS else at) + 1
        yield type, names


def _enclosing(parsed: Parsed, index: int) -> int:
    """The bracket that a token is directly within; -1 if there is none."""
    index -= 1
    while index >= 0 and parsed.tokens[index] not in OPENERS:
        index = (parsed.partner[index] if parsed.tokens[index] in CLOSERS else index) - 1
    return index


def _is_member(parsed: Parsed, type: int) -> bool:
    brace = _enclosing(parsed, type)
    return (
        brace > 1
        and parsed.tokens[brace] == "{"
        and parsed.tokens[brace - 2] in ("struct", "uniform")
    )


def _parameter_key(parsed: Parsed, type: int) -> tuple[str, int, int] | None:
    """Equal for a parameter or result of a function and the same one of its prototype."""
    tokens = parsed.tokens
    start = type + 2 if tokens[type + 2] == "(" else _enclosing(parsed, type)
    if start < 1 or tokens[start] != "(" or tokens[start - 1] == "for":
        return None
    position = tokens[start:type].count(",") if start < type else -1
    return tokens[start - 1], tokens[start : parsed.partner[start]].count(","), position


def _to_mediump(parsed: Parsed, type: int) -> Edit | None:
    start = parsed.offset(type)
    if start is None or parsed.tokens[type - 1] in ("mediump", "lowp"):
        return None
    if parsed.tokens[type - 1] != "highp":
        return Edit(parsed.file, start, start, "mediump ")
    qualifier = parsed.offset(type - 1)
    if qualifier is None or qualifier > start:
        return None
    return Edit(parsed.file, qualifier, start, "mediump" + parsed.text[qualifier + 5 : start])
