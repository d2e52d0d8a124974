"""`asbru asm` and `asbru disasm`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from asbru.cli import options as shared
from asbru.cli.output import EXIT_FAILED, write_output
from asbru.source.diagnostics import Diagnostic, SourceError, whole_file

_PROBLEMS_SHOWN = 20


def asm_command(
    text: Annotated[Path, typer.Argument(help="Assembly text, or - for standard input.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="OUT", help="The binary to write.")
    ],
    raw: Annotated[bool, typer.Option("--raw", help="Write bare code, with no metadata.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Refuse code that can be encoded but breaks a rule.")
    ] = False,
    core: shared.CoreOption = shared.DEFAULT_CORE,
) -> None:
    """Assemble a listing, or hand-written instructions.

    \b
    asbru asm examples/sum.asm -o sum.bin
    asbru disasm water.bin | asbru asm - -o again.bin
    """
    from asbru.driver import formats
    from asbru.driver.inputs import input_file
    from asbru.isa.assemble import assemble_and_check
    from asbru.isa.binary import save_program
    from asbru.isa.gpus import find_gpu
    from asbru.source.files import decode_text

    file = input_file(text)
    with formats.expecting(file, formats.ASSEMBLY):
        assembly = assemble_and_check(decode_text(file.read()), file.path, find_gpu(core))
    for warning in assembly.warnings:
        message = warning.message if strict else f"warning: {warning.message}"
        print(Diagnostic(message, warning.position).render(), file=sys.stderr)
    if strict and assembly.warnings:
        raise typer.Exit(EXIT_FAILED)
    shaders = assembly.program.shaders
    if raw and (len(shaders) > 1 or shaders[0].pilot is not None):
        raise SourceError("--raw needs one shader, with no pilot", whole_file(file.path))
    write_output(output, shaders[0].machine_code() if raw else save_program(assembly.program))


def disasm_command(
    binary: Annotated[
        Path, typer.Argument(metavar="FILE", help="A container, a capture or bare code, or -.")
    ],
    output: shared.OutputOption = None,
    check: Annotated[
        bool, typer.Option("--check", help="Also check the code against the hardware's rules.")
    ] = False,
    core: shared.CoreOption = shared.DEFAULT_CORE,
) -> None:
    """Print machine code in Mesa's syntax. The text assembles to the same bytes.

    \b
    asbru disasm water.bin
    asbru disasm --check -c g72 dumped.raw
    """
    from asbru.driver import formats
    from asbru.driver.inputs import input_file
    from asbru.isa.gpus import find_gpu
    from asbru.isa.listing import list_binary
    from asbru.source.documents import is_document

    file = input_file(binary)
    data = file.read()
    if is_document(file.path, data):
        with formats.expecting(file, formats.CAPTURE, formats.JSON):
            data = _captured_binary(data, file.path)
    listing = list_binary(data, file.path, find_gpu(core), check)
    if listing.problems:
        formats.check_format(file, [formats.BINARY, formats.CAPTURE, formats.RAW])
    write_output(output, "".join(f"{line}\n" for line in listing.lines).encode())
    shown, more = listing.problems[:_PROBLEMS_SHOWN], len(listing.problems) - _PROBLEMS_SHOWN
    for problem in [*shown, f"and {more} more"] if more > 0 else shown:
        print(Diagnostic(problem, whole_file(file.path)), file=sys.stderr)
    if listing.problems:
        raise typer.Exit(EXIT_FAILED)


def _captured_binary(data: bytes, name: str) -> bytes:
    """The shaders of a capture as a container, which is then checked like any other."""
    from asbru.execute.capture.schema import VERSION, Capture
    from asbru.isa.binary import Program, save_program
    from asbru.source.documents import decode_document

    capture = decode_document(data, name, Capture, VERSION)
    return save_program(Program(capture.gpu, capture.shaders))
