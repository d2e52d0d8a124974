"""Feeds a target one input under caps on time and memory, and keeps what goes wrong."""

import resource
import signal
import traceback
from pathlib import Path

import asbru
from parser_fuzzing.targets import Target

HANG_CPU_SECONDS = 20
MEMORY_BYTES = 4 << 30


class Hang(BaseException):
    pass


def _interrupt(*_: object) -> None:
    raise Hang


def set_caps() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGVTALRM, _interrupt)


def fault_in(target: Target, data: bytes) -> BaseException | None:
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_CPU_SECONDS)
    try:
        try:
            target.feed(data)
        except asbru.SourceError as error:
            error.render()
    except (Exception, Hang) as error:
        return error
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return None


def keep_if_faulty(target: Target, faults: Path, data: bytes) -> None:
    """`faults` holds the shortest input for each kind."""
    if fault := fault_in(target, data):
        kept = faults / _kind_of(fault)
        if not kept.exists() or len(data) < kept.stat().st_size:
            kept.write_bytes(data)


def replay(target: Target, faults: Path) -> int:
    status = 0
    for path in sorted(faults.iterdir()):
        if fault := fault_in(target, path.read_bytes()):
            print(path, *traceback.format_exception(fault, limit=-3), sep="\n")
            status = 1
    return status


def _kind_of(fault: BaseException) -> str:
    frames = traceback.extract_tb(fault.__traceback__)
    frame = next((f for f in reversed(frames) if "/asbru/" in f.filename), frames[-1])
    return f"{type(fault).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
