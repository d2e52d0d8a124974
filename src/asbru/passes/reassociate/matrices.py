"""Applies a product of matrices to a vector one matrix at a time.

    (A * B) * v    ->    A * (B * v)        80 multiplications become 32

It must run before scalarisation, while a column is still one value.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Block, If, Instr, Node, Shader
from asbru.nir.op import LOAD_CONST
from asbru.passes import tuning
from asbru.passes.editing import bodies
from asbru.passes.simplify.dead_code import remove_dead_code


class _Combination:
    """A linear combination: the sum of `columns[i] * weights[i]`, with splatted weights."""

    def __init__(self, columns: list[Instr], weights: list[Instr]) -> None:
        self.columns = columns
        self.weights = weights


def reorder_matrix_products(shader: Shader) -> bool:
    changed = False
    for _ in range(tuning.MATRIX_CHAIN_LENGTH):
        if not _nested_combinations(shader):
            break
        remove_dead_code(shader)
        chosen = _profitable(_nested_combinations(shader))
        # The counts would mislead once vectors are split.
        for instr in walk.instructions(shader):
            instr.uses = 0
        if not chosen:
            break
        changed = walk.rewrite(shader, _Rewriter(chosen).visit)
    return changed


def _is_splat(value: Instr) -> bool:
    return (value.op is ops.mov or value.op is LOAD_CONST) and len(set(value.values)) == 1


def _combination(value: Instr) -> _Combination | None:
    """Recognises `column * weight + (column * weight + ...)`."""
    found = _Combination([], [])
    while len(found.columns) < 4 and not value.exact:
        product = value.srcs[0] if value.op is ops.fadd else value
        if product.op is not ops.fmul or not _is_splat(product.srcs[1]):
            break
        found.columns.append(product.srcs[0])
        found.weights.append(product.srcs[1])
        if product is value:
            return found
        value = value.srcs[1]
    return None


def _outside_loops(body: list[Node], found: list[Instr]) -> None:
    for node in body:
        if isinstance(node, Block):
            found += [i for i in node.instrs if i.op is ops.fadd and i.components > 1]
        elif isinstance(node, If):
            for side in bodies(node):
                _outside_loops(side, found)


def _nested_combinations(shader: Shader) -> dict[Instr, list[_Combination]]:
    """Finds each (A * B) * v: the outer combination, then the columns of A * B."""
    sums: list[Instr] = []
    _outside_loops(shader.main.body, sums)
    found: dict[Instr, list[_Combination]] = {}
    for total in sums:
        outer = _combination(total)
        if outer is None or any(column.mediump != total.mediump for column in outer.columns):
            continue
        inner = [each for each in map(_combination, outer.columns) if each is not None]
        if len(inner) == len(outer.columns) and all(i.columns == inner[0].columns for i in inner):
            found[total] = [outer, *inner]
            found.pop(total.srcs[1], None)
    return found


def _profitable(nests: dict[Instr, list[_Combination]]) -> dict[Instr, list[_Combination]]:
    """Whether the matrix product becomes dead, and cost more than the work that is added."""
    readers: dict[Instr, int] = {}
    for nest in nests.values():
        for column in nest[0].columns:
            readers[column] = readers.get(column, 0) + 1
    return {
        total: nest
        for total, nest in nests.items()
        if all(column.uses == readers[column] < total.components for column in nest[0].columns)
    }


class _Rewriter:
    def __init__(self, nests: dict[Instr, list[_Combination]]) -> None:
        self._nests = nests

    def visit(self, builder: Builder, instr: Instr) -> Instr | None:
        if instr not in self._nests:
            return None
        outer, *inner = self._nests[instr]
        columns = [_gathered(builder, each.weights) for each in inner]
        weights = _combine(builder, columns, [builder.channel(w, 0) for w in outer.weights])
        basis = [walk.current(column) for column in inner[0].columns]
        return _combine(builder, basis, builder.channels(weights))


def _gathered(builder: Builder, splats: list[Instr]) -> Instr:
    """The weights as one vector, which is reused if they were taken from one."""
    whole = splats[0].srcs[:1]
    if whole and all(splat.srcs == whole for splat in splats):
        return builder.swizzle(whole[0], [splat.values[0] for splat in splats])
    return builder.vec([builder.channel(splat, 0) for splat in splats])


def _combine(builder: Builder, columns: list[Instr], weights: list[Instr]) -> Instr:
    total = builder.fmul(columns[-1], weights[-1])
    for number in range(len(columns) - 2, -1, -1):
        total = builder.fadd(builder.fmul(columns[number], weights[number]), total)
    return total
