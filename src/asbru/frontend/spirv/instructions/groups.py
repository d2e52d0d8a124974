"""Subgroup operations."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins import subgroups
from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.context import BOOLEAN, FLOAT, INTEGER, Context, Handler, Result, kind_of
from asbru.nir.ir import Instr

_PREFIX: Final = "GroupNonUniform"
_SUBGROUP_SCOPE: Final = 3
_REDUCTIONS: Final = {
    "IAdd": "iadd",
    "FAdd": "fadd",
    "IMul": "imul",
    "FMul": "fmul",
    "SMin": "imin",
    "UMin": "umin",
    "FMin": "fmin",
    "SMax": "imax",
    "UMax": "umax",
    "FMax": "fmax",
    "BitwiseAnd": "iand",
    "BitwiseOr": "ior",
    "BitwiseXor": "ixor",
    "LogicalAnd": "iand",
    "LogicalOr": "ior",
    "LogicalXor": "ixor",
}
_FROM_LANE: Final = {
    "Broadcast": "read_invocation",
    "ReadInvocation": "read_invocation",
    "Shuffle": "shuffle",
    "ShuffleXor": "shuffle_xor",
    "ShuffleUp": "shuffle_up",
    "ShuffleDown": "shuffle_down",
    "QuadBroadcast": "quad_broadcast",
}
_OTHERS: Final = """Elect All Any AllEqual BroadcastFirst Ballot InverseBallot BallotBitExtract
    BallotBitCount BallotFindLSB BallotFindMSB QuadSwap"""


def _choose(i: Instruction, number: int, names: str) -> str:
    choices = names.split()
    if number >= len(choices):
        raise i.error(f"operation {number} is not supported")
    return choices[number]


def _reduce(c: Context, i: Instruction, name: str) -> Instr:
    how = _choose(i, i.word(3), "reduce inclusive_scan exclusive_scan reduce")
    kind = FLOAT if name[0] == "F" else BOOLEAN if name.startswith("Logical") else INTEGER
    cluster = c.integer(i, i.word(5)) if i.word(3) == 3 else 0
    if cluster & (cluster - 1):
        raise i.error("the cluster size is not a power of two")
    return subgroups.combine(c.b, how, _REDUCTIONS[name], c.vector(i, 4, kind), cluster)


def _read_ballot(c: Context, i: Instruction, name: str) -> Instr:
    b = c.b
    if name == "BallotBitCount":
        how = _choose(i, i.word(3), "reduce inclusive exclusive")
        return b.intrinsic(f"ballot_bit_count_{how}", [c.words(i, 4, INTEGER, 4)])
    ballot = c.words(i, 3, INTEGER, 4)
    if name == "InverseBallot":
        return subgroups.inverse_ballot(b, ballot)
    if name == "BallotBitExtract":
        return b.intrinsic("ballot_bitfield_extract", [ballot, c.words(i, 4, INTEGER, 1)])
    return b.intrinsic(f"ballot_find_{name[-3:].lower()}", [ballot])


def _operate(c: Context, i: Instruction, name: str, first: int) -> Instr:
    b = c.b
    if name == "Elect":
        return b.intrinsic("elect")
    if name in ("All", "Any"):
        return b.intrinsic(f"vote_{name.lower()}", [c.vector(i, first, BOOLEAN, 1)])
    if name == "Ballot":
        return b.intrinsic("ballot", [c.vector(i, first, BOOLEAN, 1)], 4, 32)
    value = c.vector(i, first)
    if name == "AllEqual":
        is_float = kind_of(c.type_of(i, first)) == FLOAT
        return b.intrinsic("vote_feq" if is_float else "vote_ieq", [value], 1, 1)
    if name == "QuadSwap":
        direction = _choose(i, c.integer(i, i.word(4)), "horizontal vertical diagonal")
        return b.intrinsic(f"quad_swap_{direction}", [value])
    if name in _FROM_LANE:
        return b.intrinsic(_FROM_LANE[name], [value, c.words(i, first + 1, INTEGER, 1)])
    return b.intrinsic("read_first_invocation", [value])


def _non_uniform(c: Context, i: Instruction) -> Result:
    name = i.name.removeprefix(_PREFIX)
    if c.integer(i, i.word(2)) != _SUBGROUP_SCOPE:
        raise i.error("only the Subgroup scope is supported")
    if name in _REDUCTIONS:
        return _reduce(c, i, name)
    if "Ballot" in name and name != "Ballot":
        return _read_ballot(c, i, name)
    return _operate(c, i, name, 3)


def _from_extension(c: Context, i: Instruction) -> Result:
    return _operate(c, i, i.name.removeprefix("Subgroup").removesuffix("KHR"), 2)


def handlers() -> dict[str, Handler]:
    current = [*_REDUCTIONS, *_FROM_LANE, *_OTHERS.split()]
    older = ["Ballot", "FirstInvocation", "All", "Any", "AllEqual", "ReadInvocation"]
    return {
        " ".join([_PREFIX + name for name in current]): _non_uniform,
        " ".join([f"Subgroup{name}KHR" for name in older]): _from_extension,
    }
