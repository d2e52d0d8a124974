"""A part's machine code for the page: its steps as text, and its basic blocks."""

from __future__ import annotations

from itertools import pairwise

from msgspec import Struct

from asbru.analysis.report.lines import LocatedStep
from asbru.analysis.report.page.places import Places
from asbru.isa.steps import Node


class StepData(Struct, array_like=True):
    operations: list[tuple[int, str]]  # the place and text of each
    live: int


class NodeData(Struct, array_like=True):
    label: str
    header: str
    steps: list[StepData]


class BlockData(Struct):
    """The nodes from `start` up to `end`; `successors` are blocks."""

    start: int
    end: int
    successors: list[int]


def node_data(node: Node, steps: list[LocatedStep], places: Places) -> NodeData:
    shown = NodeData(node.label, node.header, [])
    for step in steps:
        operations = [
            (0 if each.is_filler else places.number(place.file, place.line), each.text())
            for each, place in step.operations
        ]
        shown.steps.append(StepData(operations, step.live_registers))
    return shown


def block_data(edges: list[list[int]]) -> list[BlockData]:
    borders = {0, len(edges)}
    for index, targets in enumerate(edges):
        if targets != [index + 1]:
            borders.update(targets, [index + 1])
    numbers = {start: number for number, start in enumerate(sorted(borders))}
    return [
        BlockData(start, end, [numbers[target] for target in edges[end - 1]])
        for start, end in pairwise(numbers)
    ]
