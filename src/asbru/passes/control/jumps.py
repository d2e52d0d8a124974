"""Replaces `return`, `break` or `continue` by plain `if`s, for `inline` and `unroll`.

    if (c) { a; return; } b;    ->    if (c) { a; } else { b; }

Where a jump is only possible, a flag guards what follows. The code must have been through
`demote_values`, and must go through it again if `JumpRemover.split_scopes` is set.
"""

from __future__ import annotations

from typing import Final

from asbru.nir.ir import Block, Function, If, Instr, Loop, Node
from asbru.nir.op import BREAK, RETURN, Op
from asbru.nir.structure import last_block
from asbru.passes import tuning
from asbru.passes.editing import (
    append_node,
    block_at,
    bodies,
    constant,
    falls_through,
    is_empty,
)
from asbru.passes.variables.demote import load, new_variable, store

_NEVER: Final = 0
_MAYBE: Final = 1
_ALWAYS: Final = 2


class JumpRemover:
    def __init__(self, function: Function, jump: Op) -> None:
        self._jump = jump
        self._flag = new_variable(function, "jumped", 1, 1)
        self.split_scopes = False

    def remove(self, body: list[Node]) -> None:
        if self._jump is RETURN:
            self._leave_loops(body, False)
        self._remove(body)
        block_at(body, 0).instrs[:0] = self._set_flag(False)

    def _set_flag(self, jumped: bool) -> list[Instr]:
        value = constant(int(jumped), 1)
        return [value, *store(self._flag, value)]

    def _test_flag(self, out: list[Node]) -> If:
        instrs = last_block(out).instrs
        instrs += load(self._flag)
        test = If(instrs[-1])
        out += [test, Block()]
        return test

    def _leave_loops(self, body: list[Node], in_loop: bool) -> bool:
        """Makes each return in a loop break out first. Returns whether there was one."""
        nodes = body[:]
        body.clear()
        found = False
        for node in nodes:
            append_node(body, node)
            for inner in bodies(node):
                if self._leave_loops(inner, in_loop or isinstance(node, Loop)):
                    found = True
                    if isinstance(node, Loop):
                        body.append(Block())
                        leave = Instr(BREAK if in_loop else RETURN, [], 0, 0)
                        last_block(self._test_flag(body).then_body).instrs.append(leave)
        last = last_block(body)
        if last.jump() is not RETURN:
            return found
        if in_loop:
            last.instrs[-1:] = [*self._set_flag(True), Instr(BREAK, [], 0, 0)]
        return True

    def _remove(self, body: list[Node]) -> int:
        """Removes the jumps. Returns whether the nodes jump never, maybe or always."""
        nodes = body[:]
        body.clear()
        out = body
        depth = 0
        outcome = _NEVER
        for position, node in enumerate(nodes):
            append_node(out, node)
            if isinstance(node, Block) and node.jump() is self._jump:
                node.instrs[-1:] = self._set_flag(True)
                return _ALWAYS
            if not isinstance(node, If):
                continue
            in_then, in_else = self._remove(node.then_body), self._remove(node.else_body)
            if in_then == _NEVER and in_else == _NEVER:
                continue
            out.append(Block())
            if in_then == _ALWAYS and in_else == _ALWAYS:
                return _ALWAYS
            outcome = _MAYBE
            if position + 2 == len(nodes) and is_empty(nodes[-1:]):
                break
            depth += 1
            if depth > tuning.JUMP_NESTING:
                self.split_scopes = True
                out, depth = self._test_flag(body).else_body, 1
            elif in_then == _ALWAYS and in_else == _NEVER and falls_through(node.else_body):
                out = node.else_body
            elif in_else == _ALWAYS and in_then == _NEVER and falls_through(node.then_body):
                out = node.then_body
            else:
                out = self._test_flag(out).else_body
        return outcome
