"""Sends each input file to its front end, which is imported only if it is needed."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from asbru.driver.combined import dumped_programs, tested_stages
from asbru.driver.inputs import Input, is_hlsl, is_nir, is_shader_test, is_spirv, stage_of
from asbru.driver.options import Options, parse_glsl_version
from asbru.driver.shadertoy import is_shadertoy, shadertoy_source
from asbru.frontend.mesa.dumps import find_dumps
from asbru.nir.ir import Shader
from asbru.source.diagnostics import SourceError, SourceFile, whole_file
from asbru.source.files import decode_text
from asbru.source.shader_test import ShaderTest
from asbru.source.stages import STAGES, ShaderSource, Stage

GlslStage = tuple[list[ShaderSource], dict[str, str]]

_LOOKS_LIKE_ES: Final = re.compile(
    r"^[^/*#\n]*\b(lowp|mediump|highp)\b|^[ \t]*#[ \t]*version[ \t]+100", re.MULTILINE
)
_UNSUPPORTED_STAGES: Final = {".geom": "geometry", ".tesc": "tessellation", ".tese": "tessellation"}


def read_shaders(program: Input, options: Options) -> list[Shader]:
    """One shader for each stage, vertex first, as its front end leaves it."""
    try:
        return _read_files(program, options)
    except SourceError as error:
        from asbru.driver import formats

        for file in program.files:
            by_name = [formats.NIR] if is_nir(file.path, file.read()) else []
            by_name += [formats.SHADER_TEST] if is_shader_test(file.path) else []
            by_name += [formats.HLSL] if is_hlsl(file.path) else []
            formats.check_format(file, [formats.GLSL, formats.SPIRV, *by_name])
        # Only now, because a file for several APIs may have Vulkan's words under an #ifdef.
        if not options.vulkan and formats.points_at_vulkan(error):
            return _read_files(program, replace(options, vulkan=True))
        raise error if options.glsl_version else formats.with_version_hint(error) from None


def _read_files(program: Input, options: Options) -> list[Shader]:
    shaders: list[Shader] = []
    glsl: list[SourceFile] = []
    for input_file in program.files:
        name, data = input_file.path, input_file.read()
        if is_spirv(name, data):
            shaders.append(_read_spirv(data, name, options))
        elif is_nir(name, data):
            shaders.append(read_nir(SourceFile(name, decode_text(data)), program.index))
        elif is_hlsl(name):
            shaders += _read_hlsl(SourceFile(name, decode_text(data)), program, options)
        else:
            glsl.append(SourceFile(name, decode_text(data)))
    for sources, defines in _split_into_stages(glsl, program, options):
        shaders.append(_read_glsl(sources, defines, options))
    stages = [shader.stage for shader in shaders]
    if len(set(stages)) < len(stages):
        raise SourceError("two modules are for the same stage", whole_file(program.name))
    return sorted(shaders, key=lambda shader: STAGES.index(shader.stage))


def glsl_stages(program: Input, options: Options) -> list[GlslStage]:
    """The sources and macros of each stage that is written in GLSL."""
    contents = [(file.path, file.read()) for file in program.files]
    files = [
        SourceFile(name, decode_text(data))
        for name, data in contents
        if not (is_spirv(name, data) or is_nir(name, data) or is_hlsl(name))
    ]
    return _split_into_stages(files, program, options)


def _split_into_stages(
    files: list[SourceFile], program: Input, options: Options
) -> list[GlslStage]:
    sources: list[ShaderSource] = []
    stage_macros: dict[Stage, dict[str, str]] = {stage: {} for stage in STAGES}
    for file in files:
        if found := _glsl_sources(file, program.index, options.stage):
            sources += found
        else:
            for stage in _stages_by_macro(file, options.stage):
                sources.append(ShaderSource(stage, file, file.text))
                stage_macros[stage][stage.upper()] = "1"
    _choose_language(sources, options.glsl_version)
    return [
        (of_stage, stage_macros[stage] | options.defines | program.defines)
        for stage in STAGES
        if (of_stage := [source for source in sources if source.stage == stage])
    ]


def _glsl_sources(file: SourceFile, index: int, chosen: Stage | None) -> list[ShaderSource]:
    """Empty if only macros, or nothing, can tell the file's stages."""
    if is_shader_test(file.name):
        return ShaderTest(file).sources()
    named = stage_of(file.name)
    if (chosen or named) in (None, "fragment") and is_shadertoy(file.text):
        return [shadertoy_source(file)]
    if named is None and (programs := dumped_programs(file)):
        return [source for source in programs[index] if chosen in (None, source.stage)]
    stage = chosen or named
    if stage is None or (named is None and tested_stages(file.text)):
        return []
    return [ShaderSource(stage, file, file.text)]


def _choose_language(sources: list[ShaderSource], given: str | None) -> None:
    """For text with no `#version`: as given, or else ES 1.00 if any stage looks like that."""
    undecided = [source for source in sources if source.version == 0]
    if given or any(_LOOKS_LIKE_ES.search(source.text) for source in undecided):
        for source in undecided:
            source.version, source.es = parse_glsl_version(given or "100")


def _stages_by_macro(file: SourceFile, chosen: Stage | None) -> list[Stage]:
    where = whole_file(file.name)
    if kind := _UNSUPPORTED_STAGES.get(Path(file.name).suffix.lower()):
        raise SourceError(f"{kind} shaders are not supported", where)
    stages = [chosen] if chosen else tested_stages(file.text)
    if not stages:
        raise SourceError(
            "cannot tell the stage: use --stage, or end the name in .vert, .frag or .comp", where
        )
    return stages


def _read_glsl(sources: list[ShaderSource], defines: dict[str, str], options: Options) -> Shader:
    include_dirs = [Path(folder) for folder in options.include_dirs]
    if options.vulkan:
        from asbru.frontend.spirv.glslang import compile_vulkan, line_name
        from asbru.frontend.spirv.read import read_module

        module = compile_vulkan(sources, defines, include_dirs)
        files = {line_name(source.file): source.file for source in sources}
        return read_module(
            module, sources[0].file.name, None, options.specializations, files, "vulkan"
        )
    from asbru.frontend.glsl.compile import compile_stage

    return compile_stage(sources, defines, include_dirs)


def _read_spirv(data: bytes, name: str, options: Options) -> Shader:
    from asbru.frontend.spirv.read import read_module

    api = "opengl" if options.opengl else ""
    return read_module(data, name, options.entry, options.specializations, api=api)


def _read_hlsl(file: SourceFile, program: Input, options: Options) -> list[Shader]:
    from asbru.driver.includes import dependencies
    from asbru.frontend.spirv import slang
    from asbru.frontend.spirv.read import read_module

    known = {
        os.path.realpath(path): SourceFile(path, decode_text(data))
        for path, data in reversed(dependencies(program, options))
        if data is not None
    }
    defines, folders = options.defines | program.defines, list(map(Path, options.include_dirs))
    stage = options.stage or stage_of(file.name)
    shaders = []
    for entry_stage, entry in slang.entry_points(file, options.entry, stage).items():
        module = slang.compile_slang(file, entry, entry_stage, defines, folders, known)
        shaders.append(
            read_module(module, file.name, None, options.specializations, known, "vulkan")
        )
        slang.restore_names(shaders[-1])
    return shaders


def read_nir(file: SourceFile, index: int = 0) -> Shader:
    """asbru's text or Mesa's. `index` picks one of the shaders in a log of Mesa's."""
    from asbru import nir

    if dumps := find_dumps(file.text):
        from asbru.frontend.mesa.read import read_dump

        return read_dump(file, dumps[index])
    return nir.parse(file.text, file.name)
