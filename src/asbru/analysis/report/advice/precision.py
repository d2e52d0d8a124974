"""Variables that could be mediump. The source is edited as the advice says, and compiled."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

from msgspec.structs import replace

from asbru.analysis.report.advice.bench import Bench
from asbru.analysis.report.advice.gain import is_worthwhile
from asbru.analysis.report.advice.sensitivity import Sensitivity
from asbru.analysis.report.labels import quoted
from asbru.analysis.report.model import Advice, Place
from asbru.driver.compile import optimise_input
from asbru.driver.inputs import Input, InputFile
from asbru.driver.read import glsl_stages
from asbru.frontend.glsl import tree
from asbru.frontend.glsl.errors import ErrorLog
from asbru.frontend.glsl.parse.source import parse_source
from asbru.frontend.glsl.preprocess.lexer import SourceMap
from asbru.source.diagnostics import Position, SourceError
from asbru.source.files import decode_text

_TYPE: Final = re.compile(r"\b(?:highp\s+)?(?=(?:float|vec[234]|mat[234](?:x[234])?)\s+\w)")
_NAMES_SHOWN: Final = 30


class _Spot(NamedTuple):
    """Where a declaration's qualifier is, or would go: columns from 0."""

    place: Place
    start: int
    end: int


def advise_on_precision(bench: Bench) -> Iterator[Advice]:
    if bench.options.vulkan or not bench.shader.properties.get("es"):
        return
    # A prototype that disagrees with its function is an error; then signatures are left alone.
    for spots in _declarations(bench):
        try:
            after = bench.measure(optimise_input(_edited(bench.source, list(spots)), bench.options))
        except SourceError:
            continue
        names = list(dict.fromkeys(name for spot in spots for name in spots[spot]))
        message = (
            f"Make {quoted(names, _NAMES_SHOWN)} mediump: no position, texture coordinate or other "
            f"work that is known to need 32 bits reads {'it' if len(names) == 1 else 'them'}. "
            "Then check the picture with `asbru precision`."
        )
        advice = bench.advice("precision", [spot.place for spot in spots], message, after)
        if is_worthwhile(advice):
            yield advice
        return


def _declarations(bench: Bench) -> list[dict[_Spot, list[str]]]:
    """The declarations to change and their names: with functions' signatures, and without."""
    folders = [Path(folder) for folder in bench.options.include_dirs]
    declared: dict[_Spot, list[tree.Symbol]] = {}
    delicate: set[object] = set()
    signatures: set[tree.Symbol] = set()
    used: set[tree.Symbol] = set()
    shared_uniforms: set[str] = set()
    for sources, defines in glsl_stages(bench.source, bench.options):
        for source in sources:
            log = ErrorLog(SourceMap())
            unit = parse_source(source, defines, folders, log)
            if source.stage != bench.shader.stage:
                shared_uniforms |= {each.name for each in unit.globals if each.storage == "uniform"}
                continue
            found = Sensitivity(unit)
            delicate |= found.delicate
            signatures |= found.signatures
            used |= found.used | found.signatures
            for symbol in found.symbols:
                position = log.source_map.position(symbol.place)
                spot = _spot(position, symbol.name, symbol in found.signatures)
                if spot is not None and position.file is source.file:
                    declared.setdefault(spot, []).append(symbol)

    def may_change(symbol: tree.Symbol) -> bool:
        is_shared = symbol.storage == "uniform" and symbol.name in shared_uniforms
        return symbol.precision == tree.HIGH and symbol not in delicate and not is_shared

    chosen = {
        spot: [symbol.name for symbol in symbols]
        for spot, symbols in sorted(declared.items(), key=lambda item: item[0])
        if all(map(may_change, symbols)) and not used.isdisjoint(symbols)
    }
    plain = {spot: chosen[spot] for spot in chosen if signatures.isdisjoint(declared[spot])}
    return [spots for spots in (chosen, plain) if spots]


def _spot(position: Position, name: str, is_signature: bool) -> _Spot | None:
    """None if a macro made the declaration, or it goes on over several lines."""
    line, column = position.file.line(position.line), position.column - 1
    types = [found for found in _TYPE.finditer(line) if found.start() < column]
    if not name or not types or not line.startswith(name, column):
        return None
    if ";" in line[types[-1].end() : column] or (line.rstrip().endswith(",") and not is_signature):
        return None
    return _Spot(Place(position.file.name, position.line), *types[-1].span())


def _edited(source: Input, spots: list[_Spot]) -> Input:
    files = []
    for file in source.files:
        lines = decode_text(file.read()).split("\n")
        edits = [spot for spot in spots if spot.place.file == file.path]
        for place, start, end in sorted(edits, reverse=True):
            line = lines[place.line - 1]
            lines[place.line - 1] = f"{line[:start]}mediump {line[end:]}"
        files.append(InputFile(file.path, "\n".join(lines).encode()) if edits else file)
    return replace(source, files=tuple(files))
