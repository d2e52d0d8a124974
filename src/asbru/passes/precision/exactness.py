"""Marks as exact everything that an exact value or store is computed from."""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.ir import Block, If, Instr, Node, Phi, Shader, Variable
from asbru.passes.analyses.derefs import root_variable
from asbru.passes.editing import bodies


def propagate_exactness(shader: Shader) -> bool:
    pending = [instr for instr in walk.instructions(shader) if instr.exact]
    if not pending:
        return False
    sources = _Sources()
    for function in shader.functions:
        sources.survey(function.body, None)
    changed = False
    while pending:
        for source in sources.take(pending.pop()):
            if not source.exact:
                source.exact = changed = True
                pending.append(source)
    return changed


class _Guard:
    """The condition of an `if`, and the guard of that `if` in turn."""

    def __init__(self, condition: Instr, outer: _Guard | None) -> None:
        self.condition = condition
        self.outer = outer
        self.taken = False


class _Sources:
    """What a value depends on: its sources, the stores to a variable, the conditions of a phi."""

    def __init__(self) -> None:
        self._stores: dict[Variable | None, list[Instr]] = {}
        self._guards: dict[Block, _Guard | None] = {}

    def survey(self, body: list[Node], guard: _Guard | None) -> None:
        for node in body:
            if isinstance(node, Block):
                self._guards[node] = guard
                for instr in node.instrs:
                    if instr.op is ops.store_deref:
                        self._stores.setdefault(root_variable(instr.srcs[0]), []).append(instr)
            inner = _Guard(node.condition, guard) if isinstance(node, If) else guard
            for nested in bodies(node):
                self.survey(nested, inner)

    def take(self, instr: Instr) -> list[Instr]:
        """Gives each variable's stores and each condition only once."""
        if instr.op is ops.load_deref:
            return instr.srcs + self._stores.pop(root_variable(instr.srcs[0]), [])
        if not isinstance(instr, Phi):
            return instr.srcs
        found = list(instr.srcs)
        for block in instr.preds:
            guard = self._guards[block]
            while guard is not None and not guard.taken:
                found.append(guard.condition)
                guard.taken, guard = True, guard.outer
        return found
