"""Traverses structured control flow, and derives the predecessors of each block from it."""

from __future__ import annotations

from asbru.nir.ir import Block, If, Loop, Node
from asbru.nir.op import BREAK, CONTINUE


def first_block(body: list[Node]) -> Block:
    block = body[0]
    assert isinstance(block, Block)
    return block


def last_block(body: list[Node]) -> Block:
    block = body[-1]
    assert isinstance(block, Block)
    return block


def nodes(body: list[Node]) -> list[Node]:
    """Every node at any depth, in source order; an `if` or a loop comes before its contents."""
    found: list[Node] = []
    pending = body[::-1]
    while pending:
        node = pending.pop()
        found.append(node)
        if isinstance(node, If):
            pending.extend(node.else_body[::-1])
            pending.extend(node.then_body[::-1])
        elif isinstance(node, Loop):
            pending.extend(node.body[::-1])
    return found


def blocks(body: list[Node]) -> list[Block]:
    """Every block at any depth, in source order."""
    return [node for node in nodes(body) if isinstance(node, Block)]


def predecessors(body: list[Node]) -> dict[Block, list[Block]]:
    """For each block, those that lead straight to it, even if they cannot be reached."""
    edges: dict[Block, list[Block]] = {block: [] for block in blocks(body)}
    _link(body, None, None, None, edges)
    return edges


def _link(
    body: list[Node],
    following: Block | None,
    header: Block | None,
    exit: Block | None,
    edges: dict[Block, list[Block]],
) -> None:
    for place, node in enumerate(body):
        if isinstance(node, Block):
            continue
        before, after = body[place - 1], body[place + 1]
        assert isinstance(before, Block) and isinstance(after, Block)
        if isinstance(node, If):
            for arm in (node.then_body, node.else_body):
                edges[first_block(arm)].append(before)
                _link(arm, after, header, exit, edges)
        elif isinstance(node, Loop):
            start = first_block(node.body)
            edges[start].append(before)
            _link(node.body, start, start, after, edges)
    last = last_block(body)
    jump = last.jump()
    if jump is not None:
        following = exit if jump is BREAK else header if jump is CONTINUE else None
    if following is not None:
        edges[following].append(last)
