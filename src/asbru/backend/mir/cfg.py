"""The control-flow graph: predecessors and dominators, and the readers of each value."""

from __future__ import annotations

from asbru.backend.mir.ir import REGISTER, Block, Instr, Program, Source


def link_blocks(program: Program) -> None:
    """Drop the blocks that nothing reaches, and find predecessors and dominators."""
    reached = {program.blocks[0]}
    for block in program.blocks:
        block.preds = []
        if block in reached:
            reached.update(block.successors())
    program.blocks = [block for block in program.blocks if block in reached]
    for index, block in enumerate(program.blocks):
        block.index = index
        # Only forward edges have been added so far, and they alone decide dominance.
        block.dominator = common_dominator(block.preds) if block.preds else None
        for successor in block.successors():
            successor.preds.append(block)
        for phi in block.phis:
            phi.srcs = [src for i, src in enumerate(phi.srcs) if phi.preds[i] in reached]
            phi.preds = [pred for pred in phi.preds if pred in reached]


def common_dominator(blocks: list[Block]) -> Block:
    found = blocks[0]
    for other in blocks:
        while found is not other:
            if found.index < other.index:
                found, other = other, found
            assert found.dominator is not None
            found = found.dominator
    return found


def dominates(above: Block, below: Block) -> bool:
    block: Block | None = below
    while block is not None and block.index > above.index:
        block = block.dominator
    return block is above


def mark_sources(roots: list[Instr], mark: object) -> None:
    """Marks every instruction that the roots read, directly or not. Needs SSA form."""
    work = list(roots)
    while work:
        for src in work.pop().srcs:
            definition = src.value.definition
            if definition is not None and definition.mark is not mark:
                definition.mark = mark
                work.append(definition)


def count_uses(program: Program) -> None:
    """Set each value's `uses`, and each instruction's `block` and `order`."""
    for value in program.values:
        value.uses = 0
    order = 0
    for block in program.blocks:
        for instr in block.phis + block.instrs if block.phis else block.instrs:
            instr.block, instr.order = block, order
            order += 1
            for src in instr.srcs:
                src.value.uses += 1


def only_producer(reader: Instr, src: Source) -> Instr | None:
    """The instruction that makes an operand, if it is in the block and has no other reader."""
    producer = src.value.definition
    if producer is None or src.value.uses != 1 or producer.block is not reader.block:
        return None
    return producer


def find_users(program: Program) -> list[list[Instr]]:
    """The readers of each register by its number, once for each operand."""
    users: list[list[Instr]] = [[] for _ in program.values]
    for instr in program.instructions():
        for src in instr.srcs:
            if src.value.kind == REGISTER:
                users[src.value.number].append(instr)
    return users
