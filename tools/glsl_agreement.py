"""How often the GLSL front end accepts and rejects what piglit expects, and what glslang does.

Needs Debian's `piglit` and `glslang-tools`. It takes piglit's compile-only tests of vertex,
fragment and compute shaders, but for those that need doubles or an extension that asbru lacks.
"""

from __future__ import annotations

import argparse
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from asbru.frontend.glsl.compile import check_source, compile_stage
from asbru.frontend.glsl.language.extensions import supported_extensions
from asbru.frontend.link.program import link
from asbru.passes.control.inline import inline_functions
from asbru.source.diagnostics import SourceError
from asbru.source.files import read_text
from asbru.source.stages import ShaderSource, Stage

STAGES: dict[str, Stage] = {".vert": "vertex", ".frag": "fragment", ".comp": "compute"}
DOUBLES = re.compile(r"\b(double|dvec[234]|dmat[234](x[234])?)\b")
COMMENTS = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
FILES_PER_GLSLANG_RUN = 200


@dataclass
class Test:
    path: Path
    source: ShaderSource
    valid: bool
    links: bool


def setting(text: str, key: str) -> str:
    found = re.search(rf"\b{key}:(.*)", text.partition("[end config]")[0])
    return found[1].strip() if found else ""


def read_test(path: Path) -> Test | None:
    file = read_text(path)
    language = setting(file.text, "glsl_version")
    if not language:
        return None
    version = round(float(language[:4]) * 100)
    es = version in (100, 300, 310, 320)
    if version >= 400 and DOUBLES.search(COMMENTS.sub("", file.text)):
        return None
    supported = supported_extensions(version, es)
    for name in setting(file.text, "require_extensions").split():
        if (name.removeprefix("!") in supported) == name.startswith("!"):
            return None
    source = ShaderSource(STAGES[path.suffix], file, file.text, 1, 100 if es else 110, es)
    valid = setting(file.text, "expect_result") == "pass"
    return Test(path, source, valid, setting(file.text, "check_link") == "true")


def asbru_error(test: Test) -> str:
    """A test that must fail is also linked: asbru has no separate step for that."""
    try:
        check_source(test.source, {}, [])
        if test.links or (not test.valid and re.search(r"\bvoid\s+main\b", test.source.text)):
            shader = compile_stage([test.source], {}, [])
            inline_functions(shader)
            link([shader])
    except SourceError as error:
        return str(error.diagnostics[0])
    return ""


def glslang_verdicts(tests: list[Test]) -> Iterator[tuple[Test, bool]]:
    for es in (False, True):
        chosen = [test for test in tests if test.source.es == es]
        for start in range(0, len(chosen), FILES_PER_GLSLANG_RUN):
            yield from run_glslang(chosen[start : start + FILES_PER_GLSLANG_RUN], es)


def run_glslang(tests: list[Test], es: bool) -> Iterator[tuple[Test, bool]]:
    """It prints each file's name, then its errors. A test that crashes it has no verdict."""
    command = ["glslangValidator", *([] if es else ["-d"]), *[str(test.path) for test in tests]]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if run.returncode < 0:
        if len(tests) > 1:
            yield from run_glslang(tests[: len(tests) // 2], es)
            yield from run_glslang(tests[len(tests) // 2 :], es)
        return
    pieces = re.split(r"^(/\S+)$", run.stdout, flags=re.MULTILINE)
    logs = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    for test in tests:
        yield test, "ERROR:" not in logs.get(str(test.path), "")


def print_rate(title: str, agreements: list[bool]) -> None:
    share = sum(agreements) / max(len(agreements), 1)
    print(f"{title}: {sum(agreements)} of {len(agreements)} ({share:.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="default: all of piglit")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("--list", action="store_true", help="list disagreements with piglit")
    parser.add_argument("--no-glslang", action="store_true")
    options = parser.parse_args()
    folders = options.folders or Path("/usr/lib").glob("*/piglit")
    paths = sorted(p.resolve() for f in folders for p in f.rglob("*") if p.suffix in STAGES)
    tests = [test for path in paths[:: options.every] if (test := read_test(path))]
    errors = {test.path: asbru_error(test) for test in tests}
    if options.list:
        for test in tests:
            if test.valid == bool(errors[test.path]):
                print(errors[test.path] or f"{test.path}: accepted")
    print_rate("valid and accepted", [not errors[t.path] for t in tests if t.valid])
    print_rate("invalid and rejected", [bool(errors[t.path]) for t in tests if not t.valid])
    print_rate("asbru agrees with piglit", [t.valid != bool(errors[t.path]) for t in tests])
    if not options.no_glslang:
        verdicts = list(glslang_verdicts(tests))
        print_rate("glslang agrees with piglit", [t.valid == ok for t, ok in verdicts])
        print_rate("asbru agrees with glslang", [ok != bool(errors[t.path]) for t, ok in verdicts])
        print_rate(
            "asbru agrees where those two agree",
            [ok != bool(errors[t.path]) for t, ok in verdicts if ok == t.valid],
        )


if __name__ == "__main__":
    main()
