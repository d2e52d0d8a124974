"""Interprets control flow. All threads take every branch in lockstep, under an execution mask."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from asbru.execute.arrays import EVERY, Mask
from asbru.execute.errors import ExecutionError
from asbru.execute.interpreter.model import carries_mediump
from asbru.execute.interpreter.plan import Plan
from asbru.execute.interpreter.threads import HANDLERS, Threads
from asbru.execute.interpreter.values import Vector, select
from asbru.execute.interpreter.variables import Pointer, Variables
from asbru.nir import op
from asbru.nir.ir import Block, Call, Deref, Function, If, Instr, Loop, Node
from asbru.source.diagnostics import Diagnostic


class StepLimitError(ExecutionError):
    """The run passed its limit of steps, perhaps in an endless loop."""


@dataclass(slots=True)
class _Exits:
    """The threads that have left a running loop, or its current iteration."""

    broken: Mask | None = None
    continued: Mask | None = None


@dataclass(frozen=True, slots=True)
class Step:
    """An instruction as one watched thread saw it."""

    instr: Instr
    patterns: tuple[int, ...]

    def __str__(self) -> str:
        result = " ".join(f"{pattern:#x}" for pattern in self.patterns)
        text = f"{self.instr.op.name} -> {result}" if result else self.instr.op.name
        return str(Diagnostic(text, self.instr.position))


class Machine:
    """One run. A mask of None means no thread. `visited` collects the blocks that ran."""

    def __init__(self, plan: Plan, threads: Threads, variables: Variables, step_limit: int) -> None:
        self._plan = plan
        self._threads = threads
        self._variables = variables
        self._step_limit = step_limit
        self._values = dict(plan.constants)
        self._pointers: dict[Instr, Pointer] = {}
        self._arriving: dict[Instr, Vector] = {}
        self._loops: list[_Exits] = []
        self._arguments: list[Instr] = []
        self.steps = 0
        self.visited: set[Block] = set()

    def run(self, function: Function) -> None:
        with np.errstate(all="ignore"):
            self._body(function.body, EVERY)

    def _body(self, body: list[Node], mask: Mask | None) -> Mask | None:
        """Runs the nodes. Returns the mask of the threads that reach their end."""
        for node in body:
            if mask is None:
                break
            if isinstance(node, Block):
                mask = self._block(node, mask)
            elif isinstance(node, If):
                mask = self._if(node, mask)
            elif isinstance(node, Loop):
                mask = self._loop(node, mask)
        return mask

    def _if(self, node: If, mask: Mask) -> Mask | None:
        condition = self._values[node.condition][0]
        taken, skipped = mask & condition, mask & ~condition
        if not skipped.any():
            return self._body(node.then_body, mask)
        if not taken.any():
            return self._body(node.else_body, mask)
        return _union(self._body(node.then_body, taken), self._body(node.else_body, skipped))

    def _loop(self, node: Loop, mask: Mask | None) -> Mask | None:
        exits = _Exits()
        self._loops.append(exits)
        model, turn = self._threads.model, 0
        outer_turns = model.turns
        while mask is not None:
            model.turns, turn = (*outer_turns, turn), turn + 1
            if self.steps > self._step_limit:
                message = f"the loop is still running after {self._step_limit} instructions"
                raise StepLimitError(str(Diagnostic(message, node.position)))
            mask = _union(self._body(node.body, mask), exits.continued)
            exits.continued = None
            if mask is not None and self._threads.terminated is not None:
                mask = mask & ~self._threads.terminated
                mask = mask if mask.any() else None
        self._loops.pop()
        model.turns = outer_turns
        return exits.broken

    def _block(self, block: Block, mask: Mask) -> Mask | None:
        plan, values = self._plan.blocks[block], self._values
        self.visited.add(block)
        self.steps += len(plan.steps) + 1
        self._threads.mask = mask
        # Threads that have left a loop still need the values that they left with.
        kept = self._plan.escaping if any(e.broken is not None for e in self._loops) else ()
        watch = self._threads.batch.watch
        for instr, dead in plan.steps:
            try:
                result = self._execute(instr, mask)
            except ExecutionError as error:
                message = str(Diagnostic(f"{instr.op.name}: {error}", instr.position))
                raise ExecutionError(message, error.thread) from None
            values[instr] = _merged(mask, result, values.get(instr)) if instr in kept else result
            for source in dead:
                del values[source]
            if watch and mask[watch.thread % len(mask)]:
                seen = tuple(int(lanes[watch.thread % len(lanes)]) for lanes in result)
                watch.report(Step(instr, seen))
        for phi, source in plan.edges:
            self._arriving[phi] = _merged(mask, values[source], self._arriving.get(phi))
        return self._jump(block.jump(), mask)

    def _jump(self, jump: op.Op | None, mask: Mask) -> Mask | None:
        if jump is None:
            return mask
        if jump is op.BREAK:
            self._loops[-1].broken = _union(self._loops[-1].broken, mask)
        elif jump is op.CONTINUE:
            self._loops[-1].continued = _union(self._loops[-1].continued, mask)
        return None

    def _execute(self, instr: Instr, mask: Mask) -> Vector:
        kind, name = instr.op.kind, instr.op.name
        if kind == op.PHI:
            return self._arriving.pop(instr)
        sources = [self._values[source] for source in instr.srcs]
        if name == "mov":
            return [sources[0][i] for i in instr.values] if instr.values else sources[0]
        if kind == op.ALU and name not in HANDLERS:
            return self._threads.model.alu(instr, sources, mask)
        if kind == op.DEREF:
            self._pointers[instr] = self._deref(instr, sources)
            return []
        if name in ("load_deref", "store_deref", "copy_deref"):
            return self._access(instr, sources, mask)
        if kind == op.UNDEFINED:
            return [self._threads.model.undefined(instr.bits) for _ in range(instr.components)]
        if kind == op.CALL:
            return self._call(instr, mask) if isinstance(instr, Call) else self._parameter(instr)
        if name not in HANDLERS:
            advice = "link the shader first" if "deref" in name else "Bifrost has no use for it"
            raise ExecutionError(f"cannot be interpreted: {advice}")
        return HANDLERS[name](self._threads, instr, sources)

    def _deref(self, instr: Instr, sources: list[Vector]) -> Pointer:
        assert isinstance(instr, Deref)
        if instr.variable:
            return Pointer(instr.variable, instr.type)
        parent = self._pointers[instr.srcs[0]]
        if instr.op is op.DEREF_STRUCT:
            return parent.field(instr.values[0])
        return parent.element(sources[1][0])

    def _access(self, instr: Instr, sources: list[Vector], mask: Mask) -> Vector:
        variables, place = self._variables, self._pointers[instr.srcs[0]]
        if instr.op.name == "load_deref":
            return variables.load(place, mask)
        if instr.op.name == "copy_deref":
            variables.store(place, variables.load(self._pointers[instr.srcs[1]], mask), mask)
            return []
        value = sources[1]
        if place.type.base == "float" and (
            place.variable.mediump or carries_mediump(instr.srcs[1])
        ):
            value = self._threads.model.narrowed(value)
        variables.store(place, value, mask, instr.number("write_mask") or -1)
        return []

    def _call(self, call: Call, mask: Mask) -> Vector:
        for variable in call.callee.variables:
            self._variables.contents.pop(variable, None)
        self._arguments = call.srcs
        model = self._threads.model
        model.calls = (*model.calls, call)
        self._body(call.callee.body, mask)
        model.calls = model.calls[:-1]
        self._threads.mask = mask
        return []

    def _parameter(self, instr: Instr) -> Vector:
        argument = self._arguments[instr.values[0]]
        if isinstance(instr, Deref):
            self._pointers[instr] = self._pointers[argument]
        return self._values[argument]


def _union(a: Mask | None, b: Mask | None) -> Mask | None:
    if a is None or b is None:
        return b if a is None else a
    both = a | b
    return EVERY if both.all() else both


def _merged(mask: Mask, new: Vector, old: Vector | None) -> Vector:
    if old is None:
        return new
    return [select(mask, *pair) for pair in zip(new, old, strict=True)]
