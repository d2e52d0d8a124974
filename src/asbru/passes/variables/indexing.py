"""Replaces a dynamic index into a local variable by selects between constant ones.

    x = a[i];    ->    x = i < 1 ? a[0] : a[1];

It does so only where that is cheaper than scratch memory, as it always is for a vector's component.
Needs `split_copies` before it, and `promote` afterwards to take the variable apart.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr, Shader, Variable
from asbru.nir.op import DEREF_ARRAY, LOAD_CONST
from asbru.passes import tuning
from asbru.passes.analyses.derefs import (
    ScalarCounts,
    as_deref,
    is_dynamic,
    path_to,
    picks_component,
    select_count,
)


def lower_indexing(shader: Shader) -> bool:
    chosen = _worth_selecting(shader)

    def visit(builder: Builder, instr: Instr) -> Instr | None:
        if instr.op is not ops.load_deref and instr.op is not ops.store_deref:
            return None
        path = path_to(instr.srcs[0])
        variable = path[0].variable
        if variable is None or variable.mode != "temp":
            return None
        if variable in chosen and any(is_dynamic(step) for step in path):
            steps = path[1:]
        elif variable not in chosen and picks_component(path[-1]):
            steps = path[-1:]
        else:
            return None
        builder.mediump = _is_mediump(path)
        if instr.op is ops.load_deref:
            return _load(builder, steps[0].srcs[0], steps)
        _store(builder, steps[0].srcs[0], steps, instr, None)
        return walk.REMOVE

    return walk.rewrite(shader, visit)


def _is_mediump(path: list[Deref]) -> bool:
    mediump = path[0].variable is not None and path[0].variable.mediump
    for step in path[1:]:
        if step.op is not DEREF_ARRAY:
            mediump = as_deref(step.srcs[0]).type.fields[step.values[0]].mediump
    return mediump


def _worth_selecting(shader: Shader) -> set[Variable]:
    savings: dict[Variable, int] = {}
    written: set[Variable] = set()
    for instr in walk.instructions(shader):
        if instr.op is ops.load_deref or instr.op is ops.store_deref:
            path = path_to(instr.srcs[0])
            variable = path[0].variable
            if variable is None:
                continue
            selects = select_count(path)
            savings[variable] = (
                savings.get(variable, tuning.INDEXING_FREE_SELECTS)
                + tuning.INDEXING_SELECTS_PER_ACCESS
                - selects
            )
            if instr.op is ops.store_deref and instr.srcs[1].op is not LOAD_CONST:
                written.add(variable)
    counts = ScalarCounts()
    return {
        variable
        for variable, saving in savings.items()
        if saving + 2 * len(variable.initial or []) >= 0
        and (variable not in written or counts.of(variable.type) <= tuning.INDEXING_MOST_SCALARS)
    }


def _follow(builder: Builder, place: Instr, step: Deref) -> Instr:
    if step.op is DEREF_ARRAY:
        return builder.deref_array(place, step.srcs[1])
    return builder.deref_struct(place, step.values[0])


def _load(builder: Builder, place: Instr, steps: list[Deref]) -> Instr:
    if not steps:
        return builder.load_deref(place)
    step, count = steps[0], as_deref(place).type.length
    if picks_component(step):
        choices = builder.channels(builder.load_deref(place))
    elif is_dynamic(step):
        choices = [_load(builder, builder.deref_array(place, n), steps[1:]) for n in range(count)]
    else:
        return _load(builder, _follow(builder, place, step), steps[1:])
    return _choose(builder, step.srcs[1], choices, 0)


def _choose(builder: Builder, index: Instr, choices: list[Instr], first: int) -> Instr:
    """A balanced tree of selects, which keeps the chain of dependences short."""
    if len(choices) == 1:
        return choices[0]
    half = len(choices) // 2
    low = _choose(builder, index, choices[:half], first)
    high = _choose(builder, index, choices[half:], first + half)
    return builder.bcsel(builder.ilt(index, first + half), low, high)


def _store(
    builder: Builder, place: Instr, steps: list[Deref], store: Instr, hit: Instr | None
) -> None:
    """Stores conditionally to each element. `hit` is true if the indices so far select `place`."""
    value, mask = store.srcs[1], store.number("write_mask")
    if not steps:
        assert hit is not None
        builder.store_deref(place, builder.bcsel(hit, value, builder.load_deref(place)), mask)
        return
    step = steps[0]
    if not is_dynamic(step) and not picks_component(step):
        _store(builder, _follow(builder, place, step), steps[1:], store, hit)
        return
    hits = [builder.ieq(step.srcs[1], n) for n in range(as_deref(place).type.length)]
    if hit is not None:
        hits = [builder.iand(hit, here) for here in hits]
    if picks_component(step):
        builder.store_deref(
            place, builder.bcsel(builder.vec(hits), value, builder.load_deref(place))
        )
        return
    for number, here in enumerate(hits):
        _store(builder, builder.deref_array(place, number), steps[1:], store, here)
