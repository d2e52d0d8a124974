"""Arithmetic, comparison, bit and conversion instructions."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins import arithmetic, fragments, geometry, matrices
from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.context import ANY, BOOLEAN, FLOAT, INTEGER, Context, Handler, Result
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr
from asbru.nir.opcodes import alu_op

# Instructions that are one opcode, by the kind of their operands. `<` swaps the operands.
_OPCODES: Final = {
    FLOAT: """
        FNegate=fneg FAdd=fadd FSub=fsub FMul=fmul FDiv=fdiv FRem=frem QuantizeToF16=fquantize2f16
        FOrdEqual=feq FUnordEqual=fequ FOrdNotEqual=fneo FUnordNotEqual=fneu FOrdLessThan=flt
        FUnordLessThan=fltu FOrdGreaterThan=<flt FUnordGreaterThan=<fltu FOrdLessThanEqual=<fge
        FUnordLessThanEqual=<fgeu FOrdGreaterThanEqual=fge FUnordGreaterThanEqual=fgeu DPdx=fddx
        DPdy=fddy DPdxFine=fddx_fine DPdyFine=fddy_fine DPdxCoarse=fddx_coarse
        DPdyCoarse=fddy_coarse""",
    INTEGER: """
        SNegate=ineg IAdd=iadd ISub=isub IMul=imul UDiv=udiv SDiv=idiv UMod=umod SRem=irem
        SMod=imod IEqual=ieq INotEqual=ine UGreaterThan=<ult SGreaterThan=<ilt
        UGreaterThanEqual=uge SGreaterThanEqual=ige ULessThan=ult SLessThan=ilt
        ULessThanEqual=<uge SLessThanEqual=<ige BitwiseOr=ior BitwiseXor=ixor BitwiseAnd=iand
        Not=inot BitReverse=bitfield_reverse""",
    BOOLEAN: "LogicalNotEqual=ixor LogicalOr=ior LogicalAnd=iand LogicalNot=inot",
}
_SHIFTS: Final = {
    "ShiftRightLogical": "ushr",
    "ShiftRightArithmetic": "ishr",
    "ShiftLeftLogical": "ishl",
}
_CONVERSIONS: Final = {
    "ConvertFToU": "f2u",
    "ConvertFToS": "f2i",
    "ConvertSToF": "i2f",
    "ConvertUToF": "u2f",
    "UConvert": "u2u",
    "SConvert": "i2i",
    "FConvert": "f2f",
}
_ROUND_TO_EVEN: Final = 0
_ROUND_TO_ZERO: Final = 1


def alike(c: Context, i: Instruction, kind: str, count: int, first: int = 2) -> list[Instr]:
    """Reads `count` operands, which must have one size and width."""
    values = [c.vector(i, first + number, kind) for number in range(count)]
    _check_widths(i, values)
    if any(value.components != values[0].components for value in values):
        raise i.error("the operands differ in size")
    return values


def _check_widths(i: Instruction, values: list[Instr]) -> None:
    if any(value.bits != values[0].bits for value in values):
        raise i.error("the operands differ in width")


def _simple(kind: str, spelling: str) -> Handler:
    opcode = alu_op(spelling.lstrip("<"))
    count = len(opcode.inputs)
    compares = opcode.output.bits == 1

    def translate(c: Context, i: Instruction) -> Result:
        values = alike(c, i, kind, count)
        if opcode.inputs[0].bits not in (0, values[0].bits):
            raise i.error(f"{values[0].bits}-bit operands are not supported")
        if compares:
            # A boolean has no precision of its own to be decorated with.
            c.b.mediump = all(c.data(i, id).mediump for id in i.words[2:4])
        return c.b.alu(opcode, values[::-1] if spelling[0] == "<" else values)

    return translate


def _shift(c: Context, i: Instruction) -> Result:
    value = c.vector(i, 2, INTEGER)
    return c.b.alu(alu_op(_SHIFTS[i.name]), [value, c.words(i, 3, INTEGER, value.components)])


def _convert(c: Context, i: Instruction) -> Result:
    family, type = _CONVERSIONS[i.name], c.result_type(i)
    value = c.vector(i, 2, FLOAT if family[0] == "f" else INTEGER)
    if not type.is_numeric or type.bits not in ((16, 32) if family[2] == "f" else (8, 16, 32, 64)):
        raise i.error(f"the result cannot be a {type}")
    rounding = c.module.decorations(i.word(1)).get("FPRoundingMode")
    if rounding == _ROUND_TO_ZERO and family == "f2f" and type.bits == 16:
        return c.b.f2f16_rtz(value)
    if rounding is not None and (rounding != _ROUND_TO_EVEN or family[2] != "f"):
        raise i.error("this FPRoundingMode is not supported")
    return c.b.alu(alu_op(f"{family}{type.bits}"), [value])


def _halves(b: Builder, value: Instr) -> list[Instr]:
    if value.bits == 64:
        return [b.unpack_64_2x32_split_x(value), b.unpack_64_2x32_split_y(value)]
    if value.bits == 32:
        return [b.unpack_32_2x16_split_x(value), b.unpack_32_2x16_split_y(value)]
    return [b.u2u8(value), b.u2u8(b.ushr(value, 8))]


def _joined(b: Builder, low: Instr, high: Instr) -> Instr:
    if low.bits == 32:
        return b.pack_64_2x32_split(low, high)
    if low.bits == 16:
        return b.pack_32_2x16_split(low, high)
    return b.ior(b.u2u16(low), b.ishl(b.u2u16(high), 8))


def _bitcast(c: Context, i: Instruction) -> Result:
    b, value, type = c.b, c.vector(i, 2), c.result_type(i)
    if value.components * value.bits != type.rows * type.bits or 1 in (value.bits, type.bits):
        raise i.error(f"the operand has not the size of a {type}")
    if value.bits == type.bits:
        return value
    b.mediump = False
    parts = b.channels(value)
    while parts[0].bits > type.bits:
        parts = [half for part in parts for half in _halves(b, part)]
    while parts[0].bits < type.bits:
        parts = [_joined(b, parts[n], parts[n + 1]) for n in range(0, len(parts), 2)]
    return b.vec(parts)


def _bit_field(c: Context, i: Instruction) -> Result:
    count = 2 if i.name == "BitFieldInsert" else 1
    values = alike(c, i, INTEGER, count)
    if values[0].bits != 32:
        raise i.error("only 32-bit operands are supported")
    values += [c.words(i, 2 + count, INTEGER, 1), c.words(i, 3 + count, INTEGER, 1)]
    if count == 2:
        return c.b.alu(alu_op("bitfield_insert"), values)
    return c.b.alu(alu_op("ibitfield_extract" if "S" in i.name else "ubitfield_extract"), values)


def _bit_count(c: Context, i: Instruction) -> Result:
    count, bits = c.b.bit_count(c.vector(i, 2, INTEGER)), c.result_type(i).bits
    return count if bits == 32 else c.b.alu(alu_op(f"u2u{bits}"), [count])


def _extended(c: Context, i: Instruction) -> Result:
    b = c.b
    x, y = alike(c, i, INTEGER, 2)
    if i.name.endswith("MulExtended"):
        return [b.imul(x, y), b.umul_high(x, y) if i.name[0] == "U" else b.imul_high(x, y)]
    low = b.iadd(x, y) if i.name == "IAddCarry" else b.isub(x, y)
    wrapped = b.ult(low, x) if i.name == "IAddCarry" else b.ult(x, y)
    return [low, b.alu(alu_op(f"b2i{x.bits}"), [wrapped])]


def _product(c: Context, i: Instruction) -> Result:
    """Translates the products that take or give a matrix."""
    b, name = c.b, i.name
    left = c.matrix(i, 2) if name.startswith("Matrix") else [c.vector(i, 2, FLOAT)]
    right = c.matrix(i, 3) if name.endswith("Matrix") else [c.vector(i, 3, FLOAT)]
    _check_widths(i, left + right)
    inner = 1 if name.endswith("Scalar") else len(left) if len(left) > 1 else left[0].components
    if name == "OuterProduct":
        return matrices.outer_product(b, left[0], right[0])
    if right[0].components != inner:
        raise i.error("the sizes of the operands do not agree")
    if name.endswith("Scalar"):
        return [b.fmul(column, right[0]) for column in left]
    if name == "VectorTimesMatrix":
        return matrices.vector_times_matrix(b, left[0], right)
    return matrices.matrix_times_matrix(b, left, right)


def _select(c: Context, i: Instruction) -> Result:
    type, condition = c.result_type(i), c.vector(i, 2, BOOLEAN)
    if condition.components > 1 and (type.columns > 1 or condition.components != type.rows):
        raise i.error(f"the condition does not suit a {type}")
    pairs = zip(c.vectors(i, 3, type), c.vectors(i, 4, type), strict=True)
    return [c.b.bcsel(condition, chosen, other) for chosen, other in pairs]


def _float_pair(c: Context, i: Instruction) -> Result:
    x, y = alike(c, i, FLOAT, 2)
    return geometry.dot(c.b, x, y) if i.name == "Dot" else arithmetic.float_mod(c.b, x, y)


def _float_query(c: Context, i: Instruction) -> Result:
    x = c.vector(i, 2, FLOAT)
    if i.name.startswith("Fwidth"):
        suffix = i.name.removeprefix("Fwidth").lower()
        return fragments.width(suffix and f"_{suffix}")(c.b, x)
    return arithmetic.is_nan(c.b, x) if i.name == "IsNan" else arithmetic.is_infinite(c.b, x)


def _logical(c: Context, i: Instruction) -> Result:
    if i.name == "LogicalEqual":
        x, y = alike(c, i, BOOLEAN, 2)
        return c.b.inot(c.b.ixor(x, y))
    operation = "ior" if i.name == "Any" else "iand"
    return arithmetic.reduce_components(c.b, operation, c.vector(i, 2, BOOLEAN))


def _transpose(c: Context, i: Instruction) -> Result:
    return matrices.transpose(c.b, c.matrix(i, 2))


def _expect(c: Context, i: Instruction) -> Result:
    return c.vector(i, 2, ANY) if i.name == "ExpectKHR" else None


def handlers() -> dict[str, Handler]:
    table: dict[str, Handler] = {
        " ".join(_SHIFTS): _shift,
        " ".join(_CONVERSIONS): _convert,
        "Bitcast": _bitcast,
        "BitFieldInsert BitFieldSExtract BitFieldUExtract": _bit_field,
        "BitCount": _bit_count,
        "IAddCarry ISubBorrow UMulExtended SMulExtended": _extended,
        "VectorTimesScalar MatrixTimesScalar VectorTimesMatrix": _product,
        "MatrixTimesVector MatrixTimesMatrix OuterProduct": _product,
        "Select": _select,
        "Dot FMod": _float_pair,
        "IsNan IsInf Fwidth FwidthFine FwidthCoarse": _float_query,
        "LogicalEqual Any All": _logical,
        "Transpose": _transpose,
        "ExpectKHR AssumeTrueKHR": _expect,
    }
    for kind, entries in _OPCODES.items():
        for entry in entries.split():
            name, _, spelling = entry.partition("=")
            table[name] = _simple(kind, spelling)
    return table
