"""Small tools for making instructions and reshaping control flow."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.nir import ops
from asbru.nir.ir import Block, Function, If, Instr, Loop, Node, Phi, Shader
from asbru.nir.op import ALU, INTRINSIC, LOAD_CONST, TEXTURE, Op
from asbru.nir.opcodes import AluOp, alu_op
from asbru.nir.structure import last_block, nodes

VECTOR_OPS: Final[dict[int, Op]] = {size: alu_op(f"vec{size}") for size in (2, 3, 4)}


def derived(op: Op, srcs: list[Instr], components: int, bits: int, origin: Instr) -> Instr:
    """A new instruction with the position, precision and exactness of `origin`."""
    made = Instr(op, srcs, components, bits)
    inherit(made, origin)
    return made


def inherit(made: Instr, origin: Instr) -> None:
    made.position = origin.position
    made.mediump = origin.mediump
    made.exact = origin.exact


def result_bits(op: AluOp, srcs: list[Instr]) -> int:
    return op.output.bits or srcs[op.sizing_input].bits


def constant(pattern: int, bits: int) -> Instr:
    made = Instr(LOAD_CONST, [], 1, bits)
    made.values = (pattern,)
    return made


def is_constant(value: Instr, pattern: int) -> bool:
    return value.op is LOAD_CONST and value.values[0] == pattern


def whole_value(value: Instr) -> Instr:
    """The value that a `mov` picks components from. Any other value is its own."""
    return value.srcs[0] if value.op is ops.mov else value


def needs_neighbours(instr: Instr) -> bool:
    """Whether it takes derivatives, and so must not move into divergent control flow."""
    op = instr.op
    if op.kind == TEXTURE:
        return op.name in ("tex", "txb", "lod")
    if op.kind == INTRINSIC:
        return op is ops.load_barycentric_at_offset
    return op.kind == ALU and isinstance(op, AluOp) and op.derivative


def block_at(body: list[Node], index: int) -> Block:
    block = body[index]
    assert isinstance(block, Block)
    return block


def falls_through(body: list[Node]) -> bool:
    return last_block(body).jump() is None


def is_empty(body: list[Node]) -> bool:
    return len(body) == 1 and not last_block(body).instrs


def phis(block: Block) -> list[Phi]:
    found: list[Phi] = []
    for instr in block.instrs:
        if not isinstance(instr, Phi):
            break
        found.append(instr)
    return found


def bodies(node: Node) -> list[list[Node]]:
    if isinstance(node, If):
        return [node.then_body, node.else_body]
    return [node.body] if isinstance(node, Loop) else []


def change_loops(shader: Shader, change: Callable[[Loop, list[Node], int], bool]) -> bool:
    """Calls `change` with each loop, inner ones first, the body that holds it and its place there.

    `change` may add nodes after the loop. Says whether any call changed something.
    """
    changed = False
    for function in shader.functions:
        changed |= _change_loops(function.body, change)
    return changed


def _change_loops(body: list[Node], change: Callable[[Loop, list[Node], int], bool]) -> bool:
    changed = False
    for position, node in enumerate(body):
        for nested in bodies(node):
            changed |= _change_loops(nested, change)
        if isinstance(node, Loop):
            changed |= change(node, body, position)
    return changed


def append_node(body: list[Node], node: Node) -> None:
    """Appends a node. Two adjacent blocks merge into the later one, which phis may name."""
    if body and isinstance(node, Block):
        last = body[-1]
        if isinstance(last, Block):
            last.instrs.extend(node.instrs)
            node.instrs = last.instrs
            body[-1] = node
            return
    body.append(node)


def append_before_jump(block: Block, instrs: list[Instr]) -> None:
    end = len(block.instrs) - (block.jump() is not None)
    block.instrs[end:end] = instrs


def contains_jump(body: list[Node], jump: Op) -> bool:
    """Whether the nodes hold this jump, outside inner loops."""
    for node in body:
        if isinstance(node, If) and (
            contains_jump(node.then_body, jump) or contains_jump(node.else_body, jump)
        ):
            return True
    return last_block(body).jump() is jump


def count_uses(function: Function) -> None:
    """Recomputes each value's `uses`, which other passes keep only roughly right."""
    everything = nodes(function.body)
    instrs = [instr for node in everything if isinstance(node, Block) for instr in node.instrs]
    for instr in instrs:
        instr.uses = 0
    for instr in instrs:
        for source in instr.srcs:
            source.uses += 1
    for node in everything:
        if isinstance(node, If):
            node.condition.uses += 1
