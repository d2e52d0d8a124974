"""Promotes local variables to SSA values (LLVM's mem2reg, with scalar replacement of aggregates).

    if (c) s.x = 1; else s.x = 2;  use(s.x);    ->    use(phi(1, 2));

Each scalar or vector in a variable is a *leaf* with a value of its own. One walk finds the leaf of
every access; a second renames and places phis. A variable stays in memory if any index into it is
not constant. Needs `split_copies` before it.
"""

from __future__ import annotations

from asbru.nir import ops, walk
from asbru.nir.ir import Block, Deref, Function, If, Instr, Loop, Node, Phi, Shader, Variable
from asbru.nir.op import BREAK, DEREF_ARRAY, DEREF_VAR, LOAD_CONST, RETURN, UNDEF
from asbru.nir.values import is_vec
from asbru.nir.walk import current, last_block
from asbru.passes.analyses.derefs import (
    ScalarCounts,
    as_deref,
    forget_variables,
    is_leaf,
    temporaries,
)
from asbru.passes.editing import (
    VECTOR_OPS,
    block_at,
    derived,
    falls_through,
)
from asbru.source.types import Type


def promote_variables(shader: Shader) -> bool:
    changed = False
    for function in shader.functions:
        variables = temporaries(shader, function)
        if not variables:
            continue
        accesses = _Accesses(variables)
        accesses.walk(function.body)
        promoted = {
            variable for variable, candidate in accesses.candidates.items() if candidate.promotable
        }
        if promoted:
            _Renamer(accesses).run(function)
            forget_variables(shader, function, promoted)
            changed = True
        for candidate in accesses.candidates.values():
            candidate.leaves.clear()  # A cycle would keep their values until the next collection.
    return changed


class _Candidate:
    """A variable and its leaves, by their offset in scalars."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.promotable = True
        self.leaves: dict[int, _Leaf] = {}


class _Leaf:
    """`last_read` is the number of the last block that reads a value from another block."""

    def __init__(self, candidate: _Candidate, offset: int, type: Type, mediump: bool) -> None:
        self.candidate = candidate
        self.offset = offset
        self.components = type.rows
        self.bits = type.bits
        self.mediump = mediump
        self.exact = False
        self.stored_in = -1
        self.last_read = -1
        self.value: Instr | None = None
        self.initial: Instr | None = None


class _Place:
    """What a deref points at: a leaf or, unless `component` is -1, one component of it.

    An index that is out of bounds gives no leaf.
    """

    def __init__(self, candidate: _Candidate, offset: int, mediump: bool, in_bounds: bool) -> None:
        self.candidate = candidate
        self.offset = offset
        self.mediump = mediump
        self.in_bounds = in_bounds
        self.leaf: _Leaf | None = None
        self.component = -1
        self.dynamic = False


class _Accesses:
    """Numbers the blocks, finds the place of each deref, and lists what each loop stores."""

    def __init__(self, variables: list[Variable]) -> None:
        self.candidates = {variable: _Candidate(variable) for variable in variables}
        self.places: dict[Instr, _Place] = {}
        self.stored_in_loop: dict[Loop, list[_Leaf]] = {}
        self._stored: dict[_Leaf, None] = {}
        self._counts = ScalarCounts()
        self._blocks = 0

    def walk(self, body: list[Node]) -> None:
        for node in body:
            if isinstance(node, Block):
                node.index = self._blocks
                self._blocks += 1
                for instr in node.instrs:
                    self._visit(instr, node.index)
            elif isinstance(node, If):
                self.walk(node.then_body)
                self.walk(node.else_body)
            elif isinstance(node, Loop):
                outer, self._stored = self._stored, {}
                self.walk(node.body)
                self.stored_in_loop[node] = list(self._stored)
                outer.update(self._stored)
                self._stored = outer

    def _visit(self, instr: Instr, block: int) -> None:
        if isinstance(instr, Deref):
            self._locate(instr)
        elif instr.op is ops.load_deref or instr.op is ops.store_deref:
            place = self.places.get(instr.srcs[0])
            if place is None:
                return
            if place.dynamic:
                place.candidate.promotable = False
            leaf = place.leaf
            if leaf is None:
                return
            stores = instr.op is ops.store_deref
            reads = not stores or not _overwrites(instr, place, leaf)
            if reads and leaf.stored_in != block:
                leaf.last_read = block
            if stores:
                leaf.stored_in = block
                leaf.exact |= instr.exact
                self._stored[leaf] = None
        else:
            for source in instr.srcs:
                if isinstance(source, Deref) and source in self.places:
                    self.places[source].candidate.promotable = False

    def _locate(self, deref: Deref) -> None:
        if deref.op is DEREF_VAR:
            candidate = None if deref.variable is None else self.candidates.get(deref.variable)
            if candidate is None:
                return
            place = _Place(candidate, 0, candidate.variable.mediump, True)
        else:
            parent = self.places.get(deref.srcs[0]) if deref.srcs else None
            if parent is None:
                return
            place = self._step(parent, as_deref(deref.srcs[0]).type, deref)
        if place.in_bounds and place.leaf is None and is_leaf(deref.type):
            leaves = place.candidate.leaves
            if place.offset not in leaves:
                leaves[place.offset] = _Leaf(
                    place.candidate, place.offset, deref.type, place.mediump
                )
            place.leaf = leaves[place.offset]
        self.places[deref] = place

    def _step(self, parent: _Place, outer: Type, deref: Deref) -> _Place:
        place = _Place(parent.candidate, parent.offset, parent.mediump, parent.in_bounds)
        place.dynamic = parent.dynamic
        if deref.op is not DEREF_ARRAY:
            place.offset += self._counts.before_field(outer, deref.values[0])
            place.mediump = outer.fields[deref.values[0]].mediump
        elif deref.srcs[1].op is not LOAD_CONST:
            place.dynamic = True
        elif deref.srcs[1].values[0] >= outer.length:
            place.in_bounds = False
        elif is_leaf(outer):
            place.leaf, place.component = parent.leaf, deref.srcs[1].values[0]
        else:
            place.offset += deref.srcs[1].values[0] * self._counts.of(deref.type)
        return place


def _overwrites(store: Instr, place: _Place, leaf: _Leaf) -> bool:
    return place.component < 0 and store.number("write_mask") == (1 << leaf.components) - 1


class _Edges:
    """The predecessors of a join, and the values that the leaves have at their ends."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.values: list[list[Instr]] = []


class _Renamer:
    def __init__(self, accesses: _Accesses) -> None:
        self._accesses = accesses
        self._prologue: list[Instr] = []
        self._undo: list[tuple[_Leaf, Instr | None]] = []
        self._loop_leaves: list[_Leaf] = []
        self._breaks = _Edges()
        self._continues = _Edges()
        self._outermost_loop = -1

    def run(self, function: Function) -> None:
        self._walk(function.body)
        block_at(function.body, 0).instrs[:0] = self._prologue
        walk.resolve(function)

    def _walk(self, body: list[Node]) -> None:
        for position, node in enumerate(body):
            if isinstance(node, Block):
                self._rename_block(node)
            elif isinstance(node, If):
                self._rename_if(node, block_at(body, position + 1))
            elif isinstance(node, Loop):
                self._rename_loop(node, block_at(body, position - 1), block_at(body, position + 1))

    def _rename_block(self, block: Block) -> None:
        places = self._accesses.places
        out: list[Instr] = []
        for instr in block.instrs:
            accesses = instr.op is ops.load_deref or instr.op is ops.store_deref
            place = None
            if accesses or isinstance(instr, Deref):
                place = places.get(instr.srcs[0] if accesses else instr)
            if place is None or not place.candidate.promotable:
                out.append(instr)
            elif instr.op is ops.load_deref:
                instr.forward = self._load(instr, place, out)
            elif accesses and place.leaf is not None:
                self._set(place.leaf, self._stored_value(instr, place, place.leaf, out))
        block.instrs = out
        jump = block.jump()
        if jump is not None and jump is not RETURN:
            self._leave(block, self._breaks if jump is BREAK else self._continues)

    def _load(self, load: Instr, place: _Place, out: list[Instr]) -> Instr:
        if place.leaf is None:
            out.append(Instr(UNDEF, [], load.components, load.bits))
            return out[-1]
        value = self._value(place.leaf)
        return value if place.component < 0 else _channel(value, place.component, load, out)

    def _stored_value(self, store: Instr, place: _Place, leaf: _Leaf, out: list[Instr]) -> Instr:
        value = current(store.srcs[1])
        value.exact |= store.exact  # The store is about to go.
        if _overwrites(store, place, leaf):
            return value
        old = self._value(leaf)
        if leaf.components == 1:
            return old
        mask = store.number("write_mask") if place.component < 0 else 0
        scalars = [
            value
            if number == place.component
            else _channel(value if mask >> number & 1 else old, number, store, out)
            for number in range(leaf.components)
        ]
        out.append(derived(VECTOR_OPS[leaf.components], scalars, leaf.components, leaf.bits, store))
        return out[-1]

    def _value(self, leaf: _Leaf) -> Instr:
        if leaf.value is not None:
            return leaf.value
        if leaf.initial is None:
            patterns = leaf.candidate.variable.initial
            leaf.initial = Instr(LOAD_CONST if patterns else UNDEF, [], leaf.components, leaf.bits)
            if patterns:
                leaf.initial.values = tuple(patterns[leaf.offset : leaf.offset + leaf.components])
            self._prologue.append(leaf.initial)
        return leaf.initial

    def _set(self, leaf: _Leaf, value: Instr) -> None:
        self._undo.append((leaf, leaf.value))
        leaf.value = value

    def _roll_back(self, mark: int) -> dict[_Leaf, Instr]:
        """Undoes the stores since `mark`, and gives the values that they had left."""
        changes: dict[_Leaf, Instr] = {}
        while len(self._undo) > mark:
            leaf, earlier = self._undo.pop()
            if leaf not in changes:
                changes[leaf] = self._value(leaf)
            leaf.value = earlier
        return changes

    def _is_read_from(self, leaf: _Leaf, block: Block) -> bool:
        return leaf.last_read >= (block.index if self._outermost_loop < 0 else self._outermost_loop)

    def _rename_if(self, node: If, after: Block) -> None:
        mark = len(self._undo)
        self._walk(node.then_body)
        in_then = self._roll_back(mark)
        self._walk(node.else_body)
        in_else = self._roll_back(mark)
        leaves = [leaf for leaf in {**in_then, **in_else} if self._is_read_from(leaf, after)]
        edges = _Edges()
        for body, changes in ((node.then_body, in_then), (node.else_body, in_else)):
            if falls_through(body):
                edges.blocks.append(last_block(body))
                edges.values.append([changes.get(leaf) or self._value(leaf) for leaf in leaves])
        self._merge(leaves, edges, after)

    def _rename_loop(self, loop: Loop, before: Block, after: Block) -> None:
        outer = self._loop_leaves, self._breaks, self._continues, self._outermost_loop
        header = block_at(loop.body, 0)
        if self._outermost_loop < 0:
            self._outermost_loop = header.index
        leaves = [
            leaf
            for leaf in self._accesses.stored_in_loop[loop]
            if leaf.candidate.promotable and self._is_read_from(leaf, header)
        ]
        breaks, entries = _Edges(), _Edges()
        self._loop_leaves, self._breaks, self._continues = leaves, breaks, entries
        self._leave(before, entries)
        mark = len(self._undo)
        carried = [_new_phi(leaf) for leaf in leaves]
        for leaf, phi in zip(leaves, carried, strict=True):
            self._set(leaf, phi)
        self._walk(loop.body)
        if falls_through(loop.body):
            self._leave(last_block(loop.body), entries)
        for number, phi in enumerate(carried):
            phi.srcs = [values[number] for values in entries.values]
            phi.preds = list(entries.blocks)
        header.instrs[:0] = carried
        self._roll_back(mark)
        self._loop_leaves, self._breaks, self._continues, self._outermost_loop = outer
        self._merge(leaves, breaks, after)

    def _leave(self, block: Block, edges: _Edges) -> None:
        edges.blocks.append(block)
        edges.values.append([self._value(leaf) for leaf in self._loop_leaves])

    def _merge(self, leaves: list[_Leaf], edges: _Edges, block: Block) -> None:
        if not edges.blocks:
            return
        made: list[Instr] = []
        for number, leaf in enumerate(leaves):
            sources = [values[number] for values in edges.values]
            if sources.count(sources[0]) == len(sources):
                self._set(leaf, sources[0])
            else:
                phi = _new_phi(leaf)
                phi.srcs, phi.preds = sources, list(edges.blocks)
                made.append(phi)
                self._set(leaf, phi)
        block.instrs[:0] = made


def _new_phi(leaf: _Leaf) -> Phi:
    phi = Phi(leaf.components, leaf.bits)
    phi.mediump, phi.exact = leaf.mediump, leaf.exact
    phi.position = leaf.candidate.variable.position
    return phi


def _channel(vector: Instr, number: int, origin: Instr, out: list[Instr]) -> Instr:
    if is_vec(vector):
        return current(vector.srcs[number])
    out.append(derived(ops.mov, [vector], 1, vector.bits, origin))
    out[-1].values = (number,)
    return out[-1]
