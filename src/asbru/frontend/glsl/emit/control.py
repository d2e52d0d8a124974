"""Statements to NIR."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.emit.storage import Globals, fits_in_values
from asbru.frontend.glsl.emit.values import ValueEmitter
from asbru.frontend.glsl.tree import (
    MEDIUM,
    Branch,
    Case,
    Constant,
    Declare,
    Evaluate,
    Jump,
    Loop,
    Statement,
    Switch,
    Symbol,
)
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr, Variable
from asbru.nir.op import BREAK, CONTINUE, LOAD_CONST, RETURN
from asbru.source.types import BOOL

# A switch with more cases is a row of ifs, so that it does not nest deeply.
_CHAINED_CASES: Final = 16


def _ends_with(body: list[Statement], keywords: tuple[str, ...]) -> bool:
    last = body[-1] if body else None
    return isinstance(last, Jump) and last.keyword in keywords


def _without_break(case: Case) -> list[Statement]:
    return case.body[:-1] if _ends_with(case.body, ("break",)) else case.body


def _falls_through(case: Case) -> bool:
    return not _ends_with(case.body, ("break", "continue", "return"))


class StatementEmitter(ValueEmitter):
    """`result` is where `return` stores a value."""

    def __init__(self, b: Builder, globals: Globals) -> None:
        super().__init__(b, globals)
        self.result: tuple[Symbol, Deref] | None = None
        # For each open NIR loop: its GLSL loop, or the flag that a switch sets for `continue`.
        self._loops: list[Loop | Variable] = []
        self._chained = 0

    def statements(self, body: list[Statement]) -> None:
        for statement in body:
            if self.b.has_jumped():
                return
            if isinstance(statement, Evaluate):
                self.effects(statement.expression)
            elif isinstance(statement, Declare):
                self.declare(statement.symbol)
            elif isinstance(statement, Branch):
                self._branch(statement)
            elif isinstance(statement, Jump):
                self._jump(statement)
            elif isinstance(statement, Loop):
                self._loop(statement)
            else:
                assert isinstance(statement, Switch)
                self._switch(statement)

    def declare(self, symbol: Symbol) -> None:
        b, source = self.b, symbol.initialiser
        mediump = symbol.precision == MEDIUM
        is_precise = "precise" in symbol.qualifiers
        if source is not None and not symbol.used:
            self.effects(source)
            return
        if source is not None and symbol.storage == "local" and not (symbol.written or is_precise):
            if fits_in_values(symbol.type):
                self.values[symbol] = self.value(source, mediump)
                return
            if isinstance(source, Constant):
                self.places[symbol] = self.place(source)
                return
        if symbol.storage == "local" and symbol.used:
            self.stamp(symbol.place, mediump)
            self.new_local(symbol)
        if source is not None:
            was_exact, b.exact = b.exact, b.exact or is_precise
            self.stamp(symbol.place, mediump)
            self.initialise(self.place_of(symbol), source, symbol.place, mediump)
            b.exact = was_exact

    def _branch(self, branch: Branch) -> None:
        condition = self.scalar(branch.condition)
        if condition.op is LOAD_CONST:
            self.statements(branch.then_body if condition.values[0] else branch.else_body)
            return
        self.stamp(branch.place, False)
        self.b.push_if(condition)
        self.statements(branch.then_body)
        self.b.push_else()
        self.statements(branch.else_body)
        self.b.pop_if()

    def _loop(self, loop: Loop) -> None:
        self.stamp(loop.place, False)
        self.b.push_loop()
        self._loops.append(loop)
        self.statements(loop.body)
        self.statements(loop.step)
        self._loops.pop()
        self.b.pop_loop()

    def _jump(self, jump: Jump) -> None:
        b = self.b
        if jump.value is not None:
            assert self.result is not None
            symbol, place = self.result
            was_exact, b.exact = b.exact, b.exact or "precise" in symbol.qualifiers
            self.initialise(place, jump.value, jump.place, symbol.precision == MEDIUM)
            b.exact = was_exact
        self.stamp(jump.place, False)
        if jump.keyword == "discard":
            b.intrinsic("discard")
        elif jump.keyword == "continue":
            self._continue()
        else:
            b.jump(BREAK if jump.keyword == "break" else RETURN)

    def _continue(self) -> None:
        innermost = self._loops[-1]
        if isinstance(innermost, Loop):
            self.statements(innermost.step)
            self.b.jump(CONTINUE)
        else:
            self.b.store_var(innermost, self.b.imm_bool(True))
            self.b.jump(BREAK)

    def _switch(self, switch: Switch) -> None:
        """Emits `if`s, inside a one-trip loop if a `break` comes before the end of a case."""
        b = self.b
        selector = self.scalar(switch.selector)
        self.stamp(switch.place, False)
        if switch.breaks == sum([_ends_with(case.body, ("break",)) for case in switch.cases]):
            self._cases(switch, selector)
            return
        continued = b.local("continued", BOOL)
        b.store_var(continued, b.imm_bool(False))
        b.push_loop()
        self._loops.append(continued)
        self._cases(switch, selector)
        self._loops.pop()
        self.stamp(switch.place, False)
        b.jump(BREAK)
        b.pop_loop()
        if switch.continues:
            b.push_if(b.load_var(continued))
            self._continue()
            b.pop_if()

    def _matches(self, selector: Instr, labels: list[int]) -> Instr:
        b = self.b
        result = b.ieq(selector, labels[0]) if labels else b.imm_bool(False)
        for label in labels[1:]:
            result = b.ior(result, b.ieq(selector, label))
        return result

    def _cases(self, switch: Switch, selector: Instr) -> None:
        b, cases = self.b, switch.cases
        is_short = self._chained + len(cases) <= _CHAINED_CASES
        if is_short and not any(_falls_through(case) for case in cases[:-1]):
            self._chain(switch, selector)
            return
        fallen: Instr | None = None
        for case in cases:
            self.stamp(switch.place, False)
            if case.is_default:
                others = [label for other in cases if other is not case for label in other.labels]
                runs = b.inot(self._matches(selector, others))
            else:
                runs = self._matches(selector, case.labels)
            if fallen is not None:
                runs = b.ior(runs, fallen)
            fallen = runs if _falls_through(case) else None
            b.push_if(runs)
            self.statements(_without_break(case))
            b.pop_if()

    def _chain(self, switch: Switch, selector: Instr) -> None:
        """Emits cases with no fall-through as `if` and `else`, with the default last."""
        b = self.b
        labelled = [case for case in switch.cases if not case.is_default]
        self._chained += len(labelled)
        for case in labelled:
            self.stamp(switch.place, False)
            b.push_if(self._matches(selector, case.labels))
            self.statements(_without_break(case))
            b.push_else()
        for case in switch.cases:
            if case.is_default:
                self.statements(_without_break(case))
        for _ in labelled:
            b.pop_if()
        self._chained -= len(labelled)
