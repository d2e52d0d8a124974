"""Optimises varyings, the values that the vertex stage hands to the fragment stage.

    vertex:    a = vec2(x, 1.0);  b = x;  c = y;          p = x;
    fragment:  use(a.x, a.y, b);                    ->    use(p, 1.0, p);

Scalars that are unread, constant, uniform or repeated are dropped, and the rest are packed. Both
stages must be scalar and free of dead code, and need `simplify` afterwards.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr, Shader, Tex
from asbru.nir.op import LOAD_CONST, UNDEF
from asbru.nir.structure import last_block
from asbru.nir.values import is_vec
from asbru.passes.analyses.costs import is_pushed
from asbru.passes.editing import whole_value
from asbru.passes.program import Linked
from asbru.passes.varyings.motion import move_to_vertex
from asbru.passes.varyings.packing import Group, Varying, pack
from asbru.source.slots import FIRST_VARYING

_FLAT: Final = "flat"


def pack_varyings(_: Shader, program: Linked) -> list[Shader]:
    if len(program.shaders) < 2:
        return []
    vertex, fragment = program.shaders
    stores = {
        instr.number("base"): instr
        for instr in last_block(vertex.main.body).instrs
        if _is_varying_store(instr)
    }
    if not stores:
        return []
    interface, instrs = _Interface(stores), walk.instructions(fragment)
    interface.collect_reads(instrs)
    move_to_vertex(interface.varyings(), instrs, vertex)
    slots = pack(interface.groups(instrs))
    _rewrite_stores(vertex, list(stores.values()), slots)
    _Reader(slots, interface.known).rewrite(fragment)
    return program.shaders


def drop_unread_varyings(vertex: Shader, program: Linked) -> list[Shader]:
    """Drops the stores that are never read. It runs first, to spare other passes their work."""
    fragment = program.shaders[-1]
    if vertex is fragment:
        return []
    read = {
        instr.number("base") for instr in walk.instructions(fragment) if _is_varying_load(instr)
    }
    block = last_block(vertex.main.body)
    block.instrs = [
        instr
        for instr in block.instrs
        if not _is_varying_store(instr) or instr.number("base") in read
    ]
    return [vertex]


def _is_varying_store(instr: Instr) -> bool:
    return instr.op is ops.store_output and instr.number("base") >= FIRST_VARYING


def _is_varying_load(instr: Instr) -> bool:
    loads = instr.op is ops.load_input or instr.op is ops.load_interpolated_input
    return loads and instr.number("base") >= FIRST_VARYING


def _is_read(instr: Instr) -> bool:
    return instr.components == 1 and _is_varying_load(whole_value(instr))


def _kind(load: Instr) -> str:
    if load.op is ops.load_input:
        return f"{_FLAT} {load.word('dest_type')} {load.bits}"
    return f"{load.srcs[0].op.name} {load.bits}"


class _Interface:
    """`known` maps a read to the constant or uniform that the vertex stage gives it."""

    def __init__(self, stores: dict[int, Instr]) -> None:
        self._stores = stores
        self._varyings: dict[tuple[Instr, str], Varying] = {}
        self.known: dict[Instr, Instr | None] = {}

    def collect_reads(self, instrs: list[Instr]) -> None:
        kinds: dict[int, str] = {}
        for instr in instrs:
            if _is_varying_load(instr):
                slot = instr.number("base")
                if kinds.setdefault(slot, _kind(instr)) != _kind(instr):
                    kinds[slot] = f"slot {slot}"
        for instr in instrs:
            if _is_read(instr):
                self._note_read(instr, kinds[whole_value(instr).number("base")])

    def _note_read(self, read: Instr, kind: str) -> None:
        load = whole_value(read)
        store = self._stores.get(load.number("base"))
        component = load.number("component") + (read.values[0] if read is not load else 0)
        value = None if store is None else _stored(store, component)
        if store is None or value is None or value.op is LOAD_CONST or is_pushed(value):
            self.known[read] = value
            return
        if (value, kind) not in self._varyings:
            self._varyings[value, kind] = Varying(value, kind, store, load)
        varying = self._varyings[value, kind]
        varying.reads.append(read)
        varying.mediump = varying.mediump and load.mediump and store.mediump

    def varyings(self) -> list[Varying]:
        return list(self._varyings.values())

    def groups(self, fragment: list[Instr]) -> list[Group]:
        groups: list[Group] = []
        taken: set[Varying] = set()
        for s, t in _coordinates(fragment, self.varyings()):
            if s is not t and s.kind == t.kind and s not in taken and t not in taken:
                groups.append(Group([s, t], True))
                taken.update((s, t))
        by_origin: dict[tuple[Instr, str, bool], list[Varying]] = {}
        for varying in self._varyings.values():
            if varying not in taken:
                key = (varying.store, varying.kind, varying.mediump)
                by_origin.setdefault(key, []).append(varying)
        return groups + [Group(members, False) for members in by_origin.values()]


def _coordinates(fragment: list[Instr], varyings: list[Varying]) -> list[list[Varying]]:
    """The pairs at which a texture is sampled, with nothing more to say how."""
    varying_of = {read: varying for varying in varyings for read in varying.reads}
    plain = [i.srcs[0] for i in fragment if isinstance(i, Tex) and i.roles == ["coord"]]
    return [
        [varying_of[read] for read in place.srcs]
        for place in plain
        if place.op is ops.vec2 and all(read in varying_of for read in place.srcs)
    ]


def _stored(store: Instr, component: int) -> Instr | None:
    value, number = store.srcs[0], component - store.number("component")
    if number < 0 or not store.number("write_mask") >> number & 1:
        return None
    scalar = value.srcs[number] if is_vec(value) else value
    return None if scalar.op is UNDEF else scalar


def _rewrite_stores(vertex: Shader, old: list[Instr], slots: list[list[Varying]]) -> None:
    block = last_block(vertex.main.body)
    block.instrs = [instr for instr in block.instrs if instr not in old]
    builder = Builder(vertex)
    for number, slot in enumerate(slots):
        builder.position = slot[0].store.position
        builder.mediump = all(varying.mediump for varying in slot)
        builder.exact = any(varying.store.exact for varying in slot)
        builder.intrinsic(
            ops.store_output,
            [builder.vec([varying.value for varying in slot]), 0],
            base=FIRST_VARYING + number,
            component=0,
            src_type=slot[0].store.word("src_type"),
        )


class _Reader:
    def __init__(self, slots: list[list[Varying]], known: dict[Instr, Instr | None]) -> None:
        self._slots = slots
        self._known = known
        self._places = {
            read: (number, component)
            for number, slot in enumerate(slots)
            for component, varying in enumerate(slot)
            for read in varying.reads
        }

    def rewrite(self, fragment: Shader) -> None:
        walk.rewrite(fragment, self._visit)

    def _visit(self, builder: Builder, read: Instr) -> Instr | None:
        if read in self._known:
            value = self._known[read]
            if value is None or value.op is LOAD_CONST:
                return builder.constant(value.values if value else (0,), read.bits)
            offset = value.srcs[1].values[0]
            return builder.intrinsic(ops.load_ubo, [0, offset], 1, value.bits)
        if read not in self._places:
            return None
        number, component = self._places[read]
        old = self._slots[number][component].load
        load = Instr(old.op, list(old.srcs), len(self._slots[number]), old.bits)
        load.indices = {**old.indices, "base": FIRST_VARYING + number, "component": 0}
        return builder.channel(builder.insert(load), component)
