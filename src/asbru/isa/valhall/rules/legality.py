"""Checks a program against every rule that can be decided without running it."""

from __future__ import annotations

from asbru.isa.environment import Environment
from asbru.isa.gpus import Gpu
from asbru.isa.valhall.abi import PRIVATE_PIECE_BYTES
from asbru.isa.valhall.encoding import WORD_BYTES, decode_program, padding_after
from asbru.isa.valhall.errors import Rule, ValhallError
from asbru.isa.valhall.flow import WAIT_RESOURCE
from asbru.isa.valhall.graph import Graph, branch_target
from asbru.isa.valhall.instruction import UNIFORM, Instruction
from asbru.isa.valhall.rules.divergence import check_reconvergence, dividing_branches
from asbru.isa.valhall.rules.fragments import check_fragment_rules
from asbru.isa.valhall.rules.operands import operand_error
from asbru.isa.valhall.rules.registers import check_registers
from asbru.isa.valhall.rules.waits import check_waits, check_weights


def check_code(code: bytes, gpu: Gpu, environment: Environment) -> list[ValhallError]:
    """`code` is one padded program, or a position program and its copy without the point size."""
    errors: list[ValhallError] = []
    start = 0
    while start < len(code):
        try:
            program = decode_program(code, start)
            found = check_program(program, gpu, environment) + check_padding(code, start, program)
        except ValhallError as error:
            program, found = [], [error]
        first = start // WORD_BYTES
        errors += [ValhallError(each.reason, each.rule, first + each.index) for each in found]
        size = len(program) * WORD_BYTES
        start += size + padding_after(size) if size else len(code)
    return errors


def check_padding(code: bytes, start: int, program: list[Instruction]) -> list[ValhallError]:
    size = len(program) * WORD_BYTES
    if size and code.startswith(bytes(padding_after(size)), start + size):
        return []
    reason = "a program is followed by at least 16 zero bytes, up to a multiple of 128"
    return [ValhallError(reason, Rule.PADDING, max(len(program) - 1, 0))]


def check_program(
    program: list[Instruction], gpu: Gpu, environment: Environment
) -> list[ValhallError]:
    """In the order of the instructions."""
    errors = []
    for index, instruction in enumerate(program):
        error = operand_error(instruction) or _setting_error(instruction, gpu, environment)
        if error is not None:
            error.index = index
            errors.append(error)
    graph = Graph(program)
    errors += _check_ends(graph) + check_waits(graph) + check_registers(graph, environment)
    dividing = dividing_branches(graph, environment)
    errors += check_reconvergence(graph, dividing) + check_weights(graph, dividing)
    errors += check_fragment_rules(graph, environment)
    return sorted(errors, key=lambda error: error.index)


def _setting_error(
    instruction: Instruction, gpu: Gpu, environment: Environment
) -> ValhallError | None:
    """What is wrong with one instruction on this GPU, or with this metadata."""
    form = instruction.form
    for source, allowed in zip(instruction.sources, form.sources, strict=True):
        if source.kind == UNIFORM and source.index + allowed.words > environment.push_words:
            reason = f"u{source.index} is read, but {environment.push_words} words are pushed"
            return ValhallError(reason, Rule.UNIFORM_PUSHED)
    forces_delta = instruction.modifier("lod_mode").endswith("force_delta")
    is_new = forces_delta or instruction.has("f16_coordinates") or instruction.flow == WAIT_RESOURCE
    if is_new and gpu.arch < 10:
        return ValhallError(f"{gpu.name} lacks this modifier, which came with v10", Rule.ENCODING)
    if form.mnemonic in ("LOAD", "STORE"):
        start = instruction.immediates["offset"] % PRIVATE_PIECE_BYTES
        is_private = instruction.sources[0].special_name() == "thread_local_pointer"
        if is_private and start + form.size // 8 > PRIVATE_PIECE_BYTES:
            reason = "an access to private memory crosses a 16-byte boundary"
            return ValhallError(reason, Rule.PRIVATE_ACCESS)
    return None


def _check_ends(graph: Graph) -> list[ValhallError]:
    errors, reachable = [], graph.reachable()
    for index in graph.escapes:
        target = branch_target(graph.program, index)
        if target is not None and not 0 <= target < len(graph.program):
            reason = "the target of the branch lies outside the program"
            errors.append(ValhallError(reason, Rule.ENCODING, index))
        elif reachable[index]:
            reason = "execution runs past the last instruction; every path needs the flow `end`"
            errors.append(ValhallError(reason, Rule.PROGRAM_END, index))
    return errors
