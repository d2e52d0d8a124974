"""Merges comparisons into the logic, selects and branches that read them.

    c = FCMP a, b {lt}
    d = LSHIFT_AND c, e, 0      ->    d = FCMP_AND a, b, e {lt}
    r = MUX y, x, c             ->    r = CSEL a, b, x, y {lt}

That saves instructions, and keeps boolean logic off the SFU, which has a quarter of the rate.
Needs SSA form.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import count_uses, find_users, only_producer
from asbru.backend.mir.ir import CONSTANT, REGISTER, Instr, Program, Source, Value
from asbru.backend.mir.pool import OperandPool
from asbru.backend.optimise.dead_code import remove_dead_code
from asbru.backend.select.emitter import mask_if
from asbru.backend.valhall import ops as valhall
from asbru.backend.valhall.constants import PLAIN
from asbru.backend.valhall.forms import spelling_of

_LOGIC: Final = (ops.LSHIFT_AND, ops.LSHIFT_OR, ops.LSHIFT_XOR)
_OPPOSITE: Final = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt"}


def fuse_conditions(program: Program, job: Job) -> None:
    instrs = program.instructions()
    if not any(instr.op in ops.SELECT_ON for instr in instrs):
        return
    count_uses(program)
    for instr in instrs:
        if instr.op in _LOGIC and instr.operand("count").constant() == 0:
            _boolean_logic(instr, job.pool)
        elif instr.op is ops.BRANCHZ:
            _branch_on_integer(instr)
        elif instr.op is ops.DISCARD:
            _discard_on_comparison(instr)
    remove_dead_code(program)
    users = find_users(program)
    for instr in program.instructions():
        if instr.op in ops.SELECT_ON and _is_mask(instr):
            _into_selects(instr, users[instr.defs[0].number], job.pool)
    remove_dead_code(program)


def _is_mask(instr: Instr | None) -> bool:
    """Whether its result is known to be a boolean."""
    return instr is not None and instr.modifiers.get("result_type") == "m1"


def _lone_comparison(reader: Instr, src: Source) -> Instr | None:
    compare = only_producer(reader, src)
    if compare is None or compare.op not in ops.SELECT_ON or not _is_mask(compare):
        return None
    return compare


def _boolean_logic(logic: Instr, pool: OperandPool) -> None:
    """Booleans meet only booleans, so one operand that is a comparison tells of both."""
    first, second = logic.srcs[0], logic.srcs[1]
    if not (_is_mask(first.value.definition) or _is_mask(second.value.definition)):
        return
    if "not_result" in logic.modifiers or logic.op is ops.LSHIFT_XOR:
        if logic.op is ops.LSHIFT_XOR and not logic.modifiers:
            logic.op, logic.srcs, logic.modifiers = ops.ICMP, [first, second], mask_if("ne")
        return
    is_inverted = "not1" in logic.modifiers
    compare, other = _lone_comparison(logic, second), first
    if compare is None and not is_inverted:
        compare, other = _lone_comparison(logic, first), second
    test = "ne" if compare is None else compare.modifiers["cmpf"]
    if compare is not None and is_inverted and compare.op is ops.FCMP and test in ("lt", "ge"):
        compare, test = None, "ne"  # With a NaN, neither a < b nor a >= b holds.
    if compare is None:
        op, operands, other = valhall.ICMP_OR_U32, [second, pool.zero], first
    else:
        op, operands = valhall.WITH_OR[compare.op], compare.srcs
    logic.op = valhall.WITH_AND[op] if logic.op is ops.LSHIFT_AND else op
    logic.srcs = [*operands, other]
    logic.modifiers = mask_if(_OPPOSITE[test] if is_inverted else test)


def _branch_on_integer(branch: Instr) -> None:
    compare = branch.srcs[0].value.definition
    if compare is None or compare.op is not ops.ICMP or not _is_mask(compare):
        return
    for index in (0, 1):
        tested = compare.srcs[1 - index]
        if compare.srcs[index].constant() == 0 and not tested.value.is_physical:
            branch.srcs = [tested, branch.srcs[1]]
            if compare.modifiers["cmpf"] == "eq":
                branch.modifiers = {"cmpf": _OPPOSITE[branch.modifiers["cmpf"]]}
            return


def _discard_on_comparison(discard: Instr) -> None:
    compare = _lone_comparison(discard, discard.srcs[0])
    is_boolean = discard.srcs[1].constant() == 0 and discard.modifiers["cmpf"] == "ne"
    if is_boolean and compare is not None and compare.op is ops.FCMP:
        discard.srcs, discard.modifiers = list(compare.srcs), {"cmpf": compare.modifiers["cmpf"]}


def _into_selects(compare: Instr, selects: list[Instr], pool: OperandPool) -> None:
    """CSEL has no operand modifiers and four operands, so it may need moves that MUX does not."""
    mask = compare.defs[0]
    if not all(src.is_plain for src in compare.srcs):
        return
    if any(s.op is not ops.MUX or s.modifiers or s.block is not compare.block for s in selects):
        return
    if any(src.value is mask for select in selects for src in select.srcs[:2]):
        return
    readings = spelling_of(compare.op).readings
    apart = [
        src.value
        for index, src in enumerate(compare.srcs)
        if src.value.kind == CONSTANT and readings[index].in_table(src.value.number, pool) is None
    ]
    together: list[Value] = []
    for select in selects:
        apart += _moved(select.srcs[:2], pool)
        together += _moved(compare.srcs + select.srcs[:2], pool)
    if len(set(together)) <= len(set(apart)) + 1:  # The comparison itself goes.
        for select in selects:
            select.op, select.modifiers = (
                ops.SELECT_ON[compare.op],
                {"cmpf": compare.modifiers["cmpf"]},
            )
            select.srcs = [*compare.srcs, select.srcs[1], select.srcs[0]]


def _moved(srcs: list[Source], pool: OperandPool) -> list[Value]:
    """The operands of a CSEL that will have to be in registers."""
    words = list({src.value: None for src in srcs if src.value.kind != REGISTER})
    absent = [w for w in words if w.kind == CONSTANT and PLAIN.in_table(w.number, pool) is None]
    return absent + [word for word in words if word not in absent][2:]
