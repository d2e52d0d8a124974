"""The machine operations that only Valhall has."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ops import (
    ANY,
    EFFECT,
    LOAD_STORE,
    PER_THREAD,
    READS_FLOATS,
    READS_HALVES,
    STAGES,
    TAKES_COORDINATES,
    TEXTURE,
    OpTable,
)

TABLE: Final = OpTable(ops.TABLE)
_op: Final = TABLE.op

# A comparison also takes the AND or the OR of its outcome with `other != 0`.
_COMBINED: Final = "a b other; cmpf"
FCMP_OR: Final = _op("FCMP_OR.f32", _COMBINED, READS_FLOATS)
FCMP_AND: Final = _op("FCMP_AND.f32", _COMBINED, READS_FLOATS)
FCMP_OR_V2F16: Final = _op("FCMP_OR.v2f16", _COMBINED, READS_HALVES)
ICMP_OR_U32: Final = _op("ICMP_OR.u32", _COMBINED)
ICMP_AND_U32: Final = _op("ICMP_AND.u32", _COMBINED)
ICMP_OR_S32: Final = _op("ICMP_OR.s32", _COMBINED)
ICMP_AND_S32: Final = _op("ICMP_AND.s32", _COMBINED)
WITH_OR: Final = {
    ops.FCMP: FCMP_OR,
    ops.FCMP_V2F16: FCMP_OR_V2F16,
    ops.ICMP: ICMP_OR_U32,
    ops.ICMP_U32: ICMP_OR_U32,
    ops.ICMP_S32: ICMP_OR_S32,
}
WITH_AND: Final = {FCMP_OR: FCMP_AND, ICMP_OR_U32: ICMP_AND_U32, ICMP_OR_S32: ICMP_AND_S32}

# The only instructions that hold a constant.
IADD_IMM: Final = _op("IADD_IMM.i32", "a; constant")
FADD_IMM: Final = _op("FADD_IMM.f32", "a; constant")
FADD_IMM_V2F16: Final = _op("FADD_IMM.v2f16", "a; constant")

MKVEC_V2I8: Final = _op("MKVEC.v2i8", "a b high")
CUBEFACE1: Final = _op("CUBEFACE1", "x y z", TAKES_COORDINATES)
CUBEFACE2: Final = _op("CUBEFACE2_V9", "x y z", TAKES_COORDINATES)
# The address of `offset << shift` in shared or thread-local memory.
SHADDX: Final = _op("SHADDX.s64", "offset; seg shift", PER_THREAD, 2)

# A *handle* names a descriptor in one of the driver's tables. A LOAD whose `seg` is `buffer` takes
# an offset and a handle.
LEA_BUFFER: Final = _op("LEA_BUFFER", "offset handle", 0, 2, LOAD_STORE)
LEA_OUTPUT: Final = _op("LEA_BUF_IMM", "index", 0, 2, LOAD_STORE)
LD_TEX: Final = _op("LD_TEX", "xy z handle", 0, ANY, LOAD_STORE)
LEA_TEX: Final = _op("LEA_TEX", "xy z handle", 0, 3, LOAD_STORE)
# For an index or an offset that is too large for its field.
INDEXED: Final = {
    ops.LD_ATTR: _op("LD_ATTR.indexed", "vertex instance handle", 0, ANY, LOAD_STORE),
    ops.LD_VAR: _op("LD_VAR.indexed", "place offset", 0, ANY, ops.VARYING),
}

ATOM: Final = _op("ATOM", "low high; seg atomic", EFFECT | STAGES, ANY, LOAD_STORE)
ATOM_ONE: Final = _op("ATOM1", "low high; seg atomic", EFFECT, ANY, LOAD_STORE)

# The operands are the handles of the sampler and the texture, or both in the first. All else is
# staged.
_HANDLES: Final = "low high; dimension"
TEX_SINGLE: Final = _op("TEX_SINGLE", _HANDLES, STAGES, ANY, TEXTURE)
TEX_FETCH: Final = _op("TEX_FETCH", _HANDLES, STAGES, ANY, TEXTURE)
TEX_GATHER: Final = _op("TEX_GATHER", _HANDLES, STAGES, ANY, TEXTURE)
TEX_GRADIENT: Final = _op("TEX_GRADIENT", _HANDLES, STAGES, ANY, TEXTURE)

ADDRESSED: Final = (ops.LOAD, ops.STORE, ops.ST_CVT, ATOM, ATOM_ONE)
