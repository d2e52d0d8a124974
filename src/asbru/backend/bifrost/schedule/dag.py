"""One block as the scheduler sees it: what must follow what, and how urgent each instruction is.

The program has left SSA form, so each write of a register makes a new `Version` of it; a register
that is live on entry has one too.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from asbru.backend.bifrost.placements import (
    ADD_ONLY,
    BOTH,
    EITHER,
    FMA_ONLY,
    Placement,
    Placements,
    placements_of,
)
from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.dependences import dependences
from asbru.backend.mir.ir import REGISTER, Block, Instr, Value
from asbru.backend.mir.liveness import pressures
from asbru.backend.mir.pool import ATEST_DATUM
from asbru.isa.bifrost.encoding.selectors import allowed_selectors
from asbru.isa.bifrost.program import T0, T
from asbru.isa.gpus import Gpu

if TYPE_CHECKING:
    from mypy_extensions import i64

# Only this many nodes from the first unscheduled one are in play, so a set of them is one word.
WINDOW: Final = 60
_NEVER: Final = 1 << 30


class Version:
    """`readers` has a bit for each of its latest readers, the last one highest.

    `uses` counts the readers, and one more if it must reach a register anyway.
    """

    def __init__(self, register: Value, walk: object) -> None:
        self.register = register
        self.walk = walk
        self.last_reader: i64 = -1
        self.readers: i64 = 0
        self.uses: i64 = 0
        self.served: i64 = 0  # How many of them a schedule serves by a passthrough.

    def add_reader(self, index: i64) -> None:
        distance = index - self.last_reader
        self.readers = (self.readers >> distance if distance < WINDOW else 0) | 1 << WINDOW - 1
        self.last_reader = index
        self.uses += 1


# Most nodes have none of these, and lists are dear to make. They are replaced, never changed.
_NONE: Final[list[Version]] = []
_NO_INDICES: Final[list[int]] = []


class Node:
    """`fma` and `add` are its placements. A glued node has both units, and is placed as an ADD.

    Bit WINDOW - n of `before` is set if it must follow the node n places earlier.
    """

    def __init__(
        self, index: int, instr: Instr, placements: Placements, add_words: list[Value]
    ) -> None:
        fma, add = placements.fma, placements.add
        self.index: i64 = index
        self.instr = instr
        self.units: i64 = placements.units
        self.fma = fma
        self.add = add
        self.fma_words: list[Value] = add_words if fma is None else fma.words
        self.add_words = add_words
        sends = add is not None and bool(add.spec.message)
        self.is_message = sends or instr.op is ops.DISCARD
        self.closes_clause = (add is not None and add.spec.last) or (
            fma is not None and fma.spec.last
        )
        self.reads: list[Version] = []  # Through ports or passthroughs.
        self.staged = _NONE
        self.inputs = self.reads  # Both of those, each version once.
        self.not_from_t = _NONE
        self.port_only = _NONE
        self.outputs: list[Version] = []
        self.result: Version | None = None  # The output that appears on a passthrough.
        self.first_result: Version | None = None  # That of the FMA half, if it is glued.
        self.before: i64 = 0
        self.successors: list[Node] = []
        self.followers: list[Node] = []  # The successors that may share its tuple.
        self.after_messages = _NO_INDICES  # The nodes whose clause it cannot share.
        self.height: i64 = 0
        self.deadline = 0.0
        self.hash: i64 = (index + 1) * (index + 7) % 1000000007 * 2654435761 % 1000000007

    def version_of(self, value: Value) -> Version:
        """What it finds in a register that it reads."""
        for version in self.inputs:
            if version.register is value:
                return version
        raise AssertionError("the register is not an operand")


class Dag:
    def __init__(self, block: Block, job: Job) -> None:
        self.block = block
        self.nodes = [_node(index, instr, job) for index, instr in enumerate(block.instrs)]
        self.live_on_entry = len(block.live_in)
        self.pressure = pressures(block.instrs, block.live_out)
        self.peak = max([self.live_on_entry, *self.pressure])
        self.next_higher = _next_higher(self.pressure)
        self.loads = [0, 0, 0, 0]
        self.messages = 0
        self._number_versions(job.target.gpu)
        self._link()
        self._measure_heights()
        self.critical_path = max([node.height for node in self.nodes], default=0)
        fma, add = self.loads[FMA_ONLY] + self.loads[BOTH], self.loads[ADD_ONLY] + self.loads[BOTH]
        self.resource_bound = max(fma, add, (fma + add + self.loads[EITHER] + 1) // 2)
        self.fewest_tuples = max(self.resource_bound, self.critical_path)

    def _number_versions(self, gpu: Gpu) -> None:
        walk = object()
        kept: list[Version] = []
        for node in self.nodes:
            instr = node.instr
            ordinary = len(instr.srcs) - instr.staged
            for place, src in enumerate(instr.srcs):
                if src.value.kind != REGISTER:
                    continue
                version = _current(src.value, walk)
                is_new = version.last_reader != node.index
                if is_new:
                    version.add_reader(node.index)
                if place >= ordinary:
                    node.staged = [*node.staged, version]
                    node.inputs = [*node.inputs, version] if is_new else node.inputs
                elif is_new:
                    node.reads.append(version)
            for value in instr.defs:
                value.mark = version = Version(value, walk)
                node.outputs.append(version)
            if node.is_message and (instr.op is ops.ATEST or instr.op is ops.BLEND):
                node.result = node.outputs[0]
                kept.append(node.outputs[0])
            elif node.outputs and not node.is_message:
                node.result = node.outputs[-1]
                node.first_result = node.outputs[0] if node.units == BOTH else None
            if node.add is not None and node.inputs:
                _restrict(node, node.add, gpu)
            self.loads[node.units] += 1
            self.messages += int(node.is_message)
        for version in kept + [_current(value, walk) for value in self.block.live_out]:
            version.add_reader(_NEVER)

    def _link(self) -> None:
        nodes = self.nodes
        before = dependences(self.block.instrs)
        leaves: list[Node] = []
        for node in nodes:
            earlier = before[node.index]
            ends_block = node is nodes[-1] and self.block.target is not None
            if ends_block or (node.is_message and node.instr.op is ops.BLEND):
                earlier += [n.index for n in leaves if not n.successors and n.index not in earlier]
                leaves = []
            leaves.append(node)
            for index in earlier:
                other = nodes[index]
                other.successors.append(node)
                if node.index - index < WINDOW:
                    node.before |= 1 << WINDOW - (node.index - index)
                if _can_follow_in_tuple(other, node):
                    other.followers.append(node)
                if other.is_message and _touches_staging(node.instr, other.instr):
                    node.after_messages = [*node.after_messages, index]

    def _measure_heights(self) -> None:
        """The fewest tuples from a node to the end. An ADD may share its operand's tuple."""
        on_fma = [_NEVER] * len(self.nodes)
        on_add = [_NEVER] * len(self.nodes)
        for node in reversed(self.nodes):
            fma: i64 = 1
            add: i64 = 1
            for later in node.successors:
                add = max(add, later.height + 1)
                shared = on_add[later.index] if _can_follow_in_tuple(node, later) else _NEVER
                fma = max(fma, min(later.height + 1, shared))
            if node.units != ADD_ONLY and node.units != BOTH:
                on_fma[node.index] = fma
            if node.units != FMA_ONLY:
                on_add[node.index] = add
            node.height = min(on_fma[node.index], on_add[node.index])

    def set_deadlines(self, critical_share: float) -> None:
        """When each node is due: by the critical path, or at an even pace through the block."""
        pace = self.fewest_tuples / len(self.nodes)
        for node in reversed(self.nodes):
            latest, paced = float(self.fewest_tuples - node.height), float(node.index) * pace
            due = min(latest, critical_share * latest + (1.0 - critical_share) * paced)
            for later in node.successors:
                due = min(due, later.deadline - min(1.0, float(node.height - later.height) + 0.25))
            node.deadline = due


def _current(register: Value, walk: object) -> Version:
    version = register.mark
    if not isinstance(version, Version) or version.walk is not walk:
        version = register.mark = Version(register, walk)
    return version


def holds(versions: list[Version], wanted: Version | None) -> bool:
    """As `in`, which mypyc makes a generic comparison."""
    for version in versions:  # noqa: SIM110
        if version is wanted:
            return True
    return False


def _node(index: int, instr: Instr, job: Job) -> Node:
    placements = placements_of(instr, job)
    add_words = [] if placements.add is None else placements.add.words
    if placements.glued and placements.fma is not None:
        add_words = list(dict.fromkeys(placements.fma.words + add_words))
    elif instr.op is ops.ATEST:
        add_words = [job.pool.special(ATEST_DATUM, word).value for word in (0, 1)]
    return Node(index, instr, placements, add_words)


def _can_follow_in_tuple(fma: Node, add: Node) -> bool:
    return add.units != BOTH and add.add is not None and not holds(add.not_from_t, fma.result)


def _restrict(node: Node, placement: Placement, gpu: Gpu) -> None:
    masks = allowed_selectors(placement.spec, placement.modifiers, gpu)
    node.not_from_t = node.staged
    for index, src in enumerate(placement.srcs):
        if src.value.kind == REGISTER:
            if not masks[index] >> T & 1:
                node.not_from_t = [*node.not_from_t, node.version_of(src.value)]
            if not masks[index] >> T0 & 1:
                node.port_only = [*node.port_only, node.version_of(src.value)]


def _touches_staging(instr: Instr, message: Instr) -> bool:
    if any(src.value in message.defs for src in instr.srcs):
        return True
    staged = message.staging_inputs()
    return any(value in message.defs or value in staged for value in instr.defs)


def _next_higher(pressure: list[int]) -> list[int]:
    found = [len(pressure)] * len(pressure)
    pending: list[int] = []
    for index, count in enumerate(pressure):
        while pending and pressure[pending[-1]] < count:
            found[pending.pop()] = index
        pending.append(index)
    return found
