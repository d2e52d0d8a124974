"""Runs a job on many inputs in parallel.

Results come in input order, memory stays bounded, and one input's failure does not stop the rest.
"""

from __future__ import annotations

import gc
import os
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from asbru.driver.errors import describe_crash
from asbru.source.diagnostics import SourceError, printable

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Value = TypeVar("Value")

_TASKS_PER_WORKER = 8
_MOST_ITEMS_PER_TASK = 16
_TASK_SECONDS = 0.02
_OBJECTS_WORTH_COLLECTING = 20_000


class Failure(NamedTuple):
    """`message` has a line for each fault. `details` adds carets, or a traceback if `internal`."""

    message: str
    details: str
    internal: bool = False


class Outcome(NamedTuple, Generic[Item, Value]):
    """What became of one item: exactly one of `value` and `failure` is meaningful."""

    item: Item
    value: Value | None
    failure: Failure | None


def attempt(work: Callable[[Item], Value], item: Item) -> Outcome[Item, Value]:
    if gc.get_count()[0] > _OBJECTS_WORTH_COLLECTING:
        gc.collect(0)  # What earlier items made is all garbage now, and still in the CPU's caches.
    try:
        return Outcome(item, work(item), None)
    except SourceError as error:
        return Outcome(item, None, Failure(str(error), error.render()))
    except MemoryError:
        message = f"{_name_of(item)}: out of memory"
        return Outcome(item, None, Failure(message, message))
    except Exception as error:
        message = f"{_name_of(item)}: {describe_crash(error)}"
        return Outcome(item, None, Failure(message, traceback.format_exc(), internal=True))


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_batch(
    work: Callable[[Item], Value],
    items: Sequence[Item],
    jobs: int = 0,
    executor: Executor | None = None,
) -> Generator[Outcome[Item, Value], None, None]:
    """Yield an outcome for each item, in order. `work` and the items must pickle.

    `jobs` is the number of processes, 0 for one on each core. With an `executor`, which stays
    the caller's to shut down, it only says how many workers to keep busy.
    """
    workers = min(jobs or available_cores(), len(items))
    if executor is not None:
        yield from _stream(work, items, workers, executor, cancel_rest=True)
    elif workers <= 1:
        yield from (attempt(work, item) for item in items)
    else:
        yield from _run_in_processes(work, items, workers)


def _name_of(item: object) -> str:
    return printable(str(item if isinstance(item, os.PathLike) else getattr(item, "name", item)))


def _attempt_all(
    work: Callable[[Item], Value], items: Sequence[Item]
) -> tuple[list[Outcome[Item, Value]], float]:
    start = time.perf_counter()
    return [attempt(work, item) for item in items], time.perf_counter() - start


def _stream(
    work: Callable[[Item], Value],
    items: Sequence[Item],
    workers: int,
    executor: Executor,
    cancel_rest: bool,
) -> Generator[Outcome[Item, Value], None, None]:
    """Items that prove quick, such as hits in the cache, travel several to a task."""
    pending: deque[Future[tuple[list[Outcome[Item, Value]], float]]] = deque()
    submitted, size = 0, 1
    try:
        while pending or submitted < len(items):
            while submitted < len(items) and len(pending) < workers * _TASKS_PER_WORKER:
                task = items[submitted : submitted + size]
                pending.append(executor.submit(_attempt_all, work, task))
                submitted += size
            outcomes, seconds = pending.popleft().result()
            quick = seconds * size / len(outcomes) < _TASK_SECONDS
            size = min(size + 1, _MOST_ITEMS_PER_TASK) if quick else 1
            yield from outcomes
    finally:
        for future in pending if cancel_rest else ():
            future.cancel()


def _run_in_processes(
    work: Callable[[Item], Value], items: Sequence[Item], workers: int
) -> Generator[Outcome[Item, Value], None, None]:
    """If a worker dies, the next item runs alone, which shows whether that item is to blame."""
    from concurrent.futures import BrokenExecutor

    from asbru.driver.workers import CannotStart, process_pool

    done = 0
    alone = False
    while done < len(items):
        remaining = items[done : done + 1] if alone else items[done:]
        try:
            with process_pool(1 if alone else workers) as pool:
                # This pool stops its workers itself, which fails on futures that were cancelled.
                for outcome in _stream(work, remaining, workers, pool, cancel_rest=False):
                    done += 1
                    yield outcome
            alone = False
        except CannotStart as error:
            print(f"asbru: using one core, since workers cannot start: {error}", file=sys.stderr)
            yield from (attempt(work, item) for item in items[done:])
            return
        except BrokenExecutor:
            if alone:
                message = (
                    f"{_name_of(items[done])}: the worker was killed, perhaps for lack of memory"
                )
                done += 1
                yield Outcome(remaining[0], None, Failure(message, message))
            alone = not alone
