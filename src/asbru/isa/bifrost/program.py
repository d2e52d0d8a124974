"""Bifrost programs in symbolic form: what the packer takes and the decoder gives back."""

from __future__ import annotations

from typing import Final

from asbru.isa.bifrost.encoding.header import FLOW_END, Header
from asbru.isa.bifrost.encoding.table import Spec

# Operand kinds.
REGISTER: Final = 0  # r0-r63, read through a port
UNIFORM: Final = 1  # the index of a push word
CONSTANT: Final = 2  # 32 bits, unsigned
SPECIAL: Final = 3  # FAU index * 2 + word
PASSTHROUGH: Final = 4  # T, T0 or T1
LABEL: Final = 5  # the address of the clause with this index; END is address 0
ANY: Final = 6  # the instruction ignores it
ADDRESS: Final = 7  # PC-relative, but not a plain label: a signed byte offset into the code
ADDRESS_HIGH: Final = 8  # the high word of such an address

# Passthroughs. Each value is also the selector that encodes it.
T: Final = 3  # this tuple's FMA result
T0: Final = 6  # the previous tuple's FMA result
T1: Final = 7  # the previous tuple's ADD result

END: Final = -1

# FAU indices of the special values.
FAU_ZERO: Final = 0
FAU_LANE_ID: Final = 1
FAU_ATEST: Final = 5
FAU_BLEND: Final = 8  # plus the render target

# Which bits of its register a result replaces.
WHOLE: Final = 0xFFFFFFFF
LOW_HALF: Final = 0x0000FFFF
HIGH_HALF: Final = 0xFFFF0000


class Operand:
    __slots__ = ("kind", "value")

    def __init__(self, kind: int, value: int = 0) -> None:
        self.kind = kind
        self.value = value

    def __repr__(self) -> str:
        return f"Operand({self.kind}, {self.value:#x})"


class Instruction:
    """One operation. `modifiers` leaves out those at their default; `destination` -1 is none.

    Staging registers are not operands: they start at the clause header's `staging_register`.
    `word` is the encoding, which the decoder fills in; if it is not -1 the packer uses it as it is.
    """

    __slots__ = ("destination", "immediates", "modifiers", "operands", "spec", "word", "write_mask")

    def __init__(
        self,
        spec: Spec,
        operands: list[Operand],
        modifiers: dict[str, str] | None = None,
        immediates: dict[str, int] | None = None,
        destination: int = -1,
    ) -> None:
        self.spec = spec
        self.operands = operands
        self.modifiers: dict[str, str] = {} if modifiers is None else modifiers
        self.immediates: dict[str, int] = {} if immediates is None else immediates
        self.destination = destination
        self.write_mask = WHOLE
        self.word = -1

    def modifier(self, name: str) -> str:
        """The value of a modifier, given or default; "none" if the instruction has no such."""
        value = self.modifiers.get(name)
        if value is not None:
            return value
        declared = self.spec.modifiers.get(name)
        return "none" if declared is None else declared.default


class Tuple:
    """One issue: an FMA and an ADD instruction, where None is a NOP.

    `fau` forces the FAU index (ATEST's is found without it), and `ports` the registers on ports
    0, 1 and 2 (-1 for off). The packer chooses when they are -1 and None. `block` forces
    bits 34:8 whole, for code whose unused register fields hold something unusual.
    """

    __slots__ = ("add", "block", "fau", "fma", "ports")

    def __init__(
        self, fma: Instruction | None = None, add: Instruction | None = None, fau: int = -1
    ) -> None:
        self.fma = fma
        self.add = add
        self.fau = fau
        self.ports: tuple[int, int, int] | None = None
        self.block = -1

    def instructions(self) -> list[Instruction]:
        return [instruction for instruction in (self.fma, self.add) if instruction is not None]


class Clause:
    """`offset` and `size`, in bytes, are set by the decoder.

    `constants` forces the stored 64-bit constants, and `inline_mode` the M field of an inline one.
    """

    __slots__ = ("constants", "header", "inline_mode", "offset", "size", "tuples")

    def __init__(self, tuples: list[Tuple], header: Header | None = None) -> None:
        self.tuples = tuples
        self.header = Header() if header is None else header
        self.offset = 0
        self.size = 0
        self.constants: list[int] | None = None
        self.inline_mode = 0

    def message(self) -> Instruction | None:
        """The message instruction. DISCARD is not one."""
        for pair in self.tuples:
            if pair.add is not None and pair.add.spec.message:
                return pair.add
        return None

    def branch(self) -> Instruction | None:
        """The branch or jump that ends the clause. Its last operand is the target."""
        last = self.tuples[-1].add if self.tuples else None
        return last if last is not None and last.spec.is_branch else None


def successors(clauses: list[Clause], index: int) -> list[int]:
    """The clauses that may run next, a branch's target first. Computed targets are left out."""
    clause = clauses[index]
    if clause.header.flow == FLOW_END:
        return []
    found: list[int] = []
    branch = clause.branch()
    if branch is not None:
        target = branch.operands[-1]
        if target.kind == LABEL and 0 <= target.value < len(clauses):
            found.append(target.value)
        if branch.spec.name == "JUMP":
            return found
    if index + 1 < len(clauses) and index + 1 not in found:
        found.append(index + 1)
    return found
