"""The `asbru` command: its subcommands, and how it ends."""

from __future__ import annotations

import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from asbru.cli.asm import asm_command, disasm_command
from asbru.cli.compile import compile_command
from asbru.cli.diff import diff_command
from asbru.cli.lsp import lsp_command
from asbru.cli.opt import opt_command
from asbru.cli.options import spread_flags
from asbru.cli.output import EXIT_BUG, EXIT_FAILED, ask_for_a_report, print_failure
from asbru.cli.panfrost import panfrost_worker_command
from asbru.cli.precision import precision_command
from asbru.cli.prove import prove_command
from asbru.cli.reduce import reduce_command
from asbru.cli.report import report_command
from asbru.cli.run import replay_command, run_command
from asbru.cli.tune import tune_command
from asbru.cli.verify import verify_command
from asbru.source.diagnostics import SourceError
from asbru.source.files import protecting_inputs

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    report_command,
    tune_command,
    compile_command,
    asm_command,
    disasm_command,
    run_command,
    replay_command,
    opt_command,
    prove_command,
    verify_command,
    reduce_command,
    precision_command,
    diff_command,
    lsp_command,
):
    app.command(_command.__name__.removesuffix("_command"))(spread_flags(_command))
app.command("panfrost-worker", hidden=True)(panfrost_worker_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        from asbru.isa import gpus

        build = "pure Python" if gpus.__file__.endswith(".py") else "compiled"
        print(f"asbru {version('asbru')} ({build})")
        raise typer.Exit


@app.callback()
def _asbru(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """An offline shader toolchain for Arm Mali Bifrost GPUs."""
    context.with_resource(protecting_inputs())


def run_guarded(command: Callable[[], object]) -> NoReturn:
    """Run a program's main function, so that no way of failing shows a traceback."""
    try:
        _run(command)
    except SystemExit as stop:
        if stop.code == EXIT_BUG:
            ask_for_a_report()
        raise


def _run(command: Callable[[], object]) -> NoReturn:
    # Most objects live as long as their compile, so a batch collects between inputs instead.
    gc.set_threshold(1_000_000, 2, 10)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    _reopen_closed_streams()
    for stream in (sys.stdout, sys.stderr):  # Windows would pipe its own code page and line ends.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        try:
            command()
        finally:
            gc.freeze()  # Nothing is gained by collecting on the way out.
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except SourceError as error:
        print(error.render(), file=sys.stderr)
        sys.exit(EXIT_FAILED)
    except (OSError, MemoryError) as error:
        _stop_for_system(error)
    except Exception as error:
        import traceback

        from asbru.driver.batch import Failure
        from asbru.driver.errors import describe_crash

        sys.exit(print_failure(Failure(describe_crash(error), traceback.format_exc(), True)))
    sys.exit(0)


def _reopen_closed_streams() -> None:
    """Python leaves a closed stream as None, and the next file to be opened takes its number.

    Input and output get the null device the wrong way round, so that using them is an ordinary
    error. Messages are dropped.
    """
    modes = {"stdin": ("r", os.O_WRONLY), "stdout": ("w", os.O_RDONLY), "stderr": ("w", os.O_RDWR)}
    for name, (mode, flags) in modes.items():
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, flags)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


def _stop_for_system(error: OSError | MemoryError) -> NoReturn:
    if isinstance(error, MemoryError):
        print("asbru: out of memory", file=sys.stderr)
    elif error.errno == errno.EBADF:
        print("asbru: cannot write: standard output is closed", file=sys.stderr)
    elif not _is_broken_pipe(error):
        where = f"{error.filename}: " if error.filename else ""
        print(f"asbru: {where}{error.strerror or error}", file=sys.stderr)
    # Python flushes standard output once more as it exits, which must not fail again.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(EXIT_FAILED)


def _is_broken_pipe(error: OSError) -> bool:
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return on_windows or isinstance(error, BrokenPipeError)


def main() -> NoReturn:
    # Typer builds the parameters of every command it knows, which is slow; one is enough.
    chosen = [command for command in app.registered_commands if [command.name] == sys.argv[1:2]]
    app.registered_commands = chosen or app.registered_commands
    run_guarded(app)
