"""Parsing and checking one whole source."""

from __future__ import annotations

from pathlib import Path
from typing import Final

from asbru.frontend.glsl.errors import ErrorLog, Rejected
from asbru.frontend.glsl.parse.blocks import parse_block
from asbru.frontend.glsl.parse.prototypes import parse_prototype
from asbru.frontend.glsl.parse.qualifiers import parse_qualifiers
from asbru.frontend.glsl.parse.redeclarations import requalify, set_defaults
from asbru.frontend.glsl.parse.specifiers import parse_precision_statement, parse_type
from asbru.frontend.glsl.parse.statements import parse_compound
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.parse.variables import parse_declarators
from asbru.frontend.glsl.preprocess.directives import Preprocessor
from asbru.frontend.glsl.preprocess.lexer import Tokens, is_name
from asbru.frontend.glsl.tree import Function, Statement, Symbol
from asbru.source.stages import ShaderSource
from asbru.source.types import VOID

_SHADER4_SPELLINGS: Final = {("unsigned", "int"): "uint", ("varying", "out"): "out"}
# The empty name stands for any fragment output that the shader declares itself.
_EXCLUSIVE_OUTPUTS: Final = (
    ("gl_FragColor", "gl_FragData", ""),
    ("gl_ClipVertex", "gl_ClipDistance"),
    ("gl_ClipVertex", "gl_CullDistance"),
)


def parse_source(
    source: ShaderSource, defines: dict[str, str], include_dirs: list[Path], log: ErrorLog
) -> Unit:
    """Errors go to `log`, unless they are past recovery."""
    preprocessor = Preprocessor(source, include_dirs, log)
    preprocessor.run(defines)
    language = preprocessor.language
    if source.stage == "compute" and not language.has("compute shaders"):
        message = f"{language} lacks compute shaders{language.remedy('compute shaders')}"
        raise log.fatal(message, preprocessor.start_place)
    tokens = preprocessor.tokens
    if "GL_EXT_gpu_shader4" in language.extensions:
        tokens = _respelled(tokens)
    unit = Unit(tokens, preprocessor.end_place, language, log)
    while unit.token:
        start = unit.at
        try:
            _external_declaration(unit)
        except Rejected as error:
            unit.function = unit.outside
            unit.recover(error, start, 0, 0)
    _check_outputs(unit)
    if preprocessor.all_invariant:
        for symbol in unit.globals:
            if symbol.storage == "out":
                symbol.qualifiers["invariant"] = 1
    return unit


def _respelled(tokens: Tokens) -> Tokens:
    result = Tokens()
    for text, place in zip(tokens.texts, tokens.places, strict=True):
        modern = _SHADER4_SPELLINGS.get((result.texts[-1], text)) if result.texts else None
        if modern is None:
            result.add(text, place)
        else:
            result.texts[-1] = modern
    return result


def _external_declaration(unit: Unit) -> None:
    if unit.accept(";"):
        return
    if unit.token == "precision":
        parse_precision_statement(unit)
        return
    start = unit.at
    qualifiers = parse_qualifiers(unit)
    if unit.at > start and unit.token != "struct":
        if unit.accept(";"):
            set_defaults(unit, qualifiers)
            return
        if unit.peek() == "{":
            parse_block(unit, qualifiers)
            return
        if unit.peek() in (";", ",") and unit.named_type(unit.token) is None:
            requalify(unit, qualifiers)
            return
    defines_struct = unit.token == "struct"
    type = parse_type(unit)
    if unit.peek() != "(" or not is_name(unit.token):
        parse_declarators(unit, qualifiers, type, [])
        return
    if defines_struct and unit.language.since(0, 300):
        raise Rejected("a struct cannot be defined as a function's result", qualifiers.place)
    function = parse_prototype(unit, qualifiers, type)
    if not unit.accept(";"):
        _function_body(unit, function)


def _function_body(unit: Unit, function: Function) -> None:
    body: list[Statement] = []
    function.body = body
    unit.function = function
    unit.scopes.push()
    for parameter in function.parameters:
        if parameter.name:
            unit.declare(parameter.name, parameter, parameter.place)
    # Only GLSL ES 1.00 lets the body hide a parameter.
    if unit.language.version == 100:
        unit.scopes.push()
    parse_compound(unit, body)
    while unit.scopes.depth():
        unit.scopes.pop()
    unit.function = unit.outside
    if function.result.type is not VOID and function.returns == 0:
        unit.log.add(f"'{function.name}' has no return statement", function.place)


def _check_outputs(unit: Unit) -> None:
    """Refuses outputs that exclude each other, such as gl_FragColor and gl_FragData."""
    outputs = [symbol for symbol in unit.globals if symbol.storage == "out"]
    outputs = [symbol for symbol in outputs if "pixel_local" not in symbol.qualifiers]
    ways: dict[str, Symbol] = {}
    for symbol in outputs:
        if symbol.written:
            is_own = unit.language.stage == "fragment" and not symbol.name.startswith("gl_")
            ways.setdefault("" if is_own else symbol.name, symbol)
    for group in _EXCLUSIVE_OUTPUTS:
        written = [ways[way] for way in group if way in ways]
        if len(written) > 1 and (unit.language.stage == "fragment" or "" not in group):
            message = f"cannot write both '{written[0].name}' and '{written[1].name}'"
            unit.log.add(message, written[1].place)
    colours = [symbol for symbol in outputs if not symbol.name.startswith("gl_")]
    if unit.language.es and unit.language.stage == "fragment" and len(colours) > 1:
        for symbol in colours:
            if "location" not in symbol.qualifiers:
                unit.log.add("with several outputs, each needs a location", symbol.place)
