"""What `asbru tune` gains on every program of a folder that has a scene, and whether it is right.

    python benchmarks/tune.py FOLDER [EVERY] [GPU]

Each tuned program is simulated on its scene, which must still give the expected picture, and
beside the original on variations of the scene from a seed that the search never used.
"""

import statistics
import sys
import time
from dataclasses import replace
from pathlib import Path

from asbru.analysis.tune.bench import cost_of
from asbru.analysis.tune.search import Goal, Untunable, make_bench, tune
from asbru.driver.inputs import file_input
from asbru.driver.options import Options
from asbru.execute.run import Settings, run_input
from asbru.execute.scenes.inputs import scene_beside

folder, every, core = [*sys.argv[1:], *["1", "g52"][len(sys.argv) - 2 :]]
options, settings = Options(core=core), Settings(use_cache=False)
paths = sorted(Path(folder).rglob("*.shader_test"))
ratios, advised, seconds, errors, broken = [], [], [], [], []
for path in [each for each in paths if scene_beside(each.with_suffix(""))][:: int(every)]:
    start = time.process_time()
    try:
        tuning = tune(options, Goal(), file_input(path))
    except Untunable:
        continue
    seconds.append(time.process_time() - start)
    reports = [tuning.before, tuning.after, *(each.after for each in tuning.changes)]
    before, after, *others = (cost_of(each).worst.most or 1 for each in reports)
    ratios.append(after / before)
    advised.append(min(after, *others, before) / before)
    if tuning.applied:
        bench = make_bench(options, replace(Goal(), seed=1), tuning.original, int)
        unseen = bench.usable(each for each in bench.maker.varied(32) if not each.stress)
        errors.append(255 * bench.difference(tuning.tuned, unseen, float("inf"), strict=False)[0])
        results = [
            run_input(options, settings, each).result for each in (tuning.original, tuning.tuned)
        ]
        broken += [path] * (results == ["pass", "fail"])
    kinds = " ".join(each.kind for each in tuning.applied)
    outcome = f"{kinds}, {errors[-1]:.2f}/255" if kinds else ""
    cycles = f"{before:.2f} -> {after:.2f}, {advised[-1]:.2f} times with advice"
    print(f"{path.parent.name}/{path.stem}: {cycles}; {seconds[-1]:.1f} s; {outcome}", flush=True)
print(f"{len(ratios)} programs, {len(errors)} changed")
print(f"median time: {statistics.median(seconds):.1f} s of CPU")
print(f"bound cycles: {statistics.geometric_mean(ratios):.3f} times with the diff,", end=" ")
print(f"{statistics.geometric_mean(advised):.3f} with the advice too")
print(f"scenes broken: {len(broken)}", *broken)
print(*(f"unseen error above {n}/255: {sum(each > n for each in errors)};" for n in (1, 2, 8)))
