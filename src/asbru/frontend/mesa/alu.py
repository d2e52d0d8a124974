"""Translates ALU instructions. Most have the same name and meaning in asbru.

OpenGL has no 16-bit types, so Mesa's 16-bit floats all come from `mediump`. They are tagged so,
which lets the `widen` pass give the choice of width back to asbru's back end.
"""

from __future__ import annotations

import re
from typing import Final

from asbru.frontend.mesa.intrinsics import boolean
from asbru.nir import ops
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr
from asbru.nir.op import LOAD_CONST
from asbru.nir.opcodes import find_alu_op
from asbru.source.diagnostics import SourceError

_RENAMED: Final = {
    "f2fmp": "f2f16",
    "i2fmp": "i2f16",
    "u2fmp": "u2f16",
    "f2imp": "f2i16",
    "f2ump": "f2u16",
    "i2imp": "i2i16",
    "amul": "imul",
    "b8csel": "bcsel",
    "b16csel": "bcsel",
    "b32csel": "bcsel",
    "fsat_signed_mali": "fsat_signed",
    "fclamp_pos_mali": "fclamp_pos",
    "pack_32_4x8_split": "pack_32_4x8",
}
_MASK_COMPARISON: Final = re.compile(r"(flt|fge|feq|fneu|ilt|ige|ieq|ine|ult|uge)(8|16|32)")
# Mesa computes these in 32 bits, between conversions, even when they are mediump.
_PROMOTED: Final = (ops.fsin, ops.fcos, ops.fpow, ops.fexp2, ops.flog2)


def build_alu(b: Builder, name: str, exact: bool, srcs: list[Instr], bits: int) -> Instr:
    if comparison := _MASK_COMPARISON.fullmatch(name):
        return b.bcsel(build_alu(b, comparison[1], exact, srcs, 1), b.imm_int(-1, bits), 0)
    if name in ("insert_u8", "insert_u16") and len(srcs) == 2:
        width = int(name.removeprefix("insert_u"))
        return b.ishl(b.iand(srcs[0], (1 << width) - 1), b.imul(b.u2u32(srcs[1]), width))
    op = find_alu_op(_RENAMED.get(name, name), bits)
    if op is None:
        raise SourceError(f"Mesa's opcode '{name}' is not supported", b.position)
    if op is ops.pack_32_4x8 and len(srcs) == 4:
        srcs = [b.vec(srcs)]
    if len(srcs) != len(op.inputs):
        raise SourceError(f"{name} takes {len(op.inputs)} sources, not {len(srcs)}", b.position)
    if op.inputs[0].base == "bool" and not name.startswith("b2b"):
        srcs[0] = boolean(b, srcs[0])
    # Mesa also marks the integer steps of its own lowerings exact, which means nothing for them.
    b.exact = exact and "float" in (op.output.base, op.inputs[0].base)
    b.mediump = bits == 16 or srcs[0].bits == 16
    if name == "f2f16":
        # Unlike f2fmp it must round, as in packHalf2x16, unless it only ends a promotion.
        b.mediump = _is_promoted(srcs[0])
        srcs[0].mediump |= b.mediump
    return srcs[0] if op is ops.mov else b.alu(op, srcs)


def _is_promoted(value: Instr) -> bool:
    return value.op in _PROMOTED and all(
        source.op is ops.f2f32 or source.op is LOAD_CONST for source in value.srcs
    )
