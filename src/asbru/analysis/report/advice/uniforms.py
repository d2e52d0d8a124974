"""Advice on arithmetic that depends only on uniforms, and on uniforms that need a load."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Final

from asbru.analysis.report.advice.experiment import (
    Experiment,
    is_word,
    new_uniform,
    place_of,
)
from asbru.analysis.report.advice.gain import gain, is_worthwhile
from asbru.analysis.report.labels import quoted
from asbru.analysis.report.model import Advice, Place
from asbru.nir import ir, op, ops, walk
from asbru.nir.builder import Builder
from asbru.passes.analyses.uniformity import uniform_values
from asbru.source.interface import ProgramInterface

_LINES_TRIED_ALONE: Final = 3
_SHARE_ALONE: Final = 1 / 3
_FREE: Final = (ops.mov, ops.fneg, ops.fabs)
_VECTOR_BYTES: Final = 16


def advise_on_uniform_arithmetic(experiment: Experiment) -> Iterator[Advice]:
    """A line with a large share of the saving gets advice of its own; the rest share one."""
    if experiment.options.contract.runs_pilots:
        return
    work = Counter(place_of(instr) for instr in _uniform_arithmetic(experiment.shader))
    places = [place for place, _ in work.most_common()]
    if not places or not is_worthwhile(together := _precomputed(experiment, places)):
        return
    others = places[:]
    for place in places[:_LINES_TRIED_ALONE] if len(places) > 1 else ():
        alone = _precomputed(experiment, [place])
        if is_worthwhile(alone) and gain(alone)[-1] >= _SHARE_ALONE * gain(together)[-1]:
            others.remove(place)
            yield alone
    if others == places:
        yield together
    elif others and is_worthwhile(rest := _precomputed(experiment, others)):
        yield rest


def advise_on_uniform_blocks(experiment: Experiment) -> Iterator[Advice]:
    loads = [instr for instr in walk.instructions(experiment.shader) if _reads_block(instr)]
    if experiment.options.contract.runs_pilots or not loads:
        return
    draft = experiment.draft()
    last_offsets = dict(sorted(map(_address, loads)))
    starts = {
        index: draft.interface.reserve(last + _VECTOR_BYTES, _VECTOR_BYTES)
        for index, last in last_offsets.items()
    }

    def move(builder: Builder, instr: ir.Instr) -> None:
        if _reads_block(instr):
            index, offset = _address(instr)
            instr.srcs = [builder.imm_int(0), builder.imm_int(starts[index] + offset)]

    walk.rewrite(draft.shaders[0], move)
    names = quoted(_uniforms_read(loads, experiment.interface))
    home = "push constants" if experiment.shader.properties.get("vulkan") else "plain uniforms"
    message = (
        f"Every thread loads {names} from memory, since "
        f"Panfrost keeps no uniform block in registers. Use {home}. (Arm's driver needs no help.)"
    )
    advice = experiment.advice(
        "uniform", sorted(map(place_of, loads)), message, experiment.measure(draft)
    )
    if is_worthwhile(advice):
        yield advice


def _precomputed(experiment: Experiment, places: list[Place]) -> Advice:
    draft, wanted = experiment.draft(), set(places)
    values = [each for each in _uniform_arithmetic(draft.shaders[0]) if place_of(each) in wanted]
    uniforms = quoted(_uniforms_read(values, experiment.interface))
    message = (
        f"Every thread repeats work that depends only on {uniforms}. Do it once on the CPU, and "
        "pass in the result. (Arm's driver needs no help.)"
    )
    for value in values:
        value.forward = new_uniform(draft, value)
    return experiment.advice("uniform", places, message, experiment.measure(draft))


def _uniform_arithmetic(shader: ir.Shader) -> list[ir.Instr]:
    uniform = uniform_values(shader.main)
    return [
        instr
        for instr in walk.instructions(shader)
        if instr in uniform and instr.op.kind == op.ALU and instr.op not in _FREE and is_word(instr)
    ]


def _has_fixed_address(instr: ir.Instr) -> bool:
    return instr.op is ops.load_ubo and all(source.op is op.LOAD_CONST for source in instr.srcs)


def _address(load: ir.Instr) -> tuple[int, int]:
    """The block, and the byte offset in it."""
    return load.srcs[0].values[0], load.srcs[1].values[0]


def _reads_block(instr: ir.Instr) -> bool:
    return _has_fixed_address(instr) and _address(instr)[0] != 0


def _uniforms_read(values: list[ir.Instr], interface: ProgramInterface) -> list[str]:
    """The names of the uniforms that the values are made from."""
    seen, pending = set(values), values[:]
    addresses = set()
    while pending:
        value = pending.pop()
        if _has_fixed_address(value):
            addresses.add(_address(value))
        pending += [source for source in value.srcs if source not in seen]
        seen.update(value.srcs)
    members = {block.index: block.members for block in interface.uniform_blocks}
    names = [
        max(before, key=lambda member: member.offset).name
        for index, offset in sorted(addresses)
        if (before := [member for member in members.get(index, []) if member.offset <= offset])
    ]
    return list(dict.fromkeys(names))
