"""The rule that lanes join only at `reconverge`.

A warp runs the lanes with the lowest program counter. When a branch divides it, the other lanes are
parked further on, and the warp must look for them wherever it reaches or passes their place:

    BRANCHZ.eq.reconverge r0, offset:1    // parks some lanes at the FADD
    MOV.i32.reconverge r1, r2             // falls into that place
    FADD.f32 r1, r1, r3

A branch on a value that is the same in all lanes needs none of this. Values count as differing only
if they come from a source that does, so legal code is never refused. The simulator sees the rest.
"""

from __future__ import annotations

from heapq import heappop, heappush

from asbru.isa import abi
from asbru.isa.environment import Environment
from asbru.isa.valhall.errors import Rule, ValhallError
from asbru.isa.valhall.flow import END, RECONVERGE
from asbru.isa.valhall.graph import Graph, branch_target
from asbru.isa.valhall.instruction import Instruction
from asbru.isa.valhall.table import VARYING, VARYING_TEXTURE


def _differs_by_nature(instruction: Instruction) -> bool:
    form = instruction.form
    if form.unit in (VARYING, VARYING_TEXTURE) or (form.reads_memory and form.writes_memory):
        return True
    return any(source.special_name() == "lane_id" for source in instruction.sources)


def _differing_registers(graph: Graph, environment: Environment) -> list[int]:
    """Before each instruction, the registers whose value may differ between a warp's lanes."""
    program = graph.program
    by_nature = [_differs_by_nature(instruction) for instruction in program]

    def transfer(index: int, differing: int) -> int:
        shares = program[index].form.mnemonic in ("WMASK", "CLPER")
        if by_nature[index] or (differing & graph.reads[index] and not shares):
            return differing | graph.writes[index]
        return differing & ~graph.definitions[index]

    one_workgroup = environment.stage in ("compute", "") and not environment.merges_workgroups
    uniform = abi.register_range(abi.GROUP_ID, 3) if one_workgroup else 0
    return graph.forward(abi.PRELOADABLE & ~uniform, transfer)


def dividing_branches(graph: Graph, environment: Environment) -> dict[int, int]:
    """The target of each branch that may divide a warp."""
    targets = [branch_target(graph.program, index) for index in range(len(graph.program))]
    if all(target is None for target in targets):
        return {}
    differing = _differing_registers(graph, environment)
    return {
        index: target
        for index, target in enumerate(targets)
        if target is not None and differing[index] & graph.reads[index]
    }


def _only_reconverges(instruction: Instruction) -> bool:
    """Lanes that come here apart lose nothing by it. Mesa's jump threading leaves such places."""
    does_nothing = instruction.form.name == "NOP" or instruction.always_branches()
    return does_nothing and instruction.flow == RECONVERGE


def check_reconvergence(graph: Graph, dividing: dict[int, int]) -> list[ValhallError]:
    if not dividing:
        return []
    program, reachable = graph.program, graph.reachable()
    parked: list[int] = []
    errors = []
    for index, instruction in enumerate(program):
        while parked and parked[0] <= index:
            heappop(parked)
        if not reachable[index] or instruction.flow == END:
            continue
        reason, target = "", branch_target(program, index)
        if index + 1 in graph.successors[index] and parked and parked[0] == index + 1:
            reason = "divergent lanes may be waiting at the next instruction"
        if target is not None and target in graph.successors[index]:
            if index in dividing:
                reason = "this branch may divide the warp"
                heappush(parked, target)
            elif parked and parked[0] <= target:
                ways = sum([int(reachable[each]) for each in graph.predecessors[target]])
                if ways > 1 and not _only_reconverges(program[target]):
                    reason = "divergent lanes also reach the target of this branch"
                heappush(parked, target)
        if reason and instruction.flow != RECONVERGE:
            errors.append(
                ValhallError(f"{reason}, so it needs `reconverge`", Rule.RECONVERGE, index)
            )
    return errors
