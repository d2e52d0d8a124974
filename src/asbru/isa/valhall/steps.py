"""Basic blocks as the nodes of a step graph, with a step for each instruction."""

from __future__ import annotations

from functools import partial

from asbru.isa.dataflow import FlowGraph
from asbru.isa.steps import Node, Operation, StepGraph
from asbru.isa.valhall.flow import END
from asbru.isa.valhall.graph import Graph, calls_blend_shader
from asbru.isa.valhall.instruction import Instruction
from asbru.isa.valhall.statistics import work_of
from asbru.isa.valhall.text.syntax import format_instruction, label_at
from asbru.isa.work import Work


def step_graph(program: list[Instruction]) -> StepGraph:
    graph = Graph(program)
    starts = [index for index in range(len(program)) if _starts_block(graph, index)]
    numbers = {start: number for number, start in enumerate(starts)}
    nodes, successors, uses, definitions = [], [], [], []
    for start, end in zip(starts, [*starts[1:], len(program)], strict=False):
        block, last = range(start, end), program[end - 1]
        following = [numbers[each] for each in graph.successors[end - 1] if each in numbers]
        jumps = last.form.name == "BRANCHZ" and last.always_branches()
        steps = [[_operation(program, index)] for index in block]
        nodes.append(Node(label_at(start), "", steps, jumps, last.flow == END or not following))
        used = defined = 0
        for index in block:
            used |= graph.uses[index] & ~defined
            defined |= graph.definitions[index]
        successors.append(following)
        uses.append(used)
        definitions.append(defined)
    return StepGraph(nodes, FlowGraph(successors, uses, definitions))


def _starts_block(graph: Graph, index: int) -> bool:
    """A BLEND's skip over its call is no branch here."""
    others = [
        each for each in graph.predecessors[index] if graph.program[each].form.name != "BRANCHZ"
    ]
    return index - 1 not in others or others != graph.predecessors[index]


def _operation(program: list[Instruction], index: int) -> Operation:
    instruction = program[index]
    form = instruction.form
    work = Work() if calls_blend_shader(program, index) else work_of(instruction)
    text = partial(format_instruction, instruction)
    operation = Operation(form.name, text, work, instruction.written(), is_message=form.is_message)
    operation.attribute = instruction.immediates["index"] if form.name == "LD_ATTR_IMM" else None
    is_private = any(each.special_name() == "thread_local_pointer" for each in instruction.sources)
    operation.uses_stack = is_private
    return operation
