"""The output formats of `asbru compile --emit`."""

from __future__ import annotations

from typing import Final

from asbru.driver.cache import compile_cached
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.isa.binary import Program, save_program
from asbru.isa.metadata import Shader
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.features import in_words

JSON_VERSION: Final = 1


def emit(form: str, options: Options, use_cache: bool, program: Input) -> dict[str, bytes]:
    """Compile to bin, raw, asm, nir, mir or json. Raw code and IR come apart, keyed by stage."""
    if form == "nir":
        return _emit_nir(program, options)
    if form == "mir":
        return _emit_mir(program, options)
    compiled = compile_cached(program, options, use_cache)
    if compiled.interface.features and options.contract.name == "panfrost":
        message = f"Panfrost lacks {in_words(compiled.interface.features)}; use --driver arm"
        raise SourceError(message, whole_file(program.files[0].path))
    if form == "raw":
        return {shader.stage: shader.machine_code() for shader in compiled.shaders}
    if form == "asm":
        from asbru.isa.listing import format_program

        return {"": format_program(compiled).encode()}
    if form == "json":
        return {"": _json_line(program.name, compiled)}
    return {"": save_program(compiled)}


def _emit_nir(program: Input, options: Options) -> dict[str, bytes]:
    from asbru import nir
    from asbru.driver.compile import optimise_input

    shaders = optimise_input(program, options).shaders
    return {shader.stage: nir.format(shader).encode() for shader in shaders}


def _emit_mir(program: Input, options: Options) -> dict[str, bytes]:
    from asbru.backend.compile import optimised_programs
    from asbru.backend.mir.printer import format_program
    from asbru.driver.compile import optimise_input

    state, settings = optimise_input(program, options), options.back_end_settings()
    parts = [
        p
        for s in state.shaders
        for p in optimised_programs(s, state.shaders, state.interface, settings)
    ]
    return {part.name: format_program(part).encode() for part in parts}


def _json_line(name: str, program: Program) -> bytes:
    import json

    import msgspec

    line = {
        "file": name,
        "version": JSON_VERSION,
        "core": program.gpu.name,
        "shaders": [
            msgspec.to_builtins(shader) | {"parts": _parts(shader)} for shader in program.shaders
        ],
        "interface": msgspec.to_builtins(program.interface),
    }
    return json.dumps(line).encode() + b"\n"


def _parts(shader: Shader) -> list[dict[str, str | int]]:
    return [
        {
            "name": part.name,
            "offset": part.offset,
            "work_registers": part.work_registers,
            "loops": shader.stats[index].loops,
        }
        for index, part in enumerate(shader.parts())
    ]
