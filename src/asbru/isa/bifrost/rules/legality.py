"""The legality checker. It trusts nothing but the bits, and what the metadata tells a driver."""

from __future__ import annotations

from asbru.isa.abi import (
    lowest_register,
)
from asbru.isa.bifrost.effects import port_reads, port_writes
from asbru.isa.bifrost.encoding.header import FLOW_END, RECONVERGING_FLOWS
from asbru.isa.bifrost.encoding.quadwords import padding_after
from asbru.isa.bifrost.encoding.unpack import decode_program
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.graph import Graph
from asbru.isa.bifrost.program import ADDRESS, CONSTANT, UNIFORM, Clause
from asbru.isa.bifrost.rules.clauses import check_clause, check_header
from asbru.isa.bifrost.rules.fragments import check_fragment
from asbru.isa.bifrost.rules.scoreboard import check_scoreboard
from asbru.isa.environment import Environment
from asbru.isa.gpus import Gpu


def check_code(code: bytes, gpu: Gpu, environment: Environment) -> list[BifrostError]:
    try:
        return check_program(decode_program(code), len(code), gpu, environment)
    except BifrostError as error:
        return [error]


def check_program(
    clauses: list[Clause], end: int, gpu: Gpu, environment: Environment
) -> list[BifrostError]:
    """The padding stops at byte `end`. Decoding has checked what the encoding enforces."""
    graph = Graph(clauses)
    found: list[BifrostError] = []
    if environment.absent_registers() and not gpu.has_32_register_mode and clauses:
        found.append(BifrostError(f"{gpu.name} has no 32-register mode", Rule.GPU_MODES))
    if environment.preloads_messages and not gpu.has_message_preload:
        found.append(BifrostError(f"{gpu.name} cannot preload messages", Rule.GPU_MODES))
    defined = graph.defined_before(environment.preloaded)
    reachable = graph.reachable()
    for index, clause in enumerate(clauses):
        errors = check_clause(clause, gpu) + check_header(clause)
        errors += _check_resources(graph, index, environment)
        if reachable[index]:
            errors += _check_defined(clause, defined[index]) + _check_flow(graph, index, reachable)
        for error in errors:
            error.clause = index
        found += errors
    found += check_scoreboard(graph, environment.entry_waits)
    if environment.stage == "fragment":
        found += check_fragment(graph)
    found.sort(key=lambda error: (error.clause, error.tuple_index))
    if clauses and end < clauses[-1].offset + clauses[-1].size + padding_after(clauses[-1].size):
        reason = "the padding after the last clause is too short"
        found.append(BifrostError(reason, Rule.PADDING, len(clauses) - 1))
    return found


def _check_resources(graph: Graph, index: int, environment: Environment) -> list[BifrostError]:
    clause, staging = graph.clauses[index], graph.staging[index]
    found: list[BifrostError] = []
    absent = environment.absent_registers()
    for at, pair in enumerate(clause.tuples):
        if conflict := (port_reads(pair) | port_writes(pair)) & absent:
            reason = f"r{lowest_register(conflict)} does not exist in the 32-register mode"
            found.append(BifrostError(reason, Rule.REGISTER_EXISTS, index, at))
        for instruction in pair.instructions():
            for operand in instruction.operands:
                # The pair is what is selected, and an ignored operand may read its other word.
                if operand.kind == UNIFORM and operand.value & ~1 >= environment.push_words:
                    found.append(
                        BifrostError(
                            f"u{operand.value // 2} is not pushed", Rule.ONE_FAU, index, at
                        )
                    )
    if conflict := (staging.reads | staging.writes) & absent:
        reason = f"the staging register r{lowest_register(conflict)} is not in the 32-register mode"
        found.append(BifrostError(reason, Rule.STAGING_EXISTS, index, staging.tuple_index))
    if clause.header.terminate and environment.stage not in ("", "fragment"):
        found.append(BifrostError("td is for fragment shaders", Rule.HELPER_LANES))
    return found


def _check_defined(clause: Clause, defined: int) -> list[BifrostError]:
    found: list[BifrostError] = []
    for at, pair in enumerate(clause.tuples):
        if missing := port_reads(pair) & ~defined:
            reason = f"r{lowest_register(missing)} is not preloaded, and no path writes it"
            found.append(BifrostError(reason, Rule.UNDEFINED_REGISTER, -1, at))
        defined |= port_writes(pair)
    return found


def _leaves_loop(graph: Graph, index: int, target: int) -> bool:
    """Mesa does not reconverge at a `break`, even where other paths also lead to its target."""
    return index < target - 1 and any(start <= index for start in graph.successors[target - 1])


def _check_flow(graph: Graph, index: int, reachable: list[bool]) -> list[BifrostError]:
    clause, following = graph.clauses[index], graph.successors[index]
    header, branch = clause.header, clause.branch()
    jumps = branch is not None and branch.spec.name == "JUMP"
    found: list[BifrostError] = []
    if branch is not None:
        target = branch.operands[-1]
        if target.kind == ADDRESS or (target.kind == CONSTANT and target.value != 0):
            found.append(
                BifrostError("the branch's target is not the start of a clause", Rule.BRANCH_TARGET)
            )
    if header.flow != FLOW_END:
        if not jumps and index == len(graph.clauses) - 1:
            found.append(
                BifrostError("the last clause must end the shader (eos)", Rule.PROGRAM_END)
            )
        # A jump into a loop's header meets no other lanes: those come later, by the back edge.
        joins = len(following) == 1 and any(
            other != index and reachable[other] and not (jumps and other >= following[0])
            for other in graph.predecessors[following[0]]
        )
        if joins and jumps and _leaves_loop(graph, index, following[0]):
            joins = False
        if (joins or (branch is not None and not jumps)) and header.flow not in RECONVERGING_FLOWS:
            found.append(
                BifrostError(
                    "the active lanes may change here, so flow must reconverge", Rule.RECONVERGE
                )
            )
    if header.prefetch and (jumps or not following):
        found.append(BifrostError("no next clause can be prefetched", Rule.PREFETCH))
    types = [graph.clauses[other].header.message_type for other in following]
    if branch is not None and len(following) < (1 if jumps else 2):
        types.append(0)
    if header.next_message_type not in (types or [0]):
        found.append(
            BifrostError("the next message type is not that of a successor", Rule.NEXT_MESSAGE)
        )
    return found
