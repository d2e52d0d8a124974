"""Fuzz one of asbru's parsers with atheris. Any input must work, or raise `SourceError`.

python tools/fuzz_parsers.py TARGET FOLDER [--seeds FILE...] [-max_total_time=600]
python tools/fuzz_parsers.py TARGET FOLDER --replay

FOLDER/inputs keeps the corpus between runs. FOLDER/faults gets the shortest input for each kind of
traceback or hang, and the run goes on; --replay tries those again. Other flags go to libFuzzer.
"""

import argparse
import resource
import signal
import sys
import traceback
from pathlib import Path
from random import Random

import atheris

import asbru
from parser_fuzzing.targets import TARGETS, Target

HANG_CPU_SECONDS = 20
MEMORY_BYTES = 4 << 30
LONGEST_INPUT = 1 << 15


class Hang(BaseException):
    pass


def interrupt(*_: object) -> None:
    raise Hang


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


def kind_of(fault: BaseException) -> str:
    frames = traceback.extract_tb(fault.__traceback__)
    frame = next((f for f in reversed(frames) if "/asbru/" in f.filename), frames[-1])
    return f"{type(fault).__name__}-{Path(frame.filename).stem}-{frame.lineno}"


def modules_outside(packages: list[str]) -> list[str]:
    """atheris includes only whole distributions, and a module that it watches runs far slower."""
    root = Path(asbru.__file__).parent
    paths = [path.relative_to(root.parent).with_suffix("") for path in root.rglob("*.py")]
    names = [".".join(path.parts).removesuffix(".__init__") for path in paths]
    return [name for name in names if not name.startswith(tuple(packages))]


def replay(target: Target, faults: Path) -> int:
    status = 0
    for path in sorted(faults.iterdir()):
        if fault := fault_in(target, path.read_bytes()):
            print(path, *traceback.format_exception(fault, limit=-3), sep="\n")
            status = 1
    return status


def fuzz(target: Target, inputs: Path, faults: Path, flags: list[str]) -> None:
    def try_one(data: bytes) -> None:
        if fault := fault_in(target, data):
            kept = faults / kind_of(fault)
            if not kept.exists() or len(data) < kept.stat().st_size:
                kept.write_bytes(data)

    def mutate(data: bytes, max_size: int, seed: int) -> bytes:
        chance = Random(seed)
        changed = target.mutate(data, chance) if chance.random() < 0.9 else None
        return atheris.Mutate(data, max_size) if changed is None else changed[:max_size]

    flags = [f"-max_len={LONGEST_INPUT}", "-print_final_stats=1", *flags]
    atheris.Setup([sys.argv[0], str(inputs), *flags], try_one, custom_mutator=mutate)
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--seeds", type=Path, nargs="+", default=[], help="more files to start from"
    )
    parser.add_argument("--replay", action="store_true")
    arguments, flags = parser.parse_known_args()
    inputs, faults = arguments.folder / "inputs", arguments.folder / "faults"
    inputs.mkdir(parents=True, exist_ok=True)
    faults.mkdir(exist_ok=True)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGVTALRM, interrupt)

    kind = TARGETS[arguments.target]
    if arguments.replay:
        sys.exit(replay(kind(), faults))
    with atheris.instrument_imports(include=["asbru"], exclude=modules_outside(kind.watched)):
        target = kind()
        for number, seed in enumerate(target.seeds(arguments.seeds)):
            (inputs / f"seed-{number}").write_bytes(seed)
            if number < 3:  # Most of asbru is imported when first used.
                fault_in(target, seed)
        fuzz(target, inputs, faults, flags)


if __name__ == "__main__":
    main()
