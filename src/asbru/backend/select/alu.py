"""Selects the ALU opcodes of the core form. `functions` has those that take a sequence."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import NO_MODIFIERS, UNIFORM, Source
from asbru.backend.mir.ops import Op
from asbru.backend.mir.pool import ALL_ONES, ONE, ONE_IN_EACH_HALF
from asbru.backend.select import functions
from asbru.backend.select.emitter import Emitter, lane_of, mask_if
from asbru.nir import ir
from asbru.nir.ops import fadd, fmul

_SATURATE: Final = {"saturate": "sat"}
_TOWARD_ZERO: Final = {"round": "rtz"}

# Opcodes that are one instruction. At 16 bits, float ones take its `half`.
_FLOAT: Final[dict[str, tuple[Op, dict[str, str]]]] = {
    "fadd": (ops.FADD, NO_MODIFIERS),
    "ffma": (ops.FMA, NO_MODIFIERS),
    "fmin": (ops.FMIN, NO_MODIFIERS),
    "fmax": (ops.FMAX, NO_MODIFIERS),
    "ffloor": (ops.FROUND, {"round": "rtn"}),
    "fceil": (ops.FROUND, {"round": "rtp"}),
    "ftrunc": (ops.FROUND, _TOWARD_ZERO),
    "fround_even": (ops.FROUND, NO_MODIFIERS),
}
_DIRECT: Final[dict[str, tuple[Op, dict[str, str]]]] = {
    "iadd": (ops.IADD, NO_MODIFIERS),
    "isub": (ops.ISUB, NO_MODIFIERS),
    "imul": (ops.IMUL, NO_MODIFIERS),
    "iabs": (ops.IABS, NO_MODIFIERS),
    "iadd_sat": (ops.IADD, _SATURATE),
    "isub_sat": (ops.ISUB, _SATURATE),
    "uadd_sat": (ops.IADD_U32, _SATURATE),
    "usub_sat": (ops.ISUB_U32, _SATURATE),
    "ihadd": (ops.HADD_S32, NO_MODIFIERS),
    "uhadd": (ops.HADD_U32, NO_MODIFIERS),
    "irhadd": (ops.HADD_S32, {"round": "rtp"}),
    "urhadd": (ops.HADD_U32, {"round": "rtp"}),
    "bit_count": (ops.POPCOUNT, NO_MODIFIERS),
    "bitfield_reverse": (ops.BITREV, NO_MODIFIERS),
    "uclz": (ops.CLZ, NO_MODIFIERS),
    "ldexp": (ops.LDEXP, NO_MODIFIERS),
    "frexp_sig": (ops.FREXPM, NO_MODIFIERS),
    "frexp_exp": (ops.FREXPE, NO_MODIFIERS),
    "i2f32": (ops.S32_TO_F32, NO_MODIFIERS),
    "u2f32": (ops.U32_TO_F32, NO_MODIFIERS),
}
_COMPARISONS: Final = {
    "flt": (ops.FCMP, mask_if("lt")),
    "fge": (ops.FCMP, mask_if("ge")),
    "feq": (ops.FCMP, mask_if("eq")),
    "fneu": (ops.FCMP, mask_if("ne")),
    "ieq": (ops.ICMP, mask_if("eq")),
    "ine": (ops.ICMP, mask_if("ne")),
    "ilt": (ops.ICMP_S32, mask_if("lt")),
    "ige": (ops.ICMP_S32, mask_if("ge")),
    "ult": (ops.ICMP_U32, mask_if("lt")),
    "uge": (ops.ICMP_U32, mask_if("ge")),
}
_EXTREMES: Final = {
    "imin": (ops.CSEL_S32, "lt"),
    "imax": (ops.CSEL_S32, "ge"),
    "umin": (ops.CSEL_U32, "lt"),
    "umax": (ops.CSEL_U32, "gt"),
}
_LOGIC: Final = {"iand": ops.LSHIFT_AND, "ior": ops.LSHIFT_OR, "ixor": ops.LSHIFT_XOR}
_SHIFTS: Final = {"ishl": ops.LSHIFT_OR, "ushr": ops.RSHIFT_OR, "ishr": ops.ARSHIFT}
_TO_INTEGER: Final = {"f2i32": ops.F32_TO_S32, "f2u32": ops.F32_TO_U32}
_EXTENSIONS: Final = {
    "u8": ops.U8_TO_U32,
    "i8": ops.S8_TO_S32,
    "u16": ops.U16_TO_U32,
    "i16": ops.S16_TO_S32,
}
_TRUE_AS: Final = {"b2f32": ONE, "b2f16": ONE_IN_EACH_HALF, "b2i32": 1}


def select_alu(e: Emitter, instr: ir.Instr) -> list[Source]:
    name = instr.op.name
    if (instr.op is fmul or instr.op is fadd) and instr.bits == 32 and instr.components == 1:
        # Most instructions are these.
        first, second = e.get(instr.srcs[0]), e.get(instr.srcs[1])
        if instr.op is fadd:
            return [e.unique(ops.FADD, [first, second])]
        return [e.unique(ops.FMA, [first, second, e.pool.negative_zero])]
    if name == "mov":
        whole = e.results[instr.srcs[0]]
        return [whole[index] for index in instr.values] if instr.values else whole
    if name.startswith("vec"):
        return [e.get(src) for src in instr.srcs]
    if name == "pack_64_2x32_split":
        return [e.word(instr.srcs[0]), e.word(instr.srcs[1])]
    if instr.components != 1 or instr.bits == 64:
        raise e.unsupported(f"{name} on {instr.components} x {instr.bits} bits")
    srcs = [e.get(src) for src in instr.srcs]
    if name[0] == "f" and name not in _DIRECT and name not in _COMPARISONS:
        return [_float(e, name, srcs, instr.srcs[0].bits, instr.bits)]
    if instr.srcs[0].bits == 1:
        return [_boolean(e, name, srcs, instr.bits)]
    return [_other(e, name, srcs, instr.srcs[0].bits)]


def _sized(e: Emitter, op: Op, srcs: list[Source], modifiers: dict[str, str], bits: int) -> Source:
    return lane_of(e.op(op.half if op.half and bits == 16 else op, srcs, modifiers), bits)


def _float(e: Emitter, name: str, srcs: list[Source], bits: int, result_bits: int) -> Source:
    first = srcs[0]
    if name == "fneg":
        return first.negated()
    if name == "fabs":
        return Source(first.value, first.lane, False, True)
    if name == "fmul":
        return _sized(e, ops.FMA, [first, srcs[1], e.pool.negative_zero], NO_MODIFIERS, bits)
    if name == "fsat":
        return _sized(e, ops.FADD, [first, e.pool.negative_zero], {"clamp": "clamp_0_1"}, bits)
    if name in _FLOAT:
        return _sized(e, _FLOAT[name][0], srcs, _FLOAT[name][1], bits)
    if name == "f2f32":
        if first.value.kind == UNIFORM and first.lane:
            half = e.pool.half(first.value.buffer, first.value.number + 2 * int(first.lane[1]))
            return Source(half.value, "", first.neg, first.abs)
        return first  # Its readers widen it.
    if name in ("f2f16", "f2f16_rtz", "f2f16_rtne"):
        rounding = _TOWARD_ZERO if name == "f2f16_rtz" else NO_MODIFIERS
        first = e.plain(first) if first.lane else first
        return e.op(ops.V2F32_TO_V2F16, [first, first], rounding).with_lane("h0")
    if name in _TO_INTEGER:
        op = _TO_INTEGER[name]
        return e.op(ops.FROM_HALF[op] if first.lane else op, srcs, _TOWARD_ZERO)
    return functions.select_function(e, name, srcs, result_bits)


def _boolean(e: Emitter, name: str, srcs: list[Source], bits: int) -> Source:
    first = srcs[0]
    if name == "inot":
        return first.negated()
    if name == "bcsel":
        return lane_of(e.choose(first, e.raw(srcs[1], bits), e.raw(srcs[2], bits)), bits)
    if name in _TRUE_AS:
        compare = first.value.definition
        is_mask = compare is not None and compare.modifiers.get("result_type") == "m1"
        if compare and is_mask and not first.neg and name != "b2f16":
            result = "i1" if name == "b2i32" else "f1"
            if result == "i1" or compare.op is ops.FCMP:
                e.mediump &= compare.mediump
                return e.op(compare.op, compare.srcs, compare.modifiers | {"result_type": result})
        return lane_of(e.choose(first, e.pool.integer(_TRUE_AS[name]), e.pool.zero), bits)
    second = srcs[1]
    if name in ("ixor", "ine", "ieq"):
        either = e.logic(ops.LSHIFT_XOR, Source(first.value), Source(second.value))
        return either.negated() if (first.neg != second.neg) != (name == "ieq") else either
    if name not in _LOGIC:
        raise e.unsupported(f"{name} on booleans")
    if first.neg and second.neg:
        dual = "ior" if name == "iand" else "iand"
        return _boolean(e, dual, [first.negated(), second.negated()], 1).negated()
    if first.neg:
        first, second = second, first
    operands = [first, Source(second.value), e.pool.zero]
    return e.op(_LOGIC[name], operands, {"not1": "not"} if second.neg else NO_MODIFIERS)


def _other(e: Emitter, name: str, srcs: list[Source], bits: int) -> Source:
    if name in _COMPARISONS:
        if name[0] != "f":  # An integer operand would take a lane for a narrow integer.
            srcs = [e.plain(src) for src in srcs]
        return e.op(_COMPARISONS[name][0], srcs, _COMPARISONS[name][1])
    if name == "pack_32_2x16_split":
        return e.pack_halves(srcs[0], srcs[1])
    if name in ("u2u32", "i2i32"):
        return e.op(_EXTENSIONS[f"{name[0]}{bits}"], [e.plain_half(srcs[0])])
    if bits != 32:
        raise e.unsupported(f"{name} on {bits} bits")
    srcs = [e.plain(src) for src in srcs]
    first = srcs[0]
    if name in _DIRECT:
        return e.op(_DIRECT[name][0], srcs, _DIRECT[name][1])
    if name in _LOGIC:
        return e.logic(_LOGIC[name], first, srcs[1])
    if name in _SHIFTS:
        return e.op(_SHIFTS[name], [first, e.pool.zero, srcs[1]])
    if name in _EXTREMES:
        return e.op(_EXTREMES[name][0], srcs + srcs, {"cmpf": _EXTREMES[name][1]})
    if name in ("ineg", "inot"):
        return e.op(ops.ISUB, [e.pool.integer(0 if name == "ineg" else ALL_ONES), first])
    if name in ("u2u8", "i2i8"):
        return first.with_lane("b0")
    if name in ("u2u16", "i2i16", "unpack_32_2x16_split_x"):
        return first.with_lane("h0")
    if name == "unpack_32_2x16_split_y":
        return first.with_lane("h1")
    if name.startswith("extract_") and srcs[1].constant() >= 0:
        kind = name.removeprefix("extract_")
        lane = f"b{srcs[1].constant() & 3}" if kind[1] == "8" else f"h{srcs[1].constant() & 1}"
        return e.op(_EXTENSIONS[kind], [first.with_lane(lane)])
    raise e.unsupported(f"the opcode {name}")
