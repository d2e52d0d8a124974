"""Dead-code elimination: removes the instructions, `if`s and loops that no side effect depends on.

    t = a*b; if (c) u = t; store(a);    ->    store(a);

It marks from the side effects, so dead cycles of phis go too. Loops are taken to end. It also
leaves each value's `uses` accurate.
"""

from __future__ import annotations

from asbru.nir.access import must_happen
from asbru.nir.ir import Block, If, Instr, Loop, Node, Phi, Shader
from asbru.nir.op import BREAK, CONTINUE
from asbru.passes.editing import append_node, bodies


def remove_dead_code(shader: Shader) -> bool:
    changed = False
    for function in shader.functions:
        liveness = _Liveness()
        liveness.scan(function.body, 0, 0)
        liveness.propagate()
        changed |= liveness.sweep(function.body)
    return changed


class _Region:
    """An `if` or a loop. A live loop needs the regions that hold its `jumps`."""

    def __init__(self, parent: int, condition: Instr | None) -> None:
        self.parent = parent
        self.condition = condition
        self.jumps: list[int] = []
        self.live = False


class _Liveness:
    """The `index` of an instruction or block is the number of its region."""

    def __init__(self) -> None:
        self._regions = [_Region(0, None)]
        self._numbers: dict[Node, int] = {}
        self._pending: list[Instr] = []

    def scan(self, body: list[Node], region: int, loop: int) -> None:
        for node in body:
            if isinstance(node, Block):
                node.index = region
                for instr in node.instrs:
                    instr.index = region
                    instr.uses = 0
                    if instr.op is BREAK or instr.op is CONTINUE:
                        instr.uses = 1
                        self._regions[loop].jumps.append(region)
                    elif not instr.op.can_eliminate or must_happen(instr):
                        instr.uses = 1
                        self._pending.append(instr)
                continue
            inner = self._numbers[node] = len(self._regions)
            self._regions.append(_Region(region, node.condition if isinstance(node, If) else None))
            for nested in bodies(node):
                self.scan(nested, inner, inner if isinstance(node, Loop) else loop)

    def propagate(self) -> None:
        pending = self._pending
        while pending:
            instr = pending.pop()
            if not self._regions[instr.index].live:
                self._need_region(instr.index)
            for source in instr.srcs:
                source.uses += 1
                if source.uses == 1:
                    pending.append(source)
            if isinstance(instr, Phi):
                for block in instr.preds:
                    self._need_region(block.index)

    def _need_region(self, number: int) -> None:
        needed = [number]
        while needed:
            region = self._regions[needed.pop()]
            if region.live:
                continue
            region.live = True
            needed.append(region.parent)
            needed += region.jumps
            if region.condition is not None:
                region.condition.uses += 1
                if region.condition.uses == 1:
                    self._pending.append(region.condition)

    def sweep(self, body: list[Node]) -> bool:
        changed = False
        nodes = body[:]
        body.clear()
        for node in nodes:
            if isinstance(node, Block):
                count = len(node.instrs)
                node.instrs = [instr for instr in node.instrs if instr.uses]
                changed |= len(node.instrs) < count
            elif not self._regions[self._numbers[node]].live:
                changed = True
                continue
            for nested in bodies(node):
                changed |= self.sweep(nested)
            append_node(body, node)
        return changed
