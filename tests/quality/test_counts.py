"""Pins the cost of the code, so that an optimisation that stops working fails a test.

`./do test tests/quality --rewrite-expectations` rewrites the table. Review the diff.
"""

import re
from pathlib import Path

import asbru

HERE = Path(__file__).parent
HEADER = "#version 310 es\nprecision highp float;\nprecision highp int;\n"
COLUMNS = {"g52": ("instructions", "tuples", "clauses")}


def programs():
    found = {}
    _, *pieces = re.split(r"^== (.*)\n", (HERE / "shaders.txt").read_text(), flags=re.MULTILINE)
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        found.setdefault(Path(name).stem, {})[name] = HEADER + text
    return found


def rows(core):
    yield ["program", "part", *COLUMNS[core], "registers", "messages", "pushed"]
    for name, files in programs().items():
        for shader in asbru.compile(files, asbru.Options(core=core)).shaders:
            for part in shader.stats:
                counts = [getattr(part, column) for column in COLUMNS[core]]
                messages = f"{part.ldst:g}/{part.vary:g}/{part.texture:g}"
                yield [name, part.part, *counts, part.registers_used, messages, len(shader.push)]


def table():
    lines = ["Messages are in cycles of load-store/varying/texture."]
    for core in COLUMNS:
        lines += ["", core]
        for name, part, *counts in rows(core):
            lines.append(f"{name:14}{part:9}" + "".join(f"{count:>15}" for count in counts))
    return "\n".join(lines) + "\n"


def test_the_counts_are_those_in_the_table(request):
    if request.config.getoption("--rewrite-expectations"):
        (HERE / "counts.txt").write_text(table())
    assert table() == (HERE / "counts.txt").read_text()
