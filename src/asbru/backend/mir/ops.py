"""The machine operations that every target has, each declared once with its traits.

They have the names of Bifrost's instructions, most of which Valhall kept. A target encodes each as
it sees fit, and declares the operations that only it has.

A *message* is an instruction that a fixed-function unit carries out while the thread goes on: a
load, a store or a texture sample. Its bulk data travels in consecutive *staging* registers.
"""

from __future__ import annotations

from typing import Final

# Units. All but the first two are reached by messages.
ARITHMETIC: Final = 0
BRANCH: Final = 1
LOAD_STORE: Final = 2
VARYING: Final = 3
TEXTURE: Final = 4
FIXED_FUNCTION: Final = 5

# Traits.
EFFECT: Final = 1  # It stays even if nothing reads its results.
STAGES: Final = 2  # Sources after the named operands are staging registers.
COMMUTES: Final = 4  # Its first two operands may be swapped.
READS_FLOATS: Final = 8  # It reads its operands as numbers, so their format may change.
READS_HALVES: Final = 16  # Its operands have 16 bits.
CLAMPS: Final = 32  # It takes a `clamp` modifier.
COPIES: Final = 64  # Its result is one of its operands, bit for bit.
PER_THREAD: Final = 128  # Its result varies between threads even if its operands do not.
TAKES_COORDINATES: Final = 256  # Its operands become texture coordinates.

# What an instruction can read or write besides registers.
GLOBAL: Final = 1
SHARED: Final = 2
SCRATCH: Final = 4
SPILLS: Final = 8
COVERAGE: Final = 16
EVERYTHING: Final = 31

ANY: Final = -1


class Op:
    """`half` is the operation that does the same on 16-bit floats, if there is one.

    `operands` names them in order. After a `;` come the attributes that each instance must have.
    """

    def __init__(self, name: str, operands: str, results: int, unit: int, traits: int) -> None:
        self.name = name
        self.operands, self.needs = [part.split() for part in f"{operands};".split(";")[:2]]
        self.results = results
        self.unit = unit
        self.is_branch = unit == BRANCH
        self.is_message = unit > BRANCH
        self.is_texture = unit == TEXTURE
        self.effect = bool(traits & EFFECT)
        self.stages = bool(traits & STAGES)
        self.commutes = bool(traits & COMMUTES)
        self.reads_floats = bool(traits & READS_FLOATS)
        self.reads_halves = bool(traits & READS_HALVES)
        self.clamps = bool(traits & CLAMPS)
        self.copies = bool(traits & COPIES)
        self.is_per_thread = bool(traits & PER_THREAD) or self.is_message
        self.takes_coordinates = bool(traits & TAKES_COORDINATES) or self.is_texture
        self.is_glued = "+" in name  # It is two instructions that must issue together.
        self.half: Op | None = None

    def __repr__(self) -> str:
        return self.name


class OpTable:
    """Operations by name. A target's table starts as a copy of the shared one."""

    def __init__(self, base: OpTable | None = None) -> None:
        self.by_name: dict[str, Op] = {} if base is None else dict(base.by_name)

    def op(
        self,
        name: str,
        operands: str,
        traits: int = 0,
        results: int = 1,
        unit: int = ARITHMETIC,
        half: Op | None = None,
    ) -> Op:
        made = self.by_name[name] = Op(name, operands, results, unit, traits)
        made.half = half
        return made


TABLE: Final = OpTable()
_op: Final = TABLE.op

PHI: Final = _op("PHI", "", COPIES)  # It has a source for each predecessor.
MOV: Final = _op("MOV.i32", "a")

# Floats. There is no multiply: a * b is FMA(a, b, -0), and a lone modifier is FADD(a, -0).
_SUM: Final = COMMUTES | CLAMPS
FADD_V2F16: Final = _op("FADD.v2f16", "a b", _SUM | READS_HALVES)
FMA_V2F16: Final = _op("FMA.v2f16", "a b c", _SUM | READS_HALVES)
FMIN_V2F16: Final = _op("FMIN.v2f16", "a b", _SUM | READS_HALVES)
FMAX_V2F16: Final = _op("FMAX.v2f16", "a b", _SUM | READS_HALVES)
FROUND_V2F16: Final = _op("FROUND.v2f16", "a", READS_HALVES)
FCMP_V2F16: Final = _op("FCMP.v2f16", "a b; cmpf", READS_HALVES)
FRCP_F16: Final = _op("FRCP.f16", "a", READS_HALVES)
FRSQ_F16: Final = _op("FRSQ.f16", "a", READS_HALVES)
FADD: Final = _op("FADD.f32", "a b", _SUM | READS_FLOATS, half=FADD_V2F16)
FMA: Final = _op("FMA.f32", "a b c", _SUM | READS_FLOATS, half=FMA_V2F16)
FMIN: Final = _op("FMIN.f32", "a b", _SUM | READS_FLOATS, half=FMIN_V2F16)
FMAX: Final = _op("FMAX.f32", "a b", _SUM | READS_FLOATS, half=FMAX_V2F16)
FROUND: Final = _op("FROUND.f32", "a", READS_FLOATS, half=FROUND_V2F16)
FCMP: Final = _op("FCMP.f32", "a b; cmpf", READS_FLOATS, half=FCMP_V2F16)
FRCP: Final = _op("FRCP.f32", "a", READS_FLOATS, half=FRCP_F16)
FRSQ: Final = _op("FRSQ.f32", "a", READS_FLOATS, half=FRSQ_F16)
FMA_RSCALE: Final = _op("FMA_RSCALE.f32", "a b c exponent")  # (a * b + c) * 2^exponent
LDEXP: Final = _op("LDEXP.f32", "a exponent")
FREXPM: Final = _op("FREXPM.f32", "a", READS_FLOATS)
FREXPE: Final = _op("FREXPE.f32", "a", READS_FLOATS)

# Steps of exp2, log2, sin, cos and cube mapping.
FEXP: Final = _op("FEXP.f32", "fixed_point nan_source")
FLOGD: Final = _op("FLOGD.f32", "a", READS_FLOATS)
FADD_LSCALE: Final = _op("FADD_LSCALE.f32", "a b")
FSIN_TABLE: Final = _op("FSIN_TABLE.u6", "index")
FCOS_TABLE: Final = _op("FCOS_TABLE.u6", "index")
CUBE_SSEL: Final = _op("CUBE_SSEL", "z x face", TAKES_COORDINATES)
CUBE_TSEL: Final = _op("CUBE_TSEL", "y z face", TAKES_COORDINATES)

# Integers.
IADD: Final = _op("IADD.s32", "a b", COMMUTES)
ISUB: Final = _op("ISUB.s32", "a b")
IADD_U32: Final = _op("IADD.u32", "a b", COMMUTES)
ISUB_U32: Final = _op("ISUB.u32", "a b")
HADD_S32: Final = _op("HADD.s32", "a b", COMMUTES)
HADD_U32: Final = _op("HADD.u32", "a b", COMMUTES)
IMUL: Final = _op("IMUL.i32", "a b", COMMUTES)
IABS: Final = _op("IABS.s32", "a")
POPCOUNT: Final = _op("POPCOUNT.i32", "a")
BITREV: Final = _op("BITREV.i32", "a")
CLZ: Final = _op("CLZ.u32", "a")

# (a shifted by count) AND, OR or XOR b. Plain logic shifts by 0, and a plain shift ORs with 0.
LSHIFT_AND: Final = _op("LSHIFT_AND.i32", "a b count")
LSHIFT_OR: Final = _op("LSHIFT_OR.i32", "a b count")
LSHIFT_XOR: Final = _op("LSHIFT_XOR.i32", "a b count")
RSHIFT_AND: Final = _op("RSHIFT_AND.i32", "a b count")
RSHIFT_OR: Final = _op("RSHIFT_OR.i32", "a b count")
RSHIFT_XOR: Final = _op("RSHIFT_XOR.i32", "a b count")
ARSHIFT: Final = _op("ARSHIFT.i32", "a zero count")

# Comparisons and selects. ICMP.i32 tests only for equality. A plain MUX tests a boolean, which is 0
# or all ones.
ICMP: Final = _op("ICMP.i32", "a b; cmpf")
ICMP_S32: Final = _op("ICMP.s32", "a b; cmpf")
ICMP_U32: Final = _op("ICMP.u32", "a b; cmpf")
CSEL: Final = _op("CSEL.i32", "a b if_true if_false; cmpf")
CSEL_S32: Final = _op("CSEL.s32", "a b if_true if_false; cmpf")
CSEL_U32: Final = _op("CSEL.u32", "a b if_true if_false; cmpf")
CSEL_F32: Final = _op("CSEL.f32", "a b if_true if_false; cmpf")
MUX: Final = _op("MUX.i32", "if_zero otherwise test", COPIES)
MUX_V2I16: Final = _op("MUX.v2i16", "if_zero otherwise test")
SELECT_ON: Final = {FCMP: CSEL_F32, ICMP: CSEL, ICMP_S32: CSEL_S32, ICMP_U32: CSEL_U32}

# Conversions, and moves of halves and bytes.
F16_TO_S32: Final = _op("F16_TO_S32", "a", READS_HALVES)
F16_TO_U32: Final = _op("F16_TO_U32", "a", READS_HALVES)
F16_TO_F32: Final = _op("F16_TO_F32", "a", READS_HALVES)
F32_TO_S32: Final = _op("F32_TO_S32", "a", READS_FLOATS)
F32_TO_U32: Final = _op("F32_TO_U32", "a", READS_FLOATS)
FROM_HALF: Final = {F32_TO_S32: F16_TO_S32, F32_TO_U32: F16_TO_U32}
V2F32_TO_V2F16: Final = _op("V2F32_TO_V2F16", "low high")
S32_TO_F32: Final = _op("S32_TO_F32", "a")
U32_TO_F32: Final = _op("U32_TO_F32", "a")
S16_TO_F32: Final = _op("S16_TO_F32", "a")
U16_TO_F32: Final = _op("U16_TO_F32", "a")
S8_TO_F32: Final = _op("S8_TO_F32", "a")
U8_TO_F32: Final = _op("U8_TO_F32", "a")
S16_TO_S32: Final = _op("S16_TO_S32", "a")
U16_TO_U32: Final = _op("U16_TO_U32", "a")
S8_TO_S32: Final = _op("S8_TO_S32", "a")
U8_TO_U32: Final = _op("U8_TO_U32", "a")
MKVEC: Final = _op("MKVEC.v2i16", "low high", READS_HALVES)
SWZ: Final = _op("SWZ.v2i16", "a")

# Across the lanes of a warp: another lane's value, and a ballot.
CLPER: Final = _op("CLPER.i32", "a lane", PER_THREAD)
WMASK: Final = _op("WMASK", "condition", PER_THREAD)

# Control flow. The target is that of the block.
BRANCHZ: Final = _op("BRANCHZ.i16", "condition target; cmpf", EFFECT, 0, BRANCH)
JUMP: Final = _op("JUMP", "target", 0, 0, BRANCH)
DISCARD: Final = _op("DISCARD.f32", "a b", EFFECT | READS_FLOATS, 0)
BARRIER: Final = _op("BARRIER", "", EFFECT, 0, FIXED_FUNCTION)

# Memory. The modifier `seg` says what the address is: the two words of a global one (none), an
# offset and a buffer (ubo), or an offset and zero in shared (wls) or thread-local (tl) memory.
LOAD: Final = _op("LOAD", "low high; seg bits", 0, ANY, LOAD_STORE)
STORE: Final = _op("STORE", "low high; seg bits", EFFECT | STAGES, 0, LOAD_STORE)
ST_CVT: Final = _op("ST_CVT", "low high format", EFFECT | STAGES, 0, LOAD_STORE)

# Inputs. The immediate `index` names the attribute or varying.
LD_ATTR: Final = _op("LD_ATTR", "vertex instance; index register_format", 0, ANY, LOAD_STORE)
LD_VAR: Final = _op("LD_VAR", "place; index register_format sample", 0, ANY, VARYING)
LD_VAR_FLAT: Final = _op("LD_VAR_FLAT", "; index register_format", 0, ANY, VARYING)
LD_VAR_SPECIAL: Final = _op("LD_VAR_SPECIAL", "place", 0, ANY, VARYING)
LD_TILE: Final = _op("LD_TILE", "pixel coverage format", 0, ANY, FIXED_FUNCTION)

# The end of a fragment shader: the coverage test, depth and stencil, then each colour.
ATEST: Final = _op("ATEST", "coverage alpha", EFFECT | READS_FLOATS, 1, FIXED_FUNCTION)
ZS_EMIT: Final = _op("ZS_EMIT", "depth stencil coverage", EFFECT, 1, FIXED_FUNCTION)
BLEND: Final = _op(
    "BLEND", "coverage low high", EFFECT | STAGES | READS_FLOATS, ANY, FIXED_FUNCTION
)
