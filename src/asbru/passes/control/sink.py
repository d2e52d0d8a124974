"""Code sinking: moves a value into the branch that holds all its uses, so that other paths skip it.

    t = sin(a); if (c) x = t;    ->    if (c) x = sin(a);

Uses are visited before definitions, so a whole expression follows its root. Nothing moves into a
loop. Needs SSA form.
"""

from __future__ import annotations

from asbru.nir import ops
from asbru.nir.ir import Block, If, Instr, Loop, Node, Phi, Shader
from asbru.nir.op import DEREF, LOAD_CONST, UNDEF
from asbru.passes.analyses.costs import is_pushed
from asbru.passes.editing import block_at, bodies, needs_neighbours, phis, whole_value


def sink_values(shader: Shader) -> bool:
    changed = False
    for function in shader.functions:
        if len(function.body) > 1:
            changed |= _Sinker().run(function.body)
    return changed


class _Site:
    """A block, at `position` of its list. `parent` is the block before the list's `if` or loop."""

    def __init__(self, block: Block, body: list[Node], position: int, parent: _Site | None) -> None:
        self.block = block
        self.body = body
        self.position = position
        self.parent = parent
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.arrivals: list[Instr] = []

    def outer(self) -> _Site:
        assert self.parent is not None
        return self.parent

    def is_loop_body(self) -> bool:
        parent = self.parent
        return parent is not None and isinstance(parent.body[parent.position + 1], Loop)


def _common(first: _Site, second: _Site) -> _Site:
    """The nearest common dominator of two blocks."""
    while first.body is not second.body:
        if first.depth > second.depth:
            first = first.outer()
        else:
            second = second.outer()
    return first if first.position <= second.position else second


class _Sinker:
    def __init__(self) -> None:
        self._sites: dict[Block, _Site] = {}
        self._wanted: dict[Instr, _Site] = {}

    def run(self, body: list[Node]) -> bool:
        self._scan(body, None)
        sites = list(self._sites.values())
        for site in sites:
            for phi in phis(site.block):
                for source, pred in zip(phi.srcs, phi.preds, strict=True):
                    self._want(source, self._sites[pred])
        for site in reversed(sites):
            self._sink_from(site)
        changed = False
        for site in sites:
            if site.arrivals:
                count = len(phis(site.block))
                site.block.instrs[count:count] = site.arrivals[::-1]
                changed = True
        return changed

    def _scan(self, body: list[Node], parent: _Site | None) -> None:
        for position, node in enumerate(body):
            if isinstance(node, Block):
                self._sites[node] = _Site(node, body, position, parent)
                continue
            before = self._sites[block_at(body, position - 1)]
            if isinstance(node, If):
                self._want(node.condition, before)
            for nested in bodies(node):
                self._scan(nested, before)

    def _want(self, value: Instr, site: _Site) -> None:
        earlier = self._wanted.get(value)
        if earlier is not site:
            self._wanted[value] = site if earlier is None else _common(earlier, site)

    def _sink_from(self, site: _Site) -> None:
        kept: list[Instr] = []
        for instr in reversed(site.block.instrs):
            target = self._target(instr, site)
            if target is site:
                kept.append(instr)
            else:
                target.arrivals.append(instr)
            if not isinstance(instr, Phi):
                for source in instr.srcs:
                    self._want(source, target)
        site.block.instrs = kept[::-1]

    def _target(self, instr: Instr, home: _Site) -> _Site:
        target = self._wanted.get(instr)
        op = instr.op
        if target is None or target is home or not op.can_reorder or needs_neighbours(instr):
            return home
        if op is LOAD_CONST or op is UNDEF or op.kind == DEREF:
            return home
        # Words of a block that stay together are loaded together.
        if op is ops.load_ubo and instr.srcs[1].op is LOAD_CONST and not is_pushed(instr):
            return home
        if _folds_a_pinned_value(instr):
            return home
        site = target
        while site.depth > home.depth:
            if site.is_loop_body():
                target = site.outer()
            site = site.outer()
        if site.body is not home.body:
            return home
        # Within one list only a value that holds no register until it runs is worth delaying.
        return target if target.depth > home.depth or _needs_no_register(instr) else home


def _folds_a_pinned_value(instr: Instr) -> bool:
    """Whether it combines a load that cannot move with more, as a step of a dot product does.

    If such steps sank, every load of the sum would wait for them in a register.
    """
    products = [source for source in instr.srcs if source.op is ops.fmul]
    if instr.op is ops.fadd and any(map(_folds_a_pinned_value, products)):
        return True  # The two will be one instruction.
    operands = [whole_value(source) for source in instr.srcs if source.op is not LOAD_CONST]
    return len(operands) > 1 and any(not (s.op.can_reorder or isinstance(s, Phi)) for s in operands)


def _needs_no_register(instr: Instr) -> bool:
    if instr.op is ops.mov:
        return _needs_no_register(instr.srcs[0])
    if instr.op is ops.load_interpolated_input:
        return not instr.srcs[0].srcs
    return all(source.op is LOAD_CONST for source in instr.srcs)
