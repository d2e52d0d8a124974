"""Encodes symbolic clauses, choosing their ports, FAU indices and stored constants.

The packer refuses only what no bits can express. `rules.legality` checks the rest.
"""

from __future__ import annotations

from typing import Final

from asbru.isa.bifrost.encoding.constants import (
    FAU_CONSTANT_SLOTS,
    PC_HIGH,
    PLAIN,
    Shared,
    arrange_constants,
    constant_modes,
    share_constants,
    store_constants,
    with_branch_offset,
)
from asbru.isa.bifrost.encoding.fields import ADD_NOP, FMA_NOP, encode
from asbru.isa.bifrost.encoding.header import MESSAGE_TYPES, pack_header
from asbru.isa.bifrost.encoding.ports import Ports, pack_ports
from asbru.isa.bifrost.encoding.quadwords import (
    MAX_TUPLES,
    ClauseBits,
    clause_size,
    pack_clause,
    padding_after,
)
from asbru.isa.bifrost.encoding.selectors import FAU_HIGH, FAU_LOW, FREE_ZERO, has_free_zero
from asbru.isa.bifrost.encoding.table import FMA
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.program import (
    ANY,
    CONSTANT,
    END,
    FAU_ATEST,
    FAU_ZERO,
    LABEL,
    PASSTHROUGH,
    REGISTER,
    SPECIAL,
    UNIFORM,
    Clause,
    Instruction,
    T,
    Tuple,
    successors,
)

_NO_LABEL: Final = -2


class PackedProgram:
    """`code` ends with its padding; `offsets` has the byte offset of each clause."""

    __slots__ = ("code", "offsets")

    def __init__(self, code: bytes, offsets: list[int]) -> None:
        self.code = code
        self.offsets = offsets


class _Needs:
    """What one tuple reads: registers in operand order, and one use of the FAU."""

    __slots__ = ("fau", "label", "registers", "words")

    def __init__(self) -> None:
        self.registers: list[int] = []
        self.words: list[int] = []
        self.fau = -1
        self.label = _NO_LABEL


class ClausePlan:
    """Everything about a clause that does not depend on where its branch target lies."""

    def __init__(self, clause: Clause) -> None:
        count = len(clause.tuples)
        if not 1 <= count <= MAX_TUPLES:
            raise BifrostError(f"a clause has 1 to {MAX_TUPLES} tuples, not {count}", Rule.ENCODING)
        self.clause = clause
        self.stored: list[Shared] = []
        self.tuples: list[int] = []
        needs: list[_Needs] = []
        index = 0
        try:
            for index in range(count):
                needs.append(_find_needs(clause.tuples[index]))
                if needs[index].label != _NO_LABEL and index != count - 1:
                    raise BifrostError(
                        "only the last tuple of a clause can read a label", Rule.LAST_TUPLE
                    )
            self.label = needs[-1].label
            index = -1
            faus = self._choose_faus(needs)
            for index in range(count):
                self.tuples.append(self._pack_tuple(index, needs[index], faus[index]))
        except BifrostError as error:
            error.tuple_index = count - 1 if error.rule == 10 else index
            raise
        forced = clause.constants
        self.size = clause_size(count, len(self.stored) if forced is None else len(forced))

    def _choose_faus(self, needs: list[_Needs]) -> list[int]:
        if self.clause.constants is not None:
            return [self._find_in_forced(self.clause.constants, need) for need in needs]
        per_tuple: list[tuple[int, ...]] = [tuple(need.words) for need in needs]
        pool, chosen = share_constants(per_tuple, self.label != _NO_LABEL)
        self.stored = arrange_constants(pool, len(needs))
        return [_fau_index(need, shared) for need, shared in zip(needs, chosen, strict=True)]

    def _find_in_forced(self, constants: list[int], need: _Needs) -> int:
        branches = need.label != _NO_LABEL
        if need.fau >= 0x20 or not (any(need.words) or branches):
            return max(need.fau, FAU_ZERO)
        modes = constant_modes(len(self.clause.tuples), constants, self.clause.inline_mode)
        for slot, constant in enumerate(constants[: len(FAU_CONSTANT_SLOTS)]):
            high = constant >> 32 if modes[slot] == PLAIN else -1
            low = [word for word in need.words if word != high]
            fits = not low or (len(low) == 1 and low[0] & ~15 == constant & 0xFFFFFFFF)
            if fits and (modes[slot] == PC_HIGH or (modes[slot] == PLAIN and not branches)):
                return FAU_CONSTANT_SLOTS[slot] | (low[0] & 15 if low else 0)
        raise BifrostError(
            "none of the clause's given constants suits the tuple", Rule.CONSTANT_SPACE
        )

    def _low_word(self, fau: int) -> int:
        """The low word that an FAU index selects, or -1 if it is no constant."""
        if not 0x20 <= fau < 0x80:
            return 0 if fau == FAU_ZERO else -1
        slot = FAU_CONSTANT_SLOTS.index(fau & 0xF0)
        forced = self.clause.constants
        if slot >= (len(self.stored) if forced is None else len(forced)):
            raise BifrostError(f"the clause has no constant {slot}", Rule.CONSTANT_SPACE)
        return (
            self.stored[slot].bits() if forced is None else forced[slot]
        ) & 0xFFFFFFFF | fau & 15

    def _pack_tuple(self, index: int, needs: _Needs, fau: int) -> int:
        pair = self.clause.tuples[index]
        ports = Ports(_choose_ports(needs.registers) if pair.ports is None else pair.ports)
        previous = self.clause.tuples[index - 1]
        if previous.fma is not None and previous.fma.destination >= 0:
            ports.fma_write, ports.fma_mask = previous.fma.destination, previous.fma.write_mask
        if previous.add is not None and previous.add.destination >= 0:
            ports.add_write, ports.add_mask = previous.add.destination, previous.add.write_mask
        low = self._low_word(fau)
        fma = FMA_NOP if pair.fma is None else _encode(pair.fma, ports.reads, low)
        add = ADD_NOP if pair.add is None else _encode(pair.add, ports.reads, low)
        block = pack_ports(ports, index == 0) if pair.block < 0 else pair.block
        return fau | block | (fma | add << 23) << 35

    def finish(self, header: int, branch_offset: int) -> bytes:
        constants, inline_mode = self.clause.constants, self.clause.inline_mode
        if constants is None:
            constants, inline_mode = store_constants(self.stored, len(self.tuples), branch_offset)
        elif self.label != _NO_LABEL:
            constants = list(constants)
            slot = FAU_CONSTANT_SLOTS.index(self.tuples[-1] & 0xF0)
            constants[slot] = with_branch_offset(constants[slot], branch_offset)
        return pack_clause(ClauseBits(header, self.tuples, constants, inline_mode))


def pack_program(clauses: list[Clause], padded: bool = True) -> PackedProgram:
    """Raises BifrostError, with the clause, tuple, rule and reason, for what cannot be encoded."""
    plans: list[ClausePlan] = []
    offsets: list[int] = []
    pieces: list[bytes] = []
    offset = index = 0
    try:
        for index in range(len(clauses)):
            plans.append(ClausePlan(clauses[index]))
            offsets.append(offset)
            offset += plans[index].size
        types = [message_type(clause) for clause in clauses]
        for index, plan in enumerate(plans):
            if plan.label != _NO_LABEL and not 0 <= plan.label < len(clauses):
                raise BifrostError(
                    f"there is no clause {plan.label} to branch to", Rule.BRANCH_TARGET
                )
            distance = 0 if plan.label == _NO_LABEL else offsets[plan.label] - offsets[index]
            following = successors(clauses, index)
            branch = plan.clause.branch()
            prefetch = len(following) > 0 and (branch is None or branch.spec.name != "JUMP")
            next_type = types[following[0]] if following else 0
            header = pack_header(plan.clause.header, int(prefetch), types[index], next_type)
            pieces.append(plan.finish(header, distance))
    except BifrostError as error:
        error.clause = index
        raise
    if plans and padded:
        pieces.append(bytes(padding_after(plans[-1].size)))
    return PackedProgram(b"".join(pieces), offsets)


def message_type(clause: Clause) -> int:
    """The type that the header needs. Tile access to depth or stencil must set its own."""
    message = clause.message()
    if message is None:
        return 0
    name = message.spec.message
    if message.modifiers.get("seg") == "ubo" and name == "load":
        name = "attribute"
    elif message.modifiers.get("varying_name") == "frag_z":
        name = "z_stencil"
    return MESSAGE_TYPES.index(name)


def _find_needs(pair: Tuple) -> _Needs:
    needs = _Needs()
    needs.fau = pair.fau
    if pair.fma is not None:
        _add_needs(pair.fma, needs, True)
    if pair.add is not None:
        if pair.add.spec.message == "atest" and pair.fau < 0:
            _claim_fau(needs, FAU_ATEST)
        _add_needs(pair.add, needs, False)
    if len(needs.registers) > 3:
        raise BifrostError(
            f"the tuple reads {len(needs.registers)} registers; 3 is the limit", Rule.READ_PORTS
        )
    branches = needs.label != _NO_LABEL
    if len(needs.words) + int(branches) > 2:
        limit = "one constant beside a label" if branches else "two constants"
        raise BifrostError(
            f"a tuple can read {limit}", Rule.LABEL_CONSTANT if branches else Rule.ONE_FAU
        )
    if (needs.words or branches) and (0 < needs.fau < 0x20 or needs.fau >= 0x80):
        rule = (
            Rule.ATEST_DATUM
            if needs.fau == FAU_ATEST
            else Rule.LABEL_CONSTANT
            if branches
            else Rule.ONE_FAU
        )
        raise BifrostError(
            "a constant or label shares a tuple with a uniform or special value", rule
        )
    return needs


def _add_needs(instruction: Instruction, needs: _Needs, on_fma: bool) -> None:
    spec = instruction.spec
    if (spec.unit == FMA) != on_fma:
        raise BifrostError(f"{spec.key} is on the wrong unit", Rule.ENCODING)
    if len(instruction.operands) != len(spec.operand_masks):
        raise BifrostError(f"{spec.key} takes {len(spec.operand_masks)} operands", Rule.ENCODING)
    if instruction.destination > 63:
        raise BifrostError(f"there is no register r{instruction.destination}", Rule.REGISTER_EXISTS)
    for index, operand in enumerate(instruction.operands):
        kind, value = operand.kind, operand.value
        if kind == REGISTER:
            if not 0 <= value < 64:
                raise BifrostError(f"there is no register r{value}", Rule.REGISTER_EXISTS)
            if value not in needs.registers:
                needs.registers.append(value)
        elif kind == UNIFORM:
            if not 0 <= value < 256:
                raise BifrostError(f"there is no uniform word {value}", Rule.ONE_FAU)
            _claim_fau(needs, 0x80 | value >> 1)
        elif kind == SPECIAL:
            _claim_fau(needs, value >> 1)
        elif kind == LABEL and value != END:
            if needs.label not in (_NO_LABEL, value):
                raise BifrostError("a tuple can read one label", Rule.LABEL_CONSTANT)
            needs.label = value
        elif kind in (CONSTANT, LABEL):
            word = value if kind == CONSTANT else 0
            if not 0 <= word <= 0xFFFFFFFF:
                raise BifrostError(f"the constant {word:#x} is not 32 bits, unsigned", Rule.ONE_FAU)
            free = word == 0 and (instruction.word >= 0 or has_free_zero(spec, index))
            if not free and word not in needs.words:
                needs.words.append(word)
        elif kind == PASSTHROUGH:
            if value == T and on_fma:
                raise BifrostError("only the ADD unit can read t", Rule.OPERAND_SOURCE)
        elif kind != ANY and instruction.word < 0:
            raise BifrostError("an address must be that of a clause", Rule.BRANCH_TARGET)


def _claim_fau(needs: _Needs, fau: int) -> None:
    if needs.fau >= 0 and needs.fau != fau:
        rule = Rule.ATEST_DATUM if FAU_ATEST in (fau, needs.fau) else Rule.ONE_FAU
        raise BifrostError("a tuple can read only one uniform pair or special value", rule)
    needs.fau = fau


def _fau_index(needs: _Needs, shared: Shared | None) -> int:
    if shared is None:
        return max(needs.fau, FAU_ZERO)
    low = [word for word in needs.words if word != shared.high]
    fau = FAU_CONSTANT_SLOTS[shared.slot] | (low[0] if low else max(shared.low, 0)) & 15
    if needs.fau < 0:
        return fau
    if (needs.fau ^ fau) & (0xFF if low else 0xF0):
        raise BifrostError(
            "the tuple's FAU index is taken, so it cannot read its constant", Rule.ONE_FAU
        )
    return needs.fau


def _choose_ports(registers: list[int]) -> tuple[int, int, int]:
    """Operand order keeps the first two FMA operands off port 2, which they cannot read."""
    if len(registers) < 2:
        return registers[0] if registers else -1, -1, -1
    first, second = registers[0], registers[1]
    return min(first, second), max(first, second), registers[2] if len(registers) > 2 else -1


def _encode(instruction: Instruction, reads: tuple[int, int, int], low_word: int) -> int:
    if instruction.word >= 0:
        return instruction.word
    spec = instruction.spec
    port0, port1, port2 = reads
    selectors: list[int] = []
    for index, operand in enumerate(instruction.operands):
        kind, value = operand.kind, operand.value
        if kind == REGISTER:
            if value != port0 and value != port1 and value != port2:
                raise BifrostError(f"r{value} is on no port", Rule.PORT_ENABLED)
            selectors.append(0 if value == port0 else 1 if value == port1 else 2)
        elif kind == PASSTHROUGH:
            selectors.append(value)
        elif kind in (UNIFORM, SPECIAL):
            selectors.append(FAU_LOW + (value & 1))
        elif kind == ANY:
            selectors.append(FREE_ZERO if has_free_zero(spec, index) else FAU_HIGH)
        elif kind == LABEL and value != END:
            selectors.append(FAU_HIGH)
        else:
            word = value if kind == CONSTANT else 0
            if word == 0 and has_free_zero(spec, index):
                selectors.append(FREE_ZERO)
            else:
                selectors.append(FAU_LOW if word == low_word else FAU_HIGH)
    return encode(spec, selectors, instruction.modifiers, instruction.immediates)
