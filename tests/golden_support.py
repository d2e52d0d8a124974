"""Cases that hold a text, the passes to run on it, and what they make of it."""

import re
from dataclasses import dataclass
from pathlib import Path

CASE = re.compile(
    r"^// case: (?P<name>.*?)\n// run: (?P<passes>.*?)\n(?P<source>.*?)"
    r"^// expect:\n(?P<expected>.*?)(?=\n^// case:|\Z)",
    re.MULTILINE | re.DOTALL,
)
UNCHANGED = "// unchanged\n"


@dataclass
class Case:
    path: Path
    name: str
    passes: list[str]
    source: str
    expected: str

    def __str__(self):
        return f"{self.path.stem}: {self.name}"

    def check(self, before, after, request):
        result = UNCHANGED if after == before else after
        if request.config.getoption("--rewrite-expectations"):
            self.record(result)
        else:
            assert result == self.expected

    def record(self, result):
        text = self.path.read_text()
        found = next(case for case in CASE.finditer(text) if case["name"] == self.name)
        start, end = found.span("expected")
        self.path.write_text(text[:start] + result + text[end:])


def cases_in(folder):
    return [
        Case(path, case["name"], case["passes"].split(","), case["source"], case["expected"])
        for path in sorted(folder.glob("*.txt"))
        for case in CASE.finditer(path.read_text())
    ]
