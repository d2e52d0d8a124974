"""Finds the mediump uniforms that the driver may store as 16-bit floats, in place of 32-bit ones.

Selection gives each of their floats as a HALF. If narrowing reads any of a uniform's floats as a
half, the whole uniform is stored so, and `widen_uniforms` converts it for the other readers. If
not, it keeps its 32 bits.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from asbru.backend.contract import halves_in_place
from asbru.backend.mir import ops
from asbru.backend.mir.ir import HALF, Block, Instr, Program, Source, Value
from asbru.nir import ir, op, walk
from asbru.nir import ops as nir_ops
from asbru.source.interface import ProgramInterface, Uniform

if TYPE_CHECKING:
    from asbru.backend.job import Job


def halvable_floats(
    shader: ir.Shader, stages: list[ir.Shader], interface: ProgramInterface
) -> dict[int, tuple[Uniform, int]]:
    """By a float's offset in the default block: its uniform, and the offset of its half.

    Only this stage may read such a uniform, and only in arithmetic that could be narrowed anyway.
    """
    if not interface.uniform_blocks:
        return {}
    wanted: set[int] = set()
    refused: set[int] = set()
    for stage in [shader, *[each for each in stages if each is not shader]]:
        offsets: dict[ir.Instr, list[int]] = {}
        instrs = walk.instructions(stage)
        for instr in instrs:
            if instr.op is nir_ops.mov and instr.srcs[0] in offsets and instr.bits == 32:
                whole = offsets[instr.srcs[0]]
                offsets[instr] = [whole[index] for index in instr.values] or whole
            elif instr.op is nir_ops.load_ubo and not _is_other_buffer(instr.srcs[0]):
                if instr.srcs[0].op is not op.LOAD_CONST or instr.srcs[1].op is not op.LOAD_CONST:
                    return {}
                start = instr.srcs[1].values[0] + instr.number("base")
                offsets[instr] = list(range(start, start + instr.components * instr.bits // 8, 4))
                is_mediump = stage is shader and instr.mediump and instr.bits == 32
                (wanted if is_mediump else refused).update(offsets[instr])
        if not wanted:
            return {}
        for instr in instrs:
            is_narrow = instr.op.kind == op.ALU and instr.mediump and not instr.exact
            for src in [] if is_narrow or instr in offsets else instr.srcs:
                refused.update(offsets.get(src, []))
    found: dict[int, tuple[Uniform, int]] = {}
    for uniform in interface.uniform_blocks[0].members if interface.api == "opengl" else []:
        places = halves_in_place(uniform) if uniform.base == "float" else []
        if not any(offset in refused for offset, _ in places):
            found.update({offset: (uniform, half) for offset, half in places if offset in wanted})
    return found


def _is_other_buffer(index: ir.Instr) -> bool:
    return index.op is op.LOAD_CONST and index.values[0] != 0


def widen_uniforms(program: Program, job: Job) -> None:
    """Afterwards no operand is a HALF. A conversion is shared within a block, and leaves loops."""
    if not job.pool.has_halves:
        return
    widened: dict[tuple[Block, Value], Value] = {}
    for block in program.blocks:
        for instr in block.phis + block.instrs:
            for index, src in enumerate(instr.srcs):
                if src.value.kind != HALF:
                    continue
                optional = job.optional_halves.get(src.value)
                half = job.pool.word_with(src.value)
                if optional is not None and optional[0].offset not in job.halved:
                    half = Source(optional[1])
                elif not job.target.widens(instr, index):
                    home = instr.preds[index] if instr.op is ops.PHI else block
                    while home.loop_depth and home.dominator is not None:
                        home = home.dominator
                    if (home, src.value) not in widened:
                        result = widened[home, src.value] = program.new_value()
                        conversion = Instr(ops.F16_TO_F32, [result], [half], {}, instr.position)
                        home.instrs.insert(0, conversion)
                    half = Source(widened[home, src.value])
                instr.srcs[index] = Source(half.value, half.lane or src.lane, src.neg, src.abs)
                if half.lane:
                    instr.op = ops.FROM_HALF.get(instr.op, instr.op)
