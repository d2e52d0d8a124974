"""Beam search for a block's tuples, from the top down.

All states of a round have the same number of tuples, so the best is the one with the least left
to do. Going downwards, a tuple's register reads and the writes of the tuple before it are both
known exactly, and those are what compete for ports.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from asbru.backend import tuning
from asbru.backend.bifrost.placements import ADD_ONLY, BOTH, EITHER, FMA_ONLY
from asbru.backend.bifrost.schedule.dag import Dag, Node, Version, holds
from asbru.backend.bifrost.schedule.state import State, embedded_constants, first_state, tuple_words
from asbru.backend.lower.push import PushList
from asbru.isa.bifrost.encoding.constants import constants_fit
from asbru.isa.bifrost.encoding.quadwords import MAX_TUPLES

if TYPE_CHECKING:
    from mypy_extensions import i64

_READ_PORTS: Final = 3
_ALWAYS_FITTING_CONSTANTS: Final = 5  # So many tuples' constants fit in a clause of any length.


class _Option:
    """A node as it would issue in the next tuple, or an idle unit. Reused from state to state."""

    def __init__(self, node: Node | None) -> None:
        self.node = node
        units = -1 if node is None else node.units
        self.fma_load: i64 = int(units in (FMA_ONLY, BOTH))
        self.add_load: i64 = int(units in (ADD_ONLY, BOTH))
        self.load: i64 = 2 if units == BOTH else int(node is not None)
        self.height: i64 = 0 if node is None else node.height
        self.hash: i64 = 0 if node is None else node.hash
        self.cost = 0.0  # Its share of the estimate.
        self.ports: i64 = 0
        self.first_port: Version | None = None
        self.second_port: Version | None = None
        self.third_port: Version | None = None
        # Its own bit, if a passthrough serves it with the last tuple's FMA result, or ADD result.
        self.fma_hit: i64 = 0
        self.add_hit: i64 = 0

    def read(self, version: Version) -> None:
        self.ports += 1
        if self.ports == 1:
            self.first_port = version
        elif self.ports == 2:
            self.second_port = version
        else:
            self.third_port = version

    def has_on_port(self, version: Version | None) -> bool:
        return (
            version is self.first_port
            or (self.ports > 1 and version is self.second_port)
            or (self.ports > 2 and version is self.third_port)
        )


class _Move:
    def __init__(
        self, parent: State, fma: Node | None, add: Node | None, starts: bool, cost: float, key: i64
    ) -> None:
        self.parent = parent
        self.fma = fma
        self.add = add
        self.starts_clause = starts
        self.cost = cost
        self.key = key


class Search:
    """`width` states survive each round, and each tries `breadth` nodes on each unit."""

    def __init__(self, dag: Dag, width: int, breadth: int, register_limit: int) -> None:
        self.dag = dag
        self.width: i64 = width
        self.breadth: i64 = breadth
        self.register_limit: i64 = register_limit
        self.options = [_Option(node) for node in dag.nodes]
        self.idle = _Option(None)
        self.now = 0.0
        self.moves: list[_Move] = []
        self.cutoff = 0.0
        # Facts about the state that is being expanded.
        self.state = State(PushList({}, {}))
        self.starts_clause = False
        self.is_blocked = False
        self.base_cost = 0.0
        self.fewest_clauses = 0.0
        self.length: i64 = 0
        # The three ready nodes with the longest paths to the end.
        self.tallest = self.idle
        self.second_tallest = self.idle
        self.third_tallest = self.idle

    def run(self, push: PushList) -> State:
        states = [first_state(self.dag, push)]
        while True:
            best: State | None = None
            for state in states:
                is_finished = not state.ready and state.can_end_clause()
                if is_finished and (best is None or state.clauses < best.clauses):
                    best = state
            if best is not None:
                return best
            self.moves, self.cutoff = [], 1e30
            for state in states:
                self.expand(state)
            assert self.moves, "no instruction can issue"
            self.now += 1.0
            states = [m.parent.then(self.dag, m.fma, m.add, m.starts_clause) for m in self.moves]

    def expand(self, state: State) -> None:
        self.state = state
        self.find_tallest()
        self.is_blocked = True
        if not state.is_closed and state.length < MAX_TUPLES:
            # A break that must come anyway may spare an empty closing tuple if it comes early.
            must_break = state.message is not None and state.messages_left > 0
            is_late = must_break and self.tallest.height <= tuning.EARLY_BREAK_HEIGHT
            self.is_blocked = is_late or state.length >= MAX_TUPLES - 2
            if not self.try_tuples(False):
                self.is_blocked = True
                if not state.can_end_clause():
                    self.offer(self.idle, self.idle)
        if self.is_blocked and state.can_end_clause():
            self.try_tuples(True)

    def find_tallest(self) -> None:
        first = second = third = self.idle
        for node in self.state.ready:
            if node.height > third.height:
                third = self.options[node.index]
                if third.height > second.height:
                    second, third = third, second
                if second.height > first.height:
                    first, second = second, first
        self.tallest, self.second_tallest, self.third_tallest = first, second, third

    def begin_tuple(self, starts_clause: bool) -> None:
        """Works out the part of the estimate that is the same for every choice of nodes."""
        state = self.state
        self.starts_clause = starts_clause
        self.length = 1 if starts_clause else state.length + 1
        messages = state.messages_left + int(state.message is not None and not starts_clause)
        self.fewest_clauses = float(messages if messages > 1 else 1)
        left = float(state.fma_left + state.add_left + state.either_left)
        self.base_cost = (
            tuning.INSTRUCTION_WEIGHT * left
            + tuning.CLAUSE_WEIGHT * float(state.clauses + int(starts_clause))
            + tuning.EARLINESS_WEIGHT * (state.earliness + self.now * left)
            + tuning.LIVE_WEIGHT * float(state.live)
            - tuning.PUSHED_WORD_WEIGHT * float(state.push.room)
        )

    def try_tuples(self, starts_clause: bool) -> bool:
        """Offers the pairs of the most urgent nodes, and says whether any could issue."""
        self.begin_tuple(starts_clause)
        state = self.state
        fmas: list[_Option] = []
        adds: list[_Option] = []
        for node in state.ready:
            wants_fma = node.units == FMA_ONLY or node.units == EITHER
            wants_add = node.units != FMA_ONLY
            if node.index != state.frontier and not self.is_fed(node):
                wants_fma = wants_fma and len(fmas) < self.breadth
                wants_add = wants_add and len(adds) < self.breadth
            if (wants_fma or wants_add) and self.prepare(node, None):
                if wants_fma:
                    fmas.append(self.options[node.index])
                if wants_add:
                    adds.append(self.options[node.index])
        issued = False
        for fma in fmas:
            for add in adds:
                if add is not fma and add.load == 1 and self.offer(fma, add):
                    issued = True
            if self.offer_followers(fma):
                issued = True
            if self.offer(fma, self.idle):
                issued = True
        for add in adds:
            if self.offer(self.idle, add):
                issued = True
        return issued

    def offer_followers(self, fma: _Option) -> bool:
        node, issued = fma.node, False
        assert node is not None
        for later in node.followers:
            awaited = self.state.awaited(later)
            if awaited < 0:
                break
            if awaited == 1 << node.index - self.state.frontier and self.prepare(
                later, node.result
            ):
                issued = self.offer(fma, self.options[later.index]) or issued
        return issued

    def is_fed(self, node: Node) -> bool:
        """Whether it is one of the last two readers of a fresh result, so may spare its write."""
        state = self.state
        bit: i64 = 1 << node.index - state.frontier
        others = (state.fma_readers if state.fma_readers & bit else state.add_readers) ^ bit
        return not self.starts_clause and others & bit == 0 and others & others - 1 == 0

    def prepare(self, node: Node, from_t: Version | None) -> bool:
        """Fills in the node's option. False if it cannot issue now."""
        state = self.state
        fma_result: Version | None = None
        add_result: Version | None = None
        if not self.starts_clause:
            fma_result, add_result = state.fma_result, state.add_result
            if self.needs_new_clause(node):
                self.is_blocked = True
                return False
        bit: i64 = 1 << node.index - state.frontier
        growth: i64 = len(node.outputs)
        for version in node.inputs:
            if state.readers_left(version) == bit:
                growth -= 1
        if growth > 0 and node.index != state.frontier and not self.has_room(node, growth):
            return False
        option = self.options[node.index]
        option.ports, option.fma_hit, option.add_hit = 0, 0, 0
        for version in node.reads:
            if version is fma_result:
                option.fma_hit = 0 if holds(node.staged, version) else bit
            elif version is add_result:
                option.add_hit = 0 if holds(node.staged, version) else bit
            elif version is not from_t:
                option.read(version)
        option.cost = tuning.EARLINESS_WEIGHT * node.deadline + tuning.LIVE_WEIGHT * float(growth)
        option.cost -= (tuning.INSTRUCTION_WEIGHT + tuning.EARLINESS_WEIGHT * self.now) * float(
            option.load
        )
        return True

    def needs_new_clause(self, node: Node) -> bool:
        state = self.state
        if state.message is not None:
            if node.is_message:
                return True
            for index in node.after_messages:
                if index == state.message.index:
                    return True
        for version in node.port_only:
            if version is state.fma_result or version is state.add_result:
                return True
        return False

    def has_room(self, node: Node, growth: i64) -> bool:
        """Whether the nodes that this one overtakes could still run within the register limit."""
        state, dag = self.state, self.dag
        place = state.frontier
        planned: i64 = dag.pressure[place - 1] if place > 0 else dag.live_on_entry
        room = self.register_limit - growth - (state.live - planned if state.live > planned else 0)
        while place < node.index and dag.pressure[place] <= room:
            place = dag.next_higher[place]
        return place >= node.index

    def offer(self, fma: _Option, add: _Option) -> bool:
        """Keeps the tuple if it is among the best so far. False only if it cannot issue."""
        if fma.ports + add.ports >= _READ_PORTS and not self.ports_suffice(fma, add):
            return False
        cost = self.estimate(fma, add)
        if cost >= self.cutoff:
            return True
        if not self.writes_suffice(fma.node, add.node):
            self.is_blocked = True
            return False
        price = self.fau_price(fma.node, add.node)
        if price < 0:
            return False
        key = (self.state.hash + fma.hash + add.hash) * 16 + self.length
        self.keep(fma, add, cost + tuning.PUSHED_WORD_WEIGHT * float(price), key)
        return True

    def ports_suffice(self, fma: _Option, add: _Option) -> bool:
        """Of four ports, the last tuple's writes take up to two."""
        reads = fma.ports + add.ports
        if fma.ports > 0:
            if add.ports > 0 and fma.has_on_port(add.first_port):
                reads -= 1
            if add.ports > 1 and fma.has_on_port(add.second_port):
                reads -= 1
            if add.ports > 2 and fma.has_on_port(add.third_port):
                reads -= 1
        if reads != _READ_PORTS or self.starts_clause:
            return reads <= _READ_PORTS
        state = self.state
        return (
            state.fma_readers & ~(fma.fma_hit | add.fma_hit) == 0
            or state.add_readers & ~(fma.add_hit | add.add_hit) == 0
        )

    def writes_suffice(self, fma: Node | None, add: Node | None) -> bool:
        """The last tuple of a clause can write only one register."""
        if add is None or not (self.length == MAX_TUPLES or add.closes_clause):
            return True
        result = add.first_result if fma is None else fma.result
        if result is None or add.result is None or add.result.uses == 0:
            return True
        return result.uses <= int(holds(add.reads, result))

    def fau_price(self, fma: Node | None, add: Node | None) -> i64:
        """How many words the tuple adds to the push list; -1 if the FAU cannot serve it."""
        state = self.state
        words = tuple_words(fma, add)
        price = max(state.push.price(words[0], words[1]), 0) if len(words) == 2 else 0
        if len(words) > 2 or price > state.push.room:
            return -1
        if state.constant_readers >= _ALWAYS_FITTING_CONSTANTS and not self.starts_clause:
            branches = add is not None and add.add is not None and add.add.spec.is_branch
            clause = [embedded_constants(each.words) for each in state.history(state.length)]
            clause.append(embedded_constants(words))
            # A tuple that writes two registers needs another after it, which may allow fewer.
            fits = constants_fit(clause, branches) and (
                len(clause) != MAX_TUPLES - 1 or branches or constants_fit([*clause, ()], False)
            )
            if not fits:
                self.is_blocked = True
                return -1
        return price

    def estimate(self, fma: _Option, add: _Option) -> float:
        """The cost of what would be left after this tuple, in tuples."""
        state = self.state
        tallest = self.tallest
        if tallest is fma or tallest is add:
            tallest = self.second_tallest
            if tallest is fma or tallest is add:
                tallest = self.third_tallest
        height = (fma.height if fma.height > add.height else add.height) - 1
        critical = float(tallest.height if tallest.height > height else height)
        fma_left = state.fma_left - fma.fma_load - add.fma_load
        add_left = state.add_left - add.add_load
        slots = state.fma_left + state.add_left + state.either_left - fma.load - add.load
        busiest = 2 * (fma_left if fma_left > add_left else add_left)
        resource = 0.5 * float(busiest if busiest > slots else slots)
        tuples = resource if resource > critical else critical
        clauses = (float(self.length) + tuples) * (1.0 / MAX_TUPLES)
        return (
            self.base_cost
            + fma.cost
            + add.cost
            + tuples
            + tuning.RESOURCE_WEIGHT * resource
            + tuning.CRITICAL_WEIGHT * critical
            + tuning.CLAUSE_WEIGHT
            * (clauses if clauses > self.fewest_clauses else self.fewest_clauses)
        )

    def keep(self, fma: _Option, add: _Option, cost: float, key: i64) -> None:
        """Of the moves that reach the same nodes at the same place in a clause, one is kept."""
        moves = self.moves
        place: i64 = 0
        while place < len(moves) and moves[place].key != key:
            place += 1
        if place == self.width:
            place -= 1
        if place < len(moves) and moves[place].cost <= cost:
            return
        move = _Move(self.state, fma.node, add.node, self.starts_clause, cost, key)
        if place == len(moves):
            moves.append(move)
        while place > 0 and moves[place - 1].cost > cost:
            moves[place] = moves[place - 1]
            place -= 1
        moves[place] = move
        if len(moves) == self.width:
            self.cutoff = moves[-1].cost
