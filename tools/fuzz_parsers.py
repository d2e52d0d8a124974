"""Fuzz one of asbru's parsers. Any input must work, or raise `SourceError`.

python tools/fuzz_parsers.py TARGET FOLDER [--seeds FILE...] [-max_total_time=600]
python tools/fuzz_parsers.py TARGET FOLDER [--seeds FILE...] --blind COUNT
python tools/fuzz_parsers.py TARGET FOLDER --replay

The first form lets atheris steer by coverage, and gives other flags to libFuzzer. --blind needs no
atheris, and tries the same COUNT inputs every time.

FOLDER/inputs keeps the corpus between runs. FOLDER/faults gets the shortest input for each kind of
traceback or hang, and the run goes on; --replay tries those again.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from random import Random

import asbru
from parser_fuzzing.faults import fault_in, keep_if_faulty, replay, set_caps
from parser_fuzzing.targets import TARGETS, Target

LONGEST_INPUT = 1 << 15


def modules_outside(packages: list[str]) -> list[str]:
    """atheris includes only whole distributions, and a module that it watches runs far slower."""
    root = Path(asbru.__file__).parent
    paths = [path.relative_to(root.parent).with_suffix("") for path in root.rglob("*.py")]
    names = [".".join(path.parts).removesuffix(".__init__") for path in paths]
    return [name for name in names if not name.startswith(tuple(packages))]


def fuzz(kind: type[Target], more: list[Path], faults: Path, flags: list[str]) -> None:
    import atheris

    def mutate(data: bytes, max_size: int, seed: int) -> bytes:
        chance = Random(seed)
        changed = target.mutate(data, chance) if chance.random() < 0.9 else None
        return atheris.Mutate(data, max_size) if changed is None else changed[:max_size]

    inputs = faults.with_name("inputs")
    inputs.mkdir(exist_ok=True)
    with atheris.instrument_imports(include=["asbru"], exclude=modules_outside(kind.watched)):
        target = kind()
        for number, seed in enumerate(target.seeds(more)):
            (inputs / f"seed-{number}").write_bytes(seed)
            if number < 3:  # Most of asbru is imported when first used.
                fault_in(target, seed)
        flags = [str(inputs), f"-max_len={LONGEST_INPUT}", "-print_final_stats=1", *flags]
        try_one = partial(keep_if_faulty, target, faults)
        atheris.Setup([sys.argv[0], *flags], try_one, custom_mutator=mutate)
        atheris.Fuzz()


def fuzz_blindly(target: Target, more: list[Path], faults: Path, count: int) -> None:
    seeds, chance = list(target.seeds(more)), Random(0)
    for _ in range(count):
        data = chance.choice(seeds)
        for _ in range(chance.choice((1, 1, 2, 3))):
            data = target.mutate(data, chance) or data
        keep_if_faulty(target, faults, data)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--seeds", type=Path, nargs="+", default=[], help="more files to start from"
    )
    parser.add_argument("--blind", type=int, metavar="COUNT")
    parser.add_argument("--replay", action="store_true")
    arguments, flags = parser.parse_known_args()
    kind, faults = TARGETS[arguments.target], arguments.folder / "faults"
    faults.mkdir(parents=True, exist_ok=True)
    set_caps()

    if arguments.blind:
        fuzz_blindly(kind(), arguments.seeds, faults, arguments.blind)
    elif not arguments.replay:
        fuzz(kind, arguments.seeds, faults, flags)
    sys.exit(replay(kind(), faults))


if __name__ == "__main__":
    main()
