"""Takes a common factor out of the terms of a sum.

    a*w + b*w + c    ->    (a + b)*w + c

That pays because both of Bifrost's arithmetic units add, but only one multiplies. The terms that
leave become zeros, so the rest keeps its order. Needs scalar code, and `simplify` afterwards.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.ir import Block, Instr, Shader
from asbru.nir.op import LOAD_CONST, Op
from asbru.passes import tuning
from asbru.passes.editing import constant, count_uses, derived


def factor_sums(shader: Shader) -> bool:
    changed = False
    for function in shader.functions:
        count_uses(function)
        for block in walk.blocks(function.body):
            changed |= _SumFactoriser(block).run()
    return changed


class _Term:
    """The product that is source `slot` of `parent`, which the whole sum adds or `subtracts`."""

    def __init__(self, parent: Instr, slot: int, subtracts: bool) -> None:
        self.parent = parent
        self.slot = slot
        self.subtracts = subtracts
        self.factors: list[Instr] = []
        self.negated = False
        self.rank = 0
        self.grouped = False


def _identity(factor: Instr) -> object:
    """The key of a factor. Constants that differ only in sign have the same one."""
    if factor.op is LOAD_CONST:
        return factor.values[0] & ((1 << (factor.bits - 1)) - 1)
    return factor


class _SumFactoriser:
    def __init__(self, block: Block) -> None:
        self._block = block
        self._places = {instr: place for place, instr in enumerate(block.instrs)}
        self._absorbed: set[Instr] = set()
        self._before: dict[Instr, list[Instr]] = {}

    def run(self) -> bool:
        for instr in reversed(self._block.instrs):
            is_sum = instr.op is ops.fadd and instr.components == 1
            if is_sum and not instr.exact and instr not in self._absorbed:
                self._factor(self._terms(instr))
        if self._before:
            out: list[Instr] = []
            for instr in self._block.instrs:
                out += self._before.get(instr, [])
                out.append(instr)
            self._block.instrs = out
        return bool(self._before)

    def _is_part(self, value: Instr, op: Op, root: Instr) -> bool:
        if value.op is not op or value.uses != 1 or value.exact or value not in self._places:
            return False
        return op is ops.fneg or value.mediump == root.mediump

    def _terms(self, root: Instr) -> list[_Term]:
        terms: list[_Term] = []
        pending = [(root, False)]
        while pending:
            total, subtracts = pending.pop()
            self._absorbed.add(total)
            for slot, source in enumerate(total.srcs):
                negated = self._is_part(source, ops.fneg, root)
                value = source.srcs[0] if negated else source
                if self._is_part(value, ops.fadd, root):
                    pending.append((value, subtracts != negated))
                elif self._is_part(value, ops.fmul, root):
                    terms.append(_Term(total, slot, subtracts))
                    terms[-1].negated = negated
                    self._flatten(value, terms[-1], tuning.TERM_MOST_FACTORS)
        terms.sort(key=lambda term: self._places[term.parent])
        return terms

    def _flatten(self, product: Instr, term: _Term, depth: int) -> None:
        for source in product.srcs:
            if source.op is ops.fneg:
                term.negated = not term.negated
                term.factors.append(source.srcs[0])
            elif depth > 2 and self._is_part(source, ops.fmul, product):
                self._flatten(source, term, depth - 1)
            else:
                term.factors.append(source)

    def _factor(self, terms: list[_Term]) -> None:
        if len(terms) < 2:
            return
        holders: dict[object, list[_Term]] = {}
        for rank, term in enumerate(terms):
            term.rank = rank
            for identity in dict.fromkeys(map(_identity, term.factors)):
                holders.setdefault(identity, []).append(term)
        for identity in sorted(holders, key=lambda each: -len(holders[each])):
            group: list[_Term] = []
            for term in holders[identity]:
                if group and term.rank - group[-1].rank > tuning.SUM_WIDEST_GAP:
                    self._merge(group, identity)
                    group = []
                if not term.grouped:
                    group.append(term)
            self._merge(group, identity)

    def _merge(self, group: list[_Term], identity: object) -> None:
        """Puts each partial sum in the place of its term, and the product in the last one's."""
        if len(group) < 2:
            return
        last = group[-1]
        common = next(factor for factor in last.factors if _identity(factor) == identity)
        total: Instr | None = None
        for term in group:
            term.grouped = True
            own = next(factor for factor in term.factors if _identity(factor) == identity)
            term.factors.remove(own)
            value = term.factors[0]
            for factor in term.factors[1:]:
                value = self._emit(ops.fmul, [value, factor], term)
            if term.negated ^ (term.subtracts != last.subtracts) ^ (own.values != common.values):
                value = self._emit(ops.fneg, [value], term)
            total = value if total is None else self._emit(ops.fadd, [total, value], term)
            if term is last:
                term.parent.srcs[term.slot] = self._emit(ops.fmul, [total, common], term)
            else:
                zero = constant(0, value.bits)
                self._before.setdefault(term.parent, []).append(zero)
                term.parent.srcs[term.slot] = zero

    def _emit(self, op: Op, srcs: list[Instr], term: _Term) -> Instr:
        made = derived(op, srcs, 1, srcs[0].bits, term.parent)
        made.uses = 1
        self._before.setdefault(term.parent, []).append(made)
        return made
