"""Bin packing of scalar varyings into slots of four components."""

from __future__ import annotations

from typing import Final

from asbru.nir.ir import Instr

_SLOT_SIZE: Final = 4


class Varying:
    """One scalar: the vertex stage's `value`, and the fragment stage's `reads` of it.

    Varyings of one `kind` are interpolated alike, as `load` is. `mediump` says that every read is.
    """

    def __init__(self, value: Instr, kind: str, store: Instr, load: Instr) -> None:
        self.value = value
        self.kind = kind
        self.store = store
        self.load = load
        self.reads: list[Instr] = []
        self.mediump = True


class Group:
    """Varyings that are best kept side by side. A texture coordinate `leads` its slot."""

    def __init__(self, members: list[Varying], leads: bool) -> None:
        self.members = members
        self.leads = leads
        self.mediump = all(member.mediump for member in members)


def pack(groups: list[Group]) -> list[list[Varying]]:
    kinds: dict[str, list[Group]] = {}
    for group in groups:
        kinds.setdefault(group.members[0].kind, []).append(group)
    slots: list[list[Varying]] = []
    for same_kind in kinds.values():
        highp = _pack_alike([group for group in same_kind if not group.mediump])
        mediump = _pack_alike([group for group in same_kind if group.mediump])
        leaders = {group.members[0] for group in same_kind if group.leads}
        for slot in sorted(mediump, key=len):
            host = None if slot[0] in leaders else _with_room(highp, len(slot))
            if host is not None:
                host += slot
                mediump.remove(slot)
        slots += highp + mediump
    return slots


def _with_room(slots: list[list[Varying]], size: int) -> list[Varying] | None:
    return next((slot for slot in slots if len(slot) + size <= _SLOT_SIZE), None)


def _pack_alike(groups: list[Group]) -> list[list[Varying]]:
    """Packs groups largest first, then splits up the emptiest slots if that frees them."""
    slots = [list(group.members) for group in groups if group.leads]
    loose: list[list[Varying]] = []
    for group in sorted(groups, key=lambda group: -len(group.members)):
        if not group.leads:
            host = _with_room(loose + slots, len(group.members))
            if host is None:
                loose.append(list(group.members))
            else:
                host += group.members
    loose.sort(key=lambda slot: -len(slot))
    while loose and sum(_SLOT_SIZE - len(slot) for slot in slots + loose) >= _SLOT_SIZE:
        for member in loose.pop():
            host = _with_room(loose + slots, 1)
            assert host is not None
            host.append(member)
    return slots + loose
