"""`asbru reduce`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from asbru.cli import options as shared
from asbru.cli.output import write_output
from asbru.cli.verify import NirOnlyOption, SeedOption, TrialsOption


def reduce_command(
    file: Annotated[
        Path, typer.Argument(help="GLSL, SPIR-V, .nir or .shader_test.", readable=False)
    ],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="OUT", help="By default the result is printed."),
    ] = None,
    attempts: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most smaller programs to try.")
    ] = 2000,
    seed: SeedOption = 0,
    trials: TrialsOption = 32,
    nir_only: NirOnlyOption = False,
    core: shared.CoreOption = shared.DEFAULT_CORE,
    level: shared.LevelOption = shared.DEFAULT_LEVEL,
    defines: shared.DefineOption = None,
    include_dirs: shared.IncludeOption = None,
    stage: shared.StageOption = None,
    vulkan: shared.VulkanOption = False,
    opengl: shared.OpenGlOption = False,
    state: shared.StateOption = None,
    entry: shared.EntryOption = None,
    specs: shared.SpecOption = None,
    pilot: shared.PilotOption = False,
    validate: shared.ValidateOption = False,
) -> None:
    """Shrink a program that fails `verify` or crashes the compiler. SPIR-V gives NIR text.

    \b
    asbru reduce water.frag -c g72 -o small.frag
    """
    from asbru.analysis.verify.reducer import reduce
    from asbru.analysis.verify.verifier import Settings
    from asbru.cli.batches import find_programs
    from asbru.source.files import check_not_input

    if file.is_dir():
        raise typer.BadParameter("give one file, not a folder", param_hint="FILE")
    options = shared.make_options(
        core,
        level,
        defines,
        include_dirs,
        stage=stage,
        vulkan=vulkan,
        opengl=opengl,
        state=state,
        entry=entry,
        specs=specs,
        pilot=pilot,
        validate=validate,
    )
    program = find_programs([file], options, link=True)[0]
    if output is not None:
        check_not_input(output)
    found = reduce(options, Settings(seed, trials, nir_only), program, attempts)
    write_output(output, found.text.encode())
    lines = found.text.count("\n")
    print(f"{found.lines_before} lines to {lines} in {found.attempts} attempts", file=sys.stderr)
    print(f"it still {found.failure}", file=sys.stderr)
