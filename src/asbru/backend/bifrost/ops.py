"""The machine operations that only Bifrost has."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ops import (
    ANY,
    EFFECT,
    FIXED_FUNCTION,
    LOAD_STORE,
    PER_THREAD,
    READS_FLOATS,
    READS_HALVES,
    STAGES,
    TAKES_COORDINATES,
    TEXTURE,
    VARYING,
    OpTable,
)

TABLE: Final = OpTable(ops.TABLE)
_op: Final = TABLE.op

# The G71 builds its reciprocals, exponentials and logarithms on these tables.
FRCP_APPROX: Final = _op("FRCP_APPROX.f32", "a")
FRSQ_APPROX: Final = _op("FRSQ_APPROX.f32", "a")
FEXP_TABLE: Final = _op("FEXP_TABLE.u4", "index")
FLOG_TABLE: Final = _op("FLOG_TABLE.f32", "a", READS_FLOATS)

MKVEC_V4I8: Final = _op("MKVEC.v4i8", "a b c d", READS_HALVES)
LD_GCLK: Final = _op("LD_GCLK.u64", "", EFFECT, 2, FIXED_FUNCTION)

# Textures. The short forms reach only the first few; TEXC takes a descriptor of what to do.
# VAR_TEX interpolates a varying and samples there.
TEXS_2D: Final = _op("TEXS_2D", "s t; texture_index sampler_index", 0, ANY, TEXTURE)
TEXS_CUBE: Final = _op("TEXS_CUBE", "s t face", 0, ANY, TEXTURE)
VAR_TEX: Final = _op("VAR_TEX", "", 0, ANY, TEXTURE)
TEXC: Final = _op("TEXC", "s t descriptor", STAGES, ANY, TEXTURE)

# LEA_ATTR gives a vertex output's address and format. Images lie in the attribute table too.
LEA_ATTR: Final = _op("LEA_ATTR", "vertex instance; index", 0, 3, LOAD_STORE)
LD_ATTR_TEX: Final = _op("LD_ATTR_TEX", "xy z image", 0, ANY, LOAD_STORE)
# For an index that is too large for its field.
INDEXED: Final = {
    ops.LD_ATTR: _op("LD_ATTR.indexed", "vertex instance index", 0, ANY, LOAD_STORE),
    LEA_ATTR: _op("LEA_ATTR.indexed", "vertex instance index", 0, 3, LOAD_STORE),
    ops.LD_VAR: _op("LD_VAR.indexed", "place index", 0, ANY, VARYING),
    ops.LD_VAR_FLAT: _op("LD_VAR_FLAT.indexed", "index", 0, ANY, VARYING),
}

AXCHG: Final = _op("AXCHG.i32", "low high", EFFECT | STAGES, ANY, LOAD_STORE)
ACMPXCHG: Final = _op("ACMPXCHG.i32", "low high", EFFECT | STAGES, ANY, LOAD_STORE)
ATOM_POST: Final = _op("ATOM_POST.i32", "a b")  # The old value, from an atomic's two results.

# Two instructions that share hidden state, and so must be the two halves of one tuple.
CUBEFACE: Final = _op("CUBEFACE1+CUBEFACE2", "x y z", TAKES_COORDINATES, 2)
SEG_ADD: Final = _op("SEG_ADD+SEG_ADD", "low high", PER_THREAD, 2)
LEA_IMAGE: Final = _op("DTSEL_IMM+LEA_ATTR_TEX", "xy z image", 0, 3, LOAD_STORE)
ATOM: Final = _op("ATOM_C_RETURN.i32+ATOM_CX", "low high a", EFFECT | STAGES, 2, LOAD_STORE)
ATOM_ONE: Final = _op("ATOM_C1_RETURN.i32+ATOM_CX", "low high", EFFECT, 2, LOAD_STORE)
