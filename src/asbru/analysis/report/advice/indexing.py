"""Indices that are not constant, and so put an array in memory."""

from __future__ import annotations

from collections.abc import Iterator

from asbru.analysis.report.advice.experiment import Experiment, place_of
from asbru.analysis.report.labels import quoted
from asbru.analysis.report.model import Advice
from asbru.driver.compile import link_input, run_steps
from asbru.nir import ir, op, ops, walk
from asbru.nir.builder import Builder
from asbru.passes.analyses.derefs import is_dynamic, path_to


def advise_on_indexing(experiment: Experiment) -> Iterator[Advice]:
    for advice in (_local_arrays(experiment), _uniform_arrays(experiment)):
        if advice and advice.after.total.load_store < advice.before.total.load_store:
            yield advice


def _local_arrays(experiment: Experiment) -> Advice | None:
    accesses = [
        instr
        for instr in walk.instructions(experiment.shader)
        if instr.op in (ops.load_scratch, ops.store_scratch) and _has_variable_offset(instr)
    ]
    if not accesses:
        return None
    positions = {str(instr.position) for instr in accesses}
    names: dict[str, None] = {}

    def fix_index(builder: Builder, instr: ir.Instr) -> None:
        if instr.op in (ops.load_deref, ops.store_deref) and str(instr.position) in positions:
            path = path_to(instr.srcs[0])
            for step in filter(is_dynamic, path):
                step.srcs[1] = zero
                names[path[0].variable.name if path[0].variable else ""] = None

    linked = link_input(experiment.source, experiment.options)
    shader = next(each for each in linked.shaders if each.stage == experiment.shader.stage)
    zero = _leading_zero(shader)
    walk.rewrite(shader, fix_index)
    arrays = quoted([name for name in names if name.isidentifier()], otherwise="an array")
    message = (
        f"An index that is not constant keeps {arrays} on the stack, so every access is a load or "
        "a store. Index it with constants or a short loop's counter, or make it smaller."
    )
    after = experiment.measure(run_steps(linked, ["optimise"]))
    return experiment.advice("indexing", sorted(map(place_of, accesses)), message, after)


def _uniform_arrays(experiment: Experiment) -> Advice | None:
    draft = experiment.draft()
    loads = [
        instr
        for instr in walk.instructions(draft.shaders[0])
        if instr.op is ops.load_ubo and _is_default_block(instr) and _has_variable_offset(instr)
    ]
    if not loads:
        return None
    zero = _leading_zero(draft.shaders[0])
    for load in loads:
        load.srcs[-1] = zero
    message = (
        "A uniform array is read from memory, because its index is not constant. With a constant "
        "index, or a loop short enough to unroll, it would be in uniform registers."
    )
    return experiment.advice(
        "indexing", sorted(map(place_of, loads)), message, experiment.measure(draft)
    )


def _is_default_block(load: ir.Instr) -> bool:
    """Other blocks are read from memory whatever the index."""
    return load.srcs[0].op is op.LOAD_CONST and load.srcs[0].values[0] == 0


def _has_variable_offset(access: ir.Instr) -> bool:
    return access.srcs[-1].op is not op.LOAD_CONST


def _leading_zero(shader: ir.Shader) -> ir.Instr:
    builder = Builder(shader)
    builder.place(shader.main.body, walk.blocks(shader.main.body)[0], 0)
    return builder.imm_int(0)
