"""A partial schedule of one block, and what adding a tuple does to it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from asbru.backend.bifrost.placements import ADD_ONLY, BOTH, EITHER, FMA_ONLY
from asbru.backend.bifrost.schedule.dag import WINDOW, Dag, Node, Version
from asbru.backend.lower.push import PushList, is_pushed
from asbru.backend.mir.ir import CONSTANT, LATE, Value

if TYPE_CHECKING:
    from mypy_extensions import i64

_BEYOND: Final = 1 << WINDOW
_NO_WORDS: Final[list[Value]] = []


class State:
    """Its last tuple, `fma` and `add`, follows the state `previous`.

    `frontier` is the first node that is not scheduled. Sets of nodes, such as `done`, are bits
    counted from there. `ready` has the nodes of the window that could issue, most urgent first.
    """

    def __init__(self, push: PushList) -> None:
        self.push = push
        self.previous: State | None = None
        self.ready: list[Node] = []
        self.frontier: i64 = 0
        self.done: i64 = 0
        self.live: i64 = 0
        self.fma_left: i64 = 0
        self.add_left: i64 = 0
        self.either_left: i64 = 0
        self.messages_left: i64 = 0
        self.clauses: i64 = 0
        self.earliness = 0.0  # The sum of the scheduled nodes' deadlines.
        self.hash: i64 = 0
        # The clause that is being filled.
        self.length: i64 = 0
        self.is_closed = True
        self.message: Node | None = None
        self.constant_readers: i64 = 0
        # The last tuple, its results, and the nodes that have yet to read them.
        self.fma: Node | None = None
        self.add: Node | None = None
        self.words = _NO_WORDS
        self.fma_result: Version | None = None
        self.add_result: Version | None = None
        self.fma_readers: i64 = 0
        self.add_readers: i64 = 0

    @property
    def starts_clause(self) -> bool:
        return self.length == 1

    def can_end_clause(self) -> bool:
        """The last tuple of a clause can write only one register."""
        return self.fma_readers == 0 or self.add_readers == 0

    def readers_left(self, version: Version) -> i64:
        """A reader past the window hides the others."""
        gap = version.last_reader - self.frontier
        if gap < 0:
            return 0
        return _BEYOND if gap >= WINDOW else version.readers >> WINDOW - 1 - gap & ~self.done

    def awaited(self, node: Node) -> i64:
        """The predecessors that are not scheduled; -1 for a node past the window."""
        place = node.index - self.frontier
        return -1 if place >= WINDOW else node.before >> WINDOW - place & ~self.done

    def then(self, dag: Dag, fma: Node | None, add: Node | None, starts_clause: bool) -> State:
        words = tuple_words(fma, add)
        made = State(self.push.with_pair(words[0], words[1]) if len(words) == 2 else self.push)
        made.previous, made.fma, made.add, made.words = self, fma, add, words
        made.frontier, made.done, made.live = self.frontier, self.done, self.live
        made.fma_left, made.add_left = self.fma_left, self.add_left
        made.either_left, made.messages_left = self.either_left, self.messages_left
        made.earliness, made.hash = self.earliness, self.hash
        made.clauses, made.length, made.is_closed = self.clauses + 1, 1, False
        if not starts_clause:
            made.clauses, made.length = self.clauses, self.length + 1
            made.message, made.constant_readers = self.message, self.constant_readers
        if has_embedded_constants(words):
            made.constant_readers += 1
        made.ready = [node for node in self.ready if node is not fma and node is not add]
        if fma is not None:
            made.fma_result = fma.result
            made.retire(fma, add)
        if add is not None:
            made.add_result, made.is_closed = add.result, add.closes_clause
            if add.first_result is not None:
                made.fma_result = add.first_result
            if add.is_message:
                made.message = add
                made.messages_left -= 1
            made.retire(add, None)
        made.slide_window(dag.nodes)
        if made.fma_result is not None:
            made.fma_readers = made.readers_left(made.fma_result)
        if made.add_result is not None:
            made.add_readers = made.readers_left(made.add_result)
        return made

    def retire(self, node: Node, partner: Node | None) -> None:
        self.done |= 1 << node.index - self.frontier
        for later in node.successors:
            awaited = self.awaited(later)
            if awaited < 0:
                break
            if awaited == 0 and later is not partner:
                self.make_ready(later)
        for version in node.inputs:
            if self.readers_left(version) == 0:
                self.live -= 1
        for version in node.outputs:
            if version.uses > 0:
                self.live += 1
        if node.units == EITHER:
            self.either_left -= 1
        else:
            self.fma_left -= 0 if node.units == ADD_ONLY else 1
            self.add_left -= 0 if node.units == FMA_ONLY else 1
        self.earliness += node.deadline
        self.hash += node.hash

    def slide_window(self, nodes: list[Node]) -> None:
        while self.done & 1:
            self.done >>= 1
            self.frontier += 1
            entering = self.frontier + WINDOW - 1
            if entering < len(nodes) and self.awaited(nodes[entering]) == 0:
                self.make_ready(nodes[entering])

    def make_ready(self, node: Node) -> None:
        ready = self.ready
        place: i64 = len(ready)
        ready.append(node)
        while place > 0 and ready[place - 1].deadline > node.deadline:
            ready[place] = ready[place - 1]
            place -= 1
        ready[place] = node

    def history(self, limit: int = -1) -> list[State]:
        """The state after each tuple, or after the last `limit` of them."""
        states: list[State] = []
        state = self
        while state.previous is not None and len(states) != limit:
            states.append(state)
            state = state.previous
        states.reverse()
        return states


def first_state(dag: Dag, push: PushList) -> State:
    state = State(push)
    for node in dag.nodes[:WINDOW]:
        if node.before == 0:
            state.make_ready(node)
    state.live = dag.live_on_entry
    state.fma_left = dag.loads[FMA_ONLY] + dag.loads[BOTH]
    state.add_left = dag.loads[ADD_ONLY] + dag.loads[BOTH]
    state.either_left = dag.loads[EITHER]
    state.messages_left = dag.messages
    return state


def tuple_words(fma: Node | None, add: Node | None) -> list[Value]:
    if add is None or not add.add_words:
        return _NO_WORDS if fma is None else fma.fma_words
    if fma is None or not fma.fma_words:
        return add.add_words
    words = fma.fma_words
    for word in add.add_words:
        if word is not fma.fma_words[0] and word is not fma.fma_words[-1]:
            words = [*words, word]
    return words


def has_embedded_constants(words: list[Value]) -> bool:
    return len(words) > 0 and not (is_pushed(words[0]) or is_pushed(words[-1]))


def embedded_constants(words: list[Value]) -> tuple[int, ...]:
    """What a tuple needs stored in its clause. A label is left to the caller."""
    if not has_embedded_constants(words):
        return ()
    return tuple(
        [w.number for w in words if w.kind == CONSTANT or (w.kind == LATE and w.number >= 0)]
    )
