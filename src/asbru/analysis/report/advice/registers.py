"""Advice on the live ranges that keep a shader above 32 registers, or make it spill."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Final

from asbru.analysis.report.advice.experiment import Experiment, is_word, new_uniform, place_of
from asbru.analysis.report.labels import counted
from asbru.analysis.report.lines import NO_PLACE, LocatedStep, located_steps
from asbru.analysis.report.model import Advice, Cost, Place
from asbru.backend.shader_info import ShaderInfo
from asbru.isa.abi import registers_in
from asbru.isa.architecture import architecture_of
from asbru.isa.dataflow import FlowGraph
from asbru.nir import ir, op, ops, walk
from asbru.nir.builder import Builder
from asbru.passes.editing import whole_value

# How many of the lines that hold most are tried, in one trial after another.
_LINES_TRIED: Final = (1, 2, 4, 8, 16)


def advise_on_registers(experiment: Experiment) -> Iterator[Advice]:
    crowded = [
        (index, part)
        for index, part in enumerate(experiment.report.parts)
        if part.cost.spills or part.cost.occupancy_percent < 100
    ]
    if not crowded:
        return
    shader = experiment.code_with_lines()
    code = architecture_of(experiment.options.gpu).part_steps(shader)
    for index, part in crowded:
        peak, holders = _holders(code[index].flow, located_steps(shader, code, index))
        ranked = [place for place, _ in holders.most_common() if place.line]
        places: list[Place] = []
        after = part.cost
        for count in _LINES_TRIED:
            if len(places) < len(ranked) and not _is_cured(part.cost, after):
                places = ranked[:count]
                after = _cost_used_at_once(experiment, places, index)
        if (after.spills, after.work_registers) < (part.cost.spills, part.cost.work_registers):
            message = _message(part.cost, peak, sum(holders[place] for place in places))
            properties = experiment.report.properties
            yield Advice("registers", places, message, part.name, part.cost, after, properties)


def _is_cured(before: Cost, after: Cost) -> bool:
    return not after.spills if before.spills else after.occupancy_percent == 100


def _holders(flow: FlowGraph, nodes: list[list[LocatedStep]]) -> tuple[Place, Counter[Place]]:
    """The line of peak register pressure, and the lines that wrote the registers live there."""
    live_after = flow.backward(flow.live_before)
    peak = max(range(len(nodes)), key=lambda index: live_after[index].bit_count())
    writers = {
        register: place
        for node in nodes[: peak + 1]
        for step in node
        for operation, place in step.operations
        for register in registers_in(operation.writes)
    }
    holders = Counter(writers.get(each, NO_PLACE) for each in registers_in(live_after[peak]))
    places = [place for _, place in nodes[peak][-1].operations if place.line]
    return places[-1] if places else NO_PLACE, holders


def _cost_used_at_once(experiment: Experiment, places: list[Place], index: int) -> Cost:
    """The lines' values are stored as soon as they are made, and their readers get uniforms.

    The stores keep the work that makes them, which a real change would not be rid of.
    """
    draft = experiment.draft()
    _, shader = ShaderInfo(draft.shaders[0], draft.interface).entry_points(draft.options.gpu)[index]
    draft.shaders = [shader]
    instrs = walk.instructions(shader)
    made = {instr for instr in instrs if _is_made_at(instr, places)}
    held = made & {source for instr in instrs if instr not in made for source in instr.srcs}
    builder = Builder(shader)
    stand_ins = {value: new_uniform(draft, value) for value in instrs if value in held}
    for instr in instrs:
        instr.srcs = instr.srcs if instr in made else [stand_ins.get(s, s) for s in instr.srcs]
    for block in walk.blocks(shader.main.body):
        phis = sum(isinstance(instr, ir.Phi) for instr in block.instrs)
        for at, value in reversed(list(enumerate(block.instrs))):
            if value in held:
                builder.place(shader.main.body, block, max(at + 1, phis))
                builder.intrinsic(ops.store_shared, [value, 0])
    return experiment.measure(draft).parts[0].cost


def _is_made_at(instr: ir.Instr, places: list[Place]) -> bool:
    maker = whole_value(instr)
    is_computed = maker.op is not op.LOAD_CONST and instr.op.can_eliminate
    return is_word(instr) and is_computed and place_of(maker) in places


def _message(cost: Cost, peak: Place, held: int) -> str:
    trouble = "spills" if cost.spills else "needs over 32 registers, which halves its threads"
    where = f", around line {peak.line}" if peak.line else ""
    return (
        f"The shader {trouble}. Values made here hold {counted(held, 'register')} where most are "
        f"needed{where}. Hold fewer of them at once, or make them mediump; merely moving "
        "statements changes nothing, since the compiler orders them itself."
    )
