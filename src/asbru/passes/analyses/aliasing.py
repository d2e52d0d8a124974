"""Alias analysis for memory that shaders can write: when two loads must give the same value."""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.access import NON_WRITEABLE, RESTRICT, access_of, must_happen
from asbru.nir.ir import Instr
from asbru.nir.op import Op

_UNCHANGING: Final = RESTRICT | NON_WRITEABLE

_SPACES: Final[dict[Op, int]] = {
    ops.load_ssbo: 0,
    ops.load_global: 0,
    ops.load_shared: 1,
    ops.load_scratch: 2,
}
_LOADS: Final[dict[Op, Op]] = {
    ops.store_ssbo: ops.load_ssbo,
    ops.store_global: ops.load_global,
    ops.store_shared: ops.load_shared,
    ops.store_scratch: ops.load_scratch,
}


class MemoryVersions:
    """Gives loads keys for value numbering: loads with equal keys give the same value.

    Each address space has a version, which is part of the key. A store or a barrier increments it.
    """

    def __init__(self) -> None:
        self._versions = [0, 0, 0]

    def forget_all(self) -> None:
        self._versions = [version + 1 for version in self._versions]

    def load_key(self, load: Instr) -> object:
        """The key of a load that may be merged with an equal one; else None."""
        space = _SPACES.get(load.op)
        if space is None or must_happen(load):
            return None
        unchanging = access_of(load) & _UNCHANGING == _UNCHANGING
        version = -1 if unchanging else self._versions[space]
        return (load.op, version, load.components, load.bits, load.number("base"), *load.srcs)

    def stored_key(self, store: Instr) -> object:
        """The key of the load that this store can be forwarded to; else None."""
        load = _LOADS.get(store.op)
        if load is None or must_happen(store):
            return None
        value = store.srcs[0]
        if store.number("write_mask") != (1 << value.components) - 1:
            return None
        shape = (value.components, value.bits, store.number("base"))
        return (load, self._versions[_SPACES[load]], *shape, *store.srcs[1:])

    def note_effect(self, instr: Instr) -> None:
        load = _LOADS.get(instr.op)
        if load is None:
            self.forget_all()
        else:
            self._versions[_SPACES[load]] += 1
