"""A program's control flow, with a node for each instruction."""

from __future__ import annotations

from asbru.isa.dataflow import FlowGraph
from asbru.isa.valhall.flow import END
from asbru.isa.valhall.instruction import BOTH_HALVES, Instruction


class Graph(FlowGraph):
    """`escapes` lists the instructions after which control can leave the program without `end`."""

    def __init__(self, program: list[Instruction]) -> None:
        self.program = program
        targets = [destinations(program, index) for index in range(len(program))]
        inside = [[to for to in each if 0 <= to < len(program)] for each in targets]
        self.escapes = [index for index, each in enumerate(targets) if each != inside[index]]
        self.reads = [instruction.read() for instruction in program]
        self.writes = [instruction.written() for instruction in program]
        whole = [
            written if instruction.halves == BOTH_HALVES else 0
            for instruction, written in zip(program, self.writes, strict=True)
        ]
        super().__init__(inside, self.reads, whole)


def branch_target(program: list[Instruction], index: int) -> int | None:
    """The instruction that a BRANCHZ goes to."""
    instruction = program[index]
    if instruction.form.name != "BRANCHZ":
        return None
    return index + 1 + instruction.immediates["offset"]


def calls_blend_shader(program: list[Instruction], index: int) -> bool:
    """Whether this is one of the two instructions after a BLEND, which are usually skipped."""
    names = [instruction.form.name for instruction in program[max(index - 2, 0) : index + 2]]
    return any(
        names[at : at + 3] == ["BLEND", "IADD_IMM.i32", "BRANCHZI"] and at < min(index, 2)
        for at in (0, 1)
    )


def destinations(program: list[Instruction], index: int) -> list[int]:
    """Where control may go next. A computed branch counts as going to the next instruction."""
    instruction, following = program[index], index + 1
    if instruction.form.name == "BLEND":  # With a blend shader, it ignores its flow and its target.
        skipped = 0 if instruction.flow == END else instruction.immediates["target"]
        return [following, following + skipped] if skipped else [following]
    if instruction.flow == END:
        return []
    if not instruction.form.is_branch:
        return [following]
    if calls_blend_shader(program, index):
        return [] if program[index - 2].flow == END else [following]
    target = branch_target(program, index)
    if target is None:
        return [following] if following < len(program) or not instruction.always_branches() else []
    return [target] if instruction.always_branches() or target == following else [following, target]
