"""Peepholes: merges an instruction into its only reader where one instruction can do both.

    t = FMA a, b, -0
    u = FADD t, c                 ->    v = FMA a, b, c {clamp_0_1}
    v = FADD u, -0 {clamp_0_1}

Operands are visited before their readers, so one pass finds chains. `_PEEPHOLES` lists, for each
operation, the functions that try to improve it. Needs SSA form and `count_uses`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.backend import tuning
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import find_users, only_producer
from asbru.backend.mir.ir import NO_MODIFIERS, Instr, Program, Source
from asbru.backend.mir.ops import Op
from asbru.backend.mir.pool import ALL_ONES, ONE, SIGN
from asbru.backend.optimise.dead_code import remove_dead_code
from asbru.backend.select.functions import EXP2_SCALE
from asbru.nir.floats import from_bits, to_bits

_INTEGER_TO_FLOAT: Final = {
    (ops.U16_TO_U32, ops.U32_TO_F32): ops.U16_TO_F32,
    (ops.U16_TO_U32, ops.S32_TO_F32): ops.U16_TO_F32,
    (ops.S16_TO_S32, ops.S32_TO_F32): ops.S16_TO_F32,
    (ops.U8_TO_U32, ops.U32_TO_F32): ops.U8_TO_F32,
    (ops.U8_TO_U32, ops.S32_TO_F32): ops.U8_TO_F32,
    (ops.S8_TO_S32, ops.S32_TO_F32): ops.S8_TO_F32,
}
_SIGN_EXTENDING: Final = (ops.S16_TO_S32, ops.S8_TO_S32)
_ZERO_EXTENDING: Final = (ops.U16_TO_U32, ops.U8_TO_U32)
_UNSIGNED: Final = {ops.IADD: ops.IADD_U32, ops.ISUB: ops.ISUB_U32}
_SHIFTING_RIGHT: Final = {
    ops.LSHIFT_AND: ops.RSHIFT_AND,
    ops.LSHIFT_OR: ops.RSHIFT_OR,
    ops.LSHIFT_XOR: ops.RSHIFT_XOR,
}
_SUMS: Final = (ops.FADD, ops.FMA, ops.FADD_V2F16, ops.FMA_V2F16)
_HALF: Final = to_bits(0.5, 32)
_EXP2_SCALE: Final = to_bits(EXP2_SCALE, 32)
_SAFE_TO_SCALE: Final = 1e30  # Times 2^24, this is still finite.


def fuse(program: Program, job: Job) -> None:
    for block in program.blocks:
        for instr in block.instrs:
            _improve(instr, job)
    remove_dead_code(program)
    _share_products(program, job)


def _share_products(program: Program, job: Job) -> None:
    """A product that only sums read is multiplied again in each, and so needs no instruction."""
    products = [i for i in program.instructions() if _is_product(i) and i.defs[0].uses > 1]
    users = find_users(program) if products else []
    for product in products:
        sums, value = users[product.defs[0].number], product.defs[0]
        if all(_can_take(add, product) for add in sums) and len(sums) <= tuning.MOST_SHARING_SUMS:
            for add in sums:
                _take_product(add, int(add.srcs[1].value is value), product, job)
    if products:
        remove_dead_code(program)


def _is_product(instr: Instr) -> bool:
    is_fma = instr.op is ops.FMA or instr.op is ops.FMA_V2F16
    return is_fma and instr.srcs[2].constant() == SIGN and not (instr.exact or instr.modifiers)


def _can_take(add: Instr, product: Instr) -> bool:
    if add.op is not ops.FADD or add.exact or add.block is not product.block:
        return False
    reads = [src for src in add.srcs if src.value is product.defs[0]]
    return len(reads) == 1 and not reads[0].abs and _is_same_width(add, product, reads[0])


def _take_product(add: Instr, index: int, product: Instr, job: Job) -> bool:
    first = product.srcs[0].negated() if add.srcs[index].neg else product.srcs[0]
    srcs = [first, product.srcs[1], add.srcs[1 - index]]
    return _absorb(add, product, job, product.op, srcs, add.modifiers)


def _improve(instr: Instr, job: Job) -> None:
    op = instr.op
    for peephole in _PEEPHOLES.get(op, _NONE):
        goes_on = peephole(instr, job)
        if instr.op is not op:
            if goes_on:
                _improve(instr, job)
            return


def _become(instr: Instr, job: Job, op: Op, srcs: list[Source], modifiers: dict[str, str]) -> bool:
    """Rewrites the instruction, if the target can encode the result."""
    if not job.target.fits(op, srcs, modifiers):
        return False
    instr.op, instr.srcs, instr.modifiers = op, srcs, modifiers
    return True


def _absorb(
    instr: Instr, producer: Instr, job: Job, op: Op, srcs: list[Source], modifiers: dict[str, str]
) -> bool:
    """As `_become`, for a rewrite that takes over the producer's work."""
    if not _become(instr, job, op, srcs, modifiers):
        return False
    instr.mediump &= producer.mediump
    instr.exact |= producer.exact
    return True


def _is_same_width(instr: Instr, producer: Instr, src: Source) -> bool:
    """Whether `src` is all of the producer's result, rather than a half of it widened."""
    if instr.op.reads_halves:
        return producer.op.reads_halves
    return not (producer.op.reads_halves or src.lane)


def _sum(add: Instr, job: Job) -> bool:
    if add.srcs[1].constant() == SIGN:
        _modifiers_into_producer(add, job)
        return False
    for index in (0, 1):
        src = add.srcs[index]
        product = only_producer(add, src)
        if product is None or add.exact or src.abs or not _is_product(product):
            continue
        if _is_same_width(add, product, src) and _take_product(add, index, product, job):
            break
    return False


def _modifiers_into_producer(copy: Instr, job: Job) -> None:
    """FADD(x, -0) only applies modifiers, which x's own instruction may be able to."""
    src = copy.srcs[0]
    producer = only_producer(copy, src)
    if producer is None or not producer.op.clamps:
        return
    if src.abs or not _is_same_width(copy, producer, src):
        return
    inner, outer = producer.modifiers.get("clamp"), copy.modifiers.get("clamp")
    modifiers = producer.modifiers | copy.modifiers
    if inner and outer and inner != outer:
        modifiers["clamp"] = "clamp_0_1"  # What any two of the three ranges have in common.
    srcs = list(producer.srcs)
    if src.neg:
        # Negating the operands gets the sign of a zero sum wrong.
        if producer.op not in _SUMS or inner or copy.exact or producer.exact:
            return
        srcs[0] = srcs[0].negated()
        if srcs[-1].constant() != SIGN:
            srcs[-1] = srcs[-1].negated()
    _absorb(copy, producer, job, producer.op, srcs, modifiers)


def _bound_as_clamp(bound: Instr, job: Job) -> bool:
    """max(x, 0), min(max(x, 0), 1) and min(max(x, -1), 1) are clamp modifiers."""
    if bound.modifiers:
        return False
    nothing = job.pool.negative_zero
    for index in (0, 1):
        limit, src = bound.srcs[index].constant(), bound.srcs[1 - index]
        if bound.op is ops.FMAX and limit == 0:
            return _become(bound, job, ops.FADD, [src, nothing], {"clamp": "clamp_0_inf"})
        inner = only_producer(bound, src)
        if bound.op is not ops.FMIN or limit != ONE or inner is None or not src.is_plain:
            continue
        if inner.modifiers.get("clamp") == "clamp_0_inf" and not inner.op.reads_halves:
            modifiers = inner.modifiers | {"clamp": "clamp_0_1"}
            return _absorb(bound, inner, job, inner.op, inner.srcs, modifiers)
        if inner.op is ops.FMAX and not inner.modifiers:
            for side in (0, 1):
                if inner.srcs[side].constant() == ONE | SIGN:
                    srcs = [inner.srcs[1 - side], nothing]
                    return _absorb(bound, inner, job, ops.FADD, srcs, {"clamp": "clamp_m1_1"})
    return False


def _product(fma: Instr, job: Job) -> bool:
    """A factor of 1 leaves a sum, and the factor that exp2 needs can join an earlier product."""
    for index in (0, 1):
        factor, other = fma.srcs[index].constant(), fma.srcs[1 - index]
        if factor >= 0 and factor & ~SIGN == ONE:
            signed = other.negated() if factor & SIGN else other
            return _become(fma, job, ops.FADD, [signed, fma.srcs[2]], fma.modifiers)
        if factor == _EXP2_SCALE and fma.srcs[2].constant() == SIGN and not fma.modifiers:
            _scale_producer(fma, other, job)
            break
    return False


def _scale_producer(scale: Instr, src: Source, job: Job) -> None:
    inner, pool = only_producer(scale, src), job.pool
    if inner is None or inner.op is not ops.FMA or inner.modifiers or src.abs or src.lane:
        return
    if scale.exact or inner.exact:
        return
    first, second, addend = inner.srcs
    if src.neg:
        first, addend = first.negated(), addend.negated()
    if first.constant() >= 0:
        first, second = second, first
    known = [each.constant() for each in (second, addend)]
    if min(known) >= 0 and all(abs(from_bits(bits, 32)) < _SAFE_TO_SCALE for bits in known):
        scaled = [pool.real(from_bits(bits, 32) * EXP2_SCALE) for bits in known]
        addend = pool.negative_zero if known[1] & ~SIGN == 0 else scaled[1]
        _absorb(scale, inner, job, ops.FMA, [first, scaled[0], addend], NO_MODIFIERS)
    elif addend.constant() & ~SIGN == 0 or second.constant() < 0:
        _absorb(scale, inner, job, ops.FMA_RSCALE, [first, second, addend, pool.integer(24)], {})


def _logic(logic: Instr, job: Job) -> bool:
    """AND, OR and XOR can shift one operand, and invert the other."""
    if logic.operand("count").constant() != 0:
        return False
    for index in (0, 1):
        inner, other = only_producer(logic, logic.srcs[index]), logic.srcs[1 - index]
        if inner is None or (index == 1 and logic.modifiers):
            continue
        is_shift = inner.op in (ops.LSHIFT_OR, ops.RSHIFT_OR) and not inner.modifiers
        if is_shift and inner.srcs[1].constant() == 0:
            op = logic.op if inner.op is ops.LSHIFT_OR else _SHIFTING_RIGHT[logic.op]
            srcs = [inner.srcs[0], other, inner.operand("count")]
            _absorb(logic, inner, job, op, srcs, logic.modifiers)
            break
        is_not = inner.op is ops.ISUB and inner.srcs[0].constant() == ALL_ONES
        if is_not and not (inner.modifiers or logic.modifiers or inner.srcs[1].lane):
            modifier = "not_result" if logic.op is ops.LSHIFT_XOR else "not1"
            srcs = [other, inner.srcs[1], job.pool.zero]
            _absorb(logic, inner, job, logic.op, srcs, {modifier: "not"})
            break
    return False


def _masked_shift(mask: Instr, job: Job) -> bool:
    """A signed right shift can be an unsigned one, if an AND then drops the copies of the sign."""
    if mask.modifiers or mask.operand("count").constant() != 0:
        return False
    for index in (0, 1):
        shift, kept = only_producer(mask, mask.srcs[index]), mask.srcs[1 - index]
        if shift is None or shift.op is not ops.ARSHIFT or shift.modifiers:
            continue
        count = shift.operand("count")
        if 0 < count.constant() < 32 and 0 <= kept.constant() <= ALL_ONES >> count.constant():
            srcs = [shift.operand("a"), kept, count]
            _absorb(mask, shift, job, ops.RSHIFT_AND, srcs, NO_MODIFIERS)
            break
    return False


def _extend_operand(add: Instr, job: Job) -> bool:
    """An integer sum can widen a byte or a half as it reads it."""
    for index in (1, 0) if add.op.commutes else (1,):
        inner = only_producer(add, add.srcs[index])
        if inner is None or add.modifiers:
            continue
        if inner.op in _SIGN_EXTENDING or inner.op in _ZERO_EXTENDING:
            op = add.op if inner.op in _SIGN_EXTENDING else _UNSIGNED[add.op]
            if _absorb(add, inner, job, op, [add.srcs[1 - index], inner.srcs[0]], NO_MODIFIERS):
                break
    return False


def _to_float(conversion: Instr, job: Job) -> bool:
    inner = only_producer(conversion, conversion.srcs[0])
    if inner is not None and (inner.op, conversion.op) in _INTEGER_TO_FLOAT:
        op = _INTEGER_TO_FLOAT[inner.op, conversion.op]
        _absorb(conversion, inner, job, op, inner.srcs, NO_MODIFIERS)
    return False


def _to_integer(conversion: Instr, job: Job) -> bool:
    inner = only_producer(conversion, conversion.srcs[0])
    if inner is not None and inner.op is ops.FROUND:
        _absorb(conversion, inner, job, conversion.op, inner.srcs, inner.modifiers)
    return _round_centre(conversion, job)


def _round_centre(rounding: Instr, job: Job) -> bool:
    """gl_FragCoord is a 16-bit integer plus a half, so rounding it down gives that integer."""
    src = rounding.srcs[0]
    centre = src.value.definition
    if rounding.modifiers.get("round") not in ("rtz", "rtn") or not src.is_plain:
        return False
    if centre is None or centre.op is not ops.FADD or centre.modifiers:
        return False
    corner = centre.srcs[0].value.definition if centre.srcs[0].is_plain else None
    if corner is not None and corner.op is ops.U16_TO_F32 and centre.srcs[1].constant() == _HALF:
        op = ops.U16_TO_F32 if rounding.op is ops.FROUND else ops.U16_TO_U32
        _become(rounding, job, op, list(corner.srcs), NO_MODIFIERS)
    return False


# A peephole rewrites its instruction in place, which ends the list if the operation changes. Its
# result does not say whether it fired: True asks for the new operation's peepholes to be tried too.
_NONE: Final[list[Callable[[Instr, Job], bool]]] = []
_PEEPHOLES: Final[dict[Op, list[Callable[[Instr, Job], bool]]]] = {
    ops.FMIN: [_bound_as_clamp],
    ops.FMAX: [_bound_as_clamp],
    ops.FMA: [_product],
    ops.FADD: [_sum],
    ops.FADD_V2F16: [_sum],
    ops.LSHIFT_AND: [_masked_shift, _logic],
    ops.LSHIFT_OR: [_logic],
    ops.LSHIFT_XOR: [_logic],
    ops.IADD: [_extend_operand],
    ops.ISUB: [_extend_operand],
    ops.S32_TO_F32: [_to_float],
    ops.U32_TO_F32: [_to_float],
    ops.FROUND: [_round_centre],
    ops.F32_TO_S32: [_to_integer],
    ops.F32_TO_U32: [_to_integer],
}
