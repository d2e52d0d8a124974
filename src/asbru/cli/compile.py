"""`asbru compile`."""

from __future__ import annotations

import functools
import os
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asbru.cli import options as shared
from asbru.cli.output import EXIT_OK, print_failure, print_json_line, write_output
from asbru.source.diagnostics import SourceError, printable, whole_file
from asbru.source.files import make_folder

if TYPE_CHECKING:
    from asbru.driver.inputs import Input


class Emit(StrEnum):
    bin = "bin"
    raw = "raw"
    asm = "asm"
    nir = "nir"
    mir = "mir"
    json = "json"


def compile_command(
    *,
    files: shared.FilesArgument,
    emit: Annotated[
        Emit, typer.Option(help="bin is code with its metadata; raw is the bare code.")
    ] = Emit.bin,
    output: Annotated[
        str | None,  # A Path would lose the slash that ends a new folder's name.
        typer.Option(
            "-o",
            "--output",
            metavar="OUT",
            help="A file, a folder or -. By default text is printed and a.frag gives ./a.frag.bin.",
        ),
    ] = None,
    core: shared.CoreOption = shared.DEFAULT_CORE,
    level: shared.LevelOption = shared.DEFAULT_LEVEL,
    flags: shared.CompileFlags,
    link: shared.LinkOption = False,
    variants: shared.VariantsOption = None,
    jobs: shared.JobsOption = 0,
    no_cache: shared.NoCacheOption = False,
    watch: shared.WatchOption = False,
    cluster: shared.ClusterOption = None,
) -> None:
    """Compile shaders to Mali machine code.

    \b
    asbru compile water.frag -o water.bin
    asbru compile --link water.vert water.frag --emit asm
    asbru compile shaders/ --emit json -c g72
    """
    from asbru.cli.batches import input_rounds, outcomes, with_progress
    from asbru.driver.batch import attempt
    from asbru.driver.emit import emit as emit_program

    options = flags.options(core, level)
    work = functools.partial(emit_program, emit.value, options, not no_cache)
    writer = None
    status = EXIT_OK
    for inputs in input_rounds(files, options, link, variants, watch):
        writer = writer or _Writer(emit, output, files, inputs)
        with outcomes(work, inputs, jobs, cluster) as results:
            shows_results = writer.prints and sys.stdout.isatty()
            for program, pieces, failure in (
                results if shows_results else with_progress(results, len(inputs))
            ):
                if pieces is not None and writer.prints:
                    writer.show(program, pieces)
                elif pieces is not None:
                    failure = attempt(functools.partial(writer.save, pieces), program).failure
                if failure is not None:
                    status = max(status, print_failure(failure))
                    if emit is Emit.json and writer.prints:
                        print_json_line({"file": program.name, "error": failure.message})
    raise typer.Exit(status)


class _Writer:
    """Puts each result on standard output, in the one file given, or in a folder."""

    def __init__(
        self, emit: Emit, output: str | None, paths: list[Path], inputs: list[Input]
    ) -> None:
        self._emit = emit
        self._binary = emit in (Emit.bin, Emit.raw)
        self._several = len(inputs) > 1
        self._output = Path(output or "")
        self._to_folder = (
            self._several
            or (output or "").endswith(("/", os.sep))
            or any(map(os.path.isdir, [self._output, *paths]))
        )
        folders = [each.path.parent.resolve() for each in inputs]
        # Folders on different drives have none in common.
        self._root = os.path.commonpath([f for f in folders if f.drive == folders[0].drive])
        self._owners: dict[Path, str] = {}
        self.prints = output == "-" or (output is None and not self._binary)
        if self.prints and self._binary and self._several:
            raise typer.BadParameter("several binaries need a folder", param_hint="-o")

    def show(self, program: Input, pieces: dict[str, bytes]) -> None:
        if self._binary and len(pieces) > 1:
            raise typer.BadParameter("each stage's raw code needs its own file", param_hint="-o")
        for data in pieces.values():
            if self._several and self._emit is not Emit.json:
                print(f"// {printable(program.name)}")
            write_output(None, data)

    def save(self, pieces: dict[str, bytes], program: Input) -> None:
        target = self._path_in_folder(program) if self._to_folder else self._output
        owner = self._owners.setdefault(target, program.name)
        if owner != program.name:
            raise SourceError(f"{target} already holds {owner}", whole_file(program.name))
        for stage, data in pieces.items():
            staged = target.with_name(f"{target.stem}.{stage}{target.suffix}")
            write_output(staged if len(pieces) > 1 else target, data)

    def _path_in_folder(self, program: Input) -> Path:
        """The output's path. Subfolders are kept, so that equal names do not collide."""
        source = program.path.parent.resolve() / program.path.name
        below = source.parent.relative_to(self._root) if source.is_relative_to(self._root) else ""
        folder = self._output / below
        make_folder(folder)
        words = [source.name.strip("<>")]
        words += [str(program.index + 1)] * (program.index > 0)
        words += [re.sub(r"[^\w=.+-]", "_", f"{k}={v}") for k, v in program.defines.items()]
        return folder / ".".join([*words, self._emit.value])
