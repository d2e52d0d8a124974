"""`asbru opt`: run passes on NIR or machine IR in text form."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

from asbru.cli.options import DEFAULT_CORE, CoreOption, OutputOption
from asbru.cli.output import write_output


def _list_passes(wanted: bool) -> None:
    if wanted:
        from asbru.backend.standalone import text_steps
        from asbru.isa.gpus import find_gpu
        from asbru.passes.registry import PASSES

        print("\n".join(PASSES))
        steps = ", ".join(text_steps(find_gpu(DEFAULT_CORE)))
        typer.echo(f"For machine IR, on the {DEFAULT_CORE}: {steps}", err=True)
        raise typer.Exit


def _check_names(names: list[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            message = f"no pass is called '{name}'; there are {', '.join(known)}"
            raise typer.BadParameter(message, param_hint="--passes")


def opt_command(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="NIR or machine IR text, or - for standard input."),
    ],
    passes: Annotated[
        str,
        typer.Option(
            "-p", "--passes", metavar="A,B", help="Passes, in order. None only checks the text."
        ),
    ] = "",
    output: OutputOption = None,
    core: CoreOption = DEFAULT_CORE,
    positions: Annotated[
        bool, typer.Option("--positions", help="Print where each instruction came from.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Also compare behaviour before and after each pass.")
    ] = False,
    list_passes: Annotated[
        bool,
        typer.Option("--list", callback=_list_passes, is_eager=True, help="List the passes."),
    ] = False,
) -> None:
    """Run passes on NIR or machine IR, validating after each, and print the result.

    \b
    asbru compile water.frag --emit nir -O0 -o water.nir
    asbru opt water.nir --passes simplify,dce --check
    asbru opt water.mir --passes fuse
    """
    from asbru import nir
    from asbru.driver import formats
    from asbru.driver.inputs import input_file
    from asbru.driver.passes import run_passes
    from asbru.driver.read import read_nir
    from asbru.passes.registry import PASSES
    from asbru.source.diagnostics import SourceError, SourceFile, whole_file
    from asbru.source.files import decode_text

    names, source = passes.replace(",", " ").split(), input_file(file)
    if formats.identify(source.path, source.read()) is formats.MIR:
        from asbru.backend.standalone import run_on_text, text_steps
        from asbru.isa.gpus import find_gpu

        if check or positions:
            raise typer.BadParameter("--check and --positions are for NIR")
        _check_names(names, text_steps(find_gpu(core)))
        text = run_on_text(decode_text(source.read()), source.path, find_gpu(core), names)
        write_output(output, text.encode())
        return
    _check_names(names, PASSES)
    with formats.expecting(source, formats.NIR):
        shader = read_nir(SourceFile(source.path, decode_text(source.read())))
    for name in names:
        before = nir.clone_shader(shader) if check else None
        if run_passes(shader, [name]) and before is not None:
            from asbru.execute.interpreter.standalone import assert_same_behaviour

            try:
                assert_same_behaviour(before, shader)
            except AssertionError as error:
                raise SourceError(f"after {name}: {error}", whole_file(source.path)) from None
    write_output(output, nir.format(shader, positions).encode())
