"""Dominance: block A dominates B if every path from the entry to B passes through A."""

from __future__ import annotations

from asbru.nir.ir import Block


class Dominance:
    """From each block's predecessors, with the blocks in source order.

    Structured control flow makes one sweep enough: only a back edge leads to an earlier block,
    and a back edge never changes what dominates its loop's header.
    """

    __slots__ = ("_entry", "_size")

    def __init__(self, predecessors: dict[Block, list[Block]]) -> None:
        start = next(iter(predecessors))
        parents, order = {start: start}, {start: 0}
        for block, preds in predecessors.items():
            reached = [pred for pred in preds if pred in order]
            if reached:
                common = reached[-1]
                for pred in reversed(reached):
                    while pred is not common:
                        if order[pred] > order[common]:
                            pred = parents[pred]
                        else:
                            common = parents[common]
                parents[block], order[block] = common, len(order)

        # Number the tree so that what a block dominates is a range.
        children = list(parents)[1:]
        self._size = dict.fromkeys(parents, 1)
        for block in reversed(children):
            self._size[parents[block]] += self._size[block]
        self._entry, free = {start: 0}, {start: 1}
        for block in children:
            self._entry[block] = free[parents[block]]
            free[parents[block]] += self._size[block]
            free[block] = self._entry[block] + 1

    def dominates(self, earlier: Block, later: Block) -> bool:
        """Every block dominates itself, and any block that cannot be reached."""
        if later not in self._entry:
            return True
        if earlier not in self._entry:
            return False
        return 0 <= self._entry[later] - self._entry[earlier] < self._size[earlier]
