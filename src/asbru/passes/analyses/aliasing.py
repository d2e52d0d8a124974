"""What may be assumed about loads from memory that shaders can write."""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.ir import NO_INDICES, Instr
from asbru.nir.op import Op

# The bits of the `access` index.
COHERENT: Final = 1
VOLATILE: Final = 2
RESTRICT: Final = 4
NON_WRITEABLE: Final = 8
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


def is_volatile(instr: Instr) -> bool:
    return instr.indices is not NO_INDICES and instr.number("access") & VOLATILE != 0


class MemoryVersions:
    """Names what a load reads: two loads with equal keys give the same value.

    Each space has a version, which goes up at anything that may change it or make another
    invocation's changes visible.
    """

    def __init__(self) -> None:
        self._versions = [0, 0, 0]

    def forget_all(self) -> None:
        self._versions = [version + 1 for version in self._versions]

    def load_key(self, load: Instr) -> object:
        """None unless it is a load that may be merged."""
        space = _SPACES.get(load.op)
        if space is None or load.number("access") & (COHERENT | VOLATILE):
            return None
        unchanging = load.number("access") & _UNCHANGING == _UNCHANGING
        version = -1 if unchanging else self._versions[space]
        return (load.op, version, load.components, load.bits, load.number("base"), *load.srcs)

    def stored_key(self, store: Instr) -> object:
        """The key of a load of just what a store covers; None for anything else."""
        load = _LOADS.get(store.op)
        if load is None or store.number("access") & (COHERENT | VOLATILE):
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
