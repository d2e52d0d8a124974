"""Precomputes phi edges and value lifetimes, once for all runs of a shader."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from asbru.execute.interpreter.values import Vector, constant
from asbru.nir import op
from asbru.nir.ir import Block, If, Instr, Loop, Node, Phi, Shader
from asbru.nir.walk import resolve


@dataclass(slots=True)
class BlockPlan:
    """`edges` are (phi, source) for each phi that this block feeds.

    Each step is an instruction and the values that are dead after it. Freeing those keeps the
    memory of a large batch in proportion to the live values, not to the shader's length.
    """

    steps: list[tuple[Instr, list[Instr]]] = field(default_factory=list)
    edges: list[tuple[Phi, Instr]] = field(default_factory=list)


class Plan:
    """`escaping` values are read outside the loop that computes them, with no phi between."""

    def __init__(self, shader: Shader) -> None:
        self.constants: dict[Instr, Vector] = {}
        self.blocks: dict[Block, BlockPlan] = {}
        self.escaping: set[Instr] = set()
        self._loops: dict[Block, tuple[Loop, ...]] = {}
        self._homes: dict[Instr, Block] = {}
        self._shared: set[Instr] = set()
        conditions: list[tuple[Instr, Block]] = []
        for function in shader.functions:
            resolve(function)
            conditions += self._scan(function.body, ())
        for value, block in [*conditions, *self._distant_uses()]:
            self._shared.add(value)
            loops = self._loops[self._homes[value]]
            if loops and loops[-1] not in self._loops[block]:
                self.escaping.add(value)
        for block, plan in self.blocks.items():
            plan.steps = self._steps(block)

    def _scan(self, body: list[Node], loops: tuple[Loop, ...]) -> list[tuple[Instr, Block]]:
        conditions = []
        for node in body:
            if isinstance(node, Block):
                before = node
                self.blocks[node], self._loops[node] = BlockPlan(), loops
                self._homes.update(dict.fromkeys(node.instrs, node))
            elif isinstance(node, If):
                conditions.append((node.condition, before))
                conditions += self._scan(node.then_body, loops)
                conditions += self._scan(node.else_body, loops)
            elif isinstance(node, Loop):
                conditions += self._scan(node.body, (*loops, node))
        return conditions

    def _distant_uses(self) -> Iterator[tuple[Instr, Block]]:
        for instr, block in self._homes.items():
            if isinstance(instr, Phi):
                for source, predecessor in zip(instr.srcs, instr.preds, strict=True):
                    self.blocks[predecessor].edges.append((instr, source))
                    yield source, predecessor
            else:
                yield from ((src, block) for src in instr.srcs if self._homes[src] is not block)

    def _steps(self, block: Block) -> list[tuple[Instr, list[Instr]]]:
        steps = []
        for instr in reversed(block.instrs):
            if instr.op is op.LOAD_CONST:
                self.constants[instr] = [constant(value, instr.bits) for value in instr.values]
            elif instr.op.kind != op.JUMP:
                dead = []
                for source in instr.srcs:
                    if source not in self._shared and source.op is not op.LOAD_CONST:
                        self._shared.add(source)
                        dead.append(source)
                steps.append((instr, dead))
        return steps[::-1]
