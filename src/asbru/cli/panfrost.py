"""`asbru panfrost-worker`: the process that a Panfrost driver starts to compile its shaders."""

from __future__ import annotations

import os
import sys


def panfrost_worker_command() -> None:
    """Compile for the driver that integrations/mesa/link installs, which starts this itself.

    It reads requests on standard input. ASBRU_LEVEL chooses the -O level.

    \b
    asbru panfrost-worker
    """
    from asbru.cli.options import DEFAULT_LEVEL
    from asbru.driver.panfrost.worker import serve

    # The application's other files must close when it closes them.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    level = os.environ.get("ASBRU_LEVEL", "")
    chosen = int(level) if level in ("0", "1", "2", "3") else DEFAULT_LEVEL
    serve(sys.stdin.buffer, sys.stdout.buffer, chosen)
