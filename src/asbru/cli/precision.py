"""`asbru precision`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from asbru.cli import options as shared
from asbru.cli.output import EXIT_FAILED, print_json_line
from asbru.cli.reporting import write_lines
from asbru.source.files import make_folder


def precision_command(
    *,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="The files of one program.", readable=False),
    ],
    drawn: shared.SceneFlags,
    seed: shared.SeedOption = 0,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="How many lossy lines to name.")] = 5,
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="DIR",
            help="Where NAME.32.png, NAME.16.png and NAME.difference.png go.",
        ),
    ] = Path(),
    fail_above: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="STEPS", help="Exit 1 on an overflow, or an error above this, of 255."
        ),
    ] = None,
    output_format: shared.FormatOption = shared.Format.text,
    core: shared.CoreOption = shared.DEFAULT_CORE,
    flags: shared.SourceFlags,
    link: Annotated[
        bool, typer.Option("--link", help="Accepted; the files are always linked.")
    ] = True,
) -> None:
    """Run mediump and float16 in 32 and 16 bits; name the lines that overflow or lose most.

    \b
    asbru precision water.frag --uniform time=3000 --size 512x512
    asbru precision lit.vert lit.frag --scene lit.scene.json -o pictures
    """
    from asbru.analysis.precision.losses import VERSION, analyse_precision
    from asbru.analysis.precision.text import precision_text
    from asbru.analysis.report.text.terminal import harmless
    from asbru.cli.batches import find_programs
    from asbru.execute.resources.pictures import write_png

    options = flags.options(core, level=0)
    program = find_programs(files, options, link=True)[0]
    report = analyse_precision(options, drawn.settings(), program, top, seed)
    stem = program.path.stem.strip("<>")
    pictures = {name: output / f"{stem}.{name}.png" for name in report.pictures}
    if pictures:
        make_folder(output)
    for name, path in pictures.items():
        write_png(path, report.pictures[name])
    failure = "" if fail_above is None else report.failure(fail_above)
    if output_format is shared.Format.json:
        paths = {name: str(path) for name, path in pictures.items()}
        head = {"version": VERSION, "file": program.name}
        print_json_line(head | asdict(report) | {"pictures": paths, "failure": failure})
    else:
        wrote = ["", harmless(f"Wrote {', '.join(map(str, pictures.values()))}")] * bool(pictures)
        failed = ["", f"Failed: {failure}."] if failure else []
        write_lines(None, [*precision_text(program.name, report), *wrote, *failed])
    if failure:
        raise typer.Exit(EXIT_FAILED)
