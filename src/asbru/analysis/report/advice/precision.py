"""Variables that could be mediump. The source is edited as the advice says, and compiled."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

from msgspec.structs import replace

from asbru.analysis.report.advice.experiment import Experiment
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


class _QualifierSpan(NamedTuple):
    """Where a declaration's qualifier is, or would go: columns from 0."""

    place: Place
    start: int
    end: int


def advise_on_precision(experiment: Experiment) -> Iterator[Advice]:
    if experiment.options.vulkan or not experiment.shader.properties.get("es"):
        return
    # A prototype that disagrees with its function is an error; then signatures are left alone.
    for spans in _declarations(experiment):
        try:
            after = experiment.measure(
                optimise_input(_edited(experiment.source, list(spans)), experiment.options)
            )
        except SourceError:
            continue
        names = list(dict.fromkeys(name for span in spans for name in spans[span]))
        message = (
            f"Make {quoted(names, _NAMES_SHOWN)} mediump: no position, texture coordinate or other "
            f"work that is known to need 32 bits reads {'it' if len(names) == 1 else 'them'}. "
            "Then check the picture with `asbru precision`."
        )
        advice = experiment.advice("precision", [span.place for span in spans], message, after)
        if is_worthwhile(advice):
            yield advice
        return


def _declarations(experiment: Experiment) -> list[dict[_QualifierSpan, list[str]]]:
    """The declarations to change and their names: with functions' signatures, and without."""
    folders = [Path(folder) for folder in experiment.options.include_dirs]
    declared: dict[_QualifierSpan, list[tree.Symbol]] = {}
    sensitive: set[object] = set()
    signatures: set[tree.Symbol] = set()
    used: set[tree.Symbol] = set()
    shared_uniforms: set[str] = set()
    for sources, defines in glsl_stages(experiment.source, experiment.options):
        for source in sources:
            log = ErrorLog(SourceMap())
            unit = parse_source(source, defines, folders, log)
            if source.stage != experiment.shader.stage:
                shared_uniforms |= {each.name for each in unit.globals if each.storage == "uniform"}
                continue
            found = Sensitivity(unit)
            sensitive |= found.sensitive
            signatures |= found.signatures
            used |= found.used | found.signatures
            for symbol in found.symbols:
                position = log.source_map.position(symbol.place)
                span = _qualifier_span(position, symbol.name, symbol in found.signatures)
                if span is not None and position.file is source.file:
                    declared.setdefault(span, []).append(symbol)

    def may_change(symbol: tree.Symbol) -> bool:
        is_shared = symbol.storage == "uniform" and symbol.name in shared_uniforms
        return symbol.precision == tree.HIGH and symbol not in sensitive and not is_shared

    chosen = {
        span: [symbol.name for symbol in symbols]
        for span, symbols in sorted(declared.items(), key=lambda item: item[0])
        if all(map(may_change, symbols)) and not used.isdisjoint(symbols)
    }
    plain = {span: chosen[span] for span in chosen if signatures.isdisjoint(declared[span])}
    return [spans for spans in (chosen, plain) if spans]


def _qualifier_span(position: Position, name: str, is_signature: bool) -> _QualifierSpan | None:
    """None if a macro made the declaration, or it goes on over several lines."""
    line, column = position.file.line(position.line), position.column - 1
    types = [found for found in _TYPE.finditer(line) if found.start() < column]
    if not name or not types or not line.startswith(name, column):
        return None
    if ";" in line[types[-1].end() : column] or (line.rstrip().endswith(",") and not is_signature):
        return None
    return _QualifierSpan(Place(position.file.name, position.line), *types[-1].span())


def _edited(source: Input, spans: list[_QualifierSpan]) -> Input:
    files = []
    for file in source.files:
        lines = decode_text(file.read()).split("\n")
        edits = [span for span in spans if span.place.file == file.path]
        for place, start, end in sorted(edits, reverse=True):
            line = lines[place.line - 1]
            lines[place.line - 1] = f"{line[:start]}mediump {line[end:]}"
        files.append(InputFile(file.path, "\n".join(lines).encode()) if edits else file)
    return replace(source, files=tuple(files))
