"""Joining the sources of one stage: their globals, functions and layouts."""

from __future__ import annotations

from asbru.frontend.glsl.errors import ErrorLog
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import Constant, Function, Symbol
from asbru.frontend.shapes import innermost
from asbru.source import types
from asbru.source.types import Type


def _alike(first: Type, second: Type) -> bool:
    """Whether types from different sources are the same, which goes by their spelling."""
    if first.base == "array" and second.base == "array":
        agree = first.length == second.length or not first.length or not second.length
        return agree and _alike(first.inner, second.inner)
    return (
        first.name == second.name
        and len(first.fields) == len(second.fields)
        and all(
            one.name == other.name and _alike(one.type, other.type)
            for one, other in zip(first.fields, second.fields, strict=True)
        )
    )


def merge_globals(units: list[Unit], aliases: dict[Symbol, Symbol], log: ErrorLog) -> list[Symbol]:
    """Each global once, with its final size. Later declarations go into `aliases`."""
    merged: dict[str, Symbol] = {}
    for unit in units:
        for symbol in unit.globals:
            is_block = symbol.storage in ("ubo", "ssbo") or "block" in symbol.qualifiers
            key = f"{symbol.storage} {innermost(symbol.type).name}" if is_block else symbol.name
            if "pixel_local" in symbol.qualifiers:  # The input and the output may share a name.
                key += str(symbol.read_only)
            first = merged.setdefault(key, symbol)
            if first is not symbol:
                aliases[symbol] = first
                _merge(first, symbol, log)
    return list(merged.values())


def _merge(first: Symbol, later: Symbol, log: ErrorLog) -> None:
    name = later.name or later.type.name
    if first.storage != later.storage or not _alike(first.type, later.type):
        log.add(f"another source declares '{name}' differently", later.place)
        return
    for key, value in later.qualifiers.items():
        if first.qualifiers.setdefault(key, value) != value:
            log.add(f"another source gives '{name}' another {key}", later.place)
    ours, theirs = later.initialiser, first.initialiser
    if ours is not None and theirs is not None:
        both_constant = isinstance(ours, Constant) and isinstance(theirs, Constant)
        if not both_constant or _patterns(first) != _patterns(later):
            log.add(f"another source gives '{name}' another initialiser", later.place)
    first.initialiser = theirs or ours
    first.used = later.used = first.used or later.used
    first.written = first.written or later.written
    for part, index in later.highest_indices.items():
        first.note_index(part, index)
    if first.type.base == "array" and not first.type.length:
        first.type = later.type
    for field, twin in zip(innermost(first.type).fields, innermost(later.type).fields, strict=True):
        if field.type.base == "array" and not field.type.length:
            field.type = twin.type
    if first.type.base == "array" and 0 < first.type.length <= first.highest_index():
        log.add(f"'{name}' is indexed past the size that another source gives it", later.place)


def _patterns(symbol: Symbol) -> tuple[int, ...]:
    return symbol.initialiser.patterns if isinstance(symbol.initialiser, Constant) else ()


def settle_size(symbol: Symbol) -> None:
    """Gives an implicitly sized array the length that its constant indices need."""
    if symbol.type.base == "array" and not symbol.type.length:
        symbol.type = types.array(symbol.type.inner, max(symbol.highest_index() + 1, 1))
    if symbol.storage != "ssbo":
        for number, field in enumerate(innermost(symbol.type).fields):
            if field.type.base == "array" and not field.type.length:
                field.type = types.array(field.type.inner, max(symbol.highest_index(number) + 1, 1))


def collect_definitions(units: list[Unit], log: ErrorLog) -> dict[str, Function]:
    definitions: dict[str, Function] = {}
    for unit in units:
        for overloads in unit.functions.values():
            for function in overloads:
                if function.body is None:
                    continue
                first = definitions.setdefault(function.signature, function)
                if first is not function and first.place < unit.places[0]:
                    log.add(f"another source defines {function.signature} too", function.place)
    return definitions


def check_calls(roots: list[Function], definitions: dict[str, Function], log: ErrorLog) -> None:
    """Checks the call graph: definitions match their prototypes, and there is no recursion."""
    finished: set[Function] = set()
    for root in roots:
        path = {root: 0}
        while path:
            caller, next_call = path.popitem()
            if next_call == len(caller.calls):
                finished.add(caller)
                continue
            path[caller] = next_call + 1
            call = caller.calls[next_call]
            declared = call.function
            callee = declared if declared.body is not None else definitions.get(declared.signature)
            if callee is None:
                continue  # An error only if the call survives constant conditions.
            if callee is not declared and not _agree(declared, callee):
                log.add(f"another source defines {declared.signature} differently", call.place)
            elif callee in path:
                log.add(f"'{callee.name}' is called recursively", call.place)
            elif callee not in finished:
                path[callee] = 0


def _agree(declared: Function, defined: Function) -> bool:
    pairs = zip(
        [declared.result, *declared.parameters], [defined.result, *defined.parameters], strict=True
    )
    return all(a.direction == b.direction and _alike(a.type, b.type) for a, b in pairs)
