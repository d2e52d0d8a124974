"""Plant miscompiles in programs, and show the share that `asbru verify` catches.

python tools/planted.py FOLDER... --every 5 --mutants 4
"""

import argparse
from functools import partial
from pathlib import Path

from asbru.driver.batch import run_batch
from asbru.driver.inputs import find_inputs
from asbru.driver.options import Options
from planted_miscompiles import planted

GOAL = 0.97  # of the changes that are not silent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take every Nth program")
    parser.add_argument("--first", type=int, default=0, help="start at this program")
    parser.add_argument("--mutants", type=int, default=4, help="for each program")
    parser.add_argument("--late", action="store_true", help="as faults of the back end")
    parser.add_argument("-c", "--core", default="g52")
    parser.add_argument("-j", "--jobs", type=int, default=0)
    arguments = parser.parse_args()

    programs = find_inputs(arguments.files)[arguments.first :: arguments.every]
    options = Options(core=arguments.core, level=1)
    work = partial(planted, options, arguments.mutants, is_late=arguments.late)
    caught = silent = total = 0
    for _, mutants, failure in run_batch(work, programs, arguments.jobs):
        if failure:
            print(f"left out: {failure.message}", flush=True)
        for mutant in mutants or ():
            caught, total = caught + mutant.caught, total + 1
            silent += mutant.is_silent
            if not mutant.caught:
                print(f"{'silent' if mutant.is_silent else 'missed'}: {mutant.change}", flush=True)
    rate = caught / max(total - silent, 1)
    print(f"caught {caught} of {total} ({caught / max(total, 1):.1%}) in {len(programs)} programs")
    print(f"{silent} changed no output; of the rest, {rate:.1%}")
    return int(rate < GOAL)


if __name__ == "__main__":
    raise SystemExit(main())
