"""The legality checker. It trusts nothing but the bits, and what the metadata tells a driver."""

from __future__ import annotations

from asbru.isa.abi import (
    ABSENT_IN_32_MODE,
    ALL_REGISTERS,
    COLOUR_SLOT,
    DEPTH_SLOT,
    PUSH_WORDS,
    lowest_register,
    register_range,
)
from asbru.isa.bifrost.effects import port_reads, port_writes
from asbru.isa.bifrost.encoding.header import FLOW_END, RECONVERGING_FLOWS
from asbru.isa.bifrost.encoding.quadwords import FETCH_BYTES
from asbru.isa.bifrost.encoding.unpack import lift_program
from asbru.isa.bifrost.graph import Graph
from asbru.isa.bifrost.program import ADDRESS, CONSTANT, UNIFORM, Clause
from asbru.isa.bifrost.rules.clauses import check_clause, check_header
from asbru.isa.bifrost.rules.fragments import check_fragment
from asbru.isa.bifrost.rules.scoreboard import check_scoreboard
from asbru.isa.errors import IsaError
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import Part, Shader


class Setting:
    """What the driver sets up for a program. The defaults rule nothing out."""

    def __init__(self) -> None:
        self.stage = ""
        self.work_registers = 64
        self.preloaded = ALL_REGISTERS
        self.entry_waits = 1 << DEPTH_SLOT | 1 << COLOUR_SLOT
        self.push_words = PUSH_WORDS


def check_shader(shader: Shader, gpu: Gpu) -> list[IsaError]:
    """Every violation in a shader's parts and its pilot. Each says which part it is in."""
    found: list[IsaError] = []
    code = shader.machine_code()
    for part in shader.parts():
        errors = check_code(code[part.offset : part.end], gpu, setting_of(shader, part, gpu))
        found += errors if part.name == "main" else _naming(part.name, errors)
    if shader.pilot is not None:
        found += _naming("pilot", check_code(bytes.fromhex(shader.pilot.code), gpu, Setting()))
    if shader.message_preloads and not gpu.has_message_preload:
        found.append(IsaError(f"{gpu.name} cannot preload messages", 67))
    return found


def setting_of(shader: Shader, part: Part, gpu: Gpu) -> Setting:
    setting = Setting()
    setting.stage = shader.stage
    setting.work_registers = part.work_registers
    setting.preloaded = part.preload
    for preload in shader.message_preloads:
        setting.preloaded |= register_range(preload.register & 63, 4)
    setting.entry_waits = 0
    if shader.fs is not None and gpu.has_first_clause_waits:
        setting.entry_waits = int(shader.fs.wait_6) << 6 | int(shader.fs.wait_7) << 7
    if shader.pilot is None:
        setting.push_words = min(len(shader.push), PUSH_WORDS)
    return setting


def check_code(code: bytes, gpu: Gpu, setting: Setting) -> list[IsaError]:
    """Check one program, which starts at byte 0 and ends with its padding."""
    try:
        clauses = lift_program(code)
    except IsaError as error:
        return [error]
    found = check_program(clauses, gpu, setting)
    if clauses and len(code) < clauses[-1].offset + FETCH_BYTES:
        found.append(
            IsaError("the padding after the last clause is too short", 63, len(clauses) - 1)
        )
    return found


def check_program(clauses: list[Clause], gpu: Gpu, setting: Setting) -> list[IsaError]:
    """Check lifted clauses. Lifting has checked the rules that the encoding enforces."""
    graph = Graph(clauses)
    found: list[IsaError] = []
    if setting.work_registers <= 32 and not gpu.has_32_register_mode and clauses:
        found.append(IsaError(f"{gpu.name} has no 32-register mode", 67))
    defined = graph.forward(setting.preloaded, lambda index, mask: mask | graph.definitions[index])
    reachable = graph.reachable()
    for index, clause in enumerate(clauses):
        errors = check_clause(clause, gpu) + check_header(clause)
        errors += _check_resources(graph, index, setting)
        if reachable[index]:
            errors += _check_defined(clause, defined[index]) + _check_flow(graph, index, reachable)
        for error in errors:
            error.clause = index
        found += errors
    found += check_scoreboard(graph, setting.entry_waits)
    if setting.stage == "fragment":
        found += check_fragment(graph)
    return sorted(found, key=lambda error: (error.clause, error.tuple_index))


def _naming(part: str, errors: list[IsaError]) -> list[IsaError]:
    for error in errors:
        error.reason = f"{error.reason} (in the {part} program)"
    return errors


def _check_resources(graph: Graph, index: int, setting: Setting) -> list[IsaError]:
    clause, staging = graph.clauses[index], graph.staging[index]
    found: list[IsaError] = []
    absent = ABSENT_IN_32_MODE if setting.work_registers <= 32 else 0
    for at, pair in enumerate(clause.tuples):
        if clash := (port_reads(pair) | port_writes(pair)) & absent:
            reason = f"r{lowest_register(clash)} does not exist in the 32-register mode"
            found.append(IsaError(reason, 49, index, at))
        for instruction in pair.instructions():
            for operand in instruction.operands:
                # The pair is what is selected, and an ignored operand may read its other word.
                if operand.kind == UNIFORM and operand.value & ~1 >= setting.push_words:
                    found.append(IsaError(f"u{operand.value // 2} is not pushed", 19, index, at))
    if clash := (staging.reads | staging.writes) & absent:
        reason = f"the staging register r{lowest_register(clash)} is not in the 32-register mode"
        found.append(IsaError(reason, 50, index, staging.tuple_index))
    if clause.header.terminate and setting.stage not in ("", "fragment"):
        found.append(IsaError("td is for fragment shaders", 61))
    return found


def _check_defined(clause: Clause, defined: int) -> list[IsaError]:
    found: list[IsaError] = []
    for at, pair in enumerate(clause.tuples):
        if missing := port_reads(pair) & ~defined:
            reason = f"r{lowest_register(missing)} is not preloaded, and no path writes it"
            found.append(IsaError(reason, 54, -1, at))
        defined |= port_writes(pair)
    return found


def _leaves_loop(graph: Graph, index: int, target: int) -> bool:
    """Mesa does not reconverge at a `break`, even where other paths also lead to its target."""
    return index < target - 1 and any(start <= index for start in graph.successors[target - 1])


def _check_flow(graph: Graph, index: int, reachable: list[bool]) -> list[IsaError]:
    clause, following = graph.clauses[index], graph.successors[index]
    header, branch = clause.header, clause.branch()
    jumps = branch is not None and branch.spec.name == "JUMP"
    found: list[IsaError] = []
    if branch is not None:
        target = branch.operands[-1]
        if target.kind == ADDRESS or (target.kind == CONSTANT and target.value != 0):
            found.append(IsaError("the branch's target is not the start of a clause", 55))
    if header.flow != FLOW_END:
        if not jumps and index == len(graph.clauses) - 1:
            found.append(IsaError("the last clause must end the shader (eos)", 57))
        # A jump into a loop's header meets no other lanes: those come later, by the back edge.
        joins = len(following) == 1 and any(
            other != index and reachable[other] and not (jumps and other >= following[0])
            for other in graph.predecessors[following[0]]
        )
        if joins and jumps and _leaves_loop(graph, index, following[0]):
            joins = False
        if (joins or (branch is not None and not jumps)) and header.flow not in RECONVERGING_FLOWS:
            found.append(IsaError("the active lanes may change here, so flow must reconverge", 56))
    if header.prefetch and (jumps or not following):
        found.append(IsaError("no next clause can be prefetched", 59))
    types = [graph.clauses[other].header.message_type for other in following]
    if branch is not None and len(following) < (1 if jumps else 2):
        types.append(0)
    if header.next_message_type not in (types or [0]):
        found.append(IsaError("the next message type is not that of a successor", 60))
    return found
