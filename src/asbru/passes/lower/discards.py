"""Makes a discarded fragment leave every loop.

The hardware keeps a discarded fragment running as a helper, for its neighbours' derivatives. GLSL
says that it exits the shader, so the shader may count on that to end a loop:

    while (x < 1.0) {                    while (x < 1.0 && !discarded) {
        if (x < -2.0) discard;     ->        if (x < -2.0) { discard; discarded = true; }
        x -= step;                           x -= step;
    }                                    }

That goes for loops after a discard as well. A fragment that is only demoted stays in its loops.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Block, If, Instr, Loop, Node, Shader, Variable
from asbru.nir.op import BREAK, Op
from asbru.passes import tuning
from asbru.passes.analyses.induction import counter_range
from asbru.passes.editing import block_at, bodies, is_empty, phis
from asbru.passes.variables.demote import demote_values, load
from asbru.passes.variables.promote import promote_variables
from asbru.source import types

_DISCARDS: Final[tuple[Op, ...]] = (ops.discard, ops.discard_if, ops.terminate, ops.terminate_if)


def leave_loops_on_discard(shader: Shader) -> bool:
    function = shader.main
    if shader.stage != "fragment" or len(function.body) == 1:
        return False
    loops: list[Loop] = []
    _find_loops(function.body, False, loops)
    if not loops:
        return False
    demote_values(function)
    discarded = Builder(shader).local("discarded", types.BOOL)
    discarded.initial = [0]

    def visit(b: Builder, instr: Instr) -> Instr | None:
        if instr.op in _DISCARDS:
            now = b.ior(b.load_var(discarded), instr.srcs[0]) if instr.srcs else b.imm_bool(True)
            b.store_var(discarded, now)
        return None

    walk.rewrite(shader, visit)
    for loop in loops:
        _add_exit(loop, discarded)
    promote_variables(shader)
    return True


def _find_loops(body: list[Node], may_be_discarded: bool, found: list[Loop]) -> bool:
    """Finds the loops that a discarded fragment can reach. Returns whether it can reach the end."""
    for node in body:
        if isinstance(node, Block):
            may_be_discarded = may_be_discarded or _discards(node)
        elif isinstance(node, Loop):
            if any(_discards(block) for block in walk.blocks(node.body)):
                may_be_discarded = True
            if may_be_discarded and not _is_short(node):
                found.append(node)
        sides = [_find_loops(side, may_be_discarded, found) for side in bodies(node)]
        may_be_discarded = may_be_discarded or any(sides)
    return may_be_discarded


def _discards(block: Block) -> bool:
    return any(instr.op in _DISCARDS for instr in block.instrs)


def _is_short(loop: Loop) -> bool:
    for phi in phis(block_at(loop.body, 0)):
        bounds = counter_range(loop, phi)
        if bounds is not None and bounds.high - bounds.low <= tuning.DISCARD_SAFE_ITERATIONS:
            return True
    return False


def _add_exit(loop: Loop, discarded: Variable) -> None:
    """Adds the exit to the loop's own first test where there is one, which saves a branch."""
    test = loop.body[1] if len(loop.body) > 1 else None
    flag = load(discarded)
    if isinstance(test, If) and _only_breaks(test.then_body) and is_empty(test.else_body):
        test.condition = Instr(ops.ior, [test.condition, flag[-1]], 1, 1)
        block_at(loop.body, 0).instrs += [*flag, test.condition]
        return
    head, leave = Block(), If(flag[-1], loop.position)
    head.instrs = flag
    block_at(leave.then_body, 0).instrs.append(Instr(BREAK, [], 0, 0))
    loop.body[:0] = [head, leave]


def _only_breaks(body: list[Node]) -> bool:
    return len(body) == 1 and [instr.op for instr in block_at(body, 0).instrs] == [BREAK]
