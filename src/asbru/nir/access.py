"""The `access` index of a load or store: the memory qualifiers that apply to it, as bits."""

from __future__ import annotations

from typing import Final

from asbru.nir.ir import NO_INDICES, Instr

COHERENT: Final = 1
VOLATILE: Final = 2
RESTRICT: Final = 4
NON_WRITEABLE: Final = 8

_QUALIFIERS: Final = {
    "coherent": COHERENT,
    "volatile": VOLATILE,
    "restrict": RESTRICT,
    "readonly": NON_WRITEABLE,
}


def access_bits(qualifiers: dict[str, int | str]) -> int:
    """From the qualifiers of a variable or a member."""
    return sum([bit for name, bit in _QUALIFIERS.items() if name in qualifiers])


def access_of(instr: Instr, index_name: str = "access") -> int:
    """NIR text may spell the index as a word, which is taken at its most cautious."""
    value = 0 if instr.indices is NO_INDICES else instr.indices.get(index_name, 0)
    return value if isinstance(value, int) else COHERENT | VOLATILE


def add_access(instr: Instr, bits: int) -> Instr:
    if bits:
        instr.indices = {**instr.indices, "access": access_of(instr) | bits}
    return instr


def is_volatile(instr: Instr) -> bool:
    return access_of(instr) & VOLATILE != 0


def must_happen(instr: Instr) -> bool:
    """Whether other invocations may see or change the memory, so that the access has to stay."""
    return access_of(instr) & (COHERENT | VOLATILE) != 0
