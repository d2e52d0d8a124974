"""The rules that one clause can break by itself, beyond those that the encoding enforces."""

from __future__ import annotations

from typing import Final

from asbru.isa.abi import BARRIER_SLOT, COVERAGE, lowest_register
from asbru.isa.bifrost.effects import (
    clause_staging,
    destination_mask,
    port_reads,
    port_writes,
)
from asbru.isa.bifrost.encoding.header import FLOW_END, FLOW_NEXT, FLOW_RECONVERGE, MESSAGE_TYPES
from asbru.isa.bifrost.encoding.pack import message_type
from asbru.isa.bifrost.encoding.selectors import FREE_ZERO, has_free_zero, t_selection_works
from asbru.isa.bifrost.encoding.table import Spec
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.program import (
    FAU_ATEST,
    PASSTHROUGH,
    REGISTER,
    T0,
    Clause,
    Instruction,
    T,
    Tuple,
)
from asbru.isa.gpus import Gpu

_FAST_FUNCTIONS: Final = ("FRCP.f32", "FRSQ.f32", "FEXP.f32", "FLOGD.f32")
_DESCRIPTOR_MESSAGES: Final = ("attribute", "load", "tex", "vartex", "varying")


def leads_pair(spec: Spec) -> bool:
    """Whether this FMA instruction hands hidden state to the ADD instruction of its tuple."""
    return spec.key.startswith(("*CUBEFACE1", "*ATOM_C", "*SEG_", "*SHADDXL", "*DTSEL_IMM"))


def missing_instruction(name: str, gpu: Gpu) -> Rule | None:
    """The rule by which the GPU lacks this instruction, if it does."""
    if name in _FAST_FUNCTIONS and not gpu.has_fast_functions:
        return Rule.GPU_FUNCTIONS
    if name == "CLPER.i32" and not gpu.has_clper:
        return Rule.GPU_CROSS_LANE
    if name == "IDP.v4i8" and not gpu.has_dot_product:
        return Rule.GPU_DOT_PRODUCT
    return Rule.GPU_WIDE_MULTIPLY if name == "IMULD" and gpu.arch < 7 else None


def check_clause(clause: Clause, gpu: Gpu) -> list[BifrostError]:
    """Errors carry their tuple, but no clause index."""
    found: list[BifrostError] = []
    for index, pair in enumerate(clause.tuples):
        before = len(found)
        previous = clause.tuples[index - 1] if index else Tuple()
        _check_reads(pair, previous, found)
        _check_pair(pair, found)
        for instruction in pair.instructions():
            _check_instruction(instruction, pair, gpu, found)
        if pair.add is not None and pair.add.spec.last and index != len(clause.tuples) - 1:
            found.append(
                BifrostError(f"{pair.add.spec.key} must be in the last tuple", Rule.LAST_TUPLE)
            )
        for error in found[before:]:
            error.tuple_index = index
    last = clause.tuples[-1]
    if destination_mask(last.fma) and destination_mask(last.add):
        found.append(
            BifrostError(
                "the last tuple writes two registers", Rule.LAST_WRITE, -1, len(clause.tuples) - 1
            )
        )
    _check_message_count(clause, found)
    _check_staging(clause, found)
    return found


def check_header(clause: Clause) -> list[BifrostError]:
    """For a header whose fields are all filled in, as the decoder's are."""
    header, message = clause.header, clause.message()
    name = "" if message is None else message.spec.name
    found: list[BifrostError] = []
    depth_access = name.endswith("_TILE") and MESSAGE_TYPES[header.message_type] == "z_stencil"
    if header.message_type != message_type(clause) and not depth_access:
        wanted = MESSAGE_TYPES[message_type(clause)] or "none"
        found.append(BifrostError(f"the header's message type must be {wanted}", Rule.ONE_MESSAGE))
    if message is None and header.slot != 0:
        found.append(BifrostError("a clause with no message has slot 0", Rule.MESSAGE_SLOT))
    elif name in ("ATEST", "ZS_EMIT") and header.slot != 0:
        found.append(BifrostError(f"{name} must use slot 0", Rule.ATEST_SLOT))
    elif name == "BARRIER" and header.slot != BARRIER_SLOT:
        found.append(BifrostError("BARRIER must use slot 7", Rule.BARRIER_WAITS))
    elif name != "BARRIER" and header.slot > 5:
        found.append(BifrostError("a message must use one of slots 0 to 5", Rule.MESSAGE_SLOT))
    if header.flow not in (FLOW_END, FLOW_RECONVERGE, FLOW_NEXT):
        found.append(
            BifrostError(f"nothing is known of when flow {header.flow} is safe", Rule.KNOWN_FLOW)
        )
    return found


def _gives_result(instruction: Instruction | None) -> bool:
    return instruction is not None and instruction.spec.has_result


def _check_reads(pair: Tuple, previous: Tuple, found: list[BifrostError]) -> None:
    if stale := port_reads(pair) & port_writes(previous):
        reason = f"r{lowest_register(stale)} was written by the tuple before; read t0 or t1"
        found.append(BifrostError(reason, Rule.WRITE_LATENCY))
    for instruction in pair.instructions():
        for operand in instruction.operands:
            if operand.kind != PASSTHROUGH:
                continue
            if operand.value == T:
                name, source = "t", pair.fma
            else:
                name, source = ("t0", previous.fma) if operand.value == T0 else ("t1", previous.add)
            if not _gives_result(source):
                found.append(
                    BifrostError(
                        f"{instruction.spec.key} reads {name}, which is undefined", Rule.NO_RESULT
                    )
                )


def _check_pair(pair: Tuple, found: list[BifrostError]) -> None:
    fma = "" if pair.fma is None else pair.fma.spec.mnemonic
    add = "" if pair.add is None else pair.add.spec.mnemonic
    if fma == "DTSEL_IMM":
        if pair.add is None or pair.add.spec.message not in _DESCRIPTOR_MESSAGES:
            found.append(
                BifrostError(
                    "*DTSEL_IMM needs a message that reads a descriptor", Rule.PAIRED_UNITS
                )
            )
        return
    partners = {"CUBEFACE1": "CUBEFACE2", "SHADDXL": "SHADDXH", "SEG_ADD": fma, "SEG_SUB": fma}
    partner = "ATOM_CX" if fma.startswith("ATOM_C") else partners.get(fma, "")
    if fma.endswith("_DOUBLE"):
        partner = "SHIFT_DOUBLE"
    if add in ("CUBEFACE2", "SHADDXH", "SEG_ADD", "SEG_SUB", "ATOM_CX", "SHIFT_DOUBLE"):
        if add != partner:
            found.append(
                BifrostError(f"+{add} needs its FMA half in the same tuple", Rule.PAIRED_UNITS)
            )
    elif partner == "ATOM_CX":
        found.append(BifrostError(f"*{fma} needs +ATOM_CX in the same tuple", Rule.PAIRED_UNITS))


def _check_instruction(
    instruction: Instruction, pair: Tuple, gpu: Gpu, found: list[BifrostError]
) -> None:
    spec = instruction.spec
    if rule := missing_instruction(spec.name, gpu):
        found.append(BifrostError(f"{gpu.name} has no {spec.name}", rule))
    if instruction.destination >= 0 and not spec.has_result:
        found.append(
            BifrostError(f"{spec.key} has no result to write to a register", Rule.NO_RESULT)
        )
    for index, operand in enumerate(instruction.operands):
        if operand.kind == PASSTHROUGH and operand.value == T:
            if spec.table:
                found.append(BifrostError(f"{spec.key} cannot read t", Rule.TABLE_OPERAND))
            elif gpu.restricts_t_swizzles and not t_selection_works(
                spec, instruction.modifiers, index
            ):
                found.append(
                    BifrostError(
                        f"{spec.key} cannot select these lanes of t", Rule.PASSTHROUGH_LANES
                    )
                )
        elif instruction is pair.fma and instruction.word >= 0 and spec.mnemonic == "ATOM_POST":
            selector = instruction.word >> spec.operand_starts[index] & 7
            if selector == FREE_ZERO and not has_free_zero(spec, index):
                found.append(BifrostError(f"{spec.key} cannot read the free zero", Rule.FREE_ZERO))
    if spec.name in ("ATEST", "BLEND") and instruction.destination < 0:
        found.append(BifrostError(f"{spec.name} must write a register", Rule.RESULT_WRITTEN))
    if spec.name == "ATEST":
        coverage = instruction.operands[0]
        if coverage.kind != REGISTER or coverage.value != COVERAGE:
            found.append(BifrostError("ATEST must read r60 through a port", Rule.ATEST_COVERAGE))
        if pair.fau not in (-1, FAU_ATEST):
            found.append(
                BifrostError("ATEST's tuple must select the ATEST datum", Rule.ATEST_DATUM)
            )


def _check_message_count(clause: Clause, found: list[BifrostError]) -> None:
    first: Spec | None = None
    for index, pair in enumerate(clause.tuples):
        spec = None if pair.add is None else pair.add.spec
        if spec is None or not (spec.message or spec.mnemonic == "DISCARD"):
            continue
        if first is not None:
            rule = Rule.ONE_MESSAGE if first.message and spec.message else Rule.DISCARD_ALONE
            found.append(
                BifrostError(f"{spec.key} shares a clause with {first.key}", rule, -1, index)
            )
        first = spec


def _check_staging(clause: Clause, found: list[BifrostError]) -> None:
    staging = clause_staging(clause)
    at = staging.tuple_index
    if at < 0:
        return
    staged = staging.reads | staging.writes
    if staged >> 64:
        found.append(
            BifrostError("the staging registers run past r63", Rule.STAGING_EXISTS, -1, at)
        )
    if conflict := destination_mask(clause.tuples[at].fma) & staged:
        reason = f"the message's own tuple writes its staging register r{lowest_register(conflict)}"
        found.append(
            BifrostError(
                reason,
                Rule.STAGING_READY if conflict & staging.reads else Rule.STAGING_RESERVED,
                -1,
                at,
            )
        )
    for index in range(at + 1, len(clause.tuples)):
        pair = clause.tuples[index]
        if conflict := port_reads(pair) & staging.writes | port_writes(pair) & staged:
            reason = f"r{lowest_register(conflict)} belongs to the message in flight"
            found.append(BifrostError(reason, Rule.STAGING_RESERVED, -1, index))
