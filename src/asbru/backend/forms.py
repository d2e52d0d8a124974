"""The ways to issue an instruction: as itself, or as an equivalent on the other unit."""

from __future__ import annotations

from typing import Final

from asbru.backend.encodings import encodings
from asbru.backend.mir import CONSTANT, IGNORED, NO_MODIFIERS, REGISTER, Instr, Source, Value
from asbru.backend.words import ALL_ONES, SIGN, Words
from asbru.isa.bifrost.encoding.selectors import has_free_zero
from asbru.isa.bifrost.encoding.table import Spec

FMA_ONLY: Final = 0
ADD_ONLY: Final = 1
EITHER: Final = 2
BOTH: Final = 3

_VECTOR_SIZES: Final = ("none", "none", "v2", "v3", "v4")
_MASK_LANES: Final = {0xFF: ("U8_TO_U32", "b"), 0xFFFF: ("U16_TO_U32", "h")}
_OPERATIONS_WITH_EQUIVALENTS: Final = ("IADD", "ISUB", "MUX", "ICMP", "FMIN", "FMAX", "SWZ")


class Form:
    """An instruction on one unit. `words` is what the FAU must bring.

    With `takes_t`, the first operand is the result of the form that it is glued to.
    """

    __slots__ = ("modifiers", "spec", "srcs", "takes_t", "words")

    def __init__(self, spec: Spec, modifiers: dict[str, str], srcs: list[Source]) -> None:
        self.takes_t = False
        self.spec = spec
        self.modifiers = modifiers
        self.srcs = srcs
        self.words: list[Value] = []
        for index, src in enumerate(srcs):
            if src.value.kind == REGISTER or src.value.kind == IGNORED:
                continue
            if not is_free_zero(spec, index, src.value) and src.value not in self.words:
                self.words.append(src.value)


class Forms:
    """`glued` forms go together in one tuple; otherwise either will do."""

    __slots__ = ("add", "fma", "glued")

    def __init__(self, fma: Form | None, add: Form | None, glued: bool = False) -> None:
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


def _forms(name: str, srcs: list[Source], modifiers: dict[str, str]) -> Forms:
    found = encodings(name, srcs, modifiers)
    fma, add = found[0], found[1]
    return Forms(
        None if fma is None else Form(fma.spec, fma.modifiers, srcs),
        None if add is None else Form(add.spec, add.modifiers, srcs),
    )


def forms_of(instr: Instr, words: Words) -> Forms:
    """They hold until the instruction changes."""
    if "+" in instr.name:
        return _glued(instr, words)
    srcs = instr.srcs[: -instr.staged] if instr.staged else instr.srcs
    modifiers = instr.modifiers
    if instr.components > 1:
        modifiers = modifiers | {"vecsize": _VECTOR_SIZES[instr.components]}
    forms = _forms(instr.name, srcs, modifiers)
    if forms.fma is None or forms.add is None:
        other = _equivalent(instr, words)
        if other is not None:
            forms.fma, forms.add = forms.fma or other.fma, forms.add or other.add
    assert forms.fma is not None or forms.add is not None, f"{instr.name} cannot be encoded"
    return forms


def unit_loads(instrs: list[Instr], words: Words) -> list[int]:
    """How many instructions are FMA_ONLY, ADD_ONLY, EITHER and BOTH."""
    loads = [0, 0, 0, 0]
    for instr in instrs:
        loads[forms_of(instr, words).units] += 1
    return loads


def _glued(instr: Instr, words: Words) -> Forms:
    first, _, second = instr.name.partition("+")
    srcs = instr.srcs[: len(instr.srcs) - instr.staged]
    modifiers = instr.modifiers
    if first == "SEG_ADD":
        fma, add = _forms(first, srcs[:1], modifiers).fma, _forms(first, srcs[1:], modifiers).add
    elif first.startswith("ATOM_C"):
        fma = _forms(first, srcs, modifiers).fma
        add = _forms(second, [*srcs, words.ignored][:3], NO_MODIFIERS).add
    elif first == "CUBEFACE1":
        fma, add = _forms(first, srcs, modifiers).fma, _forms(second, [words.ignored], {}).add
    else:
        fma = _forms(first, srcs[:1], {"table": "attribute_1"}).fma
        add = _forms(second, [words.ignored, *srcs[1:]], modifiers).add
    assert fma is not None and add is not None
    add.takes_t = first in ("CUBEFACE1", "DTSEL_IMM")
    return Forms(fma, add, glued=True)


def _equivalent(instr: Instr, words: Words) -> Forms | None:
    name, srcs, modifiers, zero = instr.name, instr.srcs, instr.modifiers, words.zero
    if name == "FMA.f32":
        return _scaling_on_add(instr, words)
    if "SHIFT_" in name:
        return _logic_on_add(instr, words)
    family, _, kind = name.partition(".")
    if family not in _OPERATIONS_WITH_EQUIVALENTS:
        return None
    if name in ("IADD.s32", "ISUB.s32") and not modifiers:
        return _forms("IADDC.i32" if family == "IADD" else "ISUBB.i32", [*srcs, zero], modifiers)
    if name == "MUX.i32" and not modifiers:
        return _forms("CSEL.i32", [srcs[2], zero, srcs[0], srcs[1]], {"cmpf": "eq"})
    if family == "ICMP":
        true = words.integer(ALL_ONES if modifiers.get("result_type") == "m1" else 1)
        return _forms("CSEL." + kind, [*srcs, true, zero], {"cmpf": modifiers["cmpf"]})
    if family == "SWZ":
        halves = [srcs[0].with_lane("h" + digit) for digit in (srcs[0].lane[1], srcs[0].lane[-1])]
        return _forms("MKVEC.v2i16", halves, NO_MODIFIERS)
    if name in ("FMIN.f32", "FMAX.f32") and not modifiers:
        # Against a constant other than zero, the comparison treats NaN and -0 as FMIN does.
        value, bound = srcs if srcs[1].constant() >= 0 else srcs[::-1]
        if 0 < bound.constant() & ~SIGN < 0x7F800000 and bound.constant() >= 0:
            test = {"cmpf": "lt" if family == "FMIN" else "gt"}
            return _forms("CSEL.f32", [value, bound, value, bound], test)
    return None


def _scaling_on_add(fma: Instr, words: Words) -> Forms | None:
    if fma.srcs[2].constant() != SIGN:
        return None
    value, factor = fma.srcs[0], fma.srcs[1]
    if factor.constant() < 0:
        value, factor = factor, value
    bits = factor.constant()
    exponent = (bits >> 23 & 255) - 127
    if bits < 0 or bits & 0x7FFFFF or not -127 < exponent < 128:
        return None
    value = value.negated() if bits & SIGN else value
    if exponent == 1:
        return _forms("FADD.f32", [value, value], fma.modifiers)
    if value.is_plain and not fma.modifiers:
        return _forms("LDEXP.f32", [value, words.integer(exponent)], NO_MODIFIERS)
    return _forms("FADD_RSCALE.f32", [value, value, words.integer(exponent - 1)], fma.modifiers)


def _logic_on_add(instr: Instr, words: Words) -> Forms | None:
    first, second, count = instr.srcs
    operation, shift = instr.name[7:-4], count.constant()
    if shift > 0 and instr.name[0] == "L":
        is_double = shift == 1 and operation == "OR" and second.constant() == 0
        return _forms("IADD.s32", [first, first], {}) if is_double and not instr.modifiers else None
    if shift >= 0 and not instr.modifiers:
        mask = second.constant() if operation == "AND" else -1
        if operation == "OR" and second.constant() == 0:
            mask = ALL_ONES >> shift
        if mask in _MASK_LANES and shift < 32 and shift % mask.bit_length() == 0:
            name, prefix = _MASK_LANES[mask]
            return _forms(name, [first.with_lane(f"{prefix}{shift // mask.bit_length()}")], {})
    if shift != 0 or operation == "XOR" or "not_result" in instr.modifiers:
        return None
    # MUX.bit(a, b, c) takes a where c has ones, and b elsewhere.
    if operation == "AND":
        picks = [words.zero, first] if instr.modifiers else [first, words.zero]
        return _forms("MUX.i32", [*picks, second], {"mux": "bit"})
    picks = [first, words.integer(ALL_ONES)] if instr.modifiers else [second, first]
    return _forms("MUX.i32", [*picks, second], {"mux": "bit"})
