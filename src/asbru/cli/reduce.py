"""`asbru reduce`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from asbru.cli import options as shared
from asbru.cli.output import write_output
from asbru.cli.verify import NirOnlyOption, TrialsOption


def reduce_command(
    *,
    file: Annotated[
        Path, typer.Argument(help="GLSL, SPIR-V, .nir or .shader_test.", readable=False)
    ],
    output: shared.OutputOption = None,
    attempts: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most smaller programs to try.")
    ] = 2000,
    seed: shared.SeedOption = 0,
    trials: TrialsOption = 32,
    nir_only: NirOnlyOption = False,
    core: shared.CoreOption = shared.DEFAULT_CORE,
    level: shared.LevelOption = shared.DEFAULT_LEVEL,
    flags: shared.CompileFlags,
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
    options = flags.options(core, level)
    program = find_programs([file], options, link=True)[0]
    if output is not None:
        check_not_input(output)
    found = reduce(options, Settings(seed, trials, nir_only), program, attempts)
    write_output(output, found.text.encode())
    lines = found.text.count("\n")
    print(f"{found.lines_before} lines to {lines} in {found.attempts} attempts", file=sys.stderr)
    print(f"it still {found.failure}", file=sys.stderr)
