"""The options that several commands share, as annotated parameter types."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asbru.isa.gpus import GPUS, find_gpu
from asbru.source.diagnostics import SourceError
from asbru.source.stages import STAGES
from asbru.source.state import check_state

if TYPE_CHECKING:
    from asbru.driver.options import Options

DEFAULT_CORE = "Mali-G52"
DEFAULT_LEVEL = 2

_COMPILING = "Compiling"
_BATCHES = "Batches"


class StageName(StrEnum):
    vertex = "vertex"
    fragment = "fragment"
    compute = "compute"


def check_core(name: str) -> str:
    """The GPU's short name; a usage error if there is no such GPU."""
    try:
        return find_gpu(name).short_name
    except SourceError as error:
        raise typer.BadParameter(str(error)) from None


def complete_core() -> list[str]:
    return [gpu.name for gpu in GPUS]


FilesArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="GLSL, SPIR-V, .nir or .shader_test files, folders of them, or - for standard input.",
        show_default=False,
        readable=False,
    ),
]
CoreOption = Annotated[
    str,
    typer.Option(
        "-c",
        "--core",
        metavar="GPU",
        help="Mali-G71, G72, G31, G51, G52 or G76; g52 works too.",
        callback=check_core,
        autocompletion=complete_core,
        rich_help_panel=_COMPILING,
    ),
]
LevelOption = Annotated[
    int,
    typer.Option(
        "-O",
        min=0,
        max=3,
        metavar="LEVEL",
        help="0 only makes legal code, 1 is quick, 2 searches, 3 searches longer.",
        rich_help_panel=_COMPILING,
    ),
]
DefineOption = Annotated[
    list[str] | None,
    typer.Option(
        "-D", "--define", metavar="NAME[=VALUE]", help="Define a macro.", rich_help_panel=_COMPILING
    ),
]
IncludeOption = Annotated[
    list[Path] | None,
    typer.Option(
        "-I", "--include", metavar="DIR", help="Look here for #include.", rich_help_panel=_COMPILING
    ),
]
StageOption = Annotated[
    StageName | None,
    typer.Option(
        "--stage", help="The stage, if the file's name does not say.", rich_help_panel=_COMPILING
    ),
]
LinkOption = Annotated[
    bool,
    typer.Option("--link", help="Make one program of all the files.", rich_help_panel=_COMPILING),
]
VariantsOption = Annotated[
    Path | None,
    typer.Option(
        "--variants",
        metavar="FILE",
        help="Compile once for each line of macros in FILE.",
        rich_help_panel=_COMPILING,
    ),
]
VulkanOption = Annotated[
    bool,
    typer.Option(
        "--vulkan", help="Read GLSL as Vulkan's, through glslang.", rich_help_panel=_COMPILING
    ),
]
OpenGlOption = Annotated[
    bool,
    typer.Option(
        "--opengl",
        help="Take SPIR-V as OpenGL's, even if it would do for Vulkan.",
        rich_help_panel=_COMPILING,
    ),
]
StateOption = Annotated[
    list[str] | None,
    typer.Option(
        "--state",
        metavar="NAME[=VALUE]",
        help="Compile for OpenGL state, such as render-targets=2, clip-planes=0b101 or two-sided.",
        rich_help_panel=_COMPILING,
    ),
]
EntryOption = Annotated[
    str | None,
    typer.Option(
        "--entry", metavar="NAME", help="The SPIR-V entry point.", rich_help_panel=_COMPILING
    ),
]
SpecOption = Annotated[
    list[str] | None,
    typer.Option(
        "--spec",
        metavar="ID=VALUE",
        help="Set a specialization constant.",
        rich_help_panel=_COMPILING,
    ),
]
PilotOption = Annotated[
    bool,
    typer.Option(
        "--pilot",
        help="Move work on uniforms to a program that runs once a draw.",
        rich_help_panel=_COMPILING,
    ),
]
ValidateOption = Annotated[
    bool,
    typer.Option(
        "--validate", help="Check the compiler's work after every pass.", rich_help_panel=_COMPILING
    ),
]
JobsOption = Annotated[
    int,
    typer.Option(
        "-j",
        "--jobs",
        min=0,
        metavar="N",
        help="Processes to use; 0 is one for each core.",
        rich_help_panel=_BATCHES,
    ),
]
NoCacheOption = Annotated[
    bool,
    typer.Option("--no-cache", help="Neither read nor write the cache.", rich_help_panel=_BATCHES),
]
WatchOption = Annotated[
    bool,
    typer.Option(
        "--watch",
        help="Stay, and do it again for each file that is saved.",
        rich_help_panel=_BATCHES,
    ),
]
ClusterOption = Annotated[
    str | None,
    typer.Option(
        "--cluster",
        metavar="ADDRESS",
        help="Work on the Dask cluster with this scheduler.",
        rich_help_panel=_BATCHES,
    ),
]


def make_options(
    core: str = DEFAULT_CORE,
    level: int = DEFAULT_LEVEL,
    defines: list[str] | None = None,
    include_dirs: list[Path] | None = None,
    *,
    stage: StageName | None = None,
    vulkan: bool = False,
    opengl: bool = False,
    state: list[str] | None = None,
    entry: str | None = None,
    specs: list[str] | None = None,
    pilot: bool = False,
    debug: bool = False,
    validate: bool = False,
) -> Options:
    """The driver's options from the values of the parameters above."""
    from asbru.driver.inputs import parse_defines
    from asbru.driver.options import Options

    try:
        macros = parse_defines(defines or [])
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="-D") from None
    return Options(
        core=check_core(core),
        level=level,
        defines=macros,
        include_dirs=tuple(str(folder) for folder in include_dirs or []),
        stage=next((known for known in STAGES if known == stage), None),
        vulkan=vulkan,
        opengl=opengl,
        state=dict(_parse_state(text) for text in state or []),
        entry=entry,
        specializations=dict(_parse_specialization(spec) for spec in specs or []),
        pilot=pilot,
        debug=debug,
        validate=validate,
    )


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
