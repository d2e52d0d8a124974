"""`asbru run`: compiles a program and draws it on either engine."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Final, Literal

import numpy as np
from msgspec.structs import replace

from asbru.backend.contract import breaches
from asbru.driver import formats
from asbru.driver.includes import dependencies
from asbru.driver.inputs import Input, file_input, is_shader_test, is_spirv, text_input
from asbru.driver.options import Options
from asbru.execute.arrays import Floats
from asbru.execute.executable import Executable, LoadedShader, load_binary
from asbru.execute.gl.binding import CompiledDevice
from asbru.execute.gl.context import Device
from asbru.execute.gl.objects import RGBA32F
from asbru.execute.pipeline.gpu import Gpu, Trace
from asbru.execute.resources.pictures import to_floats
from asbru.execute.results import Playable, Recording, RunResult, excused_skip, judge
from asbru.execute.scenes.inputs import scene_beside, scene_paths
from asbru.execute.scenes.names import identifiers, scene_warnings
from asbru.execute.scenes.quad import Quad, WithValues
from asbru.execute.scenes.scene import Scene, read_scene
from asbru.execute.scripts.script import Script
from asbru.isa.binary import Program, is_container, load_program, save_program
from asbru.isa.gpus import DEFAULT_GPU
from asbru.source.diagnostics import NOWHERE, SourceError, SourceFile, whole_file
from asbru.source.files import decode_text
from asbru.source.interface import ProgramInterface
from asbru.source.shader_test import ShaderTest
from asbru.source.state import State

if TYPE_CHECKING:
    from asbru.execute.capture.record import Recorder
    from asbru.nir.ir import Shader

Engine = Literal["bifrost", "nir"]
DEFAULT_SIZE: Final = (256, 256)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What `run` takes beyond the compiler's options."""

    engine: Engine = "bifrost"
    scene: Path | None = None
    size: tuple[int, int] | None = None
    uniforms: Mapping[str, Sequence[float]] = field(default_factory=dict)
    textures: Mapping[str, Path] = field(default_factory=dict)
    record: bool = False
    trace: Trace | None = None
    picture: bool = True
    use_cache: bool = True


def run(
    *files: str | os.PathLike[str] | Program,
    core: str = "g52",
    level: int = 2,
    defines: Mapping[str, str] | None = None,
    include_dirs: Sequence[str | os.PathLike[str]] = (),
    driver: str = "panfrost",
    pilot: bool = False,
    engine: Engine = "bifrost",
    scene: str | os.PathLike[str] | None = None,
    size: tuple[int, int] | None = None,
    uniforms: Mapping[str, float | Sequence[float]] | None = None,
    textures: Mapping[str, str | os.PathLike[str]] | None = None,
) -> RunResult:
    """Compile the one program that `files` make, or take a `Program`, and draw it.

    Raises `SourceError` if an input is wrong. A failed probe or a fault is in the result.
    """
    if not files or engine not in ("bifrost", "nir") or level not in range(4):
        raise ValueError("run needs a file, the engine 'bifrost' or 'nir', and a level of 0 to 3")
    options = Options(
        core=core,
        level=level,
        defines=dict(defines or {}),
        include_dirs=tuple(os.fspath(folder) for folder in include_dirs),
        driver=driver,
        pilot=pilot,
    )
    settings = Settings(
        engine=engine,
        scene=None if scene is None else Path(scene),
        size=size,
        uniforms={name: np.ravel(value).tolist() for name, value in (uniforms or {}).items()},
        textures={name: Path(path) for name, path in (textures or {}).items()},
        use_cache=False,
    )
    paths = [Path(file) for file in files if not isinstance(file, Program)]
    if isinstance(files[0], Program) and len(files) == 1:
        return run_input(options, settings, text_input("<program>", save_program(files[0])))
    if len(paths) < len(files):
        raise ValueError("a Program runs alone")
    return run_input(options, settings, file_input(*paths))


def run_input(options: Options, settings: Settings, program: Input) -> RunResult:
    gpu = Gpu(settings.trace)
    recorder: Recorder | None = None
    warnings: list[str] = []

    def prepare() -> tuple[Playable, Device]:
        nonlocal recorder
        playable = find_playable(program, settings)
        executable = _load(program, options, settings)
        if isinstance(playable, Scene):
            source = _identifiers(program, options)
            warnings.extend(scene_warnings(playable, executable.interface, source))
        playable = playable or _quad(executable, settings.size)
        if settings.record:
            from asbru.execute.capture.record import Recorder

            recorder = Recorder(executable)
        device = CompiledDevice(executable, gpu, recorder.observe if recorder else None)
        return WithValues(playable, settings.uniforms, settings.textures), device

    try:
        result = judge(prepare, gpu, settings.picture)
    except SourceError as error:
        if skip := _excuse(program, str(error)):
            return skip
        if error.diagnostics[0].position is not NOWHERE:
            raise
        raise SourceError(str(error), whole_file(program.name)) from None
    if result.result == "skip":
        return _excuse(program, result.message) or result
    result.warnings += warnings
    if recorder:
        result.recording = Recording(recorder.gpu, recorder.encode())
    return result


def find_playable(program: Input, settings: Settings) -> Playable | None:
    """The scene that was asked for, or the program's `[test]` section, or the scene beside it."""
    if settings.scene:
        playable: Playable | None = read_scene(settings.scene)
    else:
        test = next((test for test in _shader_tests(program) if test.section("test")), None)
        playable = Script(test) if test else scene_beside(program.path.with_suffix(""))
    if playable and settings.size:
        raise SourceError("a size cannot be given, since the script or scene has its own")
    return playable


def data_files(program: Input, settings: Settings) -> list[Path]:
    """The files that a run may read besides the program's source."""
    scenes = [settings.scene] if settings.scene else scene_paths(program.path.with_suffix(""))
    return [*scenes, *settings.textures.values()]


def _shader_tests(program: Input) -> list[ShaderTest]:
    files = [file for file in program.files if is_shader_test(file.path)]
    return [ShaderTest(SourceFile(file.path, decode_text(file.read()))) for file in files]


def _excuse(program: Input, cause: str) -> RunResult | None:
    return next(filter(None, (excused_skip(test, cause) for test in _shader_tests(program))), None)


def _identifiers(program: Input, options: Options) -> set[str]:
    """Those of the program's text and all that it includes. A binary has none."""
    files = [(path, data) for path, data in dependencies(program, options) if data]
    if any(is_container(data) or is_spirv(path, data) for path, data in files):
        return set()
    return {name for _, data in files for name in identifiers(decode_text(data))}


def load_nir(
    shaders: Sequence[Shader], interface: ProgramInterface, warp_size: int = DEFAULT_GPU.warp_size
) -> Executable:
    """Linked NIR, optimised or not, for the interpreter."""
    from asbru.execute.interpreter.program import InterpretedProgram
    from asbru.nir.walk import blocks

    loaded = {}
    for shader in shaders:
        names = (instr.op.name for block in blocks(shader.main.body) for instr in block.instrs)
        loaded[str(shader.stage)] = LoadedShader(
            InterpretedProgram(shader, warp_size),
            local_size=shader.local_size,
            reads_framebuffer="load_output" in names,
            early_fragment_tests=bool(shader.properties.get("early_fragment_tests")),
        )
    return Executable(interface, loaded)


def render(executable: Executable, playable: Playable, format: str = RGBA32F) -> Floats:
    """The last framebuffer's colours as (height, width, 4), bottom row first.

    By default they are neither clamped nor rounded. Nothing is probed, and a fault raises
    `ExecutionError`.
    """
    device = CompiledDevice(executable, Gpu())
    context = playable.start(device, format)
    playable.play(device, context, probing=False)
    return to_floats(context.picture())


def _load(program: Input, options: Options, settings: Settings) -> Executable:
    data = program.files[0].read()
    if is_container(data) or program.path.suffix.lower() == ".bin":
        if settings.engine == "nir" or len(program.files) > 1:
            raise SourceError("a binary runs alone, and only on the bifrost engine")
        with formats.expecting(program.files[0], formats.BINARY):
            binary = load_program(data, program.name)
        for breach in breaches(binary):
            raise SourceError(breach, whole_file(program.name))
        return load_binary(binary.shaders, binary.interface)
    executable = _compile(program, options, settings, {})
    executable.variant = partial(_compile, program, options, settings)
    return executable


def _compile(program: Input, options: Options, settings: Settings, state: State) -> Executable:
    options = replace(options, state=options.state | state, debug=True)
    if settings.engine == "nir":
        from asbru.driver.compile import optimise_input

        optimised = optimise_input(program, options)
        return load_nir(optimised.shaders, optimised.interface, options.gpu.warp_size)
    from asbru.driver.cache import compile_cached

    binary = compile_cached(program, options, settings.use_cache)
    return load_binary(binary.shaders, binary.interface)


def _quad(executable: Executable, size: tuple[int, int] | None) -> Quad:
    if set(executable.shaders) == {"fragment"} or (size and "compute" not in executable.shaders):
        return Quad(size or DEFAULT_SIZE)
    if "compute" in executable.shaders:
        raise SourceError("nothing to run: a compute shader needs a [test] section")
    raise SourceError("nothing to draw: add a [test] section, or give --scene or --size")
