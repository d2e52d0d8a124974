"""Code hoisting: computes before an `if` what one branch computes and the other, or later code,
repeats.

    if (c) x = a*b + 1;         t = a*b;
    else   x = a*b - 1;    ->   if (c) x = t + 1; else x = t - 1;

Needs value-numbered code, so that equal instructions have the very same sources. `simplify` must
follow.
"""

from __future__ import annotations

from asbru.nir import walk
from asbru.nir.ir import Block, If, Instr, Node, Shader
from asbru.nir.op import DEREF
from asbru.passes.control.if_conversion import can_speculate
from asbru.passes.editing import block_at, bodies
from asbru.passes.simplify.numbering import merge_qualities, value_key


def hoist_common_code(shader: Shader) -> bool:
    changed = False
    for function in shader.functions:
        if len(function.body) == 1:
            continue
        hoister = _Hoister()
        hoister.visit(function.body, {}, False)
        if hoister.homes:
            for block in walk.blocks(function.body):
                block.instrs = [i for i in block.instrs if hoister.homes.get(i, block) is block]
            walk.resolve(function)
            changed = True
    return changed


class _Hoister:
    """Two equal instructions read the same sources, which therefore come before the `if`."""

    def __init__(self) -> None:
        self.homes: dict[Instr, Block] = {}

    def visit(
        self, body: list[Node], elsewhere: dict[object, tuple[Instr, Block]], in_branch: bool
    ) -> list[Instr]:
        """Returns what the nodes compute on every path.

        `elsewhere` has the values of branches already visited, each with the block before its `if`.
        """
        own: list[Instr] = []
        for position, node in enumerate(body):
            if isinstance(node, Block):
                if in_branch or elsewhere:
                    self._visit_block(node, elsewhere, own)
            elif isinstance(node, If):
                before = block_at(body, position - 1)
                count = len(before.instrs)
                sides: dict[object, tuple[Instr, Block]] = {}
                for side in bodies(node):
                    for instr in self.visit(side, dict(sides), True):
                        sides[value_key(instr)] = (instr, before)
                own += before.instrs[count:]
                elsewhere.update(sides)
            else:
                for nested in bodies(node):
                    self.visit(nested, {}, False)
        return own

    def _visit_block(
        self, block: Block, elsewhere: dict[object, tuple[Instr, Block]], own: list[Instr]
    ) -> None:
        for instr in block.instrs:
            if not can_speculate(instr) or instr.op.kind == DEREF:
                continue
            walk.resolve_sources(instr)
            found = elsewhere.get(value_key(instr)) if elsewhere else None
            if found is None:
                own.append(instr)
                continue
            kept, before = found
            merge_qualities(kept, instr)
            instr.forward = kept
            if self.homes.get(kept) is not before:
                self.homes[kept] = before
                before.instrs.append(kept)
