"""Machine code as reports see it, whatever its architecture: a graph of steps with their costs.

A *step* is what a warp issues at once: a tuple of two instructions on Bifrost, one instruction on
Valhall. A *node* is a run of steps that control cannot enter or leave midway.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from asbru.isa.dataflow import FlowGraph
from asbru.isa.work import Work, total_work


@dataclass(slots=True)
class Operation:
    """One instruction of a step. `writes` is a set of registers."""

    name: str
    text: Callable[[], str]
    work: Work
    writes: int = 0
    is_filler: bool = False  # an unused half of a tuple
    is_message: bool = False
    uses_stack: bool = False
    attribute: int | None = None  # the vertex attribute that it loads


@dataclass(slots=True)
class Node:
    """`jumps` means an unconditional branch, and `may_end` that a thread can finish here."""

    label: str
    header: str
    steps: list[list[Operation]]
    jumps: bool
    may_end: bool

    def operations(self) -> list[Operation]:
        return [operation for step in self.steps for operation in step]

    def work(self) -> Work:
        return total_work(operation.work for operation in self.operations())


@dataclass(slots=True)
class StepGraph:
    """One program. The indices of `flow` are those of `nodes`."""

    nodes: list[Node]
    flow: FlowGraph

    def step_count(self) -> int:
        return sum(len(node.steps) for node in self.nodes)

    def operations(self) -> list[Operation]:
        return [operation for node in self.nodes for operation in node.operations()]
