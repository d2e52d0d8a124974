"""The successors of blocks, and the shape of a switch."""

from __future__ import annotations

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.module import BasicBlock, Routine
from asbru.frontend.spirv.context import Context


def block_named(routine: Routine, i: Instruction, label: int) -> BasicBlock:
    block = routine.blocks.get(label)
    if block is None:
        raise i.error(f"%{label} is not a block of this function")
    return block


def case_literals(i: Instruction, selector_bits: int) -> dict[int, list[int]]:
    """The values that lead to each target of an `OpSwitch`, but for the default."""
    size = 2 if selector_bits == 64 else 1
    literals: dict[int, list[int]] = {}
    for index in range(2, len(i.words), size + 1):
        label = i.word(index + size)
        value = i.words[index] | (i.words[index + 1] << 32 if size == 2 else 0)
        if label != i.word(1):
            literals.setdefault(label, []).append(value & ((1 << selector_bits) - 1))
    return literals


def branch_targets(i: Instruction) -> list[int]:
    """A block's successors. For a switch the list may hold case literals too."""
    if i.name == "Branch":
        return [i.word(0)]
    if i.name == "BranchConditional":
        return [i.word(1), i.word(2)]
    return list(i.words[1:]) if i.name == "Switch" else []


class Cases:
    """`order` lists the cases so that each comes just before the one that it `falls_to`.

    It is `plain` if none falls through and each leaves only at its very end, so that a chain of
    ifs can stand for the switch.
    """

    def __init__(
        self,
        c: Context,
        routine: Routine,
        header: BasicBlock,
        labels: list[int],
        ways_in: int,
        exits: list[int],
    ) -> None:
        """`ways_in` counts the other blocks that branch to the merge block.

        `exits` are the blocks where the constructs around the switch end or continue.
        """
        assert header.merge is not None
        i, merge = header.terminator, header.merge.word(0)
        stops = {merge, *labels, *exits}
        cases = set(labels)
        self.falls_to: dict[int, int] = {}
        final_breaks = 0
        for label in labels:
            reached, straight = _follow(c, routine, i, label, stops)
            final_breaks += straight and reached == [merge]
            for stop in reached:
                if stop in cases and self.falls_to.setdefault(label, stop) != stop:
                    raise i.error("a case falls through to two others")
        self.plain = not self.falls_to and final_breaks == ways_in
        self.fallen_to = set(self.falls_to.values())
        self.order: list[int] = []
        for label in labels:
            following = -1 if label in self.fallen_to else label
            while following >= 0 and len(self.order) <= len(labels):
                self.order.append(following)
                following = self.falls_to.get(following, -1)
        if sorted(self.order) != sorted(labels):
            raise i.error("its cases fall through to each other in no order")


def _follow(
    c: Context, routine: Routine, i: Instruction, start: int, stops: set[int]
) -> tuple[list[int], bool]:
    """The `stops` that a case reaches, past nested constructs, and whether it never branches."""
    reached: list[int] = []
    straight = True
    seen, pending = {start}, [start]
    while pending:
        c.spend(i, 1)
        block = block_named(routine, i, pending.pop())
        following = [block.merge.word(0)] if block.merge else branch_targets(block.terminator)
        straight = straight and len(following) <= 1
        for label in following:
            if label in stops:
                reached.append(label)
            elif label not in seen:
                seen.add(label)
                pending.append(label)
    return reached, straight
