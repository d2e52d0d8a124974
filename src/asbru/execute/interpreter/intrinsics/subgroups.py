"""Operations across the threads of a subgroup or a quad."""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import Indices, Mask
from asbru.execute.interpreter.alu import evaluate
from asbru.execute.interpreter.threads import Threads, handles
from asbru.execute.interpreter.values import (
    FLOATING,
    UNSIGNED,
    Lanes,
    Vector,
    constant,
    floats,
    patterns,
    select,
)
from asbru.nir.ir import Instr
from asbru.nir.opcodes import alu_op

_SWAPS: Final = {"quad_swap_horizontal": 1, "quad_swap_vertical": 2, "quad_swap_diagonal": 3}
_LANE_TESTS: Final = {
    "eq": np.equal,
    "ge": np.greater_equal,
    "gt": np.greater,
    "le": np.less_equal,
    "lt": np.less,
}
_FLOAT_IDENTITIES: Final = {"fadd": 0.0, "fmul": 1.0, "fmin": np.inf, "fmax": -np.inf}
DERIVATIVES: Final = [f"fdd{axis}{grade}" for axis in "xy" for grade in ("", "_fine", "_coarse")]


def _neighbour(threads: Threads, lane: Lanes | int) -> tuple[Indices, Mask]:
    """The thread in `lane` of each thread's subgroup, and whether it exists and is running."""
    local = threads.numbers % threads.group_size - threads.lane + lane
    exists = (lane >= 0) & (lane < threads.subgroup_size) & (local < threads.group_size)
    thread = np.where(exists, threads.numbers - threads.lane + lane, threads.numbers)
    return thread, exists & _of(threads.mask, thread)


def _of(lanes: Lanes, thread: Indices) -> Lanes:
    return lanes if len(lanes) == 1 else lanes.take(thread, mode="clip")


def _read(threads: Threads, value: Vector, lane: Lanes) -> Vector:
    thread, running = _neighbour(threads, lane)
    return threads.model.spoiled([_of(lanes, thread) for lanes in value], ~running)


def _ballot(threads: Threads, condition: Mask) -> Lanes:
    bits = np.zeros(threads.count, np.uint64)
    for lane in range(threads.subgroup_size):
        thread, running = _neighbour(threads, lane)
        bits |= (running & _of(condition, thread)).astype(np.uint64) << np.uint64(lane)
    return bits


def _lowest(bits: Lanes) -> Lanes:
    return np.where(bits == 0, -1, np.bitwise_count(~bits & (bits - 1)).astype(np.intp))


def _highest(bits: Lanes) -> Lanes:
    return np.frexp(bits.astype(np.float64))[1] - 1


def _lane_mask(threads: Threads, relation: str) -> Lanes:
    lanes = np.arange(threads.subgroup_size)
    chosen = _LANE_TESTS[relation](lanes, threads.lane[:, None])
    return np.asarray(chosen @ (1 << lanes), np.uint64)


def _as_ballot(bits: Lanes, instr: Instr) -> Vector:
    return [bits.astype(UNSIGNED[instr.bits])] + [constant(0, instr.bits)] * (instr.components - 1)


@handles("ballot")
def _take_ballot(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    return _as_ballot(_ballot(threads, sources[0][0]), instr)


@handles(*(f"load_subgroup_{relation}_mask" for relation in _LANE_TESTS))
def _load_mask(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    return _as_ballot(_lane_mask(threads, instr.op.name.split("_")[2]), instr)


@handles(*(f"ballot_bit_count_{span}" for span in ("reduce", "inclusive", "exclusive")))
def _count_ballot(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    bits = sources[0][0] & (1 << threads.subgroup_size) - 1
    if not instr.op.name.endswith("reduce"):
        bits = bits & _lane_mask(threads, "le" if instr.op.name.endswith("inclusive") else "lt")
    return [np.bitwise_count(bits).astype(np.uint32)]


@handles("ballot_find_lsb", "ballot_find_msb")
def _search_ballot(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    bits = sources[0][0] & (1 << threads.subgroup_size) - 1
    found = _lowest(bits) if instr.op.name.endswith("lsb") else _highest(bits)
    return threads.model.spoiled([found.astype(np.uint32)], bits == 0)


@handles("ballot_bitfield_extract")
def _ballot_bit(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    lane = sources[1][0]
    return threads.model.spoiled([sources[0][0] >> lane & 1 == 1], lane >= threads.subgroup_size)


@handles("elect", "first_invocation", "last_invocation", "read_first_invocation")
def _first_or_last(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    running = _ballot(threads, threads.mask)
    lane = _highest(running) if instr.op.name == "last_invocation" else _lowest(running)
    if sources:
        return _read(threads, sources[0], lane)
    return [lane == threads.lane if instr.op.name == "elect" else lane.astype(np.uint32)]


@handles("vote_any", "vote_all", "vote_ieq", "vote_feq")
def _vote(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    name, value = instr.op.name, sources[0]
    if name == "vote_any":
        return [_ballot(threads, value[0]) != 0]
    dissent = ~value[0]
    if name != "vote_all":
        first, _ = _neighbour(threads, _lowest(_ballot(threads, threads.mask)))
        value = [floats(lanes) for lanes in value] if name == "vote_feq" else value
        dissent = np.any(np.broadcast_arrays(*(x != _of(x, first) for x in value)), axis=0)
    return [_ballot(threads, dissent) == 0]


@handles("read_invocation", "shuffle", "shuffle_xor", "shuffle_up", "shuffle_down")
def _shuffle(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    own, given = threads.lane, sources[1][0].astype(np.intp)
    relative = {"shuffle_xor": own ^ given, "shuffle_up": own - given, "shuffle_down": own + given}
    return _read(threads, sources[0], relative.get(instr.op.name, given))


@handles("quad_broadcast", *_SWAPS)
def _quad(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    if instr.op.name in _SWAPS:
        return _read(threads, sources[0], threads.lane ^ _SWAPS[instr.op.name])
    return _read(threads, sources[0], threads.lane & ~3 | sources[1][0] & 3)


def _identity(name: str, bits: int) -> Lanes:
    if name in _FLOAT_IDENTITIES:
        return patterns(np.array([_FLOAT_IDENTITIES[name]], FLOATING[bits]))
    ones = (1 << bits) - 1
    others = {"imul": 1, "iand": ones, "umin": ones, "imin": ones >> 1, "imax": ones ^ ones >> 1}
    return constant(others.get(name, 0), bits)


@handles("reduce", "inclusive_scan", "exclusive_scan")
def _reduce(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    combine = alu_op(instr.word("reduction_op"))
    cluster = instr.number("cluster_size") or threads.subgroup_size
    total = [_identity(combine.name, instr.bits)] * instr.components
    for lane in range(threads.subgroup_size):
        thread, counts = _neighbour(threads, lane)
        counts = counts & (threads.lane // cluster == lane // cluster)
        if instr.op.name != "reduce":
            counts = counts & (lane + (instr.op.name == "exclusive_scan") <= threads.lane)
        combined = evaluate(combine, [total, [_of(lanes, thread) for lanes in sources[0]]])
        if combine.name in _FLOAT_IDENTITIES:
            combined = threads.model.rounded(combined, instr.mediump)
        total = [select(counts, *pair) for pair in zip(combined, total, strict=True)]
    return total


@handles(*DERIVATIVES)
def _derivative(threads: Threads, instr: Instr, sources: list[Vector]) -> Vector:
    """A difference across the quad. Unless the shader asks, it is coarse, as in the back end."""
    step = 1 if instr.op.name.startswith("fddx") else 2
    low = threads.numbers & ~(step if instr.op.name.endswith("fine") else 3)
    value = [floats(lanes) for lanes in threads.model.rounded(sources[0], instr.mediump)]
    change = [patterns(_of(lanes, low + step) - _of(lanes, low)) for lanes in value]
    return threads.model.spoiled(threads.model.rounded(change, instr.mediump), threads.broken_quads)
