"""Verify random programs across GPUs and -O levels. Run it again to go on where it stopped.

python tools/fuzz.py FOLDER --programs 20000
"""

import argparse
import gc
import json
from collections import Counter
from functools import partial
from itertools import count, islice
from pathlib import Path

from asbru.driver.batch import run_batch
from random_programs.campaign import TRIALS, fuzz_one, target_for
from random_programs.programs import generate_program


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds log.jsonl and each failing program")
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--architecture", choices=["Bifrost", "Valhall"], help="only its seeds")
    parser.add_argument("--retry", action="store_true", help="run those that failed again")
    parser.add_argument("--nir-only", action="store_true", help="leave out the back end")
    parser.add_argument("-j", "--jobs", type=int, default=0)
    return parser.parse_args()


def flags_for(seed: int) -> str:
    """What makes `asbru verify` and `asbru reduce` repeat the test."""
    target = target_for(seed)
    switches = " --pilot" * target.pilot + " --validate" * target.validate
    return f"-c {target.core} -O{target.level}{switches} --seed {seed} --trials {TRIALS}"


def summarise(entries: list[dict]) -> None:
    targets = [target_for(entry["seed"]) for entry in entries]
    print("GPUs:", dict(sorted(Counter(target.core for target in targets).items())))
    print("levels:", dict(sorted(Counter(target.level for target in targets).items())))
    print("with a pilot:", sum(target.pilot for target in targets))
    compared, outputs = (sum(entry[key] for entry in entries) for key in ("compared", "outputs"))
    print(f"compared {compared} of {outputs} outputs")
    print(f"{len(entries)} programs: {dict(Counter(entry['result'] for entry in entries))}")


def main() -> int:
    arguments = parse_arguments()
    gc.set_threshold(200_000, 20, 100)  # As the commands do: the IR is many small objects.
    arguments.folder.mkdir(parents=True, exist_ok=True)
    log = arguments.folder / "log.jsonl"
    lines = log.read_text().splitlines() if log.exists() else []
    entries = {entry["seed"]: entry for entry in map(json.loads, lines)}
    chosen = (
        seed
        for seed in count(arguments.first)
        if arguments.architecture in (None, target_for(seed).gpu.architecture)
    )
    seeds = [
        seed
        for seed in islice(chosen, arguments.programs)
        if seed not in entries or (arguments.retry and entries[seed]["result"] != "pass")
    ]
    work = partial(fuzz_one, nir_only=arguments.nir_only)
    with log.open("a", buffering=1) as stream:
        for seed, verdict, failure in run_batch(work, seeds, arguments.jobs):
            result = "error" if failure else verdict.result
            compared, outputs = (0, 0) if failure else (verdict.compared, verdict.outputs)
            entries[seed] = {
                "seed": seed,
                "result": result,
                "compared": compared,
                "outputs": outputs,
            }
            stream.write(json.dumps(entries[seed]) + "\n")
            path = arguments.folder / f"{seed}.shader_test"
            path.unlink(missing_ok=True)
            if result != "pass":
                path.write_text(generate_program(seed))
                why = failure.message if failure else f"{verdict.message} [{verdict.first_pass}]"
                print(f"{path} {flags_for(seed)}: {result}: {why}", flush=True)
    summarise(list(entries.values()))
    return int(any(entry["result"] not in ("pass", "inconclusive") for entry in entries.values()))


if __name__ == "__main__":
    raise SystemExit(main())
