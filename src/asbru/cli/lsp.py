"""`asbru lsp`."""

from __future__ import annotations

import gc
import importlib.util
import os
from typing import Annotated

import typer

from asbru.cli import options as shared
from asbru.source.diagnostics import SourceError


def lsp_command(
    *,
    core: shared.CoreOption = shared.DEFAULT_CORE,
    level: shared.LevelOption = shared.DEFAULT_LEVEL,
    flags: shared.CompileFlags,
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,  # Some editors add it.
) -> None:
    """Serve an editor: errors, each line's cycles, and machine code, on standard input and output.

    \b
    asbru lsp -c g76 -I shaders/include
    """
    if importlib.util.find_spec("pygls") is None:
        raise SourceError("asbru lsp needs pygls: install asbru with its extra, as '.[lsp]'")
    from asbru.lsp.server import Server

    gc.set_threshold(2000)  # Unlike other commands it runs for days, with no batch to collect in.
    # pygls closes its output at the end, so it gets a copy.
    Server(flags.options(core, level)).start_io(stdout=os.fdopen(os.dup(1), "wb"))
