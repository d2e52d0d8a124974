"""The metadata that an assembled shader's code implies, for what its text does not state."""

from __future__ import annotations

from asbru.isa.abi import PRELOADABLE
from asbru.isa.bifrost.encoding.header import FLOW_END
from asbru.isa.bifrost.encoding.unpack import decode_program
from asbru.isa.bifrost.errors import BifrostError
from asbru.isa.bifrost.graph import Graph
from asbru.isa.bifrost.program import UNIFORM, Clause, Instruction
from asbru.isa.bifrost.rules.fragments import blend_target
from asbru.isa.bifrost.statistics import part_statistics
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import BlendInfo, ComputeInfo, FragmentInfo, Shader, VertexInfo


def infer_metadata(shader: Shader, gpu: Gpu, given: set[str]) -> None:
    """Fields named in `given` are kept, except for offsets, which an edit may have moved."""
    code = shader.machine_code()
    try:
        programs = [decode_program(code, part.offset, part.end) for part in shader.parts()]
    except BifrostError:
        programs = [[] for _ in shader.parts()]  # Raw bytes imply nothing.
    instructions = _instructions([clause for clauses in programs for clause in clauses])
    if "preload" not in given:
        shader.preload = Graph(programs[0]).live_at_entry() & PRELOADABLE
    _infer_flags(shader, instructions, given)
    if "push" not in given:
        words = [o.value for i in instructions for o in i.operands if o.kind == UNIFORM]
        shader.push = [(0, 4 * word) for word in range(max(words, default=-1) + 1)]
    if shader.stage == "vertex":
        shader.vs = shader.vs or VertexInfo()
        if "vs" not in given and len(programs) > 1:
            shader.vs.secondary_preload = Graph(programs[1]).live_at_entry() & PRELOADABLE
    elif shader.stage == "fragment":
        shader.fs = shader.fs or _fragment_info(programs[0], instructions)
        _set_return_offsets(shader.fs, programs[0])
    else:
        shader.cs = shader.cs or ComputeInfo()
    _count(shader, programs, gpu)


def _instructions(clauses: list[Clause]) -> list[Instruction]:
    return [one for clause in clauses for pair in clause.tuples for one in pair.instructions()]


def _infer_flags(shader: Shader, instructions: list[Instruction], given: set[str]) -> None:
    if "contains_barrier" not in given:
        shader.contains_barrier = any(one.spec.name == "BARRIER" for one in instructions)
    if "writes_global" not in given:
        shader.writes_global = shader.stage != "vertex" and any(
            one.spec.message in ("store", "atomic") and one.modifier("seg") not in ("tl", "wls")
            for one in instructions
        )


def _fragment_info(clauses: list[Clause], instructions: list[Instruction]) -> FragmentInfo:
    targets = sorted({blend_target(clause) for clause in clauses} - {-1})
    return FragmentInfo(
        can_discard=any(one.spec.mnemonic == "DISCARD" for one in instructions),
        writes_depth=any("z" in one.modifiers for one in instructions),
        writes_stencil=any("stencil" in one.modifiers for one in instructions),
        outputs_written=sum([1 << target for target in targets]),
        blend=[BlendInfo(target) for target in targets],
    )


def _set_return_offsets(info: FragmentInfo, clauses: list[Clause]) -> None:
    for clause in clauses:
        target = blend_target(clause)
        for blend in info.blend:
            if blend.target == target:
                ends = clause.header.flow == FLOW_END
                blend.return_offset = 0 if ends else clause.offset + clause.size


def _count(shader: Shader, programs: list[list[Clause]], gpu: Gpu) -> None:
    shader.stats = []
    for part, clauses in zip(shader.parts(), programs, strict=True):
        name = shader.stage if part.name == "main" else part.name
        size, preloads = part.end - part.offset, shader.message_preloads
        shader.stats.append(
            part_statistics(name, clauses, size, gpu, part.work_registers, preloads)
        )
