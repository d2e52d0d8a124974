"""Finds everything that decides a value: its backward slice.

A value depends on its operands, a load on the stores that may reach it, and a phi or a store on the
conditions that decide whether control comes that way. Inside a loop those include the conditions
of every `break` and `continue`, since they set the number of iterations.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.ir import Block, If, Instr, Loop, Node, Phi, Shader, Tex
from asbru.nir.op import INTRINSIC
from asbru.passes.analyses.derefs import root_variable
from asbru.passes.editing import bodies

_MEMORY_SPACES: Final = ("ssbo", "global", "image", "shared", "scratch")
# Buffers, raw addresses and images may all name the same bytes.
_ALIASES: Final = {"global": "ssbo", "image": "ssbo"}
_CONVERSIONS: Final = ("i2f", "u2f", "f2i", "f2u")


def backward_slice(shader: Shader, roots: list[Instr], nan_only: bool = False) -> list[Instr]:
    """The roots and all that they depend on, each once.

    With `nan_only`, only what could hand them a NaN or an infinity.
    """
    graph = _Graph()
    for function in shader.functions:
        graph.add(function.body, _Region(None, None), None)
    found = dict.fromkeys(roots)
    pending = list(found)
    while pending:
        instr = pending.pop()
        for source in graph.take_carriers(instr) if nan_only else graph.take_sources(instr):
            if source not in found:
                found[source] = None
                pending.append(source)
    return list(found)


class _Region:
    """An `if` or a loop. `needs` holds the region around it, and those of a loop's jumps."""

    def __init__(self, outer: _Region | None, condition: Instr | None) -> None:
        self.needs: list[_Region] = [] if outer is None else [outer]
        self.condition = condition
        self.is_taken = False


def _storage(instr: Instr) -> object:
    """The variable or memory space that an instruction accesses, if any."""
    if instr.op is ops.load_deref or instr.op is ops.store_deref:
        return root_variable(instr.srcs[0])
    if instr.op.kind == INTRINSIC and not instr.op.can_reorder:
        for word in instr.op.name.split("_"):
            if word in _MEMORY_SPACES:
                return _ALIASES.get(word, word)
    return None


class _Graph:
    def __init__(self) -> None:
        self._regions: dict[object, _Region] = {}  # Of each block and each store.
        self._stores: dict[object, list[Instr]] = {}

    def add(self, body: list[Node], region: _Region, loop: _Region | None) -> None:
        for node in body:
            if isinstance(node, Block):
                self._add_block(node, region, loop)
                continue
            inner = _Region(region, node.condition if isinstance(node, If) else None)
            for nested in bodies(node):
                self.add(nested, inner, inner if isinstance(node, Loop) else loop)

    def _add_block(self, block: Block, region: _Region, loop: _Region | None) -> None:
        self._regions[block] = region
        if loop is not None and block.jump() is not None:
            loop.needs.append(region)
        for instr in block.instrs:
            if not instr.op.can_eliminate and _storage(instr) is not None:
                self._stores.setdefault(_storage(instr), []).append(instr)
                self._regions[instr] = region

    def take_carriers(self, instr: Instr) -> list[Instr]:
        """No NaN passes through a condition, a texture coordinate or an integer's conversion."""
        if isinstance(instr, Tex) or instr.op.name.startswith(_CONVERSIONS):
            return []
        stores = self._stores.pop(_storage(instr), []) if instr.components else []
        return [source for source in instr.srcs if source.bits != 1] + stores

    def take_sources(self, instr: Instr) -> list[Instr]:
        """What an instruction depends on, less what was returned before: the walk is linear."""
        found = list(instr.srcs)
        if instr.components:
            found += self._stores.pop(_storage(instr), [])
        pending = [self._regions[instr]] if instr in self._regions else []
        if isinstance(instr, Phi):
            pending += [self._regions[block] for block in instr.preds]
        while pending:
            region = pending.pop()
            if not region.is_taken:
                region.is_taken = True
                pending += region.needs
                if region.condition is not None:
                    found.append(region.condition)
        return found
