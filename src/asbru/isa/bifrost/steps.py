"""Clauses as the nodes of a step graph, with each tuple's cost shared between its instructions."""

from __future__ import annotations

from functools import partial

from asbru.isa.bifrost.effects import Staging, destination_mask
from asbru.isa.bifrost.encoding.table import ADD, FMA
from asbru.isa.bifrost.graph import Graph
from asbru.isa.bifrost.program import LABEL, Clause, Instruction
from asbru.isa.bifrost.statistics import clause_work, message_or_discard
from asbru.isa.bifrost.text.syntax import format_header, format_slot, label_at
from asbru.isa.steps import Node, Operation, StepGraph
from asbru.isa.work import Work


def step_graph(clauses: list[Clause]) -> StepGraph:
    graph = Graph(clauses)
    nodes = []
    for index, clause in enumerate(clauses):
        branch = clause.branch()
        jumps = branch is not None and branch.spec.name == "JUMP"
        may_end = not graph.successors[index]
        if branch is not None:
            is_last = index + 1 == len(clauses) and not jumps
            may_end |= is_last or branch.operands[-1].kind != LABEL
        steps = _steps(clause, graph.staging[index], clauses)
        nodes.append(
            Node(label_at(clause.offset), format_header(clause.header), steps, jumps, may_end)
        )
    return StepGraph(nodes, graph)


def _steps(clause: Clause, staging: Staging, program: list[Clause]) -> list[list[Operation]]:
    """A tuple is split evenly between its arithmetic instructions. Empty ones are the message's."""
    sender = message_or_discard(clause)
    empty = sum(not pair.instructions() for pair in clause.tuples)

    def operation(unit: str, instruction: Instruction | None, sharers: int) -> Operation:
        text = partial(format_slot, unit, instruction, clause, program)
        if instruction is None:
            return Operation("NOP", text, Work(), is_filler=True)
        name, writes = instruction.spec.name, destination_mask(instruction)
        if instruction is not sender:
            return Operation(name, text, Work(arithmetic=1 / sharers), writes)
        work = clause_work(clause)._replace(arithmetic=empty)
        work = work._replace(texture=work.texture * staging.samples)
        sent = Operation(name, text, work, writes | staging.may_write, is_message=True)
        sent.attribute = (
            instruction.immediates["attribute_index"] if name == "LD_ATTR_IMM" else None
        )
        sent.uses_stack = instruction.modifier("seg") == "tl"
        return sent

    steps = []
    for pair in clause.tuples:
        sharers = sum(each is not sender for each in pair.instructions())
        steps.append([operation(FMA, pair.fma, sharers), operation(ADD, pair.add, sharers)])
    return steps
