"""Orders instructions so that few values are live, as a starting point for the scheduler.

A *leaf* reads no virtual register: a varying load, say. It is best run just before its first
reader.

    a = LD_VAR 0                 a = LD_VAR 0
    b = LD_VAR 1          ->     c = FRCP a
    c = FRCP a                   b = LD_VAR 1
    d = FADD b, c                d = FADD b, c

Under pressure two more orders are tried, depth first and greedy. Needs SSA form.
"""

from __future__ import annotations

from bisect import insort

from asbru.backend import tuning
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import common_dominator, count_uses, find_users
from asbru.backend.mir.dependences import dependences
from asbru.backend.mir.ir import REGISTER, Block, Instr, Program, Value
from asbru.backend.mir.liveness import find_liveness, pressures


def _is_leaf(instr: Instr) -> bool:
    """Whether running it later shortens live ranges and lengthens none."""
    if not instr.is_pure or instr.op is ops.MOV:
        return False
    return all(src.value.kind != REGISTER or src.value.is_physical for src in instr.srcs)


def _widens(instr: Instr) -> bool:
    """Whether its operands wait in fewer registers than its results would, as a fetch's do."""
    return instr.is_pure and len(instr.defs) > max(1, len(_distinct_registers(instr)))


def sink_leaves(program: Program) -> None:
    """Moves each leaf, and whatever widens, to the last block that dominates its readers.

    Nothing moves into a loop.
    """
    if len(program.blocks) == 1:
        return
    count_uses(program)
    users = find_users(program)
    arrivals: dict[Block, list[Instr]] = {}
    for block in program.blocks:
        kept: list[Instr] = []
        for instr in block.instrs:
            home = block
            if (_is_leaf(instr) or _widens(instr)) and not instr.needs_helpers:
                home = common_dominator(_reading_blocks(instr, users))
                while home.loop is not block.loop and home is not block:
                    assert home.dominator is not None
                    home = home.dominator
            (kept if home is block else arrivals.setdefault(home, [])).append(instr)
        block.instrs = kept
    for block, arrived in arrivals.items():
        block.instrs[:0] = arrived


def _reading_blocks(instr: Instr, users: list[list[Instr]]) -> list[Block]:
    blocks: list[Block] = []
    for value in instr.defs:
        for user in users[value.number]:
            if user.op is ops.PHI:
                blocks += [p for i, p in enumerate(user.preds) if user.srcs[i].value is value]
            elif user.block is not None:
                blocks.append(user.block)
    return blocks


def order_blocks(program: Program) -> None:
    find_liveness(program)
    for block in program.blocks:
        if len(block.instrs) < 3:
            continue
        before = dependences(block.instrs)
        if block.target is not None or block.instrs[-1].op is ops.BLEND:
            before[-1] = list(range(len(before) - 1))
        best = _late_leaves(block.instrs, before)
        profile = pressures(best, block.live_out)
        if max(profile) > tuning.COMFORTABLE_PRESSURE:
            for order in (_depth_first(block.instrs, before), _greedy(block, before)):
                other = pressures(order, block.live_out)
                if (max(other), sum(other)) < (max(profile), sum(profile)):
                    best, profile = order, other
        block.instrs = best


def _on_demand(instrs: list[Instr], before: list[list[int]], roots: list[int]) -> list[Instr]:
    """The roots in order, each after whatever it still needs, and then whatever is left."""
    placed = [False] * len(instrs)
    order: list[Instr] = []
    stack: list[int] = []
    for root in [*roots, *range(len(instrs))]:
        if not placed[root]:
            stack.append(root)
        while stack:
            index, depth = stack[-1], len(stack)
            if not placed[index]:
                for earlier in reversed(before[index]):
                    if not placed[earlier]:
                        stack.append(earlier)
                if len(stack) > depth:
                    continue
                placed[index] = True
                order.append(instrs[index])
            stack.pop()
    return order


def _late_leaves(instrs: list[Instr], before: list[list[int]]) -> list[Instr]:
    return _on_demand(instrs, before, [i for i, instr in enumerate(instrs) if not _is_leaf(instr)])


def _depth_first(instrs: list[Instr], before: list[list[int]]) -> list[Instr]:
    """Expression trees one at a time, the deepest operand first."""
    depth: list[int] = []
    is_root = [True] * len(instrs)
    for earlier in before:
        depth.append(1 + max([depth[index] for index in earlier], default=0))
        for index in earlier:
            is_root[index] = False
    deepest_first = [sorted(earlier, key=lambda index: -depth[index]) for earlier in before]
    roots = [i for i, instr in enumerate(instrs) if is_root[i] or instr.effect]
    return _on_demand(instrs, deepest_first, roots)


def _greedy(block: Block, before: list[list[int]]) -> list[Instr]:
    """From the end backwards, always the instruction that leaves the fewest values live."""
    instrs = block.instrs
    waiting = [0] * len(instrs)
    for earlier in before:
        for index in earlier:
            waiting[index] += 1
    ready = [index for index in range(len(instrs)) if not waiting[index]]
    reads = [_distinct_registers(instr) for instr in instrs]
    live = object()
    for value in block.live_out:
        value.mark = live
    order: list[Instr] = []
    while ready:
        best, lowest = -1, 0
        for place in range(len(ready) - 1, max(len(ready) - tuning.ORDER_LOOKAHEAD, 0) - 1, -1):
            growth = 0
            for value in reads[ready[place]]:
                growth += int(value.mark is not live)
            for value in instrs[ready[place]].defs:
                growth -= int(value.mark is live)
            if best < 0 or growth < lowest:
                best, lowest = place, growth
        index = ready.pop(best)
        order.append(instrs[index])
        for value in instrs[index].defs:
            value.mark = None
        for value in reads[index]:
            value.mark = live
        for other in before[index]:
            waiting[other] -= 1
            if not waiting[other]:
                insort(ready, other)
    return order[::-1]


def _distinct_registers(instr: Instr) -> list[Value]:
    found: list[Value] = []
    seen = object()
    for src in instr.srcs:
        if src.value.kind == REGISTER and src.value.mark is not seen:
            src.value.mark = seen
            found.append(src.value)
    return found
