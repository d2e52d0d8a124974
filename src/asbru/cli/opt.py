"""`asbru opt`: run passes on NIR text."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from asbru.cli.options import OutputOption
from asbru.cli.output import write_output


def _list_passes(wanted: bool) -> None:
    if wanted:
        from asbru.passes.registry import PASSES

        print("\n".join(PASSES))
        raise typer.Exit


def opt_command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.nir", help="NIR text, or - for standard input.")
    ],
    passes: Annotated[
        str,
        typer.Option(
            "-p", "--passes", metavar="A,B", help="Passes, in order. None only checks the text."
        ),
    ] = "",
    output: OutputOption = None,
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
    """Run passes on NIR text, validating after each, and print the result.

    \b
    asbru compile water.frag --emit nir -O0 -o water.nir
    asbru opt water.nir --passes simplify,dce --check
    """
    from asbru import nir
    from asbru.driver import formats
    from asbru.driver.inputs import input_file
    from asbru.driver.passes import run_passes
    from asbru.passes.registry import PASSES
    from asbru.source.diagnostics import SourceError, whole_file
    from asbru.source.files import decode_text

    names = passes.replace(",", " ").split()
    for name in names:
        if name not in PASSES:
            message = f"no pass is called '{name}'; there are {', '.join(PASSES)}"
            raise typer.BadParameter(message, param_hint="--passes")
    source = input_file(file)
    with formats.expecting(source, formats.NIR):
        shader = nir.parse(decode_text(source.read()), source.path)
    for name in names:
        before = nir.clone_shader(shader) if check else None
        if run_passes(shader, [name]) and before is not None:
            from asbru.execute.interpreter.standalone import assert_same_behaviour

            try:
                assert_same_behaviour(before, shader)
            except AssertionError as error:
                raise SourceError(f"after {name}: {error}", whole_file(source.path)) from None
    write_output(output, nir.format(shader, positions).encode())
