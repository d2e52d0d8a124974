"""Copies a loop's iterations one after another, for `unroll`."""

from __future__ import annotations

from asbru.nir.clone import Copier
from asbru.nir.folding import fold_instr
from asbru.nir.ir import Block, If, Instr, Loop, Node, Phi
from asbru.nir.op import BREAK, CONTINUE, LOAD_CONST
from asbru.nir.structure import first_block, last_block
from asbru.passes.editing import block_at, bodies, contains_jump, falls_through, phis


class Iteration(Copier):
    """A copy of one iteration, with only the branches taken and with constants folded.

    `last` is the block of the original in which the copy ends.
    """

    def __init__(self, decided: dict[If, bool]) -> None:
        super().__init__()
        self._decided = decided
        self.last = Block()

    def copy_nodes(self, body: list[Node], out: list[Node]) -> None:
        for position, node in enumerate(body):
            if not isinstance(node, If) or node not in self._decided:
                super().copy_nodes([node], out)
                continue
            self.copy_nodes(node.then_body if self._decided[node] else node.else_body, out)
            if not falls_through(out):
                return
            self.values.update(self.arriving_in(block_at(body, position + 1)))

    def copy_block(self, block: Block, out: list[Node]) -> None:
        self.last = block
        instrs = last_block(out).instrs
        for instr in block.instrs:
            if not isinstance(instr, Phi) or instr not in self.values:
                instrs.append(_folded(self.copy_instr(instr)))

    def arriving_in(self, block: Block) -> dict[Instr, Instr]:
        """The values that a block's phis take when control comes from `last`."""
        return {phi: self.value(phi.srcs[phi.preds.index(self.last)]) for phi in phis(block)}


def _folded(instr: Instr) -> Instr:
    patterns = fold_instr(instr)
    if patterns is not None:
        instr.op, instr.srcs, instr.values = LOAD_CONST, [], patterns
    return instr


def has_known_jumps(body: list[Node], decided: dict[If, bool]) -> bool:
    """Whether all invocations leave an iteration at the same place."""
    pending = body[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, Block) and node.jump() is not None:
            return node.jump() is BREAK or node.jump() is CONTINUE
        if isinstance(node, If) and node in decided:
            pending += (node.then_body if decided[node] else node.else_body)[::-1]
        elif isinstance(node, If):
            for side in bodies(node):
                if contains_jump(side, BREAK) or contains_jump(side, CONTINUE):
                    return False
    return True


def unroll_in_ssa(
    loop: Loop, before: Block, after: Block, plan: list[dict[If, bool]]
) -> list[Node]:
    """Unrolls without leaving SSA form, which needs `has_known_jumps` of every iteration.

    Values that are used after the loop get a `forward` to their last copy.
    """
    out: list[Node] = [Block()]
    previous = Iteration({})
    previous.last = before
    for decided in plan:
        iteration = Iteration(decided)
        iteration.values = previous.arriving_in(first_block(loop.body))
        iteration.copy(loop.body, out)
        if not falls_through(out):
            last_block(out).instrs.pop()
        previous = iteration
    for original, copy in (previous.values | previous.arriving_in(after)).items():
        original.forward = copy
    return out
