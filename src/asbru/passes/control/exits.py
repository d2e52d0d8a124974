"""Moves the work that comes just before a `break` out of its loop.

    loop {                                   loop {
        if (hit) { c = shade(p); break; }        if (hit) { taken = true; q = p; break; }
        ...                             ->       ...
    }                                        }
                                             if (taken) c = shade(q);

Threads leave a loop at different turns, and a warp runs the exit once for each of those. After the
loop it runs once for all, and unrolling does not copy it. Needs SSA form, and `simplify`
afterwards.
"""

from __future__ import annotations

from asbru.nir import walk
from asbru.nir.ir import Block, If, Instr, Loop, Node, Phi, Shader
from asbru.nir.op import ALU, BREAK, LOAD_CONST, UNDEF
from asbru.nir.structure import last_block
from asbru.passes import tuning
from asbru.passes.analyses.costs import cost, is_pushed
from asbru.passes.editing import (
    block_at,
    bodies,
    change_loops,
    constant,
    inherit,
    needs_neighbours,
    phis,
)


def sink_exits(shader: Shader) -> bool:
    return change_loops(shader, _sink)


def _sink(loop: Loop, body: list[Node], position: int) -> bool:
    changed, exits = False, _exits(loop.body)
    # With one exit, what it computes is read after the loop with no phi.
    for block in exits if len(exits) > 1 else []:
        if _is_worth_moving(block.instrs[:-1]):
            _Exit(body, position, exits, block).move()
            changed = True
    return changed


def _exits(body: list[Node]) -> list[Block]:
    found = [b for node in body if isinstance(node, If) for s in bodies(node) for b in _exits(s)]
    return [*found, last_block(body)] if last_block(body).jump() is BREAK else found


def _is_worth_moving(work: list[Instr]) -> bool:
    """Not if it indexes uniforms, which are free where unrolling makes the index a constant."""
    for instr in work:
        is_plain = instr.op.kind == ALU or instr.op is LOAD_CONST or is_pushed(instr)
        if not is_plain or needs_neighbours(instr):
            return False
    return sum([cost(instr) for instr in work]) >= tuning.EXIT_WORK_COST


class _Exit:
    """One of the `exits` of the loop at `position`. A new block, `landing`, follows the loop."""

    def __init__(self, body: list[Node], position: int, exits: list[Block], block: Block) -> None:
        self._body = body
        self._position = position
        self._exits = exits
        self._block = block
        self._landing = Block()

    def move(self) -> None:
        body, position, block = self._body, self._position, self._block
        loop, after = body[position], block_at(body, position + 1)
        assert isinstance(loop, Loop)
        work, block.instrs = block.instrs[:-1], block.instrs[-1:]
        inside = {instr for each in walk.blocks(loop.body) for instr in each.instrs}
        carried: dict[Instr, Instr] = {}
        for instr in work:
            for place, source in enumerate(instr.srcs):
                if source in inside:
                    if source not in carried:
                        carried[source] = self._phi(source, self._undefined(source))
                    instr.srcs[place] = carried[source]
        taken = If(self._phi(self._early(constant(1, 1)), self._early(constant(0, 1))))
        taken.position = loop.position
        last_block(taken.then_body).instrs = work
        self._merge_results(after, taken, set(work))
        body[position + 1 : position + 1] = [self._landing, taken]

    def _merge_results(self, after: Block, taken: If, work: set[Instr]) -> None:
        """The loop's phis go to the landing. One that merged moved work gets a second stage."""
        merged = phis(after)
        later: list[Instr] = []
        for phi in merged:
            place = phi.preds.index(self._block)
            result = phi.srcs[place]
            if result not in work:
                self._landing.instrs.append(phi)
                continue
            others = self._phi(phi, phi)
            others.srcs, others.preds = phi.srcs, phi.preds
            others.srcs[place] = self._undefined(phi)
            phi.srcs = [result, others]
            phi.preds = [last_block(taken.then_body), last_block(taken.else_body)]
            later.append(phi)
        after.instrs[: len(merged)] = later

    def _phi(self, from_here: Instr, otherwise: Instr) -> Phi:
        phi = Phi(from_here.components, from_here.bits)
        inherit(phi, from_here)
        phi.srcs = [from_here if each is self._block else otherwise for each in self._exits]
        phi.preds = list(self._exits)
        self._landing.instrs.append(phi)
        return phi

    def _undefined(self, like: Instr) -> Instr:
        return self._early(Instr(UNDEF, [], like.components, like.bits))

    def _early(self, instr: Instr) -> Instr:
        block_at(self._body, self._position - 1).instrs.append(instr)
        return instr
