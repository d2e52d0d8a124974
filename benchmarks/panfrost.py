"""Measures asbru inside the real Panfrost driver, on a GPU that does nothing.

    benchmarks/panfrost.py replay [--every N]   capture piglit's tests and the scenes; replay them
    benchmarks/panfrost.py code [--every N]     code size and link time, against ASBRU=0

It needs the reference data beside the checkout, and the Mesa that `../shared/mesa/build` makes.
That is linked with this Python's asbru, in a temporary folder.
"""

from __future__ import annotations

import argparse
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
ASBRU = Path(sys.executable).with_name("asbru")
REFERENCE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "asbru-mesa"


class Driver:
    """The reference's `mesa` tool, pointed at a driver that has asbru in it."""

    def __init__(self, folder: Path, gpu: str) -> None:
        self.folder, self.gpu = folder, gpu
        prefix = folder / REFERENCE.name
        link = [ROOT / "integrations/mesa/link", REFERENCE / "work/build", prefix, "--asbru", ASBRU]
        subprocess.run(link, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(REFERENCE / "lib/libpiglit_egl.so", prefix / "lib")
        os.environ |= {"XDG_CACHE_HOME": str(folder), "ASBRU_LOG": str(folder / "log")}
        Path(os.environ["ASBRU_LOG"]).write_text("")
        self.tool = runpy.run_path(str(SHARED / "mesa/mesa"))

    def capture(self, program: Path) -> Json:
        if program.is_relative_to(SHARED / "piglit"):
            return self.tool["capture"](program, self.gpu)
        with tempfile.NamedTemporaryFile("r") as records:
            environment = self.tool["panfrost_environment"](self.gpu, Path(records.name), False)
            command = [
                sys.executable,
                ROOT / "integrations/mesa/draw_scenes.py",
                "--no-check",
                program,
            ]
            environment |= self.tool["OVERRIDES"]
            drawn = subprocess.run(command, env=environment, capture_output=True, text=True)
            if drawn.returncode:
                raise self.tool["Failure"](drawn.stdout + drawn.stderr)
            log = self.tool["parse_log"](records)
        draws = [{"command": "scene"} | draw for draw in log["draws"]]
        return {"gpu": self.gpu, "overrides": True} | log | {"draws": draws}

    def compile(self, programs: list[Path], with_asbru: bool) -> list[Json]:
        os.environ["ASBRU"] = str(int(with_asbru))
        return list(self.tool["compile_files"](programs, self.gpu, False))

    def print_log(self) -> None:
        lines = map(json.loads, Path(os.environ["ASBRU_LOG"]).read_text().splitlines())
        reasons = Counter(line["reason"] for line in lines if line["reason"] != "ASBRU=0")
        ours, total = reasons.pop(None, 0), reasons.total()
        for reason, count in reasons.most_common():
            print(f"{count:5} fell back: {reason}")
        print(f"asbru compiled {ours} of {ours + total} shaders")


def replay(driver: Driver, programs: list[Path], jobs: int) -> None:
    def capture(program: Path) -> Path:
        copy = driver.folder / program.relative_to(SHARED)
        copy.parent.mkdir(parents=True, exist_ok=True)
        for beside in (program, program.with_suffix(".scene.json.gz")):
            if beside.exists():
                shutil.copy(beside, copy.parent)
        try:
            text = json.dumps(driver.capture(program))
        except driver.tool["Failure"] as failure:
            text = ""
            print(f"{program}: no capture: {failure}"[:300])
        copy.with_suffix(f".{driver.gpu}.json").write_text(text)
        return copy.with_suffix(f".{driver.gpu}.json")

    with ThreadPoolExecutor(jobs) as pool:
        captures = list(pool.map(capture, programs))
    command = [ASBRU, "replay", "--format", "json", "-j", str(jobs), *captures]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    passed: Counter[str] = Counter()
    for answer in map(json.loads, output.splitlines()):
        name = Path(answer["file"]).relative_to(driver.folder)
        passed[name.parts[0]] += answer.get("result") == "pass"
        if answer.get("result") != "pass":
            print(f"{name}: {answer.get('message') or answer.get('error')}"[:300])
    for folder, count in Counter(path.relative_to(SHARED).parts[0] for path in programs).items():
        print(f"{folder}: {passed[folder]} of {count} pass")


def code(driver: Driver, programs: list[Path]) -> None:
    theirs, ours = driver.compile(programs, False), driver.compile(programs, True)
    pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if "shaders" in a and "shaders" in b]
    for name, results in (("asbru", ours), ("Mesa", theirs)):
        for program in results:
            if "error" in program:
                print(f"{program['file']}, with {name}: {program['error']}"[:300])

    def total(program: Json, key: str) -> float:
        return sum(part[key] for shader in program["shaders"] for part in shader["stats"])

    # Where Mesa leaves a loop, size says little. A loop that only asbru leaves earns nothing.
    unit = "tuples" if "tuples" in pairs[0][1]["shaders"][0]["stats"][0] else "instructions"
    straight = [
        (a, b) for a, b in pairs if total(a, unit) * total(b, unit) and not total(b, "loops")
    ]
    ratios = {
        a["file"]: max(total(a, unit) / total(b, unit), float(total(a, "loops") > 0))
        for a, b in straight
    }
    for name in sorted(ratios, key=ratios.__getitem__)[-10:]:
        print(f"{ratios[name]:6.2f}  {Path(name).relative_to(SHARED)}")
    for key in (unit, "cycles", "quadwords", "threads", "spills"):
        print(f"{key:14}", *[f"{sum(total(p[n], key) for p in straight):10.0f}" for n in (0, 1)])
    print(f"{unit}: {geometric_mean(ratios.values()):.3f} x Mesa on {len(ratios)} programs")
    times = [[pair[n]["wall_us"] / 1000 for pair in pairs] for n in (0, 1)]
    print(
        f"link time on {len(pairs)} programs: median {median(times[0]):.0f} ms against "
        f"{median(times[1]):.1f}; {sum(times[0]) / sum(times[1]):.1f} x Mesa in all"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["replay", "code"])
    parser.add_argument("--gpu", default="g52")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every N-th file")
    parser.add_argument("--only", default="", metavar="TEXT", help="only paths that contain TEXT")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work here, and leave it")
    arguments = parser.parse_args()
    suffix = f".{arguments.gpu}.json.gz" if arguments.what == "replay" else ".shader_test"
    folders = ["corpus", "piglit"] if arguments.what == "replay" else ["corpus"]
    found = sorted(path for name in folders for path in (SHARED / name).rglob(f"*{suffix}"))
    programs = [path.with_name(path.name.removesuffix(suffix) + ".shader_test") for path in found]
    programs = [path for path in programs if arguments.only in str(path)][:: arguments.every]
    with tempfile.TemporaryDirectory() as scratch:
        driver = Driver(arguments.keep or Path(scratch), arguments.gpu)
        if arguments.what == "replay":
            replay(driver, programs, arguments.jobs)
        else:
            code(driver, programs)
        driver.print_log()


if __name__ == "__main__":
    main()
