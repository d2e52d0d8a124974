"""Lowers subgroup and quad operations to a 32-bit shuffle and a 32-bit ballot."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Final

from asbru.nir import ops
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr
from asbru.nir.op import Op

_FULL_WARP: Final = 8
_FLOAT_IDENTITIES: Final = {"fadd": 0.0, "fmul": 1.0, "fmin": math.inf, "fmax": -math.inf}


def _lane(b: Builder) -> Instr:
    return b.intrinsic(ops.load_subgroup_invocation)


def _ballot(b: Builder, condition: Instr) -> Instr:
    return b.intrinsic(ops.ballot, [condition], 1, 32)


def _active(b: Builder) -> Instr:
    return _ballot(b, b.imm_bool(True))


def _first(b: Builder) -> Instr:
    return b.find_lsb(_active(b))


def _shuffle(b: Builder, value: Instr, lane: Instr) -> Instr:
    if value.components > 1:
        return b.vec([_shuffle(b, scalar, lane) for scalar in b.channels(value)])
    if value.bits == 64:
        return b.pack_64_2x32(_shuffle(b, b.unpack_64_2x32(value), lane))
    if value.bits == 32:
        return b.intrinsic(ops.shuffle, [value, lane])
    return b.alu(f"u2u{value.bits}", [_shuffle(b, b.u2u32(value), lane)])


def _lanes_below(b: Builder, lane: Instr) -> Instr:
    return b.isub(b.ishl(1, lane), 1)


def _all_lanes(b: Builder) -> Instr:
    return _lanes_below(b, b.intrinsic(ops.load_subgroup_size))


def _before(b: Builder) -> Instr:
    return _lanes_below(b, _lane(b))


def _up_to(b: Builder) -> Instr:
    return b.isub(b.ishl(2, _lane(b)), 1)


def _as_ballot(b: Builder, instr: Instr, word: Instr) -> Instr:
    first = b.alu(f"u2u{instr.bits}", [word])
    return b.vec([first, *[b.imm_int(0, instr.bits) for _ in range(instr.components - 1)]])


def _voters(b: Builder, instr: Instr, lanes: Instr) -> Instr:
    return b.iand(b.channel(instr.srcs[0], 0), lanes)


def _all_equal(b: Builder, value: Instr, differs: Op) -> Instr:
    first = _first(b)
    dissent = b.imm_bool(False)
    for scalar in b.channels(value):
        dissent = b.ior(dissent, b.alu(differs, [scalar, _shuffle(b, scalar, first)]))
    return b.ieq(_ballot(b, dissent), 0)


def _identity(b: Builder, name: str, bits: int) -> Instr:
    if name in _FLOAT_IDENTITIES:
        return b.imm_float(_FLOAT_IDENTITIES[name], bits)
    sign = 1 << (bits - 1)
    return b.imm_int(
        {"imul": 1, "iand": -1, "umin": -1, "imin": sign - 1, "imax": sign}.get(name, 0), bits
    )


def _combine_full_warp(b: Builder, instr: Instr, value: Instr, identity: Instr) -> Instr:
    """Reduces or scans in log2(lanes) shuffles, which needs every lane to be active."""
    combine, lane = instr.word("reduction_op"), _lane(b)
    if instr.op is ops.exclusive_scan:
        previous = _shuffle(b, value, b.iand(b.isub(lane, 1), _FULL_WARP - 1))
        value = b.bcsel(b.ieq(lane, 0), identity, previous)
    for step in (1, 2, 4):
        if instr.op is not ops.reduce:
            earlier = _shuffle(b, value, b.iand(b.isub(lane, step), _FULL_WARP - 1))
            value = b.bcsel(b.uge(lane, step), b.alu(combine, [earlier, value]), value)
        elif step < (instr.number("cluster_size") or _FULL_WARP):
            value = b.alu(combine, [value, _shuffle(b, value, b.ixor(lane, step))])
    return value


def _combine_active(
    b: Builder, instr: Instr, value: Instr, identity: Instr, active: Instr
) -> Instr:
    """Reduces or scans by visiting the active lanes in turn."""
    own = _lane(b)
    b.push_loop()
    waiting, total = b.loop_phi(active), b.loop_phi(identity)
    b.push_if(b.ieq(waiting, 0))
    b.jump(ops.break_)
    b.pop_if()
    lane = b.find_lsb(waiting)
    if instr.op is ops.reduce:
        counts = b.ult(b.ixor(lane, own), instr.number("cluster_size") or 32)
    else:
        counts = b.uge(own, lane) if instr.op is ops.inclusive_scan else b.ult(lane, own)
    combined = b.alu(instr.word("reduction_op"), [total, _shuffle(b, value, lane)])
    b.carry(total, b.bcsel(counts, combined, total))
    b.carry(waiting, b.iand(waiting, b.isub(waiting, 1)))
    b.pop_loop()
    return total


def _combine(b: Builder, instr: Instr) -> Instr:
    values = b.channels(instr.srcs[0])
    identity, active = _identity(b, instr.word("reduction_op"), instr.bits), _active(b)
    b.push_if(b.ieq(active, (1 << _FULL_WARP) - 1))
    quick = [_combine_full_warp(b, instr, value, identity) for value in values]
    b.push_else()
    general = [_combine_active(b, instr, value, identity, active) for value in values]
    b.pop_if()
    return b.vec([b.if_phi(one, other) for one, other in zip(quick, general, strict=True)])


def _quad_broadcast(b: Builder, instr: Instr) -> Instr:
    return _shuffle(b, instr.srcs[0], b.ior(b.iand(_lane(b), ~3), b.iand(instr.srcs[1], 3)))


def _in_subgroups(b: Builder, invocations: Instr) -> Instr:
    return b.ushr(invocations, b.ufind_msb(b.intrinsic(ops.load_subgroup_size)))


def _subgroup_count(b: Builder, instr: Instr) -> Instr:
    x, y, z = b.shader.local_size
    return b.iadd(_in_subgroups(b, b.imm_int(x * y * z - 1)), 1)


SUBGROUP_LOWERINGS: Final[dict[Op, Callable[[Builder, Instr], Instr]]] = {
    ops.ballot: lambda b, i: _as_ballot(b, i, _ballot(b, i.srcs[0])),
    ops.elect: lambda b, i: b.ieq(b.iand(_active(b), _before(b)), 0),
    ops.first_invocation: lambda b, i: _first(b),
    ops.last_invocation: lambda b, i: b.ufind_msb(_active(b)),
    ops.vote_any: lambda b, i: b.ine(_ballot(b, i.srcs[0]), 0),
    ops.vote_all: lambda b, i: b.ieq(_ballot(b, b.inot(i.srcs[0])), 0),
    ops.vote_ieq: lambda b, i: _all_equal(b, i.srcs[0], ops.ine),
    ops.vote_feq: lambda b, i: _all_equal(b, i.srcs[0], ops.fneu),
    ops.ballot_bit_count_reduce: lambda b, i: b.bit_count(_voters(b, i, _all_lanes(b))),
    ops.ballot_bit_count_inclusive: lambda b, i: b.bit_count(_voters(b, i, _up_to(b))),
    ops.ballot_bit_count_exclusive: lambda b, i: b.bit_count(_voters(b, i, _before(b))),
    ops.ballot_find_lsb: lambda b, i: b.find_lsb(_voters(b, i, _all_lanes(b))),
    ops.ballot_find_msb: lambda b, i: b.ufind_msb(_voters(b, i, _all_lanes(b))),
    ops.ballot_bitfield_extract: lambda b, i: b.ine(_voters(b, i, b.ishl(1, i.srcs[1])), 0),
    ops.shuffle: lambda b, i: _shuffle(b, i.srcs[0], i.srcs[1]),
    ops.read_invocation: lambda b, i: _shuffle(b, i.srcs[0], i.srcs[1]),
    ops.read_first_invocation: lambda b, i: _shuffle(b, i.srcs[0], _first(b)),
    ops.shuffle_xor: lambda b, i: _shuffle(b, i.srcs[0], b.ixor(_lane(b), i.srcs[1])),
    ops.shuffle_up: lambda b, i: _shuffle(b, i.srcs[0], b.isub(_lane(b), i.srcs[1])),
    ops.shuffle_down: lambda b, i: _shuffle(b, i.srcs[0], b.iadd(_lane(b), i.srcs[1])),
    ops.quad_broadcast: _quad_broadcast,
    ops.quad_swap_horizontal: lambda b, i: _shuffle(b, i.srcs[0], b.ixor(_lane(b), 1)),
    ops.quad_swap_vertical: lambda b, i: _shuffle(b, i.srcs[0], b.ixor(_lane(b), 2)),
    ops.quad_swap_diagonal: lambda b, i: _shuffle(b, i.srcs[0], b.ixor(_lane(b), 3)),
    ops.reduce: _combine,
    ops.inclusive_scan: _combine,
    ops.exclusive_scan: _combine,
    ops.load_subgroup_eq_mask: lambda b, i: _as_ballot(b, i, b.ishl(1, _lane(b))),
    ops.load_subgroup_lt_mask: lambda b, i: _as_ballot(b, i, _before(b)),
    ops.load_subgroup_le_mask: lambda b, i: _as_ballot(b, i, _up_to(b)),
    ops.load_subgroup_ge_mask: lambda b, i: _as_ballot(b, i, b.ixor(_all_lanes(b), _before(b))),
    ops.load_subgroup_gt_mask: lambda b, i: _as_ballot(b, i, b.ixor(_all_lanes(b), _up_to(b))),
    ops.load_subgroup_id: lambda b, i: _in_subgroups(
        b, b.intrinsic(ops.load_local_invocation_index)
    ),
    ops.load_num_subgroups: _subgroup_count,
}
