"""Names and phrases that every form of a report shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asbru.analysis.report.model import (
    PIPELINES,
    UNITS,
    Column,
    Cost,
    Cycles,
    Loop,
    Part,
    Pipeline,
    Place,
    Report,
    ShaderReport,
)
from asbru.isa.abi import PUSH_WORDS
from asbru.isa.architecture import architecture_of
from asbru.isa.gpus import find_gpu
from asbru.source import features

_UNIT_NAMES: Final = {name: name.upper() for name in UNITS}
PIPELINE_NAMES: Final[dict[Column, str]] = {
    "arithmetic": "Arithmetic",
    **_UNIT_NAMES,
    "load_store": "Load/store",
    "varying": "Varying",
    "texture": "Texture",
}
PIPELINE_LETTERS: Final[dict[Column, str]] = {
    "arithmetic": "A",
    **_UNIT_NAMES,
    "load_store": "LS",
    "varying": "V",
    "texture": "T",
}
PROPERTY_NAMES: Final = {
    "has_uniform_computation": "Has uniform computation",
    "has_side_effects": "Has side-effects",
    "modifies_coverage": "Modifies coverage",
    "uses_late_zs_test": "Uses late ZS test",
    "uses_late_zs_update": "Uses late ZS update",
    "reads_color_buffer": "Reads color buffer",
}


def stage_pipelines(stage: str) -> list[Pipeline]:
    return [name for name in PIPELINES if name != "varying" or stage == "fragment"]


def cycle_columns(stage: str, with_units: bool) -> list[Column]:
    arithmetic, *others = stage_pipelines(stage)
    return [arithmetic, *UNITS * with_units, *others]


def in_prose(column: Column) -> str:
    return PIPELINE_NAMES[column] if column in UNITS else PIPELINE_NAMES[column].lower()


def stage_properties(stage: str) -> list[str]:
    """All but the first two are about fragments."""
    return list(PROPERTY_NAMES)[: None if stage == "fragment" else 2]


def step_name(core: str) -> str:
    return architecture_of(find_gpu(core)).step_name


def part_label(stage: str, part: str) -> str:
    return stage if part == "main" else f"{stage} ({part})"


def bound_names(cycles: Cycles) -> str:
    units = ", ".join(map(in_prose, cycles.busiest_units))
    detail = {"arithmetic": f" ({units})" * bool(units)}
    return ", ".join(in_prose(name) + detail.get(name, "") for name in cycles.bound) or "-"


def bound_letters(cycles: Cycles) -> str:
    return ", ".join(PIPELINE_LETTERS[name] for name in cycles.bound) or "-"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(words: Sequence[str], most: int = 6) -> str:
    if len(words) > most:
        return f"{', '.join(words[: most - 1])} and {len(words) - most + 1} more"
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Sequence[str], most: int = 6, otherwise: str = "uniforms") -> str:
    """`otherwise` stands in if names are missing, as in SPIR-V that was stripped."""
    return listed([f"`{name}`" for name in names if name], most) or otherwise


def place_names(places: Sequence[Place]) -> list[str]:
    """The first one's file is named only once."""
    return [
        str(place.line)
        if at and place.file == places[0].file
        else place.file + f":{place.line}" * (place.line > 0)
        for at, place in enumerate(places)
    ]


def resource_rows(cost: Cost, core: str) -> list[tuple[str, str]]:
    size = counted(cost.steps, step_name(core))
    size += f" in {counted(cost.clauses, 'clause')}" * (cost.clauses > 0)
    spilling = "none"
    if cost.spills:
        spilling = f"{counted(cost.spills, 'spill')}, {cost.stack_bytes} bytes of stack"
    elif cost.stack_bytes:
        spilling = f"none, but arrays take {cost.stack_bytes} bytes of stack"
    return [
        ("Work registers", f"{cost.work_registers}, for {cost.occupancy_percent}% occupancy"),
        ("Uniform registers", f"{cost.uniform_registers} of {PUSH_WORDS}"),
        ("Spilling", spilling),
        ("16-bit arithmetic", f"{cost.fp16_percent}%"),
        ("Code", size),
    ]


def driver_note(report: Report) -> list[str]:
    if report.features:
        each_view = " Cycles are for one view." * (features.MULTIVIEW in report.features)
        lacks = features.in_words(report.features)
        return [f"Panfrost lacks {lacks}, so this needs --driver arm.{each_view}"]
    if report.driver == "panfrost":
        return ["Compiled for Mesa's Panfrost driver. For Android, use --driver arm."]
    return ["Compiled for a driver like Arm's (--driver arm)."] * (report.driver == "arm")


def path_rows(part: Part) -> list[tuple[str, Cycles | None]]:
    cost, moved = part.cost, part.with_pilot
    rows = [
        ("Total", cost.total),
        ("Shortest path", cost.shortest_path),
        ("Longest path", cost.longest_path),
    ]
    if moved is not None:
        saved = Cycles.of(
            lambda name: max(cost.total.on(name) - moved.total.on(name), 0), bool(cost.total.units)
        )
        saved.bound = []
        rows += [("Work on uniforms", saved), ("Total without it", moved.total)]
        if moved.longest_path not in (None, moved.total):
            rows.append(("Longest without it", moved.longest_path))
    return rows


def notes(part: Part, loop_count: int | None) -> list[str]:
    """The footnotes to `path_rows`."""
    by_length: dict[int | None, list[Loop]] = {}
    for loop in part.cost.loops:
        by_length.setdefault(loop.iterations, []).append(loop)
    found = [_loop_note(loops, loop_count) for loops in by_length.values()]
    if moved := part.with_pilot:
        found.append("Arm's driver does the work on uniforms once a draw; Panfrost does not.")
        if moved.occupancy_percent != part.cost.occupancy_percent:
            found.append(f"Without that work, occupancy is {moved.occupancy_percent}%.")
    return found


def _loop_note(loops: list[Loop], loop_count: int | None) -> str:
    places = list(dict.fromkeys(Place(loop.file, loop.line) for loop in loops if loop.line))
    name = "Loop" + "s" * (len(places) > 1)
    name += f" at {listed(place_names(places))}" if places else ""
    if loops[0].iterations is not None:
        return f"{name}: up to {counted(loops[0].iterations, 'run')}."
    if loop_count is not None:
        return f"{name}: length unknown, taken as {counted(loop_count, 'run')}."
    return f"{name}: length unknown; --loop-count gives one."


def property_rows(shader: ShaderReport, core: str) -> list[tuple[str, str]]:
    rows = [
        (PROPERTY_NAMES[key], "yes" if getattr(shader.properties, key) else "no")
        for key in stage_properties(shader.stage)
    ]
    if shader.properties.has_uniform_computation:
        rows[0] = rows[0][0], f"yes, {counted(shader.pilot_tuples, step_name(core))} as a pilot"
    if streams := shader.attribute_streams:
        rows.append(("Position attributes", ", ".join(streams.position) or "none"))
        rows.append(("Other attributes", ", ".join(streams.other) or "none"))
    return rows
