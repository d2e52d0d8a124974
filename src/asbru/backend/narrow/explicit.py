"""Lets narrowing work with values that have 16 bits already, such as a `float16_t` from a buffer.

Narrowing reasons about 32-bit values, so each half that mediump code reads gets one:

                                          w = F16_TO_F32 r.h1
    a = FADD.f32 r.h1, x          ->      a = FADD.f32 w, x

It then treats `w` as narrowed into `r.h1` from the start. Every reader goes back to `r`, and the
conversion dies. Two scalars that the source converts together also come to share a register here.
"""

from __future__ import annotations

from asbru.backend.mir import ops
from asbru.backend.mir.cfg import count_uses, find_users
from asbru.backend.mir.ir import REGISTER, Instr, Program, Source, Value


def expose_halves(program: Program) -> list[Instr]:
    """Returns the conversions, one for each half, each just after its register's definition."""
    made: dict[int, Instr] = {}
    replaced: dict[Value, Value] = {}
    instrs = program.instructions()
    for instr in instrs:
        if not instr.mediump or instr.exact:
            continue
        if instr.op.half is not None:
            for index, src in enumerate(instr.srcs):
                if _is_half(src):
                    instr.srcs[index] = Source(_widened(program, src, made), "", src.neg, src.abs)
        elif instr.op is ops.F16_TO_F32 and _is_bare(instr) and _is_half(instr.srcs[0]):
            replaced[instr.defs[0]] = _widened(program, instr.srcs[0], made)
    if not made:
        return []
    for instr in instrs:
        instr.srcs = [
            s.with_value(replaced[s.value]) if s.value in replaced else s for s in instr.srcs
        ]
    following: dict[Instr | None, list[Instr]] = {}
    for conversion in made.values():
        following.setdefault(conversion.srcs[0].value.definition, []).append(conversion)
    for block in program.blocks:
        kept = [i for i in block.instrs if not (i.defs and i.defs[0] in replaced)]
        block.instrs = [each for phi in block.phis for each in following.get(phi, [])]
        block.instrs += [each for instr in kept for each in (instr, *following.get(instr, []))]
    _share_registers(program, set(made.values()))
    return list(made.values())


def is_packing(instr: Instr) -> bool:
    """Whether it only rounds two floats to halves, which for narrowed ones is nothing to do."""
    return instr.op is ops.V2F32_TO_V2F16 and _is_bare(instr)


def _is_bare(instr: Instr) -> bool:
    return not instr.modifiers and not any(src.neg or src.abs for src in instr.srcs)


def _is_half(src: Source) -> bool:
    return src.lane in ("h0", "h1") and src.value.kind == REGISTER and not src.value.is_physical


def _widened(program: Program, src: Source, made: dict[int, Instr]) -> Value:
    half = Source(src.value, src.lane)
    if half.key() not in made:
        assert src.value.definition is not None
        conversion = made[half.key()] = Instr(ops.F16_TO_F32, [program.new_value()], [half])
        conversion.position = src.value.definition.position
    return made[half.key()].defs[0]


def _share_registers(program: Program, conversions: set[Instr]) -> None:
    """Merges `V2F32_TO_V2F16 x, x` into a later `V2F32_TO_V2F16 y, y` from the same expression."""
    count_uses(program)
    users = find_users(program)
    for block in program.blocks:
        waiting: Instr | None = None
        moved: dict[Instr, list[Instr]] = {}
        for instr in block.instrs:
            if not is_packing(instr) or instr.srcs[0].value is not instr.srcs[1].value:
                continue
            readers = users[instr.defs[0].number]
            if len(readers) != 1 or readers[0] not in conversions:
                continue
            if waiting is None or waiting.position is not instr.position:
                waiting = instr
                continue
            (low,), (high,) = users[waiting.defs[0].number], readers
            if any(instr.order > user.order > low.order for user in users[low.defs[0].number]):
                waiting = instr
                continue
            instr.srcs = [waiting.srcs[0], instr.srcs[0]]
            low.srcs, high.srcs = [Source(instr.defs[0], "h0")], [Source(instr.defs[0], "h1")]
            moved |= {waiting: [], low: [], high: [low, high]}
            waiting = None
        block.instrs = [each for instr in block.instrs for each in moved.get(instr, [instr])]
