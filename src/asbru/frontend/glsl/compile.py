"""The entry point: compiles all the sources of one stage to one NIR shader, not yet linked."""

from __future__ import annotations

from pathlib import Path

from asbru.frontend.glsl.check.stage import (
    check_calls,
    collect_definitions,
    merge_globals,
    settle_size,
)
from asbru.frontend.glsl.emit.functions import FunctionEmitter
from asbru.frontend.glsl.emit.storage import Globals
from asbru.frontend.glsl.errors import ErrorLog
from asbru.frontend.glsl.parse.source import parse_source
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.preprocess.lexer import SourceMap
from asbru.frontend.glsl.tree import Constant, Symbol
from asbru.nir.ir import Shader
from asbru.source.features import MULTIVIEW
from asbru.source.stages import ShaderSource, Stage


def check_source(source: ShaderSource, defines: dict[str, str], include_dirs: list[Path]) -> None:
    """Raises what `glCompileShader` would report: other sources may supply `main` and more."""
    log = ErrorLog(SourceMap())
    parse_source(source, defines, include_dirs, log)
    log.raise_if_any()


def compile_stage(
    sources: list[ShaderSource], defines: dict[str, str], include_dirs: list[Path]
) -> Shader:
    log = ErrorLog(SourceMap())
    units = [parse_source(source, defines, include_dirs, log) for source in sources]
    log.raise_if_any()
    return emit_stage(sources[0].stage, units, log)


def emit_stage(stage: Stage, units: list[Unit], log: ErrorLog) -> Shader:
    """Links the parsed sources of one stage, and builds their NIR."""
    shader = Shader(stage)
    globals = Globals(shader, log.source_map)
    _merge_layouts(shader, units, log)
    symbols = merge_globals(units, globals.aliases, log)
    definitions = collect_definitions(units, log)
    main = definitions.get("main()")
    if main is None:
        raise log.fatal(f"the {shader.stage} shader has no main()", units[0].places[0])
    check_calls([main, *[unit.outside for unit in units]], definitions, log)
    log.raise_if_any()

    for symbol in symbols + [symbol for unit in units for symbol in unit.unsized_locals]:
        settle_size(symbol)
    initialised = [symbol for symbol in symbols if _declare(globals, symbol)]
    if any(variable.name == "gl_ViewID_OVR" for variable in shader.variables):
        shader.properties.setdefault(MULTIVIEW, 1)
    nesting = max([unit.outside.nesting for unit in units])
    FunctionEmitter(globals, definitions).program(main, initialised, nesting)
    return shader


def _declare(globals: Globals, symbol: Symbol) -> bool:
    """Adds what the linker must see. Returns whether `main` has to initialise the symbol."""
    initialiser = symbol.initialiser
    if symbol.storage == "global":
        return initialiser is not None and (symbol.written or not isinstance(initialiser, Constant))
    if symbol.used or not (symbol.storage == "shared" or symbol.name.startswith("gl_")):
        variable = globals.variable(symbol)
        if symbol.storage == "in" and symbol.used:
            variable.qualifiers["used"] = 1
        if isinstance(initialiser, Constant):
            variable.initial = list(initialiser.patterns)
    return False


def _merge_layouts(shader: Shader, units: list[Unit], log: ErrorLog) -> None:
    first = units[0]
    sizes = [unit.local_size for unit in units if unit.local_size is not None]
    if shader.stage == "compute" and not sizes:
        log.add("a compute shader needs 'layout(local_size_x = ...) in;'", first.places[0])
    for unit in units:
        shader.properties.update(unit.properties)
        if unit.language.es != first.language.es:
            log.add("GLSL ES and desktop GLSL cannot be linked together", unit.places[0])
        if unit.local_size is not None:
            shader.local_size = unit.local_size
            if unit.local_size != sizes[0]:
                log.add("another source declares another local size", unit.places[0])
    shader.properties["es"] = int(first.language.es)
    if any(unit.language.compatibility for unit in units):
        shader.properties["compatibility"] = 1
    shader.properties["version"] = max([unit.language.version for unit in units])
