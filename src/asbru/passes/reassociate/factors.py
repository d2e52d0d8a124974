"""Reassociates products so that they have common subexpressions.

    (r*s)*t  (g*s)*t  (b*s)*t    ->    r*(s*t)  g*(s*t)  b*(s*t)    6 multiplications become 4

Each tree of single-use multiplications is flattened. Then, greedily, each pairs the two factors
that most other products have as well. A mediump product keeps its order: in (tiny * huge) * large,
another pair could overflow 16 bits. Needs scalar, value-numbered code.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.ir import Block, Instr, Shader
from asbru.nir.op import LOAD_CONST
from asbru.passes import tuning
from asbru.passes.editing import derived


def share_factors(shader: Shader) -> bool:
    changed = False
    for function in shader.functions:
        for block in walk.blocks(function.body):
            changed |= _Factoriser().run(block)
        if changed:
            walk.resolve(function)
    return changed


class _Product:
    def __init__(self, root: Instr) -> None:
        self.root = root
        self.factors: list[Instr] = []
        self.negated = False
        self.changed = False


class _Factoriser:
    def __init__(self) -> None:
        self._numbers: dict[Instr, int] = {}
        self._pairs: dict[tuple[int, int, bool], Instr] = {}
        self._unplaced: set[Instr] = set()

    def run(self, block: Block) -> bool:
        products = _products(block)
        while self._pair_off(products):
            pass
        changed = {product.root: product for product in products if product.changed}
        if changed:
            out: list[Instr] = []
            for instr in block.instrs:
                if instr in changed:
                    self._rebuild(changed[instr], out)
                out.append(instr)
            block.instrs = out
        return bool(changed)

    def _keys(self, product: _Product) -> dict[tuple[int, int, bool], tuple[Instr, Instr]]:
        numbers = [self._numbers.setdefault(part, len(self._numbers)) for part in product.factors]
        factors = product.factors
        return {
            (min(numbers[i], numbers[j]), max(numbers[i], numbers[j]), product.root.mediump): (
                factors[i],
                factors[j],
            )
            for j in range(len(factors))
            for i in range(j)
            if factors[i].op is not LOAD_CONST or factors[j].op is not LOAD_CONST
        }

    def _pair_off(self, products: list[_Product]) -> bool:
        if all(len(product.factors) < 3 for product in products):
            return False
        candidates = [self._keys(product) for product in products]
        counts = dict.fromkeys(self._pairs, 1)
        for keys in candidates:
            for key in keys:
                counts[key] = counts.get(key, 0) + 1
        progress = False
        for product, keys in zip(products, candidates, strict=True):
            if len(product.factors) < 3 or not keys:
                continue
            count, best = max([(counts[key], key) for key in keys])
            if count < 2:
                continue
            left, right = keys[best]
            if best not in self._pairs:
                pair = derived(ops.fmul, [left, right], 1, left.bits, product.root)
                self._pairs[best] = pair
                self._unplaced.add(pair)
            for key in keys:
                counts[key] -= key != best
            product.factors.remove(left)
            product.factors.remove(right)
            product.factors.insert(0, self._pairs[best])
            product.changed = progress = True
        return progress

    def _rebuild(self, product: _Product, out: list[Instr]) -> None:
        root = product.root
        for factor in product.factors:
            self._place(factor, out)
        value = product.factors[0]
        if product.negated:
            value = derived(ops.fneg, [value], 1, root.bits, root)
            out.append(value)
        for factor in product.factors[1:]:
            value = derived(ops.fmul, [value, factor], 1, root.bits, root)
            out.append(value)
        value.uses = root.uses
        root.forward = value

    def _place(self, value: Instr, out: list[Instr]) -> None:
        if value in self._unplaced:
            self._unplaced.remove(value)
            for source in value.srcs:
                self._place(source, out)
            out.append(value)


def _products(block: Block) -> list[_Product]:
    """The flattened products, in the order of their roots."""
    open_products: dict[Instr, _Product] = {}
    for instr in block.instrs:
        if instr.op is not ops.fmul or instr.exact or instr.components > 1:
            continue
        product = _Product(instr)
        for source in instr.srcs:
            private = source.uses == 1
            if source.op is ops.fneg:
                product.negated = not product.negated
                source = source.srcs[0]
            inner = open_products.get(source)
            if (
                inner is not None
                and private
                and source.uses == 1
                and not (source.mediump or instr.mediump)
                and len(inner.factors) + len(product.factors) < tuning.PRODUCT_MOST_FACTORS
            ):
                del open_products[source]
                product.factors += inner.factors
                product.negated ^= inner.negated
            else:
                product.factors.append(source)
        open_products[instr] = product
    return list(open_products.values())
