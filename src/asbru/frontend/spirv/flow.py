"""Turning a function's structured control flow graph into nested ifs and loops.

Phis become variables that each predecessor stores to. A loop's continue construct is translated
again at each `continue`. A switch becomes a chain of ifs, inside a loop that runs once if a case
breaks early or falls through.
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.module import BasicBlock, Routine
from asbru.frontend.spirv.context import BOOLEAN, INTEGER, Context
from asbru.frontend.spirv.instructions import calls, memory
from asbru.frontend.spirv.instructions.dispatch import evaluate
from asbru.frontend.spirv.switches import Cases, block_named, branch_targets, case_literals
from asbru.frontend.spirv.values import Region
from asbru.nir import op
from asbru.nir.ir import Instr, Variable
from asbru.source import limits, types

# Stands for a label where control does not go on.
_NOWHERE: Final = -1
_LONGEST_CHAIN: Final = 24


class _Breakable:
    """An open NIR loop. `again` is its continue target, or `_NOWHERE` for a switch's one-trip loop.

    A jump past a switch stores its label in `destination` and breaks; `escapes` lists such labels.
    """

    __slots__ = ("again", "destination", "escapes", "header", "merge")

    def __init__(
        self, header: int, merge: int, again: int, destination: Variable | None = None
    ) -> None:
        self.header = header
        self.merge = merge
        self.again = again
        self.destination = destination
        self.escapes: list[int] = []


class FunctionTranslator:
    def __init__(self, c: Context, routine: Routine) -> None:
        self.c = c
        self.routine = routine
        self.result = calls.receive_parameters(c, routine)
        self.breakables: list[_Breakable] = []
        self.regions: list[Region] = []
        self.active: set[int] = set()
        self.phi_homes: dict[int, list[Variable]] = {}
        # For each block, the phis of its successors, each with the index of the operand it gives.
        self.phi_operands: dict[int, list[tuple[Instruction, int]]] = {}
        self.ways_in: dict[int, int] = {}
        for block in routine.blocks.values():
            for label in dict.fromkeys(branch_targets(block.terminator)):
                self.ways_in[label] = self.ways_in.get(label, 0) + 1
            for phi in block.phis:
                mediump = "RelaxedPrecision" in c.module.decorations(phi.word(1))
                self.phi_homes[phi.offset] = c.new_homes(phi, c.result_type(phi), mediump)
                for index in range(2, len(phi.words), 2):
                    self.phi_operands.setdefault(phi.word(index + 1), []).append((phi, index))

    def translate(self) -> None:
        self._run(self.routine.declaration, next(iter(self.routine.blocks)), _NOWHERE)

    def _run(self, source: Instruction, label: int, end: int) -> bool:
        """Translate from `label` up to `end`. Returns whether control can get there."""
        entered: list[int] = []
        while label != end and label != _NOWHERE and not self._jump_out(source, label):
            block = block_named(self.routine, source, label)
            if label in self.active:
                raise source.error("the control flow is not structured")
            self.active.add(label)
            entered.append(label)
            source = block.terminator
            is_loop = block.merge is not None and block.merge.name == "LoopMerge"
            label = self._loop(block) if is_loop else self._block(block, end)
        self.active.difference_update(entered)
        return label == end and end != _NOWHERE

    def _block(self, block: BasicBlock, end: int) -> int:
        """Translate a block, and any selection that it heads. Returns where control goes next."""
        c = self.c
        c.spend(block.terminator, 1)
        for phi in block.phis:
            c.begin(phi, phi.word(1))
            c.define(phi, [c.b.load_var(home) for home in self.phi_homes[phi.offset]])
        for i in block.body:
            c.define(i, evaluate(c, i))
        # A phi's variable is read only straight after an edge, so every edge may store at once.
        for phi, index in self.phi_operands.get(block.label, []):
            c.begin(phi, phi.word(1))
            vectors = c.vectors(phi, index, c.result_type(phi))
            for home, vector in zip(self.phi_homes[phi.offset], vectors, strict=True):
                c.b.store_var(home, vector)
        i = block.terminator
        c.begin(i, _NOWHERE)
        if i.name == "Branch":
            return i.word(0)
        if i.name == "BranchConditional":
            return self._branch(block, end)
        if i.name == "Switch":
            return self._switch(block)
        self._finish(i)
        return _NOWHERE

    def _finish(self, i: Instruction) -> None:
        c = self.c
        if i.name in ("Kill", "TerminateInvocation"):
            if c.shader.stage != "fragment":
                raise i.error("this is not a fragment shader")
            c.b.intrinsic("discard")
        elif i.name != "Unreachable":
            if (self.result is None) != (i.name == "Return"):
                raise i.error("it does not suit the function's type")
            if self.result is not None:
                c.b.mediump = c.data(i, i.word(0)).mediump
                memory.store(c, i, self.result, c.vectors(i, 0, self.result.type))
            if self.regions:
                c.b.jump(op.RETURN)

    def _open(self, i: Instruction) -> None:
        if len(self.regions) >= limits.SPIRV_NESTING:
            raise i.error(f"control flow nests more than {limits.SPIRV_NESTING} deep")
        self.regions.append(self.c.region)
        self.c.region = Region()

    def _close(self) -> None:
        self.c.region.open = False
        self.c.region = self.regions.pop()

    def _nested(self, i: Instruction, label: int, end: int) -> bool:
        self._open(i)
        reached = self._run(i, label, end)
        self._close()
        return reached

    def _exits(self) -> list[int]:
        return [label for outer in self.breakables for label in (outer.merge, outer.again)]

    def _branch(self, block: BasicBlock, end: int) -> int:
        b, i = self.c.b, block.terminator
        condition, taken, other = self.c.vector(i, 0, BOOLEAN, 1), i.word(1), i.word(2)
        if block.merge is not None and block.merge.name == "SelectionMerge":
            end = block.merge.word(0)
        elif taken == other:
            return taken
        else:
            exits = self._exits()
            leaving = [label for label in (taken, other) if label in exits]
            if leaving:
                leaves = leaving[-1] if leaving[0] == end else leaving[0]
                b.push_if(condition if leaves == taken else b.inot(condition))
                self._nested(i, leaves, _NOWHERE)
                b.pop_if()
                return other if leaves == taken else taken
        b.push_if(condition)
        reached = self._nested(i, taken, end)
        b.push_else()
        reached = self._nested(i, other, end) or reached
        b.pop_if()
        return end if reached else _NOWHERE

    def _jump_out(self, i: Instruction, label: int) -> bool:
        """Break or continue, if going to `label` means that."""
        if label not in self._exits():
            return False
        b, inner = self.c.b, self.breakables[-1]
        if label == inner.again:
            self._continue(i, inner)
            b.jump(op.CONTINUE)
            return True
        if label != inner.merge:
            if inner.destination is None:
                raise i.error("it leaves more than one loop at once")
            b.store_var(inner.destination, b.imm_int(label))
            inner.escapes.append(label)
        b.jump(op.BREAK)
        return True

    def _continue(self, i: Instruction, loop: _Breakable) -> None:
        """Translate the continue construct at the cursor."""
        if loop.again == loop.header:
            return
        # While it is being translated, its own first block is no longer a place to jump to.
        self.breakables[-1] = _Breakable(loop.header, loop.merge, loop.header)
        if not self._run(i, loop.again, loop.header):
            self.c.b.jump(op.BREAK)
        self.breakables[-1] = loop

    def _loop(self, header: BasicBlock) -> int:
        assert header.merge is not None
        b, i = self.c.b, header.merge
        loop = _Breakable(header.label, i.word(0), i.word(1))
        b.position = i.position
        b.push_loop()
        self._open(i)
        self.breakables.append(loop)
        if self._run(header.terminator, self._block(header, loop.again), loop.again):
            self._continue(i, loop)
        else:
            b.jump(op.BREAK)
        self.breakables.pop()
        self._close()
        b.pop_loop()
        return loop.merge

    def _switch(self, header: BasicBlock) -> int:
        c, b, i = self.c, self.c.b, header.terminator
        if header.merge is None or header.merge.name != "SelectionMerge":
            raise i.error("it has no OpSelectionMerge")
        merge, default = header.merge.word(0), i.word(1)
        selector = c.vector(i, 0, INTEGER, 1)
        c.spend(i, len(i.words))
        conditions = {
            label: self._either([b.ieq(selector, b.imm_int(n, selector.bits)) for n in literals])
            for label, literals in case_literals(i, selector.bits).items()
        }
        conditions[default] = b.inot(self._either(list(conditions.values())))
        exits = self._exits()
        labels = [label for label in conditions if label != merge]
        ways_in = self.ways_in.get(merge, 0) - (merge in i.words[1:])
        inner = [label for label in labels if label not in exits]
        cases = Cases(c, self.routine, header, inner, ways_in, exits)
        if cases.plain and len(labels) <= _LONGEST_CHAIN:
            self._chain(i, labels, conditions, merge)
        else:
            order = [label for label in labels if label in exits] + cases.order
            self._switch_in_loop(i, order, cases, conditions, merge)
        return merge

    def _either(self, conditions: list[Instr]) -> Instr:
        total = conditions[0] if conditions else self.c.b.imm_bool(False)
        for condition in conditions[1:]:
            total = self.c.b.ior(total, condition)
        return total

    def _chain(
        self, i: Instruction, labels: list[int], conditions: dict[int, Instr], merge: int
    ) -> None:
        b = self.c.b
        # If every value has a case, the last one needs no test.
        tested = labels if merge in conditions else labels[:-1]
        for label in tested:
            b.push_if(conditions[label])
            self._nested(i, label, merge)
            b.push_else()
            self._open(i)
        for label in labels[len(tested) :]:
            self._run(i, label, merge)
        for _ in tested:
            self._close()
            b.pop_if()

    def _switch_in_loop(
        self,
        i: Instruction,
        order: list[int],
        cases: Cases,
        conditions: dict[int, Instr],
        merge: int,
    ) -> None:
        b = self.c.b
        destination = b.local("destination", types.UINT)
        b.store_var(destination, b.imm_int(merge))
        switch = _Breakable(_NOWHERE, merge, _NOWHERE, destination)
        b.push_loop()
        self.breakables.append(switch)
        running = b.imm_bool(False)
        for label in order:
            # Reaching a case after the one before it has run means that that one fell through.
            fell = label in cases.fallen_to
            running = b.ior(running, conditions[label]) if fell else conditions[label]
            b.push_if(running)
            self._nested(i, label, cases.falls_to.get(label, _NOWHERE))
            b.pop_if()
        b.jump(op.BREAK)
        self.breakables.pop()
        b.pop_loop()
        for label in dict.fromkeys(switch.escapes):
            b.push_if(b.ieq(b.load_var(destination), label))
            self._nested(i, label, _NOWHERE)
            b.pop_if()
