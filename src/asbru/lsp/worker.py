"""A process that compiles for the server, so that a crash or a stale compile costs only that.

Jobs and outcomes are pickles on the worker's standard streams, each after its length.
"""

from __future__ import annotations

import asyncio
import contextlib
import gc
import pickle
import signal
import sys
from collections.abc import Callable
from typing import Final, TypeVar

from asbru.driver.batch import Failure, Outcome, attempt
from asbru.driver.inputs import Input

Value = TypeVar("Value")

_LENGTH_BYTES: Final = 8
# A new worker takes about this long to load the compiler, so a stale job gets as long to finish.
_GRACE_SECONDS: Final = 0.5


def _framed(value: object) -> bytes:
    data = pickle.dumps(value)
    return len(data).to_bytes(_LENGTH_BYTES) + data


class Worker:
    """Runs one job at a time. A job that is cancelled before its turn never starts."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def run(self, work: Callable[[Input], Value], source: Input) -> Outcome[Input, Value]:
        async with self._turn:
            exchange = asyncio.ensure_future(self._exchange(work, source))
            try:
                return await asyncio.shield(exchange)
            except asyncio.CancelledError:
                try:
                    await asyncio.wait([exchange], timeout=_GRACE_SECONDS)
                finally:
                    if exchange.cancel():
                        self.stop()
                raise

    def stop(self) -> None:
        if self._process is not None:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
        self._process = None

    async def _exchange(
        self, work: Callable[[Input], Value], source: Input
    ) -> Outcome[Input, Value]:
        if self._process is None or self._process.returncode is not None:
            # With -P, no Python file in the editor's folder is imported.
            command, pipe = (sys.executable, "-P", "-m", __name__), asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
        jobs, outcomes = self._process.stdin, self._process.stdout
        assert jobs is not None and outcomes is not None
        try:
            jobs.write(_framed((work, source)))
            size = int.from_bytes(await outcomes.readexactly(_LENGTH_BYTES))
            return Outcome(source, *pickle.loads(await outcomes.readexactly(size)))
        except (OSError, EOFError):
            self.stop()
            message = "the compiler's process was killed"
            return Outcome(source, None, Failure(message, message))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.set_threshold(1_000_000, 2, 10)  # `attempt` collects between jobs.
    jobs, outcomes = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    while size := int.from_bytes(jobs.read(_LENGTH_BYTES)):
        outcomes.write(_framed(attempt(*pickle.loads(jobs.read(size)))[1:]))
        outcomes.flush()


if __name__ == "__main__":
    _serve()
