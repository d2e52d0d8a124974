"""The options that several commands share, each stated once.

A single option is an annotated type, such as `CoreOption`. Options that always come together are
the fields of a dataclass, such as `CompileFlags`: a command takes one parameter of that type, and
`spread_flags` shows Typer the fields in its place.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

import typer

from asbru.isa.gpus import GPUS, find_gpu
from asbru.source.diagnostics import SourceError
from asbru.source.stages import STAGES
from asbru.source.state import check_state

if TYPE_CHECKING:
    from asbru.driver.options import Options
    from asbru.execute.run import Settings

DEFAULT_CORE = "Mali-G52"
DEFAULT_LEVEL = 2

_CORE_NAMES = "Mali-" + ", ".join(gpu.name.removeprefix("Mali-") for gpu in GPUS)

compiling_option = functools.partial(typer.Option, rich_help_panel="Compiling")
_batch_option = functools.partial(typer.Option, rich_help_panel="Batches")
_core_option = functools.partial(
    compiling_option,
    "-c",
    "--core",
    metavar="GPU",
    autocompletion=lambda: [gpu.name for gpu in GPUS],
)
level_option = functools.partial(compiling_option, "-O", min=0, max=3, metavar="LEVEL")


class StageName(StrEnum):
    vertex = "vertex"
    fragment = "fragment"
    compute = "compute"


class Driver(StrEnum):
    panfrost = "panfrost"
    arm = "arm"


class Format(StrEnum):
    text = "text"
    json = "json"


def check_core(name: str) -> str:
    """The GPU's short name; a usage error if there is no such GPU."""
    try:
        return find_gpu(name).short_name
    except SourceError as error:
        raise typer.BadParameter(str(error)) from None


def chosen_cores(names: list[str] | None) -> list[str]:
    """The short names of the GPUs that a `CoresOption` picks, each once."""
    if any(name.lower() == "all" for name in names or []):
        return [gpu.short_name for gpu in GPUS]
    return list(dict.fromkeys(map(check_core, names or [DEFAULT_CORE])))


FilesArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="GLSL, HLSL, Slang, SPIR-V, NIR or .shader_test files, folders, or - for stdin.",
        show_default=False,
        readable=False,
    ),
]
CoreOption = Annotated[
    str, _core_option(help=f"{_CORE_NAMES}; g52 works too.", callback=check_core)
]
CoresOption = Annotated[
    list[str] | None,
    _core_option(help=f"{_CORE_NAMES}, or all. It may be repeated; the default is {DEFAULT_CORE}."),
]
LevelOption = Annotated[
    int, level_option(help="0 only makes legal code, 1 is quick, 2 searches, 3 searches longer.")
]
DefineOption = Annotated[
    list[str] | None,
    compiling_option("-D", "--define", metavar="NAME[=VALUE]", help="Define a macro."),
]
IncludeOption = Annotated[
    list[Path] | None,
    compiling_option("-I", "--include", metavar="DIR", help="Look here for #include."),
]
VulkanOption = Annotated[
    bool, compiling_option("--vulkan", help="Read GLSL as Vulkan's, through glslang.")
]
LinkOption = Annotated[bool, compiling_option("--link", help="Make one program of all the files.")]
VariantsOption = Annotated[
    Path | None,
    compiling_option(metavar="FILE", help="Compile once for each line of macros in FILE."),
]
JobsOption = Annotated[
    int,
    _batch_option(
        "-j", "--jobs", min=0, metavar="N", help="Processes to use; 0 is one for each core."
    ),
]
NoCacheOption = Annotated[
    bool, _batch_option("--no-cache", help="Neither read nor write the cache.")
]
WatchOption = Annotated[
    bool, _batch_option("--watch", help="Stay, and do it again for each file that is saved.")
]
ClusterOption = Annotated[
    str | None,
    _batch_option(metavar="ADDRESS", help="Work on the Dask cluster with this scheduler."),
]
FormatOption = Annotated[Format, typer.Option("--format", help="json prints one object a line.")]
OutputOption = Annotated[
    Path | None,
    typer.Option("-o", "--output", metavar="FILE", help="Write here, not to standard output."),
]
LoopCountOption = Annotated[
    int | None,
    typer.Option(
        min=1, max=1_000_000, metavar="N", help="Take loops of unknown length to run N times."
    ),
]
SeedOption = Annotated[int, typer.Option(min=0, metavar="N", help="Picks the random inputs.")]
SceneOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Use this scene, not the one beside the input.")
]


@dataclass(frozen=True)
class SourceFlags:
    """How to read a shader."""

    define: DefineOption = None
    include: IncludeOption = None
    stage: Annotated[
        StageName | None, compiling_option(help="The stage, if the file's name does not say.")
    ] = None
    vulkan: VulkanOption = False
    opengl: Annotated[
        bool,
        compiling_option(
            "--opengl", help="Take SPIR-V as OpenGL's, even if it would do for Vulkan."
        ),
    ] = False
    state: Annotated[
        list[str] | None,
        compiling_option(
            metavar="NAME[=VALUE]",
            help="Compile for OpenGL state, such as render-targets=2 or two-sided.",
        ),
    ] = None
    entry: Annotated[
        str | None,
        compiling_option(
            "-e", "--entry", metavar="NAME", help="The entry point of SPIR-V, HLSL or Slang."
        ),
    ] = None
    spec: Annotated[
        list[str] | None,
        compiling_option(metavar="ID=VALUE", help="Set a specialization constant."),
    ] = None
    glsl_version: Annotated[
        str | None,
        compiling_option(metavar="VERSION", help="For GLSL with no #version, such as '300 es'."),
    ] = None

    def options(self, core: str = DEFAULT_CORE, level: int = DEFAULT_LEVEL) -> Options:
        from asbru.driver.inputs import parse_defines
        from asbru.driver.options import Options, parse_glsl_version

        try:
            macros = parse_defines(self.define or [])
        except ValueError as error:
            raise typer.BadParameter(str(error), param_hint="-D") from None
        try:
            if self.glsl_version is not None:
                parse_glsl_version(self.glsl_version)
        except ValueError as error:
            raise typer.BadParameter(str(error), param_hint="--glsl-version") from None
        return Options(
            glsl_version=self.glsl_version,
            core=check_core(core),
            level=level,
            defines=macros,
            include_dirs=tuple(str(folder) for folder in self.include or []),
            stage=next((known for known in STAGES if known == self.stage), None),
            vulkan=self.vulkan,
            opengl=self.opengl,
            state=dict(map(_parse_state, self.state or [])),
            entry=self.entry,
            specializations=dict(map(_parse_specialization, self.spec or [])),
        )


@dataclass(frozen=True)
class CompileFlags(SourceFlags):
    """How to read a shader and how to compile it."""

    driver: Annotated[
        Driver | None,
        compiling_option(
            help="The driver to compile for: Mesa's (the default), or one like Arm's on Android."
        ),
    ] = None
    pilot: Annotated[
        bool,
        compiling_option("--pilot", help="Work on uniforms once a draw. The same as --driver arm."),
    ] = False
    validate: Annotated[
        bool, compiling_option("--validate", help="Check the compiler's work after every pass.")
    ] = False

    def options(self, core: str = DEFAULT_CORE, level: int = DEFAULT_LEVEL) -> Options:
        from msgspec.structs import replace

        if self.pilot and self.driver is Driver.panfrost:
            raise typer.BadParameter("Panfrost does not run pilots", param_hint="--pilot")
        driver = Driver.arm if self.pilot else self.driver or Driver.panfrost
        return replace(super().options(core, level), driver=driver.value, validate=self.validate)


@dataclass(frozen=True)
class SceneFlags:
    """What to draw."""

    scene: SceneOption = None
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Draw one quad over a window of this size.")
    ] = None
    uniform: Annotated[
        list[str] | None, typer.Option(metavar="NAME=X[,Y...]", help="Set a uniform.")
    ] = None
    texture: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="Give a sampler a picture.")
    ] = None

    def settings(self) -> Settings:
        from asbru.execute.run import Settings

        textures = (_split(text, "--texture") for text in self.texture or [])
        return Settings(
            scene=self.scene,
            size=_parse_size(self.size) if self.size else None,
            uniforms=dict(map(_parse_uniform, self.uniform or [])),
            textures={name: Path(path) for name, path in textures},
        )


def spread_flags(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it: each dataclass parameter is replaced by its fields."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += _fields_as_parameters(groups[parameter.name])
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    def spread(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(*(values.pop(field.name) for field in dataclasses.fields(group)))
        command(**values)

    spread.__doc__ = command.__doc__
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(spread)["__signature__"] = inspect.Signature(parameters)
    return spread


@functools.cache
def _fields_as_parameters(group: type) -> list[inspect.Parameter]:
    hints = get_type_hints(group, include_extras=True)
    kind = inspect.Parameter.KEYWORD_ONLY
    return [
        inspect.Parameter(field.name, kind, default=field.default, annotation=hints[field.name])
        for field in dataclasses.fields(group)
    ]


def _parse_state(text: str) -> tuple[str, int]:
    name, given, value = text.partition("=")
    try:
        number = int(value, 0) if given else 1
    except ValueError:
        raise typer.BadParameter(f"'{value}' is not a number", param_hint="--state") from None
    try:
        check_state({name: number})
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--state") from None
    return name, number


def _parse_specialization(text: str) -> tuple[int, str]:
    identifier, _, value = text.partition("=")
    if not (identifier.isdecimal() and len(identifier) <= 10 and value):
        raise typer.BadParameter(f"'{text}' is not ID=VALUE", param_hint="--spec")
    return int(identifier), value


def _split(text: str, option: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise typer.BadParameter(f"'{text}' is not NAME=VALUE", param_hint=option)
    return name, value


def _parse_uniform(text: str) -> tuple[str, list[float]]:
    name, value = _split(text, "--uniform")
    words = re.split(r"[\s,]+", value.strip())
    try:
        return name, [float({"true": "1", "false": "0"}.get(word, word)) for word in words]
    except ValueError:
        message = f"'{value}' is not a list of numbers"
        raise typer.BadParameter(message, param_hint="--uniform") from None


def _parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})(?:[xX,](\d{1,9}))?", text)
    if not found:
        raise typer.BadParameter(f"'{text}' is not a size such as 640x360", param_hint="--size")
    return int(found[1]), int(found[2] or found[1])
