"""The metadata that an assembled shader's code implies, for what its text does not state."""

from __future__ import annotations

from asbru.isa.abi import PRELOADABLE
from asbru.isa.metadata import BlendInfo, ComputeInfo, FragmentInfo, Shader, VertexInfo
from asbru.isa.valhall.encoding import WORD_BYTES, decode_program, padding_after
from asbru.isa.valhall.errors import ValhallError
from asbru.isa.valhall.graph import Graph
from asbru.isa.valhall.instruction import UNIFORM, Instruction
from asbru.isa.valhall.rules.fragments import blend_target, needs_helpers
from asbru.isa.valhall.statistics import part_statistics


def infer_metadata(shader: Shader, given: set[str]) -> None:
    """Fields named in `given` are kept, except for offsets, which an edit may have moved."""
    code, parts = shader.machine_code(), shader.parts()
    try:
        programs = [decode_program(code, part.offset, part.end) for part in parts]
    except ValhallError:
        programs = [[] for _ in parts]  # Raw bytes imply nothing.
    sizes = [_padded_size(program) for program in programs]
    instructions = [instruction for program in programs for instruction in program]
    if "preload" not in given:
        shader.preload = Graph(programs[0]).live_at_entry() & PRELOADABLE
    _infer_flags(shader, instructions, given)
    if shader.stage == "vertex":
        shader.vs = vs = shader.vs or VertexInfo(idvs=True)
        if "vs" not in given and len(programs) > 1:
            vs.secondary_preload = Graph(programs[1]).live_at_entry() & PRELOADABLE
        vs.no_psiz_offset = sizes[0] if sizes[0] < parts[0].end else 0
    elif shader.stage == "fragment":
        shader.fs = shader.fs or _fragment_info(instructions)
    else:
        shader.cs = shader.cs or ComputeInfo()
    shader.stats = [
        part_statistics(
            shader.stage if part.name == "main" else part.name, program, size, part.work_registers
        )
        for part, program, size in zip(shader.parts(), programs, sizes, strict=True)
    ]


def _padded_size(program: list[Instruction]) -> int:
    return len(program) * WORD_BYTES + padding_after(len(program) * WORD_BYTES)


def _infer_flags(shader: Shader, instructions: list[Instruction], given: set[str]) -> None:
    if "contains_barrier" not in given:
        shader.contains_barrier = any(
            needs_helpers(one) if shader.stage == "fragment" else one.form.name == "BARRIER"
            for one in instructions
        )
    if "writes_global" not in given:
        shader.writes_global = shader.stage != "vertex" and any(
            one.form.writes_memory and not one.sources[0].special_name() for one in instructions
        )
    if "push" not in given:
        ends = [
            source.index + allowed.words
            for one in instructions
            for source, allowed in zip(one.sources, one.form.sources, strict=True)
            if source.kind == UNIFORM
        ]
        shader.push = [(0, 4 * word) for word in range(max(ends, default=0))]


def _fragment_info(instructions: list[Instruction]) -> FragmentInfo:
    types = {blend_target(one): one.modifier("register_format") for one in instructions}
    types.pop(-1, None)
    return FragmentInfo(
        can_discard=any(one.form.mnemonic == "DISCARD" for one in instructions),
        writes_depth=any(one.has("z") for one in instructions),
        writes_stencil=any(one.has("stencil") for one in instructions),
        outputs_written=sum(1 << target for target in types),
        blend=[BlendInfo(target, types[target].replace("auto", "f32")) for target in sorted(types)],
    )
