"""Which registers are live where, and how many: the register pressure."""

from __future__ import annotations

from asbru.backend.mir.ir import REGISTER, Block, Instr, Program, Value


def find_liveness(program: Program) -> None:
    """Set `live_in` and `live_out`. A phi reads at the end of its predecessor."""
    exposed: dict[Value, list[Block]] = {}
    leaving: dict[Value, list[Block]] = {}
    for block in program.blocks:
        block.live_in, block.live_out = [], []
        written, noted = object(), object()
        for phi in block.phis:
            phi.defs[0].mark = written
            for index, src in enumerate(phi.srcs):
                if src.value.kind == REGISTER:
                    exposed.setdefault(src.value, [])
                    leaving.setdefault(src.value, []).append(phi.preds[index])
        for instr in block.instrs:
            for src in instr.srcs:
                value = src.value
                if value.kind == REGISTER and value.mark is not written and value.mark is not noted:
                    value.mark = noted
                    exposed.setdefault(value, []).append(block)
            for value in instr.defs:
                value.mark = written
    writers = _writing_blocks(program, list(exposed))
    # For each block, the last value that was found to be written there, live in, and live out.
    size = len(program.blocks)
    defined: list[Value | None] = [None] * size
    entered, left = defined[:], defined[:]
    for value, entries in exposed.items():
        for block in writers[value]:
            defined[block.index] = value
        exits = leaving.get(value, [])
        while entries or exits:
            if exits:
                block = exits.pop()
                if left[block.index] is not value:
                    left[block.index] = value
                    block.live_out.append(value)
                    if defined[block.index] is not value:
                        entries.append(block)
            else:
                block = entries.pop()
                if entered[block.index] is not value:
                    entered[block.index] = value
                    block.live_in.append(value)
                    exits += block.preds


def _writing_blocks(program: Program, values: list[Value]) -> dict[Value, list[Block]]:
    found: dict[Value, list[Block]] = {}
    wanted = object()
    for value in values:
        value.mark, found[value] = wanted, []
    for block in program.blocks:
        for instr in block.phis + block.instrs if block.phis else block.instrs:
            for value in instr.defs:
                if value.mark is wanted:
                    found[value].append(block)
    return found


def pressures(instrs: list[Instr], live_out: list[Value]) -> list[int]:
    """How many registers are in use just after each instruction, its unused results included."""
    live = object()
    for value in live_out:
        value.mark = live
    count = len(live_out)
    found = [0] * len(instrs)
    for index in range(len(instrs) - 1, -1, -1):
        instr = instrs[index]
        for value in instr.defs:
            if value.mark is live:
                value.mark = None
                count -= 1
        found[index] = count + len(instr.defs)
        for src in instr.srcs:
            if src.value.kind == REGISTER and src.value.mark is not live:
                src.value.mark = live
                count += 1
    return found


def peak_pressure(program: Program) -> int:
    """Needs liveness."""
    return max(
        [max([len(b.live_in), *pressures(b.instrs, b.live_out)]) for b in program.blocks], default=0
    )
