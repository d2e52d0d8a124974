"""Pins the cost of the code, so that an optimisation that stops working fails a test.

`./do test tests/quality --rewrite-expectations` rewrites the table. Review the diff.
A program whose name starts with `arm-` is compiled for Arm's driver.
"""

from pathlib import Path

import pytest
from quality_support import programs

import asbru
from asbru.backend import tuning
from asbru.backend.target import target_for
from asbru.isa.gpus import find_gpu
from asbru.passes import pipeline
from asbru.passes.registry import PASSES, PROGRAM_PASSES

HERE = Path(__file__).parent
COLUMNS = {
    "g52": ("instructions", "tuples", "clauses"),
    "g57": ("instructions", "fma", "cvt", "sfu"),
}


def rows(core):
    yield ["program", "part", *COLUMNS[core], "registers", "messages", "pushed"]
    for name, files in programs().items():
        options = asbru.Options(core=core, pilot=name.startswith("arm-"))
        for shader in asbru.compile(files, options).shaders:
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


def is_unchanged(core):
    """Stops at the first row that differs."""
    recorded = [line.split() for line in (HERE / "counts.txt").read_text().splitlines()]
    recorded = recorded[recorded.index([core]) + 1 :]
    return all(
        list(map(str, row)) == known for row, known in zip(rows(core), recorded, strict=False)
    )


NIR_OPTIMISATIONS = {
    name
    for step in pipeline.PIPELINE
    if "2" in step.levels and "0" not in step.levels
    for name in step.passes
} - {"tidy", "dce", "drop_varyings"}  # The last saves only time: pack_varyings would drop them too.
MACHINE_OPTIMISATIONS = [
    (core, step)
    for core in COLUMNS
    for step in target_for(find_gpu(core)).steps
    if step.level or step.name in ("sink", "order", "coalesce")
]


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(NIR_OPTIMISATIONS))
def test_the_table_needs_each_nir_pass(name, monkeypatch):
    monkeypatch.setitem(PASSES if name in PASSES else PROGRAM_PASSES, name, lambda *_: [])
    assert not is_unchanged("g52")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("core", "step"), MACHINE_OPTIMISATIONS, ids=lambda x: getattr(x, "name", x)
)
def test_the_table_needs_each_machine_step(core, step, monkeypatch):
    monkeypatch.setattr(step, "level", 4)
    assert not is_unchanged(core)


def test_the_table_needs_the_beam_search(monkeypatch):
    assert is_unchanged("g52")
    monkeypatch.setitem(tuning.WIDEST_BEAM, 2, 1)
    assert not is_unchanged("g52")
