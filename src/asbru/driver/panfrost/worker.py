"""Answers the driver's requests, one at a time, until it closes the connection.

A message is its length, as four little-endian bytes, and then that much text. A request is a
shader as Mesa prints it, with the compiler's inputs among the fields of its header. For the
answer, see `reply`.
"""

from __future__ import annotations

import gc
import os
import signal
from typing import BinaryIO, Final

from asbru.driver.cache import compile_cached
from asbru.driver.errors import describe_crash
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.driver.panfrost.reply import reply_lines
from asbru.frontend.mesa.header import Header
from asbru.isa.gpus import gpu_with_id
from asbru.source import limits
from asbru.source.diagnostics import SourceError, SourceFile, printable
from asbru.source.files import decode_text

GREETING: Final = b"asbru 1"
# The driver kills a worker that is late. This ends one whose driver has died meanwhile.
_ORPHAN_SECONDS: Final = 3600


def serve(requests: BinaryIO, replies: BinaryIO, level: int) -> None:
    use_cache = os.environ.get("MESA_SHADER_CACHE_DISABLE", "").lower() not in ("1", "true")
    _send(replies, GREETING)
    while len(prefix := requests.read(4)) == 4:
        length = int.from_bytes(prefix, "little")
        if length > limits.FILE_BYTES:
            return
        request = requests.read(length)
        signal.alarm(_ORPHAN_SECONDS)
        _send(replies, answer(request, level, use_cache).encode())
        signal.alarm(0)
        gc.collect()
        gc.freeze()  # What is left is modules and tables, which need not be scanned again.


def answer(request: bytes, level: int, use_cache: bool) -> str:
    """Never raises: whatever asbru cannot do, Mesa's compiler will."""
    try:
        file = SourceFile("shader.nir", decode_text(request))
        header = Header(file, file.text.split("\n"), 0)
        options = Options(core=gpu_with_id(header.number("gpu_id")).short_name, level=level)
        program = compile_cached(text_input(file.name, request), options, use_cache)
        return "\n".join(reply_lines(program, header))
    except SourceError as error:
        return f"refused {printable(str(error.diagnostics[0]))}"
    except Exception as error:
        return f"refused {printable(describe_crash(error))}"


def _send(stream: BinaryIO, message: bytes) -> None:
    stream.write(len(message).to_bytes(4, "little") + message)
    stream.flush()
