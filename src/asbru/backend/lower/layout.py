"""Tidies control flow once copies are settled, and adds the jumps that the order of blocks needs.

It skips empty blocks, joins straight lines, and repeats a short loop's test at its end. The lanes
of a warp that have diverged run lowest address first, so the order of the blocks is never changed.
"""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import link_blocks
from asbru.backend.mir.ir import Block, Instr, Program


def lay_out(program: Program, job: Job) -> None:
    """Afterwards `follow` is always the next block. With no successor, a block ends the shader."""
    for block in program.blocks:
        block.target, block.follow = _beyond_empty(block.target), _beyond_empty(block.follow)
        if block.target is not None and block.target is block.follow:
            block.instrs.pop()
            block.target = None
    link_blocks(program)
    _share_latches(program)
    if job.settings.level > 0:
        for block in program.blocks:
            _rotate(block)
    for block in program.blocks:
        if block.target is None and block.follow is not None and _is_exit(block.follow):
            block.follow = None
    link_blocks(program)
    _join_straight_lines(program)
    blocks: list[Block] = []
    for index, block in enumerate(program.blocks):
        following = program.blocks[index + 1] if index + 1 < len(program.blocks) else None
        blocks.append(block)
        if block.target is not None and block.target is following:
            _invert(block)
        if block.follow is None or block.follow is following:
            continue
        position = block.instrs[-1].position if block.instrs else None
        jumper, destination = block, block.follow
        if block.target is not None:
            jumper = block.follow = Block()
            jumper.loop_depth = block.loop_depth
            blocks.append(jumper)
        jumper.instrs.append(Instr(ops.JUMP, [], [job.pool.late()]))
        jumper.instrs[-1].position = position or jumper.instrs[-1].position
        jumper.target, jumper.follow = destination, None
    program.blocks = blocks
    link_blocks(program)


def _is_exit(block: Block) -> bool:
    return not block.instrs and block.follow is None


def _beyond_empty(block: Block | None) -> Block | None:
    while block is not None and not block.instrs and block.follow is not None:
        if block.follow.index <= block.index:
            break  # Lanes must meet at the end of a loop before any starts the next turn.
        block = block.follow
    return block


def _share_latches(program: Program) -> None:
    """The warp runs its lowest address first, so lanes that went straight back would race ahead."""
    latches: dict[Block, list[Block]] = {}
    for header in program.blocks:
        returning = [pred for pred in header.preds if pred.index >= header.index]
        if len(returning) > 1:
            latch = Block()
            latch.follow, latch.loop_depth = header, header.loop_depth
            latches.setdefault(returning[-1], []).insert(0, latch)
            for pred in returning:
                pred.target = latch if pred.target is header else pred.target
                pred.follow = latch if pred.follow is header else pred.follow
    program.blocks = [each for b in program.blocks for each in (b, *latches.get(b, []))]
    link_blocks(program)


def _invert(block: Block) -> None:
    branch = block.instrs[-1]
    branch.modifiers = {"cmpf": "ne" if branch.modifiers["cmpf"] == "eq" else "eq"}
    block.target, block.follow = block.follow, block.target


def _rotate(latch: Block) -> None:
    """A jump back to a short test becomes the test itself, which saves a jump each turn."""
    header = latch.follow
    if header is None or latch.target is not None or header.index >= latch.index:
        return
    if header.target is None or len(header.instrs) > tuning.ROTATED_TEST_SIZE:
        return
    if header.follow is None or header.follow.index > latch.index:
        return
    if all(instr.is_pure and not instr.needs_helpers for instr in header.instrs[:-1]):
        latch.instrs += [instr.copy() for instr in header.instrs]
        latch.target, latch.follow = header.target, header.follow


def _join_straight_lines(program: Program) -> None:
    kept: list[Block] = []
    for block in program.blocks:
        last = kept[-1] if kept else None
        if last and last.target is None and last.follow is block and len(block.preds) == 1:
            last.instrs += block.instrs
            block.instrs = []
            last.target, last.follow = block.target, block.follow
        else:
            kept.append(block)
    program.blocks = kept
