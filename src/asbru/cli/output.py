"""What every command prints alike: JSON lines, failures, and the exit status."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    from asbru.driver.batch import Failure

EXIT_OK: Final = 0
EXIT_FAILED: Final = 1  # a shader or a check
EXIT_BUG: Final = 3


def print_json_line(value: object) -> None:
    import json

    import msgspec

    print(json.dumps(msgspec.to_builtins(value)), flush=True)


def print_failure(failure: Failure) -> int:
    """Tell the user on standard error, and return the exit status that the failure earns."""
    if not failure.internal:
        print(failure.details, file=sys.stderr)
        return EXIT_FAILED
    print(failure.message, file=sys.stderr)
    if os.environ.get("ASBRU_TRACEBACK"):
        print(failure.details, end="", file=sys.stderr)
    return EXIT_BUG


def ask_for_a_report() -> None:
    if os.environ.get("ASBRU_TRACEBACK"):
        return
    command = shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])
    if len(command) > 300:
        command = "(the same command, on that file alone)"
    print(
        "This is a bug in asbru. Please report it, with the input and the output of:",
        file=sys.stderr,
    )
    print(f"  ASBRU_TRACEBACK=1 {command}", file=sys.stderr)


def write_output(path: Path | None, data: bytes) -> None:
    """To the file, whole or not at all; to standard output if there is none or it is `-`."""
    from asbru.source.files import write_file

    if path is None or str(path) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        write_file(path, data)
