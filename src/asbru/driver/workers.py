"""Executors for a batch: a pool of local processes that die with it, or a Dask cluster."""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing.connection import Connection, wait
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

from asbru.source.diagnostics import SourceError

_CONNECT_SECONDS = 10
_MOST_WORKERS_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more.
_HIDING_MAIN = threading.Lock()


class CannotStart(Exception):
    """This process cannot have workers: it is a daemon, say, or the system has no semaphores."""


class _Worker(SpawnProcess):
    """A new interpreter that does not import the caller's script.

    `multiprocessing` would import it, in case the work is defined there. Ours never is, and a
    script with no `if __name__ == "__main__"` guard would start its batch again in each worker.
    """

    def start(self) -> None:
        with _HIDING_MAIN:
            main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = main


class _Spawning(SpawnContext):
    Process = _Worker


@contextlib.contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """A pool whose workers stop at once when the block is left early or this process is killed."""
    method = multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]
    context = multiprocessing.get_context("fork") if method == "fork" else _Spawning()
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    stop_signal, stopper = multiprocessing.Pipe(duplex=False)
    with stop_signal, stopper, contextlib.ExitStack() as stack:
        try:
            try:
                arguments = (stop_signal, gc.get_threshold())
                pool = ProcessPoolExecutor(workers, context, _start_worker, arguments)
                stack.enter_context(pool).submit(int).result()
            except (AssertionError, OSError, RuntimeError) as error:
                raise CannotStart(str(error)) from error
            yield pool
        except BaseException:
            stopper.send(None)
            raise


def _start_worker(stop_signal: Connection, gc_threshold: tuple[int, int, int]) -> None:
    gc.set_threshold(*gc_threshold)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, args=(stop_signal,), daemon=True).start()


def _exit_with_parent(stop_signal: Connection) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([stop_signal, parent.sentinel])
    os._exit(1)


@contextlib.contextmanager
def dask_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the cluster whose scheduler is at `address`, and its number of threads."""
    try:
        from distributed import Client
    except ImportError:
        raise SourceError("--cluster needs Dask: pip install 'asbru[cluster]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise SourceError(f"cannot reach the cluster at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
