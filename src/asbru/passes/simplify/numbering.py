"""Value numbering: each scalar instruction is folded, rewritten by the rules, and merged with an
equal one.
"""

from __future__ import annotations

from asbru.nir import ops
from asbru.nir.folding import fold_scalar, operand_bits
from asbru.nir.ir import Instr, Shader, Tex
from asbru.nir.op import ALU, LOAD_CONST, UNDEF, Op
from asbru.nir.opcodes import AluOp
from asbru.passes import tuning
from asbru.passes.analyses.intervals import INTEGER_TESTS, decide, is_float_test
from asbru.passes.analyses.ranges import Ranges
from asbru.passes.editing import constant, derived, result_bits
from asbru.passes.rules.index import RuleSet
from asbru.passes.rules.matcher import Match
from asbru.passes.rules.pattern import Expression, Literal, Term, Variable


class ValueTable:
    """The scoped table of values. New instructions go to `out`, and constants to `prologue`.

    Each value's `index` counts up in the order of emission.
    """

    def __init__(self, shader: Shader, rules: RuleSet) -> None:
        self.out: list[Instr] = []
        self.prologue: list[Instr] = []
        self.count = 0
        self.changed = False
        self._rules = rules
        self.ranges = Ranges(shader)
        self._match = Match(self.ranges)
        self._constants: dict[int, Instr] = {}
        self._known: dict[object, Instr] = {}
        self._scope: list[object] = []
        self._depth = 0

    def open_scope(self) -> tuple[int, int]:
        return len(self._scope), self.ranges.mark()

    def close_scope(self, mark: tuple[int, int]) -> None:
        """Forgets what has been learnt since `open_scope`."""
        self.ranges.roll_back(mark[1])
        while len(self._scope) > mark[0]:
            del self._known[self._scope.pop()]

    def assume(self, condition: Instr, holds: bool) -> None:
        pending = [condition]
        while pending:
            value = pending.pop()
            if value not in self._known:
                self.remember(value, self.constant(int(holds), 1))
                self.ranges.assume(value, holds)
                if value.op is (ops.iand if holds else ops.ior):
                    pending += value.srcs

    def assumed(self, condition: Instr) -> Instr:
        """A constant, if a dominating branch decides the condition."""
        return self._known.get(condition, condition)

    def constant(self, pattern: int, bits: int) -> Instr:
        key = pattern << 7 | bits
        found = self._constants.get(key)
        if found is None:
            found = self._constants[key] = constant(pattern, bits)
            self.prologue.append(found)
        return found

    def undefined(self, bits: int) -> Instr:
        found = self._constants.get(-bits)
        if found is None:
            found = self._constants[-bits] = Instr(UNDEF, [], 1, bits)
            self.prologue.append(found)
        return found

    def append(self, instr: Instr) -> Instr:
        self.count += 1
        instr.index = self.count
        self.out.append(instr)
        return instr

    def make(self, op: AluOp, srcs: list[Instr], origin: Instr) -> Instr:
        return self.alu(derived(op, srcs, 1, result_bits(op, srcs), origin))

    def alu(self, instr: Instr) -> Instr:
        """The value of a scalar ALU instruction: itself, now emitted, or something simpler."""
        op, srcs = instr.op, instr.srcs
        literals = 0
        for source in srcs:
            if source.op is LOAD_CONST or source.op is UNDEF:
                literals += 1
        if literals:
            simpler = self._with_literals(instr, literals)
            if simpler is not None:
                self.changed = True
                return simpler
        key = _alu_key(op, srcs)
        found = self._known.get(key)
        if found is not None:
            return self._merge(found, instr)
        simpler = self._rewritten(instr)
        if simpler is not None:
            self.changed = True
            return simpler
        self.remember(key, instr)
        return self.append(instr)

    def keyed(self, key: object, instr: Instr) -> Instr:
        """The earlier value with that key, or else the instruction, now emitted."""
        found = self._known.get(key)
        if found is not None:
            return self._merge(found, instr)
        self.remember(key, instr)
        return self.append(instr)

    def recall(self, key: object) -> Instr | None:
        return self._known.get(key)

    def remember(self, key: object, value: Instr) -> None:
        self._known[key] = value
        self._scope.append(key)

    def _merge(self, kept: Instr, twin: Instr) -> Instr:
        merge_qualities(kept, twin)
        # A vector is made anew for each reader, so merging two is no progress.
        self.changed = self.changed or twin.uses > 0
        return kept

    def _with_literals(self, instr: Instr, literals: int) -> Instr | None:
        """Replaces an undefined operand by zero, or in a select by the other side."""
        op, srcs = instr.op, instr.srcs
        if op is ops.bcsel:
            if srcs[0].op is LOAD_CONST:
                return srcs[1] if srcs[0].values[0] else srcs[2]
            if srcs[0].op is UNDEF or srcs[1].op is UNDEF:
                return srcs[2]
            return srcs[1] if srcs[2].op is UNDEF else None
        for number in range(len(srcs)):
            if srcs[number].op is UNDEF:
                srcs[number] = self.constant(0, srcs[number].bits)
        if literals == len(srcs):
            assert isinstance(op, AluOp)
            patterns = [source.values[0] for source in srcs]
            return self.constant(fold_scalar(op, patterns, operand_bits(op, srcs)), instr.bits)
        if op.commutative and srcs[0].op is LOAD_CONST:
            srcs[0], srcs[1] = srcs[1], srcs[0]
        return None

    def _rewritten(self, instr: Instr) -> Instr | None:
        if self._depth >= tuning.REWRITE_DEPTH:
            return None
        match = self._match
        rule = match.find(self._rules, instr)
        if rule is None:
            return self._settled(instr) if instr.bits == 1 else None
        instr.mediump = match.mediump
        instr.exact = match.exact
        self._depth += 1
        result = self._build(rule.replace, match.values(), match.width, instr, instr.uses)
        self._depth -= 1
        return result

    def _build(
        self, term: Term, values: dict[Variable, Instr], width: int, origin: Instr, uses: int
    ) -> Instr:
        if isinstance(term, Variable):
            value = values[term]
            value.uses += max(uses - 1, 0)
            return value
        bits = term.bits or width or origin.bits
        if isinstance(term, Literal):
            return self.constant(term.pattern(bits), bits)
        assert isinstance(term, Expression)
        srcs = [self._build(part, values, width, origin, min(uses, 1)) for part in term.operands]
        made = derived(term.op, srcs, 1, bits, origin)
        made.uses = uses
        return self.alu(made)

    def _settled(self, instr: Instr) -> Instr | None:
        """The result of a comparison, if the ranges of its operands decide it."""
        op, srcs, ranges = instr.op, instr.srcs, self.ranges
        result = None
        if is_float_test(op) and not instr.exact:
            result = decide(op, ranges.of_float(srcs[0]), ranges.of_float(srcs[1]))
        elif op in INTEGER_TESTS and srcs[0].bits == 32:
            result = decide(op, ranges.of_integer(srcs[0]), ranges.of_integer(srcs[1]))
        return None if result is None else self.constant(int(result), 1)


def merge_qualities(kept: Instr, twin: Instr) -> None:
    """Gives a value the stricter precision and exactness of itself and one that it replaces."""
    kept.mediump = kept.mediump and twin.mediump
    kept.exact = kept.exact or twin.exact
    kept.uses += twin.uses


def value_key(instr: Instr) -> object:
    """Equal for two instructions that do the same thing to the same sources."""
    if instr.op.kind == ALU and not instr.values:
        return _alu_key(instr.op, instr.srcs)
    key: list[object] = [instr.op, instr.components, instr.bits, instr.values]
    key += instr.srcs
    key += instr.indices.items()
    if isinstance(instr, Tex):
        key += [instr.sampler, instr.texture_index, instr.sampler_index, instr.component]
        key += instr.roles
    return tuple(key)


def _alu_key(op: Op, srcs: list[Instr]) -> object:
    if len(srcs) == 1:
        return (op, srcs[0])
    first, second = srcs[0], srcs[1]
    if op.commutative and first.index < second.index:
        first, second = second, first
    return (op, first, second) if len(srcs) == 2 else (op, first, second, *srcs[2:])
