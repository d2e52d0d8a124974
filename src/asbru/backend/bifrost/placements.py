"""The ways to issue an instruction: as itself, or as an equivalent on the other unit.

A Bifrost core issues a *tuple* each cycle: one instruction on its FMA unit and one on its ADD unit.
Many operations exist on only one of them, so the scheduler gains from knowing, for example, that

    FMA a, 2.0, -0    on the FMA unit    is    FADD a, a    on the ADD unit.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.bifrost import ops as bifrost
from asbru.backend.bifrost.encodings import encodings
from asbru.backend.bifrost.optimise.scales import as_scaling
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.ir import CONSTANT, IGNORED, NO_MODIFIERS, REGISTER, Instr, Source, Value
from asbru.backend.mir.pool import ALL_ONES, ONE, ONE_IN_EACH_HALF, SIGN, OperandPool
from asbru.isa.bifrost.encoding.selectors import has_free_zero
from asbru.isa.bifrost.encoding.table import Spec

FMA_ONLY: Final = 0
ADD_ONLY: Final = 1
EITHER: Final = 2
BOTH: Final = 3

_VECTOR_SIZES: Final = ("none", "none", "v2", "v3", "v4")
_MASK_LANES: Final = {0xFF: (ops.U8_TO_U32, "b"), 0xFFFF: (ops.U16_TO_U32, "h")}
_WITH_IMMEDIATE_INDEX: Final = (ops.LD_ATTR, bifrost.LEA_ATTR, ops.LD_VAR, ops.LD_VAR_FLAT)
_NAMED_BY_FORMAT: Final = (bifrost.TEXS_2D, bifrost.TEXS_CUBE, bifrost.VAR_TEX)
_AND: Final = (ops.LSHIFT_AND, ops.RSHIFT_AND)
_OR: Final = (ops.LSHIFT_OR, ops.RSHIFT_OR)
_SCALED_SUM: Final = "FADD_RSCALE.f32"  # (a + b) * 2^c
_ZERO_TESTS: Final = {
    (op, condition): test
    for compare, conditions, test in [
        (ops.ICMP, ("eq", "ne"), "int_zero"),
        (ops.FCMP, ("eq", "ne"), "fp_zero"),
        (ops.ICMP_S32, ("lt", "ge"), "neg"),
    ]
    for op in (compare, ops.SELECT_ON[compare])
    for condition in conditions
}
# The constants that a comparison can give, with its name and modifiers.
_TRUTH_VALUES: Final = {
    1: ("FCMP.f32", {"cmpf": "eq"}),
    ALL_ONES: ("FCMP.f32", {"cmpf": "eq", "result_type": "m1"}),
    ONE: ("FCMP.f32", {"cmpf": "eq", "result_type": "f1"}),
    ONE_IN_EACH_HALF: ("FCMP.v2f16", {"cmpf": "eq", "result_type": "f1"}),
}


class Placement:
    """An instruction on one unit. `words` is what the FAU must bring.

    With `takes_t`, the first operand is the result of the instruction that it is glued to.
    With `clears`, it moves zero, which any word of the tuple's gives when taken from itself.
    """

    def __init__(self, spec: Spec, modifiers: dict[str, str], srcs: list[Source]) -> None:
        self.takes_t = False
        self.clears = False
        self.spec = spec
        self.modifiers = modifiers
        self.srcs = srcs
        self.words: list[Value] = []
        for index, src in enumerate(srcs):
            if src.value.kind == REGISTER or src.value.kind == IGNORED:
                continue
            if not is_free_zero(spec, index, src.value) and src.value not in self.words:
                self.words.append(src.value)


class Placements:
    """`glued` ones go together in one tuple; otherwise either will do."""

    def __init__(self, fma: Placement | None, add: Placement | None, glued: bool = False) -> None:
        self.fma = fma
        self.add = add
        self.glued = glued

    @property
    def units(self) -> int:
        if self.fma is None or self.add is None:
            return ADD_ONLY if self.fma is None else FMA_ONLY
        return BOTH if self.glued else EITHER


def is_free_zero(spec: Spec, operand: int, value: Value) -> bool:
    return value.kind == CONSTANT and value.number == 0 and has_free_zero(spec, operand)


def _placed(name: str, srcs: list[Source], modifiers: dict[str, str]) -> Placements:
    found = encodings(name, srcs, modifiers)
    fma, add = found[0], found[1]
    return Placements(
        None if fma is None else Placement(fma.spec, fma.modifiers, srcs),
        None if add is None else Placement(add.spec, add.modifiers, srcs),
    )


def placements_of(instr: Instr, job: Job) -> Placements:
    """They hold until the instruction changes."""
    op, staged = instr.op, instr.staged
    srcs = instr.srcs[:-staged] if staged else instr.srcs
    if op.is_glued:
        return _glued(instr, srcs, job.pool)
    if op.is_message:
        return _message(instr, srcs)
    if op is ops.CLPER and not job.target.gpu.has_clper:
        return _placed("CLPER_OLD.i32", srcs, NO_MODIFIERS)
    found = _placed(op.name, srcs, instr.modifiers)
    if op is ops.FADD or op is ops.MOV:
        _spare_fau(instr, found, job.pool)
    elif found.fma is None or found.add is None:
        other = _equivalent(instr, job.pool)
        if other is not None:
            found.fma, found.add = found.fma or other.fma, found.add or other.add
    assert found.fma is not None or found.add is not None, f"{op} cannot be encoded"
    return found


def _spare_fau(instr: Instr, found: Placements, pool: OperandPool) -> None:
    """Finds forms that need no constant, and so can issue beside a reader of uniforms."""
    constant = instr.srcs[-1].constant()
    if instr.op is ops.FADD and constant == SIGN:
        operand = instr.srcs[0]
        found.add = _placed(ops.FMAX.name, [operand, operand], instr.modifiers).add or found.add
    elif instr.op is ops.MOV and constant in _TRUTH_VALUES:
        name, test = _TRUTH_VALUES[constant]
        found.fma = _placed(name, [pool.zero, pool.zero], test).fma
    elif instr.op is ops.MOV and constant == 0:
        assert found.add is not None
        found.add.words, found.add.clears = [], True


def _message(instr: Instr, srcs: list[Source]) -> Placements:
    """The instruction set spells sizes, formats and the kind of index as part of the name."""
    name, modifiers = instr.op.name.removesuffix(".indexed"), dict(instr.modifiers)
    if instr.components > 1:
        modifiers["vecsize"] = _VECTOR_SIZES[instr.components]
    if instr.bits:
        name += f".i{instr.bits}"
        if instr.op is ops.LOAD and instr.bits in (8, 16):
            modifiers |= {"lane_dest": "w0", "extend": "zext"}
    elif instr.op in _WITH_IMMEDIATE_INDEX:
        name += "_IMM"
    elif instr.op is ops.LD_TILE:
        del modifiers["register_format"]  # The conversion descriptor says.
    elif instr.op in _NAMED_BY_FORMAT:
        name += "." + modifiers.pop("register_format", "f32")
    found = _placed(name, srcs, modifiers)
    assert found.add is not None, f"{name} cannot be encoded"
    return found


def unit_loads(instrs: list[Instr], job: Job) -> list[int]:
    """How many instructions are FMA_ONLY, ADD_ONLY, EITHER and BOTH."""
    loads = [0, 0, 0, 0]
    for instr in instrs:
        loads[placements_of(instr, job).units] += 1
    return loads


def _glued(instr: Instr, srcs: list[Source], pool: OperandPool) -> Placements:
    op, modifiers = instr.op, instr.modifiers
    first, _, second = op.name.partition("+")
    if op is bifrost.SEG_ADD:
        fma, add = _placed(first, srcs[:1], modifiers).fma, _placed(first, srcs[1:], modifiers).add
    elif op is bifrost.ATOM or op is bifrost.ATOM_ONE:
        fma = _placed(first, srcs, modifiers).fma
        add = _placed(second, [*srcs, pool.ignored][:3], NO_MODIFIERS).add
    elif op is bifrost.CUBEFACE:
        fma, add = _placed(first, srcs, modifiers).fma, _placed(second, [pool.ignored], {}).add
    else:
        fma = _placed(first, srcs[:1], {"table": "attribute_1"}).fma
        add = _placed(second, [pool.ignored, *srcs[1:]], modifiers).add
    assert fma is not None and add is not None
    add.takes_t = op is bifrost.CUBEFACE or op is bifrost.LEA_IMAGE
    return Placements(fma, add, glued=True)


def _equivalent(instr: Instr, pool: OperandPool) -> Placements | None:
    op, srcs, modifiers, zero = instr.op, instr.srcs, instr.modifiers, pool.zero
    if op is ops.FMA:
        return _scaling_on_add(instr, pool)
    if op is ops.FMA_RSCALE and srcs[1].constant() == ONE:
        return _placed(_SCALED_SUM, [srcs[0], *srcs[2:]], modifiers)
    if op is ops.CSEL or op is ops.CSEL_S32 or op is ops.CSEL_F32:
        return _select_on_add(instr)
    if op in _AND or op in _OR:
        return _logic_on_add(instr, pool)
    if (op is ops.IADD or op is ops.ISUB) and not modifiers:
        return _placed("IADDC.i32" if op is ops.IADD else "ISUBB.i32", [*srcs, zero], modifiers)
    if op is ops.MUX and not modifiers:
        return _placed(ops.CSEL.name, [srcs[2], zero, srcs[0], srcs[1]], {"cmpf": "eq"})
    if op in ops.SELECT_ON and op is not ops.FCMP:
        true = pool.integer(ALL_ONES if modifiers.get("result_type") == "m1" else 1)
        return _placed(ops.SELECT_ON[op].name, [*srcs, true, zero], {"cmpf": modifiers["cmpf"]})
    if op is ops.SWZ:
        halves = [srcs[0].with_lane("h" + digit) for digit in (srcs[0].lane[1], srcs[0].lane[-1])]
        return _placed(ops.MKVEC.name, halves, NO_MODIFIERS)
    if (op is ops.FMIN or op is ops.FMAX) and not modifiers:
        # Against a constant other than zero, the comparison treats NaN and -0 as FMIN does.
        value, bound = srcs if srcs[1].constant() >= 0 else srcs[::-1]
        if 0 < bound.constant() & ~SIGN < 0x7F800000 and bound.constant() >= 0:
            test = {"cmpf": "lt" if op is ops.FMIN else "gt"}
            return _placed(ops.CSEL_F32.name, [value, bound, value, bound], test)
    return None


def _scaling_on_add(fma: Instr, pool: OperandPool) -> Placements | None:
    scaling = as_scaling(fma, pool)
    if scaling is None:
        return None
    value, addend, exponent = scaling.value, scaling.addend, scaling.exponent
    if addend.constant() == SIGN:
        if exponent == 1:
            return _placed(ops.FADD.name, [value, value], fma.modifiers)
        if value.is_plain and not fma.modifiers:
            return _placed(ops.LDEXP.name, [value, pool.integer(exponent)], NO_MODIFIERS)
        addend, exponent = value, exponent - 1
    return _placed(_SCALED_SUM, [value, addend, pool.integer(exponent)], fma.modifiers)


def _select_on_add(select: Instr) -> Placements | None:
    test = zero_test(select)
    if not test:
        return None
    tested, _, if_true, if_false = select.srcs
    picks = [if_true, if_false] if select.modifiers["cmpf"] in ("eq", "lt") else [if_false, if_true]
    return _placed(ops.MUX.name, [*picks, tested], {"mux": test})


def zero_test(instr: Instr) -> str:
    """The test of MUX's that a comparison or a CSEL makes, or whose opposite it makes, if any."""
    is_zero = instr.srcs[1].constant() == 0
    return _ZERO_TESTS.get((instr.op, instr.modifiers["cmpf"]), "") if is_zero else ""


def _logic_on_add(instr: Instr, pool: OperandPool) -> Placements | None:
    first, second, count = instr.srcs
    is_and, shift = instr.op in _AND, count.constant()
    if shift > 0 and instr.op in (ops.LSHIFT_AND, ops.LSHIFT_OR):
        is_double = shift == 1 and not is_and and second.constant() == 0
        return (
            _placed(ops.IADD.name, [first, first], {})
            if is_double and not instr.modifiers
            else None
        )
    if shift >= 0 and not instr.modifiers:
        mask = second.constant() if is_and else -1
        if not is_and and second.constant() == 0:
            mask = ALL_ONES >> shift
        if mask in _MASK_LANES and shift < 32 and shift % mask.bit_length() == 0:
            op, prefix = _MASK_LANES[mask]
            return _placed(op.name, [first.with_lane(f"{prefix}{shift // mask.bit_length()}")], {})
    if shift != 0 or "not_result" in instr.modifiers:
        return None
    # MUX.bit(a, b, c) takes a where c has ones, and b elsewhere.
    if is_and:
        picks = [pool.zero, first] if instr.modifiers else [first, pool.zero]
        return _placed(ops.MUX.name, [*picks, second], {"mux": "bit"})
    picks = [first, pool.integer(ALL_ONES)] if instr.modifiers else [second, first]
    return _placed(ops.MUX.name, [*picks, second], {"mux": "bit"})
