"""`asbru-malioc`: the flags and output of Arm's Mali Offline Compiler."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from asbru.cli import options as shared
from asbru.cli.reporting import Batch, write_lines
from asbru.source.files import protecting_inputs

if TYPE_CHECKING:
    from asbru.analysis.report.malioc.facts import Job
    from asbru.analysis.report.model import Report
    from asbru.driver.inputs import Input
    from asbru.driver.options import Options

app = typer.Typer(pretty_exceptions_enable=False)


@app.command(no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]})
def malioc_command(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="GLSL or SPIR-V.", readable=False),
    ] = None,
    list_cores: Annotated[bool, typer.Option("-l", "--list", help="List the GPUs.")] = False,
    info: Annotated[bool, typer.Option("-i", "--info", help="Show what a GPU accepts.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    format: Annotated[
        shared.Format, typer.Option("--format", help="With malioc's labels or keys.")
    ] = shared.Format.text,
    output: shared.OutputOption = None,
    vertex: Annotated[bool, typer.Option("-v", "--vertex", help="A vertex shader.")] = False,
    fragment: Annotated[bool, typer.Option("-f", "--fragment", help="A fragment shader.")] = False,
    compute: Annotated[bool, typer.Option("-C", "--compute", help="A compute shader.")] = False,
    opengles: Annotated[bool, typer.Option("--opengles", help="The default for GLSL.")] = False,
    vulkan: shared.VulkanOption = False,
    spirv: Annotated[bool, typer.Option("--spirv", help="As --vulkan.")] = False,
    entry: Annotated[
        str | None, typer.Option("-n", "--name", metavar="NAME", help="The SPIR-V entry point.")
    ] = None,
    detailed: Annotated[
        bool, typer.Option("-d", "--detailed", help="Show Valhall's FMA, CVT and SFU apart.")
    ] = False,
    core: shared.CoreOption = shared.DEFAULT_CORE,
    defines: shared.DefineOption = None,
    include_dirs: shared.IncludeOption = None,
) -> None:
    """Report as malioc does, with the figures of asbru's compiler and its pilot.

    \b
    asbru-malioc -c Mali-G52 water.frag
    asbru-malioc --vulkan --fragment water.spv --format json -o water.json
    asbru-malioc --list
    """
    from asbru.analysis.report.malioc import documents, text
    from asbru.cli.batches import find_programs

    context.with_resource(protecting_inputs())
    flags = zip(shared.StageName, (vertex, fragment, compute), strict=True)
    stages = [stage for stage, given in flags if given]
    if len(stages) > 1:
        raise typer.BadParameter("give only one of --vertex, --fragment and --compute")
    if opengles and vulkan:
        raise typer.BadParameter("give only one of --opengles and --vulkan")
    options = shared.CompileFlags(
        defines,
        include_dirs,
        next(iter(stages), None),
        vulkan or spirv,
        entry=entry,
        driver=shared.Driver.arm,
    ).options(core)

    def write(lines: list[str], document: documents.Json) -> None:
        write_lines(
            output, lines if format is shared.Format.text else [json.dumps(document, indent=4)]
        )

    if version:
        write_lines(output, text.banner())
    elif list_cores:
        write(text.core_list(), documents.core_list())
    elif info:
        write(text.core_info(options.gpu), documents.core_info(options.gpu))
    elif not files:
        raise typer.BadParameter("give a shader, --list or --info")
    else:
        from asbru.analysis.report.malioc.conventions import report_as_malioc

        batch = Batch(find_programs(files, options), [options])
        jobs = [_job(source, result, options) for source, (result,) in batch.run(report_as_malioc)]
        if format is shared.Format.json or any(job.report.shaders for job in jobs):
            lines = text.performance(jobs, options.gpu, detailed)
            write(lines, documents.performance(jobs, options.gpu))
        raise typer.Exit(batch.status)


def _job(source: Input, result: tuple[Report, dict[str, int]] | str, options: Options) -> Job:
    from asbru.analysis.report.malioc.facts import Job
    from asbru.analysis.report.model import Report
    from asbru.driver.inputs import is_spirv, stage_of

    if isinstance(result, str):
        result = Report(source.name, options.gpu.name, error=result), {}
    file, (report, locations) = source.files[0], result
    is_vulkan = options.vulkan or is_spirv(file.path, file.read() if report.shaders else b"")
    stage = options.stage or stage_of(file.path)
    return Job(report, "Vulkan" if is_vulkan else "OpenGL ES", stage, locations)


def main() -> NoReturn:
    from asbru.cli.app import run_guarded

    run_guarded(app)
