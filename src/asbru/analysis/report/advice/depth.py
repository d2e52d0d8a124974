"""Advice on what forces a late depth test: one that runs only after the fragment shader."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Final

from asbru.analysis.report.advice.experiment import Experiment, place_of
from asbru.analysis.report.model import Advice, Place
from asbru.nir import ir, ops, walk
from asbru.source import slots

_LATE_TEST: Final = "forces a late depth test, so hidden fragments are shaded too."
_LATE_WRITE: Final = (
    "delays the depth write until the shader has run, which holds up later fragments at that pixel."
)
_REMEDY: Final = "Leave it out of a variant for the draws that do not need it."


def advise_on_depth(experiment: Experiment) -> Iterator[Advice]:
    if not experiment.report.properties.uses_late_zs_update:
        return
    yield from _without(experiment, _writes_depth, f"Writing depth or stencil {_LATE_TEST}")
    yield from _without(experiment, _writes_coverage, f"Writing gl_SampleMask {_LATE_WRITE}")
    yield from _without(experiment, _discards, f"A discard {_LATE_WRITE}")
    if experiment.report.properties.has_side_effects:
        draft = experiment.draft()
        draft.shaders[0].properties["early_fragment_tests"] = 1
        message = (
            f"Writing memory {_LATE_TEST} If they need not write, "
            "add `layout(early_fragment_tests) in;`."
        )
        yield experiment.advice(
            "depth", _places(experiment, _stores), message, experiment.measure(draft)
        )


def _without(
    experiment: Experiment, is_cause: Callable[[ir.Instr], bool], fact: str
) -> Iterator[Advice]:
    if places := _places(experiment, is_cause):
        draft = experiment.draft()
        walk.rewrite(draft.shaders[0], lambda _, instr: walk.REMOVE if is_cause(instr) else None)
        yield experiment.advice("depth", places, f"{fact} {_REMEDY}", experiment.measure(draft))


def _places(experiment: Experiment, is_cause: Callable[[ir.Instr], bool]) -> list[Place]:
    return [place_of(instr) for instr in walk.instructions(experiment.shader) if is_cause(instr)]


def _writes_depth(instr: ir.Instr) -> bool:
    return instr.op is ops.store_output and instr.number("base") in (slots.DEPTH, slots.STENCIL)


def _writes_coverage(instr: ir.Instr) -> bool:
    return instr.op is ops.store_output and instr.number("base") == slots.SAMPLE_MASK


def _discards(instr: ir.Instr) -> bool:
    return instr.op is ops.discard or instr.op is ops.discard_if


def _stores(instr: ir.Instr) -> bool:
    name = instr.op.name
    return "atomic" in name or name in ("store_ssbo", "store_global", "image_store")
