"""GLSL.std.450, by way of the built-in function library."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins import library
from asbru.frontend.builtins.overload import Overload, Value
from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.grammar import GLSL_STD_450
from asbru.frontend.spirv.context import FLOAT, INTEGER, Context, Handler, Result, kind_of
from asbru.nir.access import add_access
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr
from asbru.nir.opcodes import alu_op
from asbru.source.types import Type

# Where the GLSL name is not just this one with a small first letter. After `:` comes the type
# that integer operands are taken as.
_RENAMES: Final = """
    FAbs=abs SAbs=abs:int FSign=sign SSign=sign:int Atan2=atan InverseSqrt=inversesqrt
    MatrixInverse=inverse FMin=min UMin=min:uint SMin=min:int FMax=max UMax=max:uint SMax=max:int
    FClamp=clamp UClamp=clamp:uint SClamp=clamp:int FMix=mix SmoothStep=smoothstep
    FaceForward=faceforward FindILsb=findLSB:uint FindSMsb=findMSB:int FindUMsb=findMSB:uint
    NMin=min NMax=max NClamp=clamp Ldexp=ldexp:int"""
_RENAMED: Final = dict(entry.split("=") for entry in _RENAMES.split())
# These expansions hold at any width. Others get 32-bit operands, marked as mediump.
_ANY_WIDTH: Final = """
    abs sign min max clamp mix fma floor ceil trunc round roundEven fract sqrt inversesqrt exp2
    log2 exp log sin cos pow radians degrees smoothstep cross reflect faceforward"""


def _accepts(overload: Overload, arguments: list[Type], integers: str) -> bool:
    return len(overload.parameters) == len(arguments) and all(
        parameter.rows == argument.rows
        and parameter.columns == argument.columns
        and argument.is_numeric
        and parameter.base == (integers if kind_of(argument) == INTEGER else kind_of(argument))
        for parameter, argument in zip(overload.parameters, arguments, strict=True)
    )


def _resized(b: Builder, value: Instr, bits: int, family: str) -> Instr:
    return value if value.bits == bits else b.alu(alu_op(f"{family}{bits}"), [value])


def _call(c: Context, i: Instruction, spelled: str) -> Result:
    b = c.b
    name, _, integers = _RENAMED.get(spelled, spelled[0].lower() + spelled[1:]).partition(":")
    operands = [c.data(i, id) for id in i.words[4:]]
    given = [operand.type for operand in operands]
    candidates = library.every_overload(name)
    overload = next((o for o in candidates if _accepts(o, given, integers or "uint")), None)
    if overload is None:
        raise i.error(f"{spelled} cannot take ({', '.join([type.name for type in given])})")
    widths = {type.bits for type in given}
    widen = name not in _ANY_WIDTH.split()
    if (widen and 64 in widths) or (not widen and len(widths) > 1):
        raise i.error(f"{spelled} cannot take operands of these widths")
    b.mediump = b.mediump or (widen and given[0].base == "float16")
    arguments: list[Value] = []
    for operand in operands:
        vectors = c.whole(i, operand)
        if widen:
            family = (
                "f2f" if kind_of(operand.type) == FLOAT else "i2i" if integers == "int" else "u2u"
            )
            vectors = [_resized(b, vector, 32, family) for vector in vectors]
        arguments.append(vectors if operand.type.columns > 1 else vectors[0])
    result = library.emit(b, overload, arguments)
    assert result is not None
    type = c.result_type(i)
    if not widen or type.base not in ("float16", "int16", "uint16"):
        return result
    family = "f2f" if type.base == "float16" else "i2i"
    return [
        _resized(b, part, 16, family) for part in (result if isinstance(result, list) else [result])
    ]


def _split(c: Context, i: Instruction, spelled: str) -> Result:
    """Modf and Frexp, which give their second result in a struct or through a pointer."""
    b, x = c.b, c.vector(i, 4, FLOAT)
    if spelled.startswith("Modf"):
        second = b.ftrunc(x)
        first = b.fadd(x, b.fneg(second))
    else:
        b.mediump = False
        wide = _resized(b, x, 32, "f2f")
        first, second = _resized(b, b.frexp_sig(wide), x.bits, "f2f"), b.frexp_exp(wide)
    if spelled.endswith("Struct"):
        return [first, second]
    target = c.pointer(i, 5)
    leaves = c.types.leaves(i, target.type)
    if leaves != [target.type] or (leaves[0].rows, leaves[0].bits) != (x.components, second.bits):
        raise i.error(f"{spelled} cannot store to a {target.type}")
    add_access(b.store_deref(c.deref(i, target), second), target.access)
    return first


def _interpolate(c: Context, i: Instruction, place: str) -> Result:
    pointer = c.pointer(i, 4)
    type = pointer.type
    if c.shader.stage != "fragment" or kind_of(type) != FLOAT or type.columns > 1:
        raise i.error("only a fragment shader's float inputs can be interpolated")
    sources: list[Instr] = [c.deref(i, pointer)]
    if place != "centroid":
        sources.append(c.words(i, 5, FLOAT, 2) if place == "offset" else c.words(i, 5, INTEGER, 1))
    return c.b.intrinsic(f"interp_deref_at_{place}", sources, type.rows, type.bits)


def _extended(c: Context, i: Instruction) -> Result:
    instruction_set = c.module.imports.get(i.word(2), f"%{i.word(2)}")
    if instruction_set != "GLSL.std.450":
        raise i.error(f"the instruction set {instruction_set} is not supported")
    spelled = GLSL_STD_450.get(i.word(3))
    if spelled is None:
        raise i.error(f"GLSL.std.450 has no instruction {i.word(3)}")
    if spelled.startswith(("Modf", "Frexp")):
        return _split(c, i, spelled)
    if spelled.startswith("InterpolateAt"):
        return _interpolate(c, i, spelled.removeprefix("InterpolateAt").lower())
    return _call(c, i, spelled)


def handlers() -> dict[str, Handler]:
    return {"ExtInst": _extended}
